//! What it takes to reach a decision.

use pi_eval_stats::{Design, MoreReps, Rule};
use rust_decimal::Decimal;
use serde::Serialize;

/// A size of run, with its cost.
#[derive(Debug, Clone, Serialize)]
pub struct Size {
    /// Its tasks, repetitions and replies.
    #[serde(flatten)]
    pub design: Design,
    /// What the replies would cost.
    pub cost_usd: Option<Decimal>,
}

/// The run that would settle a question.
#[derive(Debug, Clone, Serialize)]
pub struct Advice {
    /// The rule that it is planned for.
    pub rule: Rule,
    /// The difference in mean score that it would detect.
    pub difference: f64,
    /// The chance that it would.
    pub power: f64,
    /// At the present number of repetitions.
    #[serde(flatten)]
    pub needed: Size,
    /// The size with the fewest replies.
    pub cheapest: Size,
    /// What more repetitions would do, if the replies so far can tell.
    pub more_reps: Option<MoreReps>,
    /// The declared margin.
    pub margin: Option<f64>,
    /// The size that shows one side not worse within the margin, if the two are in truth equal.
    pub not_worse: Option<Size>,
    /// The size that shows the two equivalent within the margin, if they are in truth equal.
    pub equivalent: Option<Size>,
}

/// The result of `plan`.
#[derive(Debug, Clone, Serialize)]
pub struct PlanReport {
    /// What the plan rests on, in words.
    pub basis: String,
    /// The answer.
    #[serde(flatten)]
    pub advice: Advice,
    /// The same question at several numbers of repetitions.
    pub designs: Vec<Size>,
}
