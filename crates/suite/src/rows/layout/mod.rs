//! Says where a table keeps each field, as the user chose or as a public benchmark is laid out.
//!
//! Each such field is added to every row as a column of its own, so the rest of the importer needs
//! no other way to find it.

mod bfcl;
mod known;

use std::borrow::Cow;
use std::path::Path;

use pi_eval_core::file::{read_text, unix_lines};
use pi_eval_core::text::{excerpt, quoted, slug};
use pi_eval_core::{Diagnostic, Template};
use rayon::prelude::*;

pub(crate) use self::bfcl::{KEY_FOLDER, rewrite_bfcl};
use self::known::{Known, Written};
use super::columns::{self, ADDED, Meaning};
use super::lookup::{lookup, values_at};
use crate::format::Classes;
use crate::node::{Data, Node};

/// The rows whose headings are compared with those of known layouts.
const SAMPLED_ROWS: usize = 200;

/// A column that the user names as a field.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ColumnChoice {
    field: &'static str,
    heading: String,
}

impl ColumnChoice {
    /// `field` is a key of a task, or `context`, `aliases`, `distractors` or `meta`.
    pub fn new(field: &str, heading: &str) -> Result<ColumnChoice, Diagnostic> {
        Ok(ColumnChoice { field: columns::field_named(field)?, heading: heading.trim().to_owned() })
    }

    /// The choices in `defaults.columns`: each field with a heading, or a list of them.
    pub(crate) fn listed(map: &Node) -> Result<Vec<ColumnChoice>, Diagnostic> {
        let pairs = map.map("columns")?.iter().flat_map(|(field, headings)| {
            headings
                .items()
                .iter()
                .map(move |heading| ColumnChoice::new(field, heading.text(field)?))
        });
        pairs.collect()
    }

    /// Whether it names the column with this slug, or a key inside it.
    pub(crate) fn names(&self, column: &str) -> bool {
        slug(&self.heading) == column || root_of(&self.heading) == column
    }

    /// These choices, and those of `others` that are for other fields.
    pub(crate) fn before(own: &[ColumnChoice], others: Vec<ColumnChoice>) -> Vec<ColumnChoice> {
        let is_open = |other: &ColumnChoice| {
            other.field == "meta" || own.iter().all(|choice| choice.field != other.field)
        };
        own.iter().cloned().chain(others.into_iter().filter(is_open)).collect()
    }
}

fn root_of(path: &str) -> Cow<'_, str> {
    slug(path.split('.').next().unwrap_or_default())
}

/// Where a field's value comes from.
enum Source {
    Column(String),
    Text(Template),
    /// A prompt with worked examples, one of which may be the row itself.
    Examples(String),
    /// Two lists side by side: each name in the first is the `kind` of a map in the second.
    Kinds(String, String),
    /// Options with scores: the first of the best, or else all that score less.
    Scored {
        column: String,
        wants_best: bool,
    },
}

impl Source {
    fn of(written: &str) -> Source {
        let template = Template::parse(written);
        template.sole_name().map(str::to_owned).map_or(Source::Text(template), Source::Column)
    }

    fn uses(&self, column: &str) -> bool {
        match self {
            Source::Column(path) | Source::Scored { column: path, .. } => {
                slug(path) == column || root_of(path) == column
            }
            Source::Text(template) => template.uses(column),
            Source::Examples(text) => Template::parse(text).uses(column),
            Source::Kinds(names, maps) => [names, maps].iter().any(|it| *it == column),
        }
    }

    fn value<'a>(&self, row: &Node<'a>) -> Node<'a> {
        let filled = |template: &Template| {
            let cell = |name: &str| values_at(row, name).map(|it| it.as_lines().into_owned());
            Data::Text(
                template
                    .render(|name| cell(name).unwrap_or_default().into())
                    .trim()
                    .to_owned()
                    .into(),
            )
        };
        let data = match self {
            Source::Column(path) => values_at(row, path).map_or(Data::Null, |cell| cell.data),
            Source::Text(template) => filled(template),
            Source::Examples(text) => filled(&Template::parse(&without_example_of(row, text))),
            Source::Scored { column, wants_best } => {
                let options = lookup(row, column).map(scored).unwrap_or_default();
                let best = options.iter().map(|(_, score)| *score).fold(f64::MIN, f64::max);
                let wanted =
                    options.into_iter().filter(|(_, score)| (*score == best) == *wants_best);
                let texts = wanted.take(if *wants_best { 1 } else { usize::MAX });
                Data::List(texts.map(|(text, _)| Node::of_text(row.line, text)).collect())
            }
            Source::Kinds(names, maps) => {
                let [names, maps] =
                    [names, maps].map(|it| lookup(row, it).map_or(&[][..], Node::items));
                let joined = names.iter().enumerate().map(|(index, name)| {
                    let own = maps.get(index).and_then(Node::entries).unwrap_or_default();
                    let entries = own.iter().cloned().chain([("kind".into(), name.clone())]);
                    Node { line: row.line, data: Data::Map(entries.collect()) }
                });
                Data::List(joined.collect())
            }
        };
        Node { line: row.line, data }
    }
}

/// Reads a map from options to scores, or `choices` beside `labels`.
fn scored(cell: &Node) -> Vec<(String, f64)> {
    let pair = |text: &str, score: &Node| Some((text.to_owned(), score.scalar()?.parse().ok()?));
    match cell.get("choices").zip(cell.get("labels")) {
        Some((texts, scores)) => texts
            .items()
            .iter()
            .zip(scores.items())
            .filter_map(|(text, it)| pair(text.scalar()?, it))
            .collect(),
        None => cell
            .entries()
            .unwrap_or_default()
            .iter()
            .filter_map(|(text, it)| pair(text, it))
            .collect(),
    }
}

/// A prompt without the paragraphs that already hold this row, and so its answer.
fn without_example_of(row: &Node, prompt: &str) -> String {
    let template = Template::parse(prompt);
    let cells = template.names().filter_map(|name| lookup(row, name)?.scalar());
    let longest = cells.max_by_key(|cell| cell.len()).and_then(|cell| cell.trim().lines().last());
    let is_own = |part: &&str| {
        longest.is_some_and(|cell| part.contains(cell.trim())) && !part.contains("{{")
    };
    Vec::from_iter(prompt.split("\n\n").filter(|part| !is_own(part))).join("\n\n")
}

/// What is known of a table before its columns are looked at.
#[derive(Default)]
pub(crate) struct Plan {
    fields: Vec<(&'static str, Vec<Source>)>,
    /// The slugs of columns that the model is meant not to see here.
    hidden: Vec<String>,
    /// Those of columns that a config puts into the request.
    placed: Vec<String>,
    known: Option<&'static Known>,
    name: &'static str,
    /// Whether a function of the caller's takes the place of a layout's grader.
    pub(crate) is_graded_otherwise: bool,
    pub(crate) classes: Classes,
}

impl Plan {
    /// `placed` are columns that configs put into the request. `dir` holds the table, if files may be read.
    pub(crate) fn new(
        rows: &[&Node],
        chosen: &[ColumnChoice],
        placed: &[String],
        dir: Option<&Path>,
    ) -> Result<Plan, Diagnostic> {
        let sample = rows.iter().take(SAMPLED_ROWS).filter_map(|row| row.entries()).flatten();
        let mut headings = indexmap::IndexSet::new();
        headings.extend(sample.map(|(heading, _)| &**heading));
        let mut plan = Plan::default();
        if rows.is_empty() {
            return Ok(plan);
        }
        plan.placed.extend(placed.iter().map(|name| slug(name).into_owned()));
        for ColumnChoice { field, heading } in chosen {
            if *field == "meta" {
                plan.hidden.push(slug(heading).into_owned());
            } else if rows.iter().any(|row| values_at(row, heading).is_some()) {
                plan.add(field, Source::Column(heading.clone()));
            } else {
                let message =
                    format!("no row has a column `{}` to be the `{field}`", excerpt(heading));
                let remedy = columns::nearest(heading, headings.iter().copied());
                return Err(Diagnostic::new("column", message, remedy));
            }
        }
        let inner = rows[0].entries().unwrap_or_default().iter().flat_map(|(heading, cell)| {
            let keys = cell.entries().unwrap_or_default().iter();
            keys.map(|(key, _)| format!("{}.{}", slug(heading), slug(key)).into())
        });
        let slugs = Vec::from_iter(headings.iter().map(|heading| slug(heading)).chain(inner));
        if let Some((name, known)) = Known::fitting(&slugs, dir) {
            plan.name = name;
            plan.follow(known, chosen, dir)?;
        }
        Ok(plan)
    }

    fn follow(
        &mut self,
        known: &'static Known,
        chosen: &[ColumnChoice],
        dir: Option<&Path>,
    ) -> Result<(), Diagnostic> {
        self.known = Some(known);
        let is_open = |field: &str| chosen.iter().all(|choice| choice.field != field);
        if let Some((name, dir)) = known.prompt_file.as_ref().zip(dir).filter(|_| is_open("prompt"))
        {
            let text = read_text(&dir.join(name)).map_err(|mut error| error.problems.remove(0))?;
            self.add("prompt", Source::Examples(unix_lines(text.into()).into_owned()));
        }
        for (field, written) in known.fields.iter().filter(|(field, _)| is_open(field)) {
            let field = columns::field_named(field)?;
            match written {
                Written::One(text) => self.add(field, Source::of(text)),
                Written::Several(texts) => {
                    texts.iter().for_each(|it| self.add(field, Source::of(it)))
                }
                Written::Best { best_of: column } | Written::Rest { rest_of: column } => {
                    let wants_best = matches!(written, Written::Best { .. });
                    self.add(field, Source::Scored { column: column.clone(), wants_best });
                }
                Written::Kinds { kind, with } => {
                    self.add(field, Source::Kinds(kind.clone(), with.clone()))
                }
            }
        }
        Ok(())
    }

    fn add(&mut self, field: &'static str, source: Source) {
        match self.fields.iter_mut().find(|(other, _)| *other == field) {
            Some((_, sources)) => sources.push(source),
            None => self.fields.push((field, vec![source])),
        }
    }

    /// Adds each field to each row.
    pub(crate) fn apply(&self, records: &mut [Node], are_rows: &[bool]) {
        if self.fields.is_empty() {
            return;
        }
        let headings =
            Vec::from_iter(self.fields.iter().map(|(field, _)| format!("{ADDED}{field}")));
        records.par_iter_mut().zip(are_rows).filter(|(_, is_row)| **is_row).for_each(|(row, _)| {
            let values = self.fields.iter().map(|(field, sources)| joined(field, sources, row));
            let added = Vec::from_iter(headings.iter().cloned().map(Cow::Owned).zip(values));
            if let Data::Map(entries) = &mut row.data {
                entries.extend(added);
            }
        });
    }

    /// Whether a column is drawn on here, or is meant not to be shown.
    pub(super) fn settles(&self, column: &str) -> bool {
        let mut hidden = self.hidden.iter().chain(self.known.iter().flat_map(|it| &it.hidden));
        hidden.any(|name| name == column)
            || self.fields.iter().flat_map(|(_, sources)| sources).any(|it| it.uses(column))
    }

    pub(super) fn is_placed(&self, column: &str) -> bool {
        self.placed.iter().any(|name| name == column)
    }

    /// Says which columns a known layout leaves out. `unused` are those that have no meaning.
    pub(super) fn note<'h>(
        &self,
        settled: impl Iterator<Item = (&'h str, &'h str)>,
        unused: impl Iterator<Item = (&'h str, &'h str)>,
    ) -> Option<Diagnostic> {
        let known = self.known?;
        let hidden = settled.filter(|(_, slug)| known.hidden.iter().any(|it| it == slug));
        let left_out = Vec::from_iter(
            hidden.chain(unused.filter(|_| known.hides_the_rest)).map(|(heading, _)| heading),
        );
        let message = format!(
            "the file is read as {}, so the model is not shown {}",
            self.name,
            quoted(left_out.iter().take(8).copied())
        );
        let remedy = "to show one, use --template";
        (!left_out.is_empty()).then(|| Diagnostic::new("layout", message, remedy).warning())
    }

    pub(super) fn is_known(&self) -> bool {
        self.known.is_some()
    }

    /// Whether columns that mean nothing are known to be no part of the question.
    pub(super) fn is_whole(&self) -> bool {
        self.known.is_some_and(|known| known.hides_the_rest)
    }

    /// Whether keys that show no grader are sequences, to be given word for word.
    pub(super) fn is_verbatim(&self) -> bool {
        self.known.is_some_and(|known| known.verbatim)
    }

    /// Whether the keys are classes, which the question does not list.
    pub(super) fn has_classes(&self) -> bool {
        self.known.is_some_and(|known| known.classes)
    }

    /// The column that a field is taken from as it is.
    pub(super) fn column_of(&self, field: &str) -> Option<&str> {
        match &self.fields.iter().find(|(other, _)| *other == field)?.1[..] {
            [Source::Column(heading)] => Some(heading),
            _ => None,
        }
    }

    pub(super) fn grader(&self) -> Option<&'static str> {
        self.known.filter(|_| !self.is_graded_otherwise)?.grader.as_deref()
    }

    pub(super) fn first_option(&self) -> Option<usize> {
        self.known?.first_option
    }

    /// The key of a row that has none.
    pub(super) fn no_key(&self) -> Option<&'static str> {
        self.known?.no_key.as_deref()
    }
}

/// The value of a field that has several sources is a list, but the parts of a prompt are joined.
fn joined<'a>(field: &'static str, sources: &[Source], row: &Node<'a>) -> Node<'a> {
    if let [only] = sources {
        return only.value(row);
    }
    let values = Vec::from_iter(sources.iter().map(|source| source.value(row)));
    let mut items = Vec::from_iter(values.iter().flat_map(Node::items).cloned());
    while items.pop_if(|last| last.is_null()).is_some() {}
    // A gap among options is a fault, since it would shift their letters.
    items.retain(|item| field == "options" || !item.is_null());
    let data = match Meaning::of_field(field) {
        _ if items.is_empty() => Data::Null,
        Meaning::Field("prompt") | Meaning::Context => {
            Data::Text(Vec::from_iter(items.iter().map(Node::spelled)).join("\n\n").into())
        }
        _ => Data::List(items),
    };
    Node { line: row.line, data }
}
