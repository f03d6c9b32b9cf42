//! How the store knows a prompt.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The digest of a task's prompt, written as 32 hex digits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Digest(pub u128);

impl Digest {
    pub fn of(task: &pi_eval_suite::Task) -> Self {
        Self(u128::from_be_bytes(task.prompt_digest()))
    }

    /// The digest of this prompt with a column's text added.
    pub fn with(self, text: &str) -> Self {
        let mut bytes = self.0.to_be_bytes();
        blake3::Hasher::new()
            .update(&bytes)
            .update(text.as_bytes())
            .finalize_xof()
            .fill(&mut bytes);
        Self(u128::from_be_bytes(bytes))
    }

    /// The digest at the head of a line, found without parsing the rest.
    pub fn leading(line: &[u8]) -> Option<Self> {
        let hex = line.strip_prefix(br#"{"prompt":""#)?.get(..32)?;
        Self::parse(std::str::from_utf8(hex).ok()?)
    }

    fn parse(hex: &str) -> Option<Self> {
        u128::from_str_radix(hex, 16).ok().map(Self)
    }
}

impl Serialize for Digest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{:032x}", self.0))
    }
}

impl<'de> Deserialize<'de> for Digest {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::parse(<&str>::deserialize(deserializer)?)
            .ok_or_else(|| serde::de::Error::custom("expected 32 hex digits"))
    }
}
