//! JSON as Python and JavaScript write it.

use std::borrow::Cow;

use pi_eval_core::{Diagnostic, patterns};
use regex::{Captures, Regex};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::problem::problem;

pub(crate) const DAMAGED: &str = "check that the file is whole, and is as its tool wrote it";

patterns! {
    TOKEN: Regex = r#""(?:[^"\\]|\\.)*"|NaN|-?Infinity"#;
    ESCAPE: Regex = r"\\u[dD][89abAB]..\\u[dD][c-fC-F]..|(\\u[dD][89a-fA-F]..)|\\.";
}

pub(crate) fn parse<T: DeserializeOwned>(text: &str) -> Result<T, Diagnostic> {
    serde_json::from_str(text)
        .or_else(|_| serde_json::from_str(&standard(text)))
        .map_err(|error| problem(&error, DAMAGED).at(error.line()))
}

/// The text with `null` for Python's `NaN` and `Infinity`, and U+FFFD for half a surrogate pair,
/// which JavaScript writes when it cuts a string inside an emoji.
fn standard(text: &str) -> Cow<'_, str> {
    let escape = |found: &Captures| found.get(1).map_or(&found[0], |_| "\\ufffd").to_owned();
    TOKEN.replace_all(text, |token: &Captures| match token[0].starts_with('"') {
        true => ESCAPE.replace_all(&token[0], escape).into_owned(),
        false => "null".to_owned(),
    })
}

/// A string as it is, nothing for null, and any other value as JSON.
pub(crate) fn text_of(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

/// Identifies a value, whatever the order of its keys.
pub(crate) fn digest(mut value: Value) -> blake3::Hash {
    value.sort_all_objects();
    blake3::hash(value.to_string().as_bytes())
}

/// A list's items, nothing for null, and any other value alone.
pub(crate) fn items(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        Value::Null => &[],
        single => std::slice::from_ref(single),
    }
}
