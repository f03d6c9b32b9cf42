//! How often each mode decides wrongly.

use fastrand::Rng;
use pi_eval_stats::{
    Comparison, Decision, Gate, Options, Rule, Scores, Side, Verdict, compare_many, rank,
};

use crate::world::World;

/// A rule and the ways of saving replies that go with it.
#[derive(Debug, Clone, Copy)]
pub struct Mode {
    pub name: &'static str,
    pub rule: Rule,
    pub frugal: bool,
    pub stops: bool,
}

const fn mode(name: &'static str, rule: Rule, frugal: bool, stops: bool) -> Mode {
    Mode { name, rule, frugal, stops }
}

/// The plain rules come first, in the order of [`Rule::ALL`].
pub const MODES: [Mode; 10] = [
    mode("combined", Rule::Combined, false, false),
    mode("strict", Rule::Strict, false, false),
    mode("rate", Rule::Rate, false, false),
    mode("permutation", Rule::Permutation, false, false),
    mode("frugal", Rule::Strict, true, false),
    mode("stop", Rule::Combined, false, true),
    mode("stop, strict", Rule::Strict, false, true),
    mode("stop, rate", Rule::Rate, false, true),
    mode("stop, permutation", Rule::Permutation, false, true),
    mode("stop, frugal", Rule::Strict, true, true),
];

/// Repeated runs of one world.
#[derive(Debug, Clone, Copy)]
pub struct Study {
    pub world: World,
    pub mode: Mode,
    /// How many draws of side B are compared with side A.
    pub rivals: usize,
    pub trials: usize,
}

/// Shares of runs.
#[derive(Debug, Clone, Copy)]
pub struct Verdicts {
    pub any_winner: f64,
    pub a_better: f64,
    /// All intervals hold the true difference.
    pub covered: f64,
    /// Replies used, over replies in the suite.
    pub replies: f64,
}

impl Study {
    pub fn verdicts(&self) -> Verdicts {
        let truth = self.world.model.difference();
        let covers = |found: &Comparison| {
            found.interval.is_some_and(|[low, high]| low <= truth && truth <= high)
        };
        let [any_winner, a_better, covered, replies] = self.means(&Options::default(), |family| {
            [
                family.iter().any(|found| found.verdict.winner().is_some()).into(),
                (family[0].verdict == Verdict::ABetter).into(),
                family.iter().all(covers).into(),
                family[0].calls as f64 / (2 * family[0].tasks * family[0].reps) as f64,
            ]
        });
        Verdicts { any_winner, a_better, covered, replies }
    }

    /// With the margin at exactly A's true lead, any decision of B's not-worse gate is false, and so is `equivalent`.
    pub fn decisions_at_the_margin(&self) -> f64 {
        let margin = self.world.model.difference();
        let gates = vec![Gate::NotWorse { side: Side::B, margin }];
        let decided = |found: &Comparison| {
            found.verdict == Verdict::Equivalent
                || matches!(found.gates[0].decision, Decision::Shown | Decision::Refuted)
        };
        let options = Options { gates, margin: Some(margin), ..Options::default() };
        self.means(&options, |family| [family.iter().any(decided).into()])[0]
    }

    /// The share of runs in which a truly best config could be best, for the one that fares worst, and the share of
    /// the later configs that are ruled out. There must be three rivals.
    pub fn rankings(&self) -> [f64; 2] {
        let [first, later @ ..] =
            self.over_trials(&Options::default(), |sides, family, options| {
                let ranks = rank(sides, family, options).expect("options are valid");
                [0, 1, 2, 3].map(|side| f64::from(ranks[side].could_be_best))
            });
        let are_equal = self.world.model.difference() == 0.0;
        let held = later.into_iter().filter(|_| are_equal).fold(first, f64::min);
        [held, 1.0 - later.iter().sum::<f64>() / later.len() as f64]
    }

    /// The means of some measures over all trials. Every mode sees the same scores.
    pub fn means<const N: usize>(
        &self,
        options: &Options,
        measure: impl Fn(&[Comparison]) -> [f64; N],
    ) -> [f64; N] {
        self.over_trials(options, |_, family, _| measure(family))
    }

    fn over_trials<const N: usize>(
        &self,
        options: &Options,
        measure: impl Fn(&[Scores], &[Comparison], &Options) -> [f64; N],
    ) -> [f64; N] {
        let mut rng = Rng::with_seed(1);
        let mut sums = [0.0; N];
        for _ in 0..self.trials {
            let runs: Vec<_> = (0..self.rivals).map(|_| self.world.run(&mut rng)).collect();
            let options = Options {
                rule: self.mode.rule,
                frugal: self.mode.frugal,
                clusters: runs[0].clusters.clone(),
                // Tasks are drawn at random, so their own order is a random one.
                stop_early: self.mode.stops.then(|| (0..self.world.tasks).collect()),
                ..options.clone()
            };
            let first = runs[0].a.clone();
            let sides =
                Vec::from_iter([first].into_iter().chain(runs.into_iter().map(|run| run.b)));
            let family = compare_many(&sides[0], &sides[1..], &options).expect("options are valid");
            let values = measure(&sides, &family, &options);
            sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
        }
        sums.map(|sum| sum / self.trials as f64)
    }
}
