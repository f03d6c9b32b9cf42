//! An answer given as a field of a JSON object.

use crate::lexicon::COMMENTARY_KEYS;
use std::collections::BTreeMap;

use serde_json::value::RawValue;

use crate::cues::among;
use crate::layout;

/// Names for the answer, best first, in lower case and without separators.
const ANSWER_KEYS: &[&str] = &[
    "finalanswer",
    "answer",
    "correctanswer",
    "ans",
    "finalresult",
    "result",
    "choice",
    "option",
    "letter",
    "value",
    "total",
    "prediction",
    "label",
    "output",
    "solution",
    "response",
];

/// How many opening braces are tried.
const MAX_STARTS: usize = 16;
const MAX_FIELDS: usize = 1_000;

/// The answer's text in the last JSON object that has one, and the prose before and after that
/// object.
pub(super) fn answer_field(text: &str) -> Option<(String, [&str; 2])> {
    let (mut found, mut end) = (None, 0);
    for start in memchr::memchr_iter(b'{', text.as_bytes()).take(MAX_STARTS) {
        if start < end || !layout::head(&text[start + 1..], 32).trim_start().starts_with('"') {
            continue;
        }
        let mut values =
            serde_json::Deserializer::from_str(&text[start..]).into_iter::<&RawValue>();
        let Some(Ok(object)) = values.next() else { break };
        end = start + values.byte_offset();
        let around = [&text[..start], &text[end..]];
        let is_alone = around.iter().all(|prose| {
            layout::lines(prose).all(|line| layout::is_chatter(line) || line.ends_with(':'))
        });
        found = field_of(object.get(), is_alone, 0).map(|field| (field, around)).or(found);
    }
    found
}

/// Models forget to double a backslash, so that JSON reads the start of `\frac` as a form feed.
pub(super) fn with_latex_restored(text: String) -> String {
    const COMMANDS: [(&str, &str); 6] = [
        ("\u{c}", "\\f"),
        ("\u{8}", "\\b"),
        ("\text", "\\text"),
        ("\times", "\\times"),
        ("\theta", "\\theta"),
        ("\right", "\\right"),
    ];
    COMMANDS.iter().fold(text, |text, (misread, meant)| text.replace(misread, meant))
}

/// The field that is named as the answer. In an object that is the whole reply, the only field of
/// substance will do.
fn field_of(json: &str, is_alone: bool, depth: usize) -> Option<String> {
    // Raw values keep every digit of a number.
    let object: BTreeMap<String, &RawValue> =
        serde_json::from_str(json).ok().filter(|_| depth < 4)?;
    let named: Vec<(String, &str)> = object
        .iter()
        .take(MAX_FIELDS)
        .map(|(key, value)| {
            (layout::head(key, 40).replace(['_', '-', ' '], "").to_lowercase(), value.get())
        })
        .collect();
    let value = ANSWER_KEYS
        .iter()
        .find_map(|wanted| named.iter().find(|(key, _)| key == wanted))
        .or_else(|| {
            let mut others =
                named.iter().filter(|(key, _)| is_alone && !among(key, &COMMENTARY_KEYS));
            others.next().filter(|_| others.next().is_none())
        });
    let has_failed =
        || named.iter().any(|(key, value)| key == "error" && value.starts_with(['"', '{']));
    let value = match value {
        Some((_, value)) => *value,
        None if is_alone && has_failed() => "null",
        None => return None,
    };
    match value.as_bytes().first()? {
        b'"' => serde_json::from_str(value).ok().map(with_latex_restored),
        b'{' => field_of(value, is_alone, depth + 1),
        b'[' => match serde_json::from_str::<[&RawValue; 1]>(value) {
            Ok([only]) => Some(only.get().trim_matches('"').to_owned()),
            Err(_) => Some(value.split_whitespace().collect::<Vec<_>>().join(" ")),
        },
        b'n' => Some(String::new()),
        _ => Some(value.to_owned()),
    }
}
