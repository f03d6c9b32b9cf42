//! The part of two sides' scores that a comparison reads.

use crate::error::{Error, one_per_task};
use crate::frugal;
use crate::method::Method;
use crate::options::Options;
use crate::rule::Rule;
use crate::scores::Scores;
use crate::stopping::Monitor;
use crate::task::Task;
use crate::unit::{Total, Unit};

pub(crate) struct Sample {
    pub reps: usize,
    /// By index in the suite. `None` for a task after an early stop.
    pub tasks: Vec<Option<Task>>,
    /// In the order read.
    pub units: Vec<Unit>,
    pub method: Method,
    pub frugal_calls: Option<usize>,
}

/// Where reading ends, if the options allow an early stop.
#[derive(Clone, Copy)]
pub(crate) enum Stop {
    /// Once the evidence is decisive, with this many configs compared with the first.
    WhenDecisive { comparisons: usize },
    /// Where other comparisons stopped.
    After { tasks: usize },
}

impl Sample {
    pub fn read(a: &Scores, b: &Scores, options: &Options, stop: Stop) -> Result<Sample, Error> {
        one_per_task("the other side", a.tasks(), b.tasks())?;
        options.check(a.tasks())?;
        let reps = a.reps().min(b.reps());
        let (mut monitor, mut left) = match (stop, &options.stop_early) {
            (_, None) => (None, a.tasks()),
            (Stop::After { tasks }, _) => (None, tasks),
            (Stop::WhenDecisive { comparisons }, _) => {
                (Some(Monitor::new(options, reps, comparisons)?), a.tasks())
            }
        };
        let can_spare = matches!(options.rule, Rule::Combined | Rule::Strict);
        let mut frugal_calls = (can_spare && !options.frugal).then_some(0);
        let (mut tasks, mut units) = (vec![None; a.tasks()], Vec::new());
        let (mut row_a, mut row_b) = (Vec::new(), Vec::new());
        let order = options.order(a.tasks());
        for members in options.units(&order) {
            let mut unit = Unit::default();
            for &index in members {
                a.read_task(index, reps, &mut row_a);
                b.read_task(index, reps, &mut row_b);
                let task = tasks[index].insert(Task::read([&row_a, &row_b], reps, options));
                unit.add(task);
                if let Some(monitor) = &mut monitor {
                    monitor.add(task);
                }
                if let Some(calls) = &mut frugal_calls {
                    *calls += frugal::replay([&row_a, &row_b], reps)
                        .iter()
                        .map(|side| side.answered)
                        .sum::<usize>();
                }
            }
            units.push(unit);
            left = left.saturating_sub(members.len());
            if left == 0 || monitor.as_ref().is_some_and(Monitor::stopped) {
                break;
            }
        }
        let method = match options.stop_early {
            None => Method::Fixed,
            Some(_) if tasks.iter().all(Option::is_some) => Method::RanOut,
            Some(_) => {
                let sizes = options.units(&order).map(|unit| unit.len() as f64);
                Method::Stopped { largest: sizes.fold(1.0, f64::max) }
            }
        };
        Ok(Sample { reps, tasks, units, method, frugal_calls })
    }

    pub fn tasks_read(&self) -> impl Iterator<Item = &Task> {
        self.tasks.iter().flatten()
    }

    pub fn missing(&self) -> usize {
        self.tasks_read().map(|task| task.missing).sum()
    }

    /// One sum per unit, over all its tasks.
    pub fn totals(&self, sum: impl Fn(&Unit) -> f64) -> Vec<Total> {
        self.units.iter().map(|unit| Total { sum: sum(unit), size: unit.size }).collect()
    }

    /// The differences in mean score, over the tasks that have a reply from both sides.
    pub fn seen_gaps(&self) -> Vec<Total> {
        self.units.iter().map(|unit| Total { sum: unit.seen_gap, size: unit.seen_size }).collect()
    }
}
