//! Groups of keys that several back ends take.

use std::path::PathBuf;

use pi_eval_core::{Thinking, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::identity::{counts_by_its_effect, shapes_no_reply};
use crate::{Price, ReviewSettings};

/// What a config says runs, and what that costs.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Claims {
    /// The model to ask for. Every reply must come from it.
    pub model: Option<String>,
    /// Other names under which the server may report this model.
    #[schemars(transform = shapes_no_reply)]
    pub served_as: Option<Vec<String>>,
    /// `off`, `minimal`, `low`, `medium`, `high`, `xhigh` or `max`. Unset leaves it to the server.
    pub thinking: Option<Thinking>,
    /// Tools that the model may call: definitions for an API, names for an agent runtime.
    #[schemars(transform = counts_by_its_effect)]
    pub tools: Option<Vec<ToolSetting>>,
    /// USD per million tokens.
    #[schemars(transform = shapes_no_reply)]
    pub price: Option<Price>,
    /// Run even if the model, thinking level or tools cannot be verified. Reports then say so.
    #[schemars(transform = shapes_no_reply)]
    pub allow_unverified: Option<bool>,
}

/// What a config adds to each task.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Prompting {
    /// A system prompt, placed before the task's own.
    #[schemars(transform = counts_by_its_effect)]
    pub system: Option<String>,
    /// Text to wrap each prompt in. `{prompt}` marks its place, and `{column}` is a table's column or a
    /// key of `meta`. With `{{prompt}}`, single braces stay as text.
    #[schemars(transform = counts_by_its_effect)]
    pub template: Option<String>,
    /// Solved tasks to show before each one: `{ from = "dev.jsonl", n = 5 }`.
    #[schemars(transform = counts_by_its_effect)]
    pub examples: Option<Examples>,
}

/// Where few-shot examples come from.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Examples {
    /// A suite, of which the first tasks are taken.
    pub from: PathBuf,
    /// How many to show.
    pub n: usize,
}

/// How replies are drawn.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Sampling {
    /// The sampling temperature.
    pub temperature: Option<f64>,
    /// The sampling seed of the first repetition. Each later one adds 1, since one seed would hide the noise.
    pub seed: Option<i64>,
    /// The most output tokens for one reply, reasoning included.
    pub max_tokens: Option<u32>,
}

/// A program that answers, and what it may use.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ProgramSettings {
    /// The program to run and its arguments.
    pub command: Option<Vec<String>>,
    /// The environment variable that holds the API key.
    #[schemars(transform = shapes_no_reply)]
    pub api_key_env: Option<String>,
    /// Files and folders that shape the replies. Stored replies are reused while these are unchanged.
    pub inputs: Option<Vec<PathBuf>>,
    /// Seconds that one call may take in all.
    #[schemars(transform = shapes_no_reply)]
    pub timeout: Option<f64>,
    /// More files and folders that the agent may read on a workspace task.
    #[schemars(transform = counts_by_its_effect)]
    pub readable: Option<Vec<PathBuf>>,
    /// The names of more environment variables that the agent gets on a workspace task.
    #[schemars(transform = counts_by_its_effect)]
    pub pass_env: Option<Vec<String>>,
    /// The config that reviews this agent's work on workspace tasks, in a review loop.
    #[schemars(transform = counts_by_its_effect)]
    pub reviewer: Option<String>,
    /// That loop's settings, in place of the project's `[review]`.
    #[schemars(transform = counts_by_its_effect)]
    pub review: Option<ReviewSettings>,
}

/// An entry of `tools`.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "a tool's name, or a table with only `name`, `description` and `parameters`; a `result` or a `command` belongs in a suite's `tools`"
)]
pub enum ToolSetting {
    /// A tool that an agent runtime already has.
    Name(String),
    /// A tool that is described to an API.
    #[schemars(with = "Map<String, Value>")]
    Definition(Tool),
}
