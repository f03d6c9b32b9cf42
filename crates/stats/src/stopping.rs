//! Early stopping: the order in which tasks are taken, and the moment at which to stop.

use std::collections::HashMap;

use crate::ALPHA;
use crate::betting::Bet;
use crate::error::{Error, one_per_task};
use crate::gate::Gate;
use crate::method::Method;
use crate::options::Options;
use crate::rule::Test;
use crate::side::Side;
use crate::task::Task;
use crate::unit::{Total, Unit};

/// The seed for [`stop_order`] when a user gives none.
pub const DEFAULT_SEED: u64 = 1;

/// A seeded random order of task indices that keeps each cluster together.
///
/// Tasks are sorted by the BLAKE3 hash of the seed (8 bytes, little-endian) and the id; a cluster goes where its least
/// id would. So the order is the same on every platform and in every release, and however the suite lists its tasks.
pub fn stop_order(
    ids: &[impl AsRef<str>],
    clusters: Option<&[u32]>,
    seed: u64,
) -> Result<Vec<usize>, Error> {
    let id = |task: usize| ids[task].as_ref();
    let mut least: HashMap<u32, &str> = HashMap::new();
    if let Some(clusters) = clusters {
        one_per_task("the list of clusters", ids.len(), clusters.len())?;
        for (task, &cluster) in clusters.iter().enumerate() {
            least.entry(cluster).and_modify(|name| *name = id(task).min(name)).or_insert(id(task));
        }
    }
    let mut order: Vec<usize> = (0..ids.len()).collect();
    order.sort_by_cached_key(|&task| {
        let cluster = clusters.map(|clusters| clusters[task]);
        let name = cluster.map_or(id(task), |cluster| least[&cluster]);
        let hash =
            blake3::Hasher::new().update(&seed.to_le_bytes()).update(name.as_bytes()).finalize();
        (*hash.as_bytes(), cluster, id(task))
    });
    Ok(order)
}

/// Watches one pair of configs task by task, and says when the evidence is decisive.
///
/// With gates, that is when all of them are decided; without, when there is a winner or the sides are equivalent.
/// Missing replies count against whatever is to be shown. [`compare`](crate::compare) with the same options finds the
/// same stop, so replies bought beyond it change nothing.
#[derive(Debug, Clone)]
pub struct Monitor<'a> {
    options: &'a Options,
    order: &'a [usize],
    reps: usize,
    comparisons: f64,
    largest: f64,
    /// Sizes of the units still to finish, the current one last.
    sizes: Vec<f64>,
    unit: Unit,
    taken: usize,
    stopped: bool,
    /// By side: the sign test.
    votes: [Bet; 2],
    /// Bets that a side's lead in mean score exceeds a value.
    leads: Vec<(Side, f64, Bet)>,
}

impl<'a> Monitor<'a> {
    /// `options.stop_early` must be set. `comparisons` is the number of configs that are compared with the first.
    pub fn new(
        options: &'a Options,
        reps: usize,
        comparisons: usize,
    ) -> Result<Monitor<'a>, Error> {
        let order = options.stop_early.as_deref().ok_or(Error::BadOrder)?;
        options.check(order.len())?;
        if reps == 0 {
            return Err(Error::Empty);
        }
        let mut sizes: Vec<f64> = options.units(order).map(|unit| unit.len() as f64).collect();
        sizes.reverse();
        let largest = sizes.iter().copied().fold(1.0, f64::max);
        let margins = options.gates.iter().filter_map(Gate::margin).chain(options.margin);
        let claims = margins.flat_map(|margin| [-margin, margin]).chain([0.0]);
        Ok(Monitor {
            options,
            order,
            reps,
            comparisons: comparisons.max(1) as f64,
            largest,
            sizes,
            unit: Unit::default(),
            taken: 0,
            stopped: false,
            votes: Side::BOTH.map(|_| Bet::new(0.0, largest)),
            leads: claims
                .flat_map(|claim| Side::BOTH.map(|side| (side, claim, Bet::new(claim, largest))))
                .collect(),
        })
    }

    /// The task whose scores [`Monitor::push`] takes next, or `None` once it has stopped or run out.
    pub fn next_task(&self) -> Option<usize> {
        self.order.get(self.taken).copied().filter(|_| !self.stopped)
    }

    /// Takes both sides' scores for the next task, by repetition. Does nothing when there is no next task.
    pub fn push(&mut self, a: &[Option<f64>], b: &[Option<f64>]) {
        if self.next_task().is_some() {
            self.add(&Task::read([a, b], self.reps, self.options));
        }
    }

    /// Whether the evidence was decisive before the tasks ran out.
    pub fn stopped(&self) -> bool {
        self.stopped
    }

    pub(crate) fn add(&mut self, task: &Task) {
        self.taken += 1;
        self.unit.add(task);
        let Some(size) = self.sizes.pop_if(|size| *size == self.unit.size) else { return };
        let unit = std::mem::take(&mut self.unit);
        for side in Side::BOTH {
            self.votes[side as usize].add(Total { sum: unit.vote.worst(side), size });
        }
        for (side, _, bet) in &mut self.leads {
            bet.add(Total { sum: unit.gap.worst(*side), size });
        }
        self.stopped = !self.sizes.is_empty() && self.decisive();
    }

    fn decisive(&self) -> bool {
        let method = Method::Stopped { largest: self.largest };
        let won = |bet: &Bet| 2.0 * method.adjust(bet.p()) * self.comparisons <= ALPHA;
        let leads = |side, claim| {
            self.leads.iter().any(|lead| (lead.0, lead.1) == (side, claim) && won(&lead.2))
        };
        // The bet on a lead is both the test over all tasks and the interval.
        let needs_votes = !self.options.rule_in_force().tests().contains(&Test::AllTasks);
        let wins =
            |side: Side| leads(side, 0.0) && (!needs_votes || won(&self.votes[side as usize]));
        if self.options.gates.is_empty() {
            let within = |margin: f64| Side::BOTH.into_iter().all(|side| leads(side, -margin));
            Side::BOTH.into_iter().any(wins) || self.options.margin.is_some_and(within)
        } else {
            self.options.gates.iter().all(|gate| gate.decide(wins, leads).is_some())
        }
    }
}
