//! How configs differ: short settings side by side, and prompts as a diff.

use pi_eval_core::evidence::{Difference, Preflight};
use serde_json::Value;

use super::words::setting;
use crate::Page;

/// A value that is longer than this is read more easily as a diff.
const LONGEST_CELL: usize = 48;
const PROMPTS: [&str; 2] = ["system", "template"];

/// The differences that are known. What a recording does not state is unknown, not different.
pub(crate) fn known(preflight: &Preflight) -> Vec<&Difference> {
    let is_known = |difference: &&Difference| {
        let mut values = difference.values.iter().zip(&preflight.sides);
        let is_the_backend = difference.setting == "backend";
        !values.any(|(value, side)| side.recorded && (value.is_null() || is_the_backend))
    };
    preflight.differences.iter().filter(is_known).collect()
}

/// Each difference has a value for each of `names`. A diff leads from the side `base` to each other one.
pub(crate) fn add(
    page: &mut Page,
    title: &str,
    differences: &[&Difference],
    names: &[&str],
    base: usize,
) {
    let (long, short): (Vec<&Difference>, Vec<_>) = differences.iter().partition(|it| is_long(it));
    let heading = [&[""], names].concat();
    page.whole_section(title, &heading, &short, |difference| {
        let values = difference.values.iter().map(|value| cell(difference, value));
        [difference.setting.clone()].into_iter().chain(values).collect()
    });
    for Difference { setting, values } in long {
        for (side, value) in values.iter().enumerate().filter(|(_, value)| **value != values[base])
        {
            let sharing =
                || names.iter().zip(values).enumerate().filter(|(_, (_, it))| *it == value);
            if sharing().next().is_some_and(|(first, _)| first == side) {
                let sharing = Vec::from_iter(sharing().map(|(_, (name, _))| *name)).join(", ");
                page.title(format!("{setting}, from {} (-) to {sharing} (+)", names[base]));
                page.diff(&text(&values[base]), &text(value));
                page.gap();
            }
        }
    }
}

/// A difference between two values in a few words, from the side `base` to the other.
pub(crate) fn briefly(difference: &Difference, base: usize) -> String {
    match &difference.values[..] {
        values @ [_, _] if !is_long(difference) => {
            let [from, to] = [base, 1 - base].map(|side| cell(difference, &values[side]));
            format!("{} from {from} to {to}", difference.setting)
        }
        _ => match &*difference.setting {
            "system" => "the system prompt",
            "template" => "the prompt's template",
            other => other,
        }
        .to_owned(),
    }
}

fn cell(difference: &Difference, value: &Value) -> String {
    match value {
        Value::Null if difference.setting == "thinking" => "server default".to_owned(),
        value => setting(value),
    }
}

fn is_long(difference: &Difference) -> bool {
    let is_long = |value: &Value| match value {
        // One word, such as a digest or an address, has no parts to compare.
        Value::String(text) => {
            text.contains('\n') || text.len() > LONGEST_CELL && text.contains(' ')
        }
        other => other.to_string().len() > LONGEST_CELL,
    };
    PROMPTS.contains(&&*difference.setting) || difference.values.iter().any(is_long)
}

fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => format!("{other:#}"),
    }
}
