//! A value that a JSON Schema may accept.

use serde_json::{Value, json};

use super::files::dereferenced;
use super::pattern;
use crate::json::{items, text_of};

/// Bounds the work on a schema that refers to itself, or asks for long lists.
const MAX_VALUES: usize = 1000;
const MAX_DEPTH: usize = 16;

/// Only the common keywords are read, so the value must be tried.
pub(super) fn sample(schema: &Value) -> Value {
    Sampler { root: schema, left: MAX_VALUES }.value(schema, 0)
}

struct Sampler<'a> {
    root: &'a Value,
    left: usize,
}

impl Sampler<'_> {
    fn value(&mut self, schema: &Value, depth: usize) -> Value {
        if self.left == 0 || depth > MAX_DEPTH {
            return Value::Null;
        }
        self.left -= 1;
        let schema = dereferenced(schema, self.root);
        if let Some(given) = schema.get("const").or(schema["enum"].get(0)) {
            return given.clone();
        }
        if let Some(first) = ["anyOf", "oneOf", "allOf"].iter().find_map(|key| schema[key].get(0)) {
            return self.value(first, depth + 1);
        }
        let least = |key: &str| schema[key].as_u64().map_or(0, |n| n as usize).min(MAX_VALUES);
        match items(&schema["type"]).first().and_then(Value::as_str) {
            Some("string") => match schema["pattern"].as_str() {
                Some(source) => pattern::sample(source).into(),
                None => "a".repeat(least("minLength").max(1)).into(),
            },
            Some("number" | "integer") => {
                let above = schema["exclusiveMinimum"].as_f64().map(|bound| json!(bound + 1.0));
                let bound = schema.get("minimum").or(schema.get("maximum"));
                bound.cloned().or(above).unwrap_or(json!(1))
            }
            Some("boolean") => true.into(),
            Some("null") => Value::Null,
            Some("array") => {
                (0..least("minItems")).map(|_| self.value(&schema["items"], depth + 1)).collect()
            }
            _ => {
                let keys = items(&schema["required"]).iter().map(text_of);
                keys.map(|key| (key.clone(), self.value(&schema["properties"][key], depth + 1)))
                    .collect()
            }
        }
    }
}
