//! The `provider/model:thinking` shorthand.

use super::{BackendKind, Config, Settings, Thinking};
use crate::backend::api::{OPENAI, Provider};

impl Config {
    /// Reads `provider/model` or `provider/model:thinking`; `None` if no known provider is named.
    ///
    /// A suffix that is no thinking level stays part of the model, as in `ollama/qwen3:8b`.
    pub fn from_shorthand(text: &str) -> Option<Self> {
        let (provider, rest) = text.split_once('/')?;
        let responses = Some(BackendKind::OpenaiResponses)
            .filter(|backend| provider.eq_ignore_ascii_case(&backend.to_string()));
        let provider = Provider::named(responses.map_or(provider, |_| OPENAI))?;
        let (model, thinking) = match rest.rsplit_once(':').map(|(m, l)| (m, Thinking::named(l))) {
            Some((model, Some(level))) => (model, Some(level)),
            _ => (rest, None),
        };
        let settings = Settings {
            backend: responses.unwrap_or(provider.backend),
            provider: Some(provider.name.to_owned()),
            model: Some(model.to_owned()),
            thinking,
            ..Settings::default()
        };
        Some(Self::new(text, settings))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parts(text: &str) -> Option<(String, Option<Thinking>)> {
        let settings = Config::from_shorthand(text)?.settings;
        Some((settings.model?, settings.thinking))
    }

    #[test]
    fn only_a_level_is_split_from_the_model() {
        assert_eq!(parts("openai/gpt-5.2:high"), Some(("gpt-5.2".into(), Some(Thinking::High))));
        assert_eq!(parts("ollama/qwen3:8b"), Some(("qwen3:8b".into(), None)));
        assert_eq!(parts("ollama/qwen3:8b:off"), Some(("qwen3:8b".into(), Some(Thinking::Off))));
        assert_eq!(parts("openrouter/a/b"), Some(("a/b".into(), None)));
        assert_eq!(parts("configs/mine"), None);
    }
}
