//! What each column of a table means. It is settled for the whole table, so an empty cell never falls back on another column.

use indexmap::IndexMap;
use pi_eval_core::Diagnostic;
use pi_eval_core::text::{excerpt, quoted, slug};

use super::Template;
use crate::keys;
use crate::limits::MAX_COLUMNS;
use crate::node::Node;

/// Other names for a field, in tiers. The field's own name, or else the first tier that the table has, is used.
#[rustfmt::skip]
const ALIASES: &[(&str, &[&[&str]])] = &[
    ("prompt", &[
        &["input", "question", "problem", "query", "instruction", "question_text", "question_stem", "prompt_text",
          "input_text", "user_prompt", "user_input", "prompts", "questions", "inputs"],
        &["ctx"], &["text"], &["task"],
    ]),
    ("expected", &[
        &["expected_answer", "expected_output", "expected_result", "expected_value", "correct_answer", "ground_truth",
          "reference_answer", "final_answer", "answer_key", "ideal"],
        &["answer", "target", "answers", "targets"], &["gold_answer"], &["answer_index"], &["correct"], &["label"],
        &["solution"], &["reference"], &["output"], &["key"],
    ]),
    ("id", &[&["task_id"], &["question_id"], &["problem_id"], &["unique_id"], &["uid"], &["test_id"], &["case_id"]]),
    ("options", &[&["choices", "answer_choices", "endings"]]),
    ("grader", &[&["scorer", "grader_type"]]),
    ("system", &[&["system_prompt", "system_message"]]),
    ("category", &[&["subject"], &["topic"]]),
    ("tol", &[&["tolerance"]]),
    ("rel_tol", &[&["relative_tolerance"]]),
    ("gold", &[&["gold_answer"]]),
    ("decoys", &[&["decoy"]]),
    ("meta", &[&["metadata"]]),
];

/// Columns that a question usually cannot be answered without.
const CONTEXT: &[&str] = &[
    "context",
    "passage",
    "article",
    "story",
    "document",
    "body",
    "premise",
    "paragraph",
    "input",
    "instruction",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Meaning {
    Field(&'static str),
    /// The text of one option; the number gives their order.
    Option(usize),
    Meta,
}

struct Column {
    slug: String,
    meaning: Meaning,
}

pub(super) struct Columns(IndexMap<String, Column>);

/// The field that a key is another name or spelling for.
pub(crate) fn field_meant_by(key: &str) -> Option<&'static str> {
    let key = slug(key);
    let alias = ALIASES.iter().find(|(_, tiers)| tiers.iter().any(|tier| tier.contains(&&*key)));
    keys::column_keys().find(|known| *known == key).or(alias.map(|(field, _)| *field))
}

/// The place among the options of a column such as `B`, `option_b` or `choice2`.
fn option_place(slug: &str) -> Option<usize> {
    let label = ["option", "choice", "answer"].iter().find_map(|prefix| slug.strip_prefix(prefix));
    match label.unwrap_or(slug).trim_start_matches('_').as_bytes() {
        [letter @ b'a'..=b'j'] => Some(usize::from(letter - b'a')),
        [digit @ b'0'..=b'9'] if label.is_some() && !slug.starts_with("answer") => {
            Some(usize::from(digit - b'0'))
        }
        _ => None,
    }
}

impl Columns {
    pub(super) fn of(rows: &[&Node]) -> Result<Columns, Diagnostic> {
        let mut columns = Columns(IndexMap::new());
        for (heading, value) in rows.iter().filter_map(|row| row.entries()).flatten() {
            if !value.is_null() && !columns.0.contains_key(&**heading) {
                let column = Column { slug: slug(heading).into_owned(), meaning: Meaning::Meta };
                columns.0.insert(heading.to_string(), column);
            }
            if columns.0.len() > MAX_COLUMNS {
                return Err(Diagnostic::too_large(MAX_COLUMNS, "columns").at(value.line));
            }
        }
        for field in keys::column_keys() {
            columns.assign(field, &[field]);
        }
        for (field, tiers) in ALIASES {
            tiers.iter().for_each(|tier| columns.assign(field, tier));
        }
        Ok(columns)
    }

    fn assign(&mut self, field: &'static str, slugs: &[&str]) {
        if !self.has(field) {
            let free = self.0.values_mut().filter(|column| column.meaning == Meaning::Meta);
            free.filter(|column| slugs.contains(&&*column.slug))
                .for_each(|column| column.meaning = Meaning::Field(field));
        }
    }

    /// Takes columns such as `option_a` and `option_b` for options. A bare `a` and `b` might be operands.
    pub(super) fn find_options(&mut self, keys_are_letters: bool) {
        let place = |column: &Column| {
            option_place(&column.slug).filter(|_| keys_are_letters || column.slug.len() > 1)
        };
        let mut places: Vec<usize> = self.0.values().filter_map(place).collect();
        places.sort_unstable();
        if places.len() >= 2 && !self.has("options") {
            for column in self.0.values_mut() {
                if let Some(place) = place(column) {
                    column.meaning =
                        Meaning::Option(places.partition_point(|earlier| *earlier < place));
                }
            }
        }
    }

    pub(super) fn meaning(&self, heading: &str) -> Meaning {
        self.0.get(heading).map_or(Meaning::Meta, |column| column.meaning)
    }

    pub(super) fn has(&self, field: &str) -> bool {
        self.slug_of(field).is_some()
    }

    /// The heading, as a slug, of the column that holds a field.
    pub(super) fn slug_of(&self, field: &str) -> Option<&str> {
        let holds =
            |column: &&Column| matches!(column.meaning, Meaning::Field(held) if held == field);
        self.0.values().find(holds).map(|column| column.slug.as_str())
    }

    pub(super) fn headings(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// The first cells of a row that hold a field: more than one only where two columns compete.
    pub(super) fn cells<'n, 'a>(
        &self,
        row: &'n Node<'a>,
        field: &str,
    ) -> impl Iterator<Item = (&'n str, &'n Node<'a>)> {
        let cells =
            row.entries().unwrap_or_default().iter().map(|(heading, value)| (&**heading, value));
        cells.filter(move |(heading, value)| {
            !value.is_null()
                && matches!(self.meaning(heading), Meaning::Field(held) if held == field)
        })
    }

    pub(super) fn cell<'n, 'a>(&self, row: &'n Node<'a>, field: &str) -> Option<&'n Node<'a>> {
        self.cells(row, field).next().map(|(_, value)| value)
    }

    pub(super) fn listed(&self) -> String {
        quoted(self.headings().take(20))
    }

    /// Warnings about columns that go to `meta` but look as if they were meant to count.
    pub(super) fn warnings(&self, template: Option<&Template>) -> Vec<Diagnostic> {
        let unused = self.0.iter().filter(|(_, column)| column.meaning == Meaning::Meta);
        let unused = unused
            .filter(|(_, column)| !template.is_some_and(|template| template.uses(&column.slug)));
        let doubt = |(heading, column): (&String, &Column)| {
            let heading = excerpt(heading);
            if CONTEXT.contains(&&*column.slug) && template.is_none() {
                let remedy = format!(
                    "if it is needed, use a template such as '{{{heading}}} {{{}}}'",
                    self.slug_of("prompt")?
                );
                return Some(Diagnostic::new(
                    "column",
                    format!("the model is not shown the column `{heading}`"),
                    remedy,
                ));
            }
            let nearest = self.near_miss(&column.slug)?;
            Some(Diagnostic::new(
                "column",
                format!("the column `{heading}` has no effect"),
                format!("did you mean `{nearest}`?"),
            ))
        };
        unused.filter_map(doubt).map(Diagnostic::warning).collect()
    }

    /// An absent field whose name is one slip away from a heading.
    fn near_miss(&self, slug: &str) -> Option<&'static str> {
        let aliases =
            ALIASES.iter().flat_map(|(_, tiers)| tiers.iter().copied().flatten().copied());
        let is_slip = |name: &&str| {
            name.len() > 5 && slug.len() < 40 && strsim::osa_distance(slug, name) == 1
        };
        keys::column_keys()
            .chain(aliases)
            .filter(is_slip)
            .filter_map(field_meant_by)
            .find(|field| !self.has(field))
    }
}
