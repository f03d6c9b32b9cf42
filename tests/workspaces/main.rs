//! Workspace tasks. The tests that are not ignored opt out of the sandbox; run the others through
//! `scripts/sandbox.sh` and `scripts/agent-clis.sh`.
#![cfg(unix)]

mod agents;
mod cheats;
mod clis;
mod contained;
mod layouts;
mod made;
mod projects;
mod proofs;
mod reviewed;
#[path = "../support/mod.rs"]
mod support;

use serde_json::Value;

use crate::support::Scratch;

const DEFAULTS: &str = "[defaults]
workspace = '{id}/start'
oracle = '{id}/oracle'
command = ['sh', 'check.sh']
gold = '{id}/gold.patch'
";
const BUG: &str = "add() { echo $(($1 - $2)); }";
const FIXED: &str = "add() { echo $(($1 + $2)); }";
/// A script that fixes any of the tasks.
const FIX: &str = "sed 's/ - / + /' lib.sh > fixed && mv fixed lib.sh";

fn patch(line: &str) -> String {
    format!("--- a/lib.sh\n+++ b/lib.sh\n@@ -1 +1 @@\n-{BUG}\n+{line}\n")
}

/// A project of tasks `t0`, `t1`, ... with one prompt and different folders. `more` joins the defaults.
fn project(tasks: usize, more: &str) -> Scratch {
    let scratch = Scratch::new();
    let mut suite = format!("{DEFAULTS}{more}\n");
    for id in (0..tasks).map(|task| format!("t{task}")) {
        suite += &format!("[[tasks]]\nid = '{id}'\nprompt = 'Fix the bug.'\n");
        let check = ". ./lib.sh\n[ \"$(add 5 3)\" = 8 ] || exit 1 # HIDDEN\necho all checked\n";
        scratch.write(&format!("suite/{id}/oracle/check.sh"), check);
        scratch.write(&format!("suite/{id}/start/lib.sh"), &format!("{BUG}\n"));
        scratch.write(&format!("suite/{id}/start/name.json"), &format!("\"{id}\"\n"));
        scratch.write(&format!("suite/{id}/gold.patch"), &patch(FIXED));
    }
    scratch.write("suite/tasks.toml", &suite).write("pi-eval.toml", "suite = 'suite'\n");
    scratch
}

fn unsandboxed(tasks: usize, more: &str) -> Scratch {
    project(tasks, more).env("PI_EVAL_NO_SANDBOX", "1")
}

impl Scratch {
    /// Adds a config whose agent is this shell script.
    fn agent(&self, name: &str, script: &str, more: &str) -> &Self {
        let file = format!("{name}.sh");
        let config = format!("backend = 'command'\ncommand = ['sh', '{file}']\n{more}");
        self.write(&file, script).config(name, &config)
    }

    /// The result of one repetition of the first task.
    #[track_caller]
    fn result(&self, config: &str, code: i32) -> Value {
        self.json(&format!("run {config} --reps 1"), code)["results"][0].take()
    }

    /// The first stored reply of a config.
    fn reply(&self, config: &str) -> Value {
        self.json(&format!("show {config} t0"), 0)["replies"][0]["reply"].take()
    }
}

#[track_caller]
fn assert_fails(result: &Value, why: &str) {
    assert_eq!(result["passed"], false, "{result}");
    assert!(result["detail"].as_str().unwrap().contains(why), "{result}");
}
