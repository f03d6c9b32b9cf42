//! The results of the smaller commands.

use jiff::Timestamp;
use pi_eval_core::evidence::{Check, Preflight, Resolved};
use pi_eval_core::secrets::{Scope, redact};
use pi_eval_core::stored::{Merged, StoredReply};
use pi_eval_core::{Diagnostic, Error, Grade, Spend};
use rust_decimal::Decimal;
use serde::Serialize;

use super::Lines;
use crate::Status;

/// The result of `validate`.
#[derive(Debug, Clone, Serialize)]
pub struct ValidateReport {
    /// The tasks in the suite.
    pub tasks: usize,
    /// A hash of its prompts, keys and graders.
    pub fingerprint: String,
    /// Every problem, in file order.
    pub problems: Vec<Diagnostic>,
}

/// The result of `preflight`, when nothing is refused.
#[derive(Debug, Clone, Serialize)]
pub struct PreflightReport {
    /// The evidence.
    #[serde(flatten)]
    pub preflight: Preflight,
    /// What the probes cost.
    pub spend: Spend,
}

/// The result of `check`.
#[derive(Debug, Clone, Serialize)]
#[serde(transparent)]
pub struct CheckReport(pub Grade);

/// The result of `check --explain`.
#[derive(Debug, Clone, Serialize)]
pub struct ExplainedCheck {
    /// The grade.
    #[serde(flatten)]
    pub grade: CheckReport,
    /// The kind of place in which the answer was read.
    pub place: Option<&'static str>,
    /// The text there.
    pub passage: Option<String>,
    /// What might have been the answer.
    pub candidates: Vec<Weighed>,
}

/// A candidate answer.
#[derive(Debug, Clone, Serialize)]
pub struct Weighed {
    /// As the reply wrote it.
    pub text: String,
    /// The sentence in which it stands.
    pub sentence: String,
    /// The sum of its features' weights.
    pub weight: i32,
    /// What speaks for and against it, with each weight.
    pub features: Vec<(i32, &'static str)>,
}

/// What a command would call and spend.
#[derive(Debug, Clone, Serialize)]
pub struct DryRun {
    /// Task calls, over all sides.
    pub calls: usize,
    /// The figures for each side.
    pub sides: Vec<DryRunSide>,
}

/// What one side would call and spend, besides a few probes.
#[derive(Debug, Clone, Serialize)]
pub struct DryRunSide {
    /// The config's name.
    pub name: String,
    /// Replies that it has already.
    pub stored: usize,
    /// Task calls to make.
    pub calls: usize,
    /// The cost of their input alone, at four bytes a token.
    pub input_usd: Option<Decimal>,
    /// Their cost, if they are like the replies that it has.
    pub expected_usd: Option<Decimal>,
    /// Their cost, if each reaches the output cap.
    pub worst_case_usd: Option<Decimal>,
}

/// The runs in a store.
#[derive(Debug, Clone, Serialize)]
pub struct RunList {
    /// Oldest first.
    pub runs: Vec<RunSummary>,
    /// The runs that cannot be read.
    pub damaged: Vec<pi_eval_core::stored::Damaged>,
}

/// A stored run.
#[derive(Debug, Clone, Serialize)]
pub struct RunSummary {
    /// The id that names it.
    pub id: String,
    /// The name that its config had.
    pub name: String,
    /// When it began.
    pub started: Timestamp,
    /// Its replies, failed attempts included.
    pub replies: usize,
    /// All that shaped them.
    pub settings: Resolved,
}

/// Replies from a stored run.
#[derive(Debug, Clone, Serialize)]
pub struct ShownReplies {
    /// The run.
    pub run: RunSummary,
    /// Whether they are to be shown whole, not as a list.
    #[serde(skip)]
    pub whole: bool,
    /// The replies.
    pub replies: Vec<StoredReply>,
    /// What the oracle makes of each, if that is known.
    #[serde(skip)]
    pub tested: Vec<Option<super::Graded>>,
    /// Each reply, at [`Depth::Lines`](crate::Depth::Lines).
    #[serde(skip)]
    pub lines: Option<Lines>,
}

/// The result of `merge`.
#[derive(Debug, Clone, Serialize)]
#[serde(transparent)]
pub struct MergeReport(pub Merged);

/// Files that a command wrote.
#[derive(Debug, Clone, Serialize)]
pub struct Written {
    /// Their paths.
    pub files: Vec<String>,
    /// What to do next.
    pub next: String,
}

/// Why a command gave no result.
#[derive(Debug, Clone, Serialize)]
pub struct Failure {
    /// The kind of failure.
    pub status: Status,
    /// What happened and what to do, ready for a terminal.
    pub error: String,
    /// The faults in a file, if those were the cause.
    pub problems: Vec<Diagnostic>,
    /// The failed checks with the names of their sides, if those were the cause.
    #[serde(serialize_with = "checks_with_sides")]
    pub refusals: Vec<(String, Check)>,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = error.status();
        let said = match error {
            Error::Input(_) => error.to_string(),
            _ if status == Status::Refused => format!("refused: {error}"),
            _ => format!("error: {error}"),
        };
        let (problems, refusals) = match error {
            Error::Input(input) | Error::FaultyTasks(input) => (input.problems, Vec::new()),
            Error::Refused(refusal) => (Vec::new(), refusal.failed),
            _ => Default::default(),
        };
        let mut failure = Self { status, error: said, problems, refusals };
        let said = failure.problems.iter_mut().flat_map(|it| [&mut it.message, &mut it.remedy]);
        for text in said.chain([&mut failure.error]) {
            *text = redact(text, Scope::Document).into_owned();
        }
        failure
    }
}

fn checks_with_sides<S: serde::Serializer>(
    refusals: &[(String, Check)],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    struct Refused<'a> {
        side: &'a str,
        #[serde(flatten)]
        check: &'a Check,
    }
    serializer.collect_seq(refusals.iter().map(|(side, check)| Refused { side, check }))
}
