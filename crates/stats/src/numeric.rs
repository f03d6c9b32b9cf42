//! Numerical helpers shared by the tests and intervals.

use statrs::distribution::{ContinuousCDF, Normal};

/// Scores closer than this are equal: 0.1 + 0.2 against 0.3 is no win.
pub(crate) const TOLERANCE: f64 = 1e-9;

/// -1, 0 or 1, with rounding noise read as 0.
pub(crate) fn sign(value: f64) -> f64 {
    if value.abs() <= TOLERANCE { 0.0 } else { value.signum() }
}

/// Keeps a p-value in (0, 1]. One that underflows becomes 2.2e-308, an upper bound.
pub(crate) fn p_value(p: f64) -> f64 {
    p.clamp(f64::MIN_POSITIVE, 1.0)
}

pub(crate) fn normal_cdf(z: f64) -> f64 {
    Normal::standard().cdf(z)
}

pub(crate) fn normal_quantile(p: f64) -> f64 {
    Normal::standard().inverse_cdf(p)
}

/// The last point on the way from `from` to `to` at which `holds` is true, or `from` if there is none.
pub(crate) fn bisect(
    mut from: f64,
    mut to: f64,
    steps: u32,
    mut holds: impl FnMut(f64) -> bool,
) -> f64 {
    for _ in 0..steps {
        let middle = from.midpoint(to);
        if holds(middle) { from = middle } else { to = middle }
    }
    from
}

/// The mean, summed in sorted order so that the order of tasks cannot change its bits.
pub(crate) fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<f64> = values.collect();
    values.sort_unstable_by(f64::total_cmp);
    (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
}

/// Reads rounding noise as 0, so that equal means never show as a difference of -0.0 or 1e-17.
pub(crate) fn zero_if_tiny(value: f64) -> f64 {
    if value.abs() < 1e-12 { 0.0 } else { value }
}
