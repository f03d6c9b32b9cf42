//! Profiles of known servers.

use crate::config::BackendKind;

/// How a Chat server wants the thinking level.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Switch {
    /// `reasoning_effort`.
    Effort,
    /// `reasoning_effort`, and `enable_thinking` for the chat template, which is what acts.
    Template,
}

/// What is known of a server.
#[derive(Debug)]
pub(crate) struct Provider {
    pub name: &'static str,
    /// The API that the shorthand uses.
    pub backend: BackendKind,
    pub base_url: &'static str,
    /// The usual name of its key, which is only ever sent to `base_url`'s host.
    pub key_env: Option<&'static str>,
    /// Its `owned_by` in the model list, for a server that users host themselves.
    pub owner: Option<&'static str>,
    pub cap_field: &'static str,
    pub switch: Switch,
    /// Whether reasoning always comes back as text, so that its absence is evidence.
    pub shows_reasoning: bool,
}

/// A compatible server of which nothing more is known.
pub(super) const UNKNOWN: Provider = Provider {
    name: "unknown",
    backend: BackendKind::Openai,
    base_url: "",
    key_env: None,
    owner: None,
    cap_field: "max_tokens",
    switch: Switch::Effort,
    shows_reasoning: false,
};

pub(super) const LLAMA_CPP: &str = "llama.cpp";

pub(super) const PROVIDERS: &[Provider] = &[
    Provider {
        name: "openai",
        base_url: "https://api.openai.com/v1",
        key_env: Some("OPENAI_API_KEY"),
        cap_field: "max_completion_tokens",
        ..UNKNOWN
    },
    Provider {
        name: "openrouter",
        base_url: "https://openrouter.ai/api/v1",
        key_env: Some("OPENROUTER_API_KEY"),
        ..UNKNOWN
    },
    Provider {
        name: "ollama",
        base_url: "http://127.0.0.1:11434/v1",
        shows_reasoning: true,
        ..UNKNOWN
    },
    Provider {
        name: "vllm",
        base_url: "http://127.0.0.1:8000/v1",
        owner: Some("vllm"),
        switch: Switch::Template,
        shows_reasoning: true,
        ..UNKNOWN
    },
    Provider {
        name: LLAMA_CPP,
        base_url: "http://127.0.0.1:8080/v1",
        owner: Some("llamacpp"),
        switch: Switch::Template,
        shows_reasoning: true,
        ..UNKNOWN
    },
];

impl Provider {
    pub(crate) fn named(name: &str) -> Option<&'static Self> {
        PROVIDERS.iter().find(|provider| provider.name.eq_ignore_ascii_case(name))
    }
}
