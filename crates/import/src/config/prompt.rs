//! A config's prompts.

use std::path::Path;

use pi_eval_core::Diagnostic;
use pi_eval_core::text::excerpt;
use serde_json::Value;

use super::Omission;
use super::files::{self, Files, SCHEME, dereferenced, is_readable};
use crate::json::items;
use crate::problem::{Place, problem};

const TEXT_FILES: [&str; 8] = ["txt", "md", "j2", "json", "jsonl", "yaml", "yml", "csv"];

enum Prompt {
    Template(String),
    /// Code, or a prompt that a service holds.
    Unreadable(String),
}

/// The template with this number, and its `config`. The others are noted as left out.
pub(super) fn chosen(
    config: &Value,
    number: usize,
    files: &Files,
    omitted: &mut Vec<Omission>,
) -> Result<(String, Value), Diagnostic> {
    let (mut prompts, settings): (Vec<_>, Vec<_>) =
        all(&config["prompts"], files)?.into_iter().unzip();
    if !(1..=prompts.len()).contains(&number) {
        let message = format!("there is no prompt {number}: it has {}", prompts.len());
        return Err(problem(message, "give --prompt the number of one, from 1"));
    }
    for (prompt, other) in prompts.iter().zip(1..).filter(|(_, other)| *other != number) {
        let (Prompt::Template(text) | Prompt::Unreadable(text)) = prompt;
        let why = format!("a suite has one prompt for each test; --prompt {other} takes this one");
        omitted.push((format!("prompt {other} ({:.40})", text.trim()), why));
    }
    match prompts.swap_remove(number - 1) {
        Prompt::Template(text) => Ok((text, dereferenced(settings[number - 1], config).clone())),
        Prompt::Unreadable(reference) => Err(problem(
            format!("prompt {number}, {reference}, is code or is not a local file"),
            "write the prompt as text, or choose another with --prompt",
        )),
    }
}

fn all<'a>(written: &'a Value, files: &Files) -> Result<Vec<(Prompt, &'a Value)>, Diagnostic> {
    let sources: Vec<(&str, &Value)> = match written {
        Value::Null => vec![("{{prompt}}", &Value::Null)],
        Value::Object(labels) => labels.keys().map(|source| (&**source, &Value::Null)).collect(),
        _ => items(written)
            .iter()
            .map(|it| Ok((source(it)?, &it["config"])))
            .collect::<Result<_, Diagnostic>>()?,
    };
    let mut prompts = Vec::new();
    for (source, settings) in sources {
        let is_word = !source.contains(char::is_whitespace) && !source.contains("{{");
        let is_path = is_word && TEXT_FILES.contains(&&*files::extension(source.as_ref()));
        let is_reference = is_word || source.starts_with(SCHEME) || source.starts_with("exec:");
        if is_reference && !is_readable(source) {
            prompts.push((Prompt::Unreadable(source.to_owned()), settings));
        } else if is_path || source.starts_with(SCHEME) {
            for path in files.matching(source)? {
                let found = in_file(&path).map_err(|fault| fault.inside(&path))?;
                prompts.extend(found.into_iter().map(|text| (Prompt::Template(text), settings)));
            }
        } else {
            prompts.push((Prompt::Template(source.to_owned()), settings));
        }
    }
    Ok(prompts)
}

fn source(prompt: &Value) -> Result<&str, Diagnostic> {
    prompt.as_str().or(prompt["raw"].as_str()).or(prompt["id"].as_str()).ok_or_else(|| {
        let remedy = "write it as text in quotes, or as file://PATH";
        problem(format!("{} is not a prompt", excerpt(&prompt.to_string())), remedy)
    })
}

fn in_file(path: &Path) -> Result<Vec<String>, Diagnostic> {
    let text = files::text(path)?;
    let filled = |part: &str| Some(part.trim().to_owned()).filter(|part| !part.is_empty());
    Ok(match &*files::extension(path) {
        "txt" => {
            let lines = Vec::from_iter(text.lines());
            let parts = lines.split(|line| line.trim() == "---");
            parts.filter_map(|part| filled(&part.join("\n"))).collect()
        }
        "jsonl" => text.lines().filter_map(filled).collect(),
        // One with template tags in its structure is YAML only once it is rendered.
        "yaml" | "yml" => {
            vec![files::yaml(&text).map_or(text, |messages: Value| messages.to_string())]
        }
        "csv" => return Err(problem("prompts in CSV are not read", "put them in the config")),
        _ => vec![text],
    })
}
