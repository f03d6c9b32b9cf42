//! An attempt that gave no reply, and what to do about it.

use std::time::Duration;

use FailureKind::{RateLimited, Stalled, Transient, Unreachable};
use pi_eval_core::secrets::{Scope, redact};
use pi_eval_core::{Error, Status, Turn, Usage};

/// A server that asks for more than this is better called again by a later run.
const LONGEST_REQUESTED_WAIT: Duration = Duration::from_secs(300);

/// What kind of failure this is, which decides whether the call is tried again.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FailureKind {
    /// No connection could be made. Retried.
    Unreachable,
    /// A fault that may pass: a 500, a dropped connection, a cut stream. Retried.
    Transient,
    /// The server asks for fewer calls. Retried, with less concurrency.
    RateLimited,
    /// The server went silent. Retried.
    Stalled,
    /// The call used up its whole time. Left for the next run.
    TimedOut,
    /// This request is at fault, though others may do. Left for the next run.
    Rejected,
    /// The set-up is wrong: a bad key, a missing program. Stops the run.
    Misconfigured,
    /// The quota or the credit is spent. Stops the run.
    QuotaSpent,
    /// The server has no such model. Refuses the run.
    NoSuchModel,
}

/// A failed attempt.
#[derive(Debug, Clone)]
pub struct Failure {
    /// What kind it is.
    pub kind: FailureKind,
    /// What happened, with the address or program concerned.
    pub message: String,
    /// The HTTP status, where there was one.
    pub status: Option<u16>,
    /// How long the server asks us to wait.
    pub retry_after: Option<Duration>,
    /// Whether the model may have begun to work, so that the attempt may be billed.
    pub maybe_billed: bool,
    /// The tokens that the attempt is known to have used.
    pub usage: Option<Box<Usage>>,
    /// What had happened by then.
    pub turns: Vec<Turn>,
}

impl Failure {
    /// A failure that cost nothing.
    pub fn new(kind: FailureKind, message: impl Into<String>) -> Self {
        let (message, turns) = (message.into(), Vec::new());
        Self {
            kind,
            message,
            status: None,
            retry_after: None,
            maybe_billed: false,
            usage: None,
            turns,
        }
    }

    /// Marks the failure as one that came after the model had begun to work.
    #[must_use]
    pub fn billed(self, usage: Option<Usage>) -> Self {
        Self { maybe_billed: true, usage: usage.map(Box::new).or(self.usage), ..self }
    }

    /// Whether every other call would fail in the same way.
    pub fn ends_the_run(&self) -> bool {
        use FailureKind::{Misconfigured, NoSuchModel, QuotaSpent};
        matches!(self.kind, Misconfigured | QuotaSpent | NoSuchModel) || self.long_wait().is_some()
    }

    /// The wait that the server asks for, if it is too long to sit out.
    pub fn long_wait(&self) -> Option<Duration> {
        self.retry_after.filter(|wait| self.is_retried() && *wait > LONGEST_REQUESTED_WAIT)
    }

    /// Whether too many calls at once could have caused this.
    pub fn may_be_overload(&self) -> bool {
        let is_refusal = matches!(self.kind, FailureKind::RateLimited | FailureKind::Unreachable);
        !self.ends_the_run() && (is_refusal || matches!(self.status, Some(503 | 529)))
    }

    /// Whether a run of these, with no reply between them, means that no call will get through. One
    /// 403 may concern its prompt alone, but many mean that the key has lost its rights.
    pub fn may_be_an_outage(&self) -> bool {
        self.is_retried() || self.status == Some(403)
    }

    fn is_retried(&self) -> bool {
        matches!(self.kind, Unreachable | Transient | RateLimited | Stalled)
    }
}

/// An error that stops one part of a composite back end stops the whole run, with the same exit code.
impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error.status() {
            Status::Refused => {
                Self::new(FailureKind::NoSuchModel, error.to_string().replace('\n', ";"))
            }
            Status::BadInput => Self::new(FailureKind::Misconfigured, error.first_line()),
            _ => Self::new(FailureKind::QuotaSpent, error.first_line()),
        }
    }
}

/// The start of a server's or program's message, on one line. Error pages can be huge.
pub(crate) fn excerpt(text: &str) -> String {
    const LONGEST: usize = 400;
    // Redacted first, as part of a credential would not be known for one.
    pi_eval_core::text::clip(&redact(text, Scope::Message), LONGEST)
}
