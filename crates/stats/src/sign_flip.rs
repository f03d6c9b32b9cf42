//! The paired sign-flip test: how often would random signs give a sum as large as the one seen?
//!
//! Each one-sided p is the chance that a random subset of the differences sums to at most (or at least) zero. So it
//! is monotone in every difference, and the extreme fillings of missing replies bound all others.

use crate::numeric::{TOLERANCE, bisect, normal_cdf, p_value, sign};
use crate::sign_test::at_most;

/// The most additions spent on convolving one distribution.
const WORK_LIMIT: f64 = 4e7;
/// The most grid steps in a sum.
const GRID_LIMIT: f64 = 2e5;
/// The most differences whose subsets are listed one by one.
const ENUMERATION_LIMIT: usize = 20;
/// The most differences that are rounded to a grid. Beyond it the saddlepoint approximation is as good.
const ROUNDING_LIMIT: usize = 200;
/// Grid steps per difference, on average, when rounding.
const ROUNDING_STEPS: f64 = 200.0;

/// One-sided p-values.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Tails {
    /// For a sum above zero, and for a sum below zero.
    pub p: [f64; 2],
    pub exact: bool,
}

impl Tails {
    pub fn smaller(self) -> f64 {
        self.p[0].min(self.p[1])
    }

    pub fn two_sided(self) -> f64 {
        p_value(2.0 * self.smaller())
    }
}

/// Tests differences whose signs are, under the null hypothesis, independent coin tosses.
pub(crate) fn sign_flip(differences: impl Iterator<Item = f64>) -> Tails {
    let mut values: Vec<f64> = differences.filter(|&value| sign(value) != 0.0).collect();
    values.sort_unstable_by(|a, b| a.abs().total_cmp(&b.abs()).then(a.total_cmp(b)));
    let falling = values.iter().sum::<f64>() < 0.0;
    if falling {
        values.iter_mut().for_each(|value| *value = -*value);
    }
    let ([as_large, larger], exact) = upper_tail(&values);
    let (near, far) = (as_large.min(1.0), 1.0 - larger);
    Tails { p: if falling { [far, near] } else { [near, far] }, exact }
}

/// The chances of a sum at least as large as this one, and of a larger one; and whether they are exact.
///
/// `values` are sorted by magnitude, and their sum is not negative.
fn upper_tail(values: &[f64]) -> ([f64; 2], bool) {
    let count = values.len();
    if count == 0 || sign(values[count - 1].abs() - values[0].abs()) == 0.0 {
        return (at_most(values.iter().filter(|&&value| value < 0.0).count(), count), true);
    }
    let total: f64 = values.iter().map(|value| value.abs()).sum();
    let against: f64 = values.iter().map(|value| (-value).max(0.0)).sum();
    if against == 0.0 {
        return (at_most(0, count), true);
    }
    let step = grid_step(values);
    match step {
        Some(step) if against / step <= GRID_LIMIT.min(WORK_LIMIT / count as f64) => {
            (convolve(values, step), true)
        }
        _ if count <= ENUMERATION_LIMIT => (enumerate(values, 0.0), true),
        _ if count <= ROUNDING_LIMIT => {
            (convolve(values, total / (ROUNDING_STEPS * count as f64)), false)
        }
        _ => {
            let half_step = step.unwrap_or(0.0) / 2.0;
            let tail = |limit: f64| saddlepoint(values, total - 2.0 * limit);
            ([tail(against + half_step), tail(against - half_step)], false)
        }
    }
}

/// The largest step of which every value is a multiple, by Euclid's algorithm.
fn grid_step(values: &[f64]) -> Option<f64> {
    const FINEST: f64 = 1e-5;
    let smallest = values[0].abs();
    let on_grid = |value: f64, step: f64| sign(value - (value / step).round() * step) == 0.0;
    let mut step = smallest;
    for &value in values {
        if !on_grid(value, step) {
            let mut rest = value.abs();
            while rest >= FINEST {
                (step, rest) = (rest, (step - (step / rest).round() * rest).abs());
            }
            // Dividing afresh drops the rounding error that the remainders gathered.
            step = smallest / (smallest / step).round().max(1.0);
        }
    }
    values.iter().all(|&value| on_grid(value, step)).then_some(step)
}

/// Builds the distribution of the magnitudes that get a minus sign, as far as the total that has one.
fn convolve(values: &[f64], step: f64) -> [f64; 2] {
    let steps = |value: &f64| (value.abs() / step).round() as usize;
    let against: usize = values.iter().filter(|&&value| value < 0.0).map(steps).sum();
    let mut chances = vec![0.0; against + 1];
    chances[0] = 1.0;
    let mut next = chances.clone();
    for shift in values.iter().map(steps) {
        let shift = shift.min(against + 1);
        let (unreached, reached) = next.split_at_mut(shift);
        unreached.iter_mut().zip(&chances).for_each(|(next, kept)| *next = 0.5 * kept);
        for ((next, kept), moved) in reached.iter_mut().zip(&chances[shift..]).zip(&chances) {
            *next = 0.5 * (kept + moved);
        }
        std::mem::swap(&mut chances, &mut next);
    }
    let larger: f64 = chances[..against].iter().sum();
    [larger + chances[against], larger]
}

/// Tries every subset. `flipped` is the sum of the values flipped so far.
fn enumerate(values: &[f64], flipped: f64) -> [f64; 2] {
    let Some((value, rest)) = values.split_first() else {
        return [f64::from(flipped <= TOLERANCE), f64::from(flipped < -TOLERANCE)];
    };
    let (without, with) = (enumerate(rest, flipped), enumerate(rest, flipped + value));
    [without[0].midpoint(with[0]), without[1].midpoint(with[1])]
}

/// Barndorff-Nielsen's saddlepoint approximation to the chance that random signs give at least `sum`.
fn saddlepoint(values: &[f64], sum: f64) -> f64 {
    let runs = values.chunk_by(|a, b| sign(a.abs() - b.abs()) == 0.0);
    let runs: Vec<(f64, f64)> = runs.map(|run| (run[0].abs(), run.len() as f64)).collect();
    let over = |term: &dyn Fn(f64) -> f64| {
        runs.iter().map(|&(size, count)| count * term(size)).sum::<f64>()
    };
    let deviation = over(&|size| size * size).sqrt();
    let z = sum / deviation;
    // The formula is 0/0 at the centre, where the normal curve is accurate.
    if z < 0.1 {
        return normal_cdf(-z);
    }
    // The tilt is at least z / deviation; searching its logarithm covers any scale.
    let tilt_at = |log: f64| z / deviation * log.exp();
    let tilt = tilt_at(bisect(0.0, 16.0, 32, |log| {
        let tilt = tilt_at(log);
        over(&|size| size * (tilt * size).tanh()) < sum
    }));
    let ln_cosh = |x: f64| x + (-2.0 * x).exp().ln_1p() - std::f64::consts::LN_2;
    let root = (2.0 * (tilt * sum - over(&|size| ln_cosh(tilt * size)))).sqrt();
    let score = tilt * over(&|size| (size / (tilt * size).cosh()).powi(2)).sqrt();
    // Chernoff's bound and the chance of the signs seen hold where the formula breaks down, at the very end.
    let approximate = normal_cdf(-(root + (score / root).ln() / root));
    approximate.min((-root * root / 2.0).exp()).max(at_most(0, values.len())[0])
}
