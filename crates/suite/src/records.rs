//! Builds the tasks of one document from its records, which are tasks as written or rows of a table.

use std::borrow::Cow;

use pi_eval_core::{Diagnostic, Template};
use rayon::prelude::*;

use crate::build::{self, Built, Context};
use crate::format::{Classes, Layout};
use crate::node::{Entry, Node};
use crate::rows::layout::{ColumnChoice, Plan};
use crate::rows::{self, Importer};
use crate::subset;

/// How the records of one document are read.
pub(crate) struct Reading<'r> {
    pub(crate) layout: Layout,
    pub(crate) classes: &'r Classes,
    /// Whether they stand under `tasks`, where every key must be ours.
    pub(crate) is_strict: bool,
    pub(crate) template: Option<&'r Template>,
    pub(crate) columns: &'r [ColumnChoice],
    pub(crate) placed: &'r [String],
    /// If set, records that cannot be among this many first tasks are passed over.
    pub(crate) limit: Option<usize>,
}

/// What became of the records.
pub(crate) struct Outcome {
    pub(crate) built: Vec<Result<Built, Vec<Diagnostic>>>,
    pub(crate) warnings: Vec<Diagnostic>,
    pub(crate) had_rows: bool,
    pub(crate) left_to_configs: Vec<String>,
}

impl Reading<'_> {
    fn is_row(&self, record: &Node) -> bool {
        record.entries().is_some()
            && (self.layout != Layout::Documents
                || self.template.is_some()
                || (!self.is_strict && (!self.columns.is_empty() || rows::is_row(record))))
    }

    /// An error is a fault that every row would repeat.
    pub(crate) fn tasks(
        &self,
        mut records: Vec<Node>,
        context: &Context,
    ) -> Result<Outcome, Diagnostic> {
        let mut are_rows: Vec<bool> =
            records.par_iter().map(|record| self.is_row(record)).collect();
        let dir = context.trees.map(|_| context.dir);
        let mut plan = Plan::new(&rows_among(&records, &are_rows), self.columns, self.placed, dir)?;
        plan.is_graded_otherwise = context.own_grader.is_some();
        plan.classes.clone_from(self.classes);
        plan.apply(&mut records, &are_rows);
        let rows = rows_among(&records, &are_rows);
        let how = (&plan, self.template);
        let (importer, mut warnings) = Importer::new(
            &rows,
            rows.len() == records.len() && !plan.is_graded_otherwise,
            self.layout,
            how,
            context.defaults,
        )?;
        let (had_rows, left_to_configs) = (!rows.is_empty(), importer.left_out(&plan));
        // Each grader is told of overlapping classes, which a limit must not change.
        let limit = self.limit.filter(|_| !importer.has_overlapping_keys(&rows));
        if let Some(line) = rows.iter().find(|row| importer.is_unlabelled(row)).map(|row| row.line)
        {
            let count = records.len();
            let all = records.into_iter().zip(are_rows);
            (records, are_rows) = all.filter(|(record, _)| !importer.is_unlabelled(record)).unzip();
            let message =
                format!("rows with no class are skipped: {} of {count}", count - records.len());
            let remedy = "label them, or use a split whose labels are published";
            warnings.push(Diagnostic::new("skipped", message, remedy).warning().at(line));
        }
        let ranks = limit.filter(|limit| *limit < records.len()).map(|limit| {
            let rank = |(record, is_row): (&Node, &bool)| {
                let importer = is_row.then_some(&importer);
                let plain = importer
                    .and_then(|it| subset::rank_of(&it.placing_entries(record)?, context.defaults));
                plain.or_else(|| {
                    subset::rank_of(&entries_of(record, importer).ok()?, context.defaults)
                })
            };
            let ranks: Vec<_> = records.par_iter().zip(&are_rows).map(rank).collect();
            (subset::last_rank(&ranks, limit), ranks)
        });
        let build = |(record, is_row): (Node, bool)| {
            let misread = |fault: Diagnostic| vec![fault.at(record.line).in_file(&context.file)];
            build::task(
                record.line,
                &entries_of(&record, is_row.then_some(&importer)).map_err(misread)?,
                context,
            )
        };
        let records = records.into_par_iter().zip(are_rows);
        let built = match ranks {
            Some((last, ranks)) => {
                let wanted =
                    records.zip(ranks).filter(|(_, rank)| rank.is_none_or(|rank| rank <= last));
                wanted.map(|(record, _)| build(record)).collect()
            }
            None => records.map(build).collect(),
        };
        Ok(Outcome { built, warnings, had_rows, left_to_configs })
    }
}

fn rows_among<'n, 'a>(records: &'n [Node<'a>], are_rows: &[bool]) -> Vec<&'n Node<'a>> {
    records.iter().zip(are_rows).filter_map(|(record, is_row)| is_row.then_some(record)).collect()
}

/// The keys of the task that a record stands for. A row comes with its importer.
fn entries_of<'n>(
    record: &'n Node<'n>,
    importer: Option<&'n Importer>,
) -> Result<Cow<'n, [Entry<'n>]>, Diagnostic> {
    Ok(match importer {
        Some(importer) => importer.entries(record)?.into(),
        None => record.map("a task")?.into(),
    })
}
