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

/// What a conversation needs of a reply to go on from it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Spoken {
    /// The calls that await a result.
    pub calls: Vec<ToolUse>,
    /// The turn in its API's own form, signed thoughts included, to be sent back as it is.
    pub native: Vec<Value>,
}

/// A piece of a source that an application retrieved.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Value")]
pub struct Passage {
    /// What the application calls it or its source: an id, a path, an address or a title.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub names: Vec<String>,
    /// Its words.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub text: String,
}

impl Passage {
    /// One with no name.
    pub fn saying(text: &str) -> Self {
        Self { names: Vec::new(), text: text.to_owned() }
    }
}

/// Text, or an object as retrieval libraries write it.
impl TryFrom<Value> for Passage {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        const TEXTS: &str = "text content page_content pageContent chunk snippet passage document";
        const NAMES: &str = "names id doc_id document_id source url uri path file file_path file_name filename title name";
        let spelled = |value: &Value| match value {
            Value::String(text) => Some(text.clone()).filter(|text| !text.is_empty()),
            Value::Number(number) => Some(number.to_string()),
            _ => None,
        };
        if value.is_string() || value.is_number() {
            return Ok(Self::saying(&spelled(&value).unwrap_or_default()));
        }
        let places = [&value, &value["metadata"], &value["meta"]];
        let under = |keys: &'static str| {
            let found = places.into_iter().flat_map(|it| keys.split(' ').map(move |key| &it[key]));
            found.flat_map(|it| it.as_array().map_or(std::slice::from_ref(it), Vec::as_slice))
        };
        let names = Vec::from_iter(under(NAMES).filter_map(spelled));
        let text = under(TEXTS).find_map(spelled).unwrap_or_default();
        let is_blank = value.as_object().is_some_and(|it| it.is_empty() || it.contains_key("text"));
        match names.is_empty() && text.is_empty() && !is_blank {
            true => Err("a passage must be text, or an object with `text` or `id`"),
            false => Ok(Self { names, text }),
        }
    }
}
