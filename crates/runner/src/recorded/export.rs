//! Writes a side's replies as recordings. They wait in a file meanwhile, as they may not fit in memory.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use pi_eval_core::evidence::{Evidence, SideEvidence};
use pi_eval_core::file::replace_file;
use pi_eval_core::{Error, Reply, Thinking};
use serde_json::{Value, json};

use super::meta::{Meta, TaskMeta, VERSION};
use crate::Table;
use crate::digest::Digest;
use crate::prompts::Prompts;
use crate::store::write_json;

pub(crate) struct Spool(Mutex<File>);

/// Where a reply is in the spool, and its length.
pub(crate) type Spooled = io::Result<(u64, usize)>;

impl Spool {
    /// Beside the recordings, since a temporary folder may be in memory.
    pub fn new(dir: &Path) -> Result<Self, Error> {
        let file = std::fs::create_dir_all(dir).and_then(|()| tempfile::tempfile_in(dir));
        Ok(Self(Mutex::new(file.map_err(Error::store(dir))?)))
    }

    pub fn add(&self, reply: &Reply) -> Spooled {
        let json = serde_json::to_vec(reply)?;
        let mut file = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let start = file.stream_position()?;
        file.write_all(&json).map(|()| (start, json.len()))
    }

    /// Writes `DIR/NAME-rN.json` and its `.meta.json` for each repetition, and returns the former.
    pub fn write(
        self,
        dir: &Path,
        side: &SideEvidence,
        prompts: &Prompts,
        replies: &Table<Spooled>,
    ) -> Result<Vec<PathBuf>, Error> {
        let stem = side.name.replace(|c: char| !c.is_alphanumeric() && c != '.' && c != '_', "-");
        let paths: Vec<_> =
            (1..=replies.reps()).map(|rep| dir.join(format!("{stem}-r{rep}.json"))).collect();
        if let Some(taken) = paths.iter().find(|path| path.exists()) {
            let remedy = "move it, or name another folder; the replies are safe in the store";
            return Err(Error::usage(format!("{} already exists", taken.display()), remedy));
        }
        for (rep, path) in paths.iter().enumerate() {
            let mut meta = heading(side);
            let write_answers = |file: &mut File| {
                let (mut out, mut separator) = (BufWriter::new(file), "");
                out.write_all(b"{")?;
                for (index, task) in prompts.tasks.iter().enumerate() {
                    let Some(entry) = replies.get(index, rep) else { continue };
                    // A reply that tasks share bears its cost for each, as any may be read alone.
                    let first =
                        prompts.first(prompts.digest(index)).and_then(|it| replies.get(it, rep));
                    let cost_usd = entry.cost.max(first.and_then(|first| first.cost));
                    let reply = Reply { cost_usd, ..self.get(&entry.value)? };
                    let digests = [Digest::of(task), prompts.digest(index)];
                    meta.tasks.push(TaskMeta::of(&task.id, digests, &reply));
                    if reply.outcome.is_final() {
                        meta.model = meta.model.take().or_else(|| reply.model.clone());
                        write!(out, "{separator}\n  {}: {}", json!(task.id), answer(reply))?;
                        separator = ",";
                    }
                }
                out.write_all(b"\n}\n").and_then(|()| out.flush())?;
                // Answers are never without the record of how they were made.
                write_json(&Meta::path_for(path), &meta).map_err(io::Error::other)
            };
            replace_file(path, write_answers).map_err(Error::store(path))?;
        }
        Ok(paths)
    }

    fn get(&self, spooled: &Spooled) -> io::Result<Reply> {
        let &(start, length) = spooled.as_ref().map_err(|error| error.kind())?;
        let (mut file, mut json) =
            (self.0.lock().unwrap_or_else(PoisonError::into_inner), vec![0; length]);
        file.seek(SeekFrom::Start(start))?;
        file.read_exact(&mut json)?;
        Ok(serde_json::from_slice(&json)?)
    }
}

fn heading(side: &SideEvidence) -> Meta {
    let unverified = side.checks.iter().filter(|check| check.evidence == Evidence::Unverified);
    let level = side.settings.get("thinking").and_then(Value::as_str).and_then(Thinking::named);
    Meta {
        recording_version: Some(VERSION),
        run: side.stamp.clone(),
        thinking_level: level,
        weights: side.weights.clone(),
        unverified: unverified.map(|check| check.setting.clone()).collect(),
        settings: side.settings.clone(),
        ..Meta::default()
    }
}

fn answer(reply: Reply) -> Value {
    let calls = reply.tool_calls.filter(|calls| !calls.is_empty());
    let more = [("tool_calls", json!(calls)), ("passages", json!(reply.passages))];
    let more = Vec::from_iter(more.into_iter().filter(|(_, value)| !value.is_null()));
    match more.is_empty() {
        true => reply.text.into(),
        false => [("text", reply.text.into())].into_iter().chain(more).collect(),
    }
}
