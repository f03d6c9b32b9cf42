//! The list of back ends, and how a config becomes one.

use std::path::PathBuf;

use pi_eval_config::AnySettings;
use pi_eval_config::identity::{counts_by_its_effect, entries};
use pi_eval_config::keys::{Claims, ProgramSettings, Prompting, Sampling};
use pi_eval_core::evidence::Resolved;
use pi_eval_core::{Error, Thinking};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Backend;
use crate::agent::{
    self, ClaudeCode, ClaudeCodeSettings, Codex, CodexSettings, GeminiCli, GeminiCliSettings, Pi,
    PiSettings,
};
use crate::api::{self, Api, ApiBackend, ApiSettings, Dialect, Provider};
use crate::app::{self, Command, CommandSettings, Http, HttpSettings};

/// Named settings, and where they were written.
pub type Config = pi_eval_config::Config<Settings>;
/// What a project file declares.
pub type Project = pi_eval_config::Project<Settings>;

/// A config: the back end, and all that shapes its replies.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "backend", rename_all = "kebab-case")]
#[schemars(transform = close_variants)]
pub enum Settings {
    /// OpenAI's Chat Completions API, on any compatible server.
    Openai(ApiSettings),
    /// OpenAI's Responses API.
    OpenaiResponses(ApiSettings),
    /// Anthropic's Messages API.
    Anthropic(ApiSettings),
    /// Google's Gemini API.
    Gemini(ApiSettings),
    /// The pi coding agent.
    Pi(PiSettings),
    /// Claude Code.
    ClaudeCode(ClaudeCodeSettings),
    /// The Codex CLI.
    Codex(CodexSettings),
    /// The Gemini CLI.
    GeminiCli(GeminiCliSettings),
    /// A program that reads a prompt and writes a reply.
    Command(CommandSettings),
    /// An application that takes and returns JSON over HTTP.
    Http(HttpSettings),
    /// A debate among other configs, whose reply is its final answer.
    Debate(DebateSettings),
    /// Replies that were saved earlier.
    Recorded(RecordedSettings),
    /// A [`Backend`] of your own, which no file can name.
    #[serde(skip_deserializing)]
    Custom(CustomSettings),
}

/// A debate among other configs.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct DebateSettings {
    /// The configs that take part in a debate. With no moderator, the first gives the final answer.
    pub speakers: Option<Vec<String>>,
    /// A config that steers a debate between rounds, and gives the final answer.
    pub moderator: Option<String>,
    /// A debate's style: a built-in one's name, or a file.
    pub style: Option<String>,
    /// The most rounds of a debate.
    pub rounds: Option<usize>,
    /// The speakers' personas, in their order: built-in names, or files.
    pub personas: Option<Vec<String>>,
    /// Texts that the speakers must quote.
    pub sources: Option<Vec<PathBuf>>,
}

/// Replies that were saved earlier.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct RecordedSettings {
    /// What is said to run.
    #[serde(flatten)]
    pub claims: Claims,
    /// Files of recorded replies, one for each repetition.
    #[schemars(transform = counts_by_its_effect)]
    pub answers: Option<Vec<PathBuf>>,
}

/// What the runner does for a back end of your own.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct CustomSettings {
    /// What is said to run.
    #[serde(flatten)]
    pub claims: Claims,
    /// What is added to each task.
    #[serde(flatten)]
    pub prompting: Prompting,
}

impl Default for Settings {
    fn default() -> Self {
        Self::Custom(CustomSettings::default())
    }
}

impl Settings {
    /// The JSON Schema of a config file.
    pub fn schema() -> Value {
        let mut schema = schemars::schema_for!(Self).to_value();
        pi_eval_config::allow_shorthands(&mut schema);
        schema
    }

    /// Whether it is one of the model APIs.
    pub fn is_an_api(&self) -> bool {
        matches!(
            self,
            Self::Openai(_) | Self::OpenaiResponses(_) | Self::Anthropic(_) | Self::Gemini(_)
        )
    }

    /// Whether it is one of the agent CLIs.
    pub fn is_an_agent(&self) -> bool {
        matches!(self, Self::Pi(_) | Self::ClaudeCode(_) | Self::Codex(_) | Self::GeminiCli(_))
    }

    /// What it says runs. A debate leaves that to its speakers.
    pub fn claims(&self) -> Claims {
        self.clone().claims_mut().map(std::mem::take).unwrap_or_default()
    }

    /// The same, to change.
    pub fn claims_mut(&mut self) -> Option<&mut Claims> {
        self.groups().0
    }

    /// What it adds to each task.
    pub fn prompting(&self) -> Prompting {
        self.clone().groups().1.map(std::mem::take).unwrap_or_default()
    }

    /// Whether it words its own prompts, as recordings and debates do not.
    pub fn takes_a_template(&self) -> bool {
        self.clone().groups().1.is_some()
    }

    /// The program that answers, if one does.
    pub fn program_mut(&mut self) -> Option<&mut ProgramSettings> {
        self.groups().2
    }

    fn groups(
        &mut self,
    ) -> (Option<&mut Claims>, Option<&mut Prompting>, Option<&mut ProgramSettings>) {
        match self {
            Self::Openai(it)
            | Self::OpenaiResponses(it)
            | Self::Anthropic(it)
            | Self::Gemini(it) => (Some(&mut it.claims), Some(&mut it.prompting), None),
            Self::Pi(PiSettings { agent: it, .. })
            | Self::ClaudeCode(ClaudeCodeSettings { agent: it, .. })
            | Self::Codex(CodexSettings { agent: it, .. })
            | Self::GeminiCli(GeminiCliSettings { agent: it, .. }) => {
                (Some(&mut it.claims), Some(&mut it.prompting), Some(&mut it.program))
            }
            Self::Command(it) => {
                (Some(&mut it.claims), Some(&mut it.prompting), Some(&mut it.program))
            }
            Self::Http(it) => (Some(&mut it.claims), Some(&mut it.prompting), None),
            Self::Custom(it) => (Some(&mut it.claims), Some(&mut it.prompting), None),
            Self::Recorded(it) => (Some(&mut it.claims), None, None),
            Self::Debate(_) => (None, None, None),
        }
    }
}

impl AnySettings for Settings {
    fn from_table(table: toml::de::Deserializer) -> Result<Self, toml::de::Error> {
        Self::deserialize(table)
    }

    fn keys() -> Vec<(String, Vec<String>)> {
        pi_eval_config::keys_by_backend::<Self>()
    }

    /// A suffix that is no thinking level stays part of the model, as in `ollama/qwen3:8b`.
    fn from_shorthand(text: &str) -> Option<Self> {
        let (name, rest) = text.split_once('/')?;
        let is_responses = name.eq_ignore_ascii_case(&Dialect::OpenaiResponses.to_string());
        let provider = Provider::named(if is_responses { api::OPENAI } else { name })?;
        let (model, thinking) = match rest.rsplit_once(':').map(|(m, l)| (m, Thinking::named(l))) {
            Some((model, Some(level))) => (model, Some(level)),
            _ => (rest, None),
        };
        let settings = ApiSettings {
            claims: Claims { model: Some(model.to_owned()), thinking, ..Claims::default() },
            provider: Some(provider.name.to_owned()),
            ..ApiSettings::default()
        };
        Some(match provider.dialect {
            Dialect::Anthropic => Self::Anthropic(settings),
            Dialect::Gemini => Self::Gemini(settings),
            _ if is_responses => Self::OpenaiResponses(settings),
            _ => Self::Openai(settings),
        })
    }
}

/// Builds the back end that a live config names.
pub fn build(config: &Config) -> Result<Box<dyn Backend>, Error> {
    reject_foreign_keys(config)?;
    if let Some(config) = as_api(config) {
        return Ok(Box::new(ApiBackend::new(&config)?));
    }
    let unusable = |message, remedy| Err(config.invalid("backend", message, remedy));
    match config.settings.clone() {
        Settings::Pi(own) => agent::build::<Pi>(&config.with(own)),
        Settings::ClaudeCode(own) => agent::build::<ClaudeCode>(&config.with(own)),
        Settings::Codex(own) => agent::build::<Codex>(&config.with(own)),
        Settings::GeminiCli(own) => agent::build::<GeminiCli>(&config.with(own)),
        Settings::Command(own) => Ok(Box::new(Command::new(&config.with(own))?)),
        Settings::Http(own) => Ok(Box::new(Http::new(&config.with(own))?)),
        Settings::Debate(_) => {
            unusable("a debate cannot be used here", "name a config that calls one model")
        }
        Settings::Recorded(_) => {
            unusable("recorded replies cannot be called", "name a config that calls a model")
        }
        _ => unusable("this config names no back end", "pass your own along with it"),
    }
}

/// Rejects each key that was written although the config's back end would ignore it.
pub fn reject_foreign_keys(config: &Config) -> Result<(), Error> {
    let Some((key, value)) = config.foreign_keys().iter().next() else { return Ok(()) };
    let would_shape = [entries(&Prompting::default()), entries(&Sampling::default())];
    Err(match config.settings {
        Settings::Debate(_) if entries(&Claims::default()).contains_key(key) => {
            let message = format!("a debate has no `{key}` of its own");
            config.invalid(key, message, "set it in each speaker's config")
        }
        _ if would_shape.iter().any(|group| group.contains_key(key)) => {
            config.unsendable(key, value)
        }
        _ => config.unused(key),
    })
}

/// The hosted service whose list prices apply to this config, and the tier that it is asked for. A
/// server of the user's own has none, whatever its model is called.
pub fn billing(config: &Config) -> Option<(&'static str, String)> {
    api::billing(&as_api(config)?)
}

/// The settings that say what answers, as they are stored. Nothing is started to learn them.
pub fn destination(config: &Config) -> Resolved {
    let written = entries(&config.settings).into_iter().filter(|(_, value)| !value.is_null());
    let mut stored: Resolved =
        written.filter(|(key, _)| ["backend", "model", "command"].contains(&&**key)).collect();
    let address = match &config.settings {
        Settings::Http(own) => own.address().map(|url| ("url", url)),
        _ => as_api(config).and_then(|it| api::address(&it)).map(|url| ("base_url", url)),
    };
    stored.extend(address.map(|(key, url)| (key.to_owned(), url.into())));
    stored
}

/// The body that an `http` config posts, with its placeholders.
pub fn request_body(config: &Config) -> Result<Option<Value>, Error> {
    match &config.settings {
        Settings::Http(own) => app::request_body(&config.with(own.clone())).map(Some),
        _ => Ok(None),
    }
}

pub(crate) fn as_api(config: &Config) -> Option<pi_eval_config::Config<Api>> {
    let (dialect, own) = match &config.settings {
        Settings::Openai(own) => (Dialect::Openai, own),
        Settings::OpenaiResponses(own) => (Dialect::OpenaiResponses, own),
        Settings::Anthropic(own) => (Dialect::Anthropic, own),
        Settings::Gemini(own) => (Dialect::Gemini, own),
        _ => return None,
    };
    Some(config.with(Api { dialect, own: own.clone() }))
}

/// Lets an editor flag a key that the back end does not take.
fn close_variants(schema: &mut schemars::Schema) {
    for variant in schema.get_mut("oneOf").and_then(Value::as_array_mut).into_iter().flatten() {
        variant["unevaluatedProperties"] = false.into();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parts(text: &str) -> Option<(String, Option<Thinking>)> {
        let settings = Config::from_shorthand(text)?.settings.claims();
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
