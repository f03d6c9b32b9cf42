//! What each model supports: a built-in table, which a config can override.

use std::sync::LazyLock;

use pi_eval_config::without_version;
use pi_eval_core::Thinking;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What a model supports. A key that is left out is unknown, and is then put to the server.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Supports {
    /// The thinking levels that it has, with `off` if thinking can be turned off.
    pub thinking: Option<Vec<Thinking>>,
    /// The level that it uses when none is sent.
    pub default_thinking: Option<Thinking>,
    /// Whether it takes a budget of thinking tokens.
    pub budget: Option<Budget>,
    /// Whether `off` is sent as Anthropic's `between_tools`.
    pub off_between_tools: Option<bool>,
    /// When it reads `temperature`.
    pub temperature: Option<WhenRead>,
    /// The most tokens that it can write.
    pub max_tokens: Option<u32>,
    /// The model that now answers under this one's name.
    pub replaced_by: Option<String>,
}

/// Whether a model takes a budget of thinking tokens.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Budget {
    /// It takes nothing else, so each level stands for a fixed budget.
    Only,
    /// It takes a budget or a level.
    Also,
    /// It takes only levels.
    Never,
}

/// When a model reads sampling settings.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum WhenRead {
    /// Whether or not it thinks.
    Always,
    /// Only with thinking off.
    WithoutThinking,
    /// It ignores or rejects them.
    Never,
}

#[derive(Deserialize)]
struct Table {
    entry: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    provider: Option<String>,
    models: Vec<String>,
    supports: Supports,
}

static ENTRIES: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    toml::from_str::<Table>(include_str!("supports.toml")).expect("the built-in table").entry
});

impl Supports {
    /// This, then each entry that fits the model; the first to set a key decides.
    pub(super) fn or_listed(self, model: &str, provider: &str) -> Self {
        let model = model.to_ascii_lowercase();
        // Gateways put a vendor before the name, and Ollama a size after it.
        let model = model.rsplit('/').next().and_then(|name| name.split(':').next());
        let model = without_version(model.unwrap_or_default());
        let fits = |pattern: &String| match pattern.strip_suffix('*') {
            Some(start) => model.starts_with(start),
            None => model == pattern,
        };
        ENTRIES
            .iter()
            .filter(|entry| entry.provider.as_deref().is_none_or(|name| name == provider))
            .filter(|entry| entry.models.iter().any(fits))
            .fold(self, |known, entry| known.or(entry.supports.clone()))
    }

    fn or(self, other: Self) -> Self {
        Self {
            thinking: self.thinking.or(other.thinking),
            default_thinking: self.default_thinking.or(other.default_thinking),
            budget: self.budget.or(other.budget),
            off_between_tools: self.off_between_tools.or(other.off_between_tools),
            temperature: self.temperature.or(other.temperature),
            max_tokens: self.max_tokens.or(other.max_tokens),
            replaced_by: self.replaced_by.or(other.replaced_by),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::provider::{Provider, UNKNOWN};
    use super::*;

    fn has_off(model: &str) -> Option<bool> {
        Some(Supports::default().or_listed(model, UNKNOWN.name).thinking?.contains(&Thinking::Off))
    }

    #[test]
    fn the_table_is_well_formed() {
        let table: Table = toml::from_str(include_str!("supports.toml")).unwrap();
        let mut providers = table.entry.iter().filter_map(|entry| entry.provider.as_deref());
        assert!(providers.all(|name| Provider::named(name).is_some()));
    }

    #[test]
    fn a_snapshot_has_its_models_entry_and_a_relative_does_not() {
        assert_eq!(has_off("openai/GPT-5-2025-08-07"), Some(false));
        assert_eq!(has_off("gpt-oss:20b"), Some(false));
        assert_eq!(has_off("claude-opus-5"), Some(true));
        assert_eq!(has_off("claude-opus-5-5"), Some(false));
        assert_eq!(has_off("claude-opus-5-9"), None);
        assert_eq!(has_off("my-model"), None);
    }
}
