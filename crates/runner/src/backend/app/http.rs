//! The `http` back end: one JSON request to the user's application, one JSON response.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use pi_eval_suite::Task;
use reqwest::Url;
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use serde_json::{Map, Value, json};

use super::answer::Answer;
use super::template::{fill, mentions};
use super::{HANDED_KEYS, handed_settings};
use crate::backend::api::endpoint::{key_env, parse_url, read_key};
use crate::backend::api::transport::Transport;
use crate::backend::failure::{excerpt, redact};
use crate::backend::inputs::digest_inputs;
use crate::backend::{self, Backend, BoxFuture, Failure, FailureKind, Resolved};
use crate::call::Caller;
use crate::config::{Config, ReplyPaths, Settings, ToolSetting};
use crate::preflight::{Attestation, Check};
use crate::secrets::looks_secret;
use crate::{Error, Refusal, Reply, Request};

const SENT_KEYS: [&str; 3] = ["backend", "headers", "reply"];
const OTHER_KEYS: [&str; 6] = ["url", "request", "api_key_env", "inputs", "template", "timeout"];
const REPLY_FIELDS: [&str; 8] = [
    "text",
    "model",
    "stop_reason",
    "usage",
    "input_tokens",
    "output_tokens",
    "tool_calls",
    "cost_usd",
];

pub(in crate::backend) struct Http {
    url: Url,
    /// With `${NAME}` in place of each secret.
    headers: Vec<(HeaderName, String)>,
    body: Value,
    /// The path to each of [`REPLY_FIELDS`] that the application reports.
    paths: BTreeMap<String, String>,
    settings: Settings,
    transport: Transport,
    timeout: Duration,
    resolved: Resolved,
    /// Responses that `reply` did not fit; `None` once it has fitted one.
    misfits: Mutex<Option<usize>>,
}

impl Http {
    pub fn new(config: &Config) -> Result<Self, Error> {
        let settings = config.settings.clone();
        let written = settings.url.as_deref();
        let written =
            written.ok_or_else(|| config.lacks("url", "\"http://127.0.0.1:8000/ask\""))?;
        let url = parse_url(config, "url", written)?;
        let body = body(config)?;
        let mut sent: Vec<_> = HANDED_KEYS.into_iter().filter(|key| mentions(&body, key)).collect();
        sent.extend(SENT_KEYS);
        let system = carries_system(&body).then_some("system");
        backend::reject_unused_keys(config, &[&sent, &OTHER_KEYS[..], system.as_slice()].concat())?;
        let defines = |tool| matches!(tool, &ToolSetting::Definition(_));
        if settings.tools.iter().flatten().any(defines) && !mentions(&body, "tools") {
            let found = "they never reach the model: `request` has no {tools}";
            let check = Check::mismatch("tools", "definitions", found, "add it to `request`");
            return Err(Refusal::of(&config.name, check).into());
        }
        let (headers, paths) = (headers(config)?, paths(config)?);

        let mut resolved = backend::resolve_keys(config, &sent);
        resolved.insert("url".to_owned(), url.as_str().into());
        resolved.insert("request".to_owned(), body.clone());
        resolved.extend(digest_inputs(config)?.map(|digests| ("inputs".to_owned(), digests)));
        let timeout = backend::time_limit(config, "timeout", settings.timeout, 600.0)?;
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
        let messages = system.chain(request.messages.iter().map(|message| json!(message)));
        let tools = Some(&request.tools).filter(|tools| !tools.is_empty());
        let mut values = handed_settings(&self.settings, request);
        let own = [
            ("prompt", json!(request.prompt())),
            ("system", json!(request.system)),
            ("messages", messages.collect()),
            ("tools", json!(tools)),
            ("rep", json!(request.rep + 1)),
        ];
        values.extend(own.map(|(name, value)| (name.to_owned(), value)));
        fill(&self.body, &values)
    }

    /// The headers to send, and the secrets in them.
    fn fill_headers(&self) -> Result<(HeaderMap, Vec<String>), Failure> {
        let (mut headers, mut secrets) = (HeaderMap::new(), Vec::new());
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        for (name, written) in &self.headers {
            let (mut filled, mut rest) = (String::new(), written.as_str());
            while let Some((before, variable, after)) = split_at_variable(rest) {
                let secret = read_key(variable)?;
                filled.extend([before, &secret]);
                secrets.push(secret);
                rest = after;
            }
            let value = HeaderValue::try_from(filled + rest).map_err(|_| {
                let message = format!("the header {name} has a character that cannot be sent");
                Failure::new(FailureKind::Misconfigured, message)
            })?;
            headers.insert(name, value);
        }
        Ok((headers, secrets))
    }

    async fn post(&self, request: &Request) -> Result<Reply, Failure> {
        let (headers, secrets) = self.fill_headers()?;
        let post = self.transport.client()?.post(self.url.clone()).headers(headers);
        let response = self.transport.fetch(post.body(self.fill_body(request).to_string()));
        let response = tokio::time::timeout(self.timeout, response).await.map_err(|_| {
            let message = format!("{} took over {:?}", self.url, self.timeout);
            Failure::new(FailureKind::TimedOut, message).billed(None)
        })?;
        match response {
            Ok(text) => self.unless_never_read(self.read(&redact(text, &secrets))),
            Err(failure) => Err(Failure { message: redact(failure.message, &secrets), ..failure }),
        }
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

    fn read(&self, text: &str) -> Result<Reply, Failure> {
        let unreadable = |why: String| {
            let message = format!("the response of {} {why}: {}", self.url, excerpt(text));
            Failure::new(FailureKind::Rejected, message).billed(None)
        };
        let response: Value = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|_| unreadable("is not JSON".to_owned()))?;
        let mut fields = Map::new();
        for (field, path) in &self.paths {
            let found = match (response.pointer(&pointer(path)), field.as_str()) {
                (None | Some(Value::Null), "tool_calls") => json!([]),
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
        answer.into_reply()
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
fn body(config: &Config) -> Result<Value, Error> {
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
    const LENGTH_OF_A_KEY: usize = 12;
    let is_literal = |text: &str| text.len() >= LENGTH_OF_A_KEY && !text.contains('{');
    body.as_object()?.iter().find_map(|(name, value)| match value.as_str() {
        Some(text) => (looks_secret(name) && is_literal(text)).then_some(name.as_str()),
        None => secret_field(value),
    })
}

fn headers(config: &Config) -> Result<Vec<(HeaderName, String)>, Error> {
    let bearer =
        key_env(config)?.map(|name| ("authorization".into(), format!("Bearer ${{{name}}}")));
    let written = config.settings.headers.clone().into_iter().flatten();
    let header = |(name, value): (String, String)| {
        let name = HeaderName::try_from(&name).map_err(|_| {
            let message = format!("`{name}` is not a header's name");
            config.invalid("headers", message, "use letters, digits and hyphens")
        })?;
        let is_secret = looks_secret(name.as_str())
            || ["auth", "cookie"].iter().any(|word| name.as_str().contains(word));
        if is_secret && split_at_variable(&value).is_none() {
            let remedy = "put it in an environment variable, and write \"${NAME}\" in its place";
            return Err(config.invalid("headers", format!("`{name}` holds a secret"), remedy));
        }
        Ok((name, value))
    };
    bearer.into_iter().chain(written).map(header).collect()
}

/// The text before the first `${NAME}`, the name, and the text after it.
fn split_at_variable(text: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = text.split_once("${")?;
    let (name, after) = rest.split_once('}')?;
    Some((before, name, after))
}

fn paths(config: &Config) -> Result<BTreeMap<String, String>, Error> {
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
