//! A score interval for the mean of differences in [-1, 1].
//!
//! A candidate mean is judged by the variance of the likeliest distribution that has that mean, which may put weight
//! on a loss that was never seen. So ties alone never give a narrow interval. On pass/fail scores with one repetition
//! this is Tango's interval, with a continuity correction.

use crate::numeric::{bisect, normal_quantile, sign};
use crate::unit::Total;

/// The least continuity correction, in tasks. Without it, coverage dips below 94% when disagreements are rare.
pub(crate) const CONTINUITY: f64 = 0.5;

/// Units that have the same mean difference.
struct Atom {
    value: f64,
    /// Their share of all tasks.
    share: f64,
    /// The sum of each unit's share squared, which scales its part in the variance.
    square: f64,
}

/// The lower confidence limit, which is above the true mean with chance `miss`.
pub(crate) fn lower_limit(totals: &[Total], miss: f64) -> f64 {
    limit_of(&atoms(totals), miss)
}

/// The same for `count` independent tasks whose differences have these values and shares.
pub(crate) fn weighted_lower_limit(
    values: impl Iterator<Item = (f64, f64)>,
    count: f64,
    miss: f64,
) -> f64 {
    let atoms: Vec<Atom> =
        values.map(|(value, share)| Atom { value, share, square: share / count }).collect();
    limit_of(&atoms, miss)
}

fn limit_of(atoms: &[Atom], miss: f64) -> f64 {
    let z = normal_quantile(1.0 - miss);
    let over = |term: fn(&Atom) -> f64| atoms.iter().map(term).sum::<f64>();
    let square = over(|atom| atom.square);
    // With no ties a sum moves in steps of two, so the correction rises to a whole task.
    let correction = over(|atom| atom.share * atom.value * atom.value).max(CONTINUITY);
    let corrected = over(|atom| atom.share * atom.value) - correction * square;
    let position = bisect(0.0, 2.0, 44, |position| {
        let (mean, variance) = candidate(atoms, square, position);
        corrected - mean <= z * variance.sqrt()
    });
    let limit = candidate(atoms, square, position).0;
    if sign(limit + 1.0) > 0.0 { limit } else { -1.0 }
}

fn atoms(totals: &[Total]) -> Vec<Atom> {
    let tasks: f64 = totals.iter().map(|total| total.size).sum();
    let mut units: Vec<(f64, f64)> = totals
        .iter()
        .filter(|total| total.size > 0.0)
        .map(|total| (total.sum / total.size, total.size))
        .collect();
    units.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
    let atom = |run: &[(f64, f64)]| Atom {
        value: run[0].0.clamp(-1.0, 1.0),
        share: run.iter().map(|unit| unit.1).sum::<f64>() / tasks,
        square: run.iter().map(|unit| unit.1 * unit.1).sum::<f64>() / (tasks * tasks),
    };
    units.chunk_by(|a, b| sign(a.0 - b.0) == 0.0).map(atom).collect()
}

/// Walks through the likeliest distributions with ever lower means, and gives the mean and its sampling variance.
///
/// From 0 to 1, weight shifts towards the lower values seen. From 1 to 2, it moves to -1.
fn candidate(atoms: &[Atom], square: f64, position: f64) -> (f64, f64) {
    let (tilt, unseen) = (position.min(1.0 - 1e-12), (position - 1.0).max(0.0));
    let (mut shares, mut squares) = ([0.0; 2], [0.0; 3]);
    for atom in atoms {
        let weight = 1.0 / (1.0 + tilt * atom.value);
        let powers = [weight, weight * atom.value, weight * atom.value * atom.value];
        shares.iter_mut().zip(powers).for_each(|(sum, power)| *sum += atom.share * power);
        squares.iter_mut().zip(powers).for_each(|(sum, power)| *sum += atom.square * power);
    }
    let scale = (1.0 - unseen) / shares[0];
    let mean = scale * shares[1] - unseen;
    let seen_variance =
        scale * (squares[2] - 2.0 * mean * squares[1] + mean * mean * squares[0]).max(0.0);
    (mean, seen_variance + unseen * square * (1.0 + mean).powi(2))
}
