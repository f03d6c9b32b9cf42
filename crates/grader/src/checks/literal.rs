//! `literal`: the reply ends with a Python value, such as what a function returns.

use pi_eval_core::grade::excerpt;
use pi_eval_core::{Grade, GraderError};

use super::{Check, Reply};
use crate::layout::{is_fence, last_code_block, tail};
use crate::response::Examples;
use crate::spec::{Spec, SpecError};

const MAX_NESTING: usize = 64;
/// How much of a reply's end is searched, and from how many places in it.
const SEARCHED_BYTES: usize = 1 << 16;
const MOST_STARTS: usize = 16;
/// What a value may follow on its line.
const LEADS: [&str; 7] = ["==", "=", ": ", " is ", " returns ", "->", " be "];

/// The key in its one spelling.
#[derive(Debug)]
pub(super) struct Literal(String);

impl Literal {
    pub fn new(spec: &Spec) -> Result<Self, SpecError> {
        let key = spec.key()?;
        spelled(key).map(Self).ok_or_else(|| {
            let message = format!("the key `{}` is not a Python literal", excerpt(key));
            SpecError::new("expected", message, "write it as Python prints it, with text in quotes")
        })
    }
}

impl Check for Literal {
    fn grade(&self, reply: &Reply<'_>) -> Result<Grade, GraderError> {
        let text = tail(reply.text.trim(), SEARCHED_BYTES);
        let last_line = text
            .lines()
            .rev()
            .find(|line| !line.trim().is_empty() && !is_fence(line) && line.trim() != "[/ANSWER]");
        let places = [
            Some(text),
            last_line,
            Some(last_code_block(text)).filter(|block| block.len() < text.len()),
        ];
        Ok(match places.into_iter().flatten().find_map(ending_value) {
            Some(found) => Grade::compared(found == self.0, &found, &self.0),
            None => {
                Grade::unanswered("no answer found: the reply does not end with a Python literal")
            }
        })
    }

    fn examples(&self) -> Examples {
        Examples::of(&self.0, [format!("[{}]", self.0)]).with_narration()
    }

    fn key_equals(&self, value: &str) -> Option<bool> {
        Some(spelled(value).as_ref() == Some(&self.0))
    }
}

/// The longest ending of `text` that is a value.
fn ending_value(text: &str) -> Option<String> {
    let text = text.trim().trim_start_matches("[ANSWER]").trim_end_matches("[/ANSWER]");
    let after = |lead: &'static str| {
        text.match_indices(lead).take(MOST_STARTS).map(move |(at, _)| at + lead.len())
    };
    let mut starts = Vec::from_iter(LEADS.into_iter().flat_map(after).chain([0]));
    starts.sort_unstable();
    let bare =
        |start: usize| text[start..].trim().trim_end_matches('.').trim_matches(['`', '*', ' ']);
    starts.into_iter().find_map(|start| spelled(bare(start)))
}

/// One spelling for all those of a value: spaces, the kind of quotes and the order in a dict or a set do not count.
fn spelled(text: &str) -> Option<String> {
    let mut rest = text;
    value(&mut rest, 0).filter(|_| rest.trim().is_empty())
}

fn value(rest: &mut &str, depth: usize) -> Option<String> {
    *rest = rest.trim_start();
    let first = rest.chars().next().filter(|_| depth < MAX_NESTING)?;
    let closing = match first {
        '[' => ']',
        '(' => ')',
        '{' => '}',
        '\'' | '"' => return quoted(rest, first),
        _ => return word(rest, depth),
    };
    *rest = &rest[1..];
    let (mut items, mut has_comma) = (Vec::new(), false);
    while !skips(rest, closing) {
        let mut item = value(rest, depth + 1)?;
        if first == '{' && skips(rest, ':') {
            item = format!("{item}: {}", value(rest, depth + 1)?);
        }
        items.push(item);
        has_comma = skips(rest, ',');
        if !has_comma && !rest.starts_with(closing) {
            return None;
        }
    }
    if first == '{' {
        items.sort();
    }
    Some(match &items[..] {
        [only] if first == '(' && has_comma => format!("({only},)"),
        [only] if first == '(' => only.clone(),
        _ => format!("{first}{}{closing}", items.join(", ")),
    })
}

fn skips(rest: &mut &str, mark: char) -> bool {
    *rest = rest.trim_start();
    rest.strip_prefix(mark).map(|after| *rest = after).is_some()
}

/// Escapes stay as they are written, but for those of quotes.
fn quoted(rest: &mut &str, quote: char) -> Option<String> {
    let (mut letters, mut text) = (rest[1..].chars(), String::new());
    loop {
        match letters.next()? {
            '\\' => match letters.next()? {
                '"' => text.push('"'),
                escaped => text.extend(['\\', escaped]),
            },
            letter if letter == quote => break,
            '\'' => text.push_str("\\'"),
            letter => text.push(letter),
        }
    }
    *rest = letters.as_str();
    Some(format!("'{text}'"))
}

/// A number, a constant, bytes, or a container made by its name, as in `set()`.
fn word(rest: &mut &str, depth: usize) -> Option<String> {
    let end = rest
        .find(|it: char| !it.is_ascii_alphanumeric() && !"+-._".contains(it))
        .unwrap_or(rest.len());
    let word;
    (word, *rest) = rest.split_at(end);
    match word {
        "True" | "False" | "None" => Some(word.to_owned()),
        "b" | "set" | "frozenset" | "bytearray" if rest.starts_with(['\'', '"', '(']) => {
            Some(format!("{word}{}", value(rest, depth + 1)?))
        }
        _ if word.trim_start_matches('-').bytes().all(|it| it.is_ascii_digit())
            && word.parse::<f64>().is_ok() =>
        {
            Some(word.to_owned())
        }
        _ => word.parse::<f64>().ok().map(|number| number.to_string()),
    }
}
