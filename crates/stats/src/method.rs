//! The test and the interval that fit the way in which a run ended.

use crate::betting::{self, Bet};
use crate::interval;
use crate::sign_flip::{Tails, sign_flip};
use crate::unit::Total;

/// The share of the error rate that early stopping spends on its looks. The final test gets the rest.
pub(crate) const EARLY_SHARE: f64 = 0.2;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Method {
    /// Every task was read, as planned.
    Fixed,
    /// The run could have stopped early, but ran out of tasks.
    RanOut,
    /// The run stopped early. `largest` is the size of the suite's largest unit.
    Stopped { largest: f64 },
}

impl Method {
    /// Each p is divided by its share of the error rate, so that it is compared with α whichever way a run ends.
    pub fn adjust(self, p: f64) -> f64 {
        (p / self.share()).min(1.0)
    }

    fn share(self) -> f64 {
        match self {
            Method::Fixed => 1.0,
            Method::RanOut => 1.0 - EARLY_SHARE,
            Method::Stopped { .. } => EARLY_SHARE,
        }
    }

    /// Tests whether the differences are centred on zero.
    pub fn test(self, totals: &[Total]) -> Tails {
        let tails = match self {
            Method::Stopped { largest } => {
                let p =
                    [totals, &mirrored(totals)].map(|totals| Bet::over(totals, 0.0, largest).p());
                Tails { p, exact: false }
            }
            _ => sign_flip(totals.iter().map(|total| total.sum)),
        };
        Tails { p: tails.p.map(|p| self.adjust(p)), ..tails }
    }

    /// The lower end of the two-sided interval that misses with chance `alpha`.
    pub fn lower_limit(self, totals: &[Total], alpha: f64) -> f64 {
        let miss = alpha * self.share() / 2.0;
        match self {
            Method::Stopped { largest } => betting::lower_limit(totals, largest, miss),
            _ => interval::lower_limit(totals, miss),
        }
    }

    pub fn interval(self, totals: &[Total], alpha: f64) -> [f64; 2] {
        [self.lower_limit(totals, alpha), -self.lower_limit(&mirrored(totals), alpha)]
    }
}

fn mirrored(totals: &[Total]) -> Vec<Total> {
    totals.iter().map(|&total| Total { sum: -total.sum, ..total }).collect()
}
