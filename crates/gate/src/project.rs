//! The `[gate]` tables that hold in a folder, and where their state is kept.

use std::path::{Path, PathBuf};

use pi_eval_config::GateSettings;
use pi_eval_config::PROJECT_FILE;
use pi_eval_core::LoadError;
use pi_eval_process::git::Repo;

use crate::state;

/// A project that has gates, or had them.
#[derive(Debug, Clone)]
pub struct GatedProject {
    /// The folder of its state and its log.
    pub dir: PathBuf,
    /// What its readable files ask for.
    pub policy: GateSettings,
    /// Why a file cannot be read. While there is one, both gates refuse.
    pub fault: Option<LoadError>,
}

impl GatedProject {
    /// Joins every project file from `folder` up, so that one in a subfolder cannot lift a gate.
    pub fn find(folder: &Path) -> Option<Self> {
        let folder = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
        let repo = Repo::find(&folder);
        let main_tree = repo.iter().filter_map(Repo::main_root).flat_map(Path::ancestors);
        let main_tree = main_tree.filter(|dir| !folder.starts_with(dir));
        let (mut policy, mut fault, mut top) = (GateSettings::default(), None, None);
        for dir in folder.ancestors().chain(main_tree) {
            let file = dir.join(PROJECT_FILE);
            match file.symlink_metadata().map(|_| GateSettings::load(&file)) {
                Ok(Ok(outer)) if outer.is_armed() => policy.join(&outer),
                Ok(Err(error)) => fault = Some(error),
                _ => continue,
            }
            top = Some(dir);
        }
        let dir = match top {
            Some(top) => state_dir(top, Repo::find(top).as_ref()),
            // A session keeps the gates that it began with, even if the file has gone.
            None => {
                let outside = folder.ancestors().map(|dir| state_dir(dir, None));
                let inside = repo.iter().map(|repo| state_dir(&repo.root, Some(repo)));
                inside.chain(outside).find(|dir| dir.join(state::FILE).exists())?
            }
        };
        Some(Self { dir, policy, fault })
    }

    /// Git's folder for its repository, or its own top folder if it is in none.
    pub(crate) fn base(&self) -> &Path {
        self.dir.ancestors().nth(2).unwrap_or(&self.dir)
    }
}

/// In git's folder it stays out of the working tree, and all working trees share it.
fn state_dir(top: &Path, repo: Option<&Repo>) -> PathBuf {
    repo.map_or_else(|| top.join(".pi-eval/gate"), |repo| repo.common_dir.join("pi-eval/gate"))
}
