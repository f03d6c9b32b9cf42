//! Inspect's logs.

use std::fs;

use serde_json::{Value, json};

use crate::support::Scratch;
use crate::{edit, run, tally, with_logs, without};

#[test]
fn errors_cuts_and_limits_are_missing_though_inspect_scored_them() {
    let scratch = with_logs();
    for how in ["#scorer=match", " --suite sums.jsonl"] {
        assert_eq!(run(&scratch, &format!("rough.eval{how}")), "1100tt__ee11");
        assert_eq!(run(&scratch, &format!("rough.json{how}")), "10t_e1");
        // This one has no header.json, as when Inspect is killed.
        assert_eq!(run(&scratch, &format!("limit.eval{how}")), "111zzz");
    }
}

#[test]
fn a_sample_that_was_logged_again_replaces_the_first() {
    assert_eq!(run(&with_logs(), "good.eval#scorer=match"), "111111111111");
}

#[test]
fn a_planned_sample_that_never_ran_is_missing() {
    let scratch = with_logs();
    without(&scratch, ["rough.json", "short.json"], &[r#"{"id":"t0""#]);
    assert_eq!(run(&scratch, "short.json#scorer=match"), "-0t_e1");
}

#[test]
fn one_of_several_scorers_must_be_chosen() {
    let scratch = with_logs();
    scratch.run("compare good.eval rough.eval").exits(2).matches("import_several_scorers");
    scratch.run("run good.eval#scorer=nope").exits(2).says("1. match");
    scratch.run("run good.eval#metric=match").exits(2).says("#scorer=NAME");
    scratch.run("run good.eval#scorer=parts.length").exits(2).says("12 is not a score from 0 to 1");
    scratch
        .run("compare good.eval#scorer=match rough.eval#scorer=parts.sum")
        .exits(3)
        .says("one scorer");
    let comparison =
        scratch.json("compare good.eval#scorer=parts.sum rough.eval#scorer=parts.sum", 0);
    assert_eq!(tally(&comparison), [1, 0, 2]);
}

#[test]
fn one_scorer_with_other_options_is_another_scorer() {
    let scratch = with_logs();
    edit(&scratch, ["rough.json", "loose.json"], r#""numeric":true"#, r#""numeric":false"#);
    scratch.run("compare good.eval#scorer=1 loose.json#scorer=1").exits(3).says("numeric");
}

#[test]
fn partial_credit_is_kept_and_a_judge_that_failed_gives_no_grade() {
    let scratch = with_logs();
    assert!(scratch.read("rough.json").contains(":NaN"));
    assert_eq!(run(&scratch, "rough.json#scorer=judge"), "00t_e?");
    assert_eq!(scratch.json("run rough.json#scorer=judge", 4)["results"][0]["score"], 0.5);
    edit(&scratch, ["rough.json", "odd.json"], r#""value":"P""#, r#""value":"fair""#);
    scratch.run("run odd.json#scorer=judge").exits(2).says("\"fair\" is not a score");
}

#[test]
fn tokens_and_costs_carry_over() {
    let scratch = with_logs();
    edit(
        &scratch,
        ["rough.json", "paid.json"],
        r#""total_tokens""#,
        r#""total_cost":0.1,"total_tokens""#,
    );
    let comparison = scratch.json("compare paid.json#scorer=1 good.eval#scorer=1", 0);
    assert_eq!(
        (&comparison["a"]["input_tokens"], &comparison["a"]["cost_usd"]),
        (&50.into(), &"0.5".into())
    );
    assert!(comparison["b"]["cost_usd"].is_null());
}

#[test]
fn an_archive_that_is_cut_or_too_large_is_an_error() {
    let scratch = with_logs();
    let whole = fs::read(scratch.path("rough.eval")).unwrap();
    fs::write(scratch.path("cut.eval"), &whole[..whole.len() / 2]).unwrap();
    scratch.run("run cut.eval").exits(2).says("cut.eval").says("cannot read it as an Inspect log");

    // The unpacked size stands 24 bytes into each entry of the archive's directory.
    let entries = whole.windows(4).enumerate().filter(|(_, bytes)| bytes == b"PK\x01\x02");
    let places = Vec::from_iter(entries.map(|(at, _)| at + 24));
    for (size, message) in
        [(600u32 << 20, "536870912 bytes"), (0xffff_fff0, "34359738368 bytes"), (9, "cannot read")]
    {
        let mut bytes = whole.clone();
        places.iter().for_each(|&at| bytes[at..at + 4].copy_from_slice(&size.to_le_bytes()));
        fs::write(scratch.path("false.eval"), bytes).unwrap();
        scratch.run("run false.eval").exits(2).says(message);
    }
}

#[test]
fn a_log_that_is_cut_or_has_no_samples_is_an_error() {
    let scratch = with_logs();
    scratch.write("cut.json", &scratch.read("rough.json")[..2500]);
    scratch.run("run cut.json").exits(2).says("cut.json:3");
    without(&scratch, ["rough.json", "bare.json"], &[r#"{"id":"t"#]);
    scratch.run("run bare.json").exits(2).says("no samples");
    edit(&scratch, ["rough.json", "long.json"], r#""epoch":1"#, r#""epoch":99999999"#);
    scratch.run("run long.json#scorer=1").exits(2).says("1000 repetitions");
}

#[test]
fn an_agents_tool_calls_are_graded_and_all_its_turns_are_counted() {
    let sample = |id: &str, error: Value| {
        let call = json!({"id": "c", "function": "add", "arguments": {"a": 1}});
        let messages = json!([
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "c", "error": error},
            {"role": "assistant"},
        ]);
        json!({
            "id": id, "epoch": 1, "input": [{"role": "user", "content": [{"type": "text", "text": id}]}],
            "messages": messages,
            "output": {"choices": [{"message": {"content": ""}}], "usage": {"total_cost": 1}},
            "model_usage": {"m": {"total_cost": 2}, "judge": {"total_cost": 40}},
        })
    };
    let samples = [sample("works", Value::Null), sample("fails", json!({"message": "no"}))];
    let task = |id| json!({"id": id, "prompt": id, "grader": "tool_call", "tool": "add", "arguments": {"a": 1}});
    let scratch = with_logs();
    scratch.write("agent.json", &json!({"eval": {"model": "m"}, "samples": samples}).to_string());
    scratch.write("tools.json", &json!([task("works"), task("fails")]).to_string());
    assert_eq!(run(&scratch, "agent.json --suite tools.json"), "10");
    scratch.run("run agent.json --suite tools.json").says("$4.0");
}

/// A log of two right replies, with this config, and these further fields in its second sample.
fn written(run: &str, config: Value, more: Value) -> String {
    let sample = |id: &str| {
        let output = json!({"choices": [{"message": {"content": "7"}}]});
        json!({"id": id, "epoch": 1, "input": id, "output": output, "scores": {"match": {"value": "C"}}})
    };
    let mut second = sample("b");
    second.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap_or_default());
    let eval = json!({"eval_id": run, "model": "vendor/large"});
    format!(
        r#"{{"samples": [{}, {second}], "plan": {{"config": {config}}}, "eval": {eval}}}"#,
        sample("a")
    )
}

#[test]
fn a_reply_from_a_fallback_model_is_missing_but_a_judges_fallback_changes_nothing() {
    let scratch = Scratch::new();
    let fallback = |model| json!({"model": model, "fallback_model": "small"});
    let output = json!({"choices": [{"message": {"content": "7"}}], "fallback": fallback("large")});
    for (more, marks) in [
        (json!({"output": output}), "1e"),
        (json!({"model_fallbacks": [fallback("large")]}), "1e"),
        (json!({"model_fallbacks": [fallback("judge")]}), "11"),
    ] {
        assert_eq!(
            run(scratch.write("log.json", &written("a", json!({}), more)), "log.json"),
            marks
        );
    }
}

#[test]
fn logs_whose_settings_differ_are_no_repetitions() {
    let scratch = Scratch::new();
    scratch.write("low.json", &written("a", json!({"effort": "low", "seed": 1}), json!({})));
    for (config, code, said) in [
        (json!({"effort": "high"}), 3, r#"`effort` is "low" in one file and "high" in another"#),
        (json!({}), 3, "and unset in another"),
        (json!({"effort": "low", "reasoning_tokens": 2048}), 3, "`reasoning_tokens` is unset"),
        (json!({"effort": "low", "seed": 2, "max_connections": 4}), 0, "effort low"),
    ] {
        scratch.write("other.json", &written("b", config, json!({})));
        scratch.run("run low.json,other.json").exits(code).says(said);
    }
}
