//! Gemini CLI: one headless process for each turn.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use pi_eval_config::Config;
use pi_eval_config::keys::Sampling;
use pi_eval_core::evidence::Resolved;
use pi_eval_core::{Error, Outcome, Reply, Thinking, ToolCall, Turn, Usage};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::process::Command;

use super::events::{self, count, items, of_type, text};
use super::kit::{Kit, Loading, Server};
use super::scratch::Scratch;
use super::transcript::Transcript;
use super::{AgentSettings, Launcher, Profile, Runtime, Stated, Taken};
use crate::folder::WorkingCopy;
use crate::program::Output;
use crate::{Failure, FailureKind, Request};

/// The CLI's output has no stop reason, no count of thoughts and no list of tools. Its telemetry,
/// written to this file and sent nowhere, has all three.
const LOG: &str = "log.json";
const LOGIN_FILES: [&str; 2] = ["oauth_creds.json", "gemini-credentials.json"];
const API_KEY: &str = "gemini-api-key";
/// It cuts a longer prompt, with only a line in its debug log.
const LONGEST_PROMPT: usize = 8 << 20;
const OWN_SKILLS: [&str; 2] = ["antigravity-support", "skill-creator"];

/// The Gemini CLI.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct GeminiCliSettings {
    /// What every agent CLI takes.
    #[serde(flatten)]
    pub agent: AgentSettings,
    /// How replies are drawn.
    #[serde(flatten)]
    pub sampling: Sampling,
    /// Extensions for the CLI to load.
    pub extensions: Option<Vec<PathBuf>>,
}

pub(crate) struct GeminiCli(GeminiCliSettings);

impl Runtime for GeminiCli {
    type Settings = GeminiCliSettings;

    const PROFILE: Profile = Profile {
        program: "gemini",
        coding_tools: &[
            "glob",
            "grep_search",
            "list_directory",
            "read_file",
            "replace",
            "run_shell_command",
            "write_file",
        ],
        login_runs_commands: false,
        levels: &[
            Thinking::Off,
            Thinking::Minimal,
            Thinking::Low,
            Thinking::Medium,
            Thinking::High,
        ],
        own_variables: &["GEMINI_", "GOOGLE_"],
        login_variables: &[
            "GEMINI_API_KEY",
            "GEMINI_CLI_CUSTOM_HEADERS",
            "GEMINI_FORCE_",
            "GOOGLE_API_KEY",
            "GOOGLE_APPLICATION_CREDENTIALS",
            "GOOGLE_CLOUD_",
        ],
        route_variables: &["GOOGLE_GENAI_USE_", "GOOGLE_VERTEX_BASE_URL"],
        address_variable: Some("GOOGLE_GEMINI_BASE_URL"),
        key_variable: "GEMINI_API_KEY",
        loading: Loading {
            follows_imports: true,
            skill_tool: Some("activate_skill"),
            skill_readers: &[],
            manifests: &["gemini-extension.json"],
            reserved: &[
                "model.name",
                "model.maxSessionTurns",
                "modelConfigs",
                "security.auth",
                "telemetry",
                "tools.core",
                "tools.allowed",
                "mcpServers",
            ],
            finds_instructions: Some("GEMINI.md"),
            finds_skills: &[".gemini/skills", ".agents/skills"],
        },
    };

    fn shared(settings: &GeminiCliSettings) -> &AgentSettings {
        &settings.agent
    }

    fn extensions(settings: &GeminiCliSettings) -> Option<&[PathBuf]> {
        settings.extensions.as_deref()
    }

    fn open(
        config: &Config<Self::Settings>,
        launcher: &Launcher,
        resolved: &mut Resolved,
    ) -> Result<Self, Error> {
        let version = launcher.inspect(config, launcher.ask(&["--version"], isolate))?;
        resolved.insert("runtime".to_owned(), format!("gemini {version}").into());
        Ok(Self(config.settings.clone()))
    }

    async fn turn(
        &self,
        launcher: &Launcher,
        request: &Request,
        copy: Option<&WorkingCopy>,
    ) -> Result<Taken, Failure> {
        // The space keeps `/help` from being run as a command.
        let space = if request.prompt().starts_with('/') { " " } else { "" };
        let prompt = format!("{space}{}", request.prompt());
        if prompt.len() > LONGEST_PROMPT {
            return Err(launcher.program.failure(FailureKind::Rejected, "cuts prompts at 8 MiB"));
        }
        let (scratch, command) = launcher.prepare(copy, |scratch, command| {
            furnish(&self.0, launcher, request, scratch, command)
        })?;
        let output = launcher.run(&scratch, command, &prompt, &mut Vec::new()).await;
        let log = scratch.read(LOG).unwrap_or_default();
        let records = serde_json::Deserializer::from_slice(&log).into_iter::<Value>();
        let attributes = |mut record: Value| record.get_mut("attributes").map(Value::take);
        let log: Vec<_> = records.map_while(Result::ok).filter_map(attributes).collect();
        let stated = stated(&log, output.as_ref().map_or("", |output| &output.stderr));
        let reply = output.and_then(|output| {
            read(&output, &log).unwrap_or_else(|| {
                let ending = launcher.program.failure(FailureKind::Rejected, output.ending());
                Err(events::failure(None, &ending.message))
            })
        });
        Ok(Taken { reply, stated, turns: transcript(&scratch.session("home/.gemini/tmp")) })
    }

    fn alters_system(system: &str) -> Option<&'static str> {
        let variables = ["${AgentSkills}", "${SubAgents}", "${AvailableTools}", "_ToolName}"];
        let found = "Gemini CLI replaces the ${...} variable in it";
        variables.iter().any(|variable| system.contains(variable)).then_some(found)
    }
}

fn isolate(scratch: &Scratch, command: &mut Command) {
    command.env("GEMINI_CLI_HOME", scratch.home()).env("GEMINI_CLI_NO_RELAUNCH", "true");
    command.env("NO_BROWSER", "true");
}

fn furnish(
    own: &GeminiCliSettings,
    launcher: &Launcher,
    request: &Request,
    scratch: &mut Scratch,
    command: &mut Command,
) -> io::Result<()> {
    isolate(scratch, command);
    let users = launcher.users_folder("GEMINI_CLI_HOME", "").join(".gemini");
    let login = if launcher.uses_login() { users_login(launcher, &users) } else { API_KEY.into() };
    let generation = generation(own, request);
    let (kit, mut tools) = (&launcher.kit, launcher.tools_with_skills());
    tools.extend(kit.may_have_servers().then_some("mcp_*"));
    let mut settings = json!({
        "security": {"auth": {"selectedType": login}},
        "privacy": {"usageStatisticsEnabled": false},
        "general": {
            "enableAutoUpdate": false, "enableAutoUpdateNotification": false, "maxAttempts": 1
        },
        "telemetry": {
            "enabled": true, "target": "local", "logPrompts": false,
            "outfile": scratch.root().join(LOG).to_string_lossy(),
        },
        "tools": {"core": tools, "allowed": tools},
        "context": {
            "includeDirectoryTree": false,
            "memoryBoundaryMarkers": [],
            "fileFiltering": {"enableRecursiveFileSearch": false},
        },
        "skills": {"enabled": kit.has_skills},
        "experimental": {"enableAgents": false},
        "hooksConfig": {"enabled": kit.has_hooks},
        "modelConfigs": {"customOverrides": [{
            "match": {"model": launcher.model},
            "modelConfig": {"generateContentConfig": generation},
        }]},
    });
    if let Some(most) = launcher.max_turns(request) {
        settings["model"]["maxSessionTurns"] = most.into();
    }
    if launcher.borrows_tools {
        // It would make model calls of its own, and end a long series of reads as an error.
        settings["model"]["disableLoopDetection"] = true.into();
    }
    load(kit, scratch, &mut settings)?;
    scratch.write("home/.gemini/settings.json", &settings.to_string())?;
    // Ends its search through the folders above for a file of variables.
    scratch.write(".env", "")?;
    for file in LOGIN_FILES.iter().filter(|_| launcher.uses_login()) {
        scratch.link(users.join(file), &scratch.home().join(".gemini"))?;
    }
    if let Some(system) = &request.system {
        let skills = if kit.has_skills { "\n\n${AgentSkills}" } else { "" };
        command.env("GEMINI_SYSTEM_MD", scratch.write("system.md", &format!("{system}{skills}"))?);
    }
    command.args(["--output-format", "stream-json", "--skip-trust"]);
    if launcher.confinement.is_some() {
        // Even an allowed shell may not redirect its output without a person's consent.
        command.args(["--approval-mode", "yolo"]);
    }
    command.args(Launcher::model_flag(&launcher.model));
    Ok(())
}

fn load(kit: &Kit, scratch: &Scratch, settings: &mut Value) -> io::Result<()> {
    kit.install(scratch, "home/.gemini/GEMINI.md")?;
    let is_replaced = |name: &&str| kit.skills.iter().any(|skill| skill.name == *name);
    settings["skills"]["disabled"] = OWN_SKILLS.into_iter().filter(|it| !is_replaced(it)).collect();
    settings["mcpServers"] = Server::table(&kit.servers, |server, is_address| {
        server["trust"] = true.into();
        if is_address {
            server["type"] = "http".into();
        }
    });
    for plugin in &kit.plugins {
        plugin
            .copy_to(&scratch.home().join(".gemini/extensions").join(&plugin.name), &kit.answers)?;
    }
    kit.settings.iter().for_each(|own| own.cover(settings));
    Ok(())
}

fn stated(log: &[Value], stderr: &str) -> Stated {
    let loaded = log.iter().find(|record| record["event.name"] == "gemini_cli.config");
    let error = stderr
        .split_once("Invalid configuration")
        .and_then(|(_, rest)| Some(rest.split_once('\n')?.1.split("Please fix").next()?.trim()));
    Stated {
        tools: offered_tools(log),
        plugins: loaded.map(|it| text(&it["extensions"]).split(',').map(str::to_owned).collect()),
        settings_error: error.map(crate::failure::excerpt),
        ..Stated::default()
    }
}

/// Its output leaves out what most tools return. The file of its session has that, and repeats a
/// message each time that it changes.
fn transcript(session: &[Value]) -> Vec<Turn> {
    let mut latest = HashMap::<_, _>::from_iter(session.iter().map(|it| (text(&it["id"]), it)));
    let mut transcript = Transcript::default();
    for message in session.iter().filter_map(|it| latest.remove(text(&it["id"]))) {
        let said = match &message["content"] {
            Value::Array(parts) => parts.iter().map(|part| text(&part["text"])).collect(),
            content => text(content).to_owned(),
        };
        if message["type"] == "user" {
            transcript.user(said);
        } else if message["type"] == "gemini" {
            transcript.say(&said);
            let calls = items(&message["toolCalls"]);
            for call in calls {
                transcript.call(text(&call["id"]), text(&call["name"]), call["args"].clone());
            }
            transcript.close(None);
            for call in calls.iter().filter(|call| !call["result"].is_null()) {
                let response = &call["result"][0]["functionResponse"]["response"];
                let told = response["output"].as_str().unwrap_or(text(&response["error"]));
                transcript.result(text(&call["id"]), told.to_owned(), call["status"] != "success");
            }
        }
    }
    transcript.turns()
}

/// The way of logging in that the user's own copy would take.
fn users_login(launcher: &Launcher, users: &Path) -> String {
    let settings = fs::read_to_string(users.join("settings.json")).unwrap_or_default();
    let settings: Value = serde_json::from_str(&settings).unwrap_or_default();
    let chosen = match settings["security"]["auth"]["selectedType"].as_str() {
        _ if env::var("GOOGLE_GENAI_USE_VERTEXAI").is_ok_and(|on| on == "true") => "vertex-ai",
        // A Google login goes to Google, whatever server is named.
        _ if launcher.server.is_some() => API_KEY,
        Some(chosen) => chosen,
        None if env::var_os("GEMINI_API_KEY").is_some() => API_KEY,
        None if users.join(LOGIN_FILES[0]).exists() => "oauth-personal",
        None => API_KEY,
    };
    chosen.to_owned()
}

fn generation(settings: &GeminiCliSettings, request: &Request) -> Value {
    let thinking = match settings.agent.claims.thinking {
        _ if request.nonsense_level => json!({"thinkingLevel": Request::NONSENSE_LEVEL}),
        Some(Thinking::Off) => json!({"thinkingBudget": 0, "thinkingLevel": null}),
        Some(level) => json!({"thinkingLevel": level.as_str().to_uppercase()}),
        None => Value::Null,
    };
    let fields = [
        ("thinkingConfig", thinking),
        ("temperature", json!(settings.sampling.temperature)),
        ("seed", json!(request.seed(settings.sampling.seed))),
        ("maxOutputTokens", json!(settings.sampling.max_tokens)),
    ];
    fields.into_iter().filter(|(_, value)| !value.is_null()).collect()
}

/// `None` if the turn never ended.
fn read(output: &Output, log: &[Value]) -> Option<Result<Reply, Failure>> {
    let events = events::parse(&output.stdout);
    let result = of_type(&events, "result").last()?;
    let is_response = |record: &&Value| record["event.name"] == "gemini_cli.api_response";
    let responses = log.iter().filter(is_response);
    let usage = usage(&result["stats"], responses.clone());
    let own: Vec<_> = responses.filter(|response| response["role"] == "main").collect();
    let calls: Vec<_> = of_type(&events, "tool_use").map(|c| tool_call(&events, c)).collect();
    // It asks again after an empty reply, and the first is the one that counts.
    let counted = if calls.is_empty() { own.first() } else { own.last() };
    let reasons = counted.map_or(&[][..], |response| items(&response["finish_reasons"]));
    let notice = of_type(&events, "error").last().map(|event| text(&event["message"]));
    let error = result["error"]["message"].as_str();
    let out_of_turns = result["error"]["type"] == "FatalTurnLimitedError";
    let outcome = match reasons.last().map(text) {
        _ if out_of_turns => Outcome::Answered,
        Some("length") => Outcome::Truncated,
        Some("content_filter") => Outcome::Filtered,
        Some("stop") if calls.is_empty() && own.len() > 1 => Outcome::Empty,
        Some("stop") if result["status"] == "success" => Outcome::Answered,
        _ if error.is_none() && notice.is_some_and(|n| n.contains("empty response")) => {
            Outcome::Empty
        }
        _ => {
            // Its exit code is the HTTP status, less 256.
            let status = output.status.code().filter(|code| *code >= 144).map(|c| c as u64 + 256);
            let unknown = "Gemini CLI does not show that the reply is whole";
            let failure = events::failure(status, error.or(notice).unwrap_or(unknown));
            return Some(Err(if usage.output > 0 { failure.billed(Some(usage)) } else { failure }));
        }
    };
    let after_tools = events.rsplit(|event| event["type"] == "tool_result").next()?;
    let said = of_type(after_tools, "message").filter(|message| message["role"] == "assistant");
    let said = said.filter(|_| outcome != Outcome::Empty).map(|message| text(&message["content"]));
    Some(Ok(Reply {
        outcome,
        out_of_turns,
        tool_calls: Some(calls),
        stop_reason: reasons.last().map(|reason| text(reason).to_owned()),
        model: counted.and_then(|response| response["model"].as_str()).map(str::to_owned),
        usage: Some(usage),
        ..Reply::text(said.collect::<String>())
    }))
}

fn usage<'a>(stats: &Value, responses: impl Iterator<Item = &'a Value>) -> Usage {
    let thoughts = responses.map(|response| count(&response["thoughts_token_count"]));
    let thoughts = thoughts.reduce(u64::saturating_add);
    Usage {
        input: count(&stats["input"]),
        cache_read: count(&stats["cached"]),
        output: count(&stats["output_tokens"]).saturating_add(thoughts.unwrap_or(0)),
        reasoning: thoughts,
        ..Usage::default()
    }
}

fn tool_call(events: &[Value], call: &Value) -> ToolCall {
    let result = of_type(events, "tool_result").find(|result| result["tool_id"] == call["tool_id"]);
    ToolCall {
        name: text(&call["tool_name"]).to_owned(),
        arguments: call["parameters"].clone(),
        error: result.and_then(|result| result["error"]["message"].as_str()).map(str::to_owned),
    }
}

fn offered_tools(log: &[Value]) -> Option<Vec<String>> {
    let definitions = log.iter().find_map(|record| record["gen_ai.tool.definitions"].as_str())?;
    let groups: Vec<Value> = serde_json::from_str(definitions).ok()?;
    let tools = groups.iter().flat_map(|group| items(&group["functionDeclarations"]));
    Some(tools.map(|tool| text(&tool["name"]).to_owned()).collect())
}
