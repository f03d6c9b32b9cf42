//! What each column of a table means. It is settled for the whole table, so an empty cell never falls back on another column.

use indexmap::IndexMap;
use pi_eval_core::Diagnostic;
use pi_eval_core::text::{excerpt, quoted, slug, suggest};
use rayon::prelude::*;
use rustc_hash::FxBuildHasher;

use crate::keys;
use crate::limits::MAX_COLUMNS;
use crate::node::Node;

/// Other names for a field, in tiers. The field's own name, or else the first tier that the table has, is used.
#[rustfmt::skip]
const ALIASES: &[(&str, &[&[&str]])] = &[
    ("prompt", &[
        &["input", "question", "problem", "query", "instruction", "question_text", "question_stem", "prompt_text",
          "input_text", "user_prompt", "user_input", "prompts", "questions", "inputs"],
        &["ctx"], &["text"], &["task"], &["utterance"], &["user_query", "problem_text"],
    ]),
    ("expected", &[
        &["expected_answer", "expected_output", "expected_result", "expected_value", "correct_answer", "ground_truth",
          "reference_answer", "final_answer", "answer_key", "ideal"],
        &["answer", "target", "answers", "targets"], &["gold_answer", "gold_answers", "golden_answers"], &["answer_index"],
        &["correct"], &["correct_option", "correct_choice"], &["gold_label"], &["label"],
        &["target_value"], &["solution"], &["reference"], &["output"], &["key"], &["correct_answers"], &["gt", "truth"],
    ]),
    ("id", &[&["task_id"], &["question_id"], &["problem_id"], &["unique_id"], &["uid"], &["test_id"], &["case_id"]]),
    ("options", &[&["choices", "answer_choices", "endings"], &["answer_options"]]),
    ("grader", &[&["scorer", "grader_type"]]),
    ("system", &[&["system_prompt", "system_message"]]),
    ("category", &[&["subject"], &["topic"]]),
    ("tol", &[&["tolerance"]]),
    ("rel_tol", &[&["relative_tolerance"]]),
    ("gold", &[&["gold_answer"]]),
    ("decoys", &[&["decoy"]]),
    ("meta", &[&["metadata"]]),
];

/// What the heading of a column that a plan adds starts with.
pub(super) const ADDED: char = '\u{1}';

/// The parts of a task that any number of columns may hold: the name by which a user asks for each,
/// and the headings that mean it. A heading may end in a number where it is written with `#`.
#[rustfmt::skip]
const PARTS: [(&str, Meaning, &[&str]); 4] = [
    ("context", Meaning::Context, &["context", "passage", "article", "story", "document", "body", "premise",
        "paragraph", "scenario", "narrative", "dialogue", "text", "instruction", "instructions"]),
    ("aliases", Meaning::Alias, &["aliases", "alias", "alias#", "answer_aliases", "accepted_answers",
        "acceptable_answers", "alternative_answers", "alternate_answers", "other_answers"]),
    ("distractors", Meaning::Distractor, &["distractors", "distractor#", "incorrect_answer#"]),
    ("images", Meaning::Image, &["image", "images", "image#", "img", "picture", "photo", "image_path", "image_paths",
        "image_file", "image_url", "img_path", "decoded_image"]),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Meaning {
    Field(&'static str),
    /// The text of one option; the number gives their order.
    Option(usize),
    /// Text that goes before the question.
    Context,
    /// More answers that are right.
    Alias,
    /// Wrong options, among which the key is put.
    Distractor,
    Image,
    /// Data that is meant to be only that, or that a field was made from.
    Settled,
    /// Data about which nothing is known.
    Meta,
}

impl Meaning {
    pub(super) fn of_field(field: &'static str) -> Meaning {
        PARTS.iter().find(|(name, ..)| *name == field).map_or(Meaning::Field(field), |part| part.1)
    }
}

pub(super) fn names_a_passage(slug: &str) -> bool {
    PARTS.iter().any(|(_, part, names)| *part == Meaning::Context && names.contains(&slug))
}

/// The field or part that a user's word stands for.
pub(super) fn field_named(typed: &str) -> Result<&'static str, Diagnostic> {
    let known = || keys::column_keys().chain(PARTS.map(|(name, ..)| name));
    let word = slug(typed);
    let is_image = word == "image";
    known().find(|name| *name == word || (is_image && *name == "images")).or(field_meant_by(typed)).ok_or_else(|| {
        let usual = "use prompt, context, options, distractors, expected, aliases, images, id, category or meta";
        keys::unknown_key(typed, suggest(typed, known()), usual)
    })
}

/// The remedy for a heading that a table lacks.
pub(super) fn nearest<'h>(typed: &str, headings: impl Iterator<Item = &'h str> + Clone) -> String {
    match suggest(typed, headings.clone()) {
        Some(nearest) => format!("did you mean `{nearest}`?"),
        None => format!("use one of {}", quoted(headings.take(20))),
    }
}

struct Column {
    slug: String,
    meaning: Meaning,
}

pub(super) struct Columns(IndexMap<String, Column, FxBuildHasher>);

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
    /// A column that `is_settled` is no field. One that `is_placed` by a config is no more than its heading says.
    pub(super) fn of(
        rows: &[&Node],
        is_settled: impl Fn(&str) -> bool,
        is_placed: impl Fn(&str) -> bool,
    ) -> Result<Columns, Diagnostic> {
        let mut columns = Columns(IndexMap::default());
        // Most rows have only the headings of the first, which all cores can see at once.
        let first = rows.first().and_then(|row| row.entries()).unwrap_or_default();
        let is_like_first = |row: &Node| {
            let own = row.entries().unwrap_or_default();
            own.len() == first.len()
                && own.iter().zip(first).all(|(own, (heading, value))| {
                    own.0 == *heading && (own.1.is_null() || !value.is_null())
                })
        };
        let others: Vec<_> = rows.par_iter().filter(|row| !is_like_first(row)).collect();
        for (heading, value) in
            first.iter().chain(others.iter().filter_map(|row| row.entries()).flatten())
        {
            if !value.is_null() && !columns.0.contains_key(&**heading) {
                let slug = slug(heading).into_owned();
                let meaning = match heading.strip_prefix(ADDED) {
                    Some(field) => Meaning::of_field(field_named(field)?),
                    None => Meaning::Meta,
                };
                columns.0.insert(heading.to_string(), Column { slug, meaning });
            }
            if columns.0.len() > MAX_COLUMNS {
                return Err(Diagnostic::too_large(MAX_COLUMNS, "columns").at(value.line));
            }
        }
        columns.relabel(Meaning::Settled, is_settled);
        for field in keys::column_keys().filter(|field| *field != "images") {
            columns.assign(field, &[field]);
        }
        for (field, tiers) in ALIASES {
            tiers.iter().for_each(|tier| columns.assign(field, tier));
        }

        columns.relabel(Meaning::Settled, is_placed);
        Ok(columns)
    }

    fn assign(&mut self, field: &'static str, slugs: &[&str]) {
        if !self.has(field) {
            self.relabel(Meaning::Field(field), |slug| slugs.contains(&slug));
        }
    }

    /// Gives a meaning to those columns without one whose slugs are wanted.
    pub(super) fn relabel(&mut self, meaning: Meaning, is_wanted: impl Fn(&str) -> bool) {
        let free = self.0.values_mut().filter(|column| column.meaning == Meaning::Meta);
        free.filter(|column| is_wanted(&column.slug)).for_each(|column| column.meaning = meaning);
    }

    /// Takes columns for the parts that their headings name, where the part and the heading `fit`.
    pub(super) fn find_parts(&mut self, fit: impl Fn(&Columns, Meaning, &str) -> bool) {
        // Beside another prompt, an instruction says what to do with it.
        if self.headings_of(Meaning::Field("prompt")).count() > 1 {
            let instructions = self.0.values_mut().filter(|column| column.slug == "instruction");
            instructions.for_each(|column| column.meaning = Meaning::Meta);
        }
        for (_, part, names) in PARTS {
            let is_named = |slug: &str| {
                let stem = slug.trim_end_matches(|letter: char| letter.is_ascii_digit());
                let numbered = format!("{}#", stem.trim_end_matches('_'));
                names.contains(&if stem == slug { slug } else { &numbered })
            };
            let free = self.headings_of(Meaning::Meta).filter(|(_, slug)| is_named(slug));
            let found = free.filter(|(heading, _)| fit(self, part, heading));
            let found = Vec::from_iter(found.map(|(_, slug)| slug.to_owned()));
            self.relabel(part, |slug| found.iter().any(|it| it == slug));
        }
    }

    /// The heading and the slug of each column with this meaning.
    pub(super) fn headings_of(&self, meaning: Meaning) -> impl Iterator<Item = (&str, &str)> {
        let found = self.0.iter().filter(move |(_, column)| column.meaning == meaning);
        found.map(|(heading, column)| (heading.as_str(), column.slug.as_str()))
    }

    pub(super) fn has_part(&self, meaning: Meaning) -> bool {
        self.headings_of(meaning).next().is_some()
    }

    /// The cells of a row that hold a part.
    pub(super) fn parts<'n, 'a>(
        &self,
        row: &'n Node<'a>,
        part: Meaning,
    ) -> impl Iterator<Item = &'n Node<'a>> {
        self.headings_of(part).filter_map(|(heading, _)| row.get(heading))
    }

    /// Whether several columns are headed as options are.
    pub(super) fn may_be_options(&self) -> bool {
        self.0.values().filter_map(|column| option_place(&column.slug)).count() >= 2
    }

    /// Takes columns such as `option_a` and `option_b` for options. A bare `a` and `b` might be operands.
    pub(super) fn find_options(&mut self, keys_are_letters: bool) {
        let place = |column: &Column| {
            option_place(&column.slug).filter(|_| {
                column.meaning != Meaning::Settled && (keys_are_letters || column.slug.len() > 1)
            })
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

    pub(super) fn headings(&self) -> impl Iterator<Item = &str> + Clone {
        self.0.keys().map(String::as_str).filter(|heading| !heading.starts_with(ADDED))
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

    /// Warnings about columns whose headings look like slips, or like settings.
    pub(super) fn warnings(&self, is_shown: impl Fn(&str) -> bool) -> Vec<Diagnostic> {
        let doubt = |(heading, slug)| {
            let message = format!("the column `{}` has no effect", excerpt(heading));
            let remedy = match slug {
                "weight" => {
                    "every task counts alike; `must_pass` marks one that matters most".into()
                }
                _ => format!("did you mean `{}`?", self.near_miss(slug)?),
            };
            Some(Diagnostic::new("column", message, remedy).warning())
        };
        self.headings_of(Meaning::Meta)
            .filter(|(_, slug)| !is_shown(slug))
            .filter_map(doubt)
            .collect()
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
