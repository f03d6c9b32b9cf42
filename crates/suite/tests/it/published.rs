//! The suites and replies that the original pi-eval published.

use std::path::PathBuf;

use pi_eval_suite::{Answers, LoadOptions, Severity, Suite, validate};

#[test]
#[ignore = "needs PI_EVAL_SHARED"]
fn the_original_suites_load_unchanged_with_no_error() {
    let runs = PathBuf::from(std::env::var_os("PI_EVAL_SHARED").expect("set PI_EVAL_SHARED"))
        .join("data/published-runs");
    for (name, tasks) in
        [("100-full", 100), ("100-lastline", 100), ("159", 159), ("159-cents", 159)]
    {
        let suite = Suite::load(
            &runs.join(format!("suites/combined-{name}.json")),
            &LoadOptions::default(),
        )
        .unwrap();
        assert_eq!(suite.tasks.len(), tasks);
        let problems = validate(&suite);
        assert_eq!(problems.iter().find(|problem| problem.severity == Severity::Error), None);
        let admits_a_cent = problems.iter().any(|problem| {
            problem.code == "tolerance"
                && problem.task.as_deref() == Some("excluded-merchandise-subtotal-shipping")
        });
        assert_eq!(admits_a_cent, name == "159");
    }
    assert_eq!(Answers::load(&runs.join("replies/haiku-r1.json")).unwrap().len(), 159);
}
