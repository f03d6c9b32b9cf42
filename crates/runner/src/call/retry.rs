//! When to try again, and after how long.

use std::time::Duration;

use pi_eval_backends::{Failure, FailureKind};

const FIRST_WAIT: Duration = Duration::from_millis(100);
const LONGEST_BACKOFF: Duration = Duration::from_secs(8);

/// The most attempts that may end this way in one call. A server that has never answered gets
/// fewer, so that a wrong address fails within seconds.
fn allowance(kind: FailureKind, has_answered: bool) -> u32 {
    use FailureKind::{RateLimited, Stalled, Transient, Unreachable};
    match (kind, has_answered) {
        (Unreachable, false) | (Stalled, false) => 2,
        (Transient, false) | (Stalled, true) => 6,
        (RateLimited, false) => 8,
        (Unreachable, true) => 8,
        (Transient, true) => 10,
        (RateLimited, true) => 20,
        _ => 1,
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
        (alike < allowance(failure.kind, has_answered)).then(|| {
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
