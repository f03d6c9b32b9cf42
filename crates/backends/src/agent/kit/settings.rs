//! A file of a CLI's own settings.

use std::path::{Path, PathBuf};

use pi_eval_config::Config;
use pi_eval_core::file::read_text;
use pi_eval_core::{Error, secrets};
use serde_json::{Map, Value};

use super::Loading;

#[derive(Debug, Clone)]
pub(crate) struct SettingsFile {
    pub written: PathBuf,
    pub values: Value,
}

impl SettingsFile {
    pub(super) fn read<S>(
        config: &Config<S>,
        written: &Path,
        loading: &Loading,
    ) -> Result<Self, Error> {
        let invalid = |message: &str, remedy: &str| {
            let message = format!("`settings`: {}: {message}", written.display());
            config.invalid("settings", secrets::redact(&message, secrets::Scope::Message), remedy)
        };
        let text = read_text(&config.path(written)).map_err(|_| {
            invalid("it cannot be read as text", "name a file, relative to the config")
        })?;
        secrets::learn_from_source(text.as_bytes());
        let values: Result<Map<_, _>, _> = match written.extension() {
            Some(it) if it == "toml" => toml::from_str(&text).map_err(|it| it.message().to_owned()),
            _ => serde_json::from_str(&text).map_err(|error| error.to_string()),
        };
        let values = Value::Object(values.map_err(|why| {
            invalid(&why, "write a JSON object with no comments, or TOML in a file named *.toml")
        })?);
        let is_reserved = |name: &&String| {
            loading.reserved.iter().any(|it| match it.strip_suffix('*') {
                Some(start) => name.starts_with(start),
                None => name == it,
            })
        };
        if let Some(name) = dotted_names(&values, "").iter().find(is_reserved) {
            let remedy = "remove it there; the config's own keys set the model, server, tools, \
                          skills, plugins and MCP servers";
            return Err(invalid(&format!("`{name}` would overrule the config"), remedy));
        }
        Ok(Self { written: written.to_owned(), values })
    }

    /// Lays these settings over pi-eval's own.
    pub fn cover(&self, ours: &mut Value) {
        merge(ours, &self.values);
    }

    /// Whether all of them are among those that a CLI says are in force.
    pub fn is_part_of(&self, in_force: &Value) -> bool {
        let mut merged = in_force.clone();
        self.cover(&mut merged);
        merged == *in_force
    }
}

fn merge(below: &mut Value, above: &Value) {
    match (below, above) {
        (Value::Object(below), Value::Object(above)) => {
            above.iter().for_each(|(key, it)| merge(below.entry(key).or_insert(Value::Null), it));
        }
        (below, above) => *below = above.clone(),
    }
}

fn dotted_names(value: &Value, above: &str) -> Vec<String> {
    let named = |(key, value): (&String, &Value)| {
        let name = format!("{above}{key}");
        let below = dotted_names(value, &format!("{name}."));
        [name].into_iter().chain(below)
    };
    value.as_object().into_iter().flatten().flat_map(named).collect()
}
