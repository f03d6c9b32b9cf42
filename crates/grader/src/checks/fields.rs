//! `fields`: the share of an object's fields that a reply has right.

use pi_eval_core::grade::excerpt;
use pi_eval_core::{Grade, GraderError};
use serde_json::Value;

use super::json::{embedded, same};
use super::{Check, Reply, scored, threshold};
use crate::response::Examples;
use crate::spec::{Spec, SpecError};

#[derive(Debug)]
pub(super) struct Fields {
    key: Value,
    threshold: f64,
}

#[derive(Default)]
struct Tally {
    right: usize,
    faults: Vec<String>,
}

impl Fields {
    pub fn new(spec: &Spec) -> Result<Self, SpecError> {
        let key = spec.json_key()?.ok_or_else(|| spec.missing("expected"))?;
        if key.as_object().is_none_or(|fields| fields.is_empty()) {
            let remedy = "write it as {\"name\": value}";
            return Err(SpecError::new("expected", "`expected` is no object with fields", remedy));
        }
        Ok(Self { key, threshold: threshold(spec, 1.0)? })
    }
}

impl Tally {
    /// The fields of a nested object count one by one, and a list counts once.
    fn add(&mut self, path: &str, wanted: &Value, found: Option<&Value>) {
        let path_to =
            |name: &str| if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") };
        match (wanted, found) {
            (Value::Object(fields), _) if !fields.is_empty() => {
                for (name, wanted) in fields {
                    self.add(&path_to(name), wanted, found.and_then(|it| it.get(name)));
                }
            }
            (_, Some(found)) if same(found, wanted) => self.right += 1,
            (_, Some(found)) => self.faults.push(format!("`{path}` is {found}, expected {wanted}")),
            (_, None) => self.faults.push(format!("lacks `{path}`")),
        }
    }
}

impl Check for Fields {
    fn grade(&self, reply: &Reply<'_>) -> Result<Grade, GraderError> {
        let (document, written) = match embedded(reply.text) {
            Ok(found) => found,
            Err(error) => return Ok(Grade::unanswered(format!("no JSON found: {error}"))),
        };
        let mut tally = Tally::default();
        tally.add("", &self.key, Some(&document));
        let Tally { right, mut faults } = tally;
        let all = right + faults.len();
        faults.insert(0, format!("{right} of {all} fields are right"));
        let detail = excerpt(&faults.join("; "));
        Ok(scored(right as f64 / all as f64, self.threshold, detail).showing(written))
    }

    fn examples(&self) -> Examples {
        Examples::of(self.key.to_string(), ["{}"]).with_narration()
    }
}
