//! When to try again, and after how long.

use std::time::Duration;

use crate::backend::{Failure, FailureKind};

const FIRST_WAIT: Duration = Duration::from_millis(100);
const LONGEST_BACKOFF: Duration = Duration::from_secs(8);
/// A server that asks for more than this is better called again by a later run.
const LONGEST_REQUESTED_WAIT: Duration = Duration::from_secs(300);

impl FailureKind {
    /// The most attempts that may end this way in one call. A server that has never answered gets
    /// fewer, so that a wrong address fails within seconds.
    fn allowance(self, has_answered: bool) -> u32 {
        match (self, has_answered) {
            (Self::Unreachable, false) | (Self::Stalled, false) => 2,
            (Self::Transient, false) | (Self::Stalled, true) => 6,
            (Self::RateLimited, false) => 8,
            (Self::Unreachable, true) => 8,
            (Self::Transient, true) => 10,
            (Self::RateLimited, true) => 20,
            _ => 1,
        }
    }

    fn is_retried(self) -> bool {
        self.allowance(true) > 1
    }
}

impl Failure {
    /// Whether every other call would fail in the same way.
    pub(super) fn ends_the_run(&self) -> bool {
        use FailureKind::{Misconfigured, NoSuchModel, QuotaSpent};
        matches!(self.kind, Misconfigured | QuotaSpent | NoSuchModel) || self.long_wait().is_some()
    }

    /// The wait that the server asks for, if it is too long to sit out.
    pub(super) fn long_wait(&self) -> Option<Duration> {
        self.retry_after.filter(|wait| self.kind.is_retried() && *wait > LONGEST_REQUESTED_WAIT)
    }

    /// Whether too many calls at once could have caused this.
    pub(super) fn may_be_overload(&self) -> bool {
        let is_refusal = matches!(self.kind, FailureKind::RateLimited | FailureKind::Unreachable);
        !self.ends_the_run() && (is_refusal || matches!(self.status, Some(503 | 529)))
    }

    /// Whether a run of these, with no reply between them, means that no call will get through. One
    /// 403 may concern its prompt alone, but many mean that the key has lost its rights.
    pub(super) fn may_be_an_outage(&self) -> bool {
        self.kind.is_retried() || self.status == Some(403)
    }
}

/// The failures of one call so far.
#[derive(Default)]
pub(super) struct Attempts(Vec<FailureKind>);

impl Attempts {
    /// How long to wait before the next attempt; `None` if there should be none.
    pub fn wait_after(&mut self, failure: &Failure, has_answered: bool) -> Option<Duration> {
        self.0.push(failure.kind);
        let alike = self.0.iter().filter(|kind| **kind == failure.kind).count() as u32;
        (alike < failure.kind.allowance(has_answered)).then(|| {
            let backoff = FIRST_WAIT.saturating_mul(1 << (alike - 1)).min(LONGEST_BACKOFF);
            // Jitter keeps calls that failed together from coming back together.
            let backoff = backoff.mul_f64(0.5 + fastrand::f64() / 2.0);
            failure.retry_after.map_or(backoff, |asked| asked + backoff / 8)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wait_that_a_server_asks_for_is_never_cut_short() {
        let asked = Duration::from_secs(30);
        let failure =
            Failure { retry_after: Some(asked), ..Failure::new(FailureKind::RateLimited, "") };
        assert!(Attempts::default().wait_after(&failure, true).unwrap() >= asked);
    }

    #[test]
    fn a_rejected_request_is_not_sent_again() {
        let failure = Failure::new(FailureKind::Rejected, "");
        assert_eq!(Attempts::default().wait_after(&failure, true), None);
    }
}
