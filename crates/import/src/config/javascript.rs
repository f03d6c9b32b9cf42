//! Values as JavaScript prints them, which is how they reach promptfoo's prompts and assertions.

use serde_json::Value;

/// `None` for an object, of which JavaScript prints nothing but `[object Object]`.
pub(super) fn printed(value: &Value) -> Option<String> {
    Some(match value {
        Value::Number(number) if number.is_f64() => number.as_f64()?.to_string(),
        Value::Array(items) => items.iter().map(printed).collect::<Option<Vec<_>>>()?.join(","),
        Value::Object(_) => return None,
        scalar => crate::json::text_of(scalar),
    })
}

/// As `JSON.stringify` gives it.
pub(super) fn dumped(value: &minijinja::Value) -> String {
    serde_json::to_string(value).ok().filter(|_| !value.is_undefined()).unwrap_or_default()
}
