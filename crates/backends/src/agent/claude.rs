//! Claude Code: one headless process for each turn.

use std::io;

use pi_eval_config::Config;
use pi_eval_core::evidence::Resolved;
use pi_eval_core::{Error, Outcome, Reply, Thinking, ToolCall, Turn, Usage};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::process::Command;

use super::events::{self, count, items, of_type, said, text};
use super::kit::{Loading, Server};
use super::scratch::Scratch;
use super::transcript::Transcript;
use super::{AgentSettings, Launcher, Profile, Runtime, Stated, Taken};
use crate::folder::WorkingCopy;
use crate::{Failure, FailureKind, Request};

const FLAGS: &str = "-p --input-format stream-json --output-format stream-json --verbose \
    --include-partial-messages --no-session-persistence";

/// Outside its safe mode, these keep out all that the config does not name.
const ONLY_THE_KIT: [(&str, &str); 4] = [
    ("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "1"),
    ("CLAUDE_CODE_DISABLE_BUNDLED_SKILLS", "1"),
    ("CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL", "1"),
    ("ENABLE_CLAUDEAI_MCP_SERVERS", "false"),
];
/// The one built-in plugin that adds a skill.
const WITHOUT_OWN_SKILL: &str =
    r#"{"enabledPlugins":{"cc-plugin-plugin-authoring@builtin":false}}"#;

const SWITCHES: [&str; 8] = [
    "DISABLE_TELEMETRY",
    "DISABLE_AUTOUPDATER",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
    "CLAUDE_CODE_NO_MODEL_FALLBACK",
    "CLAUDE_CODE_DISABLE_ENVIRONMENT_INFO",
    "CLAUDE_CODE_DISABLE_CURRENT_DATE",
    "CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK",
    "CLAUDE_CODE_DISABLE_REFUSAL_RETRY",
];

/// The model named in messages that Claude Code writes itself.
const NO_MODEL: &str = "<synthetic>";

/// Claude Code.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ClaudeCodeSettings {
    /// What every agent CLI takes.
    #[serde(flatten)]
    pub agent: AgentSettings,
    /// The most output tokens for one reply, reasoning included.
    pub max_tokens: Option<u32>,
}

pub(crate) struct ClaudeCode(ClaudeCodeSettings);

impl Runtime for ClaudeCode {
    type Settings = ClaudeCodeSettings;

    const PROFILE: Profile = Profile {
        program: "claude",
        coding_tools: &["Bash", "Edit", "Glob", "Grep", "Read", "Write"],
        login_runs_commands: false,
        levels: &[
            Thinking::Off,
            Thinking::Low,
            Thinking::Medium,
            Thinking::High,
            Thinking::Xhigh,
            Thinking::Max,
        ],
        own_variables: &["CLAUDE", "ANTHROPIC_", "MAX_THINKING_TOKENS", "DISABLE_", "ENABLE_"],
        login_variables: &[
            "ANTHROPIC_API_KEY",
            "ANTHROPIC_AUTH_TOKEN",
            "ANTHROPIC_CUSTOM_HEADERS",
            "ANTHROPIC_BEDROCK_",
            "ANTHROPIC_VERTEX_",
            "ANTHROPIC_FOUNDRY_",
            "CLAUDE_CODE_OAUTH_",
            "CLAUDE_CODE_CLIENT_",
        ],
        route_variables: &[
            "CLAUDE_CODE_USE_BEDROCK",
            "CLAUDE_CODE_USE_VERTEX",
            "CLAUDE_CODE_USE_FOUNDRY",
        ],
        address_variable: Some("ANTHROPIC_BASE_URL"),
        key_variable: "ANTHROPIC_API_KEY",
        loading: Loading {
            follows_imports: true,
            skill_tool: Some("Skill"),
            skill_readers: &[],
            manifests: &[".claude-plugin/plugin.json"],
            reserved: &[
                "model",
                "effortLevel",
                "apiKeyHelper",
                "enabledPlugins",
                "mcpServers",
                "env.ANTHROPIC_*",
                "env.CLAUDE_CODE_USE_*",
            ],
            finds_instructions: None,
            finds_skills: &[],
        },
    };
    const SENDS_ANY_LEVEL: bool = false;

    fn shared(settings: &ClaudeCodeSettings) -> &AgentSettings {
        &settings.agent
    }

    fn open(
        config: &Config<Self::Settings>,
        launcher: &Launcher,
        resolved: &mut Resolved,
    ) -> Result<Self, Error> {
        let version = launcher.inspect(config, launcher.ask(&["--version"], isolate))?;
        resolved.insert("runtime".to_owned(), version.into());
        Ok(Self(config.settings.clone()))
    }

    async fn turn(
        &self,
        launcher: &Launcher,
        request: &Request,
        copy: Option<&WorkingCopy>,
    ) -> Result<Taken, Failure> {
        let (scratch, command) = launcher.prepare(copy, |scratch, command| {
            furnish(&self.0, launcher, request, scratch, command)
        })?;
        let settings = json!({
            "type": "control_request", "request_id": "1", "request": {"subtype": "get_settings"}
        });
        // `client_composed` keeps `/cost` and `@file` as text.
        let prompt = json!({
            "type": "user",
            "client_composed": true,
            "message": {"role": "user", "content": request.prompt()},
        });
        let (input, mut heard) = (format!("{settings}\n{prompt}\n"), Vec::new());
        let output = launcher.run(&scratch, command, &input, &mut heard).await;
        let heard = String::from_utf8_lossy(&heard);
        let events = events::parse(output.as_ref().map_or(&heard, |output| &output.stdout));
        let stated = stated(&events, launcher.settings.claims.thinking);
        let reply = output.and_then(|output| {
            let ended = || launcher.program.failure(FailureKind::Rejected, output.ending());
            let result = of_type(&events, "result").last().ok_or_else(ended)?;
            let thinking = stated.thinking.as_deref().and_then(Thinking::named);
            Ok(Reply { thinking, ..read(&events, result)? })
        });
        Ok(Taken { reply, stated, turns: transcript(&events) })
    }

    fn reports_cost(&self) -> bool {
        true
    }
}

fn isolate(scratch: &Scratch, command: &mut Command) {
    command.env("CLAUDE_CONFIG_DIR", scratch.home()).envs(SWITCHES.map(|switch| (switch, "1")));
}

fn furnish(
    settings: &ClaudeCodeSettings,
    launcher: &Launcher,
    request: &Request,
    scratch: &mut Scratch,
    command: &mut Command,
) -> io::Result<()> {
    isolate(scratch, command);
    if launcher.uses_login() {
        // The login stays where it is, in a file or the keychain. Empty means the usual place.
        let folder = launcher.users_folder("CLAUDE_CONFIG_DIR", ".claude");
        let is_moved =
            launcher.confinement.is_some() || std::env::var_os("CLAUDE_CONFIG_DIR").is_some();
        let named = is_moved.then(|| folder.clone());
        command.env("CLAUDE_SECURESTORAGE_CONFIG_DIR", named.unwrap_or_default());
        scratch.guard(folder.join(".credentials.json"));
    }
    if launcher.confinement.is_some() {
        // Its file tools take full paths, so the model must be told where it is.
        command.env_remove("CLAUDE_CODE_DISABLE_ENVIRONMENT_INFO");
    }
    let tools = launcher.tools_with_skills();
    if tools.is_empty() && launcher.confinement.is_none() {
        // It would send the commit messages of any repository that holds the temporary folder.
        command.env("CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS", "1");
    }
    command.args(FLAGS.split_whitespace()).env("CLAUDE_CODE_MAX_RETRIES", "0");
    load(launcher, scratch, command)?;
    command.args(["--tools", &tools.join(",")]);
    command.args(Launcher::model_flag(&launcher.model));
    let of_servers = launcher.offer().tools.iter().map(|(called, _)| called.as_str());
    let lent = launcher.borrows_tools.then(|| format!("mcp__{}", Server::LENT));
    let allowed =
        Vec::from_iter(tools.into_iter().chain(of_servers).chain(lent.as_deref())).join(",");
    if !allowed.is_empty() {
        command.args(["--allowed-tools", &allowed]);
    }
    if let Some(most) = launcher.max_turns(request) {
        command.args(["--max-turns", &most.to_string()]);
    }
    if let Some(system) = &request.system {
        command.arg("--system-prompt-file").arg(scratch.write("system.md", system)?);
    }
    match launcher.settings.claims.thinking {
        Some(Thinking::Off) => command.env("MAX_THINKING_TOKENS", "0"),
        Some(level) => command.args(["--effort", level.as_str()]),
        None => command,
    };
    let cap = settings.max_tokens;
    command.envs(cap.map(|cap| ("CLAUDE_CODE_MAX_OUTPUT_TOKENS", cap.to_string())));
    Ok(())
}

/// The kit goes where a user's own set-up would be, and nothing is read from the workspace.
fn load(launcher: &Launcher, scratch: &Scratch, command: &mut Command) -> io::Result<()> {
    let kit = &launcher.kit;
    // This would also drop a plugin's servers.
    command.args(kit.plugins.is_empty().then_some("--strict-mcp-config"));
    command.args((!kit.has_skills).then_some("--disable-slash-commands"));
    if kit.is_empty() {
        command.args(["--safe-mode", "--setting-sources", ""]);
        return Ok(());
    }
    command.args(["--setting-sources", "user", "--settings", WITHOUT_OWN_SKILL]).envs(ONLY_THE_KIT);
    kit.install(scratch, "home/CLAUDE.md")?;
    if let Some(settings) = &kit.settings {
        scratch.write("home/settings.json", &settings.values.to_string())?;
    }
    for plugin in &kit.plugins {
        command.arg("--plugin-dir").arg(&plugin.path);
    }
    let servers = Server::table(&kit.servers, |server, is_address| {
        server["type"] = if is_address { "http" } else { "stdio" }.into();
    });
    let servers = scratch.write("mcp.json", &json!({"mcpServers": servers}).to_string())?;
    command.arg("--mcp-config").arg(servers);
    Ok(())
}

fn stated(events: &[Value], asked: Option<Thinking>) -> Stated {
    let response = of_type(events, "control_response").next();
    let applied = response.and_then(|event| event.pointer("/response/response/applied"));
    let init = events.iter().find(|event| event["subtype"] == "init");
    let listed = |name: &str| init.map_or(&[][..], |init| items(&init[name])).iter();
    let about = |error: &Value| {
        let plugin = error["path"].as_str().or(text(&error["plugin"]).split('@').next());
        (plugin.unwrap_or_default().to_owned(), text(&error["message"]).to_owned())
    };
    let settings = response.map(|event| &event["response"]["response"]);
    let error = settings.and_then(|settings| settings["errors"].get(0));
    // Effort is a setting of its own, which stays in force when thinking is off.
    let effort = applied.filter(|_| asked != Some(Thinking::Off));
    Stated {
        model: applied.and_then(|applied| applied["model"].as_str()).map(str::to_owned),
        thinking: effort.map(|applied| applied["effort"].as_str().unwrap_or("no level").to_owned()),
        tools: init.and_then(|init| events::names(&init["tools"])),
        thinking_on_the_wire: None,
        plugins: Some(
            listed("plugins")
                .flat_map(|it| [&it["path"], &it["name"]])
                .map(|it| text(it).to_owned())
                .collect(),
        ),
        plugin_errors: listed("plugin_errors").map(about).collect(),
        settings: settings.map(|settings| settings["effective"].clone()),
        settings_error: error.map(|it| format!("{}: {}", text(&it["path"]), text(&it["message"]))),
    }
}

fn read(events: &[Value], result: &Value) -> Result<Reply, Failure> {
    let usage = usage(&result["usage"]);
    if let Some(fallback) = events.iter().find(|event| event["subtype"] == "model_fallback") {
        let failure = Failure::new(FailureKind::NoSuchModel, text(&fallback["content"]));
        return Err(failure.billed(Some(usage)));
    }
    // A subagent's messages are a tool's work, not the reply.
    let own = Vec::from_iter(events.iter().filter(|event| event["parent_tool_use_id"].is_null()));
    let out_of_turns = result["subtype"] == "error_max_turns";
    let (outcome, stop_reason, text) = match ending(&own, result) {
        Some(ending) => ending,
        None if out_of_turns => (Outcome::Answered, "max_turns", String::new()),
        None if result["is_error"] == true => {
            let message = result["result"].as_str().unwrap_or(text(&result["subtype"]));
            let failure = events::failure(result["api_error_status"].as_u64(), message);
            return Err(if usage.total_input() > 0 {
                failure.billed(Some(usage))
            } else {
                failure
            });
        }
        None if result["num_turns"] == 0 => {
            let message = "Claude Code answered by itself: the prompt never reached the model";
            return Err(Failure::new(FailureKind::Rejected, message));
        }
        None => (Outcome::Answered, text(&result["stop_reason"]), text(&result["result"]).into()),
    };
    let blocks = || messages(&own).flat_map(|message| items(&message["content"]));
    let models = result["modelUsage"].as_object().into_iter().flat_map(|models| models.values());
    let is_priced = models.into_iter().all(|model| model["costBasis"] != "unknown");
    Ok(Reply {
        outcome,
        out_of_turns,
        tool_calls: Some(of_type(blocks(), "tool_use").map(|call| tool_call(&own, call)).collect()),
        stop_reason: Some(stop_reason.to_owned()),
        model: messages(&own).last().and_then(|message| message["model"].as_str()).map(Into::into),
        reasoned: Some(blocks().any(|block| events::text(&block["type"]).ends_with("thinking"))),
        usage: Some(usage),
        cost_usd: result["total_cost_usd"].as_f64().filter(|_| is_priced).and_then(events::dollars),
        ..Reply::text(text)
    })
}

/// A subagent's turns are among them. Each block of a message comes as an event of its own.
fn transcript(events: &[Value]) -> Vec<Turn> {
    let (mut transcript, mut current) = (Transcript::default(), &Value::Null);
    for event in events {
        let (kind, message) = (text(&event["type"]), &event["message"]);
        if kind == "assistant" && std::mem::replace(&mut current, &message["id"]) != &message["id"]
        {
            transcript.close(None);
        }
        for block in items(&message["content"]).iter().filter(|_| message["model"] != NO_MODEL) {
            match (kind, text(&block["type"])) {
                ("assistant", "tool_use") => {
                    transcript.call(
                        text(&block["id"]),
                        text(&block["name"]),
                        block["input"].clone(),
                    );
                }
                ("assistant", _) => transcript.say(text(&block["text"])),
                (_, "tool_result") => {
                    let (id, failed) = (text(&block["tool_use_id"]), block["is_error"] == true);
                    transcript.result(id, events::shown(&block["content"]), failed);
                }
                _ => transcript.user(text(&block["text"]).to_owned()),
            }
        }
    }
    transcript.turns()
}

/// The messages that a model wrote.
fn messages<'a>(events: &'a [&'a Value]) -> impl Iterator<Item = &'a Value> {
    let messages = of_type(events.iter().copied(), "assistant").map(|event| &event["message"]);
    messages.filter(|message| message["model"] != NO_MODEL)
}

/// How the model's own reply ended, if not normally. Claude Code asks again after a cut or an empty
/// reply, and reports only the last piece, as a success.
fn ending(events: &[&Value], result: &Value) -> Option<(Outcome, &'static str, String)> {
    let stopped_for = |reason: &str| {
        let reasons = events.iter().filter_map(|event| event.pointer("/event/delta/stop_reason"));
        reasons.chain([&result["stop_reason"]]).any(|given| given == reason)
    };
    let nudge = events.iter().position(|event| event["isSynthetic"] == true);
    let first = &events[..nudge.unwrap_or(events.len())];
    let text: String = messages(first).map(|message| said(&message["content"])).collect();
    let used_tools =
        messages(first).any(|message| of_type(items(&message["content"]), "tool_use").count() > 0);
    let was_asked_again = nudge.is_some() && !used_tools;
    if stopped_for("refusal") {
        Some((Outcome::Filtered, "refusal", text))
    } else if stopped_for("max_tokens")
        || stopped_for("model_context_window_exceeded")
        || result["api_error"] == "max_output_tokens"
        || was_asked_again && !text.trim().is_empty()
    {
        Some((Outcome::Truncated, "max_tokens", text))
    } else {
        was_asked_again.then_some((Outcome::Empty, "end_turn", text))
    }
}

fn tool_call(events: &[&Value], call: &Value) -> ToolCall {
    let mut results = of_type(events.iter().copied(), "user")
        .flat_map(|event| items(&event["message"]["content"]));
    let failed = results.find(|r| r["tool_use_id"] == call["id"] && r["is_error"] == true);
    ToolCall {
        name: text(&call["name"]).to_owned(),
        arguments: call["input"].clone(),
        error: failed.map(|failed| failed["content"].as_str().unwrap_or("failed").to_owned()),
    }
}

fn usage(usage: &Value) -> Usage {
    let long = count(&usage["cache_creation"]["ephemeral_1h_input_tokens"]);
    Usage {
        input: count(&usage["input_tokens"]),
        cache_read: count(&usage["cache_read_input_tokens"]),
        cache_write: count(&usage["cache_creation_input_tokens"]).saturating_sub(long),
        cache_write_long: long,
        output: count(&usage["output_tokens"]),
        // Claude Code writes 0 when the server gives no count.
        reasoning: usage["output_tokens_details"]["thinking_tokens"].as_u64().filter(|n| *n > 0),
    }
}
