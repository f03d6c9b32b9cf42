//! Replies as data, and their transcripts.

use std::fs;

use serde_json::{Value, json};

use crate::formats;
use crate::read::{csv_rows, jsonl_lines};
use crate::support::{Scratch, chat};

/// Stored runs of `a` and `b`, in which `a` took two calls of a tool to reply. `result` is what the first returned.
pub fn with_transcripts(result: &str) -> Scratch {
    let (server, scratch) = (chat::models(), Scratch::with_sums(4));
    scratch.chat_config("a", &server.url, "good", "").chat_config("b", &server.url, "weak", "");
    scratch.run("run a --reps 1").exits(0);
    for file in scratch
        .files(".pi-eval")
        .iter()
        .filter(|file| file.extension().is_some_and(|it| it == "jsonl"))
    {
        let with_turns = |line: &str| {
            let mut record: Value = serde_json::from_str(line).unwrap();
            let result = if record["task"] == "t0" { result } else { "0" };
            record["reply"]["turns"] = json!([
                {"role": "assistant", "text": "Let me add.", "calls": [{"name": "add", "arguments": {"a": 1}}]},
                {"role": "tool", "name": "add", "text": result},
                {"role": "assistant", "calls": [{"name": "run", "arguments": {"script": "set -e\ntrue"}}]},
                {"role": "tool", "name": "run", "text": "no shell", "is_error": true},
                {"role": "assistant", "text": record["reply"]["text"]},
            ]);
            format!("{record}\n")
        };
        fs::write(
            file,
            String::from_iter(fs::read_to_string(file).unwrap().lines().map(with_turns)),
        )
        .unwrap();
    }
    scratch.run("run b --reps 1").exits(0);
    scratch
}

#[test]
fn jsonl_has_a_line_for_each_reply_with_the_same_fields() {
    let lines = jsonl_lines(&formats::project().run("compare --format jsonl").exits(0).stdout);
    let fields = [
        "id",
        "config",
        "rep",
        "prompt",
        "reply",
        "turns",
        "expected",
        "extracted",
        "passed",
        "score",
        "outcome",
    ];
    let shown = |line: usize| json!(fields.map(|field| &lines[line][field]));
    assert_eq!(lines.len(), 40);
    assert_eq!(
        shown(1),
        json!([
            "t0",
            "old",
            2,
            "What is 1000 + 1000?",
            "The answer is 2001.",
            [],
            "2000",
            "2001",
            false,
            0.0,
            "answered"
        ])
    );
    assert_eq!(
        shown(17),
        json!(["t8", "old", 2, "What is 1008 + 1352?", null, [], "2360", null, null, null, null])
    );
    let keys = |line: &Value| Vec::from_iter(line.as_object().unwrap().keys().cloned());
    assert!(lines.iter().all(|line| keys(line) == keys(&lines[0])));
}

#[test]
fn jsonl_agrees_with_csv_in_every_mode_and_keeps_long_replies_whole() {
    let scratch = formats::project();
    for line in [
        "compare",
        "compare --frugal",
        "compare --stop-early",
        "run old",
        "grade --answers old-r2.json",
    ] {
        scratch.run(&format!("{line} -o r.jsonl -o r.csv -o r.html"));
        let cells = |row: [String; 4]| row.join(" ").replace('"', "").replace("null", "");
        let fields = ["config", "id", "rep", "passed"];
        let mut rows = Vec::from_iter(
            csv_rows(&scratch.read("r.csv"))
                .iter()
                .map(|row| cells(fields.map(|it| row[it].clone()))),
        );
        let mut lines = Vec::from_iter(
            jsonl_lines(&scratch.read("r.jsonl"))
                .iter()
                .map(|line| cells(fields.map(|it| line[it].to_string()))),
        );
        rows.sort();
        lines.sort();
        assert_eq!(lines, rows, "{line}");
    }
    let long = "So.\n".repeat(50_000);
    scratch.write("long.json", &json!({"t0": long}).to_string());
    assert_eq!(
        jsonl_lines(&scratch.run("grade --answers long.json --format jsonl").stdout)[0]["reply"],
        long
    );
}

#[test]
fn a_key_that_is_an_object_is_given_as_json() {
    let scratch = Scratch::new();
    scratch.write(
        "s.json",
        r#"[{"id": "t", "prompt": "When?", "grader": "fields", "expected": {"year": 1952}}]"#,
    );
    let ran = scratch
        .write("a.json", r#"{"t": "{}"}"#)
        .run("grade s.json --answers a.json --format jsonl");
    assert_eq!(jsonl_lines(&ran.stdout)[0]["expected"], r#"{"year":1952}"#);
}

#[test]
fn jsonl_never_replaces_a_suite_and_a_failure_leaves_no_line() {
    let scratch = formats::project();
    scratch
        .write("other.jsonl", &scratch.read("suite.jsonl"))
        .run("compare -o other.jsonl")
        .exits(2);
    scratch.run("compare -o r.jsonl").exits(0);
    assert_eq!(
        scratch.run("compare old none -o r.jsonl --format jsonl").exits(2).stdout
            + &scratch.read("r.jsonl"),
        ""
    );
    scratch.run("validate --format jsonl").exits(2).says("no jsonl format");
    scratch.env("TMPDIR", "none").run("compare --format jsonl").exits(2).says("set TMPDIR");
}

#[test]
fn show_and_jsonl_give_every_turn() {
    let scratch = with_transcripts("2000");
    scratch.run("show a t0").exits(0).matches("show_transcript");
    for line in ["show a", "run a --reps 1", "compare --reps 1"] {
        let first =
            &jsonl_lines(&scratch.run(&format!("{line} --format jsonl")).exits(0).stdout)[0];
        let shown = json!([
            first["turns"][1]["text"],
            first["prompt"],
            first["passed"],
            first["output_tokens"]
        ]);
        assert_eq!(shown, json!(["2000", "What is 1000 + 1000?", true, 20]), "{line}");
    }
    scratch.write("pi-eval.toml", "");
    let first = &jsonl_lines(&scratch.run("show a --format jsonl").exits(0).stdout)[0];
    assert!(first["passed"].is_null() && first["turns"][4].is_object());
}

#[test]
fn turns_and_tool_calls_are_compared() {
    let scratch = with_transcripts("2000");
    scratch
        .run("compare --reps 1")
        .says("turns          3.0 against 1.0: 3.00x")
        .says("2.0 against 0.0: 2.0 more");
    assert_eq!(
        scratch.json("compare --reps 1", 0)["usage"]["tool_calls"]["interval"],
        json!([2.0, 2.0])
    );
}

#[test]
fn a_transcript_of_ten_megabytes_is_shown_whole_and_leaves_the_page_small() {
    let result = "a line of a long log, in forty letters.\n".repeat(250_000);
    let scratch = with_transcripts(&result);
    assert_eq!(scratch.run("show a t0").exits(0).stdout.matches("long log").count(), 250_000);
    scratch.run("compare --reps 1 -o r.jsonl -o r.html").exits(0);
    assert_eq!(jsonl_lines(&scratch.read("r.jsonl"))[0]["turns"][1]["text"], result);
    assert!(scratch.read("r.html").len() < 300_000);
}
