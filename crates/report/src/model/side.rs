//! Parts that several reports share.

use std::collections::BTreeMap;

use jiff::Timestamp;
use pi_eval_core::evidence::Preflight;
use pi_eval_core::{Outcome, Spend};
use rust_decimal::Decimal;
use serde::Serialize;

use super::{Classification, FieldScore, UseShare};

/// The suite that was used.
#[derive(Debug, Clone, Serialize)]
pub struct SuiteSummary {
    /// Its name.
    pub name: String,
    /// A hash of its prompts, keys and graders.
    pub fingerprint: String,
    /// Its tasks.
    pub tasks: usize,
    /// How they were chosen, if they are only some of the suite's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chosen: Option<ChosenTasks>,
    /// Tasks whose grader nothing proves.
    pub unproven: usize,
    /// Whether its graders ran programs with no sandbox, as the user asked.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unsandboxed: bool,
    /// The harness whose own scores are used, when there is no suite to grade its logs with.
    pub scored_by: Option<String>,
}

/// How tasks were chosen from a suite.
#[derive(Debug, Clone, Serialize)]
pub struct ChosenTasks {
    /// The tasks in the whole suite.
    pub from: usize,
    /// The flags that chose them.
    pub by: String,
}

/// How the replies were come by.
#[derive(Debug, Clone, Serialize)]
pub struct Collection {
    /// The suite.
    pub suite: SuiteSummary,
    /// The evidence that each side ran as labelled.
    pub preflight: Preflight,
    /// What this command spent, probes and retries included.
    pub spend: Spend,
    /// Why collecting ended before it was done, with the remedy.
    pub stopped: Option<String>,
}

/// Failures of the suite's own tools, which the model was told of.
#[derive(Debug, Clone, Serialize)]
pub struct ToolErrors {
    /// The graded replies in which one failed.
    pub replies: usize,
    /// The first tool, and what it said.
    pub first: String,
}

/// One side's figures, over the replies that were used. What is unknown is `None`, never 0.
#[derive(Debug, Clone, Default, Serialize)]
pub struct SideSummary {
    /// The config's name.
    pub name: String,
    /// The mean over tasks of the share of graded replies that passed.
    pub pass_rate: Option<f64>,
    /// The same for scores, which differs only with partial credit.
    pub mean_score: Option<f64>,
    /// How many tasks change score from one repetition to another, on average.
    pub noise_floor: Option<f64>,
    /// pass@k for k from 1: the chance that at least one of k tries passes.
    pub pass_at_k: Vec<f64>,
    /// pass^k for k from 1: the chance that all of k tries pass.
    pub pass_all_k: Vec<f64>,
    /// What the replies cost when they were bought.
    pub cost_usd: Option<Decimal>,
    /// The mean cost of a reply.
    pub cost_per_reply_usd: Option<Decimal>,
    /// Failures of the suite's tools, if there were any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool_errors: Option<ToolErrors>,
    /// Input tokens.
    pub input_tokens: Option<u64>,
    /// Output tokens, reasoning included.
    pub output_tokens: Option<u64>,
    /// The median time for a reply.
    pub latency_ms: Option<u32>,
    /// Replies that were graded.
    pub graded: usize,
    /// Graded replies with a wrong answer.
    pub wrong: usize,
    /// Graded replies in which no answer was found.
    pub no_answer: usize,
    /// Replies that could not be graded, by reason. None of them counts as wrong.
    pub missing: BTreeMap<&'static str, usize>,
    /// The first error among them.
    pub first_error: Option<String>,
    /// Replies that came from the store.
    pub reused: usize,
    /// When the oldest of those was collected.
    pub oldest_reused: Option<Timestamp>,
    /// The repetitions that this side has, before any were cut to match another's.
    pub reps_available: usize,
    /// The tasks that it has grades for and another side has not, which its rates leave out.
    pub tasks_left_out: usize,
    /// Tasks marked `must_pass` that failed at least once.
    pub must_pass_failed: Vec<String>,
    /// Precision and recall by label, when the keys come from a small set.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub classification: Option<Classification>,
    /// How often each field of the `fields` grader is right.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub by_field: Vec<FieldScore>,
    /// How often each skill and MCP tool was used.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub uses: Vec<UseShare>,
}

impl SideSummary {
    /// Replies that could not be graded.
    pub fn missing_count(&self) -> usize {
        self.missing.values().sum()
    }

    pub(crate) fn output_tokens_per_reply(&self) -> Option<f64> {
        // The total also covers replies that came and could not be graded.
        let never_came = ["absent", Outcome::Error.as_str(), Outcome::Timeout.as_str()];
        let ungraded = self.missing.iter().filter(|(reason, _)| !never_came.contains(reason));
        let replies = self.graded + ungraded.map(|(_, count)| count).sum::<usize>();
        (replies > 0).then_some(self.output_tokens? as f64 / replies as f64)
    }
}
