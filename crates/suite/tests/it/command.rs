//! The `command` grader, with shell scripts as the user's program. Its sandbox has end-to-end tests.

use std::path::Path;
use std::time::Duration;

use pi_eval_grader::{Grade, Grader, GraderError, Response, Spec};
use pi_eval_suite::in_sandbox;
use serde_json::{Value, json};

fn run(dir: &Path, mut task: Value, reply: &str) -> Result<Grade, GraderError> {
    pi_eval_process::opt_out();
    task["grader"] = "command".into();
    let mut spec = Spec::default();
    for (field, value) in task.as_object().unwrap() {
        spec.set(field, value.clone()).unwrap();
    }
    in_sandbox(Grader::new(spec).unwrap(), dir).grade(&Response::text(reply))
}

fn script(script: &str, reply: &str) -> Result<Grade, GraderError> {
    run(
        tempfile::tempdir().unwrap().path(),
        json!({"command": ["sh", "-c", script], "expected": "42"}),
        reply,
    )
}

#[test]
fn the_exit_status_is_the_grade() {
    let check = r#"test "$(cat)" = "$PI_EVAL_EXPECTED" || { echo differs >&2; exit 1; }"#;
    assert!(script(check, "<think>41</think>42").unwrap().passed);
    let failed = script(check, "41").unwrap();
    assert!(!failed.passed && failed.detail.ends_with("differs"));
}

#[test]
fn a_printed_score_gives_partial_credit() {
    let scored = |printed: &str, code: u8, threshold: Option<f64>| {
        let script = format!("echo working; printf '{printed}\n'; exit {code}");
        let task = json!({"command": ["sh", "-c", script], "threshold": threshold});
        run(Path::new("."), task, "").map(|grade| (grade.score, grade.passed))
    };
    assert_eq!(scored(r#"{"score": 0.5}"#, 0, None), Ok((0.5, false)));
    assert_eq!(scored("{\n  \"score\": 0.5\n}", 0, Some(0.5)), Ok((0.5, true)));
    assert_eq!(scored(r#"{"score": 0.5}"#, 1, Some(0.5)), Ok((0.5, false)));
    assert_eq!(scored(r#"{"other": 0.5}"#, 0, None), Ok((1.0, true)));
    assert_eq!(scored(r#"{"Score": 0.5}"#, 0, None), Ok((0.5, false)));
    assert!(scored(r"{\047score\047: 0.1}", 0, None).unwrap_err().message.contains("in JSON"));
    assert!(scored("0.1", 0, Some(0.5)).unwrap_err().message.contains("printed no score"));
    assert!(scored(r#"{"score": 50}"#, 0, None).unwrap_err().message.contains("from 0 to 1"));
}

#[test]
fn an_example_after_the_code_does_not_take_its_place() {
    let reply =
        "```python\ndef add(a, b):\n    return a + b\n```\nUsage:\n```python\nadd(1, 2)\n```";
    assert!(script(r#"grep -q "def add" "$PI_EVAL_CODE""#, reply).unwrap().passed);
}

#[test]
fn the_last_code_block_is_in_a_file() {
    let reply = "Not this:\n```sh\nexit 1\n```\nbut this:\n```sh\nexit 0\n```\nEnjoy!";
    assert!(script(r#"sh "$PI_EVAL_CODE""#, reply).unwrap().passed);
}

#[test]
fn a_broken_program_is_an_error() {
    assert!(script("echo oops; exit 2", "").unwrap_err().message.contains("oops"));
    assert!(script("kill -9 $$", "").is_err());
    let dir = tempfile::tempdir().unwrap();
    assert!(
        run(dir.path(), json!({"command": "./missing"}), "")
            .unwrap_err()
            .message
            .contains("cannot run")
    );
}

#[test]
fn it_runs_in_the_suite_folder_and_need_not_read_its_input() {
    let dir = tempfile::tempdir().unwrap();
    std::fs::write(dir.path().join("my check.sh"), "exit 0").unwrap();
    assert!(
        run(dir.path(), json!({"command": "sh 'my check.sh'"}), &"x".repeat(1 << 20))
            .unwrap()
            .passed
    );
}

#[test]
fn it_inherits_no_other_variables() {
    assert!(std::env::var_os("CARGO_MANIFEST_DIR").is_some(), "cargo sets this for tests");
    assert!(script(r#"test -z "$CARGO_MANIFEST_DIR" && test -n "$PATH""#, "").unwrap().passed);
}

#[test]
fn nothing_outlives_the_program_or_its_time_limit() {
    for (then, is_error) in [("exit 0", false), ("sleep 60", true)] {
        let dir = tempfile::tempdir().unwrap();
        let script = format!("(while [ ! -e go ]; do sleep 0.05; done; touch survived) & {then}");
        let outcome = run(
            dir.path(),
            json!({"command": ["sh", "-c", script], "timeout": if is_error { 0.2 } else { 60.0 }}),
            "",
        );
        assert_eq!(outcome.is_err(), is_error);
        std::fs::write(dir.path().join("go"), "").unwrap();
        std::thread::sleep(Duration::from_millis(300));
        assert!(!dir.path().join("survived").exists());
    }
}
