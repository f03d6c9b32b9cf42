//! The turns of a conversation, and its tools.

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

/// One turn of a conversation.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Message {
    /// Who speaks.
    pub role: Role,
    /// What they say.
    pub content: String,
}

/// Who speaks in a [`Message`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// The person.
    User,
    /// The model.
    Assistant,
}

impl Role {
    /// `user` or `assistant`.
    pub fn as_str(self) -> &'static str {
        match self {
            Role::User => "user",
            Role::Assistant => "assistant",
        }
    }
}

/// A function that the model may call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tool {
    /// Its name.
    pub name: String,
    /// What it does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// The JSON Schema of its arguments.
    #[serde(default = "Tool::no_parameters")]
    pub parameters: Value,
}

impl Tool {
    /// The schema of a tool that takes no arguments.
    pub fn no_parameters() -> Value {
        serde_json::json!({"properties": {}, "type": "object"})
    }
}

/// One call of a tool.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    /// The tool's name.
    #[serde(alias = "tool")]
    pub name: String,
    /// Its arguments.
    #[serde(default, alias = "args", alias = "input", skip_serializing_if = "Value::is_null")]
    pub arguments: Value,
    /// Why the call failed, if it did.
    #[serde(default, deserialize_with = "failure", skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

/// Suites mark a failed call with a message or with `true`.
fn failure<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    Ok(match Value::deserialize(deserializer)? {
        Value::Null | Value::Bool(false) => None,
        Value::String(message) => {
            Some(message).filter(|message| !matches!(message.as_str(), "" | "false"))
        }
        other => Some(other.to_string()),
    })
}
