//! Keeps keys out of prompts and of the loop's files.

use pi_eval_core::pattern;
use pi_eval_core::secrets::{self, Scope};
use regex::Regex;

pattern!(
    KEY_FILE: Regex =
    r"(?i)^(?:\.env(?:\..*)?|.*\.env|\.envrc|.*\.(?:pem|key|p12|pfx|tfvars)|id_(?:rsa|dsa|ecdsa|ed25519)|\.(?:netrc|npmrc|pypirc|pgpass|git-credentials)|\.?(?:credentials|secrets?)(?:\.(?:json|ya?ml|toml|txt))?|auth\.json)$"
);

/// Whether a file with this path usually holds keys. A template for one does not.
pub(crate) fn holds_keys(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    let templates = [".example", ".sample", ".template", ".dist"];
    KEY_FILE.is_match(name) && !templates.iter().any(|end| name.ends_with(end))
}

/// The text without the environment's keys, and without anything that is shaped like a key.
pub(crate) fn redact(text: &str) -> String {
    secrets::redact(text, Scope::Document).into_owned()
}
