//! The flags that would settle a table which was refused.

use pi_eval_core::Diagnostic;
use pi_eval_core::text::{excerpt, quoted, slug};

use super::Importer;
use super::columns::{ADDED, Meaning, names_a_passage};
use super::headings::{Hint, has_a_part, may_give_it_away};
use super::looks::{is_a_measure, is_prose};
use crate::node::Node;

const MOST_NAMED: usize = 8;
/// The rows that show what a column holds.
const SAMPLED_ROWS: usize = 50;

/// Why a column may be needed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Doubt {
    Picture,
    File,
    Text,
    List,
    Option,
    Options,
    RightOption,
    Verdict,
    Class,
    Target,
    Entity,
    FollowUp,
    Alias,
    Mentioned,
    TellsApart,
}

impl Doubt {
    fn reason(self) -> &'static str {
        match self {
            Doubt::Picture => "holds pictures",
            Doubt::File => "names files",
            Doubt::Text => "holds text",
            Doubt::List => "holds lists",
            Doubt::Option => "may be an option",
            Doubt::Options => "may hold the options",
            Doubt::Class => "may be the key",
            Doubt::Target => "may say what the text is to be judged on",
            Doubt::Entity => "may say what the question is about",
            Doubt::FollowUp => "may be a later turn",
            Doubt::RightOption => "may say which of several answers is right",
            Doubt::Verdict => "may be the key, with the other as an answer to judge",
            Doubt::Alias => "may hold another right answer",
            Doubt::Mentioned => "is mentioned by the question",
            Doubt::TellsApart => "differs between rows that ask the same and have other keys",
        }
    }
}

impl Importer<'_> {
    pub(super) fn refusal(&self, rows: &[&Node], doubted: &[(String, Doubt)]) -> Diagnostic {
        let named =
            || doubted.iter().take(MOST_NAMED).map(|(heading, doubt)| (excerpt(heading), *doubt));
        let reasons =
            named().map(|(heading, doubt)| format!("`{heading}`, which {}", doubt.reason()));
        let more = doubted.len().checked_sub(MOST_NAMED).filter(|more| *more > 0);
        let reasons = Vec::from_iter(reasons.chain(more.map(|more| format!("{more} more"))));
        let flag = |field: &str, heading: &str| match heading
            .contains(|it: char| !it.is_alphanumeric() && !"_.-".contains(it))
        {
            true => format!("--column '{field}={}'", heading.replace('\'', " ")),
            false => format!("--column {field}={heading}"),
        };
        let heading_of = |field| self.columns.slug_of(field).unwrap_or(field);
        // Options come first, since no template would put them right.
        let offered = doubted.iter().find(|(_, it)| matches!(it, Doubt::Option | Doubt::Options));
        let (first, doubt) = offered.unwrap_or(&doubted[0]);
        let first = excerpt(first);
        let to_use = match doubt {
            Doubt::Picture => format!("send it with {}", flag("images", &first)),
            Doubt::Alias => format!("accept it too with {}", flag("aliases", &first)),
            Doubt::FollowUp => format!("ask it next with {}", flag("followups", &first)),
            Doubt::File => "put the files' text in a column".to_owned(),
            Doubt::Option => {
                let options = named().filter(|(_, doubt)| *doubt == Doubt::Option);
                format!(
                    "offer them with {}",
                    Vec::from_iter(options.map(|(it, _)| flag("options", &it))).join(" ")
                )
            }
            Doubt::Options => format!("offer them with {}", flag("options", &first)),
            Doubt::Verdict | Doubt::Class => format!(
                "pass {}, and show `{}` with --template",
                flag("expected", &first),
                heading_of("expected")
            ),
            Doubt::RightOption => {
                format!(
                    "pass {} {}",
                    flag("options", heading_of("expected")),
                    flag("expected", &first)
                )
            }
            _ => {
                let headings = doubted.iter().take(MOST_NAMED).map(|(it, _)| it.as_str());
                match self.parted(rows, headings) {
                    (shown, caution) if shown.is_empty() => format!(
                        "show it with --template '{}'{caution}",
                        self.template_with([&*first])
                    ),
                    (shown, caution) => format!(
                        "show it with --template '{}', or name it with {} (or `options`, or `aliases`){caution}",
                        self.template_with(shown.iter().copied()),
                        flag("context", &excerpt(shown[0]))
                    ),
                }
            }
        };
        let to_hide = Vec::from_iter(named().map(|(heading, _)| flag("meta", &heading))).join(" ");
        let message = format!(
            "a column that may be part of the question would not be used: {}",
            reasons.join("; ")
        );
        Diagnostic::new(
            "unused-column",
            message,
            format!("{to_use}; or, if it is not needed, pass {to_hide}"),
        )
    }

    /// A template of all that is shown now, and of more columns. What it left out would not be missed.
    pub(super) fn template_with<'h>(&'h self, more: impl IntoIterator<Item = &'h str>) -> String {
        let passages = self.columns.headings_of(Meaning::Context);
        let passages = passages.map(|(heading, _)| heading);
        let options = (!self.classes.is_empty()).then_some("options");
        template_of(passages.chain(more).chain(self.columns.slug_of("prompt")).chain(options))
    }

    /// For a table with no prompt: a template of the columns that look like parts of a question.
    pub(super) fn remedy_for_a_prompt(&self, rows: &[&Node]) -> String {
        let is_text = |(heading, slug): &(&str, &str)| {
            let mut cells = rows.iter().take(SAMPLED_ROWS).filter_map(|row| row.get(heading));
            cells.any(|cell| match Hint::of(slug) {
                Hint::Part => !cell.scalar().is_some_and(is_a_measure),
                Hint::Label => has_a_part(slug) && cell.scalar().is_none(),
                Hint::None => cell.has_scalar(&is_prose),
                _ => false,
            })
        };
        let texts = self.columns.headings_of(Meaning::Meta).filter(is_text).take(MOST_NAMED);
        let (texts, caution) = self.parted(rows, texts.map(|(heading, _)| heading));
        let template = template_of(if texts.is_empty() { vec!["column"] } else { texts });
        format!(
            "name it with --column prompt=HEADING, or build it with --template '{template}'{caution}"
        )
    }

    /// The columns to show, and a word on those that may give the answer away.
    fn parted<'h>(
        &self,
        rows: &[&Node],
        headings: impl Iterator<Item = &'h str>,
    ) -> (Vec<&'h str>, String) {
        let (telling, shown): (Vec<_>, _) = headings.partition(|it| self.may_tell(rows, it));
        let caution = format!(" ({} may give the answer away)", quoted(telling.iter().copied()));
        (shown, if telling.is_empty() { String::new() } else { caution })
    }

    /// Whether a column's heading says so, or it is made from the key's, or the key is among its values.
    fn may_tell(&self, rows: &[&Node], heading: &str) -> bool {
        let rows = &rows[..rows.len().min(SAMPLED_ROWS)];
        let is_derived = |key: &String| {
            slug(heading).strip_prefix(&format!("{key}_")).is_some_and(|rest| !has_a_part(rest))
        };
        let has_the_key = |row: &&&Node| {
            row.get(heading).zip(self.key(row)).is_some_and(|(cell, key)| {
                let is_long = is_prose(key);
                cell.has_scalar(&|text| text.trim() == key.trim() || is_long && text.contains(key))
                    && cell.scalar().is_none_or(|text| text.len() < 2 * key.len())
            })
        };
        // An answer is often read from these.
        let is_a_source = slug(heading).split('_').any(|it| it == "table" || names_a_passage(it));
        let holds_answers = |row: &&Node| {
            let items = row.get(heading).map(Node::items).unwrap_or_default();
            let mut keys = items.iter().filter_map(Node::entries).flatten();
            keys.any(|(key, _)| matches!(&*slug(key), "answer" | "answers" | "expected"))
        };
        may_give_it_away(&slug(heading))
            || Hint::of(&slug(heading)) == Hint::AboutTheAnswer
            || rows.iter().any(holds_answers)
            || self.key_heading.as_ref().is_some_and(is_derived)
            || !is_a_source && rows.iter().filter(has_the_key).count() * 2 > rows.len()
    }
}

fn template_of<'h>(headings: impl IntoIterator<Item = &'h str>) -> String {
    let placed =
        headings.into_iter().map(|it| format!("{{{}}}", excerpt(it.trim_start_matches(ADDED))));
    Vec::from_iter(placed).join("\\n\\n")
}
