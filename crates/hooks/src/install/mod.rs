//! Puts the hooks into a host's settings, takes them out again, and checks them.

mod doctor;
mod extension;
mod files;
mod git;
mod handlers;
mod json;
mod probe;
mod program;
mod protected;
mod settings;
mod slash;
mod switches;

use std::path::{Path, PathBuf};

use pi_eval_config::PROJECT_FILE;
use pi_eval_core::{Diagnostic, Error};
use pi_eval_process::git::Repo;
use pi_eval_shell::real_path;
use serde::Serialize;

pub use self::doctor::{HookCheck, doctor};
use self::program::Program;
pub use self::protected::keeps_gate;
pub use self::slash::is_hook_file;
pub use self::switches::settings_in_force;
use crate::Host;

/// Whose settings hold the hooks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    /// This project's.
    Project,
    /// The user's, for every project.
    User,
}

/// What `install` or `uninstall` did.
#[derive(Debug, Serialize)]
pub struct Installed {
    /// The host.
    pub host: Host,
    /// Whose settings.
    pub scope: Scope,
    /// The settings file, the extension, or git's folder of hooks.
    pub path: PathBuf,
    /// False if all was already as asked.
    pub changed: bool,
    /// What the user still has to do or know.
    pub notes: Vec<String>,
}

/// Where one host's hooks go.
#[derive(Debug)]
struct Location {
    host: Host,
    scope: Scope,
    /// The project's top folder.
    project: PathBuf,
    /// The host's folder of settings, or git's of hooks.
    folder: PathBuf,
}

/// What is installed in a [`Location`].
#[derive(Debug)]
struct InstalledHooks {
    /// The binary that the hooks call.
    program: Program,
    /// The hooks that should be there and are not.
    missing: Vec<&'static str>,
    /// The hooks that differ from what `install` writes.
    altered: Vec<&'static str>,
    /// The shell command that gets tool calls.
    command: Option<String>,
}

/// Installs hooks that call the running binary, for the project that holds `folder` or for the user.
pub fn install(host: Host, scope: Scope, folder: &Path) -> Result<Installed, Error> {
    let (location, own) = (Location::of(host, scope, folder)?, program::own_path()?);
    let program = if location.is_shared() { Program::Found } else { Program::At(own.clone()) };
    let changed = match host {
        Host::Git => git::install(&location, &program)?,
        Host::Pi => extension::install(&location, &program)?,
        _ => settings::install(&location, &program)?,
    } | slash::install(&location, program.name())?;
    let mut notes = switches::advice(&location);
    if program == Program::Found {
        program::link(&location.project, &own)?;
        notes.extend(program::advice(&own));
    }
    if host == Host::Codex && scopes_with_hooks(host, folder).count() > 1 {
        notes.push(doctor::INSTALLED_TWICE.to_owned());
    }
    Ok(Installed { host, scope, path: location.path(), changed, notes })
}

/// Removes what [`install`] added, and nothing else.
pub fn uninstall(host: Host, scope: Scope, folder: &Path) -> Result<Installed, Error> {
    let location = Location::of(host, scope, folder)?;
    let changed = match host {
        Host::Git => git::uninstall(&location)?,
        Host::Pi => extension::uninstall(&location)?,
        _ => settings::uninstall(&location)?,
    } | slash::uninstall(&location)?;
    let is_used = |host| Location::of(host, Scope::Project, folder).is_ok_and(|it| it.has_hooks());
    if !Host::ALL.into_iter().any(is_used) {
        program::unlink(&location.project);
    }
    let notes = scopes_with_hooks(host, folder).map(|scope| match scope {
        Scope::User => {
            "Your own settings still have the hooks: add --user to remove those.".to_owned()
        }
        Scope::Project => "This project's settings still have the hooks.".to_owned(),
    });
    Ok(Installed { host, scope, path: location.path(), changed, notes: notes.collect() })
}

/// Whether the project's settings or the user's have hooks for `host`.
pub fn is_installed(host: Host, folder: &Path) -> bool {
    scopes_with_hooks(host, folder).next().is_some()
}

/// Whether `host` has hooks from the project's settings and git has none, as in a fresh clone.
pub fn lacks_git_hooks(host: Host, folder: &Path) -> bool {
    let location = |host| Location::of(host, Scope::Project, folder);
    location(host).is_ok_and(|it| it.has_hooks())
        && location(Host::Git).is_ok_and(|it| !it.has_hooks())
}

/// Writes the gate's own git hooks, and no others, into the folder `hooks`.
pub fn write_git_hooks(hooks: &Path) -> Result<(), Error> {
    let (project, folder) = (PathBuf::new(), hooks.to_owned());
    let location = Location { host: Host::Git, scope: Scope::Project, project, folder };
    git::install(&location, &Program::At(program::own_path()?)).map(drop)
}

fn scopes_with_hooks(host: Host, folder: &Path) -> impl Iterator<Item = Scope> {
    let locations = Location::all(host, folder).into_iter();
    locations.filter(Location::has_hooks).map(|location| location.scope)
}

impl Location {
    fn of(host: Host, scope: Scope, folder: &Path) -> Result<Self, Error> {
        let project = project_of(folder);
        let folder = match (scope, host) {
            (Scope::Project, Host::Git) => git::hooks_folder(folder)?,
            (Scope::Project, _) => project.join(host.project_folder()),
            (Scope::User, Host::Git) => {
                return Err(Error::usage("git's hooks belong to a repository", "leave out --user"));
            }
            (Scope::User, _) => (host.user_folder())
                .ok_or_else(|| Error::usage("there is no home folder", "set HOME"))?,
        };
        Ok(Self { host, scope, project, folder })
    }

    fn all(host: Host, folder: &Path) -> Vec<Self> {
        let locations = [Scope::User, Scope::Project].map(|scope| Self::of(host, scope, folder));
        let mut locations = Vec::from_iter(locations.into_iter().flatten());
        locations.dedup_by(|one, other| one.folder == other.folder);
        locations
    }

    fn path(&self) -> PathBuf {
        match self.host {
            Host::ClaudeCode | Host::GeminiCli => self.folder.join("settings.json"),
            Host::Codex => self.folder.join("hooks.json"),
            Host::Pi => self.folder.join("extensions/pi-eval-gate.ts"),
            Host::Git => self.folder.clone(),
        }
    }

    /// Whether its files lie in a working tree, and so may be committed for a team.
    fn is_shared(&self) -> bool {
        let is_in_tree = |repo: Repo| {
            let folder = real_path(&self.folder);
            folder.starts_with(real_path(&repo.root))
                && !folder.starts_with(real_path(&repo.common_dir))
        };
        match self.host {
            Host::Git => Repo::find(&self.project).is_some_and(is_in_tree),
            _ => self.scope == Scope::Project,
        }
    }

    fn has_hooks(&self) -> bool {
        matches!(self.found(), Ok(Some(_)))
    }

    fn found(&self) -> Result<Option<InstalledHooks>, Diagnostic> {
        match self.host {
            Host::Git => Ok(git::found(self)),
            Host::Pi => extension::found(self),
            _ => settings::found(self),
        }
    }
}

/// The nearest folder with a project file, or the top of the repository if that comes first.
fn project_of(folder: &Path) -> PathBuf {
    let top = Repo::find(folder).map(|repo| repo.root);
    let is_top = |dir: &&Path| dir.join(PROJECT_FILE).exists() || top.as_deref() == Some(dir);
    folder.ancestors().find(is_top).unwrap_or(folder).to_owned()
}

/// A word for `sh`.
fn quoted(word: &str) -> String {
    shlex::try_quote(word).unwrap_or_default().into_owned()
}
