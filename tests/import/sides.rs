//! What holds for the logs of every harness.

use std::fs;

use serde_json::json;

use crate::support::{chat, sum, sums};
use crate::{edit, run, tally, with_logs, without};

const PAIR: &str = "good.eval#scorer=match rough.eval#scorer=match";

#[test]
fn logs_bring_their_own_scores_even_inside_a_project() {
    let scratch = with_logs();
    scratch.write("pi-eval.toml", "suite = 'sums.jsonl'");
    scratch.run(&format!("compare {PAIR}")).exits(0).matches("import_own_scores");
    let regraded = scratch.run("compare good.eval rough.eval --suite sums.jsonl").exits(0);
    assert!(!regraded.stdout.contains("own scores"));
    scratch.run(&format!("compare {PAIR} --grader number")).exits(2).says("--suite");
}

#[test]
fn a_log_beside_a_config_is_graded_by_the_projects_suite() {
    let (scratch, server) = (with_logs(), chat::models());
    scratch.write("pi-eval.toml", "suite = 'sums.jsonl'").chat_config(
        "live",
        &server.url,
        "weak",
        "",
    );
    assert_eq!(tally(&scratch.json("compare good.eval live", 0)), [2, 0, 4]);
    assert_eq!(server.task_calls(), 12);
}

#[test]
fn the_other_commands_take_logs() {
    let scratch = with_logs();
    scratch.run("noise good.eval#scorer=1").exits(0).says("own scores");
    scratch.run(&format!("plan {PAIR}")).exits(0).says("good and rough");
    assert_eq!(scratch.json(&format!("audit {PAIR}"), 0)["always_passed"], json!(["t0", "t5"]));
    scratch.run(&format!("compare {PAIR} --require-better good.eval#scorer=match")).exits(5);
    scratch.run(&format!("compare {PAIR} --format html")).exits(0).says("ANSWER: 7");
}

#[test]
fn a_log_is_known_by_its_content() {
    let scratch = with_logs();
    fs::copy(scratch.path("rough.eval"), scratch.path("a,b#1.json")).unwrap();
    assert_eq!(run(&scratch, "a,b#1.json#scorer=1"), "1100tt__ee11");
    scratch.write(
        "marked.txt",
        &format!("\u{feff}{}", scratch.read("rough.json").replace('\n', "\r\n")),
    );
    assert_eq!(run(&scratch, "marked.txt#scorer=1"), "10t_e1");
    edit(&scratch, ["rough.json", "late.json"], r#"{"version":2"#, r#"{"version":NaN"#);
    assert_eq!(run(&scratch, "late.json#scorer=1"), "10t_e1");
    scratch.write("answers.json", r#"{"t0": "2000"}"#);
    scratch.run("run answers.json").exits(2).says("backend = \"recorded\"");
}

#[test]
fn the_same_log_twice_is_refused_under_any_name() {
    let scratch = with_logs();
    fs::copy(scratch.path("good.eval"), scratch.path("copy.eval")).unwrap();
    for other in ["good.eval", "./good.eval", "copy.eval"] {
        scratch
            .run(&format!("compare good.eval#scorer=1 {other}#scorer=1"))
            .exits(3)
            .says("both use");
        scratch.run(&format!("compare good.eval {other} --suite sums.jsonl")).exits(3);
        scratch.run(&format!("run good.eval,{other}#scorer=1")).exits(3).says("named twice");
    }
}

#[test]
fn repetitions_are_of_one_config() {
    let scratch = with_logs();
    assert_eq!(run(&scratch, "rough.eval,rough.json#scorer=1"), "111000ttt___eee111");
    scratch.run("run good.eval,rough.eval#scorer=1").exits(3).says("`model`");
}

#[test]
fn logs_of_different_tasks_are_refused() {
    let scratch = with_logs();
    for (old, new) in
        [("1005 +", "1005 -"), (r#""target":"2000""#, r#""target":"1""#), ("\"t0\"", "\"t9\"")]
    {
        edit(&scratch, ["rough.json", "other.json"], old, new);
        let code = if new == "\"t9\"" { 0 } else { 3 };
        scratch.run("compare good.eval#scorer=1 other.json#scorer=1").exits(code);
    }
    for id in 1..4 {
        edit(&scratch, ["other.json"; 2], &format!("\"t{id}\""), &format!("\"u{id}\""));
    }
    scratch.run("compare good.eval#scorer=1 other.json#scorer=1").exits(3).says("share 2");
}

#[test]
fn two_harnesses_are_comparable_only_through_a_suite() {
    let scratch = with_logs();
    let line = "compare good.eval#scorer=1 promptfoo.json#provider=2";
    scratch.run(line).exits(3).says("add --suite");
    assert_eq!(tally(&scratch.json(&format!("{line} --suite sums.jsonl"), 0)), [1, 0, 2]);
}

#[test]
fn replies_are_matched_by_prompt_where_ids_mislead() {
    let scratch = with_logs();
    let swapped = sums(6).replace("t0", "tx").replace("t1", "t0").replace("tx", "t1");
    scratch
        .write("swapped.jsonl", &swapped)
        .write("renamed.jsonl", &sums(7).replace("\"t", "\"sum"));
    assert_eq!(run(&scratch, "rough.json --suite swapped.jsonl"), "10t_e1");
    assert_eq!(run(&scratch, "rough.json --suite renamed.jsonl"), "10t_e1-");
    without(&scratch, ["sums.jsonl", "fewer.jsonl"], &["t2", "t3"]);
    scratch.run("run good.eval --suite fewer.jsonl").exits(0).says("lacks 2 of the log's 6 tasks");
}

#[test]
fn replies_to_other_prompts_are_refused() {
    let scratch = with_logs();
    // The second is in the log's prompt, but only as a piece of a longer number.
    for prompt in ["What is 1000 + 1001?", "What is 1000 + 100"] {
        edit(&scratch, ["sums.jsonl", "other.jsonl"], "What is 1000 + 1000?", prompt);
        scratch.run("run good.eval --suite other.jsonl").exits(3).says("t0 had another prompt");
    }
    scratch.run("run good.eval --suite starter").exits(3).says("none of the suite's prompts");
}

#[test]
fn a_question_that_several_tasks_share_matches_none() {
    let scratch = with_logs();
    let row = |id: usize| {
        let arguments = json!({"gen_args_0": {"arg_0": format!("Text {id}. How many?")}});
        json!({"doc_id": id, "doc": {"q": "How many?"}, "arguments": arguments, "resps": [["2000"]]})
    };
    let task = json!({"id": "x", "prompt": "How many?", "grader": "number", "expected": sum(0)});
    scratch
        .write("log.jsonl", &format!("{}\n{}", row(0), row(1)))
        .write("one.jsonl", &task.to_string());
    scratch.run("run log.jsonl --suite one.jsonl").exits(3).says("fits several tasks");
}
