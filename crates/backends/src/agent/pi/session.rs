//! One pi process in RPC mode, which serves tasks one after another.

use std::io;

use pi_eval_core::Thinking;
use serde_json::{Map, Value, json};
use tokio::process::Command;

use crate::agent::events::{self, text};
use crate::agent::kit::Server;
use crate::agent::launcher::variables;
use crate::agent::scratch::Scratch;
use crate::agent::{Launcher, Runtime};
use crate::confinement::pass_on;
use crate::folder::WorkingCopy;
use crate::program::{Conversation, Process, last_words};
use crate::{Failure, FailureKind};

const EXTENSION: &str = include_str!("extension.js");
const FLAGS: &str = "--mode rpc --offline --no-session --no-extensions --no-skills \
    --no-prompt-templates --no-themes --no-context-files --no-approve";
/// The provider that stands for a config's `base_url`.
const OWN_PROVIDER: &str = "pi-eval";

pub(super) struct Session {
    /// Before its folder, so that the process is gone when its folder is removed.
    pi: Conversation,
    scratch: Scratch,
    is_used: bool,
}

/// What pi said in answer to one command.
#[derive(Default)]
pub(super) struct Heard {
    /// The latest of each fact that our extension reported.
    pub facts: Value,
    /// The messages that were completed.
    pub messages: Vec<Value>,
}

impl Session {
    pub fn start(launcher: &Launcher, copy: Option<&WorkingCopy>) -> Result<Self, Failure> {
        let (scratch, command) = launcher.prepare(copy, |scratch, command| {
            furnish(launcher, scratch, command)?;
            load(launcher, scratch, command)
        })?;
        let pi = Process::spawn(command, Some(scratch.root())).and_then(Process::converse);
        let pi = pi.map_err(|error| launcher.program.cannot_start(&error))?;
        Ok(Self { pi, scratch, is_used: false })
    }

    /// Hands `turn` to our extension, in a new session and an empty workspace.
    pub async fn take(
        &mut self,
        launcher: &Launcher,
        turn: &Value,
        heard: &mut Heard,
    ) -> Result<(), Failure> {
        let failure = |what: &str| launcher.program.failure(FailureKind::Rejected, what);
        if std::mem::replace(&mut self.is_used, true) {
            self.exchange(launcher, &json!({"type": "new_session"}), &mut Heard::default()).await?;
            let emptied = self.scratch.empty_workspace();
            emptied.map_err(|error| failure(&format!("left files behind: {error}")))?;
        }
        let prompt = json!({"type": "prompt", "message": turn.to_string()});
        self.exchange(launcher, &prompt, heard).await?;
        match heard.facts["version"].is_string() {
            true => Ok(()),
            false => Err(failure("did not run pi-eval's extension")),
        }
    }

    /// Ends the process, so that nothing goes on changing its folder.
    pub async fn end(self) {
        self.pi.end().await;
    }

    async fn exchange(
        &mut self,
        launcher: &Launcher,
        command: &Value,
        heard: &mut Heard,
    ) -> Result<(), Failure> {
        self.pi.say(&command.to_string()).await;

        loop {
            let line = self.pi.hear().await.map_err(|stderr| {
                self.scratch.learn_logins();
                // A hint or a list of files may follow the cause.
                let cause =
                    stderr.lines().rfind(|line| line.contains("Error: ")).unwrap_or(&stderr);
                let what = format!("ended early{}", last_words(cause));
                launcher.program.failure(FailureKind::Transient, what).billed(None)
            })?;
            // One comes for each token, and the finished message repeats it.
            if line.starts_with(r#"{"type":"message_update""#) {
                continue;
            }
            let mut event: Value = serde_json::from_str(&line).unwrap_or_default();
            let data = &event["data"];
            match text(&event["type"]) {
                "response" if event["success"] != true || data["cancelled"] == true => {
                    let said =
                        event["error"].as_str().unwrap_or("an extension kept the old session");
                    return Err(events::failure(None, said));
                }
                "response" if data["disposition"] == "started" => {}
                "response" | "agent_settled" => return Ok(()),
                // By now it has refreshed its token, if it had to.
                "message_start" if event["message"]["role"] == "assistant" => {
                    self.scratch.learn_logins();
                }
                "message_end" => heard.messages.push(event["message"].take()),
                "extension_error" => {
                    let what = format!("has an extension that failed: {}", text(&event["error"]));
                    return Err(launcher.program.failure(FailureKind::Rejected, what).billed(None));
                }
                "extension_ui_request" if event["statusKey"] == "pi-eval" => {
                    let more = serde_json::from_str::<Map<_, _>>(text(&event["statusText"]));
                    more.into_iter().flatten().for_each(|(name, fact)| heard.facts[name] = fact);
                }
                "extension_ui_request" => {
                    // Nobody is there to answer a dialog.
                    let no = json!({"type": "extension_ui_response", "id": event["id"], "cancelled": true});
                    self.pi.say(&no.to_string()).await;
                }
                _ => {}
            }
        }
    }
}

fn furnish(launcher: &Launcher, scratch: &mut Scratch, command: &mut Command) -> io::Result<()> {
    let key = format!("${}", super::Pi::PROFILE.key_variable);
    let mut model = launcher.model.clone();
    let provider = if let Some(server) = &launcher.server {
        model = format!("{OWN_PROVIDER}/{model}");
        let entry = json!({
            "id": launcher.model,
            "reasoning": launcher.settings.claims.thinking.is_some(),
            "thinkingLevelMap": {"off": "none", "xhigh": "xhigh", "max": "max"},
        });
        let api = "openai-completions";
        Some(json!({"baseUrl": server, "api": api, "apiKey": key, "models": [entry]}))
    } else {
        (!launcher.uses_login()).then(|| json!({"apiKey": key}))
    };
    if let Some(provider) = provider {
        let name = model.split('/').next().unwrap_or_default();
        scratch.write("home/models.json", &json!({"providers": {name: provider}}).to_string())?;
    } else {
        pass_on(command, &provider_variables(&model));
        let users = launcher.users_folder("PI_CODING_AGENT_DIR", ".pi/agent");
        for file in ["auth.json", "models.json", "models-store.json"] {
            scratch.link(users.join(file), &scratch.home())?;
        }
    }
    command.args(FLAGS.split_whitespace()).arg("--agent-dir").arg(scratch.home());
    command.arg("--extension").arg(scratch.write("pi-eval.js", EXTENSION)?);
    command.args(Launcher::model_flag(&model));
    command.args(
        launcher.settings.claims.thinking.iter().flat_map(|l| ["--thinking", Thinking::as_str(*l)]),
    );
    Ok(())
}

/// Sets the tools and the kit. Our extension adds the instructions: pi would also load every
/// instruction file above the workspace.
fn load(launcher: &Launcher, scratch: &Scratch, command: &mut Command) -> io::Result<()> {
    let kit = &launcher.kit;
    let mut settings = json!({"retry": {"enabled": false}, "compaction": {"enabled": false}, "cacheWarming": "off"});
    kit.settings.iter().for_each(|own| own.cover(&mut settings));
    scratch.write("home/settings.json", &settings.to_string())?;
    for skill in &kit.skills {
        // Where it lies, it can also reach what is beside it.
        let path = match kit.answers.below(&skill.path).is_empty() {
            true => skill.path.clone(),
            false => skill.copy_into(&scratch.root().join("skills"), &kit.answers)?,
        };
        command.arg("--skill").arg(path);
    }
    for plugin in &kit.plugins {
        command.arg("--extension").arg(&plugin.path);
    }
    let mut tools = launcher.tools.clone();
    if !kit.servers.is_empty() {
        // By default only its script tool can call them.
        let servers = Server::table(&kit.servers, |server, _| server["exposure"] = "direct".into());
        scratch.write("home/mcp.json", &json!({"mcpServers": servers}).to_string())?;
        command.args(["--extension", "builtin:mcp"]);
    }
    if kit.plugins.iter().any(|plugin| plugin.key == "plugins") {
        // A plain list would leave out the package's own tools.
        command.arg("--no-builtin-tools");
        tools.iter_mut().for_each(|tool| tool.insert(0, '+'));
    } else if !kit.servers.is_empty() {
        tools.push("mcp__*".to_owned());
    } else if tools.is_empty() {
        command.arg("--no-tools");
    }
    command.args(["--tools", &tools.join(",")].into_iter().filter(|_| !tools.is_empty()));
    Ok(())
}

/// The names of our variables that belong to the provider in `provider/model`.
fn provider_variables(model: &str) -> Vec<String> {
    let start = match model.split_once('/').map(|(provider, _)| provider) {
        None => return Vec::new(),
        Some("google") => "GEMINI",
        Some("amazon-bedrock") => "AWS",
        Some("huggingface") => "HF",
        Some("vercel-ai-gateway") => "AI_GATEWAY",
        Some("github-copilot") => "COPILOT",
        Some(provider) => provider.split('-').next().unwrap_or(provider),
    };
    variables(&[&format!("{}_", start.to_uppercase())]).collect()
}
