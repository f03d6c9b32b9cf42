//! promptfoo's results.

use serde_json::{Value, json};

use crate::{edit, run, tally, with_logs};

const GOOD: &str = "promptfoo.json#provider=openai:chat:good#prompt=1";
const ROUGH: &str = "promptfoo.json#provider=2";

#[test]
fn one_provider_and_one_prompt_must_be_chosen() {
    let scratch = with_logs();
    scratch.run("run promptfoo.json").exits(2).says("1. openai:chat:good; 2. openai:chat:rough");
    scratch.run("run promptfoo.json#provider=1").exits(2).says("1. {{input}}; 2. Add: {{input}}");
    let comparison = scratch.json(&format!("compare {GOOD} {ROUGH}"), 0);
    assert_eq!(tally(&comparison), [1, 0, 2]);
    assert_eq!(comparison["a"]["cost_usd"], "0.00024");
    assert_eq!(comparison["a"]["output_tokens"], 60);
    scratch.run(&format!("compare {GOOD} promptfoo.json#provider=1#prompt=1")).exits(3);
}

#[test]
fn two_prompts_for_the_same_tests_are_comparable() {
    let scratch = with_logs();
    for suite in ["", "--suite sums.jsonl"] {
        let line = format!("compare {GOOD} promptfoo.json#provider=1#prompt=2 {suite}");
        assert_eq!(tally(&scratch.json(&line, 0)), [0, 0, 6]);
    }
}

#[test]
fn a_failed_assertion_is_wrong_and_an_error_is_missing() {
    let scratch = with_logs();
    for how in ["", " --suite sums.jsonl", "#metric=sum"] {
        assert_eq!(run(&scratch, &format!("{ROUGH}{how}")), "1100tteeee11");
    }
    assert_eq!(run(&scratch, &format!("{ROUGH}#metric=form")), "1111tteeee11");
}

#[test]
fn a_judge_that_failed_gives_no_grade() {
    assert_eq!(run(&with_logs(), "judged.json"), "?0");
}

#[test]
fn repeats_are_found_in_json_lines_and_where_they_are_not_numbered() {
    let scratch = with_logs();
    edit(&scratch, ["promptfoo.json", "old.json"], "repeatIndex", "unknown");
    assert_eq!(run(&scratch, "old.json#provider=2"), "1100tteeee11");
    let log: Value = serde_json::from_str(&scratch.read("promptfoo.json")).unwrap();
    let rows = log["results"]["results"].as_array().unwrap().iter();
    scratch.write("rows.jsonl", &String::from_iter(rows.map(|row| format!("{row}\n"))));
    assert_eq!(run(&scratch, "rows.jsonl#provider=2"), "1100tteeee11");
}

#[test]
fn tests_with_no_description_are_known_by_their_variables() {
    let scratch = with_logs();
    edit(&scratch, ["promptfoo.json"; 2], "description", "unknown");
    for suite in ["", "--suite sums.jsonl"] {
        assert_eq!(tally(&scratch.json(&format!("compare {GOOD} {ROUGH} {suite}"), 0)), [1, 0, 2]);
    }
}

#[test]
fn a_cached_run_is_no_repetition_and_has_no_cost() {
    let scratch = with_logs();
    edit(&scratch, ["promptfoo.json", "again.json"], r#""cached":false"#, r#""cached":true"#);
    edit(&scratch, ["again.json"; 2], r#""evalId":""#, r#""evalId":"later"#);
    scratch.run("run promptfoo.json,again.json#provider=2").exits(3).says("--no-cache");
    assert!(
        scratch.json(&format!("compare again.json#provider=2 {GOOD}"), 0)["a"]["cost_usd"]
            .is_null()
    );
}

#[test]
fn half_an_emoji_does_not_spoil_a_log() {
    let scratch = with_logs();
    edit(&scratch, ["promptfoo.json"; 2], "Add the", r"NaN \\ud83d \ud83d\ude00 \ud83d");
    assert_eq!(run(&scratch, ROUGH), "1100tteeee11");
}

#[test]
fn reasoning_tokens_are_part_of_the_output_however_the_provider_counts_them() {
    let scratch = with_logs();
    for completion in [351, 1] {
        let usage = json!({"prompt": 9, "completion": completion, "total": 360, "completionDetails": {"reasoning": 350}});
        let row = json!({
            "testIdx": 0, "promptIdx": 0, "provider": {"id": "m"}, "prompt": {"raw": "2 + 5?"}, "testCase": {},
            "response": {"output": "7", "tokenUsage": usage}, "success": true,
        });
        scratch
            .write("log.jsonl", &row.to_string())
            .run(&format!("run log.jsonl --record {completion}"))
            .exits(0);
        let meta: Value =
            serde_json::from_str(&scratch.read(&format!("{completion}/log-r1.json.meta.json")))
                .unwrap();
        assert_eq!(meta["tasks"][0]["usage"], json!({"input": 9, "output": 351, "reasoning": 350}));
    }
}

#[test]
fn a_test_with_no_assertion_or_a_broken_one_gives_no_grade() {
    let (scratch, threw) = (with_logs(), "Custom function threw error: x\nStack Trace: ");
    let mut log: Value = serde_json::from_str(&scratch.read("judged.json")).unwrap();
    for (reason, marks) in [
        ("No assertions".to_owned(), "??"),
        (format!("{threw}ReferenceError: x"), "??"),
        (format!("{threw}SyntaxError: not JSON"), "?0"),
    ] {
        log["results"]["results"][0]["gradingResult"] = json!({"reason": reason});
        assert_eq!(run(scratch.write("log.json", &log.to_string()), "log.json"), marks);
    }
}

#[test]
fn runs_of_a_provider_with_other_settings_are_no_repetitions() {
    let scratch = with_logs();
    let mut log: Value = serde_json::from_str(&scratch.read("promptfoo.json")).unwrap();
    for (name, temperature) in [("a", 0), ("b", 0), ("c", 1)] {
        let config = json!({"temperature": temperature, "seed": name, "apiKey": name.repeat(30)});
        let providers = json!(["openai:chat:good", {"id": "openai:chat:rough", "config": config}]);
        (log["evalId"], log["config"]) = (name.into(), json!({"providers": providers}));
        scratch.write(&format!("{name}.json"), &log.to_string());
    }
    scratch.run("run a.json,b.json#provider=2").says("of 12 passed");
    scratch.run("run a.json,c.json#provider=1#prompt=1").exits(0);
    let refused = scratch.run("run a.json,c.json#provider=2").exits(3);
    refused.says(r#"`provider_config` is {"temperature":0} in one file and {"temperature":1}"#);
}
