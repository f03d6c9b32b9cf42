//! Where a study's files are, whatever the current folder.

use std::path::{Path, PathBuf};

use pi_eval_runner::Options;
use pi_eval_runner::config::Project;

use super::{file_error, git};
use crate::Error;

pub(super) struct Place {
    /// The plan, as the user named it.
    pub typed: PathBuf,
    /// The plan's folder, in full.
    pub dir: PathBuf,
    pub plan: PathBuf,
    /// The top of the git repository, if there is one.
    pub root: Option<PathBuf>,
}

impl Place {
    pub fn of(typed: &Path) -> Result<Self, Error> {
        let is_toml = typed.extension().is_some_and(|end| end.eq_ignore_ascii_case("toml"));
        let (Some(name), true) = (typed.file_name(), is_toml) else {
            let message = format!("{} is not a plan", typed.display());
            return Err(Error::usage(message, "name the plan's .toml file"));
        };
        let dir = typed.with_file_name(".").canonicalize().map_err(file_error(typed))?;
        Ok(Self { typed: typed.to_owned(), plan: dir.join(name), root: git::root(&dir), dir })
    }

    pub fn lock_file(&self) -> PathBuf {
        self.plan.with_extension("lock")
    }

    pub fn log_file(&self) -> PathBuf {
        self.plan.with_extension("attempts.jsonl")
    }

    /// One of the files beside the plan, as the user would name it.
    pub fn show(&self, file: &Path) -> String {
        self.typed.with_file_name(file.file_name().unwrap_or_default()).display().to_string()
    }

    /// The store that other commands use: beside the project file, or else at the repository's top.
    pub fn usual_store(&self) -> PathBuf {
        let project = Project::find_from(&self.dir).ok().flatten().map(|project| project.dir);
        project.as_ref().or(self.root.as_ref()).unwrap_or(&self.dir).join(Options::default().store)
    }

    /// Whether a clone would have a path, which is given in full.
    pub fn travels(&self, path: &Path) -> bool {
        self.root.as_ref().is_none_or(|root| path.starts_with(root))
    }

    /// A name for a path that holds in every clone: relative to the plan, with forward slashes.
    pub fn name_of(&self, path: &Path) -> Result<String, Error> {
        let full = path.canonicalize().map_err(file_error(path))?;
        Ok(match pathdiff::diff_paths(&full, &self.dir).filter(|_| self.travels(&full)) {
            Some(relative) => relative.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"),
            None => full.display().to_string(),
        })
    }
}
