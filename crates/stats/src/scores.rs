use std::collections::BTreeMap;

use crate::ALPHA;
use crate::error::{Error, fraction};
use crate::method::Method;
use crate::numeric::{TOLERANCE, mean, sign};
use crate::unit::Total;

/// One config's scores: tasks by repetitions, each in `[0, 1]` or missing.
#[derive(Debug, Clone)]
pub struct Scores {
    reps: usize,
    /// Task-major. NaN marks a missing reply, at half the size of an `Option`.
    cells: Vec<f64>,
}

impl Scores {
    /// Takes all repetitions of the first task, then of the second, and so on. `None` is a missing reply.
    pub fn new(reps: usize, cells: Vec<Option<f64>>) -> Result<Scores, Error> {
        if reps == 0 || cells.is_empty() {
            return Err(Error::Empty);
        }
        if !cells.len().is_multiple_of(reps) {
            return Err(Error::Ragged { cells: cells.len(), reps });
        }
        let cells =
            cells.iter().map(|cell| cell.map_or(Ok(f64::NAN), |score| fraction("a score", score)));
        Ok(Scores { reps, cells: cells.collect::<Result<_, _>>()? })
    }

    /// The number of tasks.
    pub fn tasks(&self) -> usize {
        self.cells.len() / self.reps
    }

    /// The number of repetitions.
    pub fn reps(&self) -> usize {
        self.reps
    }

    /// The scores of one task, by repetition. Empty past the last task.
    pub fn task(&self, index: usize) -> impl Iterator<Item = Option<f64>> + '_ {
        let row = self.cells.chunks_exact(self.reps).nth(index).unwrap_or_default();
        row.iter().map(|&score| (!score.is_nan()).then_some(score))
    }

    /// The number of missing replies.
    pub fn missing(&self) -> usize {
        self.cells.iter().filter(|score| score.is_nan()).count()
    }

    /// The mean over tasks of each task's mean score. Missing replies are left out.
    pub fn mean(&self) -> Option<f64> {
        mean(self.per_task(|scores| mean(scores.iter().copied())).into_iter())
    }

    /// The 95% interval for [`Scores::mean`]. `clusters` has a label for each task.
    pub fn interval(&self, clusters: Option<&[u32]>) -> Option<[f64; 2]> {
        let mut units = BTreeMap::<usize, Total>::new();
        for task in 0..self.tasks() {
            let Some(score) = mean(self.task(task).flatten()) else { continue };
            let label =
                clusters.and_then(|labels| labels.get(task)).map_or(task, |label| *label as usize);
            let unit = units.entry(label).or_insert(Total { sum: 0.0, size: 0.0 });
            // The interval is made for values from -1 to 1.
            *unit = Total { sum: unit.sum + 2.0 * score - 1.0, size: unit.size + 1.0 };
        }
        let units = Vec::from_iter(units.into_values());
        (!units.is_empty())
            .then(|| Method::Fixed.interval(&units, ALPHA).map(|end| end.midpoint(1.0)))
    }

    /// Over all pairs of repetitions, the mean number of tasks that scored differently.
    ///
    /// A task with missing replies counts by the pairs that it has. `None` if no task has two replies.
    pub fn noise_floor(&self) -> Option<f64> {
        let pairs = |count: usize| (count * (count - 1)) as f64;
        let shares = self.per_task(|scores| {
            scores.sort_unstable_by(f64::total_cmp);
            let alike: f64 =
                scores.chunk_by(|a, b| sign(a - b) == 0.0).map(|run| pairs(run.len())).sum();
            (scores.len() > 1).then(|| 1.0 - alike / pairs(scores.len()))
        });
        Some(mean(shares.iter().copied())? * shares.len() as f64)
    }

    /// pass@k: the chance that at least one of `k` tries earns full credit, estimated without bias.
    ///
    /// A task with fewer replies counts with those that it has. `None` if no task has `k`, or if `k` is 0.
    pub fn pass_at_k(&self, k: usize) -> Option<f64> {
        self.mean_of_draws(k, |scores, k| Some(1.0 - chance_of_all(scores, k, |it| !passes(it))?))
    }

    /// pass^k: the chance that all of `k` tries earn full credit. Otherwise as [`Scores::pass_at_k`].
    pub fn pass_all_k(&self, k: usize) -> Option<f64> {
        self.mean_of_draws(k, |scores, k| chance_of_all(scores, k, passes))
    }

    /// Replaces `row` with the first `reps` scores of a task.
    pub(crate) fn read_task(&self, index: usize, reps: usize, row: &mut Vec<Option<f64>>) {
        row.clear();
        row.extend(self.task(index).take(reps));
    }

    /// Leaving out tasks with few replies would let pass@k fall as `k` rises.
    fn mean_of_draws(&self, k: usize, chance: fn(&[f64], usize) -> Option<f64>) -> Option<f64> {
        (0..self.tasks()).find(|index| self.task(*index).flatten().count() >= k)?;
        mean(self.per_task(|scores| chance(scores, k.min(scores.len()))).into_iter())
    }

    /// Measures the replies that each task has, and keeps the results that exist.
    fn per_task(&self, measure: impl Fn(&mut [f64]) -> Option<f64>) -> Vec<f64> {
        let mut present = Vec::new();
        let measured = (0..self.tasks()).filter_map(|index| {
            present.clear();
            present.extend(self.task(index).flatten());
            measure(&mut present)
        });
        measured.collect()
    }
}

fn passes(score: f64) -> bool {
    score >= 1.0 - TOLERANCE
}

/// The chance that `k` scores drawn without replacement all match.
fn chance_of_all(scores: &[f64], k: usize, matches: impl Fn(f64) -> bool) -> Option<f64> {
    let hits = scores.iter().filter(|&&score| matches(score)).count();
    let draw = |drawn: usize| hits.saturating_sub(drawn) as f64 / (scores.len() - drawn) as f64;
    (1..=scores.len()).contains(&k).then(|| (0..k).map(draw).product())
}
