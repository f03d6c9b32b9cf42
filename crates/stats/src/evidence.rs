//! The tests and limits of one sample: on the replies that exist, and at the extremes of those that are missing.

use crate::numeric::bisect;
use crate::options::{Rule, Side};
use crate::sample::Sample;
use crate::sign_flip::Tails;
use crate::sign_test::sign_test;
use crate::task::Span;
use crate::unit::{Total, Unit};

/// What speaks for one side, under one scoring of the missing replies.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Case {
    /// The least α at which this side wins: the rule's test and the confirmation must both pass.
    pub win_p: f64,
    /// The lower confidence limit of this side's lead.
    pub least_lead: f64,
}

impl Case {
    /// The case for a side whose lead in each unit is `lead` of that unit's span.
    fn new(sample: &Sample, rule: Rule, alpha: f64, lead: impl Fn(Span) -> f64) -> Case {
        let gaps = sample.totals(|unit| lead(unit.gap));
        let tails = tests(sample, rule, &gaps, |unit| lead(unit.vote));
        Case::from_tests(
            sample,
            rule,
            tails.map(|tails| tails.p[0]),
            sample.method.lower_limit(&gaps, alpha),
        )
    }

    fn from_tests(
        sample: &Sample,
        rule: Rule,
        [test, confirmation]: [f64; 2],
        least_lead: f64,
    ) -> Case {
        Case {
            win_p: (2.0 * test).max(confirmation / rule.confirmation_share(sample.reps)),
            least_lead,
        }
    }
}

/// The rule's own test, and the test over all tasks.
fn tests(sample: &Sample, rule: Rule, gaps: &[Total], vote: impl Fn(&Unit) -> f64) -> [Tails; 2] {
    let confirmation = sample.method.test(gaps);
    [
        if rule == Rule::Permutation {
            confirmation
        } else {
            sample.method.test(&sample.totals(vote))
        },
        confirmation,
    ]
}

pub(crate) struct Evidence {
    pub sample: Sample,
    /// The rule's own test.
    pub test: Tails,
    /// The test over all tasks.
    pub confirmation: Tails,
    pub min_p: f64,
    /// By side, with every missing reply going against it.
    pub worst: [Case; 2],
    /// By side, with every missing reply going its way.
    pub best: [Case; 2],
    alpha: f64,
}

impl Evidence {
    /// Intervals miss with chance `alpha`.
    pub fn new(sample: Sample, rule: Rule, alpha: f64) -> Evidence {
        let gaps = sample.seen_gaps();
        let [test, confirmation] = tests(&sample, rule, &gaps, |unit| unit.seen_vote);
        let [worst, best] = if sample.missing() == 0 {
            let [low, high] = sample.method.interval(&gaps, alpha);
            let case = |side: usize, lead| {
                Case::from_tests(&sample, rule, [test.p[side], confirmation.p[side]], lead)
            };
            [[case(0, low), case(1, -high)]; 2]
        } else {
            [Span::worst, Span::best].map(|end| {
                Side::BOTH.map(|side| Case::new(&sample, rule, alpha, |span| end(span, side)))
            })
        };
        let informative = sample.units.iter().filter(|unit| unit.informative).count();
        let min_p = sample.method.adjust(sign_test(informative, 0)).min(test.two_sided());
        Evidence { sample, test, confirmation, min_p, worst, best, alpha }
    }

    /// The interval that holds however missing replies would have scored. It never leaves out the difference seen.
    pub fn interval(&self, difference: f64) -> [f64; 2] {
        [self.worst[0].least_lead.min(difference), (-self.worst[1].least_lead).max(difference)]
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
