//! `valid_json` and `json`: replies that are JSON.

use std::sync::Arc;

use pi_eval_core::grade::excerpt;
use pi_eval_core::{Grade, GraderError};
use serde_json::{Map, Value};

use super::cache::Cache;
use super::{Check, Reply};
use crate::exact::Exact;
use crate::layout;
use crate::lexicon::SECOND_THOUGHTS;
use crate::response::{Example, Examples};
use crate::spec::{Spec, SpecError};

#[derive(Debug)]
pub(super) struct ValidJson {
    required: Vec<String>,
    key: Option<Value>,
}

impl ValidJson {
    pub fn new(spec: &Spec) -> Result<Self, SpecError> {
        let key = spec.json_key()?;
        if key.as_ref().is_some_and(|key| !key.is_object()) {
            let message = "`expected` is not an object, and `valid_json` passes only objects";
            return Err(SpecError::new("expected", message, "use the `json` grader"));
        }
        Ok(Self { required: spec.list("required").to_vec(), key })
    }
}

impl Check for ValidJson {
    fn grade(&self, reply: &Reply<'_>) -> Result<Grade, GraderError> {
        let text = layout::unfenced(reply.text);
        let grade = match serde_json::from_str::<Value>(text) {
            Err(error) => return Ok(Grade::unanswered(format!("not JSON: {error}"))),
            Ok(found) if let Some(fault) = unlike(&found, self.key.as_ref()) => {
                Grade::new(false, fault)
            }
            Ok(Value::Object(object)) => {
                match self.required.iter().find(|key| !object.contains_key(*key)) {
                    Some(key) => Grade::new(false, format!("lacks the key \"{}\"", excerpt(key))),
                    None => Grade::new(true, "a JSON object with every required key"),
                }
            }
            Ok(_) => Grade::new(false, "JSON, but not an object"),
        };
        Ok(grade.showing(text))
    }

    fn examples(&self) -> Examples {
        let with = |keys: &[String]| {
            Value::Object(keys.iter().map(|key| (key.clone(), 1.into())).collect()).to_string()
        };
        let gold = self.key.as_ref().map_or_else(|| with(&self.required), Value::to_string);
        let cut = gold.trim_end_matches('}').to_owned();
        Examples::of(
            gold,
            [Some(cut), (!self.required.is_empty()).then(|| with(&[]))].into_iter().flatten(),
        )
    }
}

/// How many opening brackets are tried in a reply that has prose around its JSON.
const MAX_STARTS: usize = 16;

#[derive(Debug)]
pub(super) struct Json {
    schema: Option<Arc<jsonschema::Validator>>,
    required: Vec<String>,
    values: Map<String, Value>,
    key: Option<Value>,
    stands_alone: bool,
}

impl Json {
    pub fn new(spec: &Spec) -> Result<Self, SpecError> {
        static COMPILED: Cache<jsonschema::Validator> = Cache::new();
        let compile = |schema: &Value| {
            let options = || jsonschema::options().offline().should_validate_formats(true);
            COMPILED.get(&schema.to_string(), || options().build(schema))
        };
        let schema = spec.json("schema").map(compile).transpose().map_err(|error| {
            let message =
                format!("`schema` is not a usable JSON Schema: {}", excerpt(&error.to_string()));
            SpecError::new("schema", message, "correct it, and keep every `$ref` inside it")
        })?;
        Ok(Self {
            schema,
            required: spec.list("required").to_vec(),
            values: object(spec, "values")?,
            stands_alone: spec.is_json_only(),
            key: spec.json_key()?,
        })
    }

    fn fault(&self, document: &Value) -> Option<String> {
        if let Some(error) = self.schema.as_ref().and_then(|schema| schema.validate(document).err())
        {
            return Some(format!(
                "breaks the schema at \"{}\": {}",
                error.instance_path(),
                error.masked()
            ));
        }
        if let Some(key) = self.required.iter().find(|key| document.get(key).is_none()) {
            return Some(format!("lacks the key \"{key}\""));
        }
        if let Some(fault) = unlike(document, self.key.as_ref()) {
            return Some(fault);
        }
        self.values.iter().find_map(|(path, wanted)| {
            match document.get(path).or_else(|| document.pointer(&pointer(path))) {
                None => Some(format!("has nothing at `{path}`")),
                Some(found) => (!same(found, wanted))
                    .then(|| format!("`{path}` is {found}, expected {wanted}")),
            }
        })
    }

    /// The smallest document with the required keys and values.
    fn sample(&self) -> Option<Value> {
        let mut document = Value::Null;
        for (path, value) in &self.values {
            let steps = pointer(path);
            let place = steps.split('/').skip(1).take(64).try_fold(&mut document, step_into)?;
            *place = value.clone();
        }
        for key in &self.required {
            step_into(&mut document, key)?;
        }
        Some(if document.is_null() { Map::new().into() } else { document })
    }
}

/// The member or item `step` of a value, made if it is not there.
fn step_into<'a>(value: &'a mut Value, step: &str) -> Option<&'a mut Value> {
    let index = step.parse::<u8>().ok().map(usize::from);
    if value.is_null() {
        *value = if index.is_some() { Value::Array(Vec::new()) } else { Map::new().into() };
    }
    match (value, index) {
        (Value::Object(object), _) => Some(object.entry(step).or_insert(Value::Null)),
        (Value::Array(items), Some(index)) => {
            items.resize(items.len().max(index + 1), Value::Null);
            items.get_mut(index)
        }
        _ => None,
    }
}

/// The JSON Pointer for a path such as `$.items[0].id`.
fn pointer(path: &str) -> String {
    if path.starts_with('/') {
        return path.to_owned();
    }
    let steps = path
        .strip_prefix('$')
        .unwrap_or(path)
        .split(['.', '[', ']'])
        .filter(|step| !step.is_empty());
    steps.flat_map(|step| ["/".to_owned(), step.replace('~', "~0").replace('/', "~1")]).collect()
}

/// The JSON of a reply, and its text: the whole reply, its last code block, or the longest value in
/// its prose.
pub(super) fn embedded(text: &str) -> Result<(Value, &str), serde_json::Error> {
    let text = layout::unfenced(text);
    let block = layout::last_code_block(text).trim();
    let error = match serde_json::from_str(text).or_else(|_| serde_json::from_str(block)) {
        Ok(document) => return Ok((document, block)),
        Err(error) => error,
    };
    let (mut longest, mut rest): (Option<(Value, &str)>, _) = (None, block);
    for _ in 0..MAX_STARTS {
        let Some(start) = rest.find(['{', '[']) else { break };
        rest = &rest[start..];
        let mut values = serde_json::Deserializer::from_str(rest).into_iter::<Value>();
        match values.next() {
            Some(Ok(document)) => {
                let (written, after) = rest.split_at(values.byte_offset());
                let is_corrected = |other: &str| {
                    let between = layout::after(block, other);
                    written.starts_with('{')
                        && SECOND_THOUGHTS.occur_in(&between[..layout::offset(between, written)])
                };
                longest = longest
                    .filter(|(_, other)| other.len() > written.len() && !is_corrected(other))
                    .or(Some((document, written)));
                rest = after;
            }
            // A sound part of a broken document is not the reply's JSON.
            _ if rest[1..].trim_start().starts_with(['"', '{', '[', '\'']) => return Err(error),
            _ => rest = &rest[1..],
        }
    }
    longest.ok_or(error)
}

impl Check for Json {
    fn grade(&self, reply: &Reply<'_>) -> Result<Grade, GraderError> {
        let whole = || serde_json::from_str(reply.text).map(|it| (it, reply.text.trim()));
        let found = if self.stands_alone { whole() } else { embedded(reply.text) };
        let (document, written) = match found {
            Ok(found) => found,
            Err(error) => return Ok(Grade::unanswered(format!("no JSON found: {error}"))),
        };
        let fault = self.fault(&document);
        Ok(Grade::new(
            fault.is_none(),
            excerpt(fault.as_deref().unwrap_or("the JSON is as expected")),
        )
        .showing(written))
    }

    fn examples(&self) -> Examples {
        let wrong = [Value::Object(Map::new()), Value::Array(Vec::new())]
            .into_iter()
            .filter(|value| self.fault(value).is_some());
        let decoys = wrong
            .map(|value| value.to_string())
            .chain(["{\"cut\": ".to_owned()])
            .map(Example::saying)
            .collect();
        let gold = self
            .key
            .clone()
            .or_else(|| self.sample())
            .filter(|sample| self.fault(sample).is_none());
        Examples {
            gold: gold.map(|sample| Example::saying(sample.to_string())),
            decoys,
            ..Examples::default()
        }
        .with_narration()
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

/// How a document differs from the key, if there is one and it does.
fn unlike(document: &Value, key: Option<&Value>) -> Option<String> {
    key.filter(|key| !same(document, key)).map(|key| excerpt(&format!("is not the key, {key}")))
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
