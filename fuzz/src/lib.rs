//! What the grader targets share. Their input is a key, ` | ` and a reply, as in the grader's test cases.

use pi_eval_grader::{Grader, Response, Spec};
use serde_json::{Value, json};

/// The grader of a task, if the task is valid.
pub fn build(task: Value) -> Option<Grader> {
    let Value::Object(fields) = task else { return None };
    let mut spec = Spec::default();
    for (field, value) in fields {
        spec.set(&field, value).ok()?;
    }
    Grader::new(spec).ok()
}

/// Grades a reply and the grader's own examples.
pub fn exercise(grader: &Grader, reply: &str) {
    if let Ok(grade) = grader.grade(&Response::text(reply)) {
        assert!(!(grade.passed && grade.no_answer) && (0.0..=1.0).contains(&grade.score));
        assert!(grade.extracted.is_none_or(|text| text.chars().count() <= 201));
    }
    grader.key_equals(reply);
    let examples = grader.examples();
    for example in examples.gold.iter().chain(examples.decoys.first()) {
        let _ = grader.grade(&example.response());
    }
}

/// Runs the named grader with the input's key, or with `fallback` where that is not a valid one.
pub fn keyed(name: &str, fallback: &str, input: &str) {
    let (key, reply) = input.split_once(" | ").unwrap_or((fallback, input));
    let with = |key: &str| build(json!({"grader": name, "expected": key}));
    exercise(&with(key).or_else(|| with(fallback)).unwrap(), reply);
}
