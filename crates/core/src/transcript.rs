//! What happened between the prompt and the reply, in no provider's own form.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Usage;

/// One step after the prompt.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "role", rename_all = "lowercase")]
pub enum Turn {
    /// One call of the model.
    Assistant {
        /// What it said.
        #[serde(default, skip_serializing_if = "String::is_empty")]
        text: String,
        /// The tools that it asked for.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        calls: Vec<ToolUse>,
        /// The tokens of this call alone.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        usage: Option<Usage>,
    },
    /// What a tool returned.
    Tool(ToolResult),
    /// What the user said next.
    User {
        /// Their words.
        text: String,
    },
}

/// A model's request to run a tool.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ToolUse {
    /// Ties it to its [`ToolResult`]. Empty where the provider gives none: results then come in order.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub id: String,
    /// The tool's name.
    pub name: String,
    /// Its arguments.
    #[serde(skip_serializing_if = "Value::is_null")]
    pub arguments: Value,
}

/// The answer to a [`ToolUse`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ToolResult {
    /// The id of the request.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub id: String,
    /// The tool's name.
    pub name: String,
    /// What the model was told.
    pub text: String,
    /// Whether the tool failed.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_error: bool,
}

/// A piece of a source that an application retrieved.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Passage {
    /// What the application calls it or its source: an id, a path, an address or a title.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub names: Vec<String>,
    /// Its words.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub text: String,
}
