//! YAML, read from the parser's events so that `007`, `NO` and `1.10` stay as typed.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use granit_parser::{Event, Parser, ScalarStyle, Span, StrInput, Tag};
use pi_eval_core::Diagnostic;
use pi_eval_core::text::excerpt;

use super::Contents;
use crate::limits::{MAX_ALIAS_BYTES, MAX_DEPTH};
use crate::node::{Data, Entry, Node};

const QUOTING: &str =
    "indent with spaces, and put text in quotes if it has `: ` or ` #`, or starts with a symbol";

pub(super) fn documents(text: &str) -> Result<Contents<'_>, Diagnostic> {
    let parser = Parser::new_from_str(text);
    let mut reader =
        Reader { text, parser, anchors: HashMap::new(), copied: 0, warnings: Vec::new() };
    let mut nodes = reader.nodes(0)?;
    nodes.retain(|node| !node.is_null());
    Ok(Contents { nodes, faults: reader.warnings, ..Contents::default() })
}

struct Reader<'a> {
    text: &'a str,
    parser: Parser<'a, StrInput<'a>>,
    anchors: HashMap<usize, Node<'a>>,
    /// The bytes copied for anchors and aliases so far.
    copied: usize,
    warnings: Vec<Diagnostic>,
}

impl<'a> Reader<'a> {
    /// The nodes up to the end of the enclosing sequence, mapping or file.
    fn nodes(&mut self, depth: usize) -> Result<Vec<Node<'a>>, Diagnostic> {
        let mut nodes = Vec::new();
        while let Some(event) = self.parser.next() {
            let (event, span) =
                event.map_err(|error| malformed(error.info()).at(error.marker().line()))?;
            if matches!(event, Event::SequenceEnd { .. } | Event::MappingEnd { .. }) {
                break;
            }
            nodes.extend(
                self.node(event, span, depth).map_err(|fault| fault.at(span.start.line()))?,
            );
        }
        Ok(nodes)
    }

    fn node(
        &mut self,
        event: Event<'a>,
        span: Span,
        depth: usize,
    ) -> Result<Option<Node<'a>>, Diagnostic> {
        let line = span.start.line();
        if let Some(tag) = event.tag().filter(|tag| !tag.is_yaml_core_schema()) {
            return Err(malformed(format!(
                "the tag `{}` has no meaning here",
                excerpt(&tag.original())
            )));
        }
        let (anchor, is_string) =
            (event.anchor_id(), event.tag().and_then(Tag::core_suffix) == Some("str"));
        let data = match event {
            _ if depth > MAX_DEPTH => return Err(crate::limits::too_deep()),
            Event::Scalar { value, style: ScalarStyle::Plain { .. }, .. } if !is_string => {
                self.plain(value, span)
            }
            Event::Scalar { value, .. } => Data::Text(value),
            Event::SequenceStart { .. } => Data::List(self.nodes(depth + 1)?),
            Event::MappingStart { .. } => Data::Map(entries(self.nodes(depth + 1)?)?),
            Event::Alias { anchor_id, .. } => {
                let anchored = self
                    .anchors
                    .get(&anchor_id)
                    .ok_or_else(|| malformed("an alias contains itself"))?;
                copy(anchored, depth, &mut self.copied)?.data
            }
            _ => return Ok(None),
        };
        let node = Node { line, data };
        if let Some(anchor) = anchor {
            self.anchors.insert(anchor, copy(&node, depth, &mut self.copied)?);
        }
        Ok(Some(node))
    }

    fn plain(&mut self, value: Cow<'a, str>, span: Span) -> Data<'a> {
        // In `prompt: Who wore #10?` the question ends at the `#`.
        let after = span.end.byte_offset().and_then(|end| self.text.get(end..)).unwrap_or_default();
        if after
            .strip_prefix(" #")
            .is_some_and(|comment| comment.starts_with(char::is_alphanumeric))
        {
            let message =
                format!("a `#` starts a comment here, so the value is only {:?}", excerpt(&value));
            let remedy = "put the value in quotes, or a space after the `#` if it is a comment";
            self.warnings
                .push(Diagnostic::new("comment", message, remedy).warning().at(span.end.line()));
        }
        if matches!(&*value, "" | "~" | "null" | "Null" | "NULL") {
            Data::Null
        } else {
            Data::Bare(value)
        }
    }
}

fn malformed(cause: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::new("syntax", format!("invalid YAML: {cause}"), QUOTING)
}

/// Pairs keys with values, and applies merge keys (`<<: *base`).
fn entries(nodes: Vec<Node>) -> Result<Vec<Entry>, Diagnostic> {
    let (mut entries, mut merged) = (Vec::new(), Vec::new());
    let mut nodes = nodes.into_iter();
    while let (Some(key), Some(value)) = (nodes.next(), nodes.next()) {
        match key.data {
            Data::Bare(name) if name == "<<" => {
                for base in value.items() {
                    merged.extend_from_slice(base.map("<<")?);
                }
            }
            Data::Bare(name) | Data::Text(name) => {
                entries.push((name, Node { line: key.line, ..value }))
            }
            _ => return Err(malformed("a key must be text").at(key.line)),
        }
    }
    if !merged.is_empty() {
        let mut taken: HashSet<Cow<str>> = entries.iter().map(|(name, _)| name.clone()).collect();
        entries.extend(merged.into_iter().filter(|(name, _)| taken.insert(name.clone())));
    }
    Ok(entries)
}

/// Clones a node, within the limits that stop a few aliases from filling the memory.
fn copy<'a>(node: &Node<'a>, depth: usize, copied: &mut usize) -> Result<Node<'a>, Diagnostic> {
    measure(node, depth, copied).map(|()| node.clone())
}

fn measure(node: &Node, depth: usize, copied: &mut usize) -> Result<(), Diagnostic> {
    *copied += size_of::<Entry>() + node.scalar().map_or(0, str::len);
    match &node.data {
        _ if *copied > MAX_ALIAS_BYTES => {
            Err(Diagnostic::too_large(MAX_ALIAS_BYTES, "bytes of aliases"))
        }
        _ if depth > MAX_DEPTH => Err(crate::limits::too_deep()),
        Data::List(items) => items.iter().try_for_each(|item| measure(item, depth + 1, copied)),
        Data::Map(entries) => entries.iter().try_for_each(|(key, value)| {
            *copied += key.len();
            measure(value, depth + 1, copied)
        }),
        _ => Ok(()),
    }
}
