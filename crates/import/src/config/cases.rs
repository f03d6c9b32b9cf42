//! A config's tests: read from their files, merged with the defaults, and expanded.

use std::path::Path;

use pi_eval_core::Diagnostic;
use pi_eval_core::text::excerpt;
use pi_eval_suite::limits::MAX_TASKS;
use serde_json::{Map, Value, json};

use super::files::{self, Files, SCHEME, dereferenced, is_readable};
use super::{Omission, order, sheet};
use crate::json::items;
use crate::problem::{Place, problem};

/// One test with one value for each variable.
pub(super) struct Case {
    /// All but the variables.
    pub test: std::sync::Arc<Value>,
    pub vars: Value,
}

impl Case {
    pub fn description(&self) -> Option<&str> {
        self.test["description"].as_str()
    }
}

struct Reader<'a> {
    config: &'a Value,
    files: &'a Files,
    omitted: &'a mut Vec<Omission>,
}

pub(super) fn all(
    config: &Value,
    files: &Files,
    omitted: &mut Vec<Omission>,
) -> Result<Vec<Case>, Diagnostic> {
    let mut reader = Reader { config, files, omitted };
    let defaults = reader.tests(&config["defaultTest"])?.pop().unwrap_or_else(|| json!({}));
    let mut tests = reader.tests(&config["tests"])?;
    for scenario in reader.entries(&config["scenarios"])? {
        let own = reader.tests(&scenario.0["tests"])?;
        for shared in reader.tests(&scenario.0["config"])? {
            room_for(tests.len() + own.len())?;
            tests.extend(own.iter().map(|test| merged(&shared, test.clone())));
        }
    }
    // With no tests, promptfoo runs the prompt once.
    if config.get("tests").or(config.get("scenarios")).is_none() {
        tests.push(json!({}));
    }
    let mut cases = Vec::new();
    for test in tests {
        let mut test = merged(&defaults, test);
        let vars = match test["vars"].take() {
            Value::Object(vars) => vars,
            _ => Map::new(),
        };
        let combinations = match test["options"]["disableVarExpansion"] == true {
            true => vec![vars],
            false => expanded(vars, files)?,
        };
        room_for(cases.len() + combinations.len())?;
        let test = std::sync::Arc::new(test);
        cases.extend(
            combinations.into_iter().map(|vars| Case { test: test.clone(), vars: vars.into() }),
        );
    }
    Ok(cases)
}

impl Reader<'_> {
    /// The tests in a list, each with its `vars` as an object and its `assert` as a list.
    fn tests(&mut self, written: &Value) -> Result<Vec<Value>, Diagnostic> {
        let mut tests = Vec::new();
        for (mut test, files) in self.entries(written)? {
            let mut vars = Map::new();
            for source in items(dereferenced(&test["vars"], self.config)) {
                let maps = match source {
                    Value::String(reference) => read_all(&files, reference, order::keep_in_values)?,
                    inline => vec![(inline.clone(), files.clone())],
                };
                vars.extend(
                    maps.iter().filter_map(|(map, _)| map.as_object()).flatten().map(owned),
                );
            }
            test["vars"] = vars.into();
            test["assert"] = items(dereferenced(&test["assert"], self.config)).into();
            tests.push(test);
        }
        Ok(tests)
    }

    /// The objects in a list, with those of the files that it names, and the folder of each.
    fn entries(&mut self, written: &Value) -> Result<Vec<(Value, Files)>, Diagnostic> {
        let mut entries = Vec::new();
        for entry in items(written).iter().map(|entry| dereferenced(entry, self.config)) {
            match entry.as_str().or(entry["path"].as_str()) {
                Some(reference) if is_readable(reference) => {
                    entries.extend(read_all(self.files, reference, order::keep_in_variables)?)
                }
                Some(reference) => {
                    let why = "only CSV, JSON, JSONL and YAML files are read";
                    self.omitted.push((format!("the tests in {reference}"), why.to_owned()));
                }
                None => entries.push((entry.clone(), self.files.clone())),
            }
        }
        match entries.iter().find(|(entry, _)| !entry.is_object()) {
            Some((entry, _)) => {
                let remedy = "write each test as a map, with `vars` and `assert`";
                Err(problem(format!("{} is not a test", excerpt(&entry.to_string())), remedy))
            }
            None => Ok(entries),
        }
    }
}

fn read_all(
    files: &Files,
    reference: &str,
    tidy: fn(&mut Value),
) -> Result<Vec<(Value, Files)>, Diagnostic> {
    let read = |path: &Path| match &*files::extension(path) {
        "csv" => sheet::tests(&files::text(path)?),
        _ => files::document_in_order(path).map(|mut document| {
            tidy(&mut document);
            if let Value::Array(items) = document { items } else { vec![document] }
        }),
    };
    let mut entries = Vec::new();
    for path in files.matching(reference)? {
        let found = read(&path).map_err(|fault| fault.inside(&path))?;
        entries.extend(found.into_iter().map(|entry| (entry, Files::beside(&path))));
    }
    Ok(entries)
}

fn owned((key, value): (&String, &Value)) -> (String, Value) {
    (key.clone(), value.clone())
}

/// A test, with what it inherits. Both are objects.
fn merged(base: &Value, mut test: Value) -> Value {
    for key in ["vars", "options", "metadata"] {
        let fields = [base, &test].into_iter().filter_map(|source| source[key].as_object());
        test[key] = Map::from_iter(fields.flatten().map(owned)).into();
    }
    let inherits = test["options"]["disableDefaultAsserts"] != true;
    let inherited = items(&base["assert"]).iter().filter(|_| inherits);
    test["assert"] = inherited.chain(items(&test["assert"])).cloned().collect();
    for key in
        ["threshold", "provider", "providers", "prompts", "providerOutput", "assertScoringFunction"]
    {
        if test[key].is_null() {
            test[key] = base[key].clone();
        }
    }
    test
}

/// A list of texts, or a pattern of files, makes a test for each of its items.
fn expanded(
    vars: Map<String, Value>,
    files: &Files,
) -> Result<Vec<Map<String, Value>>, Diagnostic> {
    let mut combinations = vec![Map::new()];
    for (name, value) in vars {
        let values = match value {
            Value::Array(items) if items.first().is_some_and(Value::is_string) => items,
            Value::String(pattern) if pattern.starts_with(SCHEME) && pattern.contains('*') => {
                let paths = files.matching(&pattern)?.into_iter();
                paths.map(|path| files.reference_to(&path).into()).collect()
            }
            single => vec![single],
        };
        room_for(combinations.len().saturating_mul(values.len()))?;
        let with = |vars: &Map<String, Value>, value: &Value| {
            Map::from_iter(vars.clone().into_iter().chain([(name.clone(), value.clone())]))
        };
        combinations =
            combinations.iter().flat_map(|vars| values.iter().map(|v| with(vars, v))).collect();
    }
    Ok(combinations)
}

fn room_for(tests: usize) -> Result<(), Diagnostic> {
    if tests > MAX_TASKS { Err(Diagnostic::too_large(MAX_TASKS, "tests")) } else { Ok(()) }
}
