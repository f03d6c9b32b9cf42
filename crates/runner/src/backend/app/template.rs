//! A JSON body with placeholders. It is filled as data, so no prompt can change its shape.

use serde_json::{Map, Value};

/// A value for each placeholder, by name.
pub(super) type Values = Map<String, Value>;

/// A string that is one placeholder becomes that value, with its type, and its field is left out
/// if the value is null. Inside a longer string, a placeholder becomes text.
pub(super) fn fill(template: &Value, values: &Values) -> Value {
    let field = |(name, item): (&String, &Value)| {
        let filled = fill(item, values);
        (item.is_null() || !filled.is_null()).then(|| (name.clone(), filled))
    };
    match template {
        Value::String(text) => match placeholder(text, values) {
            Some((value, "")) => value.clone(),
            _ => fill_text(text, values).into(),
        },
        Value::Array(items) => items.iter().map(|item| fill(item, values)).collect(),
        Value::Object(fields) => Value::Object(fields.iter().filter_map(field).collect()),
        other => other.clone(),
    }
}

/// Whether the template has a place for this value.
pub(super) fn mentions(template: &Value, name: &str) -> bool {
    fill(template, &Map::from_iter([(name.to_owned(), Value::Bool(true))])) != *template
}

/// One pass, so that a placeholder inside a value stays as it is.
fn fill_text(mut rest: &str, values: &Values) -> String {
    let mut filled = String::new();
    while let Some(start) = rest.find('{') {
        filled.push_str(&rest[..start]);
        let Some((value, after)) = placeholder(&rest[start..], values) else {
            filled.push('{');
            rest = &rest[start + 1..];
            continue;
        };
        match value {
            Value::Null => {}
            Value::String(text) => filled.push_str(text),
            other => filled.push_str(&other.to_string()),
        }
        rest = after;
    }
    filled + rest
}

/// The value of the `{name}` or `{{ name }}` that `text` starts with, and the text after it.
fn placeholder<'t, 'v>(text: &'t str, values: &'v Values) -> Option<(&'v Value, &'t str)> {
    [("{{", "}}"), ("{", "}")].into_iter().find_map(|(open, close)| {
        let (name, after) = text.strip_prefix(open)?.split_once(close)?;
        Some((values.get(name.trim())?, after))
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn values_keep_their_type_and_are_never_read_as_a_template() {
        let prompt = "\"}, {seed} \\ é";
        let Value::Object(values) = json!({"prompt": prompt, "seed": 7, "system": null}) else {
            unreachable!()
        };
        let template = json!({
            "q": "Q: {{ prompt }} {other} {seed}{system}", "n": ["{seed}"], "s": "{system}", "z": null
        });
        let expected = json!({"q": format!("Q: {prompt} {{other}} 7"), "n": [7], "z": null});
        assert_eq!(fill(&template, &values), expected);
        assert!(mentions(&template, "system") && !mentions(&template, "model"));
    }
}
