//! Writes a side's replies as recordings.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use pi_eval_core::evidence::{Evidence, SideEvidence};
use pi_eval_core::file::replace_file;
use pi_eval_core::{Error, Reply, Thinking};
use serde_json::{Value, json};

use super::meta::{Meta, TaskMeta, VERSION};
use crate::Table;
use crate::digest::Digest;
use crate::prompts::Prompts;
use crate::spool::{Spool, Spooled};
use crate::store::write_json;

/// Writes `DIR/NAME-rN.json` and its `.meta.json` for each repetition, and returns the former.
pub(crate) fn write(
    spool: &Spool,
    dir: &Path,
    side: &SideEvidence,
    prompts: &Prompts,
    replies: &Table<io::Result<Spooled>>,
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
                let place = *entry.value.as_ref().map_err(io::Error::kind)?;
                let reply = Reply { cost_usd, ..spool.get(place)? };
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
