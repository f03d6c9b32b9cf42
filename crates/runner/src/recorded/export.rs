//! Writes a side's replies as recordings.

use std::path::{Path, PathBuf};

use pi_eval_suite::Task;
use serde_json::{Map, Value, json};

use super::meta::{Meta, TaskMeta, VERSION};
use crate::config::Thinking;
use crate::preflight::{Evidence, SideEvidence};
use crate::store::{Digest, write_json};
use crate::{Error, Reply, Table};

/// Writes `DIR/NAME-rN.json` and its `.meta.json` for each repetition, and returns the former.
/// An existing file is never replaced.
pub fn record(
    dir: &Path,
    side: &SideEvidence,
    tasks: &[Task],
    replies: &Table<Reply>,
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
        let mut answers = Map::new();
        for (index, task) in tasks.iter().enumerate() {
            let Some(reply) = replies.get(index, rep).map(|entry| &entry.value) else { continue };
            meta.tasks.push(TaskMeta::of(&task.id, Digest::of(task), reply));
            if reply.outcome.is_final() {
                meta.model = meta.model.or_else(|| reply.model.clone());
                answers.insert(task.id.clone(), answer(reply));
            }
        }
        write_json(&Meta::path_for(path), &meta)?;
        write_json(path, &answers)?;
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
        unverified: unverified.map(|check| check.setting.clone()).collect(),
        settings: side.settings.clone(),
        ..Meta::default()
    }
}

fn answer(reply: &Reply) -> Value {
    match &reply.tool_calls {
        Some(calls) if !calls.is_empty() => json!({"text": reply.text, "tool_calls": calls}),
        _ => reply.text.as_str().into(),
    }
}
