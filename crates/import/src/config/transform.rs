//! The one `transform` that is understood without running it: a field of the reply's JSON.

use pi_eval_core::patterns;
use regex::Regex;
use serde_json::{Value, json};

patterns! {
    FIELD: Regex = r"^\s*(?:return\s+)?JSON\.parse\(output\)((?:\.[A-Za-z_][A-Za-z0-9_]*)+);?\s*$";
}

/// The path in code such as `JSON.parse(output).city.name`.
pub(super) fn field(code: &Value) -> Option<Vec<String>> {
    let path = FIELD.captures(code.as_str()?)?.get(1)?.as_str();
    (!path.ends_with(".length")).then(|| path.split('.').skip(1).map(str::to_owned).collect())
}

/// The schema of JSON whose field at `path` equals this value. promptfoo compares them as text.
pub(super) fn equal_at(path: &[String], value: &Value) -> Value {
    let other = match value {
        Value::String(text) => serde_json::from_str(text).ok().filter(|it: &Value| !it.is_string()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string().into()),
        _ => None,
    };
    let field = json!({"enum": Value::from_iter([value.clone()].into_iter().chain(other))});
    path.iter().rfold(
        field,
        |inner, key| json!({"type": "object", "required": [key], "properties": {key: inner}}),
    )
}
