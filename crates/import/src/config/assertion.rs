//! promptfoo's assertions as our graders.

use pi_eval_grader::{Grader, Spec};
use serde_json::{Value, json};

use super::files::{self, Files, SCHEME, dereferenced};
use super::javascript::printed;
use super::template::Templates;
use super::{Omission, order, pattern, sheet, transform};
use crate::json::{items, text_of};

const MAX_NESTING: usize = 8;
const JSON_TYPES: [&str; 6] = ["object", "array", "string", "number", "boolean", "null"];

/// What the assertions of one test are read with.
pub(super) struct Context<'a> {
    pub config: &'a Value,
    pub files: &'a Files,
    pub templates: &'a Templates,
    pub vars: &'a Value,
    pub tools: &'a [Value],
    /// The field of the reply's JSON that a `transform` has picked.
    pub field: Option<&'a [String]>,
}

/// A grader's settings, or why there are none.
type Made = Result<Value, String>;

impl Context<'_> {
    /// The grader of a test or a set, from those of its assertions that can be carried over.
    pub fn grader(&self, group: &Value, depth: usize, omitted: &mut Vec<Omission>) -> Made {
        let threshold = group["threshold"].as_f64();
        let (parts, lacks_some) = self.parts(group, depth, threshold.is_some(), omitted);
        if parts.is_empty() {
            return Err("it has no assertion that can be carried over".into());
        } else if lacks_some && threshold.is_some() {
            let why = "it now counts only the assertions that are kept";
            omitted.push(("a part of `threshold`".into(), why.into()));
        } else if threshold.is_none() && parts.iter().any(|part| part.weight != 1.0) {
            omitted
                .push(("`weight`".into(), "with no `threshold`, all assertions must pass".into()));
        }
        with_threshold(parts, threshold)
    }

    /// A group's assertions, and whether some that count are left out. Where a threshold `scores`
    /// them, a set counts by its share, so its own assertions take its place.
    fn parts(
        &self,
        group: &Value,
        depth: usize,
        scores: bool,
        omitted: &mut Vec<Omission>,
    ) -> (Vec<Part>, bool) {
        let (mut parts, mut lacks_some) = (Vec::new(), false);
        for assertion in items(&group["assert"]).iter().map(|it| dereferenced(it, self.config)) {
            let weight = assertion["weight"].as_f64().unwrap_or(1.0);
            if assertion["metric"].is_string() {
                omitted.push(("`metric` names".into(), "a task has one score".into()));
            }
            if scores && assertion["type"] == "assert-set" && weight > 0.0 && depth < MAX_NESTING {
                let (inner, lacks) = self.parts(assertion, depth + 1, scores, omitted);
                let share = weight / inner.iter().map(|part| part.weight).sum::<f64>();
                parts.extend(inner.into_iter().map(|it| Part { weight: it.weight * share, ..it }));
                lacks_some |= lacks;
                continue;
            }
            match self.nested(assertion, depth, omitted).and_then(|spec| built(&spec).map(|_| spec))
            {
                Ok(spec) => parts.push(Part { spec, weight }),
                Err(why) => {
                    omitted.push((format!("assertion `{}`", text_of(&assertion["type"])), why));
                    lacks_some |= weight != 0.0;
                }
            }
        }
        (parts, lacks_some)
    }

    fn nested(&self, assertion: &Value, depth: usize, omitted: &mut Vec<Omission>) -> Made {
        let written = assertion["type"].as_str().ok_or("it has no type")?;
        let kind = written.strip_prefix("not-").unwrap_or(written);
        let value = || self.value(&assertion["value"]);
        let own = transform::field(&assertion["transform"]);
        let field = own.as_deref().or(self.field);
        let spec = match kind {
            _ if assertion["weight"].as_f64() == Some(0.0) => {
                Err("with weight 0 it always passes".into())
            }
            _ if assertion["transform"].is_string() && (own.is_none() || self.field.is_some()) => {
                Err("its `transform` is code".into())
            }
            _ if assertion.get("normalizeUnicode").is_some_and(|form| form != false) => {
                Err("no grader has `normalizeUnicode`".into())
            }
            "assert-set" if depth >= MAX_NESTING => Err("its sets nest too deeply".into()),
            "assert-set" => self.grader(assertion, depth + 1, omitted),
            "equals" => equals(&value()?, field),
            "contains" => occurring("all", vec![text(&value()?)?], true),
            "icontains" => occurring("all", vec![text(&value()?)?], false),
            "contains-all" | "contains-any" | "icontains-all" | "icontains-any" => {
                occurring(&kind[kind.len() - 3..], texts(&value()?)?, !kind.starts_with('i'))
            }
            "starts-with" => Ok(regex(format!(r"(?-i)\A{}", regex::escape(&text(&value()?)?)))),
            "regex" => Ok(regex(pattern::translated(&text(&value()?)?))),
            "is-json" => conforming(value()?).map(alone),
            "contains-json" => Ok(joined("all", vec![regex(r"\{.*\}"), conforming(value()?)?])),
            "word-count" => word_count(&value()?),
            _ => Err(unsupported(kind).to_owned()),
        }?;
        if field.is_some() && !["equals", "assert-set"].contains(&kind) {
            return Err("after a `transform`, only `equals` is carried over".into());
        }
        let spec = match self.tools.iter().find(|tool| tool["name"] == assertion["value"]) {
            // promptfoo shows its assertions a model's calls as JSON text.
            Some(tool) if ["contains", "icontains"].contains(&kind) => {
                joined("any", vec![spec, json!({"grader": "tool_call", "tool": tool["name"]})])
            }
            _ => spec,
        };
        Ok(if kind == written { spec } else { json!({"grader": "not", "graders": [spec]}) })
    }

    fn value(&self, written: &Value) -> Made {
        match written {
            Value::String(text) if text.starts_with(SCHEME) || text.starts_with("package:") => {
                self.files.value(text).map_err(|fault| fault.message)
            }
            Value::String(text) => self.templates.render(text, self.vars).map(Value::from),
            Value::Array(items) => items.iter().map(|item| self.value(item)).collect(),
            other => Ok(order::plain(other)),
        }
    }
}

pub(super) fn built(settings: &Value) -> Result<Grader, String> {
    let mut spec = Spec::default();
    for (field, value) in settings.as_object().into_iter().flatten() {
        spec.set(field, value.clone()).map_err(|error| error.message)?;
    }
    Grader::new(spec).map_err(|error| error.message)
}

/// An assertion as a grader.
struct Part {
    spec: Value,
    weight: f64,
}

/// With a threshold, promptfoo passes a reply whose weighted share of the assertions reaches it.
fn with_threshold(parts: Vec<Part>, threshold: Option<f64>) -> Made {
    let total: f64 = parts.iter().map(|part| part.weight).sum();
    let least = parts.iter().map(|part| part.weight).fold(total, f64::min);
    let specs = |parts: Vec<Part>| parts.into_iter().map(|part| part.spec).collect();
    match threshold {
        None => Ok(joined("all", specs(parts))),
        Some(it) if it <= 0.0 || it > 1.0 => {
            Err("its `threshold` is no share of its assertions".into())
        }
        Some(it) if it > (total - least) / total => Ok(joined("all", specs(parts))),
        Some(it) if it <= least / total => Ok(joined("any", specs(parts))),
        Some(threshold) => {
            let weighed = parts.into_iter().map(|Part { mut spec, weight }| {
                spec["weight"] = weight.into();
                spec
            });
            Ok(
                json!({"grader": "weighted", "threshold": threshold, "graders": Value::from_iter(weighed)}),
            )
        }
    }
}

fn joined(rule: &str, specs: Vec<Value>) -> Value {
    let flattened = |spec: Value| match spec["grader"] == rule {
        true => items(&spec["graders"]).to_vec(),
        false => vec![spec],
    };
    match <[_; 1]>::try_from(Vec::from_iter(specs.into_iter().flat_map(flattened))) {
        Ok([only]) => only,
        Err(specs) => json!({"grader": rule, "graders": specs}),
    }
}

fn regex(pattern: impl Into<String>) -> Value {
    json!({"grader": "regex", "pattern": pattern.into()})
}

fn text(value: &Value) -> Result<String, String> {
    let text = printed(value).filter(|text| !text.is_empty());
    text.ok_or_else(|| "its value is empty, or is not text".to_owned())
}

fn texts(value: &Value) -> Result<Vec<String>, String> {
    match value {
        Value::String(list) => Ok(sheet::listed(list)),
        list => items(list).iter().map(text).collect(),
    }
}

fn equals(value: &Value, field: Option<&[String]>) -> Made {
    if let Some(path) = field {
        return conforming(transform::equal_at(path, value)).map(alone);
    }
    Ok(match value {
        Value::Object(_) | Value::Array(_) => {
            alone(json!({"grader": "json", "schema": {"const": value}}))
        }
        scalar => json!({"grader": "exact_cs", "expected": text(scalar)?.trim()}),
    })
}

/// Our `contains` ignores letter case, so where case matters it takes a pattern.
fn occurring(rule: &str, texts: Vec<String>, keeps_case: bool) -> Made {
    let spec = |text: String| match keeps_case {
        true => regex(format!("(?-i){}", regex::escape(&text))),
        false => json!({"grader": "contains", "needles": [text]}),
    };
    Ok(joined(rule, texts.into_iter().map(spec).collect()))
}

fn conforming(schema: Value) -> Made {
    let schema = match schema {
        Value::String(text) => files::yaml(&text).map_err(|fault| fault.message)?,
        written => written,
    };
    let mut schema = if schema.is_null() { json!({"type": JSON_TYPES}) } else { schema };
    admit_nulls(&mut schema);
    Ok(json!({"grader": "json", "schema": schema}))
}

/// promptfoo's validator knows OpenAPI's `nullable`, which JSON Schema lacks.
fn admit_nulls(schema: &mut Value) {
    if schema["nullable"] == true && schema["type"].is_string() && schema["type"] != "null" {
        schema["type"] = json!([schema["type"], "null"]);
    }
    match schema {
        Value::Object(fields) => fields.values_mut().for_each(admit_nulls),
        Value::Array(items) => items.iter_mut().for_each(admit_nulls),
        _ => {}
    }
}

fn alone(mut spec: Value) -> Value {
    spec["json_only"] = true.into();
    spec
}

fn word_count(value: &Value) -> Made {
    let count = |value: &Value| printed(value)?.parse::<usize>().ok();
    let (least, most) = match value {
        Value::Object(_) => (count(&value["min"]), count(&value["max"])),
        exact => (count(exact), count(exact)),
    };
    least.or(most).ok_or("its value is not a count")?;
    let (least, most) = (least.unwrap_or(0), most.map(|most| most.to_string()).unwrap_or_default());
    Ok(regex(format!(r"\A\s*(?:\S+(?:\s+|\z)){{{least},{most}}}\z")))
}

fn unsupported(kind: &str) -> &'static str {
    let judged =
        ["rubric", "model-graded", "context-", "relevance", "similar", "factuality", "g-eval"];
    match kind {
        "javascript" | "python" | "ruby" | "webhook" => {
            "it is code; the `command` grader can run a program"
        }
        "cost" | "latency" => "cost and time are reported beside a verdict, not graded",
        "is-refusal" => "the `must_refuse` grader is close, but judges by other rules",
        "classifier" | "moderation" | "select-best" | "pi" => "a model judges it",
        _ if kind.starts_with("promptfoo:redteam") => {
            "it is a red-team test, and a model judges it"
        }
        _ if kind.contains("tool") || kind.contains("function-call") => {
            "the `tool_call` and `trajectory` graders are close"
        }
        _ if judged.iter().any(|part| kind.contains(part)) => "a model judges it",
        _ => "no grader does the same",
    }
}
