//! Hard replies, model-written and model-labelled, many after faults reported in other graders.
//!
//! In `cases/*.txt`, a line that starts with `{` sets the task. Each other line is a verdict (`+`
//! passes, `-` is wrong, `?` is no answer), the key, ` | ` and the reply, in which `⏎` is a line
//! break.

use pi_eval_grader::{Place, Response};
use serde_json::Value;

use crate::{assert_proves_itself, grade};

fn check(cases: &str) {
    let (mut task, mut faults) = (Value::Null, Vec::new());
    for line in cases.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        if line.starts_with('{') {
            task = serde_json::from_str(line).unwrap();
            continue;
        }
        let (verdict, rest) = line.split_at(1);
        let (key, reply) = rest.split_once(" | ").unwrap();
        if !key.trim().is_empty() {
            task["expected"] = key.trim().into();
        }
        assert_proves_itself(&task);
        let grade = grade(&task, &reply.replace('⏎', "\n"));
        if grade.passed != (verdict == "+") || verdict == "?" && !grade.no_answer {
            faults.push(format!("{line}\n    {}", grade.detail));
        }
    }
    assert!(faults.is_empty(), "{} misgraded:\n{}", faults.len(), faults.join("\n"));
}

#[test]
fn number() {
    check(include_str!("cases/number.txt"));
}

#[test]
fn text() {
    check(include_str!("cases/text.txt"));
}

#[test]
fn question() {
    check(include_str!("cases/question.txt"));
}

#[test]
fn an_explanation_has_every_candidate_and_the_same_grade() {
    let task = serde_json::json!({"grader": "number", "expected": 8, "prompt": "How many legs have 2 cats?"});
    let (grader, reply) =
        (crate::build(&task).unwrap(), Response::text("With 2 cats there are 8 legs."));
    let (grade, explanation) = grader.explain(&reply).unwrap();
    assert_eq!(grade, grader.grade(&reply).unwrap());
    let [given, answer] = &explanation.candidates[..] else { panic!("{explanation:?}") };
    assert!(given.features.contains(&(-4, "only repeated from the question")), "{given:?}");
    assert!(answer.text == "8" && answer.weight > given.weight);
    assert_eq!(explanation.place, Some(Place::Prose));
}

#[test]
fn a_long_prompt_is_read_by_its_last_question() {
    let passage = "Ada Quill founded the mill in millions of small steps. ".repeat(40);
    let task = serde_json::json!({"grader": "exact", "expected": "Ada Quill", "prompt": passage + "Who founded it?"});
    assert!(grade(&task, "The mill owes its start to Ada Quill in the main.").passed);
}

#[test]
fn choice() {
    check(include_str!("cases/choice.txt"));
}

#[test]
fn math() {
    check(include_str!("cases/math.txt"));
}

#[test]
fn stance() {
    check(include_str!("cases/stance.txt"));
}

#[test]
fn structure() {
    check(include_str!("cases/structure.txt"));
    check(include_str!("cases/literal.txt"));
}
