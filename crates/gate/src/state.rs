//! What the gates remember between events, and their log.

use std::fs::{DirBuilder, File, OpenOptions};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use pi_eval_config::GateSettings;
use pi_eval_hooks::Host;
use serde::{Deserialize, Serialize};

use crate::phrase::Grant;
use crate::process::Process;

pub const FILE: &str = "state.json";
pub const LOG: &str = "log.jsonl";
const VERSION: u32 = 1;
const MAX_SESSIONS: usize = 32;

/// All of a project's sessions and approvals.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct State {
    version: u32,
    /// The most recently active comes last.
    pub sessions: Vec<Session>,
    /// From `gate approve`, until a turn takes it.
    pub waiting: Option<(Grant, i64)>,
    pub passes: Vec<Pass>,
    /// Approved processes. One git command calls several hooks.
    pub running: Vec<(Process, Operation)>,
    /// The last turns in which an agent ran a program.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub work: Vec<Span>,
}

/// A stretch of time, in milliseconds since 1970.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Span {
    pub from: i64,
    pub to: i64,
}

/// Work that was handed to a subagent.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Assignment {
    /// The name of the subagent's type.
    pub kind: String,
    pub roles: Vec<String>,
    /// The hash of its prompt's first line.
    pub opening: Option<u64>,
    /// The subagent, once it has been heard from.
    pub agent: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Session {
    pub host: Host,
    pub id: String,
    /// The gates that it has been under. Editing the file lifts none of them.
    pub policy: GateSettings,
    pub model: Option<String>,
    /// The host's records of typed prompts that have been counted.
    pub used: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub subagents: Vec<Assignment>,
    /// Whether Gemini CLI began it with a list of allowed commands. It reads that only at its start.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub has_command_list: Option<bool>,
    pub turn: Turn,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Turn {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval: Option<Approval>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub roles: Vec<String>,
    /// The hash of the reason for which a stop was refused. Gemini CLI sends it back as a prompt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub echo: Option<u64>,
    /// The reason of its prompt's override, which covers its subagents.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub excuse: Option<String>,
    /// When its span in [`State::work`] began.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub works_since: Option<i64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Approval {
    pub grant: Grant,
    #[serde(rename = "standing")]
    pub status: ApprovalStatus,
    pub at: i64,
    pub transcript: Option<PathBuf>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ApprovalStatus {
    /// It was in a prompt, whose author is not yet known.
    Claimed,
    Proven,
    Spent,
}

/// Lets a command that a host's hook allowed through git's hooks too.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Pass {
    pub host: Host,
    pub session: String,
    /// None if the command could be either.
    #[serde(rename = "deed")]
    pub operation: Option<Operation>,
    /// It hangs on a dialog, whose answer no hook hears.
    pub is_asked: bool,
    pub at: i64,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Operation {
    Commit,
    Push,
}

/// One line of the log.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Entry {
    /// The version of this format.
    pub version: u32,
    /// When it happened.
    pub time: Timestamp,
    /// Where it happened.
    pub host: Host,
    /// The host's id for the session.
    pub session: String,
    /// `approved`, `asked`, `denied`, `halted` or `override`.
    pub outcome: String,
    /// What it was about, or the operator's reason.
    pub detail: String,
}

impl State {
    /// The session, which becomes the most recent one.
    pub fn take_session(&mut self, host: Host, id: &str) -> Option<Session> {
        let index = self.sessions.iter().position(|it| it.is(host, id))?;
        Some(self.sessions.remove(index))
    }

    pub fn put_session(&mut self, session: Session) {
        self.sessions.drain(..self.sessions.len().saturating_sub(MAX_SESSIONS - 1));
        self.sessions.push(session);
    }
}

/// Runs `change` on the state in `dir`, which no other hook can touch meanwhile.
///
/// The file is rewritten in place, since a rename would force a slow flush. One that is torn, or
/// of another version, reads as empty, and so approves nothing.
pub fn update<T>(dir: &Path, change: impl FnOnce(&mut State) -> T) -> io::Result<T> {
    let mut file = open_private(dir, FILE, File::options().read(true).write(true))?;
    file.lock()?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    let stored = serde_json::from_slice::<State>(&bytes).ok().filter(|it| it.version == VERSION);
    let mut state = stored.unwrap_or(State { version: VERSION, ..State::default() });
    let result = change(&mut state);
    let changed = serde_json::to_vec(&state)?;
    if changed != bytes {
        file.rewind()?;
        // Left as it was, it could hold an approval whose turn has now ended.
        file.write_all(&changed).or_else(|error| file.set_len(0).and(Err(error)))?;
        file.set_len(changed.len() as u64)?;
    }
    Ok(result)
}

pub fn log(dir: &Path, host: Host, session: &str, outcome: &str, detail: &str) -> io::Result<()> {
    let (session, outcome, detail) = (session.into(), outcome.into(), detail.into());
    let entry = Entry { version: VERSION, time: Timestamp::now(), host, session, outcome, detail };
    let line = serde_json::to_string(&entry)? + "\n";
    open_private(dir, LOG, File::options().append(true))?.write_all(line.as_bytes())
}

fn open_private(dir: &Path, name: &str, options: &mut OpenOptions) -> io::Result<File> {
    let mut folders = DirBuilder::new();
    #[cfg(unix)]
    {
        std::os::unix::fs::OpenOptionsExt::mode(options, 0o600);
        std::os::unix::fs::DirBuilderExt::mode(&mut folders, 0o700);
    }
    let path = dir.join(name);
    options.create(true).open(&path).or_else(|_| {
        folders.recursive(true).create(dir)?;
        options.open(&path)
    })
}

/// Seconds since 1970.
pub fn now() -> i64 {
    Timestamp::now().as_second()
}
