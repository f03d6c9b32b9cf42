//! pi: a pool of RPC processes, as many as there are calls in flight.

mod session;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use pi_eval_config::keys::Sampling;
use pi_eval_config::{Config, Label};
use pi_eval_core::evidence::{Check, Resolved};
use pi_eval_core::{Error, Outcome, Refusal, Reply, Thinking, ToolCall, Turn, Usage};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use self::session::{Heard, Session};
use super::events::{self, count, items, of_type, said, text};
use super::kit::Loading;
use super::transcript::Transcript;
use super::{AgentSettings, Launcher, Profile, Runtime, Stated, Taken, require};
use crate::folder::WorkingCopy;
use crate::{Failure, FailureKind, Request};

/// pi keeps this much of the context window free, and lowers the output cap to fit.
const RESERVED_TOKENS: u64 = 4096;
const NOT_LOADED: &str = "Failed to load extension";

/// The pi coding agent.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct PiSettings {
    /// What every agent CLI takes.
    #[serde(flatten)]
    pub agent: AgentSettings,
    /// How replies are drawn.
    #[serde(flatten)]
    pub sampling: Sampling,

    /// Extensions for the CLI to load.
    pub extensions: Option<Vec<PathBuf>>,
}

pub(crate) struct Pi {
    settings: PiSettings,
    idle: Mutex<Vec<Session>>,

    has_price: bool,
}

impl Runtime for Pi {
    type Settings = PiSettings;

    const PROFILE: Profile = Profile {
        program: "pi",
        coding_tools: &["bash", "edit", "read", "write"],
        login_runs_commands: true,
        levels: &Thinking::ALL,
        own_variables: &["PI_CODING_AGENT", "PI_CACHE_RETENTION"],
        login_variables: &[],
        route_variables: &[],
        address_variable: None,
        key_variable: "PI_EVAL_API_KEY",
        loading: Loading {
            follows_imports: false,
            skill_tool: None,
            skill_readers: &["read", "bash"],
            manifests: &[],
            reserved: &[
                "defaultModel",
                "defaultProvider",
                "defaultThinkingLevel",
                "defaultTools",
                "packages",
                "extensions",
                "skills",
            ],
            finds_instructions: None,
            finds_skills: &[],
        },
    };

    fn shared(settings: &PiSettings) -> &AgentSettings {
        &settings.agent
    }

    fn extensions(settings: &PiSettings) -> Option<&[PathBuf]> {
        settings.extensions.as_deref()
    }

    fn open(
        config: &Config<Self::Settings>,
        launcher: &Launcher,
        resolved: &mut Resolved,
    ) -> Result<Self, Error> {
        let settings = &config.settings;
        if !launcher.uses_login() && launcher.server.is_none() && !launcher.model.contains('/') {
            let remedy = "write the model as \"provider/model\", or set `base_url`";
            return Err(config.invalid("api_key_env", "the key is for no provider", remedy));
        }
        let ask = async {
            let mut heard = Heard::default();
            match Session::start(launcher, None)?.take(launcher, &json!({}), &mut heard).await {
                Err(failure) if failure.message.contains(NOT_LOADED) => Ok(Err(failure.message)),
                taken => taken.map(|()| Ok(heard.facts)),
            }
        };
        let facts = launcher.inspect(config, ask)?.map_err(|said| {
            let plugins = &launcher.kit.plugins;
            let named = plugins.iter().find(|it| said.contains(&*it.path.to_string_lossy()));
            let (key, asked) =
                named.map_or(("extensions", Path::new("all")), |it| (it.key, &it.written));
            let check = Check::mismatch(key, asked.display(), &said, "correct it, or leave it out");
            Refusal::of(&config.name, check)
        })?;
        require(
            config,
            stated(&facts).contradiction(&Label::of(&settings.agent.claims), launcher),
        )?;
        require(config, unfit(settings, launcher, &facts))?;

        resolved.insert("runtime".to_owned(), format!("pi {}", text(&facts["version"])).into());
        resolved.insert("model_entry".to_owned(), digest_entry(&facts["model"]).into());
        // Unless the config is silent, this is what it says. A bare server has its own default.
        if launcher.server.is_none() {
            resolved.insert("thinking".to_owned(), facts["thinking"].clone());
        }
        let has_price = facts["model"]["cost"]["output"].as_f64().is_some_and(|rate| rate > 0.0);
        Ok(Self { settings: settings.clone(), idle: Mutex::default(), has_price })
    }

    async fn turn(
        &self,
        launcher: &Launcher,
        request: &Request,
        copy: Option<&WorkingCopy>,
    ) -> Result<Taken, Failure> {
        let settings = &self.settings;
        let turn = json!({
            "prompt": request.prompt(),
            "system": request.system,
            "nonsense": request.nonsense_level.then_some(Request::NONSENSE_LEVEL),
            "max_tokens": settings.sampling.max_tokens,
            "temperature": settings.sampling.temperature,
            "seed": request.seed(settings.sampling.seed),
            "instructions": launcher.kit.instructions.as_ref().map(|it| it.text()),
            "max_turns": launcher.max_turns(request),
        });
        // An MCP server may remember one task in the next.
        let is_pooled = copy.is_none() && !launcher.is_rehearsal && launcher.kit.servers.is_empty();
        let idle = if is_pooled { self.idle().pop() } else { None };
        let mut session = idle.map_or_else(|| Session::start(launcher, copy), Ok)?;
        let mut heard = Heard::default();
        let take = session.take(launcher, &turn, &mut heard);
        let ended = launcher.program.within(launcher.timeout, take).await;
        // A session that fails or is abandoned in mid-turn is dropped, and its process with it.
        match (&ended, is_pooled) {
            (Err(_), _) => drop(session),
            (_, true) => self.idle().push(session),
            (_, false) => session.end().await,
        }
        let thinking =
            settings.agent.claims.thinking.and(Thinking::named(text(&heard.facts["thinking"])));
        let reply = ended.and_then(|()| Ok(Reply { thinking, ..read(&heard)? }));
        // It ends at once if an extension does not load.
        let plugins = launcher.kit.plugins.iter().map(|plugin| plugin.name.clone()).collect();
        let stated = Stated { plugins: Some(plugins), ..stated(&heard.facts) };
        Ok(Taken { reply, stated, turns: transcript(&heard.messages) })
    }

    fn reports_cost(&self) -> bool {
        self.has_price
    }
}

impl Pi {
    fn idle(&self) -> MutexGuard<'_, Vec<Session>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn stated(facts: &Value) -> Stated {
    let own = |value: &Value| value.as_str().map(str::to_owned);
    Stated {
        model: own(&facts["model"]["id"]),
        thinking: own(&facts["thinking"]),
        tools: events::names(&facts["tools"]),
        thinking_on_the_wire: own(&facts["wire"]),
        settings: facts.get("settings").cloned(),
        ..Stated::default()
    }
}

/// A way in which pi's entry for the model keeps the config from running as written.
fn unfit(settings: &PiSettings, launcher: &Launcher, facts: &Value) -> Option<Check> {
    let model = &facts["model"];
    if facts["listed"] != true {
        let found = "pi does not know it, and would send it with another model's settings";
        let remedy = "add it to pi's models.json, or set `base_url`";
        return Some(Check::mismatch("model", &launcher.model, found, remedy));
    }
    if count(&model["contextWindow"]) <= RESERVED_TOKENS && settings.sampling.max_tokens.is_none() {
        let found = format!("pi reserves {RESERVED_TOKENS} tokens, which leaves none for a reply");
        let remedy = "raise `contextWindow` in pi's models.json, or set `max_tokens`";
        return Some(Check::mismatch("model", &launcher.model, found, remedy));
    }
    let api = text(&model["api"]);
    let lost: &[&str] = match api {
        "openai-completions" => &[],
        "openai-responses" | "anthropic-messages" => &["seed"],
        _ => &["temperature", "seed", "max_tokens"],
    };
    let entries = pi_eval_config::identity::entries(&settings.sampling);
    let (key, value) =
        lost.iter().find_map(|key| entries.get_key_value(*key).filter(|(_, v)| !v.is_null()))?;
    let found = format!("it never reaches the model: pi cannot send it through {api}");
    Some(Check::mismatch(key, value, found, format!("remove `{key}`")))
}

/// A digest, as the entry's address may hold a key. Its price and display name shape no reply.
fn digest_entry(model: &Value) -> String {
    let mut entry = model.as_object().cloned().unwrap_or_default();
    entry.retain(|field, _| !["cost", "name"].contains(&field.as_str()));
    blake3::hash(Value::Object(entry).to_string().as_bytes()).to_hex()[..16].to_owned()
}

fn read(Heard { facts, messages }: &Heard) -> Result<Reply, Failure> {
    let own: Vec<_> = messages.iter().filter(|message| message["role"] == "assistant").collect();
    let Some(last) = own.last() else {
        let message = "an extension took the prompt: it never reached the model";
        return Err(Failure::new(FailureKind::Rejected, message));
    };
    let usage = usage(&own);
    // Some servers report a cut as a normal stop.
    let reached_cap =
        facts["cap"].as_u64().is_some_and(|cap| count(&last["usage"]["output"]) >= cap);
    let outcome = match (text(&last["stopReason"]), text(&last["rawStopReason"])) {
        (_, "content_filter" | "refusal" | "SAFETY") => Outcome::Filtered,
        ("length", _) => Outcome::Truncated,
        ("stop", _) if reached_cap => Outcome::Truncated,
        ("stop" | "toolUse", _) => Outcome::Answered,
        (reason, _) => {
            let message = last["errorMessage"].as_str().unwrap_or(reason);
            let wait = facts["wait"].as_f64().and_then(|s| Duration::try_from_secs_f64(s).ok());
            let failure = events::failure(facts["status"].as_u64(), message);
            let failure = Failure { retry_after: wait, ..failure };
            return Err(if usage.is_some() { failure.billed(usage) } else { failure });
        }
    };
    let blocks = || own.iter().flat_map(|message| items(&message["content"]));
    let costs = own.iter().filter_map(|message| message["usage"]["cost"]["total"].as_f64());
    Ok(Reply {
        outcome,
        out_of_turns: facts["out_of_turns"] == true,
        tool_calls: Some(of_type(blocks(), "toolCall").map(|c| tool_call(messages, c)).collect()),
        stop_reason: last["rawStopReason"].as_str().map(str::to_owned),
        // The message's own `model` only repeats the request.
        model: facts["served"].as_str().or(last["responseModel"].as_str()).map(str::to_owned),
        reasoned: Some(of_type(blocks(), "thinking").next().is_some()),
        usage,
        cost_usd: events::dollars(costs.sum()),
        ..Reply::text(said(&last["content"]))
    })
}

fn transcript(messages: &[Value]) -> Vec<Turn> {
    let mut transcript = Transcript::default();
    for message in messages {
        let content = &message["content"];
        match text(&message["role"]) {
            "assistant" if !items(content).is_empty() => {
                transcript.say(&said(content));
                for call in of_type(items(content), "toolCall") {
                    transcript.call(
                        text(&call["id"]),
                        text(&call["name"]),
                        call["arguments"].clone(),
                    );
                }
                transcript.close(usage(&[message]));
            }
            "toolResult" => {
                let (id, failed) = (text(&message["toolCallId"]), message["isError"] == true);
                transcript.result(id, events::shown(content), failed);
            }
            _ => transcript.user(events::shown(content)),
        }
    }
    transcript.turns()
}

/// `None` if the server gave no counts, for which pi writes zeros.
fn usage(messages: &[&Value]) -> Option<Usage> {
    let total = |field: &str| {
        messages.iter().map(|message| count(&message["usage"][field])).fold(0, u64::saturating_add)
    };
    (total("totalTokens") > 0).then(|| Usage {
        input: total("input"),
        cache_read: total("cacheRead"),
        cache_write: total("cacheWrite"),
        cache_write_long: 0,
        output: total("output"),
        reasoning: Some(total("reasoning")).filter(|tokens| *tokens > 0),
    })
}

fn tool_call(messages: &[Value], call: &Value) -> ToolCall {
    let failed = messages.iter().find(|m| m["toolCallId"] == call["id"] && m["isError"] == true);
    ToolCall {
        name: text(&call["name"]).to_owned(),
        arguments: call["arguments"].clone(),
        error: failed.map(|result| said(&result["content"])),
    }
}
