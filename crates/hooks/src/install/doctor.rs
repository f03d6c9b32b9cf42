//! Checks that installed hooks would really run, and really refuse.

use std::io;
use std::path::{Path, PathBuf};

use pi_eval_core::Diagnostic;
use serde::{Serialize, Serializer};
use serde_json::json;

use super::{InstalledHooks, Location, Program, Scope, probe, switches};
use crate::Host;

pub const INSTALLED_TWICE: &str = "Codex runs the project's hooks and your own, so an approval is spent twice over and fails. Uninstall one set.";

/// One set of a host's hooks, and what is wrong with it.
#[derive(Debug, Serialize)]
pub struct HookCheck {
    /// The host.
    pub host: Host,
    /// Where the hooks are; None if there are none.
    pub path: Option<PathBuf>,
    /// Empty if they work. Each has one of these codes:
    ///
    /// - `missing`: a hook is not installed.
    /// - `untrusted`: the host has not been told to trust it.
    /// - `disabled`: a setting turns it off.
    /// - `stale`: it is not what this version installs, or its binary has gone.
    /// - `broken`: it gives the wrong answer, or its file cannot be read.
    #[serde(serialize_with = "as_faults")]
    pub problems: Vec<Diagnostic>,
}

fn as_faults<S: Serializer>(problems: &[Diagnostic], out: S) -> Result<S::Ok, S::Error> {
    let fault =
        |it: &Diagnostic| json!({"fault": it.code, "message": it.message, "remedy": it.remedy});
    out.collect_seq(problems.iter().map(fault))
}

/// Checks the hooks of `host` that apply in `folder`. It calls no model and changes no state.
pub fn doctor(host: Host, folder: &Path) -> Vec<HookCheck> {
    let locations = Location::all(host, folder);
    let mut checks = Vec::from_iter(locations.iter().filter_map(check));
    match &mut checks[..] {
        [] => {
            let missing = Diagnostic::new(
                "missing",
                "no hooks are installed",
                reinstall(host, Scope::Project),
            );
            checks.push(HookCheck { host, path: None, problems: vec![missing] });
        }
        [_, second] if host == Host::Codex => {
            second.problems.push(Diagnostic::new(
                "broken",
                INSTALLED_TWICE,
                "run `pi-eval gate uninstall codex`",
            ));
        }
        _ => {}
    }
    checks
}

fn check(location: &Location) -> Option<HookCheck> {
    let problems = match location.found().transpose()? {
        Ok(found) => problems(location, &found),
        Err(unreadable) => vec![unreadable],
    };
    Some(HookCheck { host: location.host, path: Some(location.path()), problems })
}

fn problems(location: &Location, found: &InstalledHooks) -> Vec<Diagnostic> {
    let mut faults = Vec::new();
    if !found.missing.is_empty() {
        faults.push(("missing", format!("there is no hook for {}", found.missing.join(", "))));
    }
    if !found.altered.is_empty() {
        faults.push((
            "stale",
            format!("not as this version writes it: {}", found.altered.join(", ")),
        ));
    }
    if location.is_shared() && found.program != Program::Found {
        faults.push(("stale", "it holds this machine's path, so it fails in other clones".into()));
    }
    faults.extend(
        try_hook(location, found).unwrap_or_else(|error| {
            Some(("broken", format!("the hook could not be tried: {error}")))
        }),
    );
    let remedy = reinstall(location.host, location.scope);
    let problems =
        faults.into_iter().map(|(fault, message)| Diagnostic::new(fault, message, &remedy));
    problems.chain(switches::problems(location)).collect()
}

fn try_hook(
    location: &Location,
    InstalledHooks { program, command, .. }: &InstalledHooks,
) -> io::Result<Option<(&'static str, String)>> {
    let own = concat!("pi-eval ", env!("CARGO_PKG_VERSION"));
    let Some(file) = program.file(&location.project) else {
        return Ok(Some(("stale", "pi-eval has gone, or is not on PATH".to_owned())));
    };
    let program = file.to_string_lossy();
    Ok(match (probe::version(&program)?, command) {
        (None, _) => Some(("stale", format!("{program} has gone, or does not run"))),
        (Some(other), _) if other != own => Some(("stale", format!("{program} is not {own}"))),
        (_, Some(command)) => {
            probe::fire(location.host, command, &program)?.map(|wrong| ("broken", wrong))
        }
        (_, None) => None,
    })
}

fn reinstall(host: Host, scope: Scope) -> String {
    format!(
        "run `pi-eval gate install {host}{}`",
        if scope == Scope::User { " --user" } else { "" }
    )
}
