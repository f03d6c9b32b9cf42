//! One run: the replies of one resolved config.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Cursor, Record, read_json, write_json};
use crate::backend::Resolved;
use crate::preflight::{Attestation, Label};
use crate::{Error, Reply};

const INFO: &str = "run.json";
const FINISHED: &str = "finished.json";

/// What was run, written before its first reply.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct RunInfo {
    pub name: String,
    pub started: Timestamp,
    pub resolved: Resolved,
    pub label: Label,
    pub deployment: Option<String>,
    pub attestation: Option<Attestation>,
    /// Whether it has only been tried against an earlier run of the same name. It must not take that
    /// run's place as `@NAME`, or a gate that failed would pass when it is run again.
    #[serde(default)]
    pub trial: bool,
}

/// A stored run.
#[derive(Debug, Clone)]
pub struct Run {
    dir: PathBuf,
    pub(crate) info: RunInfo,
}

/// A reply with what it answered.
#[derive(Debug, Clone, Serialize)]
pub struct StoredReply {
    /// The task's id when the reply was collected.
    pub task: String,
    /// The repetition, from 1.
    pub rep: usize,
    /// The reply.
    pub reply: Reply,
}

impl Run {
    pub(super) fn new(dir: PathBuf, info: RunInfo) -> Self {
        Self { dir, info }
    }

    /// Whether `dir` is a run's folder.
    pub fn is_at(dir: &Path) -> bool {
        dir.join(INFO).is_file()
    }

    /// Reads the run in `dir`.
    pub fn load(dir: &Path) -> Result<Self, Error> {
        Ok(Self { dir: dir.to_owned(), info: read_json(&dir.join(INFO))? })
    }

    /// The id that names this run in its store.
    pub fn id(&self) -> String {
        self.dir.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// The name that its config had.
    pub fn name(&self) -> &str {
        &self.info.name
    }

    /// When it began.
    pub fn started(&self) -> Timestamp {
        self.info.started
    }

    /// All that shaped its replies.
    pub fn settings(&self) -> &Resolved {
        &self.info.resolved
    }

    /// How many replies it holds, failed attempts included.
    pub fn count(&self) -> Result<usize, Error> {
        let mut count = 0;
        Cursor::default().read(self, &|_| true, &|_| Some(()), &mut |()| count += 1)?;
        Ok(count)
    }

    /// Its replies in the order saved, failed attempts included; only one task's if `task` is given.
    pub fn replies(&self, task: Option<&str>) -> Result<Vec<StoredReply>, Error> {
        let pick = |record: Record| {
            task.is_none_or(|task| task == record.task).then(|| StoredReply {
                task: record.task.into_owned(),
                rep: record.rep,
                reply: record.reply,
            })
        };
        let mut replies = Vec::new();
        Cursor::default().read(self, &|_| true, &pick, &mut |reply| replies.push(reply))?;
        Ok(replies)
    }

    /// The evidence that was gathered before its first reply.
    pub fn attestation(&self) -> Option<&Attestation> {
        self.info.attestation.as_ref()
    }

    /// Whether it was collected under this [`purpose`](crate::Options::purpose).
    pub fn is_for(&self, purpose: &str) -> bool {
        let expected = key(&self.info.resolved, Some(purpose));
        split_id(&self.id()).is_some_and(|(key, _)| key == expected)
    }

    /// Its folder.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// How many times this config had been started afresh, from 1.
    pub(crate) fn number(&self) -> u32 {
        split_id(&self.id()).map_or(1, |(_, number)| number)
    }

    /// Tells this run from all others, in any store and in recordings made from it.
    pub(crate) fn stamp(&self) -> String {
        format!("{} {}", self.id(), self.info.started)
    }

    pub(crate) fn save(&self) -> Result<(), Error> {
        if Self::is_at(&self.dir) { Ok(()) } else { write_json(&self.dir.join(INFO), &self.info) }
    }

    /// What stood behind this run and what does `now`, if both are known and they differ.
    pub(crate) fn redeployed<'a>(&'a self, now: Option<&'a str>) -> Option<(&'a str, &'a str)> {
        self.info.deployment.as_deref().zip(now).filter(|(then, now)| then != now)
    }

    /// Makes a trial an ordinary run of its config.
    pub(crate) fn adopt(&mut self) -> Result<(), Error> {
        self.info.trial = false;
        write_json(&self.dir.join(INFO), &self.info)
    }

    /// Whether this run has ended and, as its back end can change unseen, must not be continued.
    pub(crate) fn is_finished(&self) -> bool {
        self.dir.join(FINISHED).exists()
    }

    pub(crate) fn finish(&self) -> Result<(), Error> {
        write_json(&self.dir.join(FINISHED), &Timestamp::now())
    }
}

/// What the store files a config under.
pub(crate) fn key(resolved: &Resolved, purpose: Option<&str>) -> String {
    let identity = serde_json::json!([resolved, purpose]).to_string();
    blake3::hash(identity.as_bytes()).to_hex()[..12].to_owned()
}

pub(super) fn split_id(id: &str) -> Option<(&str, u32)> {
    let (key, number) = id.rsplit_once('-')?;
    Some((key, number.parse().ok()?))
}
