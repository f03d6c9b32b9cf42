//! What goes into the machine, and what comes out.

use serde::{Deserialize, Serialize};

use crate::finding::Entry;

/// What the machine knows of a change.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shape {
    /// Lines added and removed.
    pub lines: usize,
    /// Paths touched; a rename touches two.
    pub paths: usize,
    /// Whether a path is risky.
    pub risky: bool,
    /// Whether its lines do not tell its size, as with a binary or a new rule to ignore files.
    pub uncounted: bool,
    /// Tells this change from any other.
    pub digest: String,
}

/// Something that the machine is told.
#[derive(Debug, Clone)]
pub enum Input {
    /// The author wants to stop, with this change.
    Stop(Shape),
    /// The checks passed, and left this change.
    ChecksPassed(Shape),
    /// A check failed, with this output.
    ChecksFailed(String),
    /// The reviewer's findings; none means that it converged.
    Reviewed(Vec<Entry>),
    /// The matcher's pairs of a new and an earlier id.
    Matched(Vec<(String, String)>),
    /// Whether the judge upheld the finding.
    Ruled(bool),
    /// The sweep's findings; none means that it was clean.
    Swept(Vec<Entry>),
    /// The step could not be taken, for this reason.
    Broke(String),
}

/// What must happen next. No step carries the author's responses.
#[derive(Debug, Clone, PartialEq)]
pub enum Step {
    /// Run the checks.
    Check,
    /// Ask the reviewer.
    Review,
    /// Ask the matcher which of the `new` entries reword `earlier` ones.
    Match {
        /// This round's entries that have no known name.
        new: Vec<Entry>,
        /// Earlier findings in the same files.
        earlier: Vec<Entry>,
    },
    /// Ask the judge about this finding.
    Judge(Entry),
    /// Ask a fresh instance for a sweep.
    Sweep,
    /// Answer the host.
    Decided(Decision),
}

/// How a stop is answered.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    /// The change is too small to review. The loop stays armed.
    Skipped,
    /// Blocked: findings are open.
    Findings,
    /// Blocked: a check failed, with this output.
    ChecksFailed(String),
    /// Blocked once, so that the design questions are put to the user.
    Ask,
    /// The user has yet to answer.
    Waiting,
    /// No review could be had, for this reason.
    NotReviewed(String),
    /// The reviewer found nothing, and nor did the sweep, if one was due.
    Converged,
    /// The loop ended with no convergence, for this reason.
    NotConverged(String),
    /// The loop was called off.
    Cancelled,
}
