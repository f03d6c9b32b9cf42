//! What a line has done to folders so far.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

/// After this many changes, nothing is certain any more.
pub const MAX_CHANGES: usize = 256;

/// `path` with its links followed. One that is yet to be made has a folder above it that is real.
pub fn real_path(path: &Path) -> PathBuf {
    let real = |part: &Path| {
        let (real, rest) = (part.canonicalize().ok()?, path.strip_prefix(part).ok()?);
        Some(real.components().chain(rest.components()).collect())
    };
    path.ancestors().find_map(real).unwrap_or_else(|| path.to_owned())
}

#[derive(Clone, Copy, PartialEq)]
pub enum Change {
    Made,
    MaybeMade,
    Removed,
    /// Anything below it may have been removed.
    MaybeEmptied,
}

/// Every path in it is a real one.
#[derive(Default)]
pub(crate) struct Folders {
    pub changes: Vec<(PathBuf, Change)>,
    /// Each of these, with all below it, may hold anything, such as a link to another repository.
    blurred: HashSet<PathBuf>,
    pub temporaries: usize,
}

impl Folders {
    pub fn mark(&self) -> usize {
        self.changes.len()
    }

    /// The changes since `mark` have not happened yet.
    pub fn undo(&mut self, mark: usize) {
        self.changes.truncate(mark);
    }

    /// The changes since `mark` may not have happened.
    pub fn doubt(&mut self, mark: usize) {
        let made = self.changes[mark..].iter_mut().filter(|(_, change)| *change == Change::Made);
        made.for_each(|(_, change)| *change = Change::MaybeMade);
    }

    pub fn blur(&mut self, path: &Path) {
        let is_followed = self.blurred.len() < MAX_CHANGES;
        self.blurred.insert(if is_followed { real_path(path) } else { "/".into() });
    }

    pub fn note(&mut self, path: PathBuf, change: Change) {
        match self.changes.len() < MAX_CHANGES {
            true if self.changes.last().is_some_and(|it| it.0 == path && it.1 == change) => {}
            true => self.changes.push((path, change)),
            false => drop(self.blurred.insert("/".into())),
        }
    }

    pub fn last_change(&self, path: &Path) -> Option<Change> {
        let reaches = |(changed, change): &&(PathBuf, Change)| match change {
            Change::Made => changed.starts_with(path),
            Change::MaybeMade | Change::MaybeEmptied => false,
            Change::Removed => path.starts_with(changed),
        };
        self.changes.iter().rfind(reaches).map(|(_, change)| *change)
    }

    pub fn exists(&self, folder: &Path) -> bool {
        self.last_change(folder).map_or_else(|| folder.is_dir(), |last| last == Change::Made)
    }

    pub fn may_be_gone(&self, folder: &Path) -> bool {
        let says = |(changed, change): &(PathBuf, Change)| match change {
            Change::Made if changed.starts_with(folder) => Some(false),
            Change::MaybeEmptied if folder.parent()?.starts_with(changed) => Some(true),
            _ => None,
        };
        self.changes.iter().rev().find_map(says).unwrap_or(false)
    }

    pub fn is_blurred(&self, path: &Path) -> bool {
        path.ancestors().any(|part| self.blurred.contains(part))
    }
}
