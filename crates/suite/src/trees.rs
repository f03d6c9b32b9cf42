//! The folders and repositories that a suite names, each read once.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use pi_eval_process::{Commits, Tree};

/// The folders that have been read, by real path and whether as an oracle. Tasks often share one.
#[derive(Default)]
pub(crate) struct Trees {
    folders: Mutex<HashMap<(PathBuf, bool), Arc<Tree>>>,
    /// By address, or by path.
    pub(crate) repositories: Mutex<HashMap<PathBuf, Commits>>,
    /// By digest, so that tasks which share a set-up also share its one run.
    pub(crate) starts: Mutex<HashMap<[u8; 32], Arc<Tree>>>,
}

impl Trees {
    /// Whether this real path is a task's own file or folder, and so holds no tasks.
    pub(crate) fn contains(&self, real: &Path) -> bool {
        let trees = self.lock();
        [false, true].into_iter().any(|is_oracle| trees.contains_key(&(real.into(), is_oracle)))
    }

    /// A file, or what is in a folder, that a tool may read.
    pub(crate) fn of_a_tool(&self, path: &Path) -> std::io::Result<Arc<Tree>> {
        let slot = (path.canonicalize()?, true);
        let mut trees = self.lock();
        if let Some(known) = trees.get(&slot) {
            return Ok(known.clone());
        }
        let tree = Arc::new(Tree::read_following_links(&slot.0)?);
        Ok(trees.entry(slot).or_insert(tree).clone())
    }

    pub(crate) fn lock(&self) -> MutexGuard<'_, HashMap<(PathBuf, bool), Arc<Tree>>> {
        self.folders.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
