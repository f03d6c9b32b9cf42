//! The grades of one config.

use serde::Serialize;

use super::{Collection, GateOutcome, Graded, Lines, SideSummary, TaskDetail, Wavering, gate};
use crate::Status;

/// The result of `run` and of `grade`.
#[derive(Debug, Clone, Serialize)]
pub struct RunReport {
    /// Replies wanted: tasks times repetitions.
    pub n: usize,
    /// Those that passed.
    pub passed: usize,
    /// Those that failed.
    pub failed: usize,
    /// Those with no grade.
    pub missing: usize,
    /// Repetitions.
    pub reps: usize,
    /// The 95% interval for its pass rate on tasks like these. `grade` gives none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub interval: Option<[f64; 2]>,
    /// The config's figures.
    pub config: SideSummary,
    /// How the replies were come by. `None` for `grade`, which is handed them.
    #[serde(flatten)]
    pub collection: Option<Collection>,
    /// The gates that were asked for.
    #[serde(rename = "requirements", skip_serializing_if = "Vec::is_empty")]
    pub gates: Vec<GateOutcome>,
    /// The files that the replies were recorded to.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub recorded: Vec<String>,
    /// Each reply's grade, by task and then by repetition.
    pub results: Vec<Graded>,
    /// Each task, in the suite's order. Empty at [`Depth::Summary`](crate::Depth::Summary).
    #[serde(skip)]
    pub detail: Vec<TaskDetail>,
    /// Each reply, at [`Depth::Lines`](crate::Depth::Lines).
    #[serde(skip)]
    pub lines: Option<Lines>,
}

impl RunReport {
    /// Wrong answers are what `run` measures, but they fail `grade`, which is a check.
    pub(crate) fn exit_status(&self) -> Status {
        match (&self.collection, self.failed, self.missing) {
            (collection, ..) if !self.gates.is_empty() => gate::status(
                &self.gates,
                collection.as_ref().is_some_and(|it| it.stopped.is_some()),
            ),
            (None, 1.., _) => Status::Failed,
            (_, _, 1..) => Status::Incomplete,
            _ => Status::Done,
        }
    }
}

/// The result of collecting one shard.
#[derive(Debug, Clone, Serialize)]
pub struct ShardReport {
    /// The tasks in this shard.
    pub tasks: usize,
    /// Its replies that are still to be had, over all sides.
    pub missing: usize,
    /// Its grades, if there is only one side.
    #[serde(flatten)]
    pub grades: Option<ShardGrades>,
    /// How the replies were come by.
    #[serde(flatten)]
    pub collection: Collection,
}

/// The grades in one shard.
#[derive(Debug, Clone, Serialize)]
pub struct ShardGrades {
    /// Its tasks times the repetitions.
    pub n: usize,
    /// The replies that passed.
    pub passed: usize,
    /// Each reply's grade.
    pub results: Vec<Graded>,
}

/// The result of `noise`.
#[derive(Debug, Clone, Serialize)]
pub struct NoiseReport {
    /// The config's figures.
    #[serde(flatten)]
    pub config: SideSummary,
    /// The pass rate of each repetition.
    pub pass_rates: Vec<Option<f64>>,
    /// The tasks on which it disagrees with itself.
    pub unstable: Vec<Wavering>,
    /// How the replies were come by.
    #[serde(flatten)]
    pub collection: Collection,
}
