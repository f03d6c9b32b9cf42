//! Keeps keys out of everything that is stored or printed.

use crate::reply::Reply;

/// Parts of a variable's name that mark its value as a secret.
const SECRET_WORDS: [&str; 5] = ["KEY", "TOKEN", "SECRET", "PASSWORD", "CREDENTIAL"];

/// Placeholder keys such as `dummy` also occur in honest replies, which must stay as they are.
const SHORTEST_IN_REPLIES: usize = 12;
const SHORTEST_IN_ERRORS: usize = 6;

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

    pub(crate) fn scrub_message(&self, message: &mut String) {
        self.scrub(message, SHORTEST_IN_ERRORS);
    }

    pub(crate) fn scrub_reply(&self, reply: &mut Reply) {
        if let Some(error) = &mut reply.error {
            self.scrub_message(error);
        }
        let labels = [&mut reply.model, &mut reply.stop_reason, &mut reply.tier];
        for text in labels.into_iter().flatten().chain([&mut reply.text]) {
            self.scrub(text, SHORTEST_IN_REPLIES);
        }
        for call in reply.tool_calls.iter_mut().flatten() {
            self.scrub_value(&mut call.arguments);
            for text in call.error.iter_mut().chain([&mut call.name]) {
                self.scrub(text, SHORTEST_IN_REPLIES);
            }
        }
    }

    fn scrub_value(&self, value: &mut serde_json::Value) {
        match value {
            serde_json::Value::String(text) => self.scrub(text, SHORTEST_IN_REPLIES),
            serde_json::Value::Array(items) => items.iter_mut().for_each(|v| self.scrub_value(v)),
            serde_json::Value::Object(map) => {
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

/// Whether a variable, header or parameter with this name is likely to hold a secret.
pub(crate) fn looks_secret(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    name.split(['_', '-']).any(|word| SECRET_WORDS.iter().any(|secret| word.ends_with(secret)))
}
