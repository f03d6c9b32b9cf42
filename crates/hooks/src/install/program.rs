//! How a hook finds pi-eval.

use std::fs;
use std::path::{Path, PathBuf};

use pi_eval_core::{Diagnostic, Error};
use pi_eval_process::git::Repo;

use super::files;

pub const NAME: &str = "pi-eval";
/// Sets `$pi_eval` to the path of [`link`]. It starts git only where there is no `.git` folder.
pub const FIND_LINK: &str = "pi_eval=.git/pi-eval; [ -d .git ] || \
    pi_eval=$(git rev-parse --git-common-dir 2>/dev/null)/pi-eval || pi_eval=.pi-eval; \
    pi_eval=$pi_eval/program";

/// The binary, as a hook names it.
#[derive(Debug, Clone, PartialEq)]
pub enum Program {
    /// By its full path, in a file that stays on this machine.
    At(String),
    /// By no path, in a file that a team may share: it is on `PATH`, or else behind [`link`].
    Found,
}

impl Program {
    pub fn named(name: String) -> Self {
        if name == NAME { Self::Found } else { Self::At(name) }
    }

    pub fn name(&self) -> &str {
        match self {
            Self::At(path) => path,
            Self::Found => NAME,
        }
    }

    /// The file that a hook of `project` would run.
    pub fn file(&self, project: &Path) -> Option<PathBuf> {
        match self {
            Self::At(path) => Some(path.into()),
            Self::Found => on_path().chain([link_path(project)]).find(|path| path.is_file()),
        }
    }
}

fn on_path() -> impl Iterator<Item = PathBuf> {
    let folders =
        Vec::from_iter(std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()));
    folders.into_iter().filter(|dir| dir.is_absolute()).map(|dir| dir.join(NAME))
}

/// The running binary's path. A link to it on `PATH` is preferred, since that outlives an upgrade.
pub fn own_path() -> Result<String, Error> {
    let remedy = "move pi-eval to a folder with a plain name, and run it from there";
    let own = std::env::current_exe().map_err(|error| Error::usage(error, remedy))?;
    let link = on_path().find(|link| link.canonicalize().is_ok_and(|it| it == own));
    let path = link.unwrap_or(own).into_os_string().into_string().ok();
    // Some hosts expand variables in their settings, whatever the quoting.
    path.filter(|path| !path.contains(|it: char| it.is_control() || it == '$'))
        .ok_or_else(|| Error::usage("pi-eval's path cannot be written into a hook", remedy))
}

fn link_path(project: &Path) -> PathBuf {
    let in_git = Repo::find(project).map(|repo| repo.common_dir.join("pi-eval"));
    in_git.unwrap_or_else(|| project.join(".pi-eval")).join("program")
}

/// Leaves a link to the binary in this clone alone, for a host whose `PATH` lacks it.
pub fn link(project: &Path, own: &str) -> Result<(), Diagnostic> {
    let path = link_path(project);
    unlink(project);
    path.parent().map_or(Ok(()), fs::create_dir_all).map_err(files::failed(&path))?;
    #[cfg(unix)]
    let linked = std::os::unix::fs::symlink(own, &path);
    #[cfg(not(unix))]
    let linked = fs::hard_link(own, &path);
    linked.map_err(files::failed(&path))
}

pub fn unlink(project: &Path) {
    let path = link_path(project);
    // There may be none.
    let _ = files::remove(&path, path.parent().unwrap_or(&path));
}

/// What the user should know if `PATH` does not lead to the binary at `own`.
pub fn advice(own: &str) -> Option<String> {
    match on_path().find(|path| path.is_file()) {
        None => Some(format!(
            "{NAME} is not on PATH. This clone's hooks find it all the same; slash commands and other clones need it there."
        )),
        Some(first) if first.canonicalize().ok() != Path::new(own).canonicalize().ok() => {
            Some(format!("The hooks will call {}, which comes first on PATH.", first.display()))
        }
        Some(_) => None,
    }
}
