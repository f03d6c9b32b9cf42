//! Pre-registration: a plan is locked before its replies exist, then run once and checked by anyone.
//!
//! Two files stand beside `PLAN.toml`: `PLAN.lock`, and the log `PLAN.attempts.jsonl`.

mod analysis;
mod digest;
mod drift;
mod git;
mod inventory;
mod judge;
mod lock;
mod locking;
mod log;
mod place;
mod plan;
mod prediction;
mod replies;
mod report;
mod run;
mod study;
mod text;

use std::fmt::Display;

use pi_eval_core::Refusal;
use pi_eval_core::evidence::Check;

pub use self::analysis::Analysis;
pub use self::drift::Drift;
pub use self::git::Commit;
pub use self::lock::{Amended, Lock};
pub use self::locking::lock;
pub use self::prediction::Judged;
pub use self::prediction::Prediction;
pub use self::report::{AttemptSummary, LockReport, StudyReport};
pub use self::run::{check, run};
use crate::Error;

/// The version that locks and logs name as their writer.
const PI_EVAL: &str = env!("CARGO_PKG_VERSION");

/// A refusal over one part of the study in `plan`.
fn refuse(
    plan: &place::Place,
    part: &str,
    asked: impl Display,
    found: impl Display,
    remedy: impl Display,
) -> Error {
    let check = Check::mismatch(part, asked, found, remedy);
    Refusal::of(&plan.typed.display().to_string(), check).into()
}

/// The error for a file that the system will not read or write.
fn file_error<E: Display>(path: &std::path::Path) -> impl FnOnce(E) -> Error {
    move |error| {
        Error::usage(format!("{}: {error}", path.display()), "check the path and its permissions")
    }
}
