//! A suite, and its fingerprint.

use std::path::PathBuf;

use pi_eval_core::Diagnostic;
use rayon::prelude::*;

use crate::digest::{Digest, hex};
use crate::subset::{Chosen, Subset};
use crate::task::Task;

/// Tasks, in the order of their files.
#[derive(Clone, Debug, Default)]
pub struct Suite {
    /// The `name` in the file, or else the file's or folder's own name.
    pub name: String,
    /// The tasks. Two that differ may share an id, which [`prove`](crate::prove) reports.
    pub tasks: Vec<Task>,
    /// Whether a reply cut by the token cap counts as wrong rather than missing.
    pub truncated_fails: bool,
    /// What loading inferred or found doubtful. [`validate`](crate::validate) includes these.
    pub warnings: Vec<Diagnostic>,
    /// Every file that was read, sorted.
    pub files: Vec<PathBuf>,
    /// How the tasks were chosen, if they are only some of those in the files.
    pub chosen: Option<Chosen>,
    /// Columns of passages that are not in the prompts, since a config places them.
    pub left_to_configs: Vec<String>,
}

impl Suite {
    /// Keeps the tasks that are wanted, in their order. A part that finds none is an error.
    pub fn choose(&mut self, subset: &Subset) -> Result<(), Diagnostic> {
        self.chosen = subset.apply(&mut self.tasks)?.or(self.chosen.take());
        Ok(())
    }

    /// Whether grading it starts programs, which needs a sandbox.
    pub fn runs_programs(&self) -> bool {
        self.tasks.iter().any(|task| task.grader.runs_programs())
    }

    /// Identifies the ids, prompts, keys and graders, whatever their order and file format: 32 hex digits.
    pub fn fingerprint(&self) -> String {
        let mut tasks: Vec<[u8; 16]> = self.tasks.par_iter().map(Task::digest).collect();
        tasks.par_sort_unstable();
        let mut digest = Digest::default();
        digest.add("tasks", tasks.as_flattened());
        digest.add("truncated_fails", [u8::from(self.truncated_fails)]);
        hex(digest.finish())
    }
}
