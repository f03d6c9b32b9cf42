//! Finds a git repository without starting git.

use std::fs;
use std::path::{Path, PathBuf};

/// A git repository's folders.
#[derive(Debug, Clone, PartialEq)]
pub struct Repo {
    /// The top of the working tree.
    pub root: PathBuf,
    /// Git's folder for this working tree.
    pub git_dir: PathBuf,
    /// Git's folder that all of the repository's working trees share.
    pub common_dir: PathBuf,
}

impl Repo {
    /// The repository that holds the absolute path `folder`.
    pub fn find(folder: &Path) -> Option<Self> {
        folder.ancestors().find_map(Self::at)
    }

    fn at(root: &Path) -> Option<Self> {
        let entry = root.join(".git");
        let root = root.to_owned();
        if entry.metadata().ok()?.is_dir() {
            return Some(Self { root, common_dir: entry.clone(), git_dir: entry });
        }
        let follow = |from: &Path, link: &str| from.join(link.trim()).canonicalize().ok();
        let git_dir = follow(&root, fs::read_to_string(entry).ok()?.strip_prefix("gitdir:")?)?;
        let link = fs::read_to_string(git_dir.join("commondir")).unwrap_or_default();
        Some(Self { root, common_dir: follow(&git_dir, &link)?, git_dir })
    }

    /// The top of the main working tree, if this is a linked one.
    pub fn main_root(&self) -> Option<&Path> {
        let is_linked = self.git_dir != self.common_dir && self.common_dir.ends_with(".git");
        self.common_dir.parent().filter(|_| is_linked)
    }
}
