//! CSV and TSV. The separator is the one under which the headings make sense.
//!
//! Fields are read one by one, because a whole-record reader hides a quote left open, which swallows the rows after it.

use std::borrow::Cow;

use csv_core::{ReadFieldResult, ReaderBuilder};
use pi_eval_core::Diagnostic;

use super::table::{self, Headings, Row};
use super::{Contents, Layout};
use crate::limits::{MAX_TASKS, MAX_TITLE_ROWS};
use crate::node::Data;

const SEPARATORS: [u8; 4] = *b",\t;|";

pub(super) fn table<'a>(text: &'a str, headings: &Headings) -> Result<Contents<'a>, Diagnostic> {
    let separator = SEPARATORS.into_iter().rev().max_by_key(|&separator| {
        let rows: Vec<Row> =
            Rows::new(text, separator, true).take(MAX_TITLE_ROWS).flatten().collect();
        let implied =
            table::implied_headings(&rows, headings).map(|names| (names.len(), names.len()));
        implied.or_else(|| {
            table::best_header(&rows, headings)
                .map(|(score, index)| (score, rows[index].cells.len()))
        })
    });
    let separator = separator.unwrap_or(b',');
    let read = |quoting| {
        Rows::new(text, separator, quoting).take(MAX_TASKS + 1).collect::<Result<Vec<_>, _>>()
    };
    // Spreadsheets quote cells in tab-separated files, and most other programs do not.
    let rows =
        read(true).or_else(|fault| if separator == b'\t' { read(false) } else { Err(fault) })?;
    if rows.len() > MAX_TASKS {
        return Err(Diagnostic::too_large(MAX_TASKS, "rows"));
    }
    table::records(rows, headings, Layout::Cells { semicolons: separator == b';' }, true)
}

/// The rows that are not empty.
struct Rows<'a> {
    reader: csv_core::Reader,
    quoting: bool,
    rest: &'a str,
    line: usize,
}

impl<'a> Rows<'a> {
    fn new(text: &'a str, separator: u8, quoting: bool) -> Rows<'a> {
        let reader = ReaderBuilder::new().delimiter(separator).quoting(quoting).build();
        Rows { reader, quoting, rest: text.trim_start_matches('\u{feff}'), line: 1 }
    }

    /// The next field as typed, without its separator, and whether it ends the row.
    fn field(&mut self) -> (&'a str, bool) {
        let text = self.rest.trim_start_matches(' ');
        let mut unquoted = [0; 256];
        let mut used = 0;
        let (end, ends_row) = loop {
            let (result, read, _) = self.reader.read_field(&text.as_bytes()[used..], &mut unquoted);
            used += read;
            match result {
                ReadFieldResult::InputEmpty | ReadFieldResult::OutputFull => {}
                ReadFieldResult::Field { record_end } => break (used - read.min(1), record_end),
                ReadFieldResult::End => break (used, true),
            }
        };
        self.line += memchr::memchr_iter(b'\n', &text.as_bytes()[..used]).count();
        self.rest = &text[used..];
        (&text[..end], ends_row)
    }

    fn row(&mut self) -> Result<Row<'a>, Diagnostic> {
        let mut row = Row { line: self.line, cells: Vec::new() };
        let mut fault = None;
        for column in 0.. {
            let line = self.line;
            let (typed, ends_row) = self.field();
            match if self.quoting { unquote(typed.trim()) } else { Some(typed.trim().into()) } {
                Some(text) if text.trim().is_empty() => {}
                Some(text) => row.cells.push((column, Data::Text(text))),
                None => fault = fault.or_else(|| Some(stray_quote().at(line))),
            }
            if ends_row {
                break;
            }
        }
        fault.map_or(Ok(row), Err)
    }
}

impl<'a> Iterator for Rows<'a> {
    type Item = Result<Row<'a>, Diagnostic>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let filled = self.rest.trim_start_matches(['\n', ' ']);
            self.line += self.rest[..self.rest.len() - filled.len()].matches('\n').count();
            self.rest = filled;
            if filled.is_empty() {
                return None;
            }
            match self.row() {
                Ok(row) if row.cells.is_empty() => {}
                outcome => return Some(outcome),
            }
        }
    }
}

/// A field without its quotes, unless they do not pair up.
fn unquote(typed: &str) -> Option<Cow<'_, str>> {
    let Some(opened) = typed.strip_prefix('"') else { return Some(typed.into()) };
    let inside = opened.strip_suffix('"')?;
    if !inside.contains('"') {
        return Some(inside.into());
    }
    inside
        .split("\"\"")
        .all(|part| !part.contains('"'))
        .then(|| inside.replace("\"\"", "\"").into())
}

fn stray_quote() -> Diagnostic {
    let remedy = "put the whole cell in double quotes, and double each quote inside it";
    Diagnostic::new(
        "syntax",
        "a cell opens with a double quote that does not close at the cell's end",
        remedy,
    )
}
