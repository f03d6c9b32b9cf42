//! `history`: stored runs over time.

use serde_json::{Value, json};

use crate::support::server::Server;
use crate::support::{Scratch, chat, sums};

/// Runs `app` on this model with this system prompt.
pub fn run(scratch: &Scratch, server: &Server, model: &str, system: &str) {
    let settings = format!("system = {}\nprice = {{ input = 1, output = 5 }}", json!(system));
    scratch.write("pi-eval.toml", "suite = 'suite.jsonl'\n").chat_config(
        "app",
        &server.url,
        model,
        &settings,
    );
    scratch.run("run app --reps 2").exits(0);
}

/// A prompt that changes nothing, then a model that fails every fourth task.
pub fn project() -> Scratch {
    let (server, scratch) = (chat::models(), Scratch::with_sums(40));
    run(&scratch, &server, "good", "You add numbers.\nBe brief.");
    run(&scratch, &server, "good", "You add numbers.\nBe very brief.");
    run(&scratch, &server, "weak", "You add numbers.\nBe exact.");
    scratch
}

fn column(runs: &Value, field: &str) -> Value {
    runs.as_array()
        .unwrap()
        .iter()
        .map(|run| run.pointer(field).cloned().unwrap_or_default())
        .collect()
}

#[test]
fn each_run_has_its_rate_its_cost_and_what_changed() {
    let scratch = project();
    scratch.run("history").exits(0).matches("history");
    let history = scratch.json("history app", 0);
    let runs = &history["runs"];
    assert_eq!(column(runs, "/pass_rate"), json!([1.0, 1.0, 0.75]));
    assert_eq!(column(runs, "/cost_usd"), json!(["0.016", "0.016", "0.016"]));
    assert_eq!(column(runs, "/changed"), json!([[], ["system"], ["model", "system"]]));
    assert_eq!(column(runs, "/since_previous/verdict"), json!([null, "cannot_tell", "b_better"]));
    assert_eq!(column(&history["started_to_fail"], "/since"), json!(vec![&runs[2]["id"]; 10]));
    assert_eq!(history["since_first"]["against"], runs[0]["id"]);
}

#[test]
fn runs_on_a_changed_suite_are_marked_and_compared_on_what_they_share() {
    let (server, scratch) = (chat::models(), Scratch::with_sums(30));
    run(&scratch, &server, "good", "a");
    // Ten tasks go, and twenty come.
    scratch.write("suite.jsonl", &String::from_iter(sums(50).split_inclusive('\n').skip(10)));
    run(&scratch, &server, "weak", "a");
    let runs = &scratch.json("history", 0)["runs"];
    assert_eq!(column(runs, "/suite_changed"), json!([true, false]));
    assert_eq!(
        [column(runs, "/tasks"), column(runs, "/other_prompts")],
        [json!([20, 40]), json!([10, 0])]
    );
    assert_eq!(
        [&runs[1]["since_previous"]["tasks"], &runs[1]["changed"]],
        [&json!(20), &json!(["model", "suite"])]
    );
    scratch.run("history").says("on 20 tasks that they share").says("100.0% (on 20 tasks*)");

    scratch.write("suite.jsonl", &String::from_iter(sums(50).split_inclusive('\n').skip(40)));
    scratch
        .run("history")
        .exits(0)
        .says("no earlier one")
        .says("Left out, with no reply to this suite: 1 run");
}

#[test]
fn configs_that_run_side_by_side_are_each_set_against_their_own_past() {
    let (server, scratch) = (chat::models(), Scratch::with_sums(40));
    scratch.chat_config("new", &server.url, "good", "").chat_config("old", &server.url, "weak", "");
    for _ in 0..2 {
        scratch.run("compare --reps 1 --fresh").exits(0);
    }
    let calls = server.task_calls();
    let history = scratch.json("history", 0);
    assert_eq!(
        column(&history["runs"], "/since_previous/difference"),
        json!([null, null, 0.0, 0.0])
    );
    assert_eq!(history["started_to_fail"], json!([]));
    assert_eq!(column(&scratch.json("history old", 0)["runs"], "/name"), json!(["old", "old"]));
    scratch.run("history olde").exits(2).says("name one of `new`, `old`");
    assert_eq!(server.task_calls(), calls);
}

#[test]
fn an_edited_program_is_named_as_the_change() {
    let scratch = Scratch::with_sums(3);
    scratch.config(
        "app",
        "backend = 'command'\ncommand = ['sh', '-c', 'cat answer']\ninputs = ['answer']",
    );
    for answer in ["2000", "7"] {
        scratch.write("answer", answer).run("run app --reps 1").exits(0);
    }
    let history = scratch.json("history", 0);
    assert!(history["runs"][1]["changed"].to_string().contains("answer"), "{history}");
    assert_eq!(column(&history["started_to_fail"], "/detail"), json!(["expected 2000, found 7"]));
}

#[test]
fn a_slide_that_no_one_step_shows_is_told() {
    let scratch = Scratch::with_sums(30);
    for limit in [1030, 1026, 1022, 1018] {
        let script = format!("read _ _ a _ b; b=${{b%?}}; echo $((a < {limit} ? a + b : 0))");
        scratch.write("pi-eval.toml", "suite = 'suite.jsonl'\n");
        scratch.config("app", &format!("backend = 'command'\ncommand = ['sh', '-c', '{script}']"));
        scratch.run("run app --reps 1").exits(0);
    }
    let ran =
        scratch.run("history").says("Cannot tell the latest run").says("it is 40 points behind");
    ran.says("Next: find where it fell below the first run. It now fails 12 tasks");
}

#[test]
fn an_empty_or_damaged_store_is_told() {
    Scratch::with_sums(3).run("history").exits(0).says("No stored run has replies to this suite");
    let scratch = project();
    let id = scratch.json("history", 0)["runs"][1]["id"].take();
    scratch.write(&format!(".pi-eval/runs/{}/run.json", id.as_str().unwrap()), "{");
    scratch.run("history").exits(0).says("is damaged, and left out").says("2 runs");
}

#[test]
fn a_run_with_nothing_to_grade_says_so() {
    let scratch = Scratch::with_sums(3);
    let settings = "backend = 'command'\ncommand = ['sh', '-c', 'cat answer']\ninputs = ['answer']";
    scratch.config("app", settings);
    for (answer, code) in [("2000", 0), ("", 4)] {
        scratch.write("answer", answer).run("run app --reps 1").exits(code);
    }
    scratch.run("history").says("has no reply that can be graded: 3 missing");
}
