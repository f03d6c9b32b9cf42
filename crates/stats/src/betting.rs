//! Tests and limits that are valid at any stopping time, by betting against a claim.
//!
//! If the mean difference is at most the claimed one, no stake grows the wealth on average, so the wealth ever reaches
//! `1 / p` with chance at most `p` (Ville's inequality). Nothing is assumed of the differences but their bounds.

use crate::numeric::{bisect, p_value};
use crate::unit::Total;

/// The shares of wealth staked. The wealth is split evenly among them, as the best one is not known in advance.
const STAKES: [f64; 12] = [0.01, 0.025, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9];
/// A floor too low to matter, which keeps ruined stakes out of slow subnormal arithmetic.
const RUIN: f64 = 1e-200;

/// A running bet that the mean difference is above `claim`.
#[derive(Debug, Clone)]
pub(crate) struct Bet {
    claim: f64,
    /// The most that any unit can lose.
    worst_loss: f64,
    wealth: [f64; STAKES.len()],
}

impl Bet {
    /// `largest` is the size of the largest unit that may come.
    pub fn new(claim: f64, largest: f64) -> Bet {
        Bet { claim, worst_loss: largest * (1.0 + claim), wealth: [1.0; STAKES.len()] }
    }

    pub fn over(totals: &[Total], claim: f64, largest: f64) -> Bet {
        let mut bet = Bet::new(claim, largest);
        totals.iter().for_each(|&total| bet.add(total));
        bet
    }

    pub fn add(&mut self, total: Total) {
        let gain = (total.sum - self.claim * total.size) / self.worst_loss;
        for (wealth, stake) in self.wealth.iter_mut().zip(STAKES) {
            *wealth = (*wealth * (1.0 + stake * gain)).max(RUIN);
        }
    }

    /// The one-sided p-value against the claim.
    pub fn p(&self) -> f64 {
        p_value(STAKES.len() as f64 / self.wealth.iter().sum::<f64>())
    }
}

/// The lower confidence limit, which is ever above the true mean with chance at most `miss`.
pub(crate) fn lower_limit(totals: &[Total], largest: f64, miss: f64) -> f64 {
    bisect(-1.0, 1.0, 40, |claim| Bet::over(totals, claim, largest).p() <= miss)
}
