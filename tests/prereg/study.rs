//! The studies in `prereg/`, and those that a released version locked, still check.

use crate::support::Scratch;

/// Checks a copy, so that this needs no history.
fn check(study: &str, flags: &str) -> serde_json::Value {
    let copy = Scratch::new();
    copy.copy("prereg").copy("analysis");
    copy.json(&format!("prereg check prereg/{study}/plan.toml {flags}"), 0)
}

#[test]
fn its_replies_give_the_logged_judgement() {
    let report = check("repetition", "--skip-analysis");
    assert_eq!(report["comparison"]["calls"], 432);
    assert_eq!(report["lock"]["amends"], serde_json::json!([]));
}

#[test]
fn the_example_is_the_thinking_study() {
    let study = &check("thinking", "")["comparison"];
    let example = Scratch::new().json("compare --example", 0);
    for field in ["verdict", "calls", "wins", "losses", "difference", "interval"] {
        assert_eq!(study[field], example[field], "{field}");
    }
    assert_eq!(example["calls"], 240);
}

#[test]
#[ignore = "needs python3"]
fn its_analysis_runs() {
    let report = check("repetition", "");
    assert!(report["analysis"]["output"].as_str().unwrap().contains("arithmetic (20 tasks)"));
}

#[test]
fn a_lock_of_version_1_keeps_the_rule_that_it_had() {
    let copy = Scratch::new();
    copy.copy("tests/released/study");
    for (plan, rule, verdict) in
        [("unstated", "strict", "cannot_tell"), ("narrow", "permutation", "a_better")]
    {
        let report = copy.json(&format!("prereg check tests/released/study/{plan}.toml"), 0);
        let found = [&report["comparison"]["rule"], &report["comparison"]["verdict"]];
        assert_eq!(found, [rule, verdict]);
        assert!(report["drift"].is_null(), "{report}");
    }
    let amended = copy.json("prereg lock tests/released/study/unstated.toml --reason again", 0);
    assert_eq!(amended["lock"]["rule"], "combined");
    assert_eq!(amended["lock"]["amends"][0]["changes"][0], "the rule is now combined");
}
