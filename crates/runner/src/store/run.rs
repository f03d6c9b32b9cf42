//! One run: the replies of one resolved config.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use pi_eval_backends::{Config, SNAPSHOT, destination};
use pi_eval_config::Label;
use pi_eval_core::evidence::{Attestation, Check, Resolved};
use pi_eval_core::stored::StoredReply;
use pi_eval_core::{Error, Refusal};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Cursor, Record, Writer, read_json, write_json};
use crate::Line;
use crate::conceal::masked;
use crate::identity::Facts;
use crate::price::Pricing;

const INFO: &str = "run.json";
const FACTS: &str = "facts.json";
const FINISHED: &str = "finished.json";

/// What was run, written before its first reply.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct RunInfo {
    pub name: String,
    pub started: Timestamp,
    pub resolved: Resolved,
    pub label: Label,
    /// All that version 1 recorded of a run's facts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deployment: Option<String>,
    pub attestation: Option<Attestation>,
    /// Whether it began as a trial against an earlier run of its name, and so did not take that name.
    #[serde(default)]
    pub trial: bool,
    /// Whether its back end can change with no sign.
    #[serde(default)]
    pub changes_unseen: bool,
    #[serde(default)]
    pub start: Start,
}

/// What a run's start meant for the config's earlier replies.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Start {
    /// Its store had none that were valid.
    Plain,
    /// It replaces them.
    Fresh,
    /// It replaces them, together with the other shards.
    FreshShard,
    /// Version 1 did not record it.
    #[default]
    Unknown,
}

/// A stored run.
#[derive(Debug, Clone)]
pub struct Run {
    dir: PathBuf,
    pub(crate) info: RunInfo,
    /// Its settings as they may be shown. Version 1 masked less.
    settings: Resolved,
    /// The name that it was asked for by, if that is not its first.
    alias: Option<String>,
    /// The prices that its config has now.
    pub(crate) pricing: Pricing,
}

impl Run {
    pub(super) fn new(dir: PathBuf, info: RunInfo) -> Self {
        Self {
            dir,
            settings: masked(info.resolved.clone()),
            info,
            alias: None,
            pricing: Pricing::default(),
        }
    }

    /// Whether `dir` is a run's folder.
    pub fn is_at(dir: &Path) -> bool {
        dir.join(INFO).is_file()
    }

    /// Reads the run in `dir`.
    pub fn load(dir: &Path) -> Result<Self, Error> {
        Ok(Self::new(dir.to_owned(), read_json(&dir.join(INFO))?))
    }

    /// The id that names this run in its store.
    pub fn id(&self) -> String {
        self.dir.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// The name that its config had.
    pub fn name(&self) -> &str {
        self.alias.as_ref().unwrap_or(&self.info.name)
    }

    pub(super) fn called(self, name: &str) -> Self {
        Self { alias: Some(name.to_owned()), ..self }
    }

    /// When it began.
    pub fn started(&self) -> Timestamp {
        self.info.started
    }

    /// All that shaped its replies.
    pub fn settings(&self) -> &Resolved {
        &self.settings
    }

    /// This run at the price that `config` has now, unless the config now means another model.
    #[must_use]
    pub fn priced_by(self, config: &Config) -> Self {
        let is_same = masked(destination(config))
            .iter()
            .all(|(key, now)| self.settings.get(key).is_none_or(|then| then == now));
        let has_same_model = self.info.label.model == config.settings.claims().model;
        if is_same && has_same_model { Self { pricing: Pricing::of(config), ..self } } else { self }
    }

    /// This run at the prices that a composite config has now, if its `line` is what made the run.
    #[must_use]
    pub fn priced_by_parts(self, line: &Line) -> Self {
        if line.resolved() == self.settings {
            Self { pricing: line.0.pricing.clone(), ..self }
        } else {
            self
        }
    }

    /// How many replies it holds, failed attempts included.
    pub fn count(&self) -> Result<usize, Error> {
        let mut count = 0;
        Cursor::default().read(self.dir(), &|_| true, &|_| Some(()), &mut |()| count += 1)?;
        Ok(count)
    }

    /// Its replies in the order saved, failed attempts included; only one task's if `task` is given.
    pub fn replies(&self, task: Option<&str>) -> Result<Vec<StoredReply>, Error> {
        let pick = |mut record: Record| {
            if self.info.start == Start::Unknown {
                crate::conceal::conceal(&mut record.reply, &|_| false);
            }
            task.is_none_or(|task| task == record.task).then(|| StoredReply {
                task: record.task.into_owned(),
                rep: record.rep,
                prompt: record.prompt.0,
                reply: record.reply,
            })
        };
        let mut replies = Vec::new();
        Cursor::default().read(self.dir(), &|_| true, &pick, &mut |reply| replies.push(reply))?;
        Ok(replies)
    }

    /// The evidence that was gathered before its first reply.
    pub fn attestation(&self) -> Option<&Attestation> {
        self.info.attestation.as_ref()
    }

    /// Whether it was collected under this [`purpose`](crate::Options::purpose).
    pub fn is_for(&self, purpose: &str) -> bool {
        self.is_under(Some(purpose))
    }

    pub(super) fn is_under(&self, purpose: Option<&str>) -> bool {
        let expected = key(&self.info.resolved, purpose);
        split_id(&self.id()).is_some_and(|(key, _)| key == expected)
    }

    /// Its folder.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// Tells this run from all others, in any store and in recordings made from it.
    pub(crate) fn stamp(&self) -> String {
        format!("{} {}", self.id(), self.info.started)
    }

    /// A cursor that meets first the reply that stands, where merged stores bring several for a
    /// repetition: the newest, or in version 1 the oldest.
    pub(crate) fn cursor(&self) -> Cursor {
        Cursor::new(self.info.start != Start::Unknown)
    }

    /// Saves the run, and begins a file of replies in it.
    pub(crate) fn writer(&self) -> Result<Writer, Error> {
        self.save()?;
        Writer::create(&self.dir)
    }

    pub(crate) fn save(&self) -> Result<(), Error> {
        if Self::is_at(&self.dir) { Ok(()) } else { write_json(&self.dir.join(INFO), &self.info) }
    }

    /// What stood behind its replies.
    pub(crate) fn facts(&self) -> Result<Facts, Error> {
        let path = self.dir.join(FACTS);
        let mut facts: Facts = if path.exists() { read_json(&path)? } else { Facts::default() };
        let deployment = &mut facts.deployment;
        deployment.outline = deployment.outline.take().or_else(|| self.info.deployment.clone());
        let served = self.attestation().and_then(|attested| attested.effective.get("model"));
        let is_declared =
            |served: &&Value| self.info.label.served_as.iter().any(|name| *served == name);
        if let Some(served) = served.filter(|it| !is_declared(it)) {
            deployment.details.entry(SNAPSHOT.to_owned()).or_insert_with(|| served.clone());
        }
        Ok(facts)
    }

    /// Whether its facts are on record.
    pub(crate) fn is_pinned(&self) -> bool {
        self.dir.join(FACTS).exists()
    }

    /// Adds to the record of its facts, which another shard may have begun.
    pub(crate) fn pin(&self, now: &Facts) -> Result<(), Error> {
        let then = self.facts()?;
        let mut facts = then.clone();
        if let Some(change) = now.edit_since(&then) {
            let remedy = "run every shard against the same model and files";
            let check = Check::mismatch("model", "what began the run", change, remedy);
            return Err(Refusal::of(self.name(), check).into());
        }
        facts.complete_from(now);
        if facts == then && self.is_pinned() {
            Ok(())
        } else {
            write_json(&self.dir.join(FACTS), &facts)
        }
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
