//! Finds tasks by their prompts, which is how the store knows them.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::OnceLock;

use pi_eval_core::Reply;
use pi_eval_suite::Task;
use rayon::prelude::*;

use crate::conceal::Concealer;
use crate::digest::Digest;

/// A suite's tasks, with an index that is built only if the store is used.
pub(crate) struct Prompts<'a> {
    pub tasks: &'a [Task],
    /// What a side's template adds to each prompt, and so to its digest.
    columns: Vec<String>,
    index: OnceLock<Index>,
    pub concealer: Concealer<'a>,
}

struct Index {
    digests: Vec<Digest>,
    first: HashMap<Digest, usize>,
    /// Later tasks with the same prompt as this one. One reply serves them all.
    twins: HashMap<usize, Vec<usize>>,
}

impl<'a> Prompts<'a> {
    /// One for each side, given the columns that it uses. Those that use none share an index.
    pub fn for_sides(
        tasks: &'a [Task],
        columns: impl Iterator<Item = Vec<String>>,
    ) -> Vec<Rc<Self>> {
        let new = |columns| {
            Rc::new(Self {
                tasks,
                columns,
                index: OnceLock::new(),
                concealer: Concealer::new(tasks),
            })
        };
        let plain = new(Vec::new());
        columns
            .map(|columns| if columns.is_empty() { plain.clone() } else { new(columns) })
            .collect()
    }

    /// Each task's digest. Call it before parallel work that uses the index, which is built in parallel too.
    pub fn digests(&self) -> &[Digest] {
        &self.index().digests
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

    /// Conceals the reply to a prompt, for all the tasks that have it.
    pub fn conceal(&self, reply: &mut Reply, prompt: Digest) {
        let first = std::iter::once_with(|| self.first(prompt)).flatten();
        let tasks = first.flat_map(|first| self.twins(first).iter().copied().chain([first]));
        self.concealer.conceal(reply, tasks);
    }

    /// A task's digest, with no use of the index.
    pub fn hash(&self, task: &Task) -> Digest {
        self.columns.iter().fold(Digest::of(task), |digest, name| {
            digest.with(&task.column(name).unwrap_or_default())
        })
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| {
            let digests: Vec<_> =
                self.tasks.par_iter().with_min_len(256).map(|task| self.hash(task)).collect();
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
