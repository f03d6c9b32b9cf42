//! Data sets that give each text a class. Their rows seldom say which classes there are, and may only number them.

use std::collections::{BTreeSet, HashSet};

use pi_eval_core::Diagnostic;

use super::Importer;
use super::choices::{KeyStyle, MOST_OPTIONS};
use super::layout::Plan;
use super::unshown::{FEWEST_TO_REPEAT, SAMPLED_ROWS};
use crate::node::Node;

/// The keys of rows on whose class the labellers did not agree, or that is kept secret.
const NO_CLASS: [&str; 2] = ["-1", "-"];

impl Importer<'_> {
    /// Makes options of the classes, where the file names them or its layout says that the keys do.
    pub(super) fn find_classes(&mut self, rows: &[&Node], plan: &Plan) -> Result<(), Diagnostic> {
        let named = self.key_heading.as_ref().and_then(|heading| plan.classes.get(heading));
        let is_wanted = (named.is_some() || plan.has_classes())
            && self.grader.is_none_or(|grader| grader == "choice")
            && self.template.is_none_or(|template| template.uses("options"))
            && !self.columns.has("grader")
            && !rows.iter().any(|row| self.has_options(row));
        if !is_wanted {
            return Ok(());
        }
        let keys = rows.iter().filter_map(|row| self.key(row)).map(str::trim);
        let keys = BTreeSet::from_iter(keys.filter(|key| !NO_CLASS.contains(key)));
        let (classes, reading) = match named.filter(|_| keys.iter().all(|key| is_a_number(key))) {
            Some(names) => (names.clone(), KeyStyle::Number(0)),
            None => (Vec::from_iter(keys.into_iter().map(str::to_owned)), KeyStyle::Text),
        };
        if classes.iter().all(|class| is_a_number(class)) {
            return Ok(());
        }
        if !(2..=MOST_OPTIONS).contains(&classes.len()) {
            let message = format!(
                "from 2 to {MOST_OPTIONS} classes can be offered as options, and the keys have {}",
                classes.len()
            );
            return Err(Diagnostic::new("classes", message, self.remedy_for_classes(plan)));
        }
        (self.classes, self.reading) = (classes, reading);
        Ok(())
    }

    /// Whether a row has no class, in a table of them.
    pub(crate) fn is_unlabelled(&self, row: &Node) -> bool {
        !self.classes.is_empty() && self.key(row).is_some_and(|key| NO_CLASS.contains(&key.trim()))
    }

    /// Refuses numbers that stand for classes, since no model can know which is which.
    pub(super) fn check_numbered_classes(
        &self,
        rows: &[&Node],
        plan: &Plan,
    ) -> Result<(), Diagnostic> {
        let rows = &rows[..rows.len().min(SAMPLED_ROWS)];
        let heading = self.key_heading.as_deref().unwrap_or_default();
        let keys = HashSet::<&str>::from_iter(rows.iter().filter_map(|row| self.key(row)));
        let are_classes = || match () {
            () if keys.iter().all(|key| matches!(*key, "0" | "1")) => {
                heading == "target" || heading.ends_with("label")
            }
            // Sums may be keyed under `label` too, but they ask something, and their keys are far apart.
            () => {
                let is_text = self.columns.slug_of("prompt") == Some("text");
                heading.ends_with("label")
                    && are_close(&keys)
                    && (is_text || self.only_classifies(rows, plan))
            }
        };
        let names_them = |row: &&Node| {
            let text = self.used_text(row, false);
            let words = HashSet::<&str>::from_iter(text.split(|it: char| !it.is_alphanumeric()));
            keys.iter().all(|key| words.contains(key))
        };
        let are_classes = plan.has_classes() || (self.keys_repeat(rows) && are_classes());
        if !are_classes || self.template.is_some() || rows.iter().all(names_them) {
            return Ok(());
        }
        let message = format!(
            "the numbers in `{heading}` stand for classes, and nothing tells the model which"
        );
        Err(Diagnostic::new("classes", message, self.remedy_for_classes(plan)))
    }

    fn remedy_for_classes(&self, plan: &Plan) -> String {
        let grader = if plan.has_classes() { "" } else { "; if a config says so, pass --grader" };
        format!(
            "say what to reply, as in --template '{}\\n\\nReply 0 for ..., or 1 for ...'{grader}",
            self.template_with([])
        )
    }

    /// Whether the rows hold texts and their classes, but no question. What is asked of a text may
    /// then turn on any word beside it.
    pub(super) fn only_classifies(&self, rows: &[&Node], plan: &Plan) -> bool {
        let rows = &rows[..rows.len().min(SAMPLED_ROWS)];
        let asks = |row: &&&Node| {
            let prompt = self.columns.cell(row, "prompt");
            (self.classes.is_empty() && self.has_options(row))
                || prompt.is_none_or(|it| it.has_scalar(&|text| text.contains(['?', '？'])))
        };
        let is_a_data_set = self.columns.slug_of("prompt") == Some("text")
            || self.key_heading.as_deref() == Some("label");
        plan.has_classes()
            || (is_a_data_set
                && self.keys_repeat(rows)
                && rows.iter().filter(asks).count() * 2 < rows.len())
    }

    pub(crate) fn has_overlapping_keys(&self, rows: &[&Node]) -> bool {
        pi_eval_grader::Classes::overlapping(rows.iter().filter_map(|row| self.key(row))).is_some()
    }

    fn keys_repeat(&self, rows: &[&Node]) -> bool {
        let keys = Vec::from_iter(rows.iter().filter_map(|row| self.key(row)));
        keys.len() >= FEWEST_TO_REPEAT && HashSet::<&&str>::from_iter(&keys).len() * 2 <= keys.len()
    }
}

/// Whether keys are whole numbers with few gaps between them.
fn are_close(keys: &HashSet<&str>) -> bool {
    let numbers: Option<BTreeSet<i32>> = keys.iter().map(|key| key.parse().ok()).collect();
    let span = numbers.and_then(|it| Some(it.last()?.abs_diff(*it.first()?)));
    span.is_some_and(|span| (span as usize) < keys.len() * 2)
}

fn is_a_number(key: &str) -> bool {
    key.parse::<f64>().is_ok()
}
