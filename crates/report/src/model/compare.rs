//! The result of a comparison.

use pi_eval_stats::{Comparison, Reason, Standing};
use serde::{Serialize, Serializer};

use super::{Advice, Collection, GateOutcome, SideSummary, SuspectKey, TaskDetail, gate};
use crate::Status;

/// One or more configs, each compared with the first.
#[derive(Debug, Clone)]
pub struct CompareReport {
    /// One for each config after the first. Never empty.
    pub pairs: Vec<Pair>,
    /// The gates that were asked for.
    pub gates: Vec<GateOutcome>,
    /// Whether the rule was chosen on the command line, possibly after seeing the data.
    pub exploratory: bool,
    /// Keys that every config misses in the same way.
    pub suspect_keys: Vec<SuspectKey>,
    /// How the replies were come by.
    pub collection: Collection,
    /// Each task, in the suite's order. Empty at [`Depth::Summary`](crate::Depth::Summary).
    pub detail: Vec<TaskDetail>,
}

/// The first config, A, against another, B.
#[derive(Debug, Clone, Serialize)]
pub struct Pair {
    /// The verdict and its statistics.
    #[serde(flatten)]
    pub comparison: Comparison,
    /// A's cost for a reply over B's.
    pub cost_ratio: Option<f64>,
    /// The first config.
    pub a: SideSummary,
    /// The other.
    pub b: SideSummary,
    /// The tasks that were won or lost.
    pub flipped: Vec<Flip>,
    /// The tasks that the rule discards.
    pub unstable_tasks: Vec<String>,
    /// Those of them on which the mean scores differ, widest gap first. Empty unless they helped to decide.
    pub leaning: Vec<Lean>,
    /// A breakdown that describes and proves nothing. Empty unless there are several categories.
    pub categories: Vec<Category>,
    /// What would settle an open question.
    pub advice: Option<Advice>,
}

/// A task that one side won.
#[derive(Debug, Clone, Serialize)]
pub struct Flip {
    /// The task.
    pub id: String,
    /// `win` if A won it, `loss` if B did.
    pub standing: Standing,
    /// Its key, if it has one.
    pub expected: Option<String>,
    /// What A answered, by repetition; `None` where there is no grade.
    pub a: Vec<Option<String>>,
    /// What B answered.
    pub b: Vec<Option<String>>,
}

/// An unstable task on which one side has the higher mean score.
#[derive(Debug, Clone, Serialize)]
pub struct Lean {
    /// The task.
    pub id: String,
    /// A's mean score.
    pub a: f64,
    /// B's mean score.
    pub b: f64,
}

/// The figures for the tasks of one category.
#[derive(Debug, Clone, Serialize)]
pub struct Category {
    /// Its name.
    pub name: String,
    /// Its tasks that were read.
    pub tasks: usize,
    /// Those that A won.
    pub wins: usize,
    /// Those that A lost.
    pub losses: usize,
    /// A's pass rate.
    pub a: Option<f64>,
    /// B's pass rate.
    pub b: Option<f64>,
}

impl CompareReport {
    pub(crate) fn exit_status(&self) -> Status {
        let open = |pair: &Pair| pair.comparison.reason == Some(Reason::MissingReplies);
        if self.gates.is_empty() && self.pairs.iter().any(open) {
            return Status::Incomplete;
        }
        gate::status(&self.gates, self.collection.stopped.is_some())
    }
}

/// The first pair's fields stand at the top, where a script that compares two configs expects them.
impl Serialize for CompareReport {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Json<'a> {
            #[serde(flatten)]
            first: Option<&'a Pair>,
            #[serde(skip_serializing_if = "Option::is_none")]
            comparisons: Option<&'a [Pair]>,
            requirements: &'a [GateOutcome],
            exploratory: bool,
            suspect_keys: &'a [SuspectKey],
            #[serde(flatten)]
            collection: &'a Collection,
        }
        let json = Json {
            first: self.pairs.first(),
            comparisons: (self.pairs.len() > 1).then_some(&self.pairs),
            requirements: &self.gates,
            exploratory: self.exploratory,
            suspect_keys: &self.suspect_keys,
            collection: &self.collection,
        };
        json.serialize(serializer)
    }
}
