//! Keeps keys out of prompts and of the loop's files.

use std::sync::LazyLock;

use regex::Regex;

use super::reply::pattern;

pattern!(
    KEY_FILE,
    r"(?i)^(?:\.env(?:\..*)?|.*\.env|\.envrc|.*\.(?:pem|key|p12|pfx|tfvars)|id_(?:rsa|dsa|ecdsa|ed25519)|\.(?:netrc|npmrc|pypirc|pgpass|git-credentials)|\.?(?:credentials|secrets?)(?:\.(?:json|ya?ml|toml|txt))?|auth\.json)$"
);
pattern!(
    KEY,
    r"(?-u)\b(?:sk-[\w-]{20,}|[sr]k_live_\w{16,}|gh[pousr]_\w{30,}|github_pat_\w{30,}|glpat-[\w-]{20,}|hf_[A-Za-z0-9]{30,}|xox[abprs]-[\w-]{16,}|AIza[\w-]{30,}|A[KS]IA[A-Z0-9]{16})|-----BEGIN [A-Z ]*PRIVATE KEY-----(?:(?:\s|\\n)*[A-Za-z0-9+/=-]{16,})*"
);
pattern!(
    ASSIGNED,
    r#"(?i-u)((?:api[_-]?key|secret(?:_\w*key)?|token|password)["']? *[:=] *["']|bearer |://[\w.-]+:)[\w+/=.-]{16,}(["'@])"#
);

pattern!(VARIABLE, r"(?m-u)((?:KEY|TOKEN|SECRET|PASSWORD)(?:=|: ))[\w+/=.-]{16,}(\s|$)");

/// Whether a file with this path usually holds keys. A template for one does not.
pub(super) fn holds_keys(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    let templates = [".example", ".sample", ".template", ".dist"];
    KEY_FILE.is_match(name) && !templates.iter().any(|end| name.ends_with(end))
}

/// The text without the environment's keys, and without anything that is shaped like a key.
pub(crate) fn redact(text: &str) -> String {
    let text = KEY.replace_all(text, "[redacted]");
    let text = ASSIGNED.replace_all(&text, "${1}[redacted]${2}");
    let mut text = VARIABLE.replace_all(&text, "${1}[redacted]${2}").into_owned();
    pi_eval_runner::redact_keys(&mut text);
    text
}
