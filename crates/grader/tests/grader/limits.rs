//! Huge and hostile replies get a grade or an error. The `speed` example times the same replies at
//! 10 MB.

use pi_eval_grader::Response;
use serde_json::json;

use crate::{build, grade};

include!("hostile.rs");

#[test]
fn hostile_replies_get_a_grade_of_bounded_size() {
    for task in TASKS {
        let grader = build(&task.parse().unwrap()).unwrap();
        for (name, reply) in hostile_replies(2_000) {
            if let Ok(grade) = grader.grade(&Response::text(&reply)) {
                assert!(
                    grade.detail.len() + grade.extracted.map_or(0, |text| text.len()) < 3_000,
                    "{task} on {name}"
                );
            }
        }
    }
}

#[test]
fn an_answer_is_found_anywhere_in_a_long_reply() {
    let filler = "Some 12 words of working go here.\n".repeat(10_000);
    for reply in [
        format!("{filler}42"),
        format!("42\n\n{filler}"),
        format!("{filler}The answer is 42.\n{filler}"),
    ] {
        assert!(grade(&json!({"grader": "number", "expected": 42}), &reply).passed);
    }
}

#[test]
fn a_runaway_pattern_is_an_error_and_a_plain_one_never_runs_away() {
    let reply = "a".repeat(40) + "!";
    let runaway = build(&json!({"grader": "regex", "pattern": r"^(a|a?)+\1(?=b)$"})).unwrap();
    assert!(runaway.grade(&Response::text(&reply)).unwrap_err().message.contains("given up"));
    assert!(!grade(&json!({"grader": "regex", "pattern": "^(a+)+$"}), &reply).passed);
    let long = "word ".repeat(1_000) + "42";
    assert!(grade(&json!({"grader": "regex", "pattern": r"(?<!\d)42"}), &long).passed);
}

#[test]
fn a_search_that_was_given_up_never_answers_for_a_later_one() {
    let grader = build(&json!({"grader": "regex", "pattern": r"(?=.*z)a(?!.*y)b"})).unwrap();
    let slow = "a".repeat(60_000) + "z";
    assert!(grader.grade(&Response::text(&slow)).unwrap_err().message.contains("given up"));
    for (end, passes) in [("abz", true), ("z", false)] {
        let reply = format!("{end}{}", "-".repeat(2_001));
        assert_eq!(grader.grade(&Response::text(&reply)).unwrap().passed, passes);
    }
}

#[test]
fn a_search_that_scans_often_and_never_backtracks_is_given_up_by_its_steps() {
    let grader = build(&json!({"grader": "regex", "pattern": r"^(?:(?=.*z).)*y"})).unwrap();
    let error = grader.grade(&Response::text(&("a".repeat(500_000) + "z"))).unwrap_err();
    assert!(error.message.contains("no result in 319 steps"), "{error}");
}

#[test]
fn usual_look_around_is_graded_on_a_long_reply() {
    let working = "Some 12 words of working go here.\n";
    for (pattern, lines) in [
        (r"(?<!\d)4\d+(?!\d)", 3_000),
        (r"^(?=.*words)(?=.*42)", 3_000),
        (r"^(?:(?!sorry).)*42$", 3_000),
        (r"\b(\w+), \1\b", 3_000),
        (r"(?<!\d)42(?!.*\d)", 600),
    ] {
        let (task, reply) = (json!({"grader": "regex", "pattern": pattern}), working.repeat(lines));
        assert!(!grade(&task, &reply).passed, "{pattern}");
        assert!(grade(&task, &(reply + "So, so 42")).passed, "{pattern}");
    }
}

#[test]
fn any_gives_up_on_too_many_numbers() {
    let grader = build(&json!({"grader": "number", "expected": 2, "which": "any"})).unwrap();
    assert!(grader.grade(&Response::text(&"1; ".repeat(30_000))).is_err());
}
