//! Exit codes.

/// How a command ended. The number is the exit code.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// Done. For a comparison with no gate, any verdict.
    Done = 0,
    /// A check failed: a task's proof, a grade, a gate or a prediction.
    Failed = 1,
    /// Bad usage or unreadable input.
    BadInput = 2,
    /// The run would not be what its label says.
    Refused = 3,
    /// Replies are missing, and they matter.
    Incomplete = 4,
    /// A gate was asked for, and the data cannot decide it.
    Undecided = 5,
}
