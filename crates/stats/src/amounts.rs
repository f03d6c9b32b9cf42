//! Paired intervals for amounts that have no upper bound, such as cost and time.

use std::collections::BTreeMap;

use serde::Serialize;
use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::ALPHA;

/// With fewer independent tasks than this, their spread says too little.
const FEWEST_UNITS: usize = 3;

/// How much of something A and B use for a reply.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Amounts {
    /// A's mean.
    pub a: f64,
    /// B's mean.
    pub b: f64,
    /// The tasks that they are taken over.
    pub tasks: usize,
    /// A minus B.
    pub difference: f64,
    /// Its 95% interval.
    pub interval: Option<[f64; 2]>,
    /// A over B, unless either is zero.
    pub ratio: Option<f64>,
    /// Its 95% interval.
    pub ratio_interval: Option<[f64; 2]>,
}

/// A's sum, B's sum, and the number of tasks.
type Sums = [f64; 3];

/// Compares each task's amounts, which come with the task's index. `None` if there are none.
pub fn compare_amounts(
    tasks: impl IntoIterator<Item = (usize, [f64; 2])>,
    clusters: Option<&[u32]>,
) -> Option<Amounts> {
    let add = |sums: Sums, more: &Sums| [0, 1, 2].map(|at| sums[at] + more[at]);
    let (mut units, mut clustered) = (Vec::new(), BTreeMap::<u32, Sums>::new());
    for (task, [a, b]) in tasks {
        match clusters.and_then(|clusters| clusters.get(task)) {
            Some(&cluster) => {
                let sums = clustered.entry(cluster).or_default();
                *sums = add(*sums, &[a, b, 1.0]);
            }
            None => units.push([a, b, 1.0]),
        }
    }
    units.extend(clustered.into_values());
    let total @ [a, b, tasks] = units.iter().fold(Sums::default(), add);
    let ratio = (a > 0.0 && b > 0.0).then(|| a / b);
    let log_interval = ratio.and_then(|_| jackknife(&units, total, |[a, b, _]| (a / b).ln()));
    (tasks > 0.0).then(|| Amounts {
        a: a / tasks,
        b: b / tasks,
        tasks: tasks as usize,
        difference: (a - b) / tasks,
        interval: jackknife(&units, total, |[a, b, tasks]| (a - b) / tasks),
        ratio,
        ratio_interval: log_interval.map(|ends| ends.map(f64::exp)),
    })
}

/// A t interval from how far the statistic moves when each unit is left out.
fn jackknife(units: &[Sums], total: Sums, statistic: fn(Sums) -> f64) -> Option<[f64; 2]> {
    let count = Some(units.len()).filter(|count| *count >= FEWEST_UNITS)? as f64;
    let estimate = statistic(total);
    let without = |unit: &Sums| statistic([0, 1, 2].map(|at| total[at] - unit[at]));
    let squares: f64 = units.iter().map(|unit| (without(unit) - estimate).powi(2)).sum();
    let t = StudentsT::new(0.0, 1.0, (effective_count(units) - 1.0).max(1.0))
        .ok()?
        .inverse_cdf(1.0 - ALPHA / 2.0);
    let reach = t * (squares * (count - 1.0) / count).sqrt();
    reach.is_finite().then_some([estimate - reach, estimate + reach])
}

/// Kish's effective number of units, which is small when a few long tasks make up most of the total.
fn effective_count(units: &[Sums]) -> f64 {
    let sizes = || units.iter().map(|[a, b, _]| a + b);
    sizes().sum::<f64>().powi(2) / sizes().map(|size| size * size).sum::<f64>()
}
