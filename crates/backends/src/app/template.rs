//! A JSON body with placeholders. It is filled as data, so no prompt can change its shape.

use pi_eval_core::Template;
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
        Value::String(text) => fill_text(text, values),
        Value::Array(items) => items.iter().map(|item| fill(item, values)).collect(),
        Value::Object(fields) => Value::Object(fields.iter().filter_map(field).collect()),
        other => other.clone(),
    }
}

/// Whether the template has a place for this value.
pub(super) fn mentions(template: &Value, name: &str) -> bool {
    fill(template, &Map::from_iter([(name.to_owned(), Value::Bool(true))])) != *template
}

fn fill_text(text: &str, values: &Values) -> Value {
    let template = Template::parse_where(text, |found| values.contains_key(found.name));
    let as_text = |name: &str| match &values[name] {
        Value::Null => "".into(),
        Value::String(text) => text.into(),
        other => other.to_string().into(),
    };
    template
        .sole_name()
        .map_or_else(|| template.render(as_text).into(), |name| values[name].clone())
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
