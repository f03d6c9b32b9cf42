//! What a store tells of its contents.

use serde::Serialize;

use crate::Reply;

/// A reply with what it answered.
#[derive(Debug, Clone, Serialize)]
pub struct StoredReply {
    /// The task's id when the reply was collected.
    pub task: String,
    /// The repetition, from 1.
    pub rep: usize,
    /// How the store knows the prompt that it answered.
    #[serde(skip)]
    pub prompt: u128,
    /// The reply.
    pub reply: Reply,
}

/// The prompts that a run has replies to.
#[derive(Debug, Clone, Default)]
pub struct Coverage {
    /// How many of them the suite lacks.
    pub other_prompts: usize,
    /// The warning that some of its replies cannot be read.
    pub damage: Option<String>,
}

/// A run whose description cannot be read.
#[derive(Debug, Clone, Serialize)]
pub struct Damaged {
    /// Its id.
    pub id: String,
    /// What is wrong, and where.
    pub fault: String,
}

/// What a merge added.
#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Merged {
    /// The runs that were read.
    pub runs: usize,
    /// The files of replies that were copied. Those already present are not.
    pub files: usize,
    /// The runs that were not joined to another of the same config, as they may not belong to it.
    pub kept_apart: usize,
}
