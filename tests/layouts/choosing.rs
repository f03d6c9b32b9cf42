//! `--limit`, `--category`, `--task` and `--failed-in`.

use serde_json::{Value, json};

use crate::support::{Scratch, chat};

fn ids(scratch: &Scratch, arguments: &str) -> Vec<String> {
    scratch.tasks_of(arguments).into_iter().map(|(id, _)| id).collect()
}

fn rows(more: impl Fn(usize) -> Value) -> Scratch {
    let row = |n: usize| {
        let mut row = more(n);
        (row["question"], row["answer"]) = (json!(format!("Double {n}.")), json!(2 * n));
        row
    };
    let scratch = Scratch::new();
    scratch.write("s.json", &Value::from_iter((0..40).map(row)).to_string());
    scratch.write("reversed.json", &Value::from_iter((0..40).rev().map(row)).to_string());
    scratch
}

#[test]
fn a_larger_limit_includes_a_smaller_one_whatever_the_order_or_the_way_of_loading() {
    for scratch in [rows(|_| json!({})), rows(|n| json!({"id": n}))] {
        let (few, more) = (ids(&scratch, "s.json --limit 5"), ids(&scratch, "s.json --limit 12"));
        assert_eq!((few.len(), more.len()), (5, 12));
        assert!(few.iter().all(|id| more.contains(id)));
        assert_ne!(few, ids(&scratch, "s.json")[..5]);
        assert_eq!(few, ids(&scratch, "s.json --limit 5 --task *"));
        assert_eq!(few, Vec::from_iter(ids(&scratch, "reversed.json --limit 5").into_iter().rev()));
        assert_eq!(ids(&scratch, "s.json --limit 99").len(), 40);
    }
}

#[test]
fn a_limit_takes_clusters_whole() {
    let scratch = rows(|n| json!({"id": n, "cluster": n / 4}));
    let taken = ids(&scratch, "s.json --limit 5");
    let clusters = Vec::from_iter(taken.iter().map(|id| id.parse::<usize>().unwrap() / 4));
    assert_eq!(clusters, [[clusters[0]; 4], [clusters[7]; 4]].concat());
}

#[test]
fn categories_and_patterns_narrow_each_other_and_must_find_something() {
    let scratch = rows(
        |n| json!({"id": format!("t{n}"), "category": if n % 2 == 0 { "Even" } else { "odd" }}),
    );
    assert_eq!(
        ids(&scratch, "s.json --category even --task t1? --task t2"),
        ["t2", "t10", "t12", "t14", "t16", "t18"]
    );
    scratch.run("validate s.json --category evn").exits(2).says("did you mean `Even`?");
    scratch.run("validate s.json --task t1 --task x*").exits(2).says("no task's id fits `x*`");
    scratch
        .run("validate s.json --task t1 --category even")
        .exits(2)
        .says("none of the 40 tasks is left");
    scratch.run("validate s.json --limit 0").exits(2);
}

#[test]
fn reports_say_what_was_chosen_and_its_replies_are_reused() {
    let (scratch, server) = (Scratch::with_sums(30), chat::models());
    scratch.chat_config("good", &server.url, "good", "");
    scratch
        .run("run good --reps 1 --limit 10")
        .exits(0)
        .says("10 tasks of 30, chosen by --limit 10");
    let report = scratch.json("run good --reps 1 --limit 15", 0);
    assert_eq!(report["suite"]["chosen"], json!({"from": 30, "by": "--limit 15"}));
    assert_eq!(server.task_calls(), 15);
    assert_ne!(report["suite"]["fingerprint"], scratch.json("validate", 0)["fingerprint"]);
}

#[test]
fn no_verdict_is_given_against_the_run_whose_failures_were_chosen() {
    let (scratch, server) = (Scratch::with_sums(32), chat::models());
    scratch.chat_config("good", &server.url, "good", "").chat_config(
        "weak",
        &server.url,
        "weak",
        "",
    );
    scratch.chat_config("renamed", &server.url, "weak", "");
    scratch.run("run good --failed-in weak").exits(2).says("has no graded reply");
    scratch.run("run weak --reps 1").exits(0);
    scratch
        .run("run good --reps 1 --failed-in weak")
        .exits(0)
        .says("8 tasks of 32, chosen by --failed-in weak");
    let calls = server.task_calls();
    for sides in ["good weak", "@weak good", "good renamed"] {
        scratch
            .run(&format!("compare {sides} --failed-in weak"))
            .exits(2)
            .says("chance alone would beat it");
    }
    assert_eq!(server.task_calls(), calls);
    scratch.run("validate --failed-in good").exits(2).says("none of the 32 tasks is left");
    scratch.run("compare good weak --failed-in weak --fresh").exits(0);

    scratch.recorded("old", &[&"10".repeat(16)]).recorded("new", &[&"11".repeat(16)]);
    scratch.run("compare new old --failed-in old").exits(2).says("chance alone would beat it");
}
