//! What HTML, CSV and JUnit show of each task.

use std::ops::Range;

use pi_eval_core::{Image, Outcome};
use rust_decimal::Decimal;
use serde::Serialize;

/// A task, and what each config made of it.
#[derive(Debug, Clone)]
pub struct TaskDetail {
    /// Its id.
    pub id: String,
    /// Its category.
    pub category: Option<String>,
    /// Its key.
    pub expected: Option<String>,
    /// What was asked. `None` unless its replies are kept too.
    pub posed: Option<Box<Posed>>,
    /// For each config, the repetitions that were used.
    pub sides: Vec<Vec<Attempt>>,
}

/// What a task asks, and what its grader wants.
#[derive(Debug, Clone)]
pub struct Posed {
    /// The prompt, or the whole conversation.
    pub prompt: String,
    /// Whether that is shortened.
    pub is_cut: bool,
    /// Its pictures; `None` for each that is left out.
    pub images: Vec<Option<Image>>,
    /// The grader's name, and when a reply passes it.
    pub grader: Option<(&'static str, &'static str)>,
    /// The grader's other settings.
    pub settings: Vec<(String, String)>,
}

/// A reply, and what led to it.
#[derive(Debug, Clone)]
pub struct Said {
    /// What the model said.
    pub text: String,
    /// Where in that the grader read its answer.
    pub answer_at: Option<Range<usize>>,
    /// Each step of its transcript, with its text.
    pub steps: Vec<(String, String)>,
    /// Whether any of it is shortened.
    pub is_cut: bool,
}

/// One repetition of a task by one config.
#[derive(Debug, Clone)]
pub struct Attempt {
    /// Its grade, or why there is none.
    pub graded: Graded,
    /// What it cost.
    pub cost_usd: Option<Decimal>,
    /// Its input and output tokens.
    pub tokens: Option<[u32; 2]>,
    /// How long it took.
    pub latency_ms: Option<u32>,
    /// What the model said, if that is kept.
    pub reply: Option<Box<Said>>,
}

/// The grade of one reply, or the reason why there is none.
#[derive(Debug, Clone, Serialize)]
pub struct Graded {
    /// The task.
    pub id: String,
    /// The repetition, from 1.
    pub rep: usize,
    /// How the call ended; `None` if there is no record of one.
    pub outcome: Option<Outcome>,
    /// `None` where there is no grade.
    pub passed: Option<bool>,
    /// From 0 to 1.
    pub score: Option<f64>,
    /// What the grader took as the answer.
    pub extracted: Option<String>,
    /// Why it passed or failed, or why there is no grade.
    pub detail: String,
    /// It failed because no answer was found, not because of a wrong one.
    pub no_answer: bool,
    /// The end of what the oracle printed.
    #[serde(skip)]
    pub oracle_output: Option<std::sync::Arc<str>>,
}
