//! The tests and limits of one sample: on the replies that exist, and at the extremes of those that are missing.

use crate::numeric::{bisect, sign};
use crate::options::Options;
use crate::rule::{Backing, Rule, Test};
use crate::sample::Sample;
use crate::side::Side;
use crate::sign_flip::Tails;
use crate::sign_test::sign_test;
use crate::task::Span;
use crate::unit::{Total, Unit};

/// What speaks for one side, under one scoring of the missing replies.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Case {
    /// By test: the least α at which it favours this side, with any confirmation that it needs.
    pub win_p: [f64; 2],
    /// The lower confidence limit of this side's lead.
    pub least_lead: f64,
}

/// The rule, as it applies to one sample.
struct Standard<'a> {
    sample: &'a Sample,
    rule: Rule,
    backing: Backing,
}

impl<'a> Standard<'a> {
    fn new(sample: &'a Sample, options: &Options) -> Standard<'a> {
        let is_plain = sample.units.iter().all(|unit| unit.size == 1.0)
            && sample.tasks_read().all(|task| !task.partial_credit);
        let is_spared = options.frugal && sample.reps > 1 && is_plain;
        let backing = if is_spared { Backing::Confirmation } else { options.backing };
        Standard { sample, rule: options.rule_in_force(), backing }
    }

    /// By test. A rule with no sign test has the other in its place.
    fn tails(&self, gaps: &[Total], vote: impl Fn(&Unit) -> f64) -> [Tails; 2] {
        let all_tasks = self.sample.method.test(gaps);
        let has_votes = self.rule.tests().contains(&Test::SignTest);
        let votes = has_votes.then(|| self.sample.method.test(&self.sample.totals(vote)));
        [votes.unwrap_or(all_tasks), all_tasks]
    }

    /// `one_sided` is by test.
    fn case(&self, one_sided: [f64; 2], least_lead: f64) -> Case {
        // With two repetitions the rate rule counts a single slip as a loss, and so favours the steadier side. In that
        // direction the sign-flip test is a little too quick.
        let strictness = if self.rule == Rule::Rate && self.sample.reps == 2 { 2.0 } else { 1.0 };
        let confirmation = match self.backing {
            Backing::Interval => 0.0,
            Backing::Confirmation => strictness * one_sided[Test::AllTasks as usize],
        };
        Case { win_p: one_sided.map(|p| (2.0 * p).max(confirmation)), least_lead }
    }

    /// The case for a side whose lead in each unit is `lead` of that unit's span.
    fn filled_case(&self, alpha: f64, lead: impl Fn(Span) -> f64) -> Case {
        let gaps = self.sample.totals(|unit| lead(unit.gap));
        let tails = self.tails(&gaps, |unit| lead(unit.vote));
        self.case(tails.map(|tails| tails.p[0]), self.sample.method.lower_limit(&gaps, alpha))
    }
}

pub(crate) struct Evidence {
    pub sample: Sample,
    pub backing: Backing,
    /// By test.
    pub tails: [Tails; 2],
    /// By test: the p of a clean sweep.
    pub min_p: [f64; 2],
    /// By side, with every missing reply going against it.
    pub worst: [Case; 2],
    /// By side, with every missing reply going its way.
    pub best: [Case; 2],
    alpha: f64,
}

impl Evidence {
    /// Intervals miss with chance `alpha`.
    pub fn new(sample: Sample, options: &Options, alpha: f64) -> Evidence {
        let (standard, gaps) = (Standard::new(&sample, options), sample.seen_gaps());
        let tails = standard.tails(&gaps, |unit| unit.seen_vote);
        let [worst, best] = if sample.missing() == 0 {
            let [low, high] = sample.method.interval(&gaps, alpha);
            let case = |side: usize, lead| standard.case(tails.map(|tails| tails.p[side]), lead);
            [[case(0, low), case(1, -high)]; 2]
        } else {
            [Span::worst, Span::best].map(|end| {
                Side::BOTH.map(|side| standard.filled_case(alpha, |span| end(span, side)))
            })
        };
        let counted: [fn(&&Unit) -> bool; 2] =
            [|unit| unit.informative, |unit| sign(unit.seen_gap) != 0.0];
        let min_p = [0, 1].map(|test| {
            let sweep = sign_test(sample.units.iter().filter(counted[test]).count(), 0);
            sample.method.adjust(sweep).min(tails[test].two_sided())
        });
        Evidence { backing: standard.backing, sample, tails, min_p, worst, best, alpha }
    }

    /// The two-sided p of a test, on the replies that exist.
    pub fn p(&self, test: Test) -> f64 {
        self.tails[test as usize].two_sided()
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
