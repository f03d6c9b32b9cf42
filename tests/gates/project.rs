//! A gated repository, and sessions that send it events as each host does.

use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Ran, Scratch};

pub const AGENTS: [&str; 4] = ["claude-code", "codex", "gemini-cli", "pi"];
pub const GATES: &str = "[gate]\ngit = true\n[gate.roles]\njudge = ['large', '*opus*']\n";
pub const COMMIT: &str = "git commit --allow-empty -m agent";

pub fn gated() -> Scratch {
    let scratch = Scratch::with_repository();
    scratch.write("repo/pi-eval.toml", GATES);
    scratch
}

pub fn feed(command: &mut Command, input: impl AsRef<[u8]>) -> Ran {
    // In the background, no gate asks at the terminal that the tests were started from.
    let mut child = command.process_group(0).spawn().unwrap();
    let _ = child.stdin.take().unwrap().write_all(input.as_ref());
    child.wait_with_output().unwrap().into()
}

impl Scratch {
    /// A shell in `repo`, with the binary under test on its `PATH`.
    pub fn shell(&self, line: &str) -> Command {
        let built = std::path::Path::new(env!("CARGO_BIN_EXE_pi-eval")).parent().unwrap();
        let mut shell = self.program("sh", &["-c", line]);
        // An agent CLI of this machine is never found.
        shell
            .env("PATH", format!("{}:/usr/bin:/bin", built.display()))
            .current_dir(self.path("repo"));
        shell
    }

    pub fn sh(&self, line: &str) -> Ran {
        feed(&mut self.shell(line), "")
    }

    /// Runs a line as an agent's shell would.
    pub fn as_agent(&self, line: &str) -> Ran {
        Session::new(self, "codex").unseen(line)
    }

    /// Runs a line in a terminal, at which `keys` are typed.
    pub fn at_terminal(&self, line: &str, keys: &str) -> Ran {
        let script = match cfg!(target_os = "linux") {
            true => r#"script -qec "$LINE" /dev/null"#,
            false => r#"script -q /dev/null sh -c "$LINE""#,
        };
        let mut child = self.shell(script).env("LINE", line).spawn().unwrap();
        let mut input = child.stdin.take().unwrap();
        input.write_all(keys.as_bytes()).unwrap();
        child.wait_with_output().unwrap().into()
    }

    pub fn script(&self, name: &str, text: &str) {
        self.write(name, text).chmod(name, 0o755);
    }

    pub fn chmod(&self, name: &str, mode: u32) {
        std::fs::set_permissions(self.path(name), PermissionsExt::from_mode(mode)).unwrap();
    }

    pub fn mode(&self, name: &str) -> u32 {
        self.path(name).metadata().unwrap().permissions().mode() & 0o777
    }

    /// The commits made since the first.
    pub fn commits(&self) -> usize {
        self.git("rev-list --count HEAD").exits(0).stdout.trim().parse::<usize>().unwrap() - 1
    }

    pub fn append(&self, name: &str, text: &str) {
        let before = std::fs::read_to_string(self.path(name)).unwrap_or_default();
        self.write(name, &(before + text));
    }
}

pub struct Session<'a> {
    pub scratch: &'a Scratch,
    pub host: &'static str,
    pub id: &'static str,
    pub model: &'static str,
    pub folder: &'static str,
    pub turn: usize,
}

/// What the host would make of a hook's answer.
#[derive(Debug, PartialEq)]
pub enum Said {
    Allow,
    Ask,
    Refuse(String),
}

impl Said {
    #[track_caller]
    pub fn allows(self) {
        assert_eq!(self, Self::Allow);
    }

    #[track_caller]
    pub fn refuses(self, words: &str) {
        assert!(
            matches!(&self, Self::Refuse(reason) if reason.contains(words)),
            "{words}: {self:?}"
        );
    }
}

impl<'a> Session<'a> {
    pub fn new(scratch: &'a Scratch, host: &'static str) -> Self {
        Self { scratch, host, id: "one", model: "small", folder: "repo", turn: 0 }
    }

    fn transcript(&self) -> String {
        format!("home/{}/chats/{}.jsonl", self.host, self.id)
    }

    /// Sends an event, named as Claude Code names it.
    pub fn send(&self, name: &str, mut event: Value) -> Ran {
        let is_named = match self.host {
            "claude-code" => ["PreToolUse", "Stop"].contains(&name),
            host => host != "gemini-cli",
        };
        if is_named {
            event["model"] = self.model.into();
        }
        match self.host {
            "claude-code" => event["prompt_id"] = format!("turn-{}", self.turn).into(),
            "codex" => event["turn_id"] = format!("turn-{}", self.turn).into(),
            _ => {}
        }
        event["hook_event_name"] = json!(match (self.host, name) {
            ("gemini-cli", "UserPromptSubmit") => "BeforeAgent",
            ("gemini-cli", "PreToolUse") => "BeforeTool",
            ("gemini-cli", "Stop") => "AfterAgent",
            _ => name,
        });
        event["session_id"] = self.id.into();
        event["cwd"] = json!(self.scratch.path(self.folder));
        event["transcript_path"] = json!(self.scratch.path(&self.transcript()));
        feed(&mut self.scratch.command(&["hook", self.host]), event.to_string()).exits(0)
    }

    /// A prompt that a person types, with the record that the host keeps of it.
    pub fn typed(&mut self, text: &str) -> Said {
        let said = self.prompt(text, "human");
        let now = jiff::Timestamp::now();
        if self.host == "codex" {
            let entry = json!({"session_id": self.id, "ts": now.as_second(), "text": text});
            self.scratch.append("home/.codex/history.jsonl", &format!("{entry}\n"));
        } else if self.host == "gemini-cli" {
            let entry =
                json!({"sessionId": self.id, "type": "user", "message": text, "timestamp": now});
            self.scratch.append("home/typed", &format!(",{entry}"));
            self.scratch.write(
                "home/gemini-cli/logs.json",
                &format!("[{}]", &self.scratch.read("home/typed")[1..]),
            );
        }
        said
    }

    /// A prompt from elsewhere. `origin` is Claude Code's word for where.
    pub fn prompt(&mut self, text: &str, origin: &str) -> Said {
        self.turn += 1;
        let ran =
            self.send("UserPromptSubmit", json!({"prompt": text, "typed": origin == "human"}));
        let turn = format!("turn-{}", self.turn);
        let entry = json!({"type": "user", "promptId": turn, "turnOrigin": origin, "message": {"content": text}});
        self.scratch.append(&self.transcript(), &format!("{entry}\n"));
        self.read(&ran, "block")
    }

    pub fn run(&self, command: &str) -> Said {
        let name = if self.host == "gemini-cli" { "run_shell_command" } else { "Bash" };
        self.tool(name, json!({"command": command}))
    }

    pub fn tool(&self, name: &str, input: Value) -> Said {
        let ran = self.send("PreToolUse", json!({"tool_name": name, "tool_input": input}));
        if !["claude-code", "codex"].contains(&self.host) || !ran.stdout.contains("hookSpecific") {
            return self.read(&ran, if self.host == "pi" { "block" } else { "deny" });
        }
        let answer = &serde_json::from_str::<Value>(&ran.stdout).unwrap()["hookSpecificOutput"];
        match (answer["permissionDecision"].as_str().unwrap(), self.host) {
            ("ask", "claude-code") => Said::Ask,
            ("deny", _) => {
                Said::Refuse(answer["permissionDecisionReason"].as_str().unwrap().into())
            }
            other => panic!("the host would run the command: {other:?}"),
        }
    }

    pub fn stop(&self) -> Ran {
        self.send("Stop", json!({"stop_hook_active": false}))
    }

    /// Runs a line as this agent's shell would, with no hook of the host before it.
    pub fn unseen(&self, line: &str) -> Ran {
        let (name, value) = match self.host {
            "claude-code" => ("CLAUDE_CODE_SESSION_ID", self.id),
            "codex" => ("CODEX_THREAD_ID", self.id),
            "gemini-cli" => ("GEMINI_CLI", "1"),
            _ => ("PI_SESSION_ID", self.id),
        };
        feed(self.scratch.shell(line).env(name, value), "")
    }

    fn read(&self, ran: &Ran, refusal: &str) -> Said {
        let answer: Value = serde_json::from_str(&ran.stdout).unwrap_or_default();
        match answer["decision"].as_str() {
            None => Said::Allow,
            Some(decision) => {
                assert_eq!(decision, refusal);
                Said::Refuse(answer["reason"].as_str().unwrap().into())
            }
        }
    }
}

/// Runs a test once for each agent host, in a gated repository of its own.
pub fn with_each_agent(test: impl Fn(&mut Session)) {
    for host in AGENTS {
        println!("host: {host}");
        test(&mut Session::new(&gated(), host));
    }
}
