//! A grader's settings, in one form whatever file they came from.

use pi_eval_core::grade::excerpt;
use pi_eval_core::text::suggest;
use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::Value;

use crate::catalog::{FIELDS, FieldKind, GRADERS, GraderInfo, TASK_FIELDS};
use crate::exact::Exact;

const MAX_NESTING: usize = 16;
/// The graders whose key is JSON, and the others whose key may be a list.
const JSON_KEYED: [&str; 3] = ["json", "valid_json", "fields"];
const LIST_KEYED: [&str; 4] = ["set", "f1", "rouge_l", "chrf"];

/// A grader's name and fields. It serializes in a canonical form that can be fingerprinted.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Spec {
    info: Option<&'static GraderInfo>,
    /// The name of a grader that is written in code.
    custom: Option<Box<str>>,
    /// Sorted by the first item, an index into [`FIELDS`].
    settings: Vec<(usize, Setting)>,
}

#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[serde(untagged)]
enum Setting {
    Text(Box<str>),
    Number(Exact),
    Bool(bool),
    List(Box<[String]>),
    Json(Box<Value>),
    Graders(Box<[Spec]>),
}

/// What is wrong with a spec, and how to put it right.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}; {remedy}")]
pub struct SpecError {
    /// The field at fault.
    pub field: Option<String>,
    /// What is wrong.
    pub message: String,
    /// What to do.
    pub remedy: String,
}

impl SpecError {
    pub(crate) fn new(field: &str, message: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { field: Some(field.to_owned()), message: message.into(), remedy: remedy.into() }
    }
}

impl Spec {
    /// Sets a field, or unsets it with `null`. Text is coerced to the field's kind.
    pub fn set(&mut self, field: &str, value: Value) -> Result<(), SpecError> {
        self.set_nested(field, value, 0)
    }

    pub(crate) fn custom(self, name: &str) -> Self {
        Self { custom: Some(["custom:", name].concat().into()), info: None, ..self }
    }

    /// The grader's name, which is `custom:NAME` for one from [`crate::Grader::custom`].
    pub fn grader(&self) -> Option<&str> {
        self.info.map(|info| info.name).or(self.custom.as_deref())
    }

    /// The key, as typed.
    pub fn expected(&self) -> Option<&str> {
        self.text("expected")
    }

    fn set_nested(&mut self, field: &str, value: Value, depth: usize) -> Result<(), SpecError> {
        if field == "grader" {
            self.info =
                if value.is_null() { None } else { Some(find_grader(&scalar(field, value)?)?) };
            return Ok(());
        }
        let index = FIELDS.iter().position(|known| known.name == field).ok_or_else(|| {
            unknown(field, "field", field, FIELDS.iter().map(|known| known.name).collect())
        })?;
        let setting = if value.is_null() { None } else { Some(coerce(index, value, depth)?) };
        self.settings.retain(|(other, _)| *other != index);
        if let Some(setting) = setting {
            let place = self.settings.partition_point(|(other, _)| *other < index);
            self.settings.reserve_exact(1);
            self.settings.insert(place, (index, setting));
        }
        Ok(())
    }

    /// The grader's name, once it is known to use every field that is set.
    pub(crate) fn checked_name(&self) -> Result<&'static str, SpecError> {
        let info = self.info.ok_or_else(|| {
            SpecError::new(
                "grader",
                "no grader is named",
                "set `grader`, for example to \"number\" or \"exact\"",
            )
        })?;
        if let Some(key) = self.json("expected").filter(|_| !takes_a_structured_key(info.name)) {
            scalar("expected", key.clone())?;
        }
        let mut names = self.settings.iter().map(|(index, _)| FIELDS[*index].name);
        let Some(unused) =
            names.find(|name| !info.fields.contains(name) && !TASK_FIELDS.contains(name))
        else {
            return Ok(info.name);
        };
        let remedy = match info.fields {
            [] => "remove it: this grader has no fields".to_owned(),
            fields => format!("remove it, or use one of its fields: {}", fields.join(", ")),
        };
        Err(SpecError::new(
            unused,
            format!("the `{}` grader does not use `{unused}`", info.name),
            remedy,
        ))
    }

    /// The error for a field that the grader needs.
    pub(crate) fn missing(&self, field: &str) -> SpecError {
        let doc = FIELDS.iter().find(|known| known.name == field).map_or("", |known| known.doc);
        let message = format!("the `{}` grader needs `{field}`", self.grader().unwrap_or_default());
        SpecError::new(field, message, format!("set `{field}`. {}", doc.trim_end_matches('.')))
    }

    fn get(&self, field: &str) -> Option<&Setting> {
        self.settings
            .iter()
            .find(|(index, _)| FIELDS[*index].name == field)
            .map(|(_, setting)| setting)
    }

    pub(crate) fn text(&self, field: &str) -> Option<&str> {
        if let Setting::Text(text) = self.get(field)? { Some(text) } else { None }
    }

    pub(crate) fn number(&self, field: &str) -> Option<&Exact> {
        if let Setting::Number(number) = self.get(field)? { Some(number) } else { None }
    }

    pub(crate) fn json(&self, field: &str) -> Option<&Value> {
        if let Setting::Json(value) = self.get(field)? { Some(value) } else { None }
    }

    pub(crate) fn list(&self, field: &str) -> &[String] {
        if let Some(Setting::List(items)) = self.get(field) { items } else { &[] }
    }

    pub(crate) fn graders(&self) -> &[Spec] {
        if let Some(Setting::Graders(specs)) = self.get("graders") { specs } else { &[] }
    }

    pub(crate) fn allows_extra(&self) -> bool {
        self.get("allow_extra") != Some(&Setting::Bool(false))
    }

    pub(crate) fn is_json_only(&self) -> bool {
        self.get("json_only") == Some(&Setting::Bool(true))
    }

    /// The key, which must not be blank.
    pub(crate) fn key(&self) -> Result<&str, SpecError> {
        self.expected()
            .map(str::trim)
            .filter(|key| !key.is_empty())
            .ok_or_else(|| self.missing("expected"))
    }

    /// The key as JSON, whether it was written as that or as text.
    pub(crate) fn json_key(&self) -> Result<Option<Value>, SpecError> {
        let typed = self.expected().map(|key| json("expected", key.into()));
        self.json("expected").cloned().map(Ok).or(typed).transpose()
    }

    /// The key, if it was written as a list.
    pub(crate) fn listed_keys(&self) -> Result<Option<Vec<String>>, SpecError> {
        let Some(key) = self.json("expected") else { return Ok(None) };
        items(key.clone()).map(|item| scalar("expected", item)).collect::<Result<_, _>>().map(Some)
    }

    /// The items of a key, sorted. In text they are a JSON list, or stand between the first kind of
    /// separator that it has.
    pub(crate) fn set_key(&self) -> Result<Vec<String>, SpecError> {
        let mut keys = match self.listed_keys()? {
            Some(keys) => keys,
            None => match serde_json::from_str::<Vec<Value>>(self.key()?) {
                Ok(items) => {
                    items.into_iter().map(|it| scalar("expected", it)).collect::<Result<_, _>>()?
                }
                Err(_) => {
                    let key = self.key()?;
                    let separator = ['|', '\n', ';'].into_iter().find(|it| key.contains(*it));
                    key.split(separator.unwrap_or(',')).map(|item| item.trim().to_owned()).collect()
                }
            },
        };
        keys.retain(|item| !item.trim().is_empty());
        keys.sort();
        Ok(keys)
    }

    /// The key in the one form that all its spellings have, where it has several.
    fn canonical_key(&self) -> Option<Setting> {
        Some(match self.grader()? {
            // A JSON file turns the key 1.10 into 1.1, and a table does not.
            "number" | "math" => Setting::Number(self.expected()?.parse().ok()?),
            "set" => Setting::List(self.set_key().ok()?.into()),
            name if JSON_KEYED.contains(&name) => Setting::Json(self.json_key().ok()??.into()),
            _ => return None,
        })
    }

    /// A list that must have items, none of them blank.
    pub(crate) fn filled_list(&self, field: &str) -> Result<&[String], SpecError> {
        match self.list(field) {
            [] => Err(self.missing(field)),
            items if items.iter().any(|item| item.trim().is_empty()) => Err(SpecError::new(
                field,
                format!("`{field}` has a blank item"),
                "remove that item",
            )),
            items => Ok(items),
        }
    }
}

impl Serialize for Spec {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        if let Some(name) = self.grader() {
            map.serialize_entry("grader", name)?;
        }
        for (index, setting) in &self.settings {
            let name = FIELDS[*index].name;
            let canonical = (name == "expected").then(|| self.canonical_key()).flatten();
            map.serialize_entry(name, canonical.as_ref().unwrap_or(setting))?;
        }
        map.end()
    }
}

/// Whether the key of the grader with this name may be a list or an object.
pub fn takes_a_structured_key(grader: &str) -> bool {
    JSON_KEYED.contains(&grader) || LIST_KEYED.contains(&grader)
}

fn find_grader(name: &str) -> Result<&'static GraderInfo, SpecError> {
    GRADERS.iter().find(|info| info.name.eq_ignore_ascii_case(name.trim())).ok_or_else(|| {
        unknown("grader", "grader", name, GRADERS.iter().map(|info| info.name).collect())
    })
}

/// The error for a name that is not among `known`, with a suggestion.
pub(crate) fn unknown(field: &str, what: &str, typed: &str, known: Vec<&str>) -> SpecError {
    let remedy = match suggest(typed, known.iter().copied()) {
        Some(name) => format!("did you mean `{name}`?"),
        None => format!("use one of: {}", known.join(", ")),
    };
    SpecError::new(field, format!("unknown {what} `{}`", excerpt(typed)), remedy)
}

fn coerce(index: usize, value: Value, depth: usize) -> Result<Setting, SpecError> {
    let field = FIELDS[index].name;
    Ok(match FIELDS[index].kind {
        FieldKind::Text if field == "expected" && (value.is_array() || value.is_object()) => {
            Setting::Json(Box::new(json(field, value)?))
        }
        FieldKind::Text => Setting::Text(scalar(field, value)?.into()),
        FieldKind::Number => {
            let text = scalar(field, value)?;
            Setting::Number(text.parse().map_err(|error| {
                let message = format!("`{field}` is `{}`, which is {error}", excerpt(&text));
                SpecError::new(field, message, "write a plain number, such as 0.5")
            })?)
        }
        FieldKind::Bool => match scalar(field, value)?.trim().to_ascii_lowercase().as_str() {
            "true" | "yes" | "1" => Setting::Bool(true),
            "false" | "no" | "0" => Setting::Bool(false),
            other => {
                return Err(SpecError::new(
                    field,
                    format!("`{field}` is `{}`", excerpt(other)),
                    "write true or false",
                ));
            }
        },
        FieldKind::List => {
            Setting::List(items(value).map(|item| scalar(field, item)).collect::<Result<_, _>>()?)
        }
        FieldKind::Json => Setting::Json(Box::new(json(field, value)?)),
        FieldKind::Graders => {
            let tables = items(json(field, value)?);
            Setting::Graders(
                tables.map(|table| nested_spec(table, depth + 1)).collect::<Result<_, _>>()?,
            )
        }
    })
}

fn items(value: Value) -> impl Iterator<Item = Value> {
    match value {
        Value::Array(items) => items.into_iter(),
        lone => vec![lone].into_iter(),
    }
}

fn scalar(field: &str, value: Value) -> Result<String, SpecError> {
    let found = match value {
        Value::String(text) => return Ok(text),
        Value::Number(_) | Value::Bool(_) => return Ok(value.to_string()),
        Value::Null => "nothing",
        Value::Array(_) => "a list",
        Value::Object(_) => "a table",
    };
    let remedy = match field {
        "expected" => "give one value; for several right answers use `one_of` with `allowed`",
        _ => "write text or a number, in quotes if it has brackets",
    };
    Err(SpecError::new(field, format!("`{field}` has {found} where one value belongs"), remedy))
}

fn json(field: &str, value: Value) -> Result<Value, SpecError> {
    let mut value = match value {
        Value::String(text) => serde_json::from_str(&text).map_err(|error| {
            SpecError::new(
                field,
                format!("`{field}` is not JSON: {error}"),
                "write a table, or JSON in a string",
            )
        })?,
        other => other,
    };
    value.sort_all_objects();
    Ok(value)
}

fn nested_spec(table: Value, depth: usize) -> Result<Spec, SpecError> {
    if depth > MAX_NESTING {
        let message = format!("graders are nested more than {MAX_NESTING} deep");
        return Err(SpecError::new("graders", message, "list them side by side"));
    }
    let Value::Object(table) = table else {
        let remedy = "write each as a table, such as { grader = \"contains\", needles = [\"x\"] }";
        return Err(SpecError::new("graders", "an item of `graders` is not a table", remedy));
    };
    let mut spec = Spec::default();
    for (field, value) in table {
        spec.set_nested(&field, value, depth).map_err(within_graders)?;
    }
    Ok(spec)
}

/// Points a nested grader's error at the `graders` field that holds it.
pub(crate) fn within_graders(error: SpecError) -> SpecError {
    SpecError { field: Some("graders".to_owned()), ..error }
}
