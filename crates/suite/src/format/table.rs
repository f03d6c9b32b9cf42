//! Finds the headings in a grid of cells, and turns the rows below them into maps.

use pi_eval_core::text::slug;
use std::borrow::Cow;
use std::collections::HashSet;

use pi_eval_core::Diagnostic;
use pi_eval_core::text::{excerpt, quoted};

use super::{Contents, Layout};
use crate::limits::{MAX_COLUMNS, MAX_TITLE_ROWS};
use crate::node::{Data, Node};

/// The headings that the caller is looking for.
pub(crate) struct Headings<'a> {
    /// Whether a heading, given as its [`slug`], has a meaning.
    pub(crate) is_known: &'a (dyn Fn(&str) -> bool + Sync),
    /// What to do when no row has one.
    pub(crate) remedy: &'static str,
}

/// The cells of a row that are not empty, each with its column.
pub(super) struct Row<'a> {
    pub(super) line: usize,
    pub(super) cells: Vec<(usize, Data<'a>)>,
}

impl<'a> Row<'a> {
    fn texts(&self) -> impl Iterator<Item = (usize, &Cow<'a, str>)> {
        self.cells.iter().filter_map(|(column, data)| match data {
            Data::Text(text) | Data::Bare(text) => Some((*column, text)),
            _ => None,
        })
    }

    /// A line of dashes, a code fence, or the headings again where two exports were joined.
    fn is_decoration(&self, header: &Row) -> bool {
        let is_rule = |text: &str| {
            text.len() >= 3 && text.chars().all(|letter| matches!(letter, '-' | '=' | ':' | '`'))
        };
        self.texts().all(|(_, text)| is_rule(text)) || self.texts().eq(header.texts())
    }

    /// Whether the row has the columns of MMLU's files, which come without headings.
    fn is_bare_choice(&self) -> bool {
        matches!(self.texts().last(), Some((5, key)) if matches!(&**key, "A" | "B" | "C" | "D"))
    }

    /// Whether it has those of MGSM's: a question and a whole number.
    fn is_bare_sum(&self) -> bool {
        let is_whole = |key: &str| {
            key.trim_start_matches('-').split(',').all(|group| group.parse::<u64>().is_ok())
        };
        let is_question = |text: &str| text.len() > 20;
        matches!(Vec::from_iter(self.texts())[..], [(0, question), (1, key)] if is_question(question) && is_whole(key))
    }
}

/// The headings of a table in one of the known layouts that have none.
pub(super) fn implied_headings(
    rows: &[Row],
    headings: &Headings,
) -> Option<&'static [&'static str]> {
    match rows {
        _ if rows.is_empty() || !(headings.is_known)("question") => None,
        _ if rows.iter().all(Row::is_bare_choice) => {
            Some(&["question", "A", "B", "C", "D", "answer"])
        }
        _ if rows.iter().all(Row::is_bare_sum) => Some(&["question", "answer"]),
        _ => None,
    }
}

/// The number of known headings in the row that has the most, and the index of that row.
pub(super) fn best_header(rows: &[Row], headings: &Headings) -> Option<(usize, usize)> {
    let score = |row: &Row| {
        let known = row
            .texts()
            .take(MAX_COLUMNS)
            .map(|(_, text)| slug(text))
            .filter(|slug| (headings.is_known)(slug));
        known.collect::<HashSet<_>>().len()
    };
    let scores =
        rows.iter().take(MAX_TITLE_ROWS).map(score).zip(0..).filter(|(score, _)| *score > 0);
    scores.max_by_key(|&(score, index)| (score, std::cmp::Reverse(index)))
}

/// Turns rows into maps. With `ragged_is_fault`, a cell past the last heading means that a row was split wrongly.
pub(super) fn records<'a>(
    mut rows: Vec<Row<'a>>,
    headings: &Headings,
    layout: Layout,
    ragged_is_fault: bool,
) -> Result<Contents<'a>, Diagnostic> {
    let mut contents = Contents { layout, ..Contents::default() };
    if rows.is_empty() {
        return Ok(contents);
    }
    let header = take_header(&mut rows, headings, &mut contents.faults)?;
    let names = column_names(&header).map_err(|fault| fault.at(header.line))?;
    for row in rows.into_iter().filter(|row| !row.is_decoration(&header)) {
        let line = row.line;
        if ragged_is_fault && row.cells.last().is_some_and(|(column, _)| *column >= names.len()) {
            let message = format!(
                "this row has more cells than the {} headings on line {}",
                names.len(),
                header.line
            );
            let remedy = "put a cell in double quotes if it holds the separator, and give every column a heading";
            contents.faults.push(Diagnostic::new("syntax", message, remedy).at(line));
            continue;
        }
        let named = |(column, data): (usize, Data<'a>)| {
            let cell = Node { line, data };
            // A column with no heading is most often a data frame's row numbers, but may be a passage.
            let is_prose =
                cell.scalar().is_some_and(|text| text.split_whitespace().nth(3).is_some());
            let unheaded = || is_prose.then(|| format!("column_{}", column + 1).into());
            Some((names.get(column).cloned().flatten().or_else(unheaded)?, cell))
        };
        let entries: Vec<_> = row.cells.into_iter().filter_map(named).collect();
        if !entries.is_empty() {
            contents.nodes.push(Node { line, data: Data::Map(entries) });
        }
    }
    Ok(contents)
}

/// Removes the headings and the titles above them.
fn take_header<'a>(
    rows: &mut Vec<Row<'a>>,
    headings: &Headings,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Row<'a>, Diagnostic> {
    if let Some(names) = implied_headings(rows, headings) {
        let names = names.iter().map(|name| Data::Text((*name).into()));
        return Ok(Row { line: 1, cells: names.enumerate().collect() });
    }
    let Some((_, index)) = best_header(rows, headings) else {
        let first = rows.iter().take(1).flat_map(Row::texts).take(8).map(|(_, text)| &**text);
        let message = format!("no row has a known heading; the first row is {}", quoted(first));
        return Err(Diagnostic::new("headings", message, headings.remedy)
            .at(rows.first().map_or(1, |row| row.line)));
    };
    let header = rows.remove(index);
    // Sorting a sheet can move its headings down among the data.
    if let Some(full) = rows.drain(..index).find(|row| row.cells.len() >= header.cells.len()) {
        let message = format!(
            "this row is above the headings on line {}, so it is skipped as a title",
            header.line
        );
        warnings.push(
            Diagnostic::new("skipped", message, "if it is data, move the headings to the top")
                .warning()
                .at(full.line),
        );
    }
    Ok(header)
}

fn column_names<'a>(header: &Row<'a>) -> Result<Vec<Option<Cow<'a, str>>>, Diagnostic> {
    let mut names = Vec::new();
    let mut seen = HashSet::new();
    for (column, name) in header.texts() {
        if column >= MAX_COLUMNS {
            return Err(Diagnostic::too_large(MAX_COLUMNS, "columns"));
        }
        if !seen.insert(name) {
            let message = format!("two columns are headed `{}`", excerpt(name));
            return Err(Diagnostic::new("headings", message, "rename or delete one"));
        }
        names.resize(column, None);
        names.push(Some(name.clone()));
    }
    Ok(names)
}
