//! Brace expansion, on text in which the unquoted braces and commas have been marked.

use crate::text::{UNKNOWN, derived_from};

const OPEN: char = '\u{fdd2}';
const COMMA: char = '\u{fdd3}';
const CLOSE: char = '\u{fdd4}';
/// Past this many bytes of work, the word counts as unknown.
const MAX_WORK: usize = 1 << 16;

pub(crate) fn mark(bare: &str) -> impl Iterator<Item = char> {
    bare.chars().map(|c| match c {
        '{' => OPEN,
        ',' => COMMA,
        '}' => CLOSE,
        other => other,
    })
}

fn unmark(text: &str) -> String {
    text.replace(OPEN, "{").replace(COMMA, ",").replace(CLOSE, "}")
}

/// The words that `marked` stands for, and the bytes of work that they took.
pub(crate) fn expand(marked: String) -> (Vec<String>, usize) {
    if marked.is_ascii() {
        return (vec![marked], 0);
    }
    let (mut words, mut work) = (Vec::new(), 0);
    let mut pending = vec![marked];
    while let Some(word) = pending.pop() {
        let Some((before, inside, after)) = first_group(&word) else {
            words.push(unmark(&word));
            continue;
        };
        for choice in choices(inside).into_iter().rev() {
            work += word.len();
            if work > MAX_WORK {
                words.push(derived_from([unmark(&word)]));
                return (words, work);
            }
            pending.push(format!("{before}{choice}{after}"));
        }
    }
    (words, work)
}

/// The text before, inside and after the group that closes first.
fn first_group(word: &str) -> Option<(&str, &str, &str)> {
    let first = word.find(OPEN)?;
    let close = first + word[first..].find(CLOSE)?;
    let (before, inside) = word[..close].rsplit_once(OPEN)?;
    Some((before, inside, &word[close + CLOSE.len_utf8()..]))
}

fn choices(inside: &str) -> Vec<String> {
    if inside.contains(COMMA) {
        return inside.split(COMMA).map(str::to_owned).collect();
    }
    match inside.as_bytes() {
        &[from, b'.', b'.', to] => {
            (from.min(to)..=from.max(to)).map(|byte| char::from(byte).to_string()).collect()
        }
        _ if inside.contains("..") => vec![UNKNOWN.to_owned()],
        _ => vec![format!("{{{inside}}}")],
    }
}
