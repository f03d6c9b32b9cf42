//! What the plainest uses of `sed` and `jq` make of a file. Any other use gives None.

use regex::{NoExpand, Regex};
use serde_json::Value;

use crate::options::Options;
use crate::text::is_known;

const MAX_SCRIPT_BYTES: usize = 4096;

/// For scripts of the form `s/from/to/`.
pub(super) fn sed(options: &Options, text: &str) -> Option<String> {
    let is_plain = options.has_only("-i --in-place -e --expression -E");
    let mut scripts = Vec::from_iter(options.values("-e --expression"));
    if scripts.is_empty() {
        scripts.push(options.operands.first()?);
    }
    let apply = |text: String, script: &&str| substitute(script, options.has("-E"), &text);
    scripts.iter().try_fold(text.to_owned(), apply).filter(|_| is_plain)
}

fn substitute(script: &str, is_extended: bool, text: &str) -> Option<String> {
    let mut chars = script.strip_prefix('s').filter(|it| it.len() < MAX_SCRIPT_BYTES)?.chars();
    let delimiter = chars.next()?;
    let parts = Vec::from_iter(chars.as_str().split(delimiter));
    let [from, to, flags @ ("" | "g")] = parts[..] else { return None };
    let to = to.replace("\\n", "\n");
    if from.is_empty() || to.contains(['\\', '&']) || !is_known(script) {
        return None;
    }
    let mut pattern = String::new();
    let mut chars = from.chars();
    while let Some(c) = chars.next() {
        match c {
            '\\' => pattern.extend(['\\', chars.next().filter(|it| ".*[]s".contains(*it))?]),
            '|' | '?' | '(' | ')' | '{' | '}' | '+' if !is_extended => pattern.extend(['\\', c]),
            // sed takes the longest of several matches, and this engine the first.
            '|' | '?' => return None,
            _ => pattern.push(c),
        }
    }
    let (pattern, limit) = (Regex::new(&pattern).ok()?, usize::from(flags.is_empty()));
    let mut edited = String::new();
    for line in text.lines() {
        edited += &pattern.replacen(line, limit, NoExpand(&to));
        edited.push('\n');
        if edited.len() > 2 * text.len() + MAX_SCRIPT_BYTES {
            return None;
        }
    }
    Some(edited)
}

/// For steps of the forms `.a.b = JSON`, `.a += JSON`, `. + JSON` and `del(.a)`, joined by `|`.
pub(super) fn jq(filter: &str, text: &str) -> Option<String> {
    let mut top: Value =
        serde_json::from_str(text).ok().filter(|_| filter.len() < MAX_SCRIPT_BYTES)?;
    let mut rest = filter.trim();
    loop {
        rest = step(rest, &mut top)?.trim_start();
        match rest.strip_prefix('|') {
            Some(next) => rest = next.trim_start(),
            None => return rest.is_empty().then(|| format!("{top:#}\n")),
        }
    }
}

/// Applies the step that `filter` starts with, and gives what follows it.
fn step<'a>(filter: &'a str, top: &mut Value) -> Option<&'a str> {
    if let Some(inner) = filter.strip_prefix("del(") {
        let (keys, rest) = path(inner)?;
        let (last, parents) = keys.split_last()?;
        entry(top, parents)?.as_object_mut()?.remove(*last);
        return rest.strip_prefix(')');
    }
    let (keys, rest) = path(filter)?;
    let (operator, rest) = rest.split_at(rest.find(|c| !matches!(c, '+' | '='))?);
    let mut values = serde_json::Deserializer::from_str(rest).into_iter::<Value>();
    let value = values.next()?.ok()?;
    let adds = operator == "+=" || operator == "+" && keys.is_empty();
    match (entry(top, &keys)?, value) {
        (Value::Array(old), Value::Array(new)) if adds => old.extend(new),
        (Value::Object(old), Value::Object(new)) if adds => old.extend(new),
        (old, new) if operator == "=" || adds && old.is_null() => *old = new,
        _ => return None,
    }
    Some(&rest[values.byte_offset()..])
}

/// The keys of a path such as `.a.b`, and what follows it.
fn path(filter: &str) -> Option<(Vec<&str>, &str)> {
    let end = filter.find(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '.' | '_'))?;
    let keys = Vec::from_iter(filter[..end].strip_prefix('.')?.split_terminator('.'));
    (keys.len() < 16 && !keys.contains(&"")).then(|| (keys, filter[end..].trim_start()))
}

fn entry<'a>(top: &'a mut Value, keys: &[&str]) -> Option<&'a mut Value> {
    keys.iter().try_fold(top, |value, key| {
        (value.is_null() || value.is_object()).then(|| &mut value[*key])
    })
}
