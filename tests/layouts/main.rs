//! Tables and public benchmarks' files, through the real binary. All the questions are our own.

#[path = "../support/mod.rs"]
mod support;

mod choosing;
mod classes;
mod configs;
mod keys;
mod published;
#[cfg(unix)]
mod python;
mod unused;

use serde_json::{Value, json};

use crate::support::Scratch;

impl Scratch {
    /// Each task's id and prompt, in the suite's order.
    fn tasks_of(&self, arguments: &str) -> Vec<(String, String)> {
        self.write("echo.toml", "backend = 'command'\ncommand = ['cat']\n");
        let ran = self.run(&format!("run echo.toml --reps 1 --format jsonl --suite {arguments}"));
        assert!(ran.code == 0, "{}", ran.stderr);
        let text = |line: &Value, key: &str| line[key].as_str().unwrap().to_owned();
        let lines = ran.stdout.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        lines.map(|line| (text(&line, "id"), text(&line, "prompt"))).collect()
    }

    /// Whether each reply passes, where there is one for each of `ids`.
    fn grades(&self, arguments: &str, ids: &[String], replies: &[Value]) -> Vec<bool> {
        assert_eq!(ids.len(), replies.len());
        let answers: Value = ids.iter().cloned().zip(replies.iter().cloned()).collect();
        self.write("replies.json", &answers.to_string());
        let ran = self.run(&format!("grade {arguments} --answers replies.json --format jsonl"));
        assert!(ran.code <= 1, "{}", ran.stderr);
        let passed = |line| serde_json::from_str::<Value>(line).unwrap()["passed"] == json!(true);
        ran.stdout.lines().map(passed).collect()
    }
}

/// A folder with these rows in `s.json`.
fn table(rows: Value) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("s.json", &rows.to_string());
    scratch
}

/// A folder with the sample files, and the path to them.
fn samples() -> (Scratch, &'static str) {
    let scratch = Scratch::new();
    scratch.copy("tests/layouts/files");
    (scratch, "tests/layouts/files")
}
