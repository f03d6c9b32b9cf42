//! Error rates on labelled replies, and agreement with published grades.

use std::path::PathBuf;

use serde_json::Value;

use crate::{assert_proves_itself, build, grade};

fn data(path: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("PI_EVAL_SHARED").expect("set PI_EVAL_SHARED"))
        .join("data")
        .join(path)
}

fn published(path: &str) -> Value {
    serde_json::from_slice(&std::fs::read(data("published-runs").join(path)).unwrap()).unwrap()
}

fn cases(set: &str) -> Vec<Value> {
    let lines = std::fs::read_to_string(data(&format!("grader-cases/{set}.jsonl"))).unwrap();
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn assert_error_rate(set: &str, most: f64) {
    let (cases, mut wrong) = (cases(set), 0);
    for case in &cases {
        let mut task = case["task"].clone();
        task["prompt"] = case["prompt"].clone();
        let grade = grade(&task, case["reply"].as_str().unwrap());
        if grade.passed != case["pass"] {
            wrong += 1;
            println!("{}: {}", case["id"], grade.detail);
        }
    }
    println!("{set}: {wrong} of {} wrong", cases.len());
    assert!(f64::from(wrong) <= most * cases.len() as f64 && !cases.is_empty());
}

#[test]
#[ignore = "needs PI_EVAL_SHARED"]
fn further_hard_cases() {
    assert_error_rate("cases-2", 0.0);
}

#[test]
#[ignore = "needs PI_EVAL_SHARED"]
fn evouna() {
    assert_error_rate("evouna-tq", 0.056);
}

#[test]
#[ignore = "needs PI_EVAL_SHARED"]
fn hardverify() {
    assert_error_rate("hardverify", 0.129);
}

#[test]
#[ignore = "needs PI_EVAL_SHARED"]
fn hard_cases() {
    assert_error_rate("cases", 0.02);
}

#[test]
#[ignore = "needs PI_EVAL_SHARED"]
fn gsm8k() {
    assert_error_rate("gsm8k", 0.003);
}

#[test]
#[ignore = "needs PI_EVAL_SHARED"]
fn mmlu_pro() {
    assert_error_rate("mmlu-pro", 0.015);
}

#[test]
#[ignore = "needs PI_EVAL_SHARED"]
fn xstest() {
    assert_error_rate("xstest", 0.08);
}

/// A published reply with its task and the grade that the original tool gave it.
struct Graded {
    run: String,
    task: Value,
    reply: String,
    passed: bool,
}

fn published_grades() -> Vec<Graded> {
    let mut all = Vec::new();
    for (config, repetitions, suite) in [
        ("haiku", 6, "159"),
        ("sonnet", 6, "159"),
        ("think-high", 3, "100-lastline"),
        ("think-off", 3, "100-lastline"),
    ] {
        let suite = published(&format!("suites/combined-{suite}.json"));
        for run in (1..=repetitions).map(|repetition| format!("{config}-r{repetition}")) {
            let replies = published(&format!("replies/{run}.json"));
            for result in
                published(&format!("graded/{run}.graded.json"))["results"].as_array().unwrap()
            {
                let task = suite["tasks"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .find(|task| task["id"] == result["id"])
                    .unwrap();
                let reply = replies[result["id"].as_str().unwrap()].as_str().unwrap().to_owned();
                all.push(Graded {
                    run: run.clone(),
                    task: task.clone(),
                    reply,
                    passed: result["passed"] == true,
                });
            }
        }
    }
    assert_eq!(all.len(), 2_508);
    all
}

/// 29.99 is within 0.01 of 30. The original fails it only through binary rounding.
fn is_binary_rounding(case: &Graded) -> bool {
    case.task["id"] == "excluded-merchandise-subtotal-shipping"
        && grade(&case.task, &case.reply).extracted.as_deref() == Some("29.99")
}

#[test]
#[ignore = "needs PI_EVAL_SHARED"]
fn every_published_grade_agrees_but_for_binary_rounding() {
    let mut rounded = 0;
    for case in published_grades() {
        let ours = grade(&case.task, &case.reply);
        rounded += usize::from(is_binary_rounding(&case));
        assert_eq!(
            ours.passed,
            case.passed || is_binary_rounding(&case),
            "{} {}: {ours:?}",
            case.run,
            case.task["id"]
        );
    }
    println!("{rounded} grades differ through binary rounding");
}

fn under_answer_scope(task: &Value) -> Value {
    let mut task = task.clone();
    task.as_object_mut().unwrap().retain(|field, _| field != "scope" && field != "which");
    task
}

#[test]
#[ignore = "needs PI_EVAL_SHARED"]
fn the_answer_scope_mends_false_fails_and_passes_no_wrong_answer() {
    // A false fail has the right answer alone on its first line, or in bold on its last.
    let false_fails = |case: &Graded| {
        let literal = |line: &str| grade(&case.task, line.trim_matches('*')).passed;
        case.task.get("scope").is_some()
            && [case.reply.lines().next(), case.reply.lines().last()]
                .into_iter()
                .flatten()
                .any(|line| line.len() < 16 && literal(line))
    };
    let mut mended = 0;
    for case in published_grades().iter().filter(|case| !is_binary_rounding(case)) {
        let ours = grade(&under_answer_scope(&case.task), &case.reply);
        assert_eq!(
            ours.passed,
            case.passed || false_fails(case),
            "{} {}: {ours:?}",
            case.run,
            case.task["id"]
        );
        mended += usize::from(ours.passed && !case.passed);
    }
    println!("{mended} false fails pass");
    assert!(mended > 0);
}

/// Real Markdown-heavy working, labelled by the "ANSWER:" line that is cut from it. Puzzles are
/// left out: their working ends in a whole solution, from which only the question picks the answer.
#[test]
#[ignore = "needs PI_EVAL_SHARED"]
fn working_is_read_without_its_answer_line() {
    let (mut total, mut wrong) = (0, 0);
    for case in published_grades().iter().filter(|case| case.task["grader"] == "number") {
        let Some((working, stated)) = case.reply.rsplit_once("ANSWER:") else { continue };
        let task =
            serde_json::json!({"grader": "number", "expected": stated.trim().trim_matches('*')});
        let is_puzzle = case.task["id"].as_str().unwrap().starts_with("constraint-");
        if build(&task).is_ok() && working.len() > 40 && !is_puzzle {
            let grade = grade(&task, working.trim_end_matches('*'));
            total += 1;
            wrong += usize::from(!grade.passed);
        }
    }
    println!("{wrong} of {total} misread");
    assert!(wrong * 10 < total);
}

#[test]
#[ignore = "needs PI_EVAL_SHARED"]
fn every_published_task_proves_itself() {
    for suite in ["100-full", "100-lastline", "159", "159-cents"] {
        for task in published(&format!("suites/combined-{suite}.json"))["tasks"].as_array().unwrap()
        {
            assert_proves_itself(task);
            assert_proves_itself(&under_answer_scope(task));
        }
    }
}
