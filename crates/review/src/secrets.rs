//! Keeps keys out of prompts and of the loop's files.

use pi_eval_core::secrets::{self, Scope};

/// The text without the environment's keys, and without anything that is shaped like a key.
pub(crate) fn redact(text: &str) -> String {
    secrets::redact(text, Scope::Document).into_owned()
}
