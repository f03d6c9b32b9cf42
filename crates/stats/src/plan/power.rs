//! Power in closed form.
//!
//! Each test passes when a sum, less a continuity correction, exceeds `z` times the root of the sum of squares. That
//! excess is nearly normal, and the excesses of the rule's test and of its confirmation are nearly jointly normal.

use super::kind::Outcome;
use crate::interval::weighted_lower_limit;
use crate::numeric::{normal_cdf, normal_quantile};
use crate::options::Rule;

/// The chance that `tasks` name the leading side. `effects` are the design effects of the votes and of the gaps.
pub(super) fn of_winner(
    outcomes: &[Outcome],
    rule: Rule,
    reps: usize,
    tasks: f64,
    effects: [f64; 2],
    alpha: f64,
) -> f64 {
    let [voters, count] = effects.map(|effect| tasks / effect);
    // A clustered sum moves by anything from one task to a whole cluster; this takes the geometric mean.
    let (vote_step, gap_step) =
        (1.0 / effects[0].sqrt(), least_gap(outcomes, count) / effects[1].sqrt());
    let by_gap = |miss: f64| Test::new(outcomes, |outcome| outcome.gap, gap_step, count, miss);
    if rule == Rule::Permutation {
        return by_gap(alpha / 2.0).map_or(0.0, |test| normal_cdf(test.z));
    }
    let by_vote = Test::new(outcomes, |outcome| outcome.vote, vote_step, voters, alpha / 2.0);
    by_vote.zip(by_gap(alpha * rule.confirmation_share(reps))).map_or(
        0.0,
        |(test, confirmation)| {
            let correlation = expect(outcomes, |outcome| {
                test.influence(outcome) * confirmation.influence(outcome)
            });
            both_below(test.z, confirmation.z, correlation)
        },
    )
}

/// How far from zero an end of the interval falls when the sides are equal, in a run that is `z_power` unlucky.
pub(super) fn reach(outcomes: &[Outcome], count: f64, alpha: f64, z_power: f64) -> f64 {
    let variance = expect(outcomes, |outcome| outcome.gap.powi(2));
    // The unlucky run is the population, tilted towards losses.
    let tilt = z_power / (count * variance).sqrt().max(z_power);
    let total = expect(outcomes, |outcome| (-tilt * outcome.gap).exp());
    let unlucky = outcomes
        .iter()
        .map(|outcome| (outcome.gap, outcome.chance * (-tilt * outcome.gap).exp() / total));
    -weighted_lower_limit(unlucky, count, alpha / 2.0)
}

fn expect(outcomes: &[Outcome], value: impl Fn(&Outcome) -> f64) -> f64 {
    outcomes.iter().map(|outcome| outcome.chance * value(outcome)).sum()
}

/// The expected smallest gap among `count` tasks, which is the step by which their sum moves.
fn least_gap(outcomes: &[Outcome], count: f64) -> f64 {
    let (mut least, mut reached, mut passed) = (0.0, 0.0, 0.0_f64);
    for outcome in outcomes.iter().filter(|outcome| outcome.gap != 0.0) {
        let none_smaller = (-count * passed).exp();
        if none_smaller < 1e-6 {
            break;
        }
        least += (outcome.gap.abs() - reached) * none_smaller;
        (reached, passed) = (outcome.gap.abs(), passed + outcome.chance);
    }
    least
}

/// A one-sided test, linearised.
struct Test {
    value: fn(&Outcome) -> f64,
    /// How much the threshold rises with the sum of squares.
    slope: f64,
    centre: f64,
    deviation: f64,
    /// The expected excess over the threshold, in standard deviations.
    z: f64,
}

impl Test {
    /// `None` if the test would have nothing to count.
    fn new(
        outcomes: &[Outcome],
        value: fn(&Outcome) -> f64,
        step: f64,
        count: f64,
        miss: f64,
    ) -> Option<Test> {
        let [first, second, fourth] =
            [1, 2, 4].map(|power| expect(outcomes, |outcome| value(outcome).powi(power)));
        if second == 0.0 {
            return None;
        }
        let (critical, root) = (normal_quantile(1.0 - miss), (count * second).sqrt());
        let expected_root = root / (1.0 + (fourth / (second * second) - 1.0) / (8.0 * count));
        let slope = critical / (2.0 * root);
        let centre = first - slope * second;
        let variance = expect(outcomes, |outcome| {
            (value(outcome) - slope * value(outcome).powi(2) - centre).powi(2)
        });
        let deviation = variance.sqrt().max(1e-9);
        let z = (count * first - step - critical * expected_root) / (deviation * count.sqrt());
        Some(Test { value, slope, centre, deviation, z })
    }

    /// One task's standardised part in the excess.
    fn influence(&self, outcome: &Outcome) -> f64 {
        let value = (self.value)(outcome);
        (value - self.slope * value * value - self.centre) / self.deviation
    }
}

/// The bivariate normal distribution function, by Sheppard's integral.
fn both_below(x: f64, y: f64, correlation: f64) -> f64 {
    const POINTS: u32 = 32;
    let width = correlation.clamp(-1.0, 1.0).asin() / f64::from(POINTS);
    let height = |point: u32| {
        let (sin, cos) = ((f64::from(point) + 0.5) * width).sin_cos();
        (-(x * x - 2.0 * x * y * sin + y * y) / (2.0 * cos * cos)).exp()
    };
    let dependence = width * (0..POINTS).map(height).sum::<f64>() / std::f64::consts::TAU;
    (normal_cdf(x) * normal_cdf(y) + dependence).clamp(0.0, 1.0)
}
