//! What became of the requirements of a CI job.

use pi_eval_stats::Decision;
use serde::Serialize;

use crate::Status;

/// What became of a requirement.
#[derive(Debug, Clone, Serialize)]
pub struct GateOutcome {
    /// What was required, in words.
    pub claim: String,
    /// What the data say.
    pub decision: Decision,
    /// What was found, in words.
    pub found: String,
    /// What to do about it, unless it passed.
    pub next: Option<String>,
}

/// The exit status of a gated command. A failure is final, while missing replies may still decide an open gate.
pub(super) fn status(gates: &[GateOutcome], was_stopped: bool) -> Status {
    let any = |decision| gates.iter().any(|gate| gate.decision == decision);
    if any(Decision::Refuted) {
        Status::Failed
    } else if was_stopped || any(Decision::MissingReplies) {
        Status::Incomplete
    } else if any(Decision::Undecided) {
        Status::Undecided
    } else {
        Status::Done
    }
}
