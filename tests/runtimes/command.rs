//! The JSON protocol of the `command` back end.

use serde_json::{Value, json};

use crate::support::Scratch;
use crate::{evidence, replies};

/// A project whose program keeps its last request, and prints `reply`.
fn answering(reply: &str, more: &str) -> Scratch {
    let scratch = Scratch::with_sums(1);
    let command = "command = ['sh', '-c', 'cat >request; cat reply']";
    scratch.config("it", &format!("backend = 'command'\nprotocol = 'json'\n{command}\n{more}"));
    scratch.write("reply", reply);
    scratch
}

#[test]
fn the_whole_task_goes_in_and_the_whole_reply_comes_out() {
    let reply = json!({
        "text": "2000", "model": "m", "stop_reason": "stop", "cost_usd": 0.1,
        "usage": {"input_tokens": 9, "output_tokens": 4},
        "tool_calls": [{"name": "add", "arguments": {"a": 1}}],
    });
    let scratch = answering(&reply.to_string(), "seed = 5\ntemperature = 0.5\nsystem = 'Add.'");
    let messages = json!([
        {"role": "user", "content": "Hello."},
        {"role": "assistant", "content": "Hi."},
        {"role": "user", "content": "What is \"1000\" twice?"},
    ]);
    let task = json!({"messages": messages, "tools": [{"name": "add"}], "grader": "number", "expected": 2000, "id": "t"});
    scratch.write("suite.jsonl", &task.to_string());
    assert_eq!(scratch.json("run it --reps 2 --concurrency 1", 0)["passed"], 2);

    let request: Value = serde_json::from_str(&scratch.read("request")).unwrap();
    assert_eq!((&request["messages"], &request["system"]), (&messages, &json!("Add.")));
    assert_eq!((&request["tools"][0]["name"], &request["rep"]), (&json!("add"), &json!(2)));
    let settings =
        json!({"model": null, "thinking": null, "temperature": 0.5, "seed": 6, "max_tokens": null});
    assert_eq!(request["settings"], settings);
    let stored = &replies(&scratch)[0];
    assert_eq!((&stored["cost_usd"], &stored["tool_calls"]), (&json!("0.1"), &reply["tool_calls"]));
    assert_eq!(stored["usage"], json!({"input": 9, "output": 4}));
}

#[test]
fn only_a_whole_well_formed_reply_is_graded() {
    for (reply, outcome, error) in [
        (r#"{"text": "2000", "stop_reason": "length"}"#, "truncated", ""),
        (r#"{"finish_reason": "content_filter"}"#, "filtered", ""),
        (r#"{"text": " "}"#, "empty", ""),
        (r#"{"text": "2000", "stop_reason": "crashed"}"#, "error", "`crashed` is unknown"),
        (r#"{"text": "2000", "stopReason": "length"}"#, "error", "unknown field `stopReason`"),
        (r#"{"text": "2000", "usage": {"tokens": 5}}"#, "error", "missing field `input`"),
        (r#"{"text": "2000", "cost_usd": -1}"#, "error", "negative"),
        (r#"{"error": "no index"}"#, "error", "no index"),
        ("{}", "error", "no `text`"),
        ("loading\n{\"text\": \"2000\"}", "error", "logs on standard error"),
    ] {
        let scratch = answering(reply, "");
        scratch.run("run it --reps 1").exits(4);
        let stored = &replies(&scratch)[0];
        assert_eq!(stored["outcome"], outcome, "{reply}");
        assert!(stored["error"].as_str().unwrap_or_default().contains(error), "{stored}");
    }
}

#[test]
fn the_label_is_held_to_what_the_program_reports() {
    let reply = r#"{"text": "OK", "model": "m", "thinking": "low"}"#;
    let report = answering(reply, "model = 'm'\nthinking = 'low'").json("preflight it", 0);
    assert_eq!(evidence(&report, "model"), "observed");
    assert_eq!(evidence(&report, "thinking"), "resolved");
    answering(reply, "model = 'other'").run("run it").exits(3).says("m answered");
    answering(reply, "thinking = 'high'").run("run it").exits(3).says("made at low");
    answering(reply, "tools = ['search']").run("run it").exits(3).says("allow_unverified");
    answering(r#"{"text": "OK"}"#, "model = 'm'").run("run it").exits(3).says("allow_unverified");
}
