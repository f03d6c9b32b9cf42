//! JSON and JSON Lines. Values are split as raw text, so numbers keep their spelling and large files use all cores.

use std::borrow::Cow;
use std::fmt;

use pi_eval_core::Diagnostic;
use pi_eval_core::file::Lines;
use rayon::prelude::*;
use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::Contents;
use crate::limits::{MAX_DEPTH, MAX_TASKS};
use crate::node::{Data, Node};

/// The number of values worth sharing between cores.
const PARALLEL_VALUES: usize = 512;

/// Reads one JSON value, or several in a row: exports often put JSON Lines in a `.json` file.
pub(crate) fn documents(text: &str) -> Result<Contents<'_>, Diagnostic> {
    let source = Source { text, lines: Lines::of(text) };
    let mut stream = serde_json::Deserializer::from_str(text).into_iter::<Container>();
    let mut nodes = Vec::new();
    loop {
        let line = source.line_of(text[stream.byte_offset()..].trim_ascii_start());
        let Some(container) = stream.next() else {
            return Ok(Contents { nodes, ..Contents::default() });
        };
        let container = container.map_err(|error| malformed(&error).at(error.line()))?;
        nodes.push(Node { line, data: container.data(&|raw| source.line_of(raw), 0)? });
    }
}

/// Reads a value from each line, and reports every line that is malformed.
pub(super) fn lines(text: &str) -> Result<Contents<'_>, Diagnostic> {
    let filled = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
    let lines: Vec<(usize, &str)> = filled.take(MAX_TASKS + 1).collect();
    if lines.len() > MAX_TASKS {
        return Err(Diagnostic::too_large(MAX_TASKS, "lines"));
    }
    let first_error =
        lines.first().and_then(|(_, line)| serde_json::from_str::<IgnoredAny>(line).err());
    if first_error.is_some_and(|error| error.is_eof())
        && let Ok(indented) = documents(text)
    {
        return Ok(indented);
    }
    // Files joined with `cat` keep their byte-order marks.
    let (nodes, faults) = lines.into_par_iter().partition_map(|(line, text)| {
        container(text.trim_start_matches('\u{feff}'), line)
            .map_or_else(rayon::iter::Either::Right, rayon::iter::Either::Left)
    });
    Ok(Contents { nodes, faults, ..Contents::default() })
}

/// Reads an object or an array that stands on one line or in one cell.
pub(crate) fn container(text: &str, line: usize) -> Result<Node<'_>, Diagnostic> {
    nested(text, &|_| line, 0).map(|data| Node { line, data }).map_err(|fault| fault.at(line))
}

fn malformed(error: &serde_json::Error) -> Diagnostic {
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause);
    let remedy = if error.is_eof() {
        "check that the file is whole, and that every bracket and quote is closed"
    } else {
        "JSON needs straight double quotes and doubled backslashes, and has no comments, NaN or trailing commas"
    };
    Diagnostic::new(
        "syntax",
        format!(
            "invalid JSON at column {}: {}",
            error.column(),
            pi_eval_core::text::excerpt(cause)
        ),
        remedy,
    )
}

struct Source<'a> {
    text: &'a str,
    lines: Lines,
}

impl Source<'_> {
    fn line_of(&self, part: &str) -> usize {
        self.lines.at(part.as_ptr().addr() - self.text.as_ptr().addr())
    }
}

/// Gives the line of a slice of the source.
type LineOf<'f> = dyn Fn(&str) -> usize + Sync + 'f;

fn nested<'a>(text: &'a str, line_of: &LineOf, depth: usize) -> Result<Data<'a>, Diagnostic> {
    if depth == MAX_DEPTH {
        return Err(crate::limits::too_deep());
    }
    serde_json::from_str::<Container>(text).map_err(|error| malformed(&error))?.data(line_of, depth)
}

fn node<'a>(raw: &'a RawValue, line_of: &LineOf, depth: usize) -> Result<Node<'a>, Diagnostic> {
    let text = raw.get();
    let line = line_of(text);
    let data = match text.as_bytes() {
        [b'{' | b'[', ..] => nested(text, line_of, depth + 1),
        [b'"', .., b'"'] if !text.contains('\\') => Ok(Data::Text(text[1..text.len() - 1].into())),
        [b'"', ..] => serde_json::from_str(text)
            .map(|text| Data::Text(Cow::Owned(text)))
            .map_err(|error| malformed(&error)),
        b"null" => Ok(Data::Null),
        _ => Ok(Data::Bare(text.into())),
    };
    data.map(|data| Node { line, data }).map_err(|fault| fault.at(line))
}

/// Maps in order, and keeps the first fault whatever the number of threads.
fn each<T: Send, U: Send>(
    items: Vec<T>,
    convert: impl Fn(T) -> Result<U, Diagnostic> + Send + Sync,
) -> Result<Vec<U>, Diagnostic> {
    if items.len() < PARALLEL_VALUES {
        return items.into_iter().map(convert).collect();
    }
    items.into_par_iter().map(convert).collect::<Vec<_>>().into_iter().collect()
}

/// An object or an array, parsed one level deep.
enum Container<'a> {
    Array(Vec<&'a RawValue>),
    Object(Vec<(Key<'a>, &'a RawValue)>),
}

#[derive(Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'a> Container<'a> {
    fn data(self, line_of: &LineOf, depth: usize) -> Result<Data<'a>, Diagnostic> {
        match self {
            Container::Array(items) => each(items, |raw| node(raw, line_of, depth)).map(Data::List),
            Container::Object(entries) => {
                each(entries, |(Key(key), raw)| Ok((key, node(raw, line_of, depth)?)))
                    .map(Data::Map)
            }
        }
    }
}

impl<'a> Deserialize<'a> for Container<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ContainerVisitor)
    }
}

struct ContainerVisitor;

impl<'a> Visitor<'a> for ContainerVisitor {
    type Value = Container<'a>;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("an object or an array")
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose())
            .collect::<Result<_, _>>()
            .map(Container::Array)
    }

    fn visit_map<A: MapAccess<'a>>(self, mut entries: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| entries.next_entry().transpose())
            .collect::<Result<_, _>>()
            .map(Container::Object)
    }
}
