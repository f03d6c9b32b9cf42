//! From evidence to verdicts.

use crate::ALPHA;
use crate::comparison::{Comparison, Reason, SignFlip, Stopping, Verdict};
use crate::error::Error;
use crate::evidence::{Case, Evidence};
use crate::gate::{Decision, Gate, GateResult};
use crate::holm::holm;
use crate::method::Method;
use crate::numeric::{mean, p_value, sign, zero_if_tiny};
use crate::options::Options;
use crate::rule::{Backing, Test};
use crate::sample::{Sample, Stop};
use crate::scores::Scores;
use crate::side::Side;
use crate::task::{Standing, Task};

/// Compares two configs on the same tasks. Unequal repetitions are cut to the smaller number.
pub fn compare(a: &Scores, b: &Scores, options: &Options) -> Result<Comparison, Error> {
    compare_many(a, [b], options)?.pop().ok_or(Error::Empty)
}

/// Compares each of `others`, as side B, with `first`, so that the chance of any false winner stays within α.
///
/// Tests follow Holm's correction. Intervals, which a winner, `equivalent` and the not-worse gate all need, follow
/// Bonferroni's.
pub fn compare_many<'a>(
    first: &Scores,
    others: impl IntoIterator<Item = &'a Scores>,
    options: &Options,
) -> Result<Vec<Comparison>, Error> {
    let others: Vec<&Scores> = others.into_iter().collect();
    let weigh = |other: &&Scores| {
        let sample =
            Sample::read(first, other, options, Stop::WhenDecisive { comparisons: others.len() })?;
        Ok(Evidence::new(sample, options, ALPHA / others.len() as f64))
    };
    let family = others.iter().map(weigh).collect::<Result<Vec<_>, Error>>()?;
    Ok((0..family.len())
        .map(|index| Judge { family: &family, index, options }.comparison())
        .collect())
}

/// Decides one member of a family of comparisons.
struct Judge<'a> {
    family: &'a [Evidence],
    index: usize,
    options: &'a Options,
}

impl Judge<'_> {
    fn evidence(&self) -> &Evidence {
        &self.family[self.index]
    }

    /// Holm's adjustment of `p`, among the p-values that `rival` gives for the other comparisons.
    fn adjusted(&self, p: f64, rival: impl Fn(&Evidence) -> f64) -> f64 {
        let mut p_values: Vec<f64> = self.family.iter().map(rival).collect();
        p_values[self.index] = p;
        holm(&p_values)[self.index]
    }

    fn tests(&self) -> impl Iterator<Item = Test> + use<> {
        self.options.rule_in_force().tests().iter().copied()
    }

    /// The first test by which this side wins in these cases.
    fn wins_in(&self, cases: fn(&Evidence) -> [Case; 2], side: Side) -> Option<Test> {
        let own = cases(self.evidence())[side as usize];
        let is_backed = self.evidence().backing == Backing::Confirmation || own.least_lead > 0.0;
        let passes = |&test: &Test| {
            let p = |case: Case| case.win_p[test as usize];
            self.adjusted(p(own), |rival| p(cases(rival)[0]).min(p(cases(rival)[1]))) <= ALPHA
        };
        self.tests().find(passes).filter(|_| is_backed)
    }

    fn deciding_test(&self, side: Side) -> Option<Test> {
        self.wins_in(|evidence| evidence.worst, side)
    }

    fn must_win(&self, side: Side) -> bool {
        self.deciding_test(side).is_some()
    }

    fn could_win(&self, side: Side) -> bool {
        self.wins_in(|evidence| evidence.best, side).is_some()
    }

    fn must_lead(&self, side: Side, by: f64) -> bool {
        self.evidence().worst[side as usize].least_lead > by
    }

    fn could_lead(&self, side: Side, by: f64) -> bool {
        self.evidence().best[side as usize].least_lead > by
    }

    /// The verdict, or why there is none.
    fn verdict(&self) -> Result<Verdict, Reason> {
        let (evidence, margin) = (self.evidence(), self.options.margin);
        let significant = |p: &dyn Fn(Test) -> f64| {
            self.tests().any(|test| self.adjusted(p(test), |rival| rival.p(test)) <= ALPHA)
        };
        if self.must_win(Side::A) {
            Ok(Verdict::ABetter)
        } else if self.must_win(Side::B) {
            Ok(Verdict::BBetter)
        } else if self.could_win(Side::A) || self.could_win(Side::B) {
            Err(Reason::MissingReplies)
        } else if margin.is_some_and(|margin| {
            self.must_lead(Side::A, -margin) && self.must_lead(Side::B, -margin)
        }) {
            Ok(Verdict::Equivalent)
        } else if margin.is_some_and(|margin| evidence.could_fit(margin)) {
            Err(Reason::MissingReplies)
        } else if !significant(&|test| evidence.min_p[test as usize]) {
            Err(Reason::TooFewInformative)
        } else if !significant(&|test| evidence.p(test)) {
            Err(Reason::NotSignificant)
        } else {
            Err(Reason::Unconfirmed)
        }
    }

    fn gate(&self, gate: Gate) -> GateResult {
        let certain = gate.decide(|side| self.must_win(side), |side, by| self.must_lead(side, by));
        let possible =
            gate.decide(|side| self.could_win(side), |side, by| self.could_lead(side, by));
        let open = match gate {
            // With too few tasks no side could lose, but a run with no pair of replies is no pass.
            Gate::NotBeaten { .. }
                if self.evidence().sample.tasks_read().all(|task| task.means.is_none()) =>
            {
                Decision::MissingReplies
            }
            Gate::NotBeaten { side } if !self.could_win(side.other()) => Decision::Shown,
            _ if possible.is_some() => Decision::MissingReplies,
            _ => Decision::Undecided,
        };
        GateResult { gate, decision: certain.unwrap_or(open) }
    }

    fn holm_adjusted(&self, test: Test) -> Option<f64> {
        let p = |evidence: &Evidence| evidence.p(test);
        (self.family.len() > 1).then(|| self.adjusted(p(self.evidence()), p))
    }

    fn sign_flip(&self, net_wins: f64) -> SignFlip {
        let tails = self.evidence().tails[Test::AllTasks as usize];
        let one_sided = match sign(net_wins) {
            1.0 => tails.p[0],
            -1.0 => tails.p[1],
            _ => tails.smaller(),
        };
        SignFlip {
            p: tails.two_sided(),
            p_adjusted: self.holm_adjusted(Test::AllTasks),
            min_p: self.evidence().min_p[Test::AllTasks as usize],
            one_sided: p_value(one_sided),
            exact: tails.exact,
        }
    }

    fn comparison(&self) -> Comparison {
        let (evidence, options) = (self.evidence(), self.options);
        let sample = &evidence.sample;
        let count = |standing| sample.tasks_read().filter(|task| task.standing == standing).count();
        let measured = |standing| (!options.frugal || sample.reps == 1).then(|| count(standing));
        let side_mean =
            |side: usize| mean(sample.tasks_read().filter_map(|task| Some(task.means?[side])));
        let (wins, losses) = (count(Standing::Win), count(Standing::Loss));
        let leaning =
            |way| sample.tasks_read().filter(|task| task.seen_gap().map(sign) == Some(way)).count();
        let (verdict, rule, missing) = (self.verdict(), options.rule_in_force(), sample.missing());
        let shown = rule.tests()[0];
        let difference = mean(sample.tasks_read().filter_map(Task::seen_gap)).map(zero_if_tiny);
        Comparison {
            verdict: verdict.unwrap_or(Verdict::CannotTell),
            reason: verdict.err(),
            rule,
            decided_by: Side::BOTH.into_iter().find_map(|side| self.deciding_test(side)),
            wins,
            losses,
            ties: measured(Standing::Tie),
            unstable: measured(Standing::Unstable),
            incomplete: count(Standing::Incomplete),
            informative: wins + losses,
            ahead: leaning(1.0),
            behind: leaning(-1.0),
            p: evidence.p(shown),
            p_adjusted: self.holm_adjusted(shown),
            min_p: evidence.min_p[shown as usize],
            sign_flip: self.sign_flip(wins as f64 - losses as f64),
            difference,
            interval: difference.map(|difference| evidence.interval(difference)),
            means: side_mean(0).zip(side_mean(1)).map(Into::into),
            margin: options.margin,
            gates: options.gates.iter().map(|&gate| self.gate(gate)).collect(),
            tasks: sample.tasks.len(),
            clusters: options.clusters.as_ref().map(|_| sample.units.len()),
            reps: sample.reps,
            calls: sample.tasks_read().flat_map(|task| task.asked).sum::<usize>() - missing,
            missing,
            frugal: options.frugal,
            frugal_calls: sample.frugal_calls,
            stop_early: options.stop_early.as_ref().map(|_| Stopping {
                stopped: matches!(sample.method, Method::Stopped { .. }),
                tasks_used: sample.tasks_read().count(),
            }),
            standings: sample
                .tasks
                .iter()
                .map(|task| task.map_or(Standing::Skipped, |task| task.standing))
                .collect(),
            reps_used: sample
                .tasks
                .iter()
                .map(|task| task.map_or([0; 2], |task| task.asked))
                .collect(),
        }
    }
}
