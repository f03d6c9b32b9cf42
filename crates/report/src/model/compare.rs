//! The result of a comparison.

use std::collections::BTreeMap;

use pi_eval_stats::{Amounts, Comparison, Rank, Reason, Standing};
use rust_decimal::Decimal;
use serde::{Serialize, Serializer};

use super::{Advice, Collection, GateOutcome, Lines, SideSummary, SuspectKey, TaskDetail, gate};
use crate::Status;

/// One or more configs, each compared with the first.
#[derive(Debug, Clone)]
pub struct CompareReport {
    /// One for each config after the first. Never empty.
    pub pairs: Vec<Pair>,
    /// All configs, best first. Empty unless there are three or more.
    pub ranking: Vec<Ranked>,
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
    /// Each reply, at [`Depth::Lines`](crate::Depth::Lines).
    pub lines: Option<Lines>,
}

/// The first config, A, against another, B.
#[derive(Debug, Clone, Serialize)]
pub struct Pair {
    /// The verdict and its statistics.
    #[serde(flatten)]
    pub comparison: Comparison,
    /// A's cost for a reply over B's.
    pub cost_ratio: Option<f64>,
    /// What a reply takes on each side, over the tasks for which both sides report it.
    pub usage: BTreeMap<Measure, Amounts>,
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

/// Something that a reply uses up.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    /// Dollars.
    CostUsd,
    /// Input tokens, cached or not.
    InputTokens,
    /// Output tokens, reasoning included.
    OutputTokens,
    /// Calls of the model.
    Turns,
    /// Calls of tools.
    ToolCalls,
    /// Milliseconds.
    LatencyMs,
}

/// A config among three or more.
#[derive(Debug, Clone, Serialize)]
pub struct Ranked {
    /// Its place in the order given, from 0.
    #[serde(skip)]
    pub side: usize,
    /// Its name.
    pub name: String,
    /// The mean over tasks of its mean score.
    pub mean_score: Option<f64>,
    /// What its replies cost.
    pub cost_usd: Option<Decimal>,
    /// The mean cost of one.
    pub cost_per_reply_usd: Option<Decimal>,
    /// No other is shown to be better. Those of which this is true hold the best one 95% of the time.
    pub could_be_best: bool,
    /// The most by which it may truly be behind the best one, with the same confidence.
    pub behind_at_most: f64,
    /// Whether it costs least of those that could be best. None does, unless all their costs are known.
    pub cheapest: bool,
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
    /// Each config's figures, in the order given. After an early stop, the first's are those of its longest pair.
    pub fn sides(&self) -> Vec<&SideSummary> {
        let first = self.pairs.iter().rev().map(|pair| &pair.a).max_by_key(|first| first.graded);
        first.into_iter().chain(self.pairs.iter().map(|pair| &pair.b)).collect()
    }

    /// Adds the ranking, from each config's rank in the order given.
    #[must_use]
    pub fn ranked(self, ranks: &[Rank]) -> Self {
        let ranked = |(side, (summary, rank)): (usize, (&SideSummary, &Rank))| Ranked {
            side,
            name: summary.name.clone(),
            mean_score: summary.mean_score,
            cost_usd: summary.cost_usd,
            cost_per_reply_usd: summary.cost_per_reply_usd,
            could_be_best: rank.could_be_best,
            behind_at_most: rank.behind_at_most,
            cheapest: false,
        };
        let mut ranking =
            Vec::from_iter(self.sides().into_iter().zip(ranks).enumerate().map(ranked));
        ranking
            .sort_by(|a, b| b.mean_score.unwrap_or(-1.0).total_cmp(&a.mean_score.unwrap_or(-1.0)));
        // An unknown cost sorts first, and then none is the cheapest.
        let contenders = ranking.iter_mut().filter(|it| it.could_be_best);
        if let Some(least) = contenders.min_by_key(|it| it.cost_per_reply_usd) {
            least.cheapest = least.cost_per_reply_usd.is_some();
        }
        Self { ranking, ..self }
    }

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
            #[serde(skip_serializing_if = "<[_]>::is_empty")]
            ranking: &'a [Ranked],
            requirements: &'a [GateOutcome],
            exploratory: bool,
            suspect_keys: &'a [SuspectKey],
            #[serde(flatten)]
            collection: &'a Collection,
        }
        let json = Json {
            first: self.pairs.first(),
            comparisons: (self.pairs.len() > 1).then_some(&self.pairs),
            ranking: &self.ranking,
            requirements: &self.gates,
            exploratory: self.exploratory,
            suspect_keys: &self.suspect_keys,
            collection: &self.collection,
        };
        json.serialize(serializer)
    }
}
