//! What the end-to-end tests share: a scratch folder with the real binary, and a scripted server.

// Each test binary uses a different part of this.
#![allow(dead_code)]

pub mod chat;
pub mod hosts;
pub mod server;
pub mod vendors;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

/// A folder in which the binary runs with an empty home and no keys.
pub struct Scratch {
    dir: tempfile::TempDir,
    env: Vec<(String, String)>,
}

/// What a run of the binary gave.
#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Scratch {
    pub fn new() -> Self {
        Self { dir: tempfile::tempdir().unwrap(), env: Vec::new() }
    }

    /// A project whose suite has `count` tasks of the form "What is A + B?", with ids `t0`, `t1`, ...
    pub fn with_sums(count: usize) -> Self {
        let scratch = Self::new();
        scratch.write("suite.jsonl", &sums(count));
        scratch.write("pi-eval.toml", "suite = 'suite.jsonl'\n");
        scratch
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.env.push((name.to_owned(), value.to_owned()));
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Copies a folder of the repository, to the same path.
    pub fn copy(&self, folder: &str) -> &Self {
        let root = env!("CARGO_MANIFEST_DIR");
        for file in self.files(&format!("{root}/{folder}")) {
            let target = self.dir.path().join(file.strip_prefix(root).unwrap());
            fs::create_dir_all(target.parent().unwrap()).unwrap();
            fs::copy(file, target).unwrap();
        }
        self
    }

    /// Adds `[config.NAME]` to the project.
    pub fn config(&self, name: &str, body: &str) -> &Self {
        self.write(
            "pi-eval.toml",
            &format!("{}\n[config.{name}]\n{body}\n", self.read("pi-eval.toml")),
        )
    }

    /// Adds a config for `model` on a Chat server.
    pub fn chat_config(&self, name: &str, url: &str, model: &str, more: &str) -> &Self {
        self.config(
            name,
            &format!("backend = 'openai'\nbase_url = '{url}/v1'\nmodel = '{model}'\n{more}"),
        )
    }

    /// Adds a recorded config for a project of sums. Each string is a repetition, with a character
    /// for each task: `1` right, `0` wrong, `-` absent, `_` empty and `?` with no number in it.
    pub fn recorded(&self, name: &str, reps: &[&str]) -> &Self {
        let mut files = Vec::new();
        for (rep, marks) in reps.iter().enumerate() {
            let answer = |(task, mark): (usize, char)| {
                let text = match mark {
                    '-' => return None,
                    '_' => String::new(),
                    '?' => "I would rather not.".to_owned(),
                    _ => format!("The answer is {}.", sum(task) + usize::from(mark == '0')),
                };
                Some((format!("t{task}"), json!(text)))
            };
            files.push(format!("{name}-r{}.json", rep + 1));
            let answers: Value = marks.chars().enumerate().filter_map(answer).collect();
            self.write(&files[rep], &answers.to_string());
        }
        self.config(name, &format!("backend = 'recorded'\nanswers = {files:?}"))
    }

    pub fn command(&self, args: &[&str]) -> Command {
        self.program(env!("CARGO_BIN_EXE_pi-eval"), args)
    }

    /// Any program, in the same folder and the same empty environment.
    pub fn program(&self, program: &str, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(args).current_dir(self.dir.path()).env_clear();
        command.env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", self.path("home"));
        command
            .envs(self.env.clone())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    /// Runs the binary with the words of `line` as its arguments.
    pub fn run(&self, line: &str) -> Ran {
        self.run_with(&Vec::from_iter(line.split_whitespace()), "")
    }

    pub fn run_with(&self, args: &[&str], input: &str) -> Ran {
        let mut child = self.command(args).spawn().unwrap();
        // The command may end without reading its input.
        let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
        Ran::from(child.wait_with_output().unwrap())
    }

    /// Runs the binary with `--format json`, expecting this exit code.
    #[track_caller]
    pub fn json(&self, line: &str, code: i32) -> Value {
        self.run(&format!("{line} --format json")).exits(code).json()
    }

    /// Every file below `name`, sorted.
    pub fn files(&self, name: &str) -> Vec<PathBuf> {
        fn below(path: &Path) -> Vec<PathBuf> {
            match fs::read_dir(path) {
                Ok(entries) => entries.flat_map(|entry| below(&entry.unwrap().path())).collect(),
                Err(_) => Vec::from_iter(path.exists().then(|| path.to_owned())),
            }
        }
        let mut files = below(&self.path(name));
        files.sort();
        files
    }

    /// The contents of every file in the default store.
    pub fn store_text(&self) -> String {
        self.files(".pi-eval").iter().map(|file| fs::read_to_string(file).unwrap()).collect()
    }
}

impl From<std::process::Output> for Ran {
    fn from(output: std::process::Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that standard output or standard error holds `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no {text:?} in\n{}\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        let json: Value = serde_json::from_str(&self.stdout).unwrap();
        assert_eq!(json["schema_version"], 1);
        json
    }

    /// Compares what a user sees with the snapshot `name`. Ports, times and run ids are masked.
    #[track_caller]
    pub fn matches(&self, name: &str) {
        let mut settings = insta::Settings::clone_current();
        settings.set_prepend_module_to_snapshot(false);
        settings.set_omit_expression(true);
        settings.set_snapshot_path("../snapshots");
        settings.add_filter(r"127\.0\.0\.1:\d+", "127.0.0.1:PORT");
        settings.add_filter(r"\d{4}-\d\d-\d\d \d\d:\d\d UTC", "DATE");
        settings.add_filter(r"\b[0-9a-f]{12}-(\d+)\b", "RUN-$1");
        settings.add_filter(r"(?m)^(  time +).*$", "${1}TIME");
        settings.add_filter(r"(?m) +\d+(\.\d)? m?s$", "  TIME");
        settings.add_filter(r", [\d.]+x the time", "");
        let errors = if self.stderr.is_empty() {
            String::new()
        } else {
            format!("--- stderr\n{}", self.stderr)
        };
        settings.bind(|| {
            insta::assert_snapshot!(name, format!("exit {}\n{}{errors}", self.code, self.stdout))
        });
    }
}

/// The key of the task with this index.
pub fn sum(task: usize) -> usize {
    1000 + task + second_term(task)
}

fn second_term(task: usize) -> usize {
    1000 + task * 7919 % 9000
}

/// A JSONL suite of sums.
pub fn sums(count: usize) -> String {
    let task = |task| {
        let prompt = format!("What is {} + {}?", 1000 + task, second_term(task));
        format!(
            "{}\n",
            json!({"id": format!("t{task}"), "prompt": prompt, "grader": "number", "expected": sum(task)})
        )
    };
    (0..count).map(task).collect()
}

/// A path in the outside data, which the tests marked `ignore` need.
pub fn shared(path: &str) -> String {
    format!(
        "{}/{path}",
        std::env::var("PI_EVAL_SHARED").expect("PI_EVAL_SHARED names the outside data")
    )
}
