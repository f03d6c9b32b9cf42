//! Tests and limits that are valid at any stopping time, by betting against a claim.
//!
//! If the mean difference is at most the claimed one, no stake grows the wealth on average, so the wealth ever reaches
//! `1 / p` with chance at most `p` (Ville's inequality). Nothing is assumed of the differences but their bounds.

use crate::numeric::bisect;
use crate::unit::Total;

/// The shares of wealth staked, as the best one is not known in advance. Small ones serve faint effects in big suites.
const STAKES: [f64; 12] =
    [0.01, 0.035, 0.075, 0.15, 0.25, 0.35, 0.45, 0.55, 0.65, 0.75, 0.85, 0.95];
/// Each stake starts with the width of its stretch of (0, 1). On wins and losses that is the beta-binomial e-value.
const START: [f64; STAKES.len()] = [0.02, 0.03, 0.05, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1];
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
        Bet { claim, worst_loss: largest * (1.0 + claim), wealth: START }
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

    /// The one-sided p-value against the claim. It is above 1 while the bet is losing.
    pub fn p(&self) -> f64 {
        self.wealth.iter().sum::<f64>().recip()
    }
}

/// The lower confidence limit, which is ever above the true mean with chance at most `miss`.
pub(crate) fn lower_limit(totals: &[Total], largest: f64, miss: f64) -> f64 {
    bisect(-1.0, 1.0, 40, |claim| Bet::over(totals, claim, largest).p() <= miss)
}
