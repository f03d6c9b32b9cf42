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
    fields: Vec<(String, bool)>,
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
            _ => {
                let is_right = found.is_some_and(|found| same(found, wanted));
                self.fields.push((path.to_owned(), is_right));
                self.faults.extend((!is_right).then(|| match found {
                    Some(found) => format!("`{path}` is {found}, expected {wanted}"),
                    None => format!("lacks `{path}`"),
                }));
            }
        }
    }
}

impl Check for Fields {
    fn grade(&self, reply: &Reply<'_>) -> Result<Grade, GraderError> {
        let (found, mut tally) = (embedded(reply.text), Tally::default());
        tally.add("", &self.key, found.as_ref().ok().map(|(document, _)| document));
        let Tally { fields, mut faults } = tally;
        let (right, all) = (fields.len() - faults.len(), fields.len());
        faults.insert(0, format!("{right} of {all} fields are right"));
        let grade = match found {
            Ok((_, written)) => {
                scored(right as f64 / all as f64, self.threshold, excerpt(&faults.join("; ")))
                    .showing(written)
            }
            Err(error) => Grade::unanswered(format!("no JSON found: {error}")),
        };
        Ok(Grade { fields: fields.into(), ..grade })
    }

    fn examples(&self) -> Examples {
        Examples::of(self.key.to_string(), ["{}"]).with_narration()
    }
}
