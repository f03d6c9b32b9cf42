//! Stored runs over time.

use jiff::Timestamp;
use pi_eval_core::evidence::Difference;
use pi_eval_stats::{Reason, Verdict};
use rust_decimal::Decimal;
use serde::Serialize;

use super::SuiteSummary;

/// The result of `history`.
#[derive(Debug, Clone, Serialize)]
pub struct HistoryReport {
    /// The suite as it is today, which grades every run.
    pub suite: SuiteSummary,
    /// Oldest first.
    pub runs: Vec<PastRun>,
    /// The latest run against the first that leads to it, if others lie between.
    pub since_first: Option<Step>,
    /// Tasks that a config once passed and now fails, the most recent first.
    pub started_to_fail: Vec<NewFailure>,
    /// The runs that have no reply to any of the suite's prompts, and are left out.
    pub left_out: usize,
    /// What could not be read.
    pub damage: Vec<String>,
}

/// A run, on the tasks that it shares with today's suite.
#[derive(Debug, Clone, Serialize)]
pub struct PastRun {
    /// The id that names it.
    pub id: String,
    /// The name that its config had.
    pub name: String,
    /// When it began.
    pub date: Timestamp,
    /// The suite's tasks that it was asked.
    pub tasks: usize,
    /// The prompts that it answered and the suite lacks.
    pub other_prompts: usize,
    /// Whether it was run on other tasks than exactly today's.
    pub suite_changed: bool,
    /// Its whole repetitions.
    pub reps: usize,
    /// Its replies that have no grade.
    pub missing: usize,
    /// The mean over tasks of the share of graded replies that passed.
    pub pass_rate: Option<f64>,
    /// Its 95% interval.
    pub interval: Option<[f64; 2]>,
    /// The same mean for scores.
    pub mean_score: Option<f64>,
    /// What its replies cost when they were bought.
    pub cost_usd: Option<Decimal>,
    /// The mean cost of one.
    pub cost_per_reply_usd: Option<Decimal>,
    /// What differs from the run before: settings by name, `suite`, and other causes in words.
    pub changed: Vec<String>,
    /// The settings among those, each with its earlier value first.
    pub differences: Vec<Difference>,
    /// How it compares with the run before.
    pub since_previous: Option<Step>,
}

/// A run, A, against an earlier one, B, on the tasks that both were asked.
#[derive(Debug, Clone, Serialize)]
pub struct Step {
    /// The earlier run's place in the list.
    #[serde(skip)]
    pub from: usize,
    /// Its id.
    pub against: String,
    /// The tasks that they share.
    pub tasks: usize,
    /// The verdict. There is none if they share no task.
    pub verdict: Option<Verdict>,
    /// Why that is `cannot_tell`.
    pub reason: Option<Reason>,
    /// Their mean scores.
    pub means: Option<[f64; 2]>,
    /// The later one's minus the earlier one's.
    pub difference: Option<f64>,
    /// Its 95% interval.
    pub interval: Option<[f64; 2]>,
}

/// A task that fails most of its replies in every run since one in which it passed most.
#[derive(Debug, Clone, Serialize)]
pub struct NewFailure {
    /// The task.
    pub id: String,
    /// The config.
    pub name: String,
    /// The first of those runs.
    pub since: String,
    /// When that began.
    pub date: Timestamp,
    /// The replies that passed and that were graded, in the last run that passed it.
    pub before: [usize; 2],
    /// The same in the latest run.
    pub now: [usize; 2],
    /// Why it fails there.
    pub detail: String,
}
