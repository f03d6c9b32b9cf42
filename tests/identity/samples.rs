//! A figure rests on a fair sample of replies, each counted once.

use serde_json::json;

use crate::support::chat::{self, Chat};
use crate::support::{Scratch, sums};

#[test]
fn a_recording_keeps_the_clusters_and_the_cost_of_shared_replies() {
    let server = chat::serve(|request| match request.body["model"].as_str() {
        Some("good") => Chat::right(request).stream(),
        _ => Chat { text: "7".into(), ..Chat::right(request) }.stream(),
    });
    let scratch = Scratch::with_sums(0);
    scratch.write(
        "suite.jsonl",
        &(0..4).map(|copy| sums(3).replace("\"t", &format!("\"{copy}t"))).collect::<String>(),
    );
    for name in ["good", "bad"] {
        scratch.chat_config(name, &server.url, name, "price = { input = 1, output = 1 }");
        scratch.config(
            &format!("taped-{name}"),
            &format!("backend = 'recorded'\nanswers = ['{name}-r1.json']"),
        );
        scratch.run(&format!("run {name} --reps 1 --record .")).exits(0);
    }
    for sides in ["good bad --reps 1", "taped-good taped-bad"] {
        let report = scratch.json(&format!("compare {sides}"), 0);
        let found = json!([report["verdict"], report["p"], report["a"]["cost_usd"]]);
        assert_eq!(found, json!(["cannot_tell", 0.25, "0.00036"]), "{sides}");
    }
}

#[test]
fn what_frugal_mode_left_of_later_repetitions_is_in_no_figure() {
    // `new` passes 40% in each repetition, but not the same tasks; `old` never does.
    let server = chat::serve(|request| {
        let (task, rep) =
            (request.sum().map_or(0, |it| it.0), request.body["seed"].as_u64().unwrap());
        match request.body["model"] == "new" && (task + rep as usize) % 5 < 2 {
            true => Chat::right(request).stream(),
            false => Chat { text: "7".into(), ..Chat::right(request) }.stream(),
        }
    });
    let scratch = Scratch::with_sums(20);
    scratch.chat_config("new", &server.url, "new", "seed = 0").chat_config(
        "old",
        &server.url,
        "old",
        "seed = 0",
    );
    let frugal = scratch.json("compare --reps 3 --frugal", 0);
    assert_eq!(scratch.json("compare @new @old --frugal", 0)["calls"], frugal["calls"]);
    let [compared, alone] = ["compare @new @old", "run @new"].map(|line| scratch.json(line, 0));
    for side in [&compared["a"], &alone["config"]] {
        assert_eq!(json!([side["pass_rate"], side["pass_at_k"]]), json!([0.4, [0.4]]));
    }
    scratch.run("noise @new").exits(2).says("whole only up to repetition 1");
}

#[test]
fn a_row_whose_call_failed_is_missing_whatever_its_text() {
    let scratch = Scratch::with_sums(7);
    let marks = [
        json!({"error": "timed out"}),
        json!({"error": {"code": 500}}),
        json!({"finish_reason": "MAX_TOKENS"}),
        json!({"finish_reason": "content_filter"}),
        json!({"stopReason": "FinishReason.SAFETY"}),
        json!({"error": null, "finish_reason": "STOP"}),
        json!({"error": false, "stop_reason": "</s>"}),
    ];
    let rows = marks.into_iter().enumerate().map(|(task, mut row)| {
        (row["id"], row["reply"]) = (format!("t{task}").into(), "So far 7".into());
        format!("{row}\n")
    });
    let report = scratch
        .write("rows.jsonl", &rows.collect::<String>())
        .json("grade --answers rows.jsonl", 1);
    assert_eq!(json!([report["missing"], report["failed"]]), json!([5, 2]));
}

#[test]
fn rates_side_by_side_are_over_the_same_tasks() {
    let scratch = Scratch::with_sums(8);
    scratch.recorded("whole", &["11110000"]).recorded("half", &["1111----"]);
    let report = scratch.json("compare", 0);
    let found =
        json!([report["a"]["pass_rate"], report["b"]["pass_rate"], report["a"]["tasks_left_out"]]);
    assert_eq!(found, json!([1.0, 1.0, 4]));
}
