//! The keys of a config.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use pi_eval_core::Tool;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Thinking;
use crate::price::Price;

/// What produces a config's replies.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum BackendKind {
    /// OpenAI's Chat Completions API, on any compatible server.
    #[default]
    Openai,
    /// OpenAI's Responses API.
    OpenaiResponses,
    /// Anthropic's Messages API.
    Anthropic,
    /// Google's Gemini API.
    Gemini,
    /// The pi coding agent.
    Pi,
    /// Claude Code.
    ClaudeCode,
    /// The Codex CLI.
    Codex,
    /// The Gemini CLI.
    GeminiCli,
    /// A program that reads a prompt and writes a reply.
    Command,
    /// An application that takes and returns JSON over HTTP.
    Http,
    /// A debate among other configs, whose reply is its final answer.
    Debate,
    /// Replies that were saved earlier.
    Recorded,
}

impl fmt::Display for BackendKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// An entry of `tools`.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a tool's name, or a table with `name` and `parameters`")]
pub enum ToolSetting {
    /// A tool that an agent runtime already has.
    Name(String),
    /// A tool that is described to an API.
    #[schemars(with = "Map<String, Value>")]
    Definition(Tool),
}

/// How a `command` is spoken to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Protocol {
    /// The prompt goes in and the reply comes out, as plain text.
    Text,
    /// One JSON request goes in, and one JSON reply comes out.
    Json,
}

/// Where an `http` application's response holds the reply.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "the path to the reply's text, or a table of paths")]
pub enum ReplyPaths {
    /// The path to the text.
    Text(String),
    /// The path to `text`, and to each other field that the application reports.
    Fields(BTreeMap<String, String>),
}

/// A config: the model, and all else that shapes its replies.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// What produces the replies.
    pub backend: BackendKind,
    /// The profile of a known server, which supplies its address, its key's name and its quirks.
    pub provider: Option<String>,
    /// The model to ask for. Every reply must come from it.
    pub model: Option<String>,
    /// Other names under which the server may report this model.
    pub served_as: Option<Vec<String>>,
    /// The API's address, such as `http://127.0.0.1:8080/v1`.
    pub base_url: Option<String>,
    /// The environment variable that holds the API key.
    pub api_key_env: Option<String>,
    /// The thinking level. Unset leaves it to the server.
    pub thinking: Option<Thinking>,
    /// A system prompt, placed before the task's own.
    pub system: Option<String>,
    /// Text to wrap each prompt in; `{prompt}` marks its place.
    pub template: Option<String>,
    /// The sampling temperature.
    pub temperature: Option<f64>,
    /// The sampling seed of the first repetition. Each later one adds 1.
    pub seed: Option<i64>,
    /// The most output tokens for one reply, reasoning included.
    pub max_tokens: Option<u32>,
    /// Tools that the model may call: definitions for an API, names for an agent runtime.
    pub tools: Option<Vec<ToolSetting>>,
    /// The service tier to ask an API for.
    pub service_tier: Option<String>,
    /// Tokens to think with, for a model that takes a budget in place of a level.
    pub thinking_budget: Option<u32>,
    /// The one upstream provider that a gateway may use.
    pub upstream: Option<String>,
    /// What this model supports, in place of the built-in table's entry.
    pub supports: Option<crate::backend::api::Supports>,
    /// More fields for the body of each API request, sent as they are.
    pub extra_body: Option<Map<String, Value>>,
    /// USD per million tokens.
    pub price: Option<Price>,
    /// Run even if the model, thinking level or tools cannot be verified. Reports then say so.
    pub allow_unverified: Option<bool>,
    /// Seconds that one call may take in all.
    pub timeout: Option<f64>,
    /// Seconds that a server may stay silent during a call.
    pub idle_timeout: Option<f64>,
    /// The program to run and its arguments.
    pub command: Option<Vec<String>>,
    /// How a `command` is spoken to. The default is `text`.
    pub protocol: Option<Protocol>,
    /// The address that an `http` back end posts to.
    pub url: Option<String>,
    /// The JSON body to post, with placeholders such as `{prompt}`.
    pub request: Option<Value>,
    /// Headers to send. `${NAME}` stands for an environment variable.
    pub headers: Option<BTreeMap<String, String>>,
    /// Where the response holds the reply, such as `choices[0].text`.
    pub reply: Option<ReplyPaths>,
    /// Skills for pi to load: files or folders.
    pub skills: Option<Vec<PathBuf>>,
    /// Extensions for pi to load: files or folders.
    pub extensions: Option<Vec<PathBuf>>,
    /// Files and folders that shape the replies. Stored replies are reused while these are unchanged.
    pub inputs: Option<Vec<PathBuf>>,
    /// More files and folders that the agent may read on a workspace task.
    pub readable: Option<Vec<PathBuf>>,
    /// The names of more environment variables that the agent gets on a workspace task.
    pub pass_env: Option<Vec<String>>,
    /// The config that reviews this agent's work on workspace tasks, in a review loop.
    pub reviewer: Option<String>,
    /// That loop's settings, in place of the project's `[review]`.
    pub review: Option<super::ReviewSettings>,
    /// The configs that take part in a debate. The first gives the final answer.
    pub speakers: Option<Vec<String>>,
    /// A debate's style: a built-in one's name, or a file.
    pub style: Option<String>,
    /// The most rounds of a debate.
    pub rounds: Option<usize>,
    /// The speakers' personas, in their order: built-in names, or files.
    pub personas: Option<Vec<String>>,
    /// Texts that the speakers must quote.
    pub sources: Option<Vec<PathBuf>>,
    /// Files of recorded replies, one for each repetition.
    pub answers: Option<Vec<PathBuf>>,
}

impl Settings {
    /// The JSON Schema of a config file.
    pub fn schema() -> Value {
        schemars::schema_for!(Self).to_value()
    }

    /// Every key with its value, null where it is unset.
    pub(crate) fn entries(&self) -> Map<String, Value> {
        match serde_json::to_value(self) {
            Ok(Value::Object(entries)) => entries,
            _ => Map::new(),
        }
    }
}
