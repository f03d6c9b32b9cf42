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

impl Sample {
    /// `comparisons` is the number of configs that are compared with `a`.
    pub fn read(
        a: &Scores,
        b: &Scores,
        options: &Options,
        comparisons: usize,
    ) -> Result<Sample, Error> {
        one_per_task("the other side", a.tasks(), b.tasks())?;
        options.check(a.tasks())?;
        let reps = a.reps().min(b.reps());
        let mut monitor = options
            .stop_early
            .as_ref()
            .map(|_| Monitor::new(options, reps, comparisons))
            .transpose()?;
        let can_spare = matches!(options.rule, Rule::Combined | Rule::Strict);
        let mut frugal_calls = (can_spare && !options.frugal).then_some(0);
        let (mut tasks, mut units) = (vec![None; a.tasks()], Vec::new());
        let (mut row_a, mut row_b) = (Vec::new(), Vec::new());
        for members in options.units(&options.order(a.tasks())) {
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
            if monitor.as_ref().is_some_and(Monitor::stopped) {
                break;
            }
        }
        let method = monitor.map_or(Method::Fixed, |monitor| monitor.method());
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
