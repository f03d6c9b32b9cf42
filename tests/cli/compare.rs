//! Verdicts, and how they are told.

use serde_json::json;

use crate::support::{Scratch, chat};

#[test]
fn a_live_comparison_gives_a_verdict_and_an_exact_cost() {
    let (server, scratch) = (chat::models(), Scratch::with_sums(24));
    scratch.chat_config(
        "cheap",
        &server.url,
        "weak",
        "price = { input = '0.10', output = '0.30' }",
    );
    scratch.chat_config("dear", &server.url, "good", "price = { input = 1, output = 5 }");
    scratch.run("compare").matches("compare_live");

    let report = scratch.json("compare", 0);
    assert_eq!(report["verdict"], "b_better");
    let counts =
        ["wins", "losses", "ties", "unstable", "informative", "calls"].map(|key| &report[key]);
    assert_eq!(json!(counts), json!([0, 6, 18, 0, 6, 144]));
    assert_eq!((&report["p"], &report["difference"]), (&json!(0.03125), &json!(-0.25)));
    assert_eq!(
        (&report["a"]["cost_usd"], &report["b"]["cost_usd"]),
        (&json!("0.001152"), &json!("0.0144"))
    );
    assert_eq!((&report["cost_ratio"], &report["spend"]["calls"]), (&json!(0.08), &json!(0)));
}

#[test]
fn the_sides_take_turns() {
    let (server, scratch) = (chat::models(), Scratch::with_sums(5));
    scratch.chat_config("a", &server.url, "good", "").chat_config("b", &server.url, "weak", "");
    scratch.run("compare --concurrency 1 --reps 2").exits(0);
    let tasks = server.requests().into_iter().filter(|request| request.sum().is_some());
    let models = Vec::from_iter(tasks.map(|request| request.body["model"].clone()));
    assert!(models.chunk_by(|a, b| a == b).all(|streak| streak.len() <= 2), "{models:?}");
}

#[test]
fn ties_prove_nothing_and_an_unknown_cost_is_not_zero() {
    let scratch = Scratch::with_sums(10);
    scratch.recorded("a", &["1111111111"; 3]).recorded("b", &["1111111111"; 3]);
    scratch.run("compare").matches("compare_all_tied");
    let report = scratch.json("compare", 0);
    assert_eq!(
        (&report["verdict"], &report["reason"]),
        (&json!("cannot_tell"), &json!("too_few_informative"))
    );
    assert!(report["interval"][0].as_f64().unwrap() < -0.2);
    assert!(report["a"]["cost_usd"].is_null() && report["cost_ratio"].is_null());
}

#[test]
fn a_noisy_side_does_not_win_by_having_its_failures_discarded() {
    let scratch = Scratch::with_sums(30);
    let noisy = [
        "111111000000001111111111111111",
        "111111111111110000000011111111",
        "111111111111111111111100000000",
    ];
    scratch.recorded("noisy", &noisy).recorded("steady", &["000000111111111111111111111111"; 3]);
    let report = scratch.json("compare", 0);
    assert_eq!((&report["wins"], &report["reason"]), (&json!(6), &json!("unconfirmed")));
}

#[test]
fn missing_replies_are_never_wrong_and_exit_4_only_where_they_matter() {
    let scratch = Scratch::with_sums(12);
    scratch.recorded("a", &["111111111111"]).recorded("gaps", &["00000--_1111"]);
    scratch.recorded("beaten", &["00000000000-"]);
    scratch.run("compare a gaps").matches("compare_missing");
    let report = scratch.json("compare a gaps", 4);
    assert_eq!((&report["reason"], &report["wins"]), (&json!("missing_replies"), &json!(5)));
    assert_eq!(report["b"]["missing"], json!({"absent": 2, "empty": 1}));
    assert_eq!(scratch.json("compare a beaten", 0)["verdict"], "a_better");
}

#[test]
fn no_answer_is_counted_apart_from_a_wrong_one() {
    let scratch = Scratch::with_sums(4);
    scratch.recorded("a", &["1111"]).recorded("b", &["10??"]);
    let side = &scratch.json("compare", 0)["b"];
    assert_eq!((&side["wrong"], &side["no_answer"]), (&json!(1), &json!(2)));
}

#[test]
fn unequal_repetitions_are_cut_to_the_smaller_number() {
    let (server, scratch) = (chat::models(), Scratch::with_sums(3));
    scratch.recorded("long", &["111", "111", "000", "000"]).recorded("short", &["110", "110"]);
    let report = scratch.json("compare", 0);
    assert_eq!(
        json!([report["reps"], report["wins"], report["a"]["pass_rate"]]),
        json!([2, 1, 1.0])
    );
    scratch.run("compare").says("only the first 2 of its 4 repetitions");
    scratch.chat_config("live", &server.url, "good", "").run("compare live short").exits(0);
    assert_eq!(server.task_calls(), 6);
}

#[test]
fn a_key_that_every_config_misses_alike_is_pointed_out() {
    let scratch = Scratch::with_sums(5);
    scratch.recorded("a", &["1010?", "1011?"]).recorded("b", &["1011?", "1011?"]);
    scratch.run("compare").says("Suspect keys");
    scratch.run("audit").matches("audit");
    let keys = &scratch.json("audit", 0)["suspect_keys"];
    assert_eq!(json!([keys[0]["id"], keys[0]["replies"], keys[1]]), json!(["t1", 4, null]));
}

#[test]
fn a_key_that_derive_confirms_is_not_suspect() {
    let scratch = Scratch::with_sums(1);
    scratch.write(
        "suite.jsonl",
        &scratch.read("suite.jsonl").replace('}', r#", "derive": "1000 + 1000"}"#),
    );
    scratch.recorded("a", &["0"]).recorded("b", &["0"]);
    assert_eq!(scratch.json("compare", 0)["suspect_keys"], json!([]));
}

#[test]
fn audit_reads_the_store_and_calls_nothing() {
    let (server, scratch) = (chat::models(), Scratch::with_sums(8));
    scratch.chat_config("a", &server.url, "good", "").chat_config("b", &server.url, "weak", "");
    scratch.run("audit").exits(2).says("no replies");
    scratch.run("compare").exits(0);
    let calls = server.requests().len();
    assert_eq!(scratch.json("audit", 0)["always_passed"].as_array().unwrap().len(), 6);
    assert_eq!(server.requests().len(), calls);
}

#[test]
fn a_reply_cannot_drive_the_terminal() {
    let scratch = Scratch::new();
    scratch.write(
        "s.jsonl",
        r#"{"id": "t\u001b[1m", "prompt": "?", "grader": "regex", "pattern": "yes"}"#,
    );
    scratch.write("pi-eval.toml", "suite = 's.jsonl'");
    for (name, text) in [("a", "yes"), ("b", "\u{1b}]0;owned\u{7}\r\u{202e}\0")] {
        scratch.write(&format!("{name}.json"), &json!({"t\u{1b}[1m": text}).to_string());
        scratch.config(name, &format!("backend = 'recorded'\nanswers = ['{name}.json']"));
    }
    for command in ["compare", "run b", "validate", "audit"] {
        let ran = scratch.run(command);
        assert!(ran.stdout.contains("[1m") || command == "audit");
        assert!(
            !ran.stdout.contains(|c: char| c != '\n' && c.is_control() || c == '\u{202e}'),
            "{ran:?}"
        );
    }
}

#[test]
fn the_example_needs_no_project() {
    Scratch::new().run("compare --example").exits(0).matches("compare_example");
}

#[test]
fn init_writes_a_project_that_compares_offline() {
    let scratch = Scratch::new();
    scratch.run("init").exits(0);
    scratch.run("validate").exits(0).says("all proven");
    let ran = scratch.run("compare").exits(0).says("recorded replies");
    ran.matches("compare_starter");

    scratch.write("starter.toml", "mine");
    scratch.run("init").exits(2).says("already exists");
    assert_eq!(scratch.read("starter.toml"), "mine");
}

#[test]
fn the_commented_configs_of_a_new_project_are_valid() {
    let scratch = Scratch::new();
    scratch.run("init").exits(0);
    let is_setting = |line: &&str| line.starts_with('[') || line.contains(" = ");
    let text = scratch.read("pi-eval.toml");
    let lines = text.lines().map(|line| line.strip_prefix("# ").filter(is_setting).unwrap_or(line));
    scratch.write("pi-eval.toml", &Vec::from_iter(lines).join("\n")).write("my_app.py", "");
    for config in ["hosted", "my-app"] {
        assert!(scratch.json(&format!("run {config} --dry-run"), 0)["calls"].as_u64() > Some(0));
    }
}
