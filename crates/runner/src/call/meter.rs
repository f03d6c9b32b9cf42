//! What a run has spent, and whether its budget allows one more call.

use std::sync::{Mutex, MutexGuard, PoisonError};

use pi_eval_core::{Diagnostic, Error, Spend};
use rust_decimal::Decimal;
use tokio::sync::Notify;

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
    /// Whether a call has ended with neither a known cost nor a worst case.
    lost_count: bool,
}

/// Money set aside for a call in flight. If it is just dropped, the call's cost is unknown.
pub(crate) struct Reservation<'a> {
    meter: &'a Meter,
    /// `None` where a call's cost has no bound.
    worst_case: Option<Decimal>,
    bill: Bill,
}

/// What became of a call's reservation.
#[derive(Clone, Copy)]
pub(crate) enum Bill {
    /// The call was never made.
    NotSent,
    /// It failed before the model began.
    Free,
    Known(Decimal),
    Unknown,
}

impl Meter {
    pub fn new(budget: Option<Decimal>) -> Self {
        Self { budget, state: Mutex::default(), settled: Notify::new() }
    }

    pub fn spend(&self) -> Spend {
        let spend = self.state().spend;
        Spend { usd: spend.usd.map(|usd| usd.normalize()), ..spend }
    }

    /// What is left of the budget, if there is one.
    pub fn left(&self) -> Option<Decimal> {
        self.budget.map(|budget| budget.saturating_sub(self.state().charged))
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
        let worst_case = self.budget.and_then(|_| worst_case());
        loop {
            let settled = self.settled.notified();
            if let Some(reservation) = self.try_reserve(worst_case)? {
                return Ok(reservation);
            }
            settled.await;
        }
    }

    /// `None` if the call does not fit beside those in flight; an error if it never will.
    pub fn try_reserve(
        &self,
        worst_case: Option<Decimal>,
    ) -> Result<Option<Reservation<'_>>, Error> {
        let fits = self.budget.map_or(Ok(true), |budget| self.state().fits(worst_case, budget))?;
        Ok(fits.then(|| self.commit(worst_case)))
    }

    /// Sets money aside, whatever the budget, for a call that is already under way.
    pub fn commit(&self, worst_case: Option<Decimal>) -> Reservation<'_> {
        let mut state = self.state();
        state.reserved = state.reserved.saturating_add(worst_case.unwrap_or_default());
        Reservation { meter: self, worst_case, bill: Bill::Unknown }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn fits(&self, worst_case: Option<Decimal>, budget: Decimal) -> Result<bool, Error> {
        let (used, left) = (self.charged.normalize(), budget.saturating_sub(self.charged));
        if self.lost_count {
            return Err(Error::UnknownCost(Box::new(Diagnostic::new(
                "budget",
                format!(
                    "the budget of ${budget} cannot be kept: a call's cost is unknown, and has no bound"
                ),
                "give the config a `price`, or run the same command again; saved replies are kept",
            ))));
        }
        let next = match worst_case {
            Some(worst) if worst <= left => return Ok(self.reserved.saturating_add(worst) <= left),
            None if left > Decimal::ZERO => return Ok(self.reserved < left),
            Some(worst) => format!(", and the next call could cost ${}", worst.normalize()),
            None => String::new(),
        };
        Err(Error::over_budget(
            format!("the budget of ${budget} is reached: ${used} is used{next}"),
            "run the same command again, without --fresh, to go on with a new budget; saved replies are kept",
        ))
    }
}

impl Reservation<'_> {
    /// Replaces the reservation by what the call cost.
    pub fn settle(mut self, bill: Bill) {
        self.bill = bill;
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        let mut state = self.meter.state();
        let worst_case = self.worst_case.unwrap_or_default();
        state.reserved = state.reserved.saturating_sub(worst_case);
        state.spend.calls += usize::from(!matches!(self.bill, Bill::NotSent));
        match self.bill {
            Bill::NotSent | Bill::Free => {}
            Bill::Known(cost) => {
                state.charged = state.charged.saturating_add(cost);
                state.spend.usd = Some(cost.saturating_add(state.spend.usd.unwrap_or_default()));
            }
            Bill::Unknown => {
                state.charged = state.charged.saturating_add(worst_case);
                state.lost_count |= self.worst_case.is_none();
                state.spend.unpriced += 1;
            }
        }
        self.meter.settled.notify_waiters();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_cost_with_no_bound_stops_a_budget_and_nothing_else() {
        for (budget, goes_on) in [(Some(Decimal::TEN), false), (None, true)] {
            let meter = Meter::new(budget);
            meter.commit(None).settle(Bill::Free);
            meter.try_reserve(None).unwrap().unwrap().settle(Bill::Unknown);
            assert_eq!(meter.try_reserve(None).is_ok(), goes_on);
        }
    }

    #[test]
    fn a_budget_of_nothing_allows_only_calls_that_are_known_to_be_free() {
        let meter = Meter::new(Some(Decimal::ZERO));
        assert!(meter.try_reserve(None).is_err());
        let free = meter.try_reserve(Some(Decimal::ZERO)).unwrap().unwrap();
        free.settle(Bill::Known(Decimal::ZERO));
        assert_eq!(meter.spend().usd, Some(Decimal::ZERO));
    }
}
