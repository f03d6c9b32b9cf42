//! Checks that installed hooks would really run, and really refuse.

use std::io;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::{Found, Place, Scope, probe, switches};
use crate::Host;

pub const TWICE: &str = "Codex runs the project's hooks and your own, so an approval is spent twice over and fails. Uninstall one set.";

/// One set of a host's hooks, and what is wrong with it.
#[derive(Debug, Serialize)]
pub struct Checkup {
    /// The host.
    pub host: Host,
    /// Where the hooks are; None if there are none.
    pub path: Option<PathBuf>,
    /// Empty if they work.
    pub problems: Vec<Problem>,
}

/// Something that keeps a hook from doing its job.
#[derive(Debug, Serialize)]
pub struct Problem {
    /// Its kind.
    pub fault: Fault,
    /// What was found.
    pub message: String,
    /// What to do.
    pub remedy: String,
}

/// The kinds of [`Problem`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Fault {
    /// A hook is not installed.
    Missing,
    /// The host has not been told to trust it.
    Untrusted,
    /// A setting turns it off.
    Disabled,
    /// It is not what this version installs, or its binary has gone.
    Stale,
    /// It gives the wrong answer, or its file cannot be read.
    Broken,
}

impl Fault {
    /// The word for it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Missing => "missing",
            Self::Untrusted => "untrusted",
            Self::Disabled => "disabled",
            Self::Stale => "stale",
            Self::Broken => "broken",
        }
    }
}

impl Problem {
    pub(super) fn new(fault: Fault, message: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { fault, message: message.into(), remedy: remedy.into() }
    }
}

/// Checks the hooks of `host` that apply in `folder`. It calls no model and changes no state.
pub fn doctor(host: Host, folder: &Path) -> Vec<Checkup> {
    let places = Place::all(host, folder);
    let mut checkups = Vec::from_iter(places.iter().filter_map(check));
    match &mut checkups[..] {
        [] => {
            let missing = Problem::new(
                Fault::Missing,
                "no hooks are installed",
                reinstall(host, Scope::Project),
            );
            checkups.push(Checkup { host, path: None, problems: vec![missing] });
        }
        [_, second] if host == Host::Codex => {
            second.problems.push(Problem::new(
                Fault::Broken,
                TWICE,
                "run `pi-eval gate uninstall codex`",
            ));
        }
        _ => {}
    }
    checkups
}

fn check(place: &Place) -> Option<Checkup> {
    let problems = match place.found().transpose()? {
        Ok(found) => problems(place, &found),
        Err(error) => {
            let error = error.to_string();
            let (message, remedy) = error.split_once("\n  remedy: ").unwrap_or((&error, ""));
            vec![Problem::new(Fault::Broken, message, remedy)]
        }
    };
    Some(Checkup { host: place.host, path: Some(place.path()), problems })
}

fn problems(place: &Place, found: &Found) -> Vec<Problem> {
    let mut faults = Vec::new();
    if !found.missing.is_empty() {
        faults.push((Fault::Missing, format!("there is no hook for {}", found.missing.join(", "))));
    }
    if !found.altered.is_empty() {
        faults.push((
            Fault::Stale,
            format!("not as this version writes it: {}", found.altered.join(", ")),
        ));
    }
    faults.extend(try_out(place.host, found).unwrap_or_else(|error| {
        Some((Fault::Broken, format!("the hook could not be tried: {error}")))
    }));
    let remedy = reinstall(place.host, place.scope);
    let problems = faults.into_iter().map(|(fault, message)| Problem::new(fault, message, &remedy));
    problems.chain(switches::problems(place)).collect()
}

fn try_out(
    host: Host,
    Found { program, command, .. }: &Found,
) -> io::Result<Option<(Fault, String)>> {
    let own = concat!("pi-eval ", env!("CARGO_PKG_VERSION"));
    Ok(match (probe::version(program)?, command) {
        (None, _) => Some((Fault::Stale, format!("{program} has gone, or does not run"))),
        (Some(other), _) if other != own => Some((Fault::Stale, format!("{program} is not {own}"))),
        (_, Some(command)) => probe::fire(host, command)?.map(|wrong| (Fault::Broken, wrong)),
        (_, None) => None,
    })
}

fn reinstall(host: Host, scope: Scope) -> String {
    format!(
        "run `pi-eval gate install {host}{}`",
        if scope == Scope::User { " --user" } else { "" }
    )
}
