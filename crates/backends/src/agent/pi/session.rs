//! One pi process in RPC mode, which serves tasks one after another.

use std::io;
use std::path::{Path, PathBuf};

use pi_eval_core::Thinking;
use serde_json::{Map, Value, json};
use tokio::process::Command;

use crate::agent::events::{self, text};
use crate::agent::launcher::variables;
use crate::agent::scratch::Scratch;
use crate::agent::{Launcher, Runtime};
use crate::confinement::pass_on;
use crate::program::{Conversation, Process, last_words};
use crate::{Failure, FailureKind};

const EXTENSION: &str = include_str!("extension.js");
const FLAGS: &str = "--mode rpc --offline --no-session --no-extensions --no-skills \
    --no-prompt-templates --no-themes --no-context-files --no-approve";
const SETTINGS: &str =
    r#"{"retry":{"enabled":false},"compaction":{"enabled":false},"cacheWarming":"off"}"#;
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
    /// `resources` are the flags that load the config's skills and extensions, each with its path.
    pub fn start(
        launcher: &Launcher,
        resources: &[(&str, PathBuf)],
        copy: Option<&Path>,
    ) -> Result<Self, Failure> {
        let (scratch, command) = launcher.prepare(copy, |scratch, command| {
            furnish(launcher, scratch, command)?;
            for (flag, path) in resources {
                command.arg(flag).arg(path);
            }
            Ok(())
        })?;
        let pi = Process::spawn(command, Some(scratch.root())).and_then(Process::converse);
        let pi = pi.map_err(|error| launcher.program.cannot_start(&error))?;
        Ok(Self { pi, scratch, is_used: false })
    }

    /// Hands `turn` to our extension, in a new session and an empty workspace.
    pub async fn take(&mut self, launcher: &Launcher, turn: &Value) -> Result<Heard, Failure> {
        let failure = |what: &str| launcher.program.failure(FailureKind::Rejected, what);
        if std::mem::replace(&mut self.is_used, true) {
            self.exchange(launcher, &json!({"type": "new_session"})).await?;
            let emptied = self.scratch.empty_workspace();
            emptied.map_err(|error| failure(&format!("left files behind: {error}")))?;
        }
        let prompt = json!({"type": "prompt", "message": turn.to_string()});
        let heard = self.exchange(launcher, &prompt).await?;
        match heard.facts["version"].is_string() {
            true => Ok(heard),
            false => Err(failure("did not run pi-eval's extension")),
        }
    }

    /// Ends the process, so that nothing goes on changing its folder.
    pub async fn end(self) {
        self.pi.end().await;
    }

    async fn exchange(&mut self, launcher: &Launcher, command: &Value) -> Result<Heard, Failure> {
        self.pi.say(&command.to_string()).await;
        let (mut facts, mut messages) = (Map::new(), Vec::new());
        loop {
            let line = self.pi.hear().await.map_err(|stderr| {
                self.scratch.learn_logins();
                let what = format!("ended early{}", last_words(&stderr));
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
                "response" | "agent_settled" => return Ok(Heard { facts: facts.into(), messages }),
                // By now it has refreshed its token, if it had to.
                "message_start" if event["message"]["role"] == "assistant" => {
                    self.scratch.learn_logins();
                }
                "message_end" => messages.push(event["message"].take()),
                "extension_error" => {
                    let what = format!("has an extension that failed: {}", text(&event["error"]));
                    return Err(launcher.program.failure(FailureKind::Rejected, what).billed(None));
                }
                "extension_ui_request" if event["statusKey"] == "pi-eval" => {
                    let more = serde_json::from_str::<Map<_, _>>(text(&event["statusText"]));
                    facts.extend(more.unwrap_or_default());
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
    scratch.write("home/settings.json", SETTINGS)?;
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
    match launcher.tools.is_empty() {
        true => command.arg("--no-tools"),
        false => command.args(["--tools", &launcher.tools.join(",")]),
    };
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
