//! Finds tasks by their prompts, which is how the store knows them.

use std::collections::HashMap;
use std::sync::OnceLock;

use pi_eval_suite::Task;
use rayon::prelude::*;

use crate::store::Digest;

/// A suite's tasks, with an index that is built only if the store is used.
pub(crate) struct Prompts<'a> {
    pub tasks: &'a [Task],
    index: OnceLock<Index>,
}

struct Index {
    digests: Vec<Digest>,
    first: HashMap<Digest, usize>,
    /// Later tasks with the same prompt as this one. One reply serves them all.
    twins: HashMap<usize, Vec<usize>>,
}

impl<'a> Prompts<'a> {
    pub fn new(tasks: &'a [Task]) -> Self {
        Self { tasks, index: OnceLock::new() }
    }

    /// Builds the index. Call it before parallel work that uses it, since building it is parallel too.
    pub fn prepare(&self) {
        self.index();
    }

    pub fn digest(&self, task: usize) -> Digest {
        self.index().digests[task]
    }

    /// The first task with this prompt.
    pub fn first(&self, digest: Digest) -> Option<usize> {
        self.index().first.get(&digest).copied()
    }

    pub fn twins(&self, first: usize) -> &[usize] {
        self.index().twins.get(&first).map_or(&[], Vec::as_slice)
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| {
            let digests: Vec<_> = self.tasks.par_iter().with_min_len(256).map(Digest::of).collect();
            let mut first = HashMap::with_capacity(digests.len());
            let mut twins = HashMap::<_, Vec<_>>::new();
            for (task, digest) in digests.iter().enumerate() {
                let earliest = *first.entry(*digest).or_insert(task);
                if earliest != task {
                    twins.entry(earliest).or_default().push(task);
                }
            }
            Index { digests, first, twins }
        })
    }
}
