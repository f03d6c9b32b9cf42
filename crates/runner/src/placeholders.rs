//! Placeholders for a task's columns in a config, which must be filled in or refused, and never sent.

use pi_eval_backends::{Config, fills, request_body};
use pi_eval_config::identity::entries;
use pi_eval_core::{Error, Template};
use pi_eval_suite::{Suite, Task};
use serde_json::Value;

/// The settings that are sent as they are written.
const UNFILLED: [&str; 5] = ["system", "url", "headers", "command", "extra_body"];

/// Every column that a config may put into its requests, whether or not a suite has it.
pub fn named_columns(config: &Config) -> Vec<String> {
    let template = Template::parse(&config.settings.prompting().template.unwrap_or_default());
    let body = request_body(config).ok().flatten().unwrap_or_default();
    let named = template.names().map(str::to_owned).chain(texts(&body).into_iter().flat_map(names));
    named.filter(|name| !fills(name)).collect()
}

/// Refuses a config that would lose a passage only because another config places it.
pub fn check_left_columns(config: &Config, suite: &Suite) -> Result<(), Error> {
    let Some(column) = suite.left_to_configs.first() else { return Ok(()) };
    let has_chosen = config.settings.prompting().template.is_some()
        || !named_columns(config).is_empty()
        || !config.settings.takes_a_template();
    if has_chosen {
        return Ok(());
    }
    let message = format!("the column `{column}` would not be shown, as another config places it");
    let remedy = format!(
        "set template = \"{{{column}}}\\n\\n{{prompt}}\" to show it, or template = \"{{prompt}}\" to leave it out"
    );
    Err(config.invalid("template", message, &remedy))
}

/// The columns that the config's `request` draws on.
pub(crate) fn columns(config: &Config, tasks: &[Task]) -> Result<Vec<String>, Error> {
    let is_column = |name: &str| tasks.iter().any(|task| task.column(name).is_some());
    let written = entries(&config.settings);
    for (key, value) in UNFILLED.iter().filter_map(|key| written.get_key_value(*key)) {
        if let Some(name) = texts(value).into_iter().flat_map(names).find(|it| is_column(it)) {
            let message = format!("`{key}` names the column `{name}`, but would be sent as it is");
            let remedy =
                "columns are filled in only in `template`, and in an http config's `request`";
            return Err(config.invalid(key, message, remedy));
        }
    }
    let Some(body) = request_body(config)? else {
        return Ok(Vec::new());
    };
    let mut columns = Vec::new();
    for text in texts(&body) {
        let is_code = text.matches('{').count() > names(text).len() + text.matches("{{").count();
        // A task may have data of its own under the names of pictures.
        let is_own = |name: &String| !fills(name) || name.starts_with("image") && is_column(name);
        for name in names(text).into_iter().filter(is_own) {
            if is_column(&name) {
                columns.push(name);
            } else if !is_code && !tasks.is_empty() {
                let message =
                    format!("`request` names `{name}`, which no task has as a column or in `meta`");
                let remedy = format!("correct it, or write {{ {name} }} if it is meant as text");
                return Err(config.invalid("request", message, remedy));
            }
        }
    }
    columns.sort();
    columns.dedup();
    Ok(columns)
}

fn names(text: &str) -> Vec<String> {
    // As in `${NAME}` and `\boxed{x}`.
    let is_text = |before: &str| {
        let word = before.trim_end_matches(|it: char| it.is_ascii_alphabetic());
        before.ends_with('$') || word.ends_with('\\')
    };
    // Nor is GraphQL's `{ field }` one.
    let template = Template::parse_where(text, |found| !found.is_loose && !is_text(found.before));
    template.names().map(str::to_owned).collect()
}

fn texts(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(texts).collect(),
        Value::Object(fields) => fields.values().flat_map(texts).collect(),
        _ => Vec::new(),
    }
}
