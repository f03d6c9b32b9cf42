//! What stored replies say about a suite.

use serde::Serialize;

/// A task that every config gets "wrong" in the same way.
#[derive(Debug, Clone, Serialize)]
pub struct SuspectKey {
    /// The task.
    pub id: String,
    /// Its key.
    pub expected: Option<String>,
    /// What every reply says instead.
    pub answered: String,
    /// How many replies say so.
    pub replies: usize,
}

/// A reply that has the key in it, and failed.
#[derive(Debug, Clone, Serialize)]
pub struct MissedKey {
    /// The task.
    pub id: String,
    /// The config.
    pub config: String,
    /// The repetition, from 1.
    pub rep: usize,
    /// Why it failed.
    pub detail: String,
}

/// A task on which a config disagrees with itself.
#[derive(Debug, Clone, Serialize)]
pub struct Wavering {
    /// The task.
    pub id: String,
    /// The config.
    pub config: String,
    /// Its replies that passed.
    pub passed: usize,
    /// Its replies that were graded.
    pub graded: usize,
    /// What it answered, by repetition.
    pub answers: Vec<Option<String>>,
}

/// The result of `audit`.
#[derive(Debug, Clone, Serialize)]
pub struct AuditReport {
    /// The tasks in the suite.
    pub tasks: usize,
    /// The configs whose replies were read.
    pub configs: Vec<String>,
    /// Keys to check.
    pub suspect_keys: Vec<SuspectKey>,
    /// Replies whose grade to check.
    pub failed_with_key: Vec<MissedKey>,
    /// Tasks that every reply of two or more configs passes.
    pub always_passed: Vec<String>,
    /// Tasks that every reply of two or more configs fails.
    pub always_failed: Vec<String>,
    /// Tasks on which a config disagrees with itself.
    pub unstable: Vec<Wavering>,
    /// Tasks with no graded reply.
    pub unanswered: Vec<String>,
}
