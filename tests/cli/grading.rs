//! `validate`, `grade` and `check`.

use std::io::{BufRead, BufReader};

use serde_json::json;

use crate::support::{Scratch, chat};

const FAULTY: &str = r#"
[[tasks]]
id = "wrong-key"
prompt = "What is 48.45 plus 8% tax, to the cent?"
grader = "number"
expected = "52.34"
derive = "round(48.45 * 1.08, 2)"

[[tasks]]
id = "loose"
prompt = "Is 91 prime?"
grader = "contains"
needles = ["no"]
gold = "No."
decoys = ["Yes, I know it is."]

[[tasks]]
id = "tight"
prompt = "Name the capital of Peru."
grader = "regex"
pattern = "^Lima$"
gold = "It is Lima."
decoys = ["Cusco"]
"#;

#[test]
fn validate_reports_every_fault_at_once() {
    let scratch = Scratch::new();
    scratch.write("suite.toml", FAULTY).run("validate suite.toml").matches("validate_faults");
    let report = scratch.json("validate suite.toml", 1);
    let errors = report["problems"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|problem| problem["severity"] == "error");
    assert_eq!(
        json!(Vec::from_iter(errors.map(|error| &error["task"]))),
        json!(["wrong-key", "loose", "tight"])
    );
}

#[test]
fn faulty_tasks_refuse_a_run_before_any_call() {
    let (server, scratch) = (chat::models(), Scratch::with_sums(1));
    scratch.write("faulty.toml", FAULTY).chat_config("it", &server.url, "good", "");
    assert_eq!(
        scratch.json("run it --suite faulty.toml", 3)["problems"].as_array().unwrap().len(),
        3
    );
    assert!(server.requests().is_empty());
}

#[test]
fn unproven_tasks_fail_validate_but_run() {
    let scratch = Scratch::with_sums(1);
    scratch.write(
        "suite.jsonl",
        r#"{"id": "t0", "prompt": "?", "grader": "regex", "pattern": "answer"}"#,
    );
    scratch.run("validate").exits(1);
    scratch.recorded("it", &["1"]).run("run it").exits(0).says("1 task unproven");
}

#[test]
fn grade_tells_a_wrong_answer_from_a_missing_one() {
    let scratch = Scratch::with_sums(4);
    scratch.recorded("all", &["1111"]).recorded("mixed", &["10-_"]).recorded("gap", &["111-"]);
    scratch.run("grade --answers all-r1.json").exits(0);
    scratch.run("grade suite.jsonl --answers gap-r1.json").exits(4);
    scratch.run("grade --answers mixed-r1.json").matches("grade");
    let report = scratch.json("grade --answers mixed-r1.json", 1);
    assert_eq!(json!([report["n"], report["passed"], report["missing"]]), json!([4, 1, 2]));
    let passed = Vec::from_iter(
        report["results"].as_array().unwrap().iter().map(|result| &result["passed"]),
    );
    assert_eq!(json!(passed), json!([true, false, null, null]));
}

#[test]
fn a_grader_that_fails_gives_no_grade() {
    let scratch = Scratch::with_sums(1);
    let task =
        json!({"id": "t0", "prompt": "?", "grader": "command", "command": ["./no-such-program"]});
    scratch.write("suite.jsonl", &task.to_string()).recorded("it", &["1"]);
    let report = scratch.json("grade --answers it-r1.json --no-sandbox", 4);
    assert!(report["results"][0]["passed"].is_null());
    assert_eq!(report["config"]["missing"], json!({"grader_error": 1}));
}

#[cfg(unix)]
#[test]
fn a_graders_program_does_not_outlive_a_killed_run() {
    let scratch = Scratch::with_sums(1);
    assert!(
        std::process::Command::new("mkfifo").arg(scratch.path("pipe")).status().unwrap().success()
    );
    let command = ["sh", "-c", "sleep 0.2; (echo up; sleep 100; echo survived) > pipe & wait"];
    let task = json!({"id": "t0", "prompt": "?", "grader": "command", "command": command});
    scratch.write("suite.jsonl", &task.to_string()).recorded("it", &["1"]);
    let mut child =
        scratch.command(&["grade", "--answers", "it-r1.json", "--no-sandbox"]).spawn().unwrap();
    let mut said = BufReader::new(std::fs::File::open(scratch.path("pipe")).unwrap()).lines();
    assert_eq!(said.next().unwrap().unwrap(), "up");
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(said.next().is_none());
}

#[test]
fn check_grades_standard_input() {
    let check = |flags: &str, answer| {
        Scratch::new()
            .run_with(&Vec::from_iter(["check"].into_iter().chain(flags.split(' '))), answer)
    };
    check("--grader number --expected -14", "By midnight it is −14 °C.").exits(0);
    check("--grader number --expected 52.33", "It is $53.01.").matches("check_fails");
    check("--grader contains --needles red --needles blue", "red").exits(1).says("blue");
    check("--grader number --expected 3 --tol 0.5 --format json", "3.5")
        .exits(0)
        .says(r#""passed":true"#);
    check("--grader numbr --expected 3", "3").exits(2).says("number");
    check("--grader number", "3").exits(2).says("expected");
}

#[test]
fn keys_for_partial_credit_are_read_from_tables_and_lists() {
    let scratch = Scratch::new();
    let table = "id,question,answer,weight\nq,Who and when?,\"{\"\"name\"\": \"\"Ada\"\", \"\"year\"\": 1815}\",heavy\n";
    let list = r#"{"id": "q", "question": "Which?", "answers": ["Washington, D.C."]}"#;
    scratch.write("t.csv", table).write("l.jsonl", list);
    for (suite, grader, reply, score) in [
        ("t.csv", "fields", r#"{"name": "Ada"}"#, 0.5),
        ("t.csv", "json", r#"{"name": "Ada"}"#, 0.0),
        ("t.csv", "valid_json", r#"{"name": "Ada"}"#, 0.0),
        ("l.jsonl", "set", "Washington, D.C., Lima and Quito", 0.5),
        ("l.jsonl", "f1", "Washington State", 0.5),
    ] {
        assert_eq!(scratch.json(&format!("validate {suite} --grader {grader}"), 0)["tasks"], 1);
        scratch.write("a.json", &serde_json::json!({"q": reply}).to_string());
        let line = format!("grade {suite} --grader {grader} --answers a.json --format json");
        assert_eq!(scratch.run(&line).json()["results"][0]["score"], score, "{grader}");
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_program_runs_in_a_folder_that_is_reached_through_another() {
    let scratch = Scratch::new();
    let task = json!({"id": "a", "prompt": "Say it.", "grader": "command", "command": ["true"]});
    scratch
        .write("suites/suite.jsonl", &task.to_string())
        .write("other/replies.json", r#"{"a": "It."}"#);
    scratch.run("grade other/../suites/suite.jsonl --answers other/replies.json").exits(0);
}

#[test]
fn partial_credit_is_in_the_first_line_and_separates_configs() {
    let scratch = Scratch::new();
    let task = r#"{"id": "q", "prompt": "Which?", "grader": "set", "expected": "a|b|c"}"#;
    scratch.write("s.jsonl", task).write("pi-eval.toml", "suite = 's.jsonl'\n");
    for (name, reply) in [("most", "a, b"), ("few", "a")] {
        scratch.write(&format!("{name}.json"), &serde_json::json!({"q": reply}).to_string());
        scratch.config(name, &format!("backend = 'recorded'\nanswers = ['{name}.json']"));
    }
    scratch.run("grade --answers most.json").says("(0.0%), with a mean score of 80.0%");
    scratch.run("audit most few").says("0 that never separate anything");
}
