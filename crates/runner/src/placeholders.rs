//! Placeholders for a task's columns in a config, which must be filled in or refused, and never sent.

use pi_eval_core::pattern;
use pi_eval_suite::Task;
use regex::Regex;
use serde_json::{Value, json};

use crate::Error;
use crate::backend::app;
use crate::config::Config;

// Not GraphQL's `{ field }`.
pattern!(PLACEHOLDER: Regex = r"\{\{ *([\pL_][\w. -]*?) *\}\}|\{([\pL_](?:[\w. -]*\w)?)\}");

/// The columns that the config's `request` draws on.
pub(crate) fn columns(config: &Config, tasks: &[Task]) -> Result<Vec<String>, Error> {
    let is_column = |name: &str| tasks.iter().any(|task| task.column(name).is_some());
    let it = &config.settings;
    let unfilled = [
        ("system", json!(it.system)),
        ("url", json!(it.url)),
        ("headers", json!(it.headers)),
        ("command", json!(it.command)),
        ("extra_body", json!(it.extra_body)),
    ];
    for (key, value) in &unfilled {
        if let Some(name) = texts(value).into_iter().flat_map(names).find(|it| is_column(it)) {
            let message = format!("`{key}` names the column `{name}`, but would be sent as it is");
            let remedy =
                "columns are filled in only in `template`, and in an http config's `request`";
            return Err(config.invalid(key, message, remedy));
        }
    }
    let Some(body) = it.request.as_ref().map(|_| app::request_body(config)).transpose()? else {
        return Ok(Vec::new());
    };
    let mut columns = Vec::new();
    for text in texts(&body) {
        let is_code = text.matches('{').count() > names(text).count() + text.matches("{{").count();
        for name in names(text).filter(|name| !app::fills(name)) {
            if is_column(name) {
                columns.push(name.to_owned());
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

fn names(text: &str) -> impl Iterator<Item = &str> {
    // As in `${NAME}` and `\boxed{x}`.
    let is_text = |before: &str| {
        let word = before.trim_end_matches(|it: char| it.is_ascii_alphabetic());
        before.ends_with('$') || word.ends_with('\\')
    };
    let found = text.contains('{').then(|| PLACEHOLDER.captures_iter(text));
    found.into_iter().flatten().filter_map(move |found| {
        let name = found.get(1).or(found.get(2))?;
        (!is_text(&text[..found.get_match().start()])).then_some(name.as_str())
    })
}

fn texts(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(texts).collect(),
        Value::Object(fields) => fields.values().flat_map(texts).collect(),
        _ => Vec::new(),
    }
}
