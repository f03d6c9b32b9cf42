//! Keeps keys out of everything that is stored or printed.

use serde_json::Value;

use crate::backend::Resolved;
use crate::reply::Reply;

/// Parts of a variable's name that mark its value as a secret.
const SECRET_WORDS: [&str; 5] = ["KEY", "TOKEN", "SECRET", "PASSWORD", "CREDENTIAL"];

/// Placeholder keys such as `dummy` also occur in honest replies, which must stay as they are.
pub(crate) const SHORTEST_IN_REPLIES: usize = 12;
const SHORTEST_IN_ERRORS: usize = 6;

/// Takes the values of this process's secret variables out of a text.
pub fn redact_keys(text: &mut String) {
    Secrets::from_env(&[]).scrub(text, SHORTEST_IN_REPLIES);
}

/// The secret values in this process's environment.
pub(crate) struct Secrets(Vec<String>);

impl Secrets {
    /// Collects the values of the `named` variables and of those whose names look secret.
    pub(crate) fn from_env(named: &[&str]) -> Self {
        let mut values: Vec<String> = std::env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
            .filter(|(name, _)| named.contains(&name.as_str()) || looks_secret(name))
            .map(|(_, value)| value.trim().to_owned())
            .collect();
        // Longest first, so that a key which contains another is not left half visible.
        values.sort_by_key(|value| std::cmp::Reverse(value.len()));
        Self(values)
    }

    pub(crate) fn into_values(self) -> impl Iterator<Item = String> {
        self.0.into_iter()
    }

    pub(crate) fn scrub_message(&self, message: &mut String) {
        self.scrub(message, SHORTEST_IN_ERRORS);
    }

    pub(crate) fn scrub_reply(&self, reply: &mut Reply) {
        if let Some(error) = &mut reply.error {
            self.scrub_message(error);
        }
        let labels = [&mut reply.model, &mut reply.stop_reason, &mut reply.tier];
        // A diff was scrubbed as it was made, in a way that lets it still apply.
        let said = reply.work.as_mut().map_or(&mut reply.text, |work| &mut work.said);
        for text in labels.into_iter().flatten().chain([said]) {
            self.scrub(text, SHORTEST_IN_REPLIES);
        }
        for call in reply.tool_calls.iter_mut().flatten() {
            self.scrub_value(&mut call.arguments);
            for text in call.error.iter_mut().chain([&mut call.name]) {
                self.scrub(text, SHORTEST_IN_REPLIES);
            }
        }
    }

    /// Takes keys out of a config's settings, which are stored and shown.
    pub(crate) fn scrub_settings(&self, settings: &mut Resolved) {
        for value in settings.values_mut() {
            self.scrub_value(value);
            mask_named_keys(value);
        }
    }

    fn scrub_value(&self, value: &mut Value) {
        match value {
            Value::String(text) => self.scrub(text, SHORTEST_IN_REPLIES),
            Value::Array(items) => items.iter_mut().for_each(|v| self.scrub_value(v)),
            Value::Object(map) => {
                let scrub_field = |(mut name, mut value)| {
                    self.scrub(&mut name, SHORTEST_IN_REPLIES);
                    self.scrub_value(&mut value);
                    (name, value)
                };
                *map = std::mem::take(map).into_iter().map(scrub_field).collect();
            }
            _ => {}
        }
    }

    fn scrub(&self, text: &mut String, shortest: usize) {
        for secret in self.0.iter().take_while(|secret| secret.len() >= shortest) {
            if text.contains(secret.as_str()) {
                *text = text.replace(secret.as_str(), "[redacted]");
            }
        }
    }
}

/// Masks the values of fields and flags such as `api_key`, `--token X` and `PASSWORD=X`. A short hash
/// stays, so that two configs are still told apart if such a value is no key after all.
fn mask_named_keys(value: &mut Value) {
    fn mask(text: &mut String, from: usize) {
        if text.len() - from >= SHORTEST_IN_REPLIES {
            let hash = blake3::hash(&text.as_bytes()[from..]).to_hex();
            text.replace_range(from.., &format!("[redacted {}]", &hash[..6]));
        }
    }
    match value {
        Value::Object(fields) => fields.iter_mut().for_each(|(name, value)| match value {
            Value::String(text) if looks_secret(name) => mask(text, 0),
            other => mask_named_keys(other),
        }),
        Value::Array(items) => {
            let mut follows_flag = false;
            for item in items {
                let Value::String(word) = item else {
                    mask_named_keys(item);
                    continue;
                };
                let (name, rest) = word.split_once('=').unwrap_or((word, ""));
                let (is_named, start) =
                    (looks_secret(name) && !name.contains(' '), word.len() - rest.len());
                if std::mem::replace(
                    &mut follows_flag,
                    is_named && rest.is_empty() && word.starts_with('-'),
                ) {
                    mask(word, 0);
                } else if is_named {
                    mask(word, start);
                }
            }
        }
        _ => {}
    }
}

/// Whether a variable, header or parameter with this name is likely to hold a secret.
pub(crate) fn looks_secret(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    name.split(['_', '-']).any(|word| SECRET_WORDS.iter().any(|secret| word.ends_with(secret)))
}
