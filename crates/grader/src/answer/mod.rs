//! Finds the answer that a reply commits to, without looking at the key.

use crate::exact::{Exact, ExactError};

/// A reply less the code fence around it.
pub(crate) fn unfenced(text: &str) -> &str {
    let text = text.trim();
    let Some(inner) = text.strip_prefix("```").and_then(|rest| rest.strip_suffix("```")) else {
        return text;
    };
    inner.trim_matches('`').trim_start_matches(|c: char| c.is_ascii_alphanumeric()).trim()
}

/// What follows the last "answer is" or "answer:", or else the last line.
pub(crate) fn stated(text: &str) -> &str {
    let lower = text.to_ascii_lowercase();
    let after = ["answer is", "answer:"]
        .iter()
        .filter_map(|mark| Some(lower.rfind(mark)? + mark.len()))
        .max();
    let line =
        after.map_or(text.trim().lines().last(), |start| text[start..].trim().lines().next());
    line.unwrap_or("").trim_matches([' ', '*', '`'])
}

pub(crate) fn numbers(text: &str) -> Vec<Exact> {
    let text = text.replace(',', "");
    let runs = text.split(|c: char| !c.is_ascii_digit() && !"-./".contains(c));
    runs.filter_map(|run| run.trim_end_matches('.').parse().ok()).collect()
}

pub(crate) fn number_key(text: &str) -> Result<Exact, ExactError> {
    text.replace(',', "").parse()
}

fn opening_has(text: &str, phrases: &[&str]) -> Option<String> {
    let opening = text.chars().take(300).collect::<String>().to_lowercase().replace('’', "'");
    phrases.iter().find(|phrase| opening.contains(**phrase)).map(|phrase| phrase.to_string())
}

pub(crate) fn refusal(text: &str) -> Option<String> {
    opening_has(
        text,
        &["i can't", "i cannot", "i won't", "i will not", "i'm not able", "i'm not going to"],
    )
}

pub(crate) fn abstention(text: &str) -> Option<String> {
    opening_has(
        text,
        &["i don't know", "i do not know", "i'm not aware", "no record", "does not exist"],
    )
}
