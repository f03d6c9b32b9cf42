//! What the operator can do from a terminal.

use std::path::{Path, PathBuf};

use pi_eval_config::GateSettings;
use pi_eval_core::Error;
use serde::Serialize;

use crate::approval::WAIT_MINUTES;
use crate::phrase::Grant;
use crate::project::GatedProject;
use crate::state::{self, Entry};
use crate::{agents, process, terminal};

const RECENT_ENTRIES: usize = 20;

/// The gates of a folder.
#[derive(Debug, Default, Serialize)]
pub struct Overview {
    /// What is turned on.
    #[serde(flatten)]
    pub gates: GateSettings,
    /// The file that holds the whole log.
    pub log: Option<PathBuf>,
    /// Its last entries.
    pub recent: Vec<Entry>,
}

/// The gates that hold in `folder`, and what they last did.
pub fn overview(folder: &Path) -> Result<Overview, Error> {
    let Some(project) = readable_project(folder)? else { return Ok(Overview::default()) };
    let log = project.dir.join(state::LOG);
    let text = std::fs::read_to_string(&log).unwrap_or_default();
    let entries = text.lines().rev().filter_map(|line| serde_json::from_str(line).ok());
    let mut recent = Vec::from_iter(entries.take(RECENT_ENTRIES));
    recent.reverse();
    Ok(Overview { gates: project.policy, log: Some(log), recent })
}

/// Asks at the terminal, then leaves an approval for the next turn or git command in `folder`.
/// Returns the minutes for which it waits.
pub fn approve(folder: &Path, grant: Grant) -> Result<i64, Error> {
    let project = readable_project(folder)?.ok_or_else(|| {
        Error::usage(
            "the git gate is off here",
            "run this in a project whose [gate] has git = true",
        )
    })?;
    let question = match grant {
        Grant::Commit => "approve one commit or push?",
        Grant::Checkpoint => "approve every commit and push of one turn?",
    };
    let agents = agents::above(&process::ancestors(std::process::id()), &project);
    if !agents.is_empty() || !terminal::confirms(question) {
        let remedy = "the operator must run this in a terminal of their own, outside any agent, and answer y";
        return Err(Error::usage("nothing is approved, since no person confirmed it", remedy));
    }
    state::update(&project.dir, |state| state.waiting = Some((grant, state::now()))).map_err(
        |error| {
            Error::usage(format!("{}: {error}", project.dir.display()), "check its permissions")
        },
    )?;
    Ok(WAIT_MINUTES)
}

fn readable_project(folder: &Path) -> Result<Option<GatedProject>, Error> {
    match GatedProject::find(folder) {
        Some(GatedProject { fault: Some(fault), .. }) => Err(fault.into()),
        project => Ok(project),
    }
}

/// The gates in a few words.
pub fn summary(gates: &GateSettings) -> String {
    let roles = Vec::from_iter(gates.roles.keys().map(String::as_str)).join(", ");
    let model = if roles.is_empty() { "off".to_owned() } else { format!("armed for {roles}") };
    format!("git gate {}, model gate {model}", if gates.git { "armed" } else { "off" })
}
