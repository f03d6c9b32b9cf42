//! The results that the original pi-eval published, and GSM8K's recorded outcomes.

use serde_json::{Value, json};

use crate::support::{Scratch, shared};

fn compare(suite: &str, a: &str, b: &str, flags: &str) -> Value {
    let dir = shared("data/published-runs");
    let line = format!(
        "compare {dir}/configs/{a}.toml {dir}/configs/{b}.toml --suite {dir}/suites/combined-{suite}.json {flags}"
    );
    Scratch::new().json(&line, 0)
}

fn rounded(value: &Value, places: usize) -> String {
    format!("{:.places$}", value.as_f64().unwrap())
}

#[test]
#[ignore = "needs the outside data"]
fn every_published_row_comes_out_exactly() {
    let think = ("think-high", "think-off");
    let [first, second, all] =
        [("haiku-1-3", "sonnet-1-3"), ("haiku-4-6", "sonnet-4-6"), ("haiku-1-6", "sonnet-1-6")];
    for (suite, (a, b), rule, counts, p, verdict) in [
        ("100-lastline", think, "strict", [6, 0, 84, 10], "0.0312", "a_better"),
        ("100-full", think, "strict", [8, 0, 81, 11], "0.0078", "a_better"),
        ("159-cents", first, "strict", [7, 1, 138, 13], "0.0703", "cannot_tell"),
        ("159-cents", first, "rate", [13, 2, 138, 6], "0.0074", "a_better"),
        ("159-cents", second, "strict", [9, 1, 136, 13], "0.0215", "a_better"),
        ("159-cents", second, "rate", [11, 2, 136, 10], "0.0225", "a_better"),
        ("159-cents", all, "strict", [7, 1, 134, 17], "0.0703", "cannot_tell"),
    ] {
        let report = compare(suite, a, b, &format!("--rule {rule}"));
        let found = ["wins", "losses", "ties", "unstable"].map(|key| &report[key]);
        assert_eq!(
            json!([found, rounded(&report["p"], 4), report["verdict"]]),
            json!([counts, p, verdict]),
            "{suite} {a} {rule}"
        );
    }
    for (suite, (a, b), p) in [
        ("100-lastline", think, "0.014557"),
        ("159-cents", first, "0.013193"),
        ("159-cents", second, "0.027747"),
        ("159-cents", all, "0.015395"),
    ] {
        assert_eq!(rounded(&compare(suite, a, b, "--rule permutation")["p"], 6), p);
    }
}

#[test]
#[ignore = "needs the outside data"]
fn the_published_costs_and_noise_floors_come_out_exactly() {
    let report = compare("100-lastline", "think-high", "think-off", "");
    let found = ["verdict", "decided_by", "wins", "losses", "p"].map(|key| &report[key]);
    assert_eq!(json!(found), json!(["a_better", "sign_test", 6, 0, 0.03125]));
    let side =
        |side: &str| json!([report[side]["cost_usd"], rounded(&report[side]["noise_floor"], 2)]);
    assert_eq!(json!([side("a"), side("b")]), json!([["1.106743", "2.67"], ["0.444653", "4.00"]]));
    assert_eq!(rounded(&report["cost_ratio"], 3), "2.489");
    assert_eq!(
        rounded(&compare("159-cents", "haiku-4-6", "sonnet-4-6", "")["cost_ratio"], 3),
        "0.803"
    );
    for reps in ["1-3", "1-6"] {
        assert!(compare("159-cents", &format!("haiku-{reps}"), &format!("sonnet-{reps}"), "")["a"]["cost_usd"].is_null());
    }
}

/// The original failed 29.99 for 30 within 0.01 through binary rounding; `159-cents` makes that a real fail.
#[test]
#[ignore = "needs the outside data"]
fn every_published_grade_agrees() {
    let (dir, mut checked) = (shared("data/published-runs"), 0);
    for file in
        std::fs::read_dir(format!("{dir}/graded")).unwrap().map(|entry| entry.unwrap().path())
    {
        let name = file.file_name().unwrap().to_str().unwrap().replace(".graded", "");
        let suite = if name.starts_with("think") { "100-lastline" } else { "159-cents" };
        let line = format!(
            "grade {dir}/suites/combined-{suite}.json --answers {dir}/replies/{name} --format json"
        );
        let ours = Scratch::new().run(&line).json();
        let theirs: Value = serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
        for (ours, theirs) in
            ours["results"].as_array().unwrap().iter().zip(theirs["results"].as_array().unwrap())
        {
            assert_eq!(
                (&ours["id"], &ours["passed"]),
                (&theirs["id"], &theirs["passed"]),
                "{name}"
            );
            checked += 1;
        }
    }
    assert_eq!(checked, 2508);
}

#[test]
#[ignore = "needs the outside data"]
fn frugal_reaches_the_published_results_with_far_fewer_replies() {
    for (suite, a, b, saving) in [
        ("100-lastline", "think-high", "think-off", 2.5),
        ("159-cents", "haiku-1-6", "sonnet-1-6", 4.5),
    ] {
        let [plain, frugal] =
            ["--rule strict", "--frugal"].map(|flags| compare(suite, a, b, flags));
        for key in ["verdict", "wins", "losses", "p"] {
            assert_eq!(plain[key], frugal[key], "{a} {key}");
        }
        assert!(
            plain["calls"].as_f64().unwrap() >= saving * frugal["calls"].as_f64().unwrap(),
            "{a}: {}",
            frugal["calls"]
        );
    }
}

#[test]
#[ignore = "needs the outside data"]
fn stopping_early_keeps_the_gsm8k_verdicts_with_far_fewer_replies() {
    let table = std::fs::read_to_string(shared("data/gsm8k-outcomes/outcomes.csv")).unwrap();
    let rows =
        Vec::from_iter(table.lines().skip(1).map(|line| Vec::from_iter(line.rsplit(',').take(4))));
    let scratch = Scratch::with_sums(rows.len());
    for config in 0..4 {
        scratch.recorded(
            &format!("c{config}"),
            &[&rows.iter().map(|row| row[config]).collect::<String>()],
        );
    }
    // One order can be lucky, so the figure is taken over several.
    let mut savings = Vec::new();
    for (a, b) in (0..4).flat_map(|a| (a + 1..4).map(move |b| (a, b))) {
        let plain = scratch.json(&format!("compare c{a} c{b}"), 0);
        for seed in 0..5 {
            let early = scratch.json(&format!("compare c{a} c{b} --stop-early --seed {seed}"), 0);
            assert_eq!(plain["verdict"], early["verdict"]);
            savings.push(plain["calls"].as_f64().unwrap() / early["calls"].as_f64().unwrap());
        }
    }
    savings.sort_by(f64::total_cmp);
    assert!(savings[14].midpoint(savings[15]) >= 8.0, "{savings:?}");
}
