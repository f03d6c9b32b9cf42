//! Power in closed form.
//!
//! A test passes, and the interval excludes zero, when a sum less a continuity correction exceeds `z` times the root of
//! a variance. Each such excess is nearly normal, and any two are nearly jointly normal.

use super::kind::Outcome;
use crate::interval::{CONTINUITY, weighted_lower_limit};
use crate::numeric::{bisect, normal_cdf, normal_quantile};
use crate::rule::{Rule, Test};

/// The chance that `tasks` name the leading side. `effects` are the design effects of the votes and of the gaps.
pub(super) fn of_winner(
    outcomes: &[Outcome],
    rule: Rule,
    tasks: f64,
    effects: [f64; 2],
    alpha: f64,
) -> f64 {
    let [voters, count] = effects.map(|effect| tasks / effect);
    let Some(interval) = Hurdle::of_interval(outcomes, count, alpha) else { return 0.0 };
    let with_interval = |test: &Test| {
        let (value, step, count, effect): (fn(&Outcome) -> f64, _, _, _) = match test {
            Test::SignTest => (|outcome| outcome.vote, 1.0, voters, effects[0]),
            Test::AllTasks => {
                (|outcome| outcome.gap, least_gap(outcomes, count), count, effects[1])
            }
        };
        // A clustered sum moves by anything from one task to a whole cluster; this takes the geometric mean.
        let step = step / effect.sqrt();
        let test =
            Hurdle::new(outcomes, value, |outcome| value(outcome).powi(2), step, count, alpha)?;
        let parts = outcomes.iter().zip(&test.influences).zip(&interval.influences);
        let correlation = parts.map(|((outcome, a), b)| outcome.chance * a * b).sum();
        Some(both_below(test.z, interval.z, correlation))
    };
    // The stronger of two tests passes in nearly every run in which the weaker one and the interval do.
    rule.tests().iter().filter_map(with_interval).fold(0.0, f64::max)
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

/// One side of a two-sided test or interval, linearised.
struct Hurdle {
    /// Each outcome's standardised part in the excess.
    influences: Vec<f64>,
    /// The expected excess over the threshold, in standard deviations.
    z: f64,
}

impl Hurdle {
    /// `square` is an outcome's part in the variance that the sum is held against. `None` if there is no variance.
    fn new(
        outcomes: &[Outcome],
        value: fn(&Outcome) -> f64,
        square: impl Fn(&Outcome) -> f64,
        step: f64,
        count: f64,
        alpha: f64,
    ) -> Option<Hurdle> {
        let (first, second) = (expect(outcomes, value), expect(outcomes, &square));
        if second <= 0.0 {
            return None;
        }
        let fourth = expect(outcomes, |outcome| square(outcome).powi(2));
        let (critical, root) = (normal_quantile(1.0 - alpha / 2.0), (count * second).sqrt());
        let expected_root = root / (1.0 + (fourth / (second * second) - 1.0) / (8.0 * count));
        let slope = critical / (2.0 * root);
        let excess =
            |outcome: &Outcome| value(outcome) - first - slope * (square(outcome) - second);
        let deviation = expect(outcomes, |outcome| excess(outcome).powi(2)).sqrt().max(1e-9);
        Some(Hurdle {
            influences: outcomes.iter().map(|outcome| excess(outcome) / deviation).collect(),
            z: (count * first - step - critical * expected_root) / (deviation * count.sqrt()),
        })
    }

    /// The interval holds zero against the variance of the likeliest distribution with no lead. That distribution
    /// weights each gap by `1 / (1 + tilt * gap)`, and its variance is the lead over the tilt.
    fn of_interval(outcomes: &[Outcome], count: f64, alpha: f64) -> Option<Hurdle> {
        const FULL_TILT: f64 = 1.0 - 1e-9;
        let tilted = |outcome: &Outcome, tilt: f64| outcome.gap / (1.0 + tilt * outcome.gap);
        let leads = |tilt: f64| expect(outcomes, |outcome| tilted(outcome, tilt)) > 0.0;
        let tilt = bisect(1e-12, FULL_TILT, 40, leads);
        // At full tilt, losses that were never seen make up the rest, and no outcome moves the tilt.
        let give = match leads(FULL_TILT) {
            true => 0.0,
            false => {
                expect(outcomes, |outcome| outcome.gap)
                    / (tilt * expect(outcomes, |outcome| tilted(outcome, tilt).powi(2)))
            }
        };
        let square = |outcome: &Outcome| (outcome.gap - give * tilted(outcome, tilt)) / tilt;
        let step = expect(outcomes, |outcome| outcome.gap.powi(2)).max(CONTINUITY);
        Hurdle::new(outcomes, |outcome| outcome.gap, square, step, count, alpha)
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
