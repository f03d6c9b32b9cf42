//! The settings that shape replies, and so key the store.
//!
//! Every field of a back end's settings counts, unless it is marked with
//! `#[schemars(transform = ...)]` and one of the two marks here.

use pi_eval_core::evidence::Resolved;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Serialize;
use serde_json::{Map, Value};

/// The keyword under which the schema holds a field's mark.
pub const MARK: &str = "x-identity";

/// Marks a field that can change while stored replies stay valid.
pub fn shapes_no_reply(field: &mut Schema) {
    field.insert(MARK.to_owned(), "none".into());
}

/// Marks a field that counts by what it comes to, which its back end works out and adds.
pub fn counts_by_its_effect(field: &mut Schema) {
    field.insert(MARK.to_owned(), "effect".into());
}

/// The fields that are set and have no mark.
pub fn of<S: Serialize + JsonSchema>(settings: &S) -> Resolved {
    let schema = S::json_schema(&mut SchemaGenerator::default());
    let is_marked = |key: &str| !schema.as_value()["properties"][key][MARK].is_null();
    entries(settings).into_iter().filter(|(key, it)| !it.is_null() && !is_marked(key)).collect()
}

/// Every key with its value, null where it is unset.
pub fn entries(settings: &impl Serialize) -> Map<String, Value> {
    match serde_json::to_value(settings) {
        Ok(Value::Object(entries)) => entries,
        _ => Map::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Serialize, JsonSchema)]
    struct Group {
        new: u8,
        #[schemars(transform = shapes_no_reply)]
        patience: u8,
    }

    #[derive(Serialize, JsonSchema)]
    struct Settings {
        #[serde(flatten)]
        group: Group,
        unset: Option<u8>,
        #[schemars(transform = counts_by_its_effect)]
        address: u8,
    }

    #[test]
    fn a_field_counts_unless_it_is_marked() {
        let settings = Settings { group: Group { new: 1, patience: 2 }, unset: None, address: 3 };
        assert_eq!(of(&settings), Resolved::from([("new".to_owned(), 1.into())]));
    }
}
