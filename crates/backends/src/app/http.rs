//! The `http` back end: one JSON request to the user's application, one JSON response.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use pi_eval_config::Config;
use pi_eval_config::identity::shapes_no_reply;
use pi_eval_config::keys::{Claims, Prompting, Sampling, ToolSetting};
use pi_eval_core::evidence::{Attestation, Check, Resolved};
use pi_eval_core::secrets::holds_a_secret;
use pi_eval_core::{Error, Image, Refusal, Reply};
use pi_eval_suite::Task;
use reqwest::Url;
use reqwest::header::CONTENT_TYPE;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::answer::Answer;
use super::handed;
use super::template::{fill, mentions};
use crate::address::{key_env, parse_url};
use crate::api::chat;
use crate::api::transport::Transport;
use crate::failure::excerpt;
use crate::headers::Headers;
use crate::{Backend, BoxFuture, Caller, Failure, FailureKind, Request};

const REPLY_FIELDS: [&str; 9] = [
    "text",
    "model",
    "stop_reason",
    "usage",
    "input_tokens",
    "output_tokens",
    "tool_calls",
    "passages",
    "cost_usd",
];

/// An application that takes and returns JSON over HTTP.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct HttpSettings {
    /// What is said to run.
    #[serde(flatten)]
    pub claims: Claims,
    /// What is added to each task.
    #[serde(flatten)]
    pub prompting: Prompting,
    /// How replies are drawn.
    #[serde(flatten)]
    pub sampling: Sampling,
    /// The address that an `http` back end posts to.
    pub url: Option<String>,
    /// The JSON body to post, with placeholders such as `{prompt}`.
    pub request: Option<Value>,
    /// Where the response holds the reply, such as `choices[0].text`.
    pub reply: Option<ReplyPaths>,
    /// Headers to send. `${NAME}` stands for an environment variable.
    pub headers: Option<BTreeMap<String, String>>,
    /// The environment variable that holds the API key.
    #[schemars(transform = shapes_no_reply)]
    pub api_key_env: Option<String>,
    /// Files and folders that shape the replies. Stored replies are reused while these are unchanged.
    pub inputs: Option<Vec<PathBuf>>,
    /// Seconds that one call may take in all.
    #[schemars(transform = shapes_no_reply)]
    pub timeout: Option<f64>,
}

/// Where an `http` application's response holds the reply.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "the path to the reply's text, or a table of paths")]
pub enum ReplyPaths {
    /// The path to the text.
    Text(String),
    /// The path to `text`, and to each other field that the application reports.
    Fields(BTreeMap<String, String>),
}

impl HttpSettings {
    /// Its address, in the spelling that is stored.
    pub(crate) fn address(&self) -> Option<String> {
        self.url.as_ref().map(|url| Url::parse(url).map_or_else(|_| url.clone(), String::from))
    }
}

pub(crate) struct Http {
    url: Url,
    headers: Headers,
    body: Value,
    /// The path to each of [`REPLY_FIELDS`] that the application reports.
    paths: BTreeMap<String, String>,
    settings: HttpSettings,
    transport: Transport,
    timeout: Duration,
    resolved: Resolved,
    /// Responses that `reply` did not fit; `None` once it has fitted one.
    misfits: Mutex<Option<usize>>,
}

impl Http {
    pub fn new(config: &Config<HttpSettings>) -> Result<Self, Error> {
        let settings = config.settings.clone();
        let written = settings.url.as_deref();
        let written =
            written.ok_or_else(|| config.lacks("url", "\"http://127.0.0.1:8000/ask\""))?;
        let url = parse_url(config, "url", written)?;
        let body = body(config)?;
        let mut resolved = super::identity(config, |key| mentions(&body, key))?;
        if let Some(system) = settings.prompting.system.as_ref().filter(|_| !carries_system(&body))
        {
            return Err(config.unsendable("system", &json!(system)));
        }
        let defines = |tool| matches!(tool, &ToolSetting::Definition(_));
        if settings.claims.tools.iter().flatten().any(defines) && !mentions(&body, "tools") {
            let found = "they never reach the model: `request` has no {tools}";
            let check = Check::mismatch("tools", "definitions", found, "add it to `request`");
            return Err(Refusal::of(&config.name, check).into());
        }
        let key = key_env(config, settings.api_key_env.as_deref())?;
        let (headers, paths) =
            (Headers::of(config, settings.headers.as_ref(), key)?, paths(config)?);
        resolved.insert("url".to_owned(), url.as_str().into());
        resolved.insert("request".to_owned(), body.clone());
        resolved.extend(config.digests("inputs", settings.inputs.as_deref())?);
        let timeout = config.time_limit("timeout", settings.timeout, 600.0)?;
        // The limit on the whole call comes first, so a slow application is not asked again at once.
        let transport = Transport::new(&url, timeout * 2);
        Ok(Self {
            misfits: Mutex::new(Some(0)),
            url,
            headers,
            body,
            paths,
            settings,
            transport,
            timeout,
            resolved,
        })
    }

    fn fill_body(&self, request: &Request) -> Value {
        let system = request.system.iter().filter(|_| !mentions(&self.body, "system"));
        let system = system.map(|text| json!({"role": "system", "content": text}));
        let images = Vec::from_iter(
            request.images.iter().filter(|_| self.names_images()).map(Image::data_url),
        );
        let apart = (!images.is_empty()).then(|| Request { images: Vec::new(), ..request.clone() });
        let messages = system.chain(chat::messages(apart.as_ref().unwrap_or(request)));
        let tools = Some(&request.tools).filter(|tools| !tools.is_empty());
        let mut values = handed(&self.settings.claims, &self.settings.sampling, request);
        let own = [
            ("prompt", json!(request.prompt())),
            ("system", json!(request.system)),
            ("messages", messages.collect()),
            ("tools", json!(tools)),
            ("image", json!(images.first())),
            ("images", json!(images)),
            ("rep", json!(request.rep + 1)),
        ];
        values.extend(own.map(|(name, value)| (name.to_owned(), value)));
        values.extend(request.columns.clone());
        fill(&self.body, &values)
    }

    /// Whether pictures have a place of their own, and so stay out of `{messages}`.
    fn names_images(&self) -> bool {
        mentions(&self.body, "images") || mentions(&self.body, "image")
    }

    fn most_images(&self) -> usize {
        match ["images", "image", "messages"].into_iter().find(|it| mentions(&self.body, it)) {
            None => 0,
            Some("image") => 1,
            Some(_) => usize::MAX,
        }
    }

    async fn post(&self, request: &Request) -> Result<Reply, Failure> {
        let post = self.transport.client()?.post(self.url.clone());
        let post = post.header(CONTENT_TYPE, "application/json").headers(self.headers.filled()?);
        let response = self.transport.fetch(post.body(self.fill_body(request).to_string()));
        let response = tokio::time::timeout(self.timeout, response).await.map_err(|_| {
            let message = format!("{} took over {:?}", self.url, self.timeout);
            Failure::new(FailureKind::TimedOut, message).billed(None)
        })?;
        self.unless_never_read(self.read(&response?, request))
    }

    /// Stops the run when `reply` has fitted no response at all, since each one is paid for.
    fn unless_never_read(&self, read: Result<Reply, Failure>) -> Result<Reply, Failure> {
        const MISFITS_THAT_MEAN_A_WRONG_PATH: usize = 8;
        let mut misfits = self.misfits.lock().unwrap_or_else(PoisonError::into_inner);
        *misfits = misfits.filter(|_| read.is_err()).map(|count| count + 1);
        read.map_err(|failure| match *misfits {
            Some(MISFITS_THAT_MEAN_A_WRONG_PATH..) => {
                Failure { kind: FailureKind::Misconfigured, ..failure }
            }
            _ => failure,
        })
    }

    fn read(&self, text: &str, request: &Request) -> Result<Reply, Failure> {
        let unreadable = |why: String| {
            let message = format!("the response of {} {why}: {}", self.url, excerpt(text));
            Failure::new(FailureKind::Rejected, message).billed(None)
        };
        let response: Value = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|_| unreadable("is not JSON".to_owned()))?;
        let mut fields = Map::new();
        for (field, path) in &self.paths {
            let found = match (response.pointer(&pointer(path)), field.as_str()) {
                (None | Some(Value::Null), "tool_calls") | (Some(Value::Null), "passages") => {
                    json!([])
                }
                (None, _) => return Err(unreadable(format!("has nothing at `{path}`"))),
                (Some(Value::Null), "text") => json!(""),
                (Some(other), "text") if !other.is_string() => other.to_string().into(),
                (Some(found), _) => found.clone(),
            };
            match field.ends_with("_tokens") {
                true => fields.entry("usage").or_insert(json!({}))[field] = found,
                false => drop(fields.insert(field.clone(), found)),
            }
        }
        let answer: Answer = serde_json::from_value(fields.into())
            .map_err(|error| unreadable(format!("does not fit `reply` ({error})")))?;
        answer.into_reply(request)
    }
}

impl Backend for Http {
    fn resolved(&self) -> Resolved {
        self.resolved.clone()
    }

    fn call<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply, Failure>> {
        Box::pin(self.post(request))
    }

    fn attest<'a>(&'a self, caller: &'a Caller) -> BoxFuture<'a, Result<Attestation, Error>> {
        Box::pin(super::attest(caller))
    }

    fn changes_unseen(&self) -> bool {
        !self.resolved.contains_key("inputs")
    }

    fn cannot_send(&self, task: &Task) -> Option<Check> {
        let (lost, placeholder) = match task {
            _ if task.messages.len() > 1 && !mentions(&self.body, "messages") => {
                ("earlier turns", "{messages}")
            }
            _ if task.is_a_dialogue() && !mentions(&self.body, "messages") => {
                ("later turns", "{messages}")
            }
            _ if task.images.len() > self.most_images() => ("images", "{images}"),
            _ if !task.actions.is_empty() && !self.paths.contains_key("tool_calls") => {
                let (asked, found) =
                    (format!("task {} has tools", task.id), "`reply` has no `tool_calls`");
                return Some(Check::mismatch("tasks", asked, found, "add the path to them"));
            }
            _ if task.system.is_some() && !carries_system(&self.body) => {
                ("a system prompt", "{system}")
            }
            _ if !task.tools.is_empty() && !mentions(&self.body, "tools") => ("tools", "{tools}"),
            _ => return None,
        };
        let asked = format!("task {} has {lost}", task.id);
        let found = format!("`request` has no {placeholder}");
        Some(Check::mismatch("tasks", asked, found, "add it where the application expects it"))
    }

    fn takes_images(&self) -> bool {
        true
    }

    fn converses(&self) -> bool {
        true
    }

    fn returns_passages(&self) -> bool {
        self.paths.contains_key("passages")
    }

    fn is_unbounded(&self) -> bool {
        ["usage", "input_tokens", "cost_usd"]
            .into_iter()
            .any(|field| self.paths.contains_key(field))
    }

    fn reports_cost(&self) -> bool {
        self.paths.contains_key("cost_usd")
    }
}

fn carries_system(body: &Value) -> bool {
    mentions(body, "system") || mentions(body, "messages")
}

/// The config's `request`, written as a table or as JSON text.
pub(crate) fn body(config: &Config<HttpSettings>) -> Result<Value, Error> {
    let body = match &config.settings.request {
        None => return Err(config.lacks("request", r#"{ question = "{prompt}" }"#)),
        Some(Value::String(text)) => serde_json::from_str(text).map_err(|error| {
            let remedy = r#"put each placeholder in quotes, as in {"question": "{prompt}"}"#;
            config.invalid("request", format!("`request` is not JSON: {error}"), remedy)
        })?,
        Some(table) => table.clone(),
    };
    if !mentions(&body, "prompt") && !mentions(&body, "messages") {
        let remedy = "write {prompt} or {messages} where the task belongs";
        return Err(config.invalid("request", "`request` leaves out the prompt", remedy));
    }
    if let Some(field) = secret_field(&body) {
        let remedy = "send it in `headers`, as \"${NAME}\" of an environment variable";
        return Err(config.invalid("request", format!("`{field}` holds a secret"), remedy));
    }
    Ok(body)
}

/// The request is stored with the run, so it must hold no key.
fn secret_field(body: &Value) -> Option<&str> {
    // A shorter one may be a test account's, and is only masked.
    const LENGTH_OF_A_KEY: usize = 12;
    body.as_object()?.iter().find_map(|(name, value)| match value.as_str() {
        Some(text) => {
            (holds_a_secret(name, text) && text.len() >= LENGTH_OF_A_KEY).then_some(name.as_str())
        }
        None => secret_field(value),
    })
}

fn paths(config: &Config<HttpSettings>) -> Result<BTreeMap<String, String>, Error> {
    let paths = match config.settings.reply.clone() {
        None => return Err(config.lacks("reply", "\"answer\"")),
        Some(ReplyPaths::Text(path)) => BTreeMap::from([("text".to_owned(), path)]),
        Some(ReplyPaths::Fields(paths)) => paths,
    };
    let has = |field| paths.contains_key(field);
    let (message, remedy) = match paths.keys().find(|key| !REPLY_FIELDS.contains(&key.as_str())) {
        Some(unknown) => (
            format!("`reply` has no field `{unknown}`"),
            format!("use {}", REPLY_FIELDS.join(", ")),
        ),
        None if !has("text") => {
            ("`reply` lacks `text`".into(), "add the path to the answer".into())
        }
        None if has("input_tokens") != has("output_tokens")
            || has("usage") && has("input_tokens") =>
        {
            let remedy = "give `usage`, or both `input_tokens` and `output_tokens`";
            ("the token counts in `reply` do not fit together".into(), remedy.into())
        }
        None => return Ok(paths),
    };
    Err(config.invalid("reply", message, remedy))
}

/// `choices[0].text`, `$.choices.0.text` and `/choices/0/text` are one path.
fn pointer(path: &str) -> String {
    if path.starts_with('/') {
        return path.to_owned();
    }
    let steps = path.trim_start_matches('$').split(['.', '[', ']']).filter(|step| !step.is_empty());
    steps.flat_map(|step| ["/", step]).collect()
}
