//! The tests and limits of one sample: on the replies that exist, and at the extremes of those that are missing.

use crate::numeric::{bisect, p_value};
use crate::options::{Rule, Side};
use crate::sample::Sample;
use crate::sign_flip::Tails;
use crate::sign_test::sign_test;
use crate::task::Span;

/// What speaks for one side, under one scoring of the missing replies.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Case {
    /// The least α at which this side wins: the rule's test and the confirmation must both pass.
    pub win_p: f64,
    /// The lower confidence limit of this side's lead.
    pub least_lead: f64,
}

impl Case {
    fn new(test: f64, confirmation: f64, least_lead: f64) -> Case {
        Case { win_p: p_value(2.0 * test).max(confirmation), least_lead }
    }
}

pub(crate) struct Evidence {
    pub sample: Sample,
    /// The rule's own test.
    pub test: Tails,
    /// The test over all tasks.
    pub confirmation: Tails,
    pub min_p: f64,
    pub interval: Option<[f64; 2]>,
    /// By side, with every missing reply going against it.
    pub worst: [Case; 2],
    /// By side, with every missing reply going its way.
    pub best: [Case; 2],
    alpha: f64,
}

impl Evidence {
    /// Intervals miss with chance `alpha`.
    pub fn new(sample: Sample, rule: Rule, alpha: f64) -> Evidence {
        let (method, gaps) = (sample.method, sample.seen_gaps());
        let confirmation = method.test(&gaps);
        let test = match rule {
            Rule::Permutation => confirmation,
            Rule::Strict | Rule::Rate => method.test(&sample.totals(|unit| unit.seen_vote)),
        };
        let interval =
            gaps.iter().any(|total| total.size > 0.0).then(|| method.interval(&gaps, alpha));
        let [worst, best] = match interval {
            Some([low, high]) if sample.missing() == 0 => {
                [[
                    Case::new(test.p[0], confirmation.p[0], low),
                    Case::new(test.p[1], confirmation.p[1], -high),
                ]; 2]
            }
            _ => [Span::worst, Span::best].map(|end| {
                Side::BOTH.map(|side| extreme(&sample, rule, alpha, |span| end(span, side)))
            }),
        };
        let informative = sample.units.iter().filter(|unit| unit.informative).count();
        let min_p = method.adjust(sign_test(informative, 0)).min(test.two_sided());
        Evidence { sample, test, confirmation, min_p, interval, worst, best, alpha }
    }

    /// Whether some scoring of the missing replies puts the whole interval inside the margin.
    pub fn could_fit(&self, margin: f64) -> bool {
        if self.sample.missing() == 0 || self.best.iter().any(|case| case.least_lead <= -margin) {
            return false;
        }
        // Differences that are as alike as possible give the narrowest interval; their level centres it.
        let mut fits = false;
        bisect(-1.0, 1.0, 10, |level| {
            let totals =
                self.sample.totals(|unit| (level * unit.size).max(unit.gap.low).min(unit.gap.high));
            let [low, high] = self.sample.method.interval(&totals, self.alpha);
            fits |= -margin < low && high < margin;
            low + high < 0.0
        });
        fits
    }
}

/// The case for a side whose lead in each unit is `lead` of that unit's span.
fn extreme(sample: &Sample, rule: Rule, alpha: f64, lead: impl Fn(Span) -> f64) -> Case {
    let gaps = sample.totals(|unit| lead(unit.gap));
    let confirmation = sample.method.test(&gaps).p[0];
    let test = match rule {
        Rule::Permutation => confirmation,
        Rule::Strict | Rule::Rate => {
            sample.method.test(&sample.totals(|unit| lead(unit.vote))).p[0]
        }
    };
    Case::new(test, confirmation, sample.method.lower_limit(&gaps, alpha))
}
