//! TOML.

use std::ops::Range;

use pi_eval_core::Diagnostic;
use pi_eval_core::file::Lines;
use toml::de::{DeTable, DeValue};

use super::Contents;
use crate::limits::MAX_DEPTH;
use crate::node::{Data, Node};

pub(super) fn document(text: &str) -> Result<Contents<'_>, Diagnostic> {
    let source = Source { text, lines: Lines::of(text) };
    let table = DeTable::parse(text).map_err(|error| {
        let remedy = "text needs straight quotes, and single quotes keep backslashes as typed";
        let line = source.lines.at(error.span().map_or(0, |span| span.start));
        Diagnostic::new("syntax", format!("invalid TOML: {}", error.message()), remedy).at(line)
    })?;
    let root = source.node(table.span(), DeValue::Table(table.into_inner()), 0)?;
    Ok(Contents { nodes: vec![root], ..Contents::default() })
}

struct Source<'a> {
    text: &'a str,
    lines: Lines,
}

impl<'a> Source<'a> {
    fn node(
        &self,
        span: Range<usize>,
        value: DeValue<'a>,
        depth: usize,
    ) -> Result<Node<'a>, Diagnostic> {
        let line = self.lines.at(span.start);
        let child = |value: toml::Spanned<DeValue<'a>>| {
            self.node(value.span(), value.into_inner(), depth + 1)
        };
        let typed = self.text.get(span).unwrap_or_default();
        let data = match value {
            _ if depth > MAX_DEPTH => return Err(crate::limits::too_deep().at(line)),
            DeValue::String(text) => Data::Text(text),
            DeValue::Integer(_) | DeValue::Float(_) if typed.contains('_') => {
                Data::Bare(typed.replace('_', "").into())
            }
            DeValue::Integer(_)
            | DeValue::Float(_)
            | DeValue::Boolean(_)
            | DeValue::Datetime(_) => Data::Bare(typed.into()),
            DeValue::Array(items) => {
                Data::List(items.into_iter().map(child).collect::<Result<_, _>>()?)
            }
            DeValue::Table(table) => {
                let mut entries: Vec<_> = table.into_iter().collect();
                entries.sort_by_key(|(key, _)| key.span().start);
                let entries =
                    entries.into_iter().map(|(key, value)| Ok((key.into_inner(), child(value)?)));
                Data::Map(entries.collect::<Result<_, Diagnostic>>()?)
            }
        };
        Ok(Node { line, data })
    }
}
