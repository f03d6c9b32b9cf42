//! Recordings, and what their `.meta.json` files prove.

use serde_json::{Value, json};

use crate::support::{Scratch, chat};

fn with_meta(claims: &str, metas: [Value; 2]) -> Scratch {
    let scratch = Scratch::with_sums(2);
    scratch.recorded("it", &["11", "11"]);
    scratch.write("pi-eval.toml", &format!("{}{claims}\n", scratch.read("pi-eval.toml")));
    for (rep, meta) in metas.iter().enumerate().filter(|(_, meta)| !meta.is_null()) {
        scratch.write(&format!("it-r{}.json.meta.json", rep + 1), &meta.to_string());
    }
    scratch
}

#[test]
fn a_recording_is_held_to_its_label() {
    let meta =
        |model, level| json!({"model": model, "thinking_level": level, "tools_observed": []});
    let (small, big, thinking) =
        (meta("x/small-1", "off"), meta("x/big-1", "off"), meta("x/small-1", "medium"));
    let mut reasons = small.clone();
    reasons["tasks"] = json!([{"id": "t1", "ok": true, "usage": {"reasoning": 40}}]);
    let mut swapped = small.clone();
    swapped["model_requested"] = json!("x/big-1");
    for (claims, first, second, code) in [
        ("model = 'small-1'\nthinking = 'off'\ntools = []", &small, &small, 0),
        ("model = 'big-1'", &small, &small, 3),
        ("thinking = 'off'", &thinking, &thinking, 3),
        ("tools = ['read']", &small, &small, 3),
        ("", &small, &big, 3),
        ("", &small, &thinking, 3),
        ("", &small, &reasons, 3),
        ("", &swapped, &swapped, 3),
        ("", &small, &Value::Null, 0),
        ("model = 'small-1'", &small, &Value::Null, 3),
        ("model = 'small-1'\nallow_unverified = true", &Value::Null, &Value::Null, 0),
    ] {
        let scratch = with_meta(claims, [first.clone(), second.clone()]);
        for command in ["run it", "preflight it"] {
            assert_eq!(scratch.run(command).code, code, "{command}: {claims} {first} {second}");
        }
    }
}

#[test]
fn the_meta_file_marks_cut_and_failed_replies_and_gives_the_cost() {
    let task = |id, ok, stop| json!({"id": id, "ok": ok, "stop_reason": stop, "usage": {"cost_usd": 0.0016120000000000002}});
    let first = json!({"tasks": [task("t0", true, "stop"), task("t1", true, "length")]});
    let second = json!({"tasks": [task("t0", false, "error"), task("t1", true, "stop")]});
    let config = &with_meta("", [first, second]).json("run it", 4)["config"];
    assert_eq!(config["missing"], json!({"error": 1, "truncated": 1}));
    assert_eq!(config["cost_usd"], "0.006448");
}

#[test]
fn a_meta_file_is_read_as_other_tools_write_it() {
    let tasks = json!({"t0": {"stop_reason": "completed", "usage": {"input": 9, "output": 1, "cost_usd": 0}}, "t1": {"stop_reason": "length"}});
    let meta = json!({"thinking_level": "none", "tasks": tasks});
    let config = &with_meta("thinking = 'off'", [meta.clone(), meta]).json("run it", 4)["config"];
    assert_eq!(json!([config["graded"], config["cost_usd"]]), json!([2, null]));
}

#[test]
fn preflight_holds_a_recording_to_its_label_with_no_suite() {
    let meta =
        json!({"thinking_level": "off", "tasks": [{"id": "t1", "usage": {"reasoning": 40}}]});
    let scratch = with_meta("", [meta.clone(), meta]);
    scratch
        .write("pi-eval.toml", &scratch.read("pi-eval.toml").replace("suite = 'suite.jsonl'", ""));
    scratch.run("preflight").exits(3).says("the model reasoned");
}

#[test]
fn rows_of_answers_may_name_their_replies_differently() {
    let scratch = Scratch::with_sums(2);
    scratch.write(
        "rows.jsonl",
        "{\"id\": \"t0\", \"answer\": \"2000\"}\n{\"id\": \"t1\", \"output\": \"9920\"}",
    );
    scratch.run("grade --answers rows.jsonl --store unused").exits(0);
    // Here `answer` is the key, so it must not stand in for the reply that the second row lacks.
    scratch.write("keyed.jsonl", "{\"id\": \"t0\", \"answer\": \"2000\", \"response\": \"2000\"}\n{\"id\": \"t1\", \"answer\": \"9920\"}");
    scratch.run("grade --answers keyed.jsonl").exits(4);
}

#[test]
fn one_recording_named_twice_is_refused_but_equal_contents_are_not() {
    let scratch = Scratch::with_sums(2);
    scratch.recorded("a", &["11", "10"]).recorded("copy", &["11", "10"]);
    scratch.config("overlap", "backend = 'recorded'\nanswers = ['./copy-r1.json', './a-r2.json']");
    scratch.config("doubled", "backend = 'recorded'\nanswers = ['a-r1.json', './a-r1.json']");
    scratch.run("compare a copy").exits(0);
    for line in ["compare a a", "compare a overlap", "run doubled"] {
        scratch.run(line).exits(3);
    }
}

#[test]
fn a_recorded_run_replays_and_refuses_an_edited_prompt() {
    let (server, scratch) = (chat::models(), Scratch::with_sums(6));
    scratch.chat_config("live", &server.url, "cut", "price = { input = 1, output = 5 }");
    let live = scratch.json("run live --reps 1 --record saved", 4);
    scratch
        .config("saved", "backend = 'recorded'\nmodel = 'cut'\nanswers = ['saved/live-r1.json']");
    let saved = scratch.json("run saved", 4);
    assert_eq!(
        (&saved["results"], &saved["config"]["cost_usd"]),
        (&live["results"], &live["config"]["cost_usd"])
    );
    scratch.run("run live --reps 1 --record saved").exits(2).says("already exists");

    scratch.run("compare saved live").says("asking afresh");
    assert_eq!(server.task_calls(), 12);
    scratch.write("suite.jsonl", &scratch.read("suite.jsonl").replace("What is 1002", "Add 1002"));
    scratch.run("run saved").exits(3).says("task t2 had another prompt");
}

#[test]
fn answers_to_another_suite_are_refused() {
    let scratch = Scratch::with_sums(2);
    scratch
        .write("other.json", r#"{"q1": "4"}"#)
        .run("grade --answers other.json")
        .exits(3)
        .says("none of its ids");
}
