//! A problem or a refusal as a title and a message, for CI servers.

use pi_eval_core::evidence::Check;
use pi_eval_core::{Diagnostic, Refusal};

pub(crate) fn problem(problem: &Diagnostic) -> (String, String) {
    let task = problem.task.as_ref().map(|task| format!(": {task}")).unwrap_or_default();
    (format!("{}[{}]{task}", problem.severity.as_str(), problem.code), problem.to_string())
}

pub(crate) fn refusal(failed: &(String, Check)) -> (String, String) {
    let message = Refusal { failed: vec![failed.clone()] }.to_string();
    (format!("refused: {}", message.lines().next().unwrap_or_default()), message)
}
