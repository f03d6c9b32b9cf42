//! A suite, and how to ask for one.

use std::path::{Path, PathBuf};

use pi_eval_core::{Diagnostic, LoadError};
use rayon::prelude::*;

use crate::load;
use crate::task::{Digest, Task, hex};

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
}

/// What the command line may add to a suite.
#[derive(Clone, Debug, Default)]
pub struct LoadOptions {
    /// The grader of tasks that name none.
    pub grader: Option<String>,
    /// Makes each prompt from a row's columns, as in `{passage}\n\n{question}`.
    pub template: Option<String>,
}

impl Suite {
    /// Loads a file, a folder or, when there is no such path, a built-in suite.
    pub fn load(path: &Path, options: &LoadOptions) -> Result<Suite, LoadError> {
        load::suite(path, None, options)
    }

    /// Loads `bytes` in the format that `path` names. No file is read, so they can include only built-in suites.
    pub fn from_bytes(
        path: &Path,
        bytes: &[u8],
        options: &LoadOptions,
    ) -> Result<Suite, LoadError> {
        load::suite(path, Some(bytes), options)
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
