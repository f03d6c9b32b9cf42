//! Files of recorded replies.

use std::path::Path;

use pi_eval_suite::{Answers, LoadError};
use serde_json::json;

use crate::util::assert_says;

fn read(name: &str, text: &str) -> Result<Answers, LoadError> {
    Answers::from_bytes(Path::new(name), text.as_bytes())
}

#[test]
fn every_shape_gives_the_same_replies() {
    for (name, text) in [
        ("a.json", r#"{"7": "One,\n\"two\"", "b": 1.10, "c": null}"#),
        ("a.json", r#"{"7": {"text": "One,\n\"two\""}, "b": "1.10", "c": {"text": null}}"#),
        (
            "a.json",
            r#"[{"id": 7, "answer": "One,\n\"two\""}, {"id": "b", "answer": 1.10}, {"id": "c"}]"#,
        ),
        ("a.jsonl", "{\"7\": \"One,\\n\\\"two\\\"\"}\n{\"b\": \"1.10\"}"),
        (
            "a.jsonl",
            "\u{feff}{\"task_id\": 7, \"answer\": \"key\", \"response\": \"One,\\n\\\"two\\\"\"}\r\n\r\n{\"task_id\": \"b\", \"response\": \"1.10\"}\n{\"task_id\": \"c\", \"answer\": \"key\"}",
        ),
        ("a.csv", "Run 1\r\nTask ID;Model Output\r\n7;\"One,\r\n\"\"two\"\"\"\r\nb;1.10\r\nc;\r\n"),
    ] {
        let answers = read(name, text).unwrap_or_else(|error| panic!("{error}"));
        assert_eq!(answers.len(), 2, "{text}");
        assert_eq!(answers.get("7").unwrap().text, "One,\n\"two\"");
        assert_eq!(answers.get("b").unwrap().text, "1.10");
        assert_eq!(answers.get("c"), None);
    }
}

#[test]
fn tool_calls_are_read() {
    for (name, text) in [
        ("a.json", r#"{"a": {"tool_calls": [{"name": "f", "arguments": {"n": 1}}]}}"#),
        (
            "a.jsonl",
            r#"{"id": "a", "text": "", "tool_calls": [{"type": "function", "function": {"name": "f", "arguments": {"n": 1}}}]}"#,
        ),
        ("a.csv", "id,tool_calls\na,\"[{\"\"tool\"\": \"\"f\"\", \"\"args\"\": {\"\"n\"\": 1}}]\""),
    ] {
        let answers = read(name, text).unwrap();
        assert_eq!(
            json!(answers.get("a").unwrap().tool_calls),
            json!([{"name": "f", "arguments": {"n": 1}}])
        );
    }
}

#[test]
fn bad_files_name_the_line_and_the_cause() {
    for (name, text, part) in [
        ("a.json", "{\"a\": \"1\",\n\"a\": null}", "a.json:2: error[duplicate-id]"),
        ("a.csv", "id,answer\na,1\na,2", "a.csv:3: error[duplicate-id]"),
        ("a.json", "{\"a\": [\"1\", \"2\"]}", "`a` must be a reply, not a list"),
        ("a.json", "[\"1\", \"2\"]", "must be maps"),
        (
            "a.jsonl",
            "{\"id\": 1, \"said\": \"x\"}\n{\"id\": 2, \"said\": \"y\"}",
            "none of `id`, `said` holds a reply",
        ),
        (
            "a.jsonl",
            "{\"id\": 1, \"answer\": \"x\"}\n{\"answer\": \"y\"}",
            "a.jsonl:2: error[missing]",
        ),
        ("a.csv", "id,text,answer\na,1,2", "error[ambiguous]"),
        ("a.json", "{\"a\": \"cut", "a.json:1: error[syntax]"),
        ("a.json", "", "no answers"),
    ] {
        assert_says(&read(name, text).expect_err(text).to_string(), part);
    }
}
