//! What the keys of a table look like, and the grader that follows from that.

use std::collections::{BTreeSet, HashMap, HashSet};

use pi_eval_core::Diagnostic;
use rayon::prelude::*;
use serde_json::Value;

use super::choices::{bare_label, lists_options};
use super::columns::Meaning;
use super::looks::is_prose;
use super::{Importer, cells, worked};
use crate::node::{Data, Entry, Node};

/// Words in the heading of a column that says which option is right.
pub(super) const PICKS: &[&str] =
    &["label", "labels", "correct", "gold", "answer", "right", "key", "target"];
/// How many lists of keys, and how much of each, show whether they are labels.
const SAMPLED_LISTS: usize = 200;
const MOST_LABELS: usize = 12;
const LATEX: [&str; 6] = ["\\frac", "\\dfrac", "\\sqrt", "\\pi", "\\circ", "\\infty"];

impl Importer<'_> {
    /// The key of a row, if it is one value.
    pub(super) fn key<'n>(&self, row: &'n Node) -> Option<&'n str> {
        let [only] = self.columns.cell(row, "expected")?.items() else { return None };
        only.scalar().map(|key| self.frame.inside(key).unwrap_or(key))
    }

    /// Every answer that a row accepts, each once. A key may be a map of its text and its aliases.
    pub(super) fn accepted(&self, row: &Node) -> Result<Vec<String>, Diagnostic> {
        let mut texts = indexmap::IndexSet::new();
        let mut add = |cell: &Node| {
            texts.extend(
                answers_in(cell)?
                    .into_iter()
                    .filter(|text| !text.trim().is_empty())
                    .map(str::to_owned),
            );
            Ok::<_, Diagnostic>(())
        };
        match self.columns.cell(row, "expected") {
            Some(Node { data: Data::Text(text), line })
                if self.has_cells && text.starts_with("[") && text.contains(['"', '\'']) =>
            {
                add(&cells::list("expected", text, *line, &[])?)?
            }
            key => key.map_or(Ok(()), &mut add)?,
        }
        for cell in self.columns.parts(row, Meaning::Alias) {
            add(&self.listed("aliases", cell)?)?;
        }
        Ok(texts.into_iter().collect())
    }

    /// The grader that suits every row without options, where the keys leave no real doubt.
    pub(super) fn infer_grader(
        &self,
        rows: &[&Node],
    ) -> Result<(&'static str, &'static str), Diagnostic> {
        let open: Vec<&Node> =
            rows.par_iter().copied().filter(|row| !self.has_options(row)).collect();
        let keys: Vec<&str> =
            open.par_iter().filter_map(|row| self.key(row)).map(str::trim).collect();
        let all = |fits: &(dyn Fn(&str) -> bool + Sync)| {
            !keys.is_empty() && keys.par_iter().all(|key| fits(key))
        };
        let is_math = self.columns.slug_of("prompt") == Some("problem")
            && self.columns.slug_of("expected") != Some("solution");
        let is_latex = |key: &&str| match is_math {
            true => key.contains('\\'),
            false => {
                !key.contains('\n') && key.len() < 200 && LATEX.iter().any(|it| key.contains(it))
            }
        };
        let has_several =
            |row: &&Node| self.key(row).is_none() && self.columns.cell(row, "expected").is_some();
        let is_listed =
            |key: &&str| self.has_cells && (key.starts_with("[\"") || key.starts_with("['"));
        let bracketed = || keys.iter().filter(|key| key.starts_with('(') && is_letter(key)).count();
        let namesake =
            ["tests", "constraints", "calls"].into_iter().find(|field| self.columns.has(field));
        let lists =
            open.iter().take(SAMPLED_LISTS).filter_map(|it| self.columns.cell(it, "expected"));
        let lists = lists
            .map(|key| key.items().iter().take(MOST_LABELS).filter_map(Node::scalar).collect());
        let has_labels = are_labels(&Vec::from_iter(lists));
        let is_one_answer = |row: &&Node| {
            let items = self.columns.cell(row, "expected").map(Node::items).unwrap_or_default();
            let says_so = |(heading, cell): &Entry| {
                heading.to_lowercase().contains("type")
                    && cell
                        .has_scalar(&|kind| ["multi", "list"].iter().any(|it| kind.starts_with(it)))
            };
            items.len() > 1
                && (has_labels
                    || items.iter().all(|item| matches!(item.data, Data::Bare(_)))
                    || items.iter().all(|item| item.scalar().is_some_and(is_letter))
                    || row.entries().unwrap_or_default().iter().any(says_so))
        };
        if let Some(row) = open.par_iter().find_first(|row| is_one_answer(row)) {
            let message = format!(
                "the key on line {} is a list, which may be one answer or several",
                row.line
            );
            let remedy = "pass --grader one_of if any item is right, `set` if all are needed, or `literal` if their order counts too";
            return Err(Diagnostic::new("grader", message, remedy));
        }
        let shows_options = |row: &&Node| {
            self.columns.cell(row, "prompt").is_some_and(|it| it.has_scalar(&lists_options))
        };
        let is_a_choice = |row: &&&Node| self.key(row).is_some_and(is_letter) && shows_options(row);
        let is_mathematics = keys.iter().any(is_latex);
        let found = if let Some(grader) = namesake.filter(|_| !self.columns.has("expected")) {
            Some((grader, "the table has that column"))
        } else if open.is_empty() && self.columns.has("expected") {
            Some(("choice", "every row has options"))
        } else if self.columns.has_part(Meaning::Alias) && is_mathematics {
            Some(("math", "the keys are LaTeX"))
        } else if self.columns.has_part(Meaning::Alias)
            || (keys.len() < open.len() && open.iter().any(has_several))
            || keys.iter().any(is_listed)
        {
            let has_a_short_one = |row: &&&Node| {
                self.accepted(row)
                    .is_ok_and(|keys| keys.is_empty() || keys.iter().any(|key| is_short_text(key)))
            };
            (open.iter().filter(has_a_short_one).count() * 10 >= open.len() * 9)
                .then_some(("one_of", "a row may have several right answers"))
        } else if all(&|key| {
            is_a_count(key)
                || self.decimals.is_plain_number(key)
                || (is_math && key.bytes().all(|it| it.is_ascii_digit()))
                || worked::after_marker(key).is_some()
                || worked::stated(key)
                    .or(worked::counted(key))
                    .is_some_and(|key| self.decimals.is_plain_number(key))
        }) {
            Some(("number", "every key is a number"))
        } else if all(&|key| worked::boxed(key).is_some())
            || is_mathematics
            || (all(&|key| worked::final_key(key).is_some())
                && keys.iter().any(|key| key.contains('\\')))
        {
            Some(("math", "the keys are LaTeX"))
        } else if all(&|key| self.decimals.is_plain_number(key) || is_a_fraction(key))
            && keys.iter().filter(|key| is_a_fraction(key)).count() * 2 < keys.len()
        {
            Some(("number", "every key is a number or a fraction"))
        } else if all(&is_yes_or_no) {
            Some(("exact", "every key is yes, no, true or false"))
        } else if bracketed() * 10 > keys.len() * 9 {
            Some(("choice", "the keys are letters in brackets"))
        } else if all(&is_letter) && open.iter().all(shows_options) {
            Some(("choice", "the keys are letters, and each prompt lists options"))
        } else if all(&|key| is_short_text(worked::stated(key).unwrap_or(key)))
            && keys.iter().any(|key| key.chars().filter(|c| c.is_alphabetic()).count() > 1)
            && !all(&is_letter)
            && open.iter().filter(is_a_choice).count() * 5 < open.len()
            && keys.iter().filter(|key| restates(key)).count() * 2 <= keys.len()
        {
            Some(("exact", "the keys are short texts"))
        } else {
            None
        };
        found.ok_or_else(|| {
            let columns = self.columns.listed();
            if self.columns.has("expected") {
                let message = format!("no grader is named, and the keys do not show which is meant; the columns are {columns}");
                let graders = match keys.iter().filter(|key| is_prose(key)).count() * 2 > keys.len() {
                    true => "f1, rouge_l or chrf, for likeness to a model answer",
                    false => "exact, number, math or choice",
                };
                let remedy = format!("pass --grader (such as {graders}), or add a `grader` column; if the key is in another column, pass --column expected=HEADING");
                return Diagnostic::new("grader", message, remedy);
            }
            let message = format!("no grader is named, and none of {columns} is the key");
            Diagnostic::new("grader", message, "name it with --column expected=HEADING, or pass a --grader that needs none")
        })
    }
}

/// The field in which a grader takes its key, with the key as a table's key column would give it.
pub fn key_as_field(grader: &str, key: &Value) -> (&'static str, Value) {
    let own_field = super::KEY_FIELDS.iter().find(|(name, _)| *name == grader);
    let last = key.as_str().and_then(|solution| worked::key_for(grader, solution));
    (
        own_field.map_or("expected", |(_, field)| field),
        last.map_or_else(|| key.clone(), Value::from),
    )
}

/// The texts of a key that is one, a list of them, or a map with `text` or `value` and `aliases`.
fn answers_in<'n>(key: &'n Node) -> Result<Vec<&'n str>, Diagnostic> {
    let mut texts = Vec::new();
    let is_group = |item: &Node| matches!(&item.data, Data::List(items) if items.iter().all(|it| matches!(it.data, Data::Text(_))));
    let items = match key.items() {
        [only] if is_group(only) => only.items(),
        [first, ..] if is_group(first) => {
            let message = "the key has several lists, as if a reply needed one item of each";
            let remedy = "give one list of right answers, or one text for --grader set";
            return Err(Diagnostic::new("type", message, remedy));
        }
        items => items,
    };
    for item in items {
        let inner = ["text", "value", "aliases"].map(|name| super::lookup::lookup(item, name));
        if let [Node { data: Data::Bare(_), .. }, Node { data: Data::Text(text), .. }] =
            item.items()
        {
            // A span, after its offset.
            texts.push(&**text);
        } else if inner.iter().all(Option::is_none) {
            texts.push(item.text("expected")?);
        }
        for text in inner.into_iter().flatten().flat_map(Node::items) {
            texts.push(text.text("expected")?);
        }
    }
    Ok(texts)
}

/// A name, a phrase or a date. A longer text is a model answer, which no reply would equal.
fn is_short_text(key: &str) -> bool {
    const MOST_WORDS: usize = 12;
    // Chinese and Japanese have about two characters to a word, and no spaces.
    let unspaced = key.chars().filter(|it| ('\u{3040}'..='\u{9fff}').contains(it)).count();
    key.split_whitespace().count() + unspaced / 2 <= MOST_WORDS
        && !key.contains(['\n', '\\', '{', '[', '|'])
}

/// A key that is a sentence says more than the answer, and a right reply need not hold all of it.
fn restates(key: &str) -> bool {
    const FEWEST_WORDS: usize = 7;
    worked::stated(key).is_none()
        && key.split_whitespace().count() >= FEWEST_WORDS
        && (key.ends_with('.') || [" is ", " are ", " was "].iter().any(|verb| key.contains(verb)))
}

/// The commonest key, told at a glance.
fn is_a_count(key: &str) -> bool {
    matches!(key.as_bytes(), [b'1'..=b'9', ..]) && key.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_a_fraction(key: &str) -> bool {
    key.split_once('/')
        .is_some_and(|(above, below)| above.parse::<i64>().is_ok() && below.parse::<u64>().is_ok())
}

pub(super) fn is_letter(key: &str) -> bool {
    key.len() <= 4 && matches!(bare_label(key).as_bytes(), [b'A'..=b'Z'])
}

/// A letter or a digit, either of which may name an option.
pub(super) fn is_a_place(key: &str) -> bool {
    is_letter(key) || matches!(key.trim().as_bytes(), [b'0'..=b'9'])
}

fn is_yes_or_no(key: &str) -> bool {
    ["yes", "no", "true", "false"].iter().any(|word| key.eq_ignore_ascii_case(word))
}

/// What a task that judges a text has for a key.
pub(super) fn is_a_verdict(key: &str) -> bool {
    const VERDICTS: [&str; 10] =
        ["0", "1", "correct", "incorrect", "pass", "fail", "safe", "unsafe", "good", "bad"];
    is_yes_or_no(key) || VERDICTS.iter().any(|word| key.eq_ignore_ascii_case(word))
}

/// A pattern for a reply that ends with the key's words in their order, and has no more of them.
/// After "the answer is", a closing paragraph may follow.
pub(super) fn as_an_ending(key: &str) -> String {
    const OPENS: &str = r#"(?:[\s*"'`$]|\\boxed\{|\\text\{)*"#;
    const CLOSES: &str = r#"[ *"'`$.]*"#;
    let words = key.split_whitespace().map(|word| regex::escape(word).replace(',', ", ?"));
    let said = match is_letter(key) {
        true => format!(r"\(?{}\)?", bare_label(key)),
        false => Vec::from_iter(words).join(r"[\s,]*"),
    };
    // A key may itself be brackets.
    let said = format!(r#"(?:[\s*"'`$]*{said}|{OPENS}\\(?:boxed|text)\{{{said}\}}+){CLOSES}"#);
    format!(r"(?:^|[\n:]|\bis\b){said}\s*$|answer(?: is:?|:){said}\n\n(?!.*answer)")
}

/// Whether lists of keys share items in many ways, as a row's labels do and its aliases do not.
fn are_labels(lists: &[Vec<&str>]) -> bool {
    let mut partners = HashMap::<_, HashSet<_>>::new();
    for list in lists.iter().filter(|list| list.iter().any(|item| *item != list[0])) {
        let set = BTreeSet::from_iter(list);
        list.iter().for_each(|item| _ = partners.entry(item).or_default().insert(set.clone()));
    }
    let shared = partners.values().filter(|sets| sets.len() > 2).count();
    shared > 2 && shared * 3 > partners.len()
}
