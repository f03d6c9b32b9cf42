//! Where a loop stands, in a word, and the exit status that follows.

use pi_eval_core::Status;
use pi_eval_report::words::count;
use serde::Serialize;

use crate::machine::Decision;
use crate::message::size;
use crate::state::State;

/// Where a loop stands, in a word.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    /// No loop was started.
    #[default]
    None,
    /// A plan is made, and its work has not begun.
    Planned,
    /// The next stop will be reviewed.
    Armed,
    /// A hook is at work.
    Reviewing,
    /// The author was sent back.
    Blocked,
    /// Design questions wait for the user.
    Waiting,
    /// The change is too small to review.
    Skipped,
    /// The reviewer found nothing in the change as it is now.
    Converged,
    /// The files have changed since the reviewer converged.
    Stale,
    /// The loop ended with no convergence.
    NotConverged,
    /// The reviewer or the hook failed.
    NotReviewed,
    /// The loop was called off.
    Cancelled,
    /// The loop's files were changed by something else.
    Tampered,
}

impl Stage {
    /// What the state alone says, and why.
    pub(crate) fn recorded(state: &State) -> (Self, Option<String>) {
        let machine = &state.review.machine;
        let open = machine.open().count();
        match machine.decision() {
            _ if state.stopping.is_some() && state.is_armed() => (Self::Reviewing, None),
            None if !state.is_armed() => (Self::Planned, None),
            Some(Decision::Findings) if open > 0 => {
                (Self::Blocked, Some(format!("{} to answer", count(open, "finding"))))
            }
            Some(Decision::ChecksFailed(output)) => (Self::Blocked, Some(output.clone())),
            Some(Decision::Ask | Decision::Waiting) if machine.questions().next().is_some() => {
                (Self::Waiting, Some("answer with `pi-eval review answer ID \"...\"`".into()))
            }
            None | Some(Decision::Findings | Decision::Ask | Decision::Waiting) => {
                (Self::Armed, None)
            }
            Some(Decision::Skipped) => (Self::Skipped, Some(size(machine))),
            Some(Decision::NotReviewed(why)) => (Self::NotReviewed, Some(why.clone())),
            Some(Decision::NotConverged(why)) => (Self::NotConverged, Some(why.clone())),
            Some(Decision::Converged) => (Self::Converged, None),
            Some(Decision::Cancelled) => (Self::Cancelled, None),
        }
    }

    pub(crate) fn words(self) -> (&'static str, Status) {
        match self {
            Self::None => ("no review was started here", Status::Failed),
            Self::Planned => ("planned", Status::Incomplete),
            Self::Armed => ("armed: the next stop is reviewed", Status::Incomplete),
            Self::Reviewing => ("reviewing", Status::Incomplete),
            Self::Blocked => ("blocked", Status::Incomplete),
            Self::Waiting => ("waiting for the user", Status::Incomplete),
            Self::Skipped => ("skipped", Status::Done),
            Self::Converged => ("converged", Status::Done),
            Self::Stale => ("stale", Status::Failed),
            Self::NotConverged => ("not converged", Status::Failed),
            Self::NotReviewed => ("not reviewed", Status::Failed),
            Self::Cancelled => ("cancelled", Status::Failed),
            Self::Tampered => ("tampered with, so not reviewed", Status::Refused),
        }
    }
}
