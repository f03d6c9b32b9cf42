//! Which of several configs could be the best.
//!
//! Only the comparisons with the truly best config can wrongly rule it out, and there are as many of those as
//! [`compare_many`](crate::compare_many) makes. So every pair is judged at the level that it uses.

use crate::ALPHA;
use crate::comparison::Comparison;
use crate::error::Error;
use crate::evidence::Evidence;
use crate::options::Options;
use crate::sample::{Sample, Stop};
use crate::scores::Scores;
use crate::side::Side;

/// How one config stands among all.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Rank {
    /// No other config is shown to be better. Those of which this is true hold the best one 95% of the time.
    pub could_be_best: bool,
    /// The most by which its mean score may truly be below the best one's, with the same confidence.
    pub behind_at_most: f64,
}

/// Ranks `sides`, given the `comparisons` of the first with each of the others under the same options.
pub fn rank(
    sides: &[Scores],
    comparisons: &[Comparison],
    options: &Options,
) -> Result<Vec<Rank>, Error> {
    let count = sides.len().min(comparisons.len() + 1);
    let mut beaten = vec![false; count];
    // By config, the most that each other one may be ahead of it.
    let mut behind = vec![vec![0.0; count]; count];
    for (a, b) in (1..count).flat_map(|b| (0..b).map(move |a| (a, b))) {
        let (winner, [low, high]) = match a {
            0 => (
                comparisons[b - 1].verdict.winner(),
                comparisons[b - 1].interval.unwrap_or([-1.0, 1.0]),
            ),
            _ => duel([a, b], sides, comparisons, options)?,
        };
        beaten[a] |= winner == Some(Side::B);
        beaten[b] |= winner == Some(Side::A);
        (behind[a][b], behind[b][a]) = (-low, high);
    }
    // Pairs that stopped early are judged on different tasks, and so can beat each other in a ring.
    let is_ring = beaten.iter().all(|beaten| *beaten);
    let could_be_best = |side: usize| is_ring || !beaten[side];
    let rank = |side: usize| {
        let rivals = (0..count).filter(|rival| could_be_best(*rival));
        let behind_at_most = rivals.map(|rival| behind[side][rival]).fold(0.0, f64::max);
        Rank { could_be_best: could_be_best(side), behind_at_most }
    };
    Ok((0..count).map(rank).collect())
}

/// The winner and the interval of two later configs, on the tasks that both were asked.
fn duel(
    pair: [usize; 2],
    sides: &[Scores],
    comparisons: &[Comparison],
    options: &Options,
) -> Result<(Option<Side>, [f64; 2]), Error> {
    let [a, b] = pair.map(|side| {
        let comparison = &comparisons[side - 1];
        comparison.stop_early.map_or(comparison.tasks, |stopping| stopping.tasks_used)
    });
    let [first, second] = pair.map(|side| &sides[side]);
    let sample = Sample::read(first, second, options, Stop::After { tasks: a.min(b) })?;
    let alpha = ALPHA / comparisons.len() as f64;
    let evidence = Evidence::new(sample, options, alpha);
    let wins = |side: &Side| {
        let (case, tests) = (evidence.worst[*side as usize], options.rule_in_force().tests());
        let is_significant = tests.iter().any(|test| case.win_p[*test as usize] <= alpha);
        // Frugal mode chose their later repetitions against the first config, which leaves only the interval.
        case.least_lead > 0.0 && (is_significant || options.frugal)
    };
    let [low, high] = evidence.worst.map(|case| case.least_lead);
    Ok((Side::BOTH.into_iter().find(wins), [low, -high]))
}
