//! A repository with a scripted `command` reviewer, and made-up stop events.

use std::io::Write;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::support::{Ran, Scratch};

/// Keeps each prompt, and runs the script that was queued for it. With none, it finds nothing.
const REVIEWER: &str = r#"
prompt=$(cat)
role=$(printf '%s\n' "$prompt" | sed -n '1s/^ROLE: //p')
n=1; while [ -e "prompts/$role-$n" ]; do n=$((n + 1)); done
printf '%s\n' "$prompt" >"prompts/$role-$n"
[ -e "replies/$role-$n" ] && exec sh "replies/$role-$n"
case $role in
review) echo 'STATUS: CONVERGED' ;;
sweep) echo 'SWEEP: CLEAN' ;;
plan) echo 'PLAN-REVIEW: CLEAN' ;;
*) echo 'I would rather not say.' ;;
esac
"#;

pub struct Site(pub Scratch);

/// What a stop hook answered.
#[derive(Debug)]
pub struct Stopped {
    pub reason: Option<String>,
    pub notice: String,
}

impl Site {
    pub fn new() -> Self {
        let scratch = Scratch::with_repository();
        scratch.write("reviewer.sh", REVIEWER).write("prompts/.keep", "");
        scratch.write("reviewer.toml", "backend = 'command'\ncommand = ['sh', 'reviewer.sh']\n");
        Self(scratch)
    }

    /// With a loop armed, and a change that is too large to skip.
    pub fn at_work() -> Self {
        let site = Self::new();
        site.start().write("sum.py", &lines(20));
        site
    }

    pub fn start(&self) -> &Self {
        self.run(&["start", "Add up the numbers", "--reviewer", "../reviewer.toml"]).exits(0);
        self
    }

    /// Commits a project file.
    pub fn project(&self, text: &str) -> &Self {
        self.write("pi-eval.toml", text).sh("git add pi-eval.toml && git commit -qm settings");
        self
    }

    pub fn write(&self, name: &str, text: &str) -> &Self {
        self.0.write(&format!("repo/{name}"), text);
        self
    }

    #[track_caller]
    pub fn sh(&self, line: &str) -> String {
        let mut shell = self.0.program("sh", &["-ec", line]);
        Ran::from(shell.current_dir(self.0.path("repo")).output().unwrap()).exits(0).stdout
    }

    /// Has the reviewer give these replies in this role, in turn.
    pub fn replies(&self, role: &str, replies: &[&str]) -> &Self {
        for (n, reply) in replies.iter().enumerate() {
            self.script(&format!("{role}-{}", n + 1), &format!("cat <<'END'\n{reply}\nEND\n"));
        }
        self
    }

    /// Has the reviewer run a script for one call, such as `review-2`.
    pub fn script(&self, call: &str, script: &str) -> &Self {
        self.0.write(&format!("replies/{call}"), script);
        self
    }

    pub fn prompt(&self, call: &str) -> String {
        self.0.read(&format!("prompts/{call}"))
    }

    pub fn calls(&self) -> Vec<String> {
        let names = self.0.files("prompts").into_iter().skip(1);
        names.map(|path| path.file_name().unwrap().to_str().unwrap().to_owned()).collect()
    }

    pub fn command(&self, words: &[&str]) -> Command {
        let mut command = self.0.command(words);
        command.current_dir(self.0.path("repo"));
        command
    }

    /// Runs `pi-eval review` with these words.
    pub fn run(&self, words: &[&str]) -> Ran {
        self.command(&[&["review"], words].concat()).output().unwrap().into()
    }

    /// The same, as Claude Code's shell tool would.
    pub fn run_as_agent(&self, words: &[&str]) -> Ran {
        let mut command = self.command(&[&["review"], words].concat());
        command.env("CLAUDECODE", "1").env("CLAUDE_CODE_SESSION_ID", "author");
        command.output().unwrap().into()
    }

    #[track_caller]
    pub fn respond(&self, id: &str, how: &str) -> &Self {
        self.run(&["respond", id, how, "ARGUMENT-OF-THE-AUTHOR"]).exits(0);
        self
    }

    #[track_caller]
    pub fn status(&self, status: &str, code: i32) -> Value {
        let json = self.run(&["status", "--format", "json"]).exits(code).json();
        assert_eq!(json["status"], status, "{json:#}");
        assert_eq!(json["converged"], status == "converged");
        json
    }

    /// Starts the hook on an event, changed by the fields of `more`.
    pub fn fire(&self, more: Value) -> Child {
        self.fire_as("claude-code", more)
    }

    pub fn fire_as(&self, host: &str, more: Value) -> Child {
        let mut event = json!({
            "hook_event_name": "Stop", "session_id": "author", "cwd": self.0.path("repo"),
            "stop_hook_active": false,
        });
        event.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        let mut hook = self.command(&["hook", host]).spawn().unwrap();
        hook.stdin.take().unwrap().write_all(event.to_string().as_bytes()).unwrap();
        hook
    }

    pub fn stop(&self) -> Stopped {
        self.fire(json!({})).into()
    }

    pub fn wait_for(&self, name: &str) {
        wait_until(|| self.0.path(name).exists());
    }
}

impl From<Child> for Stopped {
    fn from(hook: Child) -> Self {
        let ran = Ran::from(hook.wait_with_output().unwrap()).exits(0);
        let json: Value = serde_json::from_str(&ran.stdout).unwrap_or_default();
        let text = |key| json[key].as_str().map(str::to_owned);
        let reason = text("reason").filter(|_| json["decision"] == "block");
        Self { reason, notice: text("systemMessage").unwrap_or_default() }
    }
}

impl Stopped {
    #[track_caller]
    pub fn blocks(self, text: &str) -> Self {
        assert!(self.reason.as_ref().is_some_and(|it| it.contains(text)), "{text:?}: {self:?}");
        self
    }

    #[track_caller]
    pub fn lets_go(self, notice: &str) -> Self {
        assert!(self.reason.is_none() && self.notice.contains(notice), "{notice:?}: {self:?}");
        self
    }
}

pub fn wait_until(condition: impl Fn() -> bool) {
    let began = Instant::now();
    while !condition() {
        assert!(began.elapsed() < Duration::from_secs(120), "it never happened");
        std::thread::sleep(Duration::from_millis(20));
    }
}

pub fn lines(count: usize) -> String {
    (0..count).map(|n| format!("total += number_{n}\n")).collect()
}

/// A reply that opens with `key: FINDINGS`, with an entry about `sum.py` for each heading.
pub fn findings(key: &str, headings: &[&str]) -> String {
    let fields = "- file: sum.py\n- problem: The last number is lost.\n- suggestion: Add it.";
    let entries: String = headings.iter().map(|it| format!("\n### {it}\n{fields}\n")).collect();
    format!("{key}: FINDINGS\n{entries}")
}
