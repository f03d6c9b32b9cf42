//! One file of answers, read by itself.

use std::collections::HashMap;
use std::path::Path;

use pi_eval_core::evidence::Resolved;
use pi_eval_core::{LoadError, Reply};
use pi_eval_suite::Answers;

use super::meta::{Meta, TaskMeta};
use super::reply_for;

/// A file of answers, with its `.meta.json` if it has one.
pub struct Recording {
    /// The model and thinking level that it states.
    pub settings: Resolved,
    answers: Answers,
    notes: HashMap<String, TaskMeta>,
}

impl Recording {
    /// Reads the file.
    pub fn load(path: &Path) -> Result<Self, LoadError> {
        let meta = Meta::load(path)?;
        let settings = meta.stated().collect();
        let notes = meta.tasks.into_iter().map(|note| (note.id.clone(), note)).collect();
        Ok(Self { settings, answers: Answers::load(path)?, notes })
    }

    /// The reply to a task.
    pub fn reply(&self, id: &str) -> Option<Reply> {
        reply_for(&self.answers, id, self.notes.get(id), false)
    }
}
