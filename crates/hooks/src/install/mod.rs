//! Puts the hooks into a host's settings, takes them out again, and checks them.

mod doctor;
mod extension;
mod files;
mod git;
mod handlers;
mod json;
mod probe;
mod settings;
mod slash;
mod switches;

use std::path::{Path, PathBuf};

use pi_eval_config::PROJECT_FILE;
use pi_eval_core::{Diagnostic, Error};
use pi_eval_process::git::Repo;
use serde::Serialize;

pub use self::doctor::{HookCheck, doctor};
pub use self::slash::is_hook_file;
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
    program: String,
    /// The hooks that should be there and are not.
    missing: Vec<&'static str>,
    /// The hooks that differ from what `install` writes.
    altered: Vec<&'static str>,
    /// The shell command that gets tool calls.
    command: Option<String>,
}

/// Installs hooks that call the running binary, for the project that holds `folder` or for the user.
pub fn install(host: Host, scope: Scope, folder: &Path) -> Result<Installed, Error> {
    let (location, program) = (Location::of(host, scope, folder)?, own_program()?);
    let changed = match host {
        Host::Git => git::install(&location, &program)?,
        Host::Pi => extension::install(&location, &program)?,
        _ => settings::install(&location, &program)?,
    } | slash::install(&location, &program)?;
    let mut notes = switches::advice(&location);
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

fn scopes_with_hooks(host: Host, folder: &Path) -> impl Iterator<Item = Scope> {
    let locations = Location::all(host, folder).into_iter();
    locations
        .filter(|location| matches!(location.found(), Ok(Some(_))))
        .map(|location| location.scope)
}

impl Location {
    fn of(host: Host, scope: Scope, folder: &Path) -> Result<Self, Error> {
        let project = project_of(folder);
        let folder = match (scope, host) {
            (Scope::Project, Host::Git) => git::hooks_folder(folder)?,
            (Scope::Project, Host::ClaudeCode) => project.join(".claude"),
            (Scope::Project, Host::Codex) => project.join(".codex"),
            (Scope::Project, Host::GeminiCli) => project.join(".gemini"),
            (Scope::Project, Host::Pi) => project.join(".pi"),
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

/// The running binary's path. A link to it on `PATH` is preferred, since that outlives an upgrade.
fn own_program() -> Result<String, Error> {
    let remedy = "move pi-eval to a folder with a plain name, and run it from there";
    let own = std::env::current_exe().map_err(|error| Error::usage(error, remedy))?;
    let search = std::env::var_os("PATH").unwrap_or_default();
    let mut links = std::env::split_paths(&search).map(|dir| dir.join("pi-eval"));
    let link =
        links.find(|link| link.is_absolute() && link.canonicalize().is_ok_and(|it| it == own));
    let path = link.unwrap_or(own).into_os_string().into_string().ok();
    // Some hosts expand variables in their settings, whatever the quoting.
    path.filter(|path| !path.contains(|it: char| it.is_control() || it == '$'))
        .ok_or_else(|| Error::usage("pi-eval's path cannot be written into a hook", remedy))
}

/// A word for `sh`.
fn quoted(word: &str) -> String {
    shlex::try_quote(word).unwrap_or_default().into_owned()
}
