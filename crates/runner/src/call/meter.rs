//! What a run has spent, and whether its budget allows one more call.

use std::sync::{Mutex, MutexGuard, PoisonError};

use rust_decimal::Decimal;
use serde::Serialize;
use tokio::sync::Notify;

use crate::Error;

/// What this command has spent, as opposed to what the replies that it used once cost.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Spend {
    /// Calls made: tasks, probes and retries.
    pub calls: usize,
    /// The probes among them.
    pub probes: usize,
    /// The retries among them.
    pub retries: usize,
    /// Calls that may be billed but have no known cost. With any, `usd` is a lower bound.
    pub unpriced: usize,
    /// The known cost of the calls; `None` when no call has one.
    pub usd: Option<Decimal>,
}

pub(crate) struct Meter {
    budget: Option<Decimal>,
    state: Mutex<State>,
    settled: Notify,
}

#[derive(Default)]
struct State {
    spend: Spend,
    /// What counts against the budget: known costs, and the worst case of unknown ones.
    charged: Decimal,
    /// The worst case of the calls in flight.
    reserved: Decimal,
    in_flight: usize,
}

/// Money set aside for a call in flight.
pub(crate) struct Reservation<'a> {
    meter: &'a Meter,
    worst_case: Decimal,
    cost: Option<Decimal>,
}

impl Meter {
    pub fn new(budget: Option<Decimal>) -> Self {
        Self { budget, state: Mutex::default(), settled: Notify::new() }
    }

    pub fn spend(&self) -> Spend {
        let spend = self.state().spend;
        Spend { usd: spend.usd.map(|usd| usd.normalize()), ..spend }
    }

    pub fn count_probe(&self) {
        self.state().spend.probes += 1;
    }

    pub fn count_retry(&self) {
        self.state().spend.retries += 1;
    }

    /// Sets a call's worst case aside, waiting for calls in flight to give back what they did not use.
    pub async fn reserve(
        &self,
        worst_case: impl FnOnce() -> Option<Decimal>,
    ) -> Result<Reservation<'_>, Error> {
        let worst_case = self.budget.and_then(|_| worst_case()).unwrap_or_default();
        loop {
            let settled = self.settled.notified();
            if self.try_reserve(worst_case)? {
                return Ok(Reservation { meter: self, worst_case, cost: None });
            }
            settled.await;
        }
    }

    fn try_reserve(&self, worst_case: Decimal) -> Result<bool, Error> {
        let mut state = self.state();
        if let Some(budget) = self.budget {
            if state.charged + worst_case > budget || (!budget.is_zero() && state.charged == budget)
            {
                return Err(Error::stopped(
                    format!(
                        "the budget of ${budget} is reached: ${} is used, and the next call could cost ${}",
                        state.charged.normalize(),
                        worst_case.normalize()
                    ),
                    "run the same command again to go on with a new budget; saved replies are kept",
                ));
            }
            if state.in_flight > 0 && state.charged + state.reserved + worst_case > budget {
                return Ok(false);
            }
        }
        state.reserved += worst_case;
        state.in_flight += 1;
        Ok(true)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Reservation<'_> {
    /// Replaces the reservation by what the call cost; `None` if that is unknown.
    pub fn settle(mut self, cost: Option<Decimal>) {
        self.cost = cost;
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        let mut state = self.meter.state();
        state.in_flight -= 1;
        state.reserved -= self.worst_case;
        state.charged = state.charged.saturating_add(self.cost.unwrap_or(self.worst_case));
        state.spend.calls += 1;
        match self.cost {
            Some(cost) if cost.is_zero() => {}
            Some(cost) => {
                state.spend.usd = Some(cost.saturating_add(state.spend.usd.unwrap_or_default()))
            }
            None => state.spend.unpriced += 1,
        }
        self.meter.settled.notify_waiters();
    }
}
