//! Profiles of known servers.

use std::fmt;

use reqwest::Url;
use serde::Serialize;

use crate::Queueing;

/// One of the APIs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Dialect {
    Openai,
    OpenaiResponses,
    Anthropic,
    Gemini,
}

impl fmt::Display for Dialect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// How a Chat server wants the thinking level.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Switch {
    /// `reasoning_effort`.
    Effort,
    /// `reasoning_effort`, and `enable_thinking` for the chat template, which is what acts.
    Template,
    /// `thinking.type`, and `reasoning_effort` when that is on.
    Type,
    /// `reasoning.effort`.
    Nested,
}

/// What is known of a server.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Provider {
    pub name: &'static str,
    pub alias: Option<&'static str>,
    /// The API that the shorthand uses.
    pub dialect: Dialect,
    pub base_url: &'static str,
    /// The usual names of its key, which is only ever sent to `base_url`'s host.
    pub key_envs: &'static [&'static str],
    /// Its `owned_by` in the model list, by which it is known at any address.
    pub owner: Option<&'static str>,
    pub cap_field: &'static str,
    pub switch: Switch,
    /// Whether reasoning always comes back as text, so that its absence is evidence.
    pub shows_reasoning: bool,
    /// Why its Responses API cannot be used.
    pub faulty_responses: Option<&'static str>,
}

/// A compatible server of which nothing more is known.
pub(super) const UNKNOWN: Provider = Provider {
    name: "unknown",
    alias: None,
    dialect: Dialect::Openai,
    base_url: "",
    key_envs: &[],
    owner: None,
    cap_field: "max_tokens",
    switch: Switch::Effort,
    shows_reasoning: false,
    faulty_responses: None,
};

pub(super) const NEW_CAP_FIELD: &str = "max_completion_tokens";

pub(crate) const OPENAI: &str = "openai";
const ANTHROPIC: &str = "anthropic";
const GEMINI: &str = "gemini";
pub(super) const OPENROUTER: &str = "openrouter";
pub(super) const OLLAMA: &str = "ollama";
pub(super) const VLLM: &str = "vllm";
pub(super) const LLAMA_CPP: &str = "llama.cpp";

pub(super) const PROVIDERS: &[Provider] = &[
    Provider {
        name: OPENAI,
        base_url: "https://api.openai.com/v1",
        key_envs: &["OPENAI_API_KEY"],
        cap_field: NEW_CAP_FIELD,
        ..UNKNOWN
    },
    Provider {
        name: ANTHROPIC,
        dialect: Dialect::Anthropic,
        base_url: "https://api.anthropic.com/v1",
        key_envs: &["ANTHROPIC_API_KEY"],
        ..UNKNOWN
    },
    Provider {
        name: GEMINI,
        alias: Some("google"),
        dialect: Dialect::Gemini,
        base_url: "https://generativelanguage.googleapis.com",
        key_envs: &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
        ..UNKNOWN
    },
    Provider {
        name: OPENROUTER,
        base_url: "https://openrouter.ai/api/v1",
        key_envs: &["OPENROUTER_API_KEY"],
        switch: Switch::Nested,
        ..UNKNOWN
    },
    Provider {
        name: "deepseek",
        base_url: "https://api.deepseek.com/v1",
        key_envs: &["DEEPSEEK_API_KEY"],
        owner: Some("deepseek"),
        switch: Switch::Type,
        shows_reasoning: true,
        ..UNKNOWN
    },
    Provider {
        name: OLLAMA,
        base_url: "http://127.0.0.1:11434/v1",
        owner: Some("library"),
        shows_reasoning: true,
        faulty_responses: Some(
            "Ollama's Responses API calls every reply complete, and copies the level from the request",
        ),
        ..UNKNOWN
    },
    Provider {
        name: VLLM,
        base_url: "http://127.0.0.1:8000/v1",
        owner: Some("vllm"),
        switch: Switch::Template,
        shows_reasoning: true,
        ..UNKNOWN
    },
    Provider {
        name: LLAMA_CPP,
        alias: Some("llamacpp"),
        base_url: "http://127.0.0.1:8080/v1",
        owner: Some("llamacpp"),
        switch: Switch::Template,
        shows_reasoning: true,
        ..UNKNOWN
    },
];

impl Provider {
    /// The profile with this name. Letter case and hyphens do not matter.
    pub(crate) fn named(name: &str) -> Option<&'static Self> {
        let name = name.replace('-', "").to_ascii_lowercase();
        PROVIDERS.iter().find(|provider| provider.name == name || provider.alias == Some(&name))
    }

    /// The hosted service at this address.
    pub(super) fn hosted_at(url: &Url) -> Option<&'static Self> {
        PROVIDERS.iter().find(|provider| {
            provider.is_hosted()
                && Url::parse(provider.base_url).is_ok_and(|own| own.origin() == url.origin())
        })
    }

    /// Whether this is a service that charges, not a server of the user's own.
    pub(super) fn is_hosted(&self) -> bool {
        !self.key_envs.is_empty()
    }

    pub(super) fn queueing(&self) -> Queueing {
        match self.name {
            _ if self.is_hosted() => Queueing::Never,
            OLLAMA | LLAMA_CPP => Queueing::Visibly,
            _ => Queueing::Unknown,
        }
    }

    /// Whether this is the vendor that defines the API, whose replies mean what the API says.
    pub(super) fn is_first_party(&self, dialect: Dialect) -> bool {
        self.name
            == match dialect {
                Dialect::Anthropic => ANTHROPIC,
                Dialect::Gemini => GEMINI,
                _ => OPENAI,
            }
    }
}
