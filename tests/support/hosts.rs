//! The pinned agent CLIs, each pointed at a loopback server from a scratch home with a dummy key.
//! Tests that start one run through `scripts/agent-clis.sh`.

use std::path::Path;
use std::process::Command;

use serde_json::json;

use super::server::Server;
use super::{Ran, Scratch};

pub const KEY: &str = "dummy-0123456789abcdef";

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Cli {
    /// Its name as a back end, and as a host of hooks.
    pub backend: &'static str,
    pub program: &'static str,
    pub model: &'static str,
    /// What its `base_url` has after the port.
    pub route: &'static str,
}

pub const PI: Cli = Cli { backend: "pi", program: "pi", model: "small", route: "/v1" };
pub const CLAUDE: Cli =
    Cli { backend: "claude-code", program: "claude", model: "claude-sonnet-4-6", route: "" };
pub const CODEX: Cli =
    Cli { backend: "codex", program: "codex", model: "gpt-6.3-astra", route: "/v1" };
pub const GEMINI: Cli =
    Cli { backend: "gemini-cli", program: "gemini", model: "gemini-3.8-flash", route: "" };

impl Cli {
    /// The pinned copy, and no other on this machine.
    pub fn path(&self) -> String {
        let folder = std::env::var("PI_EVAL_AGENTS").expect("run through scripts/agent-clis.sh");
        format!("{folder}/{}", self.program)
    }

    /// The lines of a config that runs it as a back end.
    pub fn pinned(&self, model: &str) -> String {
        format!("backend = '{}'\ncommand = ['{}']\nmodel = '{model}'\n", self.backend, self.path())
    }

    /// The same, on `server`, with the key that is in the variable `DUMMY`.
    pub fn at(&self, server: &Server, model: &str, more: &str) -> String {
        let url = format!("{}{}", server.url, self.route);
        format!("{}base_url = '{url}'\napi_key_env = 'DUMMY'\n{more}", self.pinned(model))
    }

    /// Writes the settings of a user whose CLI calls `server`. Do this before installing hooks.
    pub fn settle_in(&self, scratch: &Scratch, server: &Server) {
        let url = format!("{}{}", server.url, self.route);
        match *self {
            PI => {
                let models = [self.model, "large"].map(|id| json!({"id": id}));
                let api = "openai-completions";
                let local = json!({"baseUrl": url, "api": api, "apiKey": KEY, "models": models});
                let providers = json!({"providers": {"local": local}});
                scratch.write("home/.pi/agent/models.json", &providers.to_string())
            }
            CLAUDE => {
                let settings = json!({"env": {"ANTHROPIC_BASE_URL": url}});
                scratch.write("home/.claude/settings.json", &settings.to_string())
            }
            CODEX => scratch.write(
                "home/.codex/config.toml",
                &format!(
                    "model_provider = 'mock'\ncheck_for_update_on_startup = false\n\
                     analytics.enabled = false\n\
                     [features]\nplugins = false\napps = false\nunbounded_connection_retries = false\n\
                     daemon_updates = false\nin_app_updates = false\n\
                     [model_providers.mock]\nname = 'mock'\nbase_url = '{url}'\n\
                     env_key = 'DUMMY'\nwire_api = 'responses'\n"
                ),
            ),
            _ => {
                let settings = json!({
                    "security": {"auth": {"selectedType": "gemini-api-key"}},
                    "privacy": {"usageStatisticsEnabled": false},
                    "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
                    "telemetry": {"enabled": false},
                });
                scratch.write("home/.gemini/settings.json", &settings.to_string())
            }
        };
    }

    /// The CLI as a user starts it in the folder `repo`, with its tools allowed and with the
    /// binary under test on `PATH`. With no more arguments it opens its TUI.
    pub fn command(&self, scratch: &Scratch, server: &Server, model: &str) -> Command {
        let (flags, variables): (&[&str], &[(&str, &str)]) = match *self {
            PI => (&["--offline", "--provider", "local"], &[]),
            CLAUDE => (
                &["--allowedTools=Bash"],
                &[
                    ("ANTHROPIC_BASE_URL", &server.url),
                    ("ANTHROPIC_API_KEY", KEY),
                    ("DISABLE_TELEMETRY", "1"),
                    ("DISABLE_AUTOUPDATER", "1"),
                    ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
                    ("CLAUDE_CODE_MAX_RETRIES", "0"),
                ],
            ),
            CODEX => (&["--dangerously-bypass-approvals-and-sandbox"], &[("DUMMY", KEY)]),
            _ => (
                &["--yolo"],
                &[
                    ("GOOGLE_GEMINI_BASE_URL", &server.url),
                    ("GEMINI_API_KEY", KEY),
                    ("GEMINI_CLI_NO_RELAUNCH", "true"),
                    ("GEMINI_CLI_TRUST_WORKSPACE", "true"),
                ],
            ),
        };
        let built = Path::new(env!("CARGO_BIN_EXE_pi-eval")).parent().unwrap().display();
        let mut command = scratch.program(&self.path(), flags);
        command.args(["--model", model]).envs(variables.iter().copied());
        command.env("PATH", format!("{built}:{}", std::env::var("PATH").unwrap()));
        command.current_dir(scratch.path("repo"));
        command
    }

    /// The arguments that make [`command`](Self::command) take one prompt with no TUI.
    pub fn headless<'a>(&self, prompt: &'a str) -> Vec<&'a str> {
        match *self {
            CODEX => vec!["exec", "--dangerously-bypass-hook-trust", prompt],
            _ => vec!["-p", prompt],
        }
    }

    /// Runs one prompt to its end.
    pub fn ask(&self, scratch: &Scratch, server: &Server, prompt: &str) -> Ran {
        let mut command = self.command(scratch, server, self.model);
        command.args(self.headless(prompt)).output().unwrap().into()
    }
}

impl Scratch {
    /// A scratch folder with a git repository in `repo`, which has one commit, and a home beside it.
    pub fn with_repository() -> Self {
        let scratch = Self::new();
        let identity = "[user]\nname = Test\nemail = test@example.invalid\n";
        scratch.write("home/.gitconfig", identity).write("repo/README", "A project.\n");
        for line in ["init --quiet --initial-branch main", "add .", "commit --quiet -m start"] {
            scratch.git(line).exits(0);
        }
        scratch
    }

    /// Runs git in `repo`, with the words of `line` as its arguments.
    pub fn git(&self, line: &str) -> Ran {
        let mut git = self.program("git", &Vec::from_iter(line.split_whitespace()));
        git.current_dir(self.path("repo")).output().unwrap().into()
    }
}
