//! What can only be told from a whole table: its columns, its decimal mark, how its keys read, and its grader.

use pi_eval_core::Diagnostic;
use pi_eval_core::text::{excerpt, suggest};
use pi_eval_grader::FieldKind;
use rayon::prelude::*;

use super::choices::{KeyStyle, bare_label};
use super::columns::Columns;
use super::decimals::Decimals;
use super::{Importer, KEY_FIELDS, Template, lookup, worked};
use crate::format::Layout;
use crate::keys;
use crate::node::{Data, Entry, Node, value_of};

impl<'r> Importer<'r> {
    /// Surveys the records that are rows. Returns warnings about what was inferred, or the one fault that every row would repeat.
    pub(crate) fn new(
        records: &[Node],
        is_row: &(dyn Fn(&Node) -> bool + Sync),
        layout: Layout,
        template: Option<&'r Template>,
        defaults: &'r [Entry],
    ) -> Result<(Importer<'r>, Vec<Diagnostic>), Diagnostic> {
        let rows: &[&Node] =
            &records.par_iter().filter(|record| is_row(record)).collect::<Vec<_>>();
        let mut importer = Importer {
            columns: Columns::of(rows)?,
            has_cells: matches!(layout, Layout::Cells { .. }),
            template,
            decimals: Decimals::default(),
            reading: KeyStyle::default(),
            grader: value_of(defaults, "grader").and_then(Node::scalar),
        };
        let Some(first) = rows.first() else { return Ok((importer, Vec::new())) };
        let mut warnings =
            importer.survey(rows, layout, defaults).map_err(|fault| fault.at(first.line))?;
        // Where some tasks name a grader, one that does not has forgotten to.
        if importer.grader.is_none()
            && !importer.columns.has("grader")
            && rows.len() == records.len()
        {
            let (grader, reason) =
                importer.infer_grader(rows).map_err(|fault| fault.at(first.line))?;
            let message = format!("no grader is named, so `{grader}` is used: {reason}");
            warnings.push(
                Diagnostic::new(
                    "inferred-grader",
                    message,
                    format!("confirm it with --grader {grader}, or name another"),
                )
                .warning(),
            );
            importer.grader = Some(grader);
        }
        Ok((importer, warnings.into_iter().map(|warning| warning.at(first.line)).collect()))
    }

    /// Whether columns `A`, `B` and `C` hold options although the keys are no letters. Operands would be
    /// in the prompt, or in a template.
    fn lists_options(&self, rows: &[&Node]) -> bool {
        let are_unasked = |row: &&Node| {
            let prompt =
                self.columns.cell(row, "prompt").and_then(Node::scalar).unwrap_or_default();
            let cells =
                ["a", "b", "c"].map(|name| lookup::lookup(row, name).and_then(Node::scalar));
            self.grader_of(row).is_none()
                && cells.iter().all(Option::is_some)
                && !cells.iter().flatten().all(|cell| prompt.contains(cell))
        };
        self.template.is_none() && rows.iter().all(are_unasked)
    }

    fn survey(
        &mut self,
        rows: &[&Node],
        layout: Layout,
        defaults: &[Entry],
    ) -> Result<Vec<Diagnostic>, Diagnostic> {
        let letters = rows.iter().filter(|row| self.key(row).is_some_and(is_letter)).count();
        let asks_a_choice = rows.iter().any(|row| self.grader_of(row) == Some("choice"));
        self.columns
            .find_options(letters * 2 > rows.len() || asks_a_choice || self.lists_options(rows));
        self.check_prompt_source(rows, defaults)?;
        if let Layout::Cells { semicolons } = layout {
            self.decimals =
                Decimals::of(semicolons, rows.iter().flat_map(|row| self.numeric_cells(row)));
        }
        self.reading = match value_of(defaults, "first_option") {
            Some(first) if matches!(first.scalar(), Some("0" | "1")) => {
                KeyStyle::Number(usize::from(first.scalar() == Some("1")))
            }
            Some(_) => {
                return Err(Diagnostic::new(
                    "type",
                    "`first_option` must be 0 or 1",
                    "correct it in `defaults`",
                ));
            }
            None => self.read_keys(rows)?,
        };
        let mut warnings = self.columns.warnings(self.template);
        if let Some(key) = self
            .columns
            .slug_of("expected")
            .filter(|key| self.template.is_some_and(|template| template.uses(key)))
        {
            let message = format!("the template shows the model the key, in `{key}`");
            warnings.push(
                Diagnostic::new("template", message, "take that column out of the template")
                    .warning(),
            );
        }
        let ignores_key = |grader: &&str| {
            keys::is_foreign("expected", grader)
                && KEY_FIELDS.iter().all(|(name, _)| !name.eq_ignore_ascii_case(grader))
        };
        if let (Some(key), Some(grader)) =
            (self.columns.slug_of("expected"), self.grader.filter(ignores_key))
            && !self.columns.has("grader")
        {
            let message =
                format!("the `{grader}` grader takes no key, so the column `{key}` has no effect");
            warnings.push(
                Diagnostic::new(
                    "column",
                    message,
                    "choose another grader if replies must match it",
                )
                .warning(),
            );
        }
        Ok(warnings)
    }

    fn check_prompt_source(&self, rows: &[&Node], defaults: &[Entry]) -> Result<(), Diagnostic> {
        let columns = self.columns.listed();
        let Some(template) = self.template else {
            if self.columns.has("prompt")
                || self.columns.has("messages")
                || value_of(defaults, "prompt").is_some()
            {
                return Ok(());
            }
            let remedy = "name a column `prompt`, or build the prompt with --template '{column}'";
            return Err(Diagnostic::new(
                "headings",
                format!("none of {columns} is the prompt"),
                remedy,
            ));
        };
        if template.names().next().is_none() {
            return Err(Diagnostic::new(
                "template",
                "the template names no column",
                format!("put one of {columns} in braces"),
            ));
        }
        let is_known = |name: &str| {
            rows.iter().any(|row| {
                lookup::lookup(row, name).is_some() || self.named_by_meaning(row, name).is_some()
            })
        };
        let Some(unknown) = template.names().find(|name| !is_known(name)) else { return Ok(()) };
        let remedy = match suggest(unknown, self.columns.headings()) {
            Some(nearest) => format!("did you mean `{nearest}`?"),
            None => format!(
                "use {columns}; to keep single braces as text, write the columns as {{{{column}}}}"
            ),
        };
        Err(Diagnostic::new(
            "template",
            format!("the template names `{}`, which no row has", excerpt(unknown)),
            remedy,
        ))
    }

    /// The cells of a row that hold a number as text.
    fn numeric_cells<'n>(&'n self, row: &'n Node<'n>) -> impl Iterator<Item = &'n str> {
        let grader = self.grader_of(row).unwrap_or("number");
        row.entries().unwrap_or_default().iter().filter_map(move |(heading, value)| {
            match (self.columns.meaning(heading), &value.data) {
                (super::Meaning::Field(field), Data::Text(text)) if is_numeric(field, grader) => {
                    Some(&**text)
                }
                _ => None,
            }
        })
    }

    fn read_keys(&self, rows: &[&Node]) -> Result<KeyStyle, Diagnostic> {
        let of_choice = rows.iter().filter(|row| {
            self.grader_of(row).is_none_or(|grader| grader.eq_ignore_ascii_case("choice"))
        });
        let keyed: Vec<_> =
            of_choice.filter_map(|row| Some((self.choices(row).ok()??, self.key(row)?))).collect();
        // Hugging Face stores a class label as an integer from 0, beside `choices` or `endings`.
        let is_integer = |row: &&Node| {
            self.columns.cell(row, "expected").is_some_and(|key| matches!(key.data, Data::Bare(_)))
        };
        let from_zero = matches!(self.columns.slug_of("expected"), Some("answer_index" | "label"))
            || (matches!(self.columns.slug_of("options"), Some("choices" | "endings"))
                && !self.has_cells
                && rows.iter().all(is_integer));
        KeyStyle::of(&keyed, from_zero.then_some(KeyStyle::Number(0)))
    }

    /// The grader that suits every row, where the keys leave no real doubt.
    fn infer_grader(&self, rows: &[&Node]) -> Result<(&'static str, &'static str), Diagnostic> {
        let keys: Vec<&str> = rows.iter().filter_map(|row| self.key(row)).collect();
        let all = |fits: &dyn Fn(&str) -> bool| {
            !keys.is_empty() && keys.iter().all(|key| fits(key.trim()))
        };
        let is_math = self.columns.slug_of("prompt") == Some("problem")
            && self.columns.slug_of("expected") != Some("solution");
        if !keys.is_empty() && rows.iter().all(|row| !matches!(self.choices(row), Ok(None))) {
            Ok(("choice", "every row has options"))
        } else if all(&|key| {
            worked::after_marker(key).is_some() || self.decimals.is_plain_number(key)
        }) {
            Ok(("number", "every key is a number"))
        } else if all(&|key| worked::boxed(key).is_some())
            || (is_math && keys.iter().any(|key| key.contains('\\')))
        {
            Ok(("math", "the keys are LaTeX"))
        } else if all(&|key| {
            ["yes", "no", "true", "false"].iter().any(|word| key.eq_ignore_ascii_case(word))
        }) {
            Ok(("exact", "every key is yes, no, true or false"))
        } else if all(&|key| key.starts_with('(') && is_letter(key)) {
            Ok(("choice", "every key is a letter in brackets"))
        } else if all(&is_short_text)
            && keys.iter().any(|key| key.chars().filter(|c| c.is_alphabetic()).count() > 1)
            && !all(&is_letter)
        {
            Ok(("exact", "the keys are short texts"))
        } else {
            let message = format!(
                "no grader is named, and the keys do not show which is meant; the columns are {}",
                self.columns.listed()
            );
            Err(Diagnostic::new(
                "grader",
                message,
                "pass --grader (such as exact, number, math or choice), or add a `grader` column",
            ))
        }
    }
}

/// A name, a phrase or a date. A longer text is a model answer, which no reply would equal.
fn is_short_text(key: &str) -> bool {
    const MOST_WORDS: usize = 12;
    key.split_whitespace().count() <= MOST_WORDS && !key.contains(['\n', '\\', '{', '[', '|'])
}

fn is_letter(key: &str) -> bool {
    key.len() <= 4 && matches!(bare_label(key).as_bytes(), [b'A'..=b'Z'])
}

/// Whether a field holds a number under a grader.
pub(super) fn is_numeric(field: &str, grader: &str) -> bool {
    (field == "expected" && grader.eq_ignore_ascii_case("number"))
        || keys::grader_field(field).is_some_and(|field| field.kind == FieldKind::Number)
}
