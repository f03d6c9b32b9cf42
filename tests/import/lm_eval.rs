//! lm-eval's samples.

use serde_json::json;

use crate::{edit, marks, run, tally, with_logs, without};

const GOOD: &str = "samples_good_1.jsonl";
const BLANK: &str = "samples_blank_2.jsonl";

#[test]
fn one_of_several_filters_must_be_chosen() {
    let scratch = with_logs();
    scratch.run(&format!("run {GOOD}")).exits(2).says("more than one filter: 1. answer; 2. raw");
    assert_eq!(run(&scratch, &format!("{GOOD}#filter=answer")), "111111");
    assert_eq!(run(&scratch, &format!("{GOOD}#filter=raw")), "000000");
    scratch.run(&format!("compare {GOOD}#filter=answer {BLANK}#filter=raw")).exits(3);
}

#[test]
fn a_suite_grades_every_repeat_and_an_empty_reply_is_missing() {
    let scratch = with_logs();
    assert_eq!(run(&scratch, &format!("{BLANK}#filter=1")), "100_11");
    assert_eq!(run(&scratch, &format!("{BLANK} --suite sums.jsonl")), "110000__1111");
    scratch.run(&format!("run {BLANK}#filter=1")).says("model blank");
}

#[test]
fn a_task_that_one_log_lacks_is_missing() {
    let scratch = with_logs();
    without(&scratch, [BLANK, "short.jsonl"], &["\"t1\""]);
    let comparison = scratch.json(&format!("compare {GOOD}#filter=1 short.jsonl#filter=1"), 0);
    assert_eq!(tally(&comparison), [1, 0, 3]);
    assert_eq!(comparison["b"]["missing"], json!({"absent": 1, "empty": 1}));
    without(&scratch, [GOOD, "partly.jsonl"], &[r#"["2000"],"filter":"answer""#]);
    assert_eq!(run(&scratch, "partly.jsonl#filter=answer"), "11111-");
}

#[test]
fn ranked_options_have_scores_and_no_replies() {
    let scratch = with_logs();
    let row = |id: usize| {
        let resps = json!([[["-1.5", "False"]], [["-0.2", "True"]]]);
        json!({"doc_id": id, "doc": {"q": id}, "target": "1", "resps": resps, "acc": id, "acc_norm": true, "f1": [1, 0]})
    };
    scratch.write("ranked.jsonl", &format!("{}\n{}\n", row(0), row(1)));
    scratch.run("run ranked.jsonl").exits(2).says("metric: 1. acc; 2. acc_norm\n");
    assert_eq!(run(&scratch, "ranked.jsonl#metric=acc"), "01");
    scratch.run("run ranked.jsonl --suite sums.jsonl").exits(2).says("likelihoods");
}

#[test]
fn files_that_would_mislead_are_errors() {
    let scratch = with_logs();
    scratch.run("run results_1.json").exits(2).says("--log_samples");
    scratch.write("both.jsonl", &(scratch.read(GOOD) + &scratch.read(BLANK)));
    scratch.run("run both.jsonl#filter=1").exits(2).says("twice");
    scratch.write("cut.jsonl", &(scratch.read(GOOD) + "{\"doc_id\": 7, \"d"));
    scratch.run("run cut.jsonl#filter=1").exits(2).says("cut.jsonl:13");
    edit(&scratch, ["results_1.json"; 2], r#""exact_match":true"#, r#""exact_match":false"#);
    scratch.run(&format!("run {GOOD}#filter=1")).exits(2).says("lower is better");
}

#[test]
fn the_files_of_several_benchmarks_are_pooled_and_those_of_one_are_repetitions() {
    let scratch = with_logs();
    for (name, from) in [("law_3", GOOD), ("law_4", BLANK), ("art_3", BLANK), ("art_4", BLANK)] {
        scratch.write(&format!("out/samples_{name}.jsonl"), &scratch.read(from));
    }
    let result = scratch.json("run out/samples_*_3.jsonl#filter=1", 4);
    assert_eq!((&*marks(&result), &result["results"][6]["id"]), ("100_11111111", &"law/t0".into()));
    assert_eq!(run(&scratch, "out/samples_*#filter=1"), "110000__11111110101_1111");
    let part =
        scratch.run("compare out/samples_*_3.jsonl#filter=1 out/samples_art_4.jsonl#filter=1");
    assert!(!part.stderr.contains("share 0") && part.stdout.contains("missing"), "{}", part.stderr);
    scratch.run("compare gone/samples_* out/samples_*").exits(2).says("no file matches");
}

#[test]
fn a_prompt_too_long_to_hold_is_shown_with_its_start_and_its_question() {
    let scratch = with_logs();
    let row = |id: usize, examples: usize| {
        let prompt = format!("Start. {}What is {id}?", "An example. ".repeat(examples));
        let arguments = json!({"gen_args_0": {"arg_0": prompt}});
        json!({"doc_id": id, "doc": {}, "arguments": arguments, "resps": [["1"]], "acc": 1})
    };
    scratch.write("long.jsonl", &format!("{}\n{}", row(0, 3_000_000), row(1, 1000)));
    let rows = scratch.run("run long.jsonl --format jsonl").exits(0).stdout;
    let (cut, whole) = rows.split_once('\n').unwrap();
    assert!(["Start. An", " […] ", "What is 0?"].iter().all(|part| cut.contains(part)));
    assert_eq!(whole.matches("An example.").count(), 1000);
}

#[test]
fn runs_with_other_model_arguments_are_no_repetitions() {
    let scratch = with_logs();
    for (date, arguments) in [(3, "revision=a,seed=1"), (4, "revision=a,seed=2"), (5, "revision=b")]
    {
        let totals = json!({"model_name": "m", "config": {"model_args": arguments}});
        scratch.write(&format!("results_{date}.json"), &totals.to_string());
        scratch.write(&format!("samples_art_{date}.jsonl"), &scratch.read(GOOD));
    }
    scratch.run("run samples_art_3.jsonl,samples_art_4.jsonl#filter=1").exits(0);
    scratch.run("run samples_art_*#filter=1").exits(3).says("`model_args` is");
}

#[test]
fn the_headline_is_the_rate_that_the_interval_is_about() {
    let scratch = with_logs();
    let row = |id: u8, reply: &str, acc: u8| json!({"doc_id": id, "doc": {}, "resps": [[reply]], "acc": acc});
    scratch.write("a.jsonl", &format!("{}\n{}", row(0, "x", 1), row(1, "x", 0)));
    scratch.write("b.jsonl", &format!("{}\n{}", row(0, "", 1), row(1, "y", 0)));
    scratch.run("run a.jsonl,b.jsonl").says("1 of 3 passed (50.0% if tasks count alike)");
}
