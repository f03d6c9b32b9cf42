//! Reads the `[review]` table of `pi-eval.toml`.

use std::path::Path;

use pi_eval_config::{ReviewSettings, TomlSource};
use pi_eval_core::Error;
use pi_eval_core::file::read_text;
use serde::Deserialize;
use toml::de::{DeValue, ValueDeserializer};

use crate::rules::Rules;

/// Hosts are told to give the stop hook an hour, and it must end first.
const LONGEST_STOP: u64 = 3300;

/// Reads the table from a project file.
pub fn load_settings(path: &Path) -> Result<ReviewSettings, Error> {
    let text = read_text(path)?;
    let source = TomlSource { path, text: &text };
    let Some(value) = source.parse()?.into_inner().remove("review") else {
        return Ok(ReviewSettings::default());
    };
    let DeValue::Table(table) = value.get_ref().clone() else {
        let remedy = "put the settings under the heading [review]";
        return Err(source.error(Some(value.span()), "`review` must be a table", remedy).into());
    };
    let schema = schemars::schema_for!(ReviewSettings);
    let keys = schema.get("properties").and_then(|keys| keys.as_object()).into_iter().flatten();
    source.reject_unknown_keys(&table, &Vec::from_iter(keys.map(|(key, _)| key.as_str())))?;
    let settings =
        ReviewSettings::deserialize(ValueDeserializer::from(value)).map_err(|error| {
            let remedy = "correct the value; docs/review.md describes each key";
            source.error(error.span(), error.message(), remedy)
        })?;
    match fault(&settings) {
        Some((key, remedy)) => {
            let span = table.get(key).map(|value| value.span());
            Err(source.error(span, &format!("`{key}` cannot be used"), &remedy).into())
        }
        None => Ok(settings),
    }
}

/// The rules that these settings give.
pub fn rules_of(settings: &ReviewSettings) -> Rules {
    let usual = Rules::default();
    let rounds =
        settings.rounds.unwrap_or(usual.rounds.min(settings.max_rounds.unwrap_or(usize::MAX)));
    Rules {
        skip_lines: settings.skip_lines.unwrap_or(usual.skip_lines),
        skip_paths: settings.skip_paths.unwrap_or(usual.skip_paths),
        risky: settings.risky.clone().unwrap_or(usual.risky),
        rounds,
        max_rounds: settings.max_rounds.unwrap_or(usual.max_rounds.max(rounds)),
        reminders: settings.reminders.unwrap_or(usual.reminders),
        part_bytes: settings.part_bytes.unwrap_or(usual.part_bytes),
        timeout: settings.timeout.unwrap_or(usual.timeout),
    }
}

/// The first key whose value is out of range, and the remedy.
pub(crate) fn fault(settings: &ReviewSettings) -> Option<(&'static str, String)> {
    let rules = rules_of(settings);
    let ranges = [
        ("max_rounds", rules.max_rounds, rules.rounds.clamp(1, 100)..=100.max(rules.rounds)),
        ("rounds", rules.rounds, 1..=100),
        ("reminders", rules.reminders, 1..=100),
        ("part_bytes", rules.part_bytes, 1000..=4_000_000),
        ("timeout", rules.timeout as usize, 1..=LONGEST_STOP as usize),
    ];
    if let Some((key, _, range)) = ranges.iter().find(|(_, it, range)| !range.contains(it)) {
        return Some((key, format!("give a number from {} to {}", range.start(), range.end())));
    }
    if settings.checks.iter().flatten().any(|check| check.to_string().trim().is_empty()) {
        return Some(("checks", "remove the empty command".into()));
    }
    let fault =
        |it: &String| Some(format!("correct {it:?}: {}", glob::Pattern::new(it).err()?.msg));
    Some(("risky", rules.risky.iter().find_map(fault)?))
}
