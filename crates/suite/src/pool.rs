//! Gathers the tasks of all files, so that one reached twice counts once.

use std::collections::HashMap;
use std::hash::{BuildHasher, Hash, RandomState};

use pi_eval_core::Diagnostic;
use rayon::prelude::*;

use crate::build::Built;
use crate::task::Task;

#[derive(Default)]
pub(crate) struct Pool {
    tasks: Vec<Task>,
    id_is_made: Vec<bool>,
}

impl Pool {
    pub(crate) fn len(&self) -> usize {
        self.tasks.len()
    }

    /// Keeps the tasks, and returns the problems.
    pub(crate) fn add(&mut self, outcomes: Vec<Result<Built, Vec<Diagnostic>>>) -> Vec<Diagnostic> {
        let mut problems = Vec::new();
        // Collecting reuses the memory of `outcomes`.
        let kept = outcomes.into_iter().filter_map(|outcome| {
            let built = outcome.map_err(|found| problems.extend(found)).ok()?;
            self.id_is_made.push(built.id_is_made);
            Some(built.task)
        });
        let mut tasks: Vec<Task> = kept.collect();
        if self.tasks.is_empty() {
            self.tasks = tasks
        } else {
            self.tasks.append(&mut tasks)
        }
        problems
    }

    /// Drops copies, and numbers the made ids of different tasks that have one prompt.
    pub(crate) fn into_tasks(self, warnings: &mut Vec<Diagnostic>) -> Vec<Task> {
        let Pool { mut tasks, id_is_made } = self;
        let mut is_copy = vec![false; tasks.len()];
        for group in sharing(&tasks, |task| task.id.as_str()) {
            let mut variants = HashMap::new();
            for index in group {
                let first = *variants.entry(whole(&tasks[index])).or_insert(index);
                is_copy[index] = first != index;
                if is_copy[index] {
                    warnings.extend(copy_warning(&tasks[first], &tasks[index]));
                } else if id_is_made[index] && variants.len() > 1 {
                    tasks[index].id += &format!("-{}", variants.len());
                }
            }
        }
        let mut is_copy = is_copy.into_iter();
        tasks.retain(|_| is_copy.next() == Some(false));
        tasks
    }
}

/// The indices of tasks that have the same key, for each key that several have.
pub(crate) fn sharing<'a, K: Hash + Ord + Send>(
    tasks: &'a [Task],
    key: impl Fn(&'a Task) -> K + Sync,
) -> Vec<Vec<usize>> {
    // The hash in front spares the sort most comparisons of text.
    let hasher = RandomState::new();
    let hashed = tasks.par_iter().map(&key).map(|key| (hasher.hash_one(&key), key));
    let mut keyed: Vec<((u64, K), usize)> = hashed.zip(0..tasks.len()).collect();
    keyed.par_sort_unstable();
    let groups = keyed.chunk_by(|left, right| left.0 == right.0).filter(|group| group.len() > 1);
    let mut groups: Vec<Vec<usize>> =
        groups.map(|group| group.iter().map(|(_, index)| *index).collect()).collect();
    groups.sort_unstable();
    groups
}

/// A task with its proof, which dropping a copy must not lose.
fn whole(task: &Task) -> ([u8; 16], String) {
    (task.digest(), format!("{:?}", (&task.gold, &task.decoys, &task.derive)))
}

/// Suites overlap on purpose, but a file that repeats itself is probably a slip.
fn copy_warning(first: &Task, copy: &Task) -> Option<Diagnostic> {
    let message = format!("this is a copy of the task on line {}, and counts once", first.line);
    let is_slip = first.file == copy.file && first.line != copy.line;
    is_slip
        .then(|| copy.problem(Diagnostic::new("duplicate-task", message, "delete one").warning()))
}
