//! `valid_json`: a reply that is a JSON object.

use serde_json::{Map, Value};

use super::{Check, Reply};
use crate::exact::Exact;
use crate::grade::{Examples, Grade, GraderError, excerpt};
use crate::spec::{Spec, SpecError};

/// Holds the keys that the object must have.
#[derive(Debug)]
pub(super) struct ValidJson(pub Vec<String>);

impl Check for ValidJson {
    fn grade(&self, reply: &Reply<'_>) -> Result<Grade, GraderError> {
        let text = crate::answer::unfenced(reply.text);
        let grade = match serde_json::from_str::<Value>(text) {
            Err(error) => return Ok(Grade::unanswered(format!("not JSON: {error}"))),
            Ok(Value::Object(object)) => match self.0.iter().find(|key| !object.contains_key(*key))
            {
                Some(key) => Grade::new(false, format!("lacks the key \"{}\"", excerpt(key))),
                None => Grade::new(true, "a JSON object with every required key"),
            },
            Ok(_) => Grade::new(false, "JSON, but not an object"),
        };
        Ok(grade.showing(text))
    }

    fn examples(&self) -> Examples {
        let with = |keys: &[String]| {
            Value::Object(keys.iter().map(|key| (key.clone(), 1.into())).collect()).to_string()
        };
        let gold = with(&self.0);
        let cut = gold.trim_end_matches('}').to_owned();
        Examples::of(
            gold,
            [Some(cut), (!self.0.is_empty()).then(|| with(&[]))].into_iter().flatten(),
        )
    }
}

/// A field that must be a JSON object if it is set.
pub(super) fn object(spec: &Spec, field: &str) -> Result<Map<String, Value>, SpecError> {
    match spec.json(field) {
        None => Ok(Map::new()),
        Some(Value::Object(object)) => Ok(object.clone()),
        Some(_) => Err(SpecError::new(
            field,
            format!("`{field}` is not an object"),
            "write it as {\"name\": value}",
        )),
    }
}

/// Equality in which 1 and 1.0 are the same number.
pub(super) fn same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) => {
            a.to_string().parse::<Exact>() == b.to_string().parse::<Exact>()
        }
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| same(a, b)))
        }
        _ => a == b,
    }
}
