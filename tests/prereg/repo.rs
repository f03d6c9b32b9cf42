//! A repository with a plan that sets a good model against a weak one.

use std::process::Command;

use serde_json::Value;

use crate::support::server::Server;
use crate::support::{Ran, Scratch, chat};

pub const TASKS: usize = 32;
/// Two sides, two repetitions.
pub const CALLS: usize = 4 * TASKS;
pub const PLAN: &str = "prereg/plan.toml";
pub const LOCK: &str = "prereg/plan.lock";
pub const LOG: &str = "prereg/plan.attempts.jsonl";

const PLAN_TEXT: &str = r#"question = "Does the new model pay for itself?"
suite = "../suite.jsonl"
a = "new"
b = "old"
reps = 2
rule = "strict"
analysis = ["sh", "../analysis/verdict.sh"]

[[predictions]]
claim = "New wins, at under three times the cost"
holds_if = "verdict == 'a_better' && cost_ratio < 3"
"#;

pub struct Repo {
    pub files: Scratch,
    pub server: Server,
}

impl Repo {
    pub fn new() -> Self {
        Self::on(chat::models(), "weak")
    }

    /// For a suite whose graders run programs, on a machine that may have no sandbox.
    pub fn unsandboxed() -> Self {
        let repo = Self::new();
        Self { files: repo.files.env("PI_EVAL_NO_SANDBOX", "1"), ..repo }
    }

    /// `new` is the model `good`, and `old` is the model with this name.
    pub fn on(server: Server, old: &str) -> Self {
        let files = Scratch::with_sums(TASKS);
        files.chat_config("new", &server.url, "good", "price = { input = 2, output = 2 }");
        files.chat_config("old", &server.url, old, "price = { input = 1, output = 1 }");
        files.write(PLAN, PLAN_TEXT);
        files.write("analysis/verdict.sh", "grep -o '\"verdict\":\"[a-z_]*\"' #\n");
        git(&files, "init -q");
        Self { files, server }
    }

    /// Replaces text that a file must have.
    #[track_caller]
    pub fn edit(&self, file: &str, from: &str, to: &str) -> &Self {
        let text = self.files.read(file);
        assert!(text.contains(from), "no {from:?} in {file}:\n{text}");
        self.files.write(file, &text.replacen(from, to, 1));
        self
    }

    pub fn append(&self, file: &str, text: &str) -> &Self {
        self.files.write(file, &(self.files.read(file) + text));
        self
    }

    pub fn predict(&self, holds_if: &str) -> &Self {
        self.edit(PLAN, "verdict == 'a_better' && cost_ratio < 3", holds_if)
    }

    pub fn commit(&self) -> &Self {
        commit(&self.files);
        self
    }

    /// Locks the plan and commits everything.
    #[track_caller]
    pub fn register(&self) -> &Self {
        self.prereg("lock").exits(0);
        self.commit()
    }

    /// Runs a step, with any flags, on the plan.
    pub fn prereg(&self, step: &str) -> Ran {
        self.files.run(&format!("prereg {step} {PLAN}"))
    }

    #[track_caller]
    pub fn json(&self, step: &str, code: i32) -> Value {
        self.prereg(&format!("{step} --format json")).exits(code).json()
    }

    pub fn remove(&self, name: &str) {
        let path = self.files.path(name);
        std::fs::remove_file(&path).or_else(|_| std::fs::remove_dir_all(&path)).unwrap();
    }

    /// The first file of replies in the default store.
    pub fn replies_file(&self) -> String {
        let files = self.files.files(".pi-eval/runs");
        let file = files.iter().find(|file| file.extension().is_some_and(|end| end == "jsonl"));
        file.unwrap().display().to_string()
    }
}

pub fn commit(files: &Scratch) {
    git(files, "add -A");
    git(files, "commit -q --allow-empty -m step");
}

/// Runs git with none of this machine's settings.
#[track_caller]
pub fn git(files: &Scratch, line: &str) {
    let mut command = Command::new("git");
    command.current_dir(files.path("")).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
    command.env("HOME", files.path("home")).env("GIT_CONFIG_NOSYSTEM", "1");
    command.args(["-c", "user.name=test", "-c", "user.email=test@example.invalid"]);
    Ran::from(command.args(line.split_whitespace()).output().unwrap()).exits(0);
}
