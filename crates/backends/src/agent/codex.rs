//! Codex: one `codex exec` for each turn.

use std::io;

use pi_eval_config::{Config, Label};
use pi_eval_core::evidence::{Check, Resolved};
use pi_eval_core::{Error, Outcome, Reply, Thinking, ToolCall, Turn, Usage};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::process::Command;

use super::events::{self, count, items, of_type, text};
use super::evidence::level_among;
use super::kit::{Kit, Loading, Server};
use super::rehearsal::qualified;
use super::scratch::Scratch;
use super::transcript::Transcript;
use super::{AgentSettings, Launcher, Profile, Renaming, Runtime, Stated, Taken, require};
use crate::failure::excerpt;
use crate::folder::WorkingCopy;
use crate::{Failure, FailureKind, Request};

const TOOLS: [&str; 4] = ["apply_patch", "shell", "view_image", "web_search"];

/// With `incremental_tools`, the system prompt is sent twice.
const FEATURES_OFF: &str = "apps daemon_auto_start goals hooks image_generation incremental_tools \
    plugins shell_snapshot sleep_tool tool_suggest unbounded_connection_retries";

/// Codex reports neither the model that answered nor the usage of a cut reply, but its log has the
/// server's events.
const LOG_FILTER: &str = "codex_api::sse=trace";
const LOGGED_EVENT: &str = "SSE event: ";

/// The Codex CLI.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct CodexSettings {
    /// What every agent CLI takes.
    #[serde(flatten)]
    pub agent: AgentSettings,
}

pub(crate) struct Codex {
    /// The model's entry in Codex's catalog, or all of them if Codex chooses the model, with only
    /// the tools that the config names.
    entries: Vec<Value>,
}

impl Runtime for Codex {
    type Settings = CodexSettings;

    const PROFILE: Profile = Profile {
        program: "codex",
        coding_tools: &["apply_patch", "shell"],
        login_runs_commands: false,
        levels: &Thinking::ALL,
        own_variables: &["CODEX_", "OPENAI_"],
        login_variables: &["CODEX_API_KEY", "CODEX_CA_", "OPENAI_ORG", "OPENAI_PROJECT"],
        route_variables: &[],
        address_variable: Some("OPENAI_BASE_URL"),
        key_variable: "CODEX_API_KEY",
        loading: Loading {
            follows_imports: false,
            skill_tool: None,
            skill_readers: &["shell"],
            manifests: &[".codex-plugin/plugin.json", ".claude-plugin/plugin.json"],
            reserved: &[
                "model",
                "model_provider*",
                "model_reasoning_effort",
                "model_catalog_json",
                "openai_base_url",
                "profile",
                "approval_policy",
                "sandbox_mode",
                "web_search",
                "mcp_servers",
                "plugins",
                "marketplaces",
            ],
            finds_instructions: None,
            finds_skills: &[".agents/skills", ".codex/skills"],
        },
    };
    const LIMITS_TURNS: bool = false;
    const TOOLS_IN_REQUEST: Option<Renaming> = Some(|sent| {
        let own = sent.iter().filter(|tool| *tool != "write_stdin");
        let mut own = Vec::from_iter(own.map(|tool| tool.replace("exec_command", "shell")));
        own.sort();
        own
    });

    fn shared(settings: &CodexSettings) -> &AgentSettings {
        &settings.agent
    }

    fn open(
        config: &Config<Self::Settings>,
        launcher: &Launcher,
        resolved: &mut Resolved,
    ) -> Result<Self, Error> {
        let unknown = launcher.tools.iter().find(|tool| !TOOLS.contains(&tool.as_str()));
        require(
            config,
            unknown.map(|tool| {
                let (asked, remedy) =
                    (Label::list(&launcher.tools), format!("use {}", TOOLS.join(", ")));
                Check::mismatch("tools", asked, format!("Codex has no tool {tool}"), remedy)
            }),
        )?;
        let version = launcher.ask(&["--version"], isolate);
        let catalog = launcher.ask(&["debug", "models", "--bundled"], isolate);
        let (version, catalog) =
            launcher.inspect(config, async { tokio::try_join!(version, catalog) })?;
        resolved.insert("runtime".to_owned(), version.into());

        let catalog: Value = serde_json::from_str(&catalog).unwrap_or_default();
        let entry = items(&catalog["models"]).iter().find(|entry| entry["slug"] == *launcher.model);
        if let Some(entry) = entry {
            let levels = items(&entry["supported_reasoning_levels"]).iter();
            let levels = Vec::from_iter(levels.filter_map(|level| level_named(&level["effort"])));
            match launcher.settings.claims.thinking {
                Some(level) => require(config, level_among(level, &launcher.model, &levels))?,
                None => resolved.extend(
                    level_named(&entry["default_reasoning_level"])
                        .map(|level| ("thinking".to_owned(), level.as_str().into())),
                ),
            }
        }
        let all = items(&catalog["models"]).iter().filter(|_| launcher.model.is_empty());
        let entries = all.chain(entry).map(|entry| without_own_tools(entry.clone(), launcher));
        Ok(Self { entries: entries.collect() })
    }

    async fn turn(
        &self,
        launcher: &Launcher,
        request: &Request,
        copy: Option<&WorkingCopy>,
    ) -> Result<Taken, Failure> {
        let (scratch, command) = launcher
            .prepare(copy, |scratch, command| self.furnish(launcher, request, scratch, command))?;
        let output = launcher.run(&scratch, command, request.prompt(), &mut Vec::new()).await;
        let reply = output.and_then(|output| {
            let last = last_response(&output.stderr).unwrap_or_default();
            read(&events::parse(&output.stdout), &last).unwrap_or_else(|| {
                // An error in its settings ends with a picture of the line.
                let cause = output.stderr.rfind("Error").map(|at| excerpt(&output.stderr[at..]));
                let cause = cause.filter(|_| launcher.is_rehearsal);
                Err(launcher
                    .program
                    .failure(FailureKind::Rejected, cause.unwrap_or_else(|| output.ending())))
            })
        });
        // Only the vendor is known to say so when another model answers.
        let is_vouched_for =
            !self.entries.is_empty() && !launcher.model.is_empty() && launcher.server.is_none();
        let model = is_vouched_for.then(|| launcher.model.clone());
        let turns = transcript(&scratch.session("home/sessions"));
        Ok(Taken { reply, stated: Stated { model, ..Stated::default() }, turns })
    }
}

impl Codex {
    fn furnish(
        &self,
        launcher: &Launcher,
        request: &Request,
        scratch: &mut Scratch,
        command: &mut Command,
    ) -> io::Result<()> {
        isolate(scratch, command);
        let mut settings = settings(launcher);
        let login = launcher.users_folder("CODEX_HOME", ".codex").join("auth.json");
        if launcher.uses_login() && launcher.server.is_none() && login.exists() {
            scratch.link(login, &scratch.home())?;
        } else if launcher.uses_login() && std::env::var_os("CODEX_API_KEY").is_none() {
            command.envs(std::env::var_os("OPENAI_API_KEY").map(|key| ("CODEX_API_KEY", key)));
        }
        if !self.entries.is_empty() {
            let catalog =
                scratch.write("catalog.json", &json!({"models": self.entries}).to_string())?;
            settings["model_catalog_json"] = catalog.to_string_lossy().into();
        }
        if let Some(system) = &request.system {
            let file = scratch.write("system.md", system)?;
            settings["model_instructions_file"] = file.to_string_lossy().into();
        }
        match launcher.settings.claims.thinking {
            _ if request.nonsense_level => {
                settings["model_reasoning_effort"] = Request::NONSENSE_LEVEL.into()
            }
            Some(Thinking::Off) => settings["model_reasoning_effort"] = "none".into(),
            Some(level) => settings["model_reasoning_effort"] = level.as_str().into(),
            None => {}
        }
        load(&launcher.kit, scratch, &mut settings)?;
        scratch
            .write("home/config.toml", &toml::to_string(&settings).map_err(io::Error::other)?)?;
        command.env("RUST_LOG", LOG_FILTER).env("NO_COLOR", "1");
        command.args(["exec", "--json", "--ignore-rules", "--skip-git-repo-check"]);
        command.args(launcher.kit.settings.as_ref().map(|_| "--strict-config"));
        // It would skip each hook that no person has approved in its TUI.
        command.args(launcher.kit.has_hooks.then_some("--dangerously-bypass-hook-trust"));
        command.args(Launcher::model_flag(&launcher.model)).arg("-");
        Ok(())
    }
}

fn load(kit: &Kit, scratch: &Scratch, settings: &mut Value) -> io::Result<()> {
    const APPROVAL: &str = "default_tools_approval_mode";
    kit.install(scratch, "home/AGENTS.md")?;
    settings["skills"]["include_instructions"] = kit.has_skills.into();
    settings["features"]["hooks"] = kit.has_hooks.into();
    settings["mcp_servers"] = Server::table(&kit.servers, |server, _| {
        (server["required"], server[APPROVAL]) = (true.into(), "approve".into());
        if let Some(headers) = server.as_object_mut().and_then(|it| it.remove("headers")) {
            server["http_headers"] = headers;
        }
    });
    for plugin in &kit.plugins {
        // With a file in place of this folder, it does not download the vendor's own plugins.
        scratch.write("home/.tmp", "")?;
        settings["features"]["plugins"] = true.into();
        settings["features"]["remote_plugin"] = false.into();
        plugin.copy_to(
            &scratch.home().join(format!("plugins/cache/local/{}/local", plugin.name)),
            &kit.answers,
        )?;
        let servers = plugin.servers.iter().map(|name| (name, json!({APPROVAL: "approve"})));
        settings["plugins"][format!("{}@local", plugin.name)] =
            json!({"enabled": true, "mcp_servers": Value::from_iter(servers)});
    }
    kit.settings.iter().for_each(|own| own.cover(settings));
    Ok(())
}

/// Its output does not tell one model call from the next, but the file of its session does.
fn transcript(session: &[Value]) -> Vec<Turn> {
    let (mut transcript, mut failed) = (Transcript::default(), Vec::new());
    for line in session {
        let (item, id) = (&line["payload"], text(&line["payload"]["call_id"]));
        match (text(&line["type"]), text(&item["type"])) {
            ("token_usage_record", _) => transcript.close(usage(item)),
            ("event_msg", "token_count") => transcript.close(None),
            ("event_msg", _) if item["item"]["status"] == "failed" => {
                failed.push(text(&item["item"]["id"]))
            }
            ("response_item", "message") if item["role"] == "assistant" => {
                transcript.say(&events::shown(&item["content"]));
            }
            ("response_item", "message") => transcript.user(events::shown(&item["content"])),
            ("response_item", kind) if kind.ends_with("_output") => {
                transcript.result(id, events::shown(&item["output"]), failed.contains(&id));
            }
            ("response_item", kind) if kind.ends_with("_call") => {
                let name = item["name"].as_str().unwrap_or(kind.trim_end_matches("_call"));
                let given = ["arguments", "input", "action"].iter().find_map(|key| item.get(key));
                let given = given.cloned().unwrap_or_default();
                let arguments = serde_json::from_str(text(&given)).unwrap_or(given);
                transcript.call(id, &qualified(text(&item["namespace"]), name), arguments);
            }
            _ => {}
        }
    }
    transcript.turns()
}

/// `HOME` moves too: whatever the settings say, `$name` in a prompt loads a skill from below it.
fn isolate(scratch: &Scratch, command: &mut Command) {
    command.env("CODEX_HOME", scratch.home()).env("HOME", scratch.temporary());
}

fn level_named(effort: &Value) -> Option<Thinking> {
    if effort == "none" { Some(Thinking::Off) } else { Thinking::named(text(effort)) }
}

/// Some tools come with the model, and no setting turns them off.
fn without_own_tools(mut entry: Value, launcher: &Launcher) -> Value {
    entry["tool_mode"] = Value::Null;
    entry["experimental_supported_tools"] = json!([]);
    entry["supports_search_tool"] = false.into();
    if !launcher.tools.iter().any(|tool| tool == "apply_patch") {
        entry["apply_patch_tool_type"] = Value::Null;
    }
    entry
}

fn settings(launcher: &Launcher) -> Value {
    let has = |name: &str| launcher.tools.iter().any(|tool| tool == name);
    let off = FEATURES_OFF.split_whitespace().map(|feature| (feature, false));
    let (shell, images) = (has("shell"), has("view_image"));
    let tools = [("shell_tool", shell), ("unified_exec", shell), ("view_image", images)];
    let mode = match launcher.confinement {
        // Its own sandbox may not start inside ours, or where ours cannot, and its tools would fail.
        Some(_) => "danger-full-access",
        _ if launcher.tools.is_empty() => "read-only",
        _ => "workspace-write",
    };
    let mut settings = json!({
        "approval_policy": "never",
        "sandbox_mode": mode,
        "web_search": if has("web_search") { "live" } else { "disabled" },
        "project_doc_max_bytes": 0,
        "project_root_markers": [],
        "include_environment_context": false,
        "include_permissions_instructions": false,
        "check_for_update_on_startup": false,
        "analytics": {"enabled": false},
        "skills": {"include_instructions": false, "bundled": {"enabled": false}},
        "agents": {"enabled": false},
        "tools": {"experimental_request_user_input": {"enabled": false}},
        "features": Value::from_iter(off.chain(tools)),
    });
    if let Some(server) = &launcher.server {
        settings["model_provider"] = "server".into();
        settings["model_providers"] = json!({"server": {
            "name": "server", "base_url": server, "wire_api": "responses",
            "env_key": Codex::PROFILE.key_variable,
            "request_max_retries": 0, "stream_max_retries": 0,
        }});
    }
    settings
}

fn last_response(log: &str) -> Option<Value> {
    log.lines().rev().find_map(|line| {
        let mut event: Value = serde_json::from_str(line.split_once(LOGGED_EVENT)?.1).ok()?;
        event.get_mut("response").map(Value::take)
    })
}

/// `None` if the turn never ended. `response` is the server's last, or null if the log lacks it.
fn read(events: &[Value], response: &Value) -> Option<Result<Reply, Failure>> {
    let end =
        events.iter().rfind(|e| e["type"] == "turn.completed" || e["type"] == "turn.failed")?;
    let done = || of_type(events, "item.completed").map(|event| &event["item"]);
    let mut warnings = of_type(done(), "error").map(|item| text(&item["message"]));
    if let Some(rerouted) = warnings.find(|warning| warning.contains("rerouted")) {
        return Some(Err(Failure::new(FailureKind::NoSuchModel, rerouted).billed(usage(end))));
    }
    let (outcome, stop_reason) = match end["error"]["message"].as_str() {
        None if end["type"] == "turn.completed" => (Outcome::Answered, "completed"),
        Some(said) if said.contains("reason: max_output_tokens") => {
            (Outcome::Truncated, "max_output_tokens")
        }
        Some(said) if said.contains("reason: content_filter") => {
            (Outcome::Filtered, "content_filter")
        }
        said => return Some(Err(failure(said.unwrap_or("the turn failed")))),
    };
    let usage = usage(end).or_else(|| usage(response));
    let last_message = of_type(done(), "agent_message").last();
    Some(Ok(Reply {
        outcome,
        tool_calls: Some(done().filter_map(tool_call).collect()),
        stop_reason: Some(stop_reason.to_owned()),
        model: response["model"].as_str().map(str::to_owned),
        reasoned: of_type(done().chain(items(&response["output"])), "reasoning")
            .next()
            .map(|_| true),
        usage,
        ..Reply::text(last_message.map_or("", |item| text(&item["text"])))
    }))
}

/// Codex gives the status only in words, and for a 400 only the server's body.
fn failure(message: &str) -> Failure {
    let after = message.split_once("status").map(|(_, after)| after.trim_start_matches([':', ' ']));
    let status = after.and_then(|after| after.get(..3)?.parse().ok());
    events::failure(status.or(message.starts_with('{').then_some(400)), message)
}

/// The usage of a turn, in Codex's words, or of one response, in the server's.
fn usage(holder: &Value) -> Option<Usage> {
    let usage = holder.get("usage").filter(|usage| usage.is_object())?;
    let either = |own: &str, servers: &str| usage.get(own).or(usage.pointer(servers))?.as_u64();
    let cache_read =
        either("cached_input_tokens", "/input_tokens_details/cached_tokens").unwrap_or(0);
    let cache_write = count(&usage["cache_write_input_tokens"]);
    Some(Usage {
        input: count(&usage["input_tokens"]).saturating_sub(cache_read).saturating_sub(cache_write),
        cache_read,
        cache_write,
        cache_write_long: 0,
        output: count(&usage["output_tokens"]),
        reasoning: either("reasoning_output_tokens", "/output_tokens_details/reasoning_tokens"),
    })
}

fn tool_call(item: &Value) -> Option<ToolCall> {
    let error = item["status"].as_str().filter(|status| *status != "completed").map(str::to_owned);
    let (name, argument) = match text(&item["type"]) {
        "command_execution" => ("shell", "command"),
        "file_change" => ("apply_patch", "changes"),
        "web_search" => ("web_search", "query"),
        "mcp_tool_call" => {
            let name = format!("mcp__{}__{}", text(&item["server"]), text(&item["tool"]));
            return Some(ToolCall { name, arguments: item["arguments"].clone(), error });
        }
        _ => return None,
    };
    let arguments = json!({argument: item[argument]});
    Some(ToolCall { name: name.to_owned(), arguments, error })
}
