//! Under a budget, starts only as many composite calls or dialogues as are likely to finish. One that the budget
//! cuts short is paid for and lost.

use std::sync::{Mutex, MutexGuard, PoisonError};

use rust_decimal::Decimal;
use tokio::sync::Notify;

use super::Meter;

/// Room for calls that cost more than any before them, and for the other sides.
const MARGIN: usize = 2;

#[derive(Default)]
pub(super) struct Ration {
    state: Mutex<State>,
    ended: Notify,
}

#[derive(Default)]
struct State {
    in_flight: usize,
    dearest: Option<Decimal>,
}

/// A call in flight, until this is dropped.
pub(super) struct Started<'a> {
    ration: &'a Ration,
    pub cost: Option<Decimal>,
}

impl Ration {
    /// One call may always run, so the first runs alone and shows what a call costs.
    pub async fn start(&self, meter: &Meter) -> Started<'_> {
        loop {
            let ended = self.ended.notified();
            if self.state().admits(meter.left()) {
                return Started { ration: self, cost: None };
            }
            ended.await;
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn admits(&mut self, left: Option<Decimal>) -> bool {
        let calls = Decimal::from(MARGIN * (self.in_flight + 1));
        let fits = |left| self.dearest.is_some_and(|cost| cost.saturating_mul(calls) <= left);
        let admits = self.in_flight == 0 || left.is_none_or(fits);
        self.in_flight += usize::from(admits);
        admits
    }
}

impl Drop for Started<'_> {
    fn drop(&mut self) {
        let mut state = self.ration.state();
        state.in_flight -= 1;
        state.dearest = state.dearest.max(self.cost);
        self.ration.ended.notify_waiters();
    }
}
