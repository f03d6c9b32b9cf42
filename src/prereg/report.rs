//! The results of `prereg lock`, `run` and `check`.

use jiff::Timestamp;
use pi_eval_report::{CompareReport, Status};
use serde::Serialize;

use super::log::{Attempt, Log};
use super::{Analysis, Commit, Drift, Judged, Lock};

/// The result of `prereg lock`.
#[derive(Debug, Clone, Serialize)]
pub struct LockReport {
    /// The lock's file.
    pub file: String,
    /// False if the plan was already locked as it stands.
    pub is_new: bool,
    /// The commit that holds the lock, if one does yet.
    pub commit: Option<Commit>,
    /// The files that it covers.
    pub covered_files: usize,
    /// The most task calls that the plan needs.
    pub calls: usize,
    /// The configs whose cost a prediction reads, although no price is known for them.
    pub unpriced: Vec<String>,
    /// The lock.
    pub lock: Lock,
}

/// The result of `prereg run` or `prereg check`.
#[derive(Debug, Clone, Serialize)]
pub struct StudyReport {
    /// The plan's question.
    pub question: String,
    /// What the result means for the exit code.
    pub status: Status,
    /// Whether this is from `check`, which found the lock, the log and the replies intact.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub verified: bool,
    /// The predictions, as they were first judged.
    pub predictions: Vec<Judged>,
    /// The comparison, as this version of pi-eval makes it.
    pub comparison: Option<CompareReport>,
    /// What the analysis script printed. It runs only once there is a judgement.
    pub analysis: Option<Analysis>,
    /// Where this version of pi-eval disagrees with the one that judged.
    pub drift: Option<Drift>,
    /// Every attempt at the plan, under any lock.
    pub attempts: Vec<AttemptSummary>,
    /// The commit that holds the lock; `None` in a copy with no history.
    pub commit: Option<Commit>,
    /// The lock, with those that it amends.
    pub lock: Lock,
}

/// One attempt to run a plan.
#[derive(Debug, Clone, Serialize)]
pub struct AttemptSummary {
    /// Its number, from 1.
    pub attempt: usize,
    /// When it began.
    pub started: Timestamp,
    /// The lock that it ran under.
    pub lock: String,
    /// How it ended, in words.
    pub outcome: String,
    /// The lock's replies when it ended, if it could have added to them.
    pub replies: Option<usize>,
}

impl AttemptSummary {
    pub(super) fn list(log: &Log) -> Vec<Self> {
        let summary = |(attempt, number): (&Attempt, usize)| Self {
            attempt: number,
            started: attempt.started,
            lock: attempt.lock.clone(),
            outcome: match (&attempt.end, attempt.drew) {
                (Some(end), _) => &end.outcome,
                (None, true) => "cut short after drawing replies, which it left unsealed",
                (None, false) => "cut short before any reply",
            }
            .to_owned(),
            replies: attempt.seal().map(|seal| seal.replies),
        };
        log.attempts.iter().zip(1..).map(summary).collect()
    }
}

impl StudyReport {
    /// By the predictions.
    pub(super) fn status_of_run(&self) -> Status {
        self.status_unless(self.predictions.iter().any(|judged| judged.held == Some(false)))
    }

    /// By whether the record is borne out, however the predictions fared.
    pub(super) fn status_of_check(&self) -> Status {
        self.status_unless(self.drift.as_ref().is_some_and(Drift::overturns))
    }

    pub(super) fn is_judged(&self) -> bool {
        self.predictions.iter().all(|judged| judged.held.is_some())
    }

    fn status_unless(&self, failed: bool) -> Status {
        match () {
            () if !self.is_judged() => Status::Incomplete,
            () if failed => Status::Failed,
            () if self.analysis.as_ref().is_some_and(|a| a.error.is_some()) => Status::BadInput,
            () => Status::Done,
        }
    }
}

pub(super) fn tally(predictions: &[Judged]) -> String {
    let held = predictions.iter().filter(|judged| judged.held == Some(true)).count();
    format!("{held} of {} held", pi_eval_report::words::count(predictions.len(), "prediction"))
}
