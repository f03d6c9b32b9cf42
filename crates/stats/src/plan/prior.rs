//! What a pass/fail pilot says about repetitions that it did not make.
//!
//! The two sides' chances of passing a task are taken to come from a distribution on a grid, fitted by maximum
//! likelihood. Each task keeps its own results, and draws further ones from its posterior.

use std::collections::BTreeMap;

use super::kind::{Behaviour, Kind, Passing};

/// Chances of passing. Most tasks are near an end, so the grid is finest there.
const CHANCES: [f64; 11] = [0.0, 0.03, 0.08, 0.17, 0.33, 0.5, 0.67, 0.83, 0.92, 0.97, 1.0];
/// Rounds of expectation-maximisation.
const ROUNDS: usize = 200;
/// Posterior weights below this are dropped.
const NEGLIGIBLE: f64 = 0.002;

/// `shares` gives the share of tasks with each pair of pass counts, out of `tries`.
pub(super) fn pass_fail_kinds(shares: &BTreeMap<[usize; 2], f64>, tries: usize) -> Vec<Kind> {
    let grid: Vec<[f64; 2]> = CHANCES.iter().flat_map(|&a| CHANCES.map(|b| [a, b])).collect();
    let likelihood = |passes: &[usize; 2]| {
        let log = |chances: &[f64; 2]| {
            (0..2).map(|side| log_likelihood(passes[side], tries, chances[side])).sum()
        };
        let logs: Vec<f64> = grid.iter().map(log).collect();
        let highest = logs.iter().copied().fold(f64::MIN, f64::max);
        logs.into_iter().map(|log| (log - highest).exp()).collect()
    };
    let cells: Vec<(f64, Vec<f64>)> =
        shares.iter().map(|(passes, &share)| (share, likelihood(passes))).collect();
    let prior = fit(&cells, grid.len());

    let mut kinds = Vec::new();
    for (&[a, b], (share, likelihood)) in shares.keys().zip(&cells) {
        let likely =
            grid.iter().zip(posterior(&prior, likelihood)).filter(|point| point.1 >= NEGLIGIBLE);
        let kept: f64 = likely.clone().map(|point| point.1).sum();
        kinds.extend(likely.map(|(chances, weight)| Kind {
            share: share * weight / kept,
            behaviour: Behaviour::PassFail(
                [(a, chances[0]), (b, chances[1])].map(|(passes, chance)| Passing {
                    passes,
                    tries,
                    chance,
                }),
            ),
            gap: (a as f64 - b as f64) / tries as f64,
            settled: a % tries == 0 && b % tries == 0,
        }));
    }
    kinds
}

fn log_likelihood(passes: usize, tries: usize, chance: f64) -> f64 {
    let term =
        |count: usize, chance: f64| if count == 0 { 0.0 } else { count as f64 * chance.ln() };
    term(passes, chance) + term(tries - passes, 1.0 - chance)
}

/// Each cell is a share of the tasks, and its likelihood at each of `points`.
fn fit(cells: &[(f64, Vec<f64>)], points: usize) -> Vec<f64> {
    (0..ROUNDS).fold(vec![1.0; points], |prior, _| {
        // The floor keeps dying weights out of slow subnormal arithmetic.
        let mut next = vec![1e-100; points];
        for (share, likelihood) in cells {
            next.iter_mut()
                .zip(posterior(&prior, likelihood))
                .for_each(|(sum, weight)| *sum += share * weight);
        }
        next
    })
}

fn posterior(prior: &[f64], likelihood: &[f64]) -> impl Iterator<Item = f64> + Clone {
    let joint = prior.iter().zip(likelihood).map(|(prior, likelihood)| prior * likelihood);
    let scale = joint.clone().sum::<f64>().recip();
    joint.map(move |weight| weight * scale)
}
