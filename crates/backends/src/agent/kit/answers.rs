//! What lies in a skill's or a plugin's folder and is no part of it, since it holds the answers.

use std::io;
use std::path::{Path, PathBuf};

use pi_eval_config::{Config, DEFAULT_STORE};
use pi_eval_process::Tree;

use super::walk::files_below;

/// The suite, the store, the reports and the project's own files, by their real paths.
#[derive(Debug, Clone, Default)]
pub(crate) struct Answers(Vec<PathBuf>);

impl Answers {
    pub(super) fn of<S>(config: &Config<S>) -> Self {
        let beside = ["pi-eval.toml", DEFAULT_STORE, ".env"].map(|name| config.path(name));
        let paths = config.not_its_own().iter().chain(&beside);
        Self(paths.filter_map(|path| path.canonicalize().ok()).collect())
    }

    /// Those below a folder, and each skill's own test cases, by their paths from it.
    pub fn below(&self, folder: &Path) -> Vec<PathBuf> {
        let Ok(root) = folder.canonicalize() else { return Vec::new() };
        let skills = files_below(&root).into_iter().map(|it| it.with_file_name("evals"));
        let cases = skills.chain([root.join("evals")]).filter(|path| path.is_dir());
        let all = cases.chain(self.0.iter().cloned());
        all.filter_map(|path| Some(path.strip_prefix(&root).ok()?.to_owned())).collect()
    }

    /// Copies a folder without them.
    pub(super) fn copy_the_rest(&self, from: &Path, to: &Path) -> io::Result<()> {
        let mut tree = Tree::read_following_links(from)?;
        self.below(from).iter().for_each(|path| tree.remove(path));
        tree.write(to)
    }
}
