//! The keys of a suite file, and help with mistyped ones.

use pi_eval_core::Diagnostic;
use pi_eval_core::text::{excerpt, suggest};
use pi_eval_grader::{FIELDS, Field, GRADERS};

use crate::workspace::START_KEYS;

/// The keys of a task, apart from its grader's.
pub(crate) const TASK_KEYS: &[&str] = &[
    "id",
    "prompt",
    "messages",
    "system",
    "images",
    "tools",
    "followups",
    "max_turns",
    "category",
    "cluster",
    "must_pass",
    "gold",
    "decoys",
    "derive",
    "meta",
    "must_use",
    "must_not_use",
    "workspace",
    "repo",
    "commit",
    "setup",
    "env",
    "oracle",
];

/// Keys in suites of the original pi-eval that no grader reads. They go to `meta`.
pub(crate) const ORIGINAL_KEYS: &[&str] = &["fail_severity", "retrieved", "citations", "gold_ids"];

/// Whether a key's map is joined with that of the `defaults` above it, name by name.
pub(crate) fn is_joined(key: &str) -> bool {
    matches!(key, "meta" | "env")
}

/// Keys of `defaults` that say how to read a table.
pub(crate) const TABLE_KEYS: &[&str] = &["template", "columns", "first_option"];

pub(crate) fn task_keys() -> impl Iterator<Item = &'static str> + Clone {
    TASK_KEYS.iter().chain(ORIGINAL_KEYS).copied().chain(FIELDS.iter().map(|field| field.name))
}

/// The keys that a table's heading may name. The others are common words in data sets.
pub(crate) fn column_keys() -> impl Iterator<Item = &'static str> + Clone {
    const OTHERS: &[&str] =
        &["k", "metric", "weight", "oracle", "memory", "finished", "protect", "editable"];
    task_keys().filter(|key| !OTHERS.contains(key) && !START_KEYS.contains(key))
}

pub(crate) fn grader_field(key: &str) -> Option<&'static Field> {
    FIELDS.iter().find(|field| field.name == key)
}

/// Whether `key` belongs to other graders than the one named.
pub(crate) fn is_foreign(key: &str, grader: &str) -> bool {
    let info = GRADERS.iter().find(|info| info.name.eq_ignore_ascii_case(grader));
    if key == "oracle" || START_KEYS.contains(&key) {
        return info.is_some_and(|info| info.name != crate::workspace::GRADER);
    }
    key != "grader"
        && info.is_some_and(|info| !info.fields.contains(&key))
        && grader_field(key).is_some()
}

pub(crate) fn unknown_key(key: &str, nearest: Option<&str>, otherwise: &str) -> Diagnostic {
    let remedy = nearest
        .map_or_else(|| otherwise.to_owned(), |nearest| format!("did you mean `{nearest}`?"));
    Diagnostic::new("unknown-key", format!("unknown key `{}`", excerpt(key)), remedy)
}

/// The fault for a key that is not among a few known ones.
pub(crate) fn not_among(key: &str, known: &[&str]) -> Diagnostic {
    unknown_key(key, suggest(key, known.iter().copied()), &format!("use {}", known.join(", ")))
}
