//! What can only be told from a whole table: its columns, its decimal mark, how its keys read, and its grader.

use pi_eval_core::Diagnostic;
use pi_eval_core::text::{excerpt, quoted, slug, suggest};
use pi_eval_grader::FieldKind;

use rayon::prelude::*;

use super::choices::KeyStyle;
use super::columns::{Columns, Meaning};
use super::decimals::Decimals;
use super::frame::Frame;
use super::keys::is_letter;
use super::layout::Plan;
use super::looks::is_passage;
use super::{Importer, KEY_FIELDS, Template, lookup};
use crate::format::Layout;
use crate::keys;
use crate::node::{Data, Entry, Node, value_of};

impl<'r> Importer<'r> {
    /// Surveys the records that are rows. Returns warnings about what was inferred, or the one fault that every row would repeat.
    pub(crate) fn new(
        rows: &[&Node],
        are_all_rows: bool,
        layout: Layout,
        (plan, template): (&Plan, Option<&'r Template>),
        defaults: &'r [Entry],
    ) -> Result<(Importer<'r>, Vec<Diagnostic>), Diagnostic> {
        let columns = Columns::of(rows, |slug| plan.settles(slug), |slug| plan.is_placed(slug))?;
        let key_heading = plan.column_of("expected").or(columns.slug_of("expected"));
        let mut importer = Importer {
            key_heading: key_heading.map(|heading| slug(heading).into_owned()),
            places_category: columns.slug_of("category").is_some_and(|it| plan.is_placed(it)),
            columns,
            has_cells: matches!(layout, Layout::Cells { .. }),
            template,
            decimals: Decimals::default(),
            reading: KeyStyle::default(),
            frame: Frame::default(),
            grader: value_of(defaults, "grader").and_then(Node::scalar).or(plan.grader()),
            is_inferred: false,
            is_verbatim: false,
            no_key: None,
            classes: Vec::new(),
            allows_several: false,
        };
        let Some(first) = rows.first() else { return Ok((importer, Vec::new())) };
        let placed = |fault: Diagnostic| fault.at(first.line);
        let mut warnings = importer.survey(rows, layout, plan, defaults).map_err(placed)?;
        // Where some tasks name a grader, one that does not has forgotten to.
        let lacks_grader =
            importer.grader.is_none() && !importer.columns.has("grader") && are_all_rows;
        let mut inferred = lacks_grader.then(|| importer.infer_grader(rows));
        if plan.is_verbatim() && inferred.as_ref().is_some_and(Result::is_err) {
            (inferred, importer.grader, importer.is_verbatim) = (None, Some("regex"), true);
        }
        if let Some(Ok((grader, reason))) = inferred {
            let message = format!("no grader is named, so `{grader}` is used: {reason}");
            let remedy = format!("confirm it with --grader {grader}, or name another");
            warnings.push(Diagnostic::new("inferred-grader", message, remedy).warning());
            (importer.grader, importer.is_inferred) = (Some(grader), true);
        }
        // Keys that make no sense are most often those of options that were not found.
        if !plan.is_whole()
            && importer.columns.has("expected") | inferred.as_ref().is_none_or(Result::is_ok)
        {
            importer.check_unshown(rows, importer.only_classifies(rows, plan)).map_err(placed)?;
        }
        if let Some(Ok(("number", _))) = inferred {
            importer.check_numbered_classes(rows, plan).map_err(placed)?;
        }
        inferred.transpose().map_err(placed)?;
        Ok((importer, warnings.into_iter().map(placed).collect()))
    }

    /// Finds the columns of passages, aliases, wrong options and pictures. Returns a note on any passage.
    fn find_parts(&mut self, rows: &[&Node], plan: &Plan) -> Option<Diagnostic> {
        let may_show = self.template.is_none() && !plan.is_whole();
        self.columns.find_parts(|columns, part, heading| {
            let mut cells = rows
                .iter()
                .filter_map(|row| Some((row.get(heading)?, columns.cell(row, "prompt"))));
            // A cell that quotes the question is another wording of it, and may well go on to the answer.
            let can_precede = |(cell, prompt): (&Node, Option<&Node>)| {
                let question = prompt.map(|it| it.get("stem").unwrap_or(it).scalar());
                let is_quoted = |question: &str| {
                    question.len() > 20
                        && cell.has_scalar(&|text| text != question && text.contains(question))
                };
                is_passage(cell)
                    && question.is_none_or(|question| question.is_some_and(|it| !is_quoted(it)))
            };
            match part {
                Meaning::Context => {
                    let (fitting, total) = cells.by_ref().fold((0, 0), |(fitting, total), it| {
                        (fitting + usize::from(can_precede(it)), total + 1)
                    });
                    may_show
                        && columns.has("prompt")
                        && !columns.has("messages")
                        && fitting * 10 >= total * 9
                }
                Meaning::Distractor => !columns.has("options"),
                _ => true,
            }
        });
        let shown = Vec::from_iter(
            self.columns.headings().filter(|it| self.columns.meaning(it) == Meaning::Context),
        );
        let message =
            format!("the model is shown {} before each question", quoted(shown.iter().copied()));
        let remedy =
            format!("if it must not see that, pass --column meta={}", slug(shown.first()?));
        (!plan.is_known()).then(|| Diagnostic::new("inferred-context", message, remedy).warning())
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
        plan: &Plan,
        defaults: &[Entry],
    ) -> Result<Vec<Diagnostic>, Diagnostic> {
        if self.grader.is_none() && !self.columns.has("grader") {
            self.frame = Frame::of(rows.iter().filter_map(|row| self.key(row))).unwrap_or_default();
        }
        if self.columns.may_be_options() {
            let letters =
                rows.par_iter().filter(|row| self.key(row).is_some_and(is_letter)).count();
            let asks_a_choice = rows.par_iter().any(|row| self.grader_of(row) == Some("choice"));
            self.columns.find_options(
                letters * 2 > rows.len() || asks_a_choice || self.lists_options(rows),
            );
        }
        self.check_prompt_source(rows, defaults)?;
        let context = self.find_parts(rows, plan);
        let with_options: &[&Node] =
            &rows.par_iter().copied().filter(|row| self.has_options(row)).collect::<Vec<_>>();
        let lacks_key = |row: &&Node| self.accepted(row).is_ok_and(|keys| keys.is_empty());
        self.no_key = plan.no_key().filter(|_| rows.iter().any(lacks_key));
        if let Layout::Cells { semicolons } = layout {
            self.decimals = {
                let has_mark = |cell: &&str| cell.contains(['.', ',']);
                let cells: Vec<_> = rows
                    .par_iter()
                    .flat_map_iter(|row| self.numeric_cells(row).filter(has_mark))
                    .collect();
                Decimals::of(semicolons, cells.into_iter())
            };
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
            None if self.columns.has_part(Meaning::Distractor) => KeyStyle::Text,
            None => plan.first_option().map_or_else(
                || self.read_keys(with_options),
                |first| Ok(KeyStyle::Number(first)),
            )?,
        };
        self.find_classes(rows, plan)?;
        self.check_template(rows)?;
        let has_several = |row: &&Node| {
            let key = self
                .columns
                .cell(row, "expected")
                .filter(|key| key.scalar().is_none_or(|it| it.len() > 1));
            key.is_some_and(|key| {
                self.choices(row)
                    .is_ok_and(|it| it.is_some_and(|it| self.reading.names_several(&it, key)))
            })
        };
        self.allows_several = with_options.par_iter().any(has_several);
        let is_shown = |slug: &str| self.template.is_some_and(|template| template.uses(slug));
        let mut warnings = self.columns.warnings(is_shown);
        warnings.extend(context);
        let [settled, unused] =
            [Meaning::Settled, Meaning::Meta].map(|it| self.columns.headings_of(it));
        warnings.extend(plan.note(settled, unused).filter(|_| self.template.is_none()));
        if let Some(key) = self.key_heading.as_ref().filter(|key| is_shown(key)) {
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
        if self.template.is_some()
            || self.columns.has("prompt")
            || self.columns.has("messages")
            || value_of(defaults, "prompt").is_some()
        {
            return Ok(());
        }
        let message = format!("none of {} is the prompt", self.columns.listed());
        Err(Diagnostic::new("headings", message, self.remedy_for_a_prompt(rows)))
    }

    fn check_template(&self, rows: &[&Node]) -> Result<(), Diagnostic> {
        let Some(template) = self.template else { return Ok(()) };
        let columns = self.columns.listed();
        if template.names().next().is_none() {
            return Err(Diagnostic::new(
                "template",
                "the template names no column",
                format!("put one of {columns} in braces"),
            ));
        }
        let is_known = |name: &str| {
            rows.iter().any(|row| {
                lookup::values_at(row, name).is_some() || self.named_by_meaning(row, name).is_some()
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
                (Meaning::Field(field), Data::Text(text)) if is_numeric(field, grader) => {
                    Some(&**text)
                }
                _ => None,
            }
        })
    }

    fn read_keys(&self, rows: &[&Node]) -> Result<KeyStyle, Diagnostic> {
        let of_choice = rows.par_iter().filter(|row| {
            self.grader_of(row).is_none_or(|grader| grader.eq_ignore_ascii_case("choice"))
        });
        let keyed: Vec<_> = of_choice
            .filter_map(|row| Some((self.choices(row).ok()??, self.columns.cell(row, "expected")?)))
            .collect();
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
}

/// Whether a field holds a number under a grader.
pub(super) fn is_numeric(field: &str, grader: &str) -> bool {
    (field == "expected" && grader.eq_ignore_ascii_case("number"))
        || keys::grader_field(field).is_some_and(|field| field.kind == FieldKind::Number)
}
