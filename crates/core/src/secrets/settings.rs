//! Credentials in a config's settings, which are stored, shown, and tell one config from another.

use std::ops::Range;

use regex::Regex;
use serde_json::Value;

use super::names::{Announces, announces, is_distinctive, stands_in};
use super::{MARK, Scope, context, learn, places, replaced};
use crate::pattern;

pattern!(MASK: Regex = r"\[redacted(?: ([0-9a-f]{6}))?\]");

/// Masks the credentials in a setting, and learns them. A short hash of each stays, so that two
/// configs are still told apart if it is no credential after all.
pub fn mask(setting: &mut Value) {
    match setting {
        Value::String(text) => *text = masked(text),
        Value::Array(items) => match items.iter().map(Value::as_str).collect::<Option<Vec<_>>>() {
            // A flag and its value are separate words.
            Some(words) if !words.is_empty() && !words.concat().contains('\0') => {
                *items = masked(&words.join("\0")).split('\0').map(Value::from).collect();
            }
            _ => items.iter_mut().for_each(mask),
        },
        Value::Object(fields) => fields.iter_mut().for_each(|(name, value)| match value {
            Value::String(text) if holds_a_secret(name, text) => {
                learn(text);
                *text = stamp(text.as_bytes());
            }
            other => mask(other),
        }),
        _ => {}
    }
}

/// Whether a field or header with this name and value spells out a credential.
pub fn holds_a_secret(name: &str, value: &str) -> bool {
    let fits = |kind| kind == Announces::Password || is_distinctive(value);
    announces(name).is_some_and(fits) && !stands_in(value) && !value.contains('{')
}

fn masked(text: &str) -> String {
    let introduced = context::introduced(text.as_bytes()).into_iter().map(|found| found.place);
    let mut found: Vec<Range<usize>> = introduced.collect();
    found.iter().for_each(|place| learn(&text[place.clone()]));
    found.extend(places(text.as_bytes(), Scope::Document, |_| false));
    String::from_utf8_lossy(&replaced(text.as_bytes(), found, stamp)).into_owned()
}

fn stamp(secret: &[u8]) -> String {
    format!("{} {}]", MARK.trim_end_matches(']'), &blake3::hash(secret).to_hex()[..6])
}

/// Whether `masked` is `plain` with some parts masked, by whatever rules.
pub fn is_mask_of(masked: &Value, plain: &Value) -> bool {
    match (masked, plain) {
        (Value::String(masked), Value::String(plain)) => masked == plain || hides(masked, plain),
        (Value::Array(masked), Value::Array(plain)) => {
            masked.len() == plain.len() && masked.iter().zip(plain).all(|(a, b)| is_mask_of(a, b))
        }
        (Value::Object(masked), Value::Object(plain)) => {
            let fits = |(name, masked)| plain.get(name).is_some_and(|it| is_mask_of(masked, it));
            masked.len() == plain.len() && masked.iter().all(fits)
        }
        _ => masked == plain,
    }
}

fn hides(masked: &str, plain: &str) -> bool {
    let kept = Vec::from_iter(MASK.split(masked).map(regex::escape));
    let pattern = Regex::new(&format!("(?s)^{}$", kept.join("(.+)")));
    let Some(hidden) = pattern.ok().and_then(|pattern| pattern.captures(plain)) else {
        return false;
    };
    MASK.find_iter(masked).zip(hidden.iter().skip(1).flatten()).all(|(mask, hidden)| {
        let hidden = hidden.as_str();
        match mask.as_str() {
            MARK => super::redact(hidden, Scope::Message) == MARK,
            // A variable's value was masked first, and then the field that held it.
            mask => [hidden, &super::redact(hidden, Scope::Reply)]
                .map(|it| stamp(it.as_bytes()))
                .contains(&mask.to_owned()),
        }
    })
}
