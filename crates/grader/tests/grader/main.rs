//! Tests of the graders through their public interface.

mod cases;
mod constraints;
mod credit;
mod custom;
mod exact;
mod limits;
mod properties;
mod reference;
mod shared;
mod specs;

use pi_eval_grader::{FIELDS, Grade, Grader, Response, Spec, SpecError};
use serde_json::Value;

/// Builds the grader of a task, ignoring what is no grader's field, such as its prompt.
fn build(task: &Value) -> Result<Grader, SpecError> {
    let mut spec = Spec::default();
    for (field, value) in task.as_object().unwrap() {
        if FIELDS.iter().any(|known| known.name == field) {
            spec.set(field, value.clone())?;
        }
    }
    Ok(Grader::new(spec)?.with_question(task["prompt"].as_str().unwrap_or_default()))
}

fn grade(task: &Value, reply: &str) -> Grade {
    build(task)
        .unwrap_or_else(|error| panic!("{task}: {error}"))
        .grade(&Response::text(reply))
        .unwrap()
}

/// Checks that a grader passes its own gold answer and fails its own decoys.
fn assert_proves_itself(task: &Value) {
    let grader = build(task).unwrap();
    let examples = grader.examples();
    for (example, right) in examples
        .gold
        .iter()
        .map(|gold| (gold, true))
        .chain(examples.decoys.iter().map(|d| (d, false)))
    {
        assert_eq!(
            grader.grade(&example.response()).unwrap().passed,
            right,
            "{task} on {example:?}"
        );
    }
}

/// The same cases on every run.
fn seeded() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config {
        cases: 1_000,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}
