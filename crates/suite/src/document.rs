//! The shapes that a file may have: a suite with a header, or a plain list of tasks or rows.

use pi_eval_core::Diagnostic;
use pi_eval_core::text::slug;
use rayon::prelude::*;

use crate::format::Layout;
use crate::keys::not_among;
use crate::node::{Data, Entry, Node, distinct_keys, value_of};
use crate::{build, rows};

pub(crate) const HEADER_KEYS: &[&str] = &[
    "name",
    "description",
    "version",
    "include",
    "defaults",
    "tasks",
    "truncated",
    "meta",
    "$schema",
];
/// Where public data sets put their rows.
const ROW_LISTS: &[&str] =
    &["examples", "data", "rows", "questions", "samples", "instances", "paragraphs", "qas"];

/// Tasks that share a header.
#[derive(Default)]
pub(crate) struct Document<'a> {
    pub(crate) name: Option<String>,
    /// Each path with its line.
    pub(crate) includes: Vec<(String, usize)>,
    pub(crate) defaults: Vec<Entry<'static>>,
    pub(crate) truncated_fails: Option<bool>,
    pub(crate) records: Vec<Node<'a>>,
    /// Whether the records stand under `tasks`, where every key must be ours.
    pub(crate) is_strict: bool,
}

/// What a map at the top of a file is.
#[derive(PartialEq)]
enum Shape {
    Header,
    Record,
    /// A data set, or a passage with its questions.
    Wrapper,
    /// Rows, each under its id.
    ById,
}

/// The index of the entry that holds a wrapper's rows.
fn rows_in(node: &Node) -> Option<usize> {
    let holds_rows = |(key, value): &Entry| {
        value.items().first().is_some_and(|row| row.entries().is_some())
            && slug(key).rsplit('_').next().is_some_and(|last| ROW_LISTS.contains(&last))
    };
    // Beside a list of questions, one of paragraphs is what they are about.
    let lists = node.entries()?.iter().enumerate().filter(|(_, entry)| holds_rows(entry));
    let first = lists.min_by_key(|(_, (key, _))| slug(key) == "paragraphs");
    first.map(|(index, _)| index).filter(|_| !rows::has_prompt(node))
}

/// Adds the rows in a wrapper, at any depth. Each gets what stood beside it, if that may be part of its question.
fn unwrap_into<'a>(records: &mut Vec<Node<'a>>, mut node: Node<'a>) {
    let (Some(index), Data::Map(entries)) = (rows_in(&node), &mut node.data) else {
        return records.push(node);
    };
    let (_, list) = entries.remove(index);
    entries.retain(|(key, value)| rows::may_be_asked(key, value));
    for mut row in into_items(list) {
        if let Data::Map(own) = &mut row.data {
            let shared = entries.iter().filter(|(key, _)| value_of(own, key).is_none());
            own.splice(..0, Vec::from_iter(shared.cloned()));
        }
        unwrap_into(records, row);
    }
}

/// With `expects_records`, a map needs no prompt to be taken for one.
fn shape(node: &Node, expects_records: bool) -> Shape {
    if ["tasks", "include", "defaults"].iter().any(|key| node.get(key).is_some()) {
        return Shape::Header;
    }
    let entries = node.entries().unwrap_or_default();
    let is_question = |(_, row): &Entry| rows::has_prompt(row);
    // A record may hold one map, but hardly two or more and nothing else, each with a prompt.
    let fewest = 1 + usize::from(expects_records);
    match rows_in(node) {
        None if entries.len() >= fewest && entries.iter().all(is_question) => Shape::ById,
        Some(_) => Shape::Wrapper,
        _ if expects_records || rows::has_prompt(node) => Shape::Record,
        _ => Shape::Header,
    }
}

/// Sorts the values of a file into documents.
pub(crate) fn documents<'a>(
    mut nodes: Vec<Node<'a>>,
    layout: Layout,
    templated: bool,
    faults: &mut Vec<Diagnostic>,
) -> Vec<Document<'a>> {
    let has_cells = matches!(layout, Layout::Cells { .. });
    if let Some(total) = nodes.pop_if(|row| has_cells && is_total(row)) {
        let skipped = Diagnostic::new("skipped", "this row of totals is not a task", "delete it");
        faults.push(skipped.warning().at(total.line));
    }
    if let [only] = &mut nodes[..] {
        name_its_rows(only);
    }
    let expects_records = templated || nodes.len() > 1;
    let is_record =
        |node: &Node| node.entries().is_some() && shape(node, expects_records) == Shape::Record;
    if layout != Layout::Documents || nodes.par_iter().all(is_record) {
        return vec![Document { records: nodes, ..Document::default() }];
    }
    let mut loose = Document::default();
    let mut documents = Vec::new();
    for node in nodes {
        match (shape(&node, expects_records), node.data) {
            (_, Data::List(items)) => {
                items.into_iter().for_each(|item| unwrap_into(&mut loose.records, item))
            }
            (Shape::Header, Data::Map(entries)) => documents.extend(header(entries, faults)),
            (Shape::ById, Data::Map(entries)) => {
                loose.records.extend(entries.into_iter().map(|(id, mut row)| {
                    if let Data::Map(own) = &mut row.data
                        && value_of(own, "id").is_none()
                    {
                        own.push(("id".into(), Node::of_text(row.line, id)));
                    }
                    row
                }))
            }
            (_, data) => unwrap_into(&mut loose.records, Node { data, ..node }),
        }
    }
    documents.push(loose);
    documents
}

/// Where all of a file is a map with one list of questions, those are its rows, whatever they are called.
fn name_its_rows(file: &mut Node) {
    let is_open = shape(file, false) == Shape::Header;
    let Data::Map(entries) = &mut file.data else { return };
    let is_ours = |(key, _): &Entry| ["tasks", "include", "defaults"].contains(&&**key);
    if !is_open || entries.iter().any(is_ours) {
        return;
    }
    // A misspelt `tasks` must stay an error, since its keys are checked.
    let has_questions = |(key, list): &&mut Entry| {
        matches!(&list.data, Data::List(rows) if rows.len() > 1 && rows.iter().all(rows::has_prompt))
            && pi_eval_core::text::suggest(key, ["tasks"]).is_none()
    };
    if let [(key, _)] = &mut Vec::from_iter(entries.iter_mut().filter(has_questions))[..] {
        *key = "rows".into();
    }
}

/// Whether a row is the word `Total` and some numbers.
fn is_total(row: &Node) -> bool {
    let mut cells = row.entries().unwrap_or_default().iter().filter_map(|(_, cell)| cell.scalar());
    let is_number =
        |cell: &str| cell.chars().all(|letter| letter.is_ascii_digit() || ".,-% ".contains(letter));
    cells.next().is_some_and(|first| matches!(&*slug(first), "total" | "totals" | "grand_total"))
        && cells.all(is_number)
}

fn into_items(node: Node) -> Vec<Node> {
    if let Data::List(items) = node.data { items } else { vec![node] }
}

/// The document, unless its defaults are too faulty to build tasks on.
fn header<'a>(entries: Vec<Entry<'a>>, faults: &mut Vec<Diagnostic>) -> Option<Document<'a>> {
    let mut document = Document { is_strict: true, ..Document::default() };
    faults.extend(distinct_keys(&entries).err());
    for (key, value) in entries {
        let line = value.line;
        faults.extend(document.set(&key, value).err().map(|fault| fault.at(line)));
    }
    let mut in_defaults = build::check_defaults(&document.defaults);
    if let Some((_, first)) = document
        .defaults
        .first()
        .filter(|_| document.records.is_empty() && document.includes.is_empty())
    {
        let remedy = "put `tasks` or `include` beside `defaults`, and in TOML above `[defaults]`";
        in_defaults.push(
            Diagnostic::new("empty", "these defaults apply to no task", remedy).at(first.line),
        );
    }
    let is_sound = in_defaults.is_empty();
    faults.append(&mut in_defaults);
    is_sound.then_some(document)
}

impl<'a> Document<'a> {
    fn set(&mut self, key: &str, value: Node<'a>) -> Result<(), Diagnostic> {
        match key {
            _ if !HEADER_KEYS.contains(&key) => return Err(not_among(key, HEADER_KEYS)),
            _ if value.is_null() => {}
            "name" => self.name = Some(value.text(key)?.to_owned()),
            "include" => {
                let path = |item: &Node| item.text(key).map(|path| (path.to_owned(), item.line));
                self.includes = value.items().iter().map(path).collect::<Result<_, _>>()?;
            }
            "defaults" => {
                let entries = value.map(key)?.iter();
                self.defaults = entries
                    .map(|(key, value)| (key.to_string().into(), value.to_owned()))
                    .collect();
            }
            "truncated" => {
                self.truncated_fails = Some(match value.scalar() {
                    Some("fail") => true,
                    Some("missing") => false,
                    _ => {
                        return Err(value.mistyped(
                            key,
                            "\"fail\" or \"missing\"",
                            "write one of these",
                        ));
                    }
                });
            }
            "tasks" => match value.data {
                Data::List(items) => self.records = items,
                _ => {
                    return Err(value.mistyped(
                        key,
                        "a list",
                        "list the tasks; in TOML, start each with `[[tasks]]`",
                    ));
                }
            },
            _ => {}
        }
        Ok(())
    }
}
