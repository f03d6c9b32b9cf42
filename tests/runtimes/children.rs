//! No child process, nor any child of one, outlives the run.

use std::process::{Child, Command};
use std::thread::sleep;
use std::time::Duration;

use crate::support::Scratch;

/// Neither it nor its child heeds SIGTERM.
const STUBBORN: &str = r#"
[ "$1" = --version ] && exit
trap '' TERM
sleep 600 &
echo $$ $! >"$0.part" && mv "$0.part" "$0"
wait
"#;

/// Like an agent, it has a tool in a process group of its own, which it ends when asked to stop.
const TIDY: &str = r#"
[ "$1" = --version ] && exit
set -m
sleep 600 &
trap 'kill $!; exit' TERM
echo $$ $! >"$0.part" && mv "$0.part" "$0"
wait
"#;

const CASES: [(&str, &str); 3] =
    [("command", STUBBORN), ("claude-code", STUBBORN), ("claude-code", TIDY)];

#[track_caller]
fn eventually(holds: impl Fn() -> bool) {
    let held = (0..3000).any(|_| {
        holds() || {
            sleep(Duration::from_millis(10));
            false
        }
    });
    assert!(held);
}

fn is_running(pid: &str) -> bool {
    let state = Command::new("ps").args(["-o", "stat=", "-p", pid]).output().unwrap().stdout;
    state.trim_ascii().first().is_some_and(|state| *state != b'Z')
}

/// Starts a run, and returns once its child and grandchild exist.
fn start(backend: &str, script: &str, more: &str) -> (Scratch, Child) {
    let scratch = Scratch::with_sums(1);
    let command = serde_json::json!(["bash", "-c", script, scratch.path("pids")]);
    let model = if backend == "command" { "" } else { "model = 'm'" };
    scratch.config("it", &format!("backend = '{backend}'\ncommand = {command}\n{model}\n{more}"));
    std::fs::create_dir(scratch.path("tmp")).unwrap();
    let mut run = scratch.command(&["run", "it", "--reps", "1"]);
    let run = run.env("TMPDIR", scratch.path("tmp")).spawn().unwrap();
    eventually(|| scratch.path("pids").exists());
    (scratch, run)
}

#[track_caller]
fn nothing_is_left(scratch: &Scratch) {
    eventually(|| !scratch.read("pids").split_whitespace().any(is_running));
    eventually(|| std::fs::read_dir(scratch.path("tmp")).unwrap().count() == 0);
}

fn signal_ends_them(signal: &str) {
    for (backend, script) in CASES {
        let (scratch, mut run) = start(backend, script, "");
        assert!(scratch.read("pids").split_whitespace().all(is_running));
        Command::new("sh")
            .args(["-c", &format!("kill -s {signal} {}", run.id())])
            .status()
            .unwrap();
        assert!(!run.wait().unwrap().success());
        nothing_is_left(&scratch);
    }
}

#[test]
fn a_time_out_ends_them() {
    for (backend, script) in CASES {
        let (scratch, mut run) = start(backend, script, "timeout = 1");
        assert_eq!(run.wait().unwrap().code(), Some(4));
        nothing_is_left(&scratch);
    }
}

#[test]
fn ctrl_c_ends_them() {
    signal_ends_them("INT");
}

#[test]
fn sigterm_ends_them() {
    signal_ends_them("TERM");
}

#[test]
fn sigkill_ends_them() {
    signal_ends_them("KILL");
}

#[test]
fn a_command_that_has_answered_leaves_none_behind() {
    let (scratch, mut run) = start("command", &STUBBORN.replace("wait", "echo 7"), "");
    assert!(run.wait().unwrap().success());
    nothing_is_left(&scratch);
}
