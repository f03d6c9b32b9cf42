//! Refuses a table with a column that may hold part of the question, but that the model would not see.
//!
//! No list of layouts can be whole, so a column passes only if its heading or its cells show it to be
//! something else: a label, a number, a remark, or what the prompt says already.

use std::collections::{HashMap, HashSet};

use pi_eval_core::Diagnostic;
use pi_eval_core::text::slug;
use rayon::prelude::*;

use super::columns::{Meaning, names_a_passage};
use super::headings::{
    Hint, are_siblings, is_a_follow_up, is_by_a_model, may_be_a_target, names_an_entity,
};
use super::layout::Plan;
use super::looks::{
    DOCUMENTS, PICTURES, RECORDINGS, is_a_measure, is_a_sentence, is_file_of, is_prose,
    looks_listed,
};
use super::remedy::Doubt;
use super::{Importer, keys};
use crate::node::{Entry, Node};

/// The rows on which rules about a whole column are tried. Rules about one cell see them all.
pub(super) const SAMPLED_ROWS: usize = 2_000;
/// Fewer rows than this do not show whether labels repeat.
pub(super) const FEWEST_TO_REPEAT: usize = 6;
const LONGEST_REMARK: usize = 400;

/// Whether what stands beside a list of rows may be part of each of their questions.
pub(crate) fn may_be_asked(heading: &str, value: &Node) -> bool {
    match Hint::of(&slug(heading)) {
        Hint::Part => true,
        // It marks a benchmark's file.
        _ if heading == "canary" => true,
        Hint::None => value.scalar().is_some_and(is_prose),
        _ => false,
    }
}

impl Importer<'_> {
    /// The fault for the columns that are neither used nor plainly harmless.
    pub(super) fn check_unshown(
        &self,
        rows: &[&Node],
        only_classifies: bool,
    ) -> Result<(), Diagnostic> {
        let is_foreign = |field| {
            let is_own = !matches!(field, "expected" | "options" | "tool_calls");
            is_own && self.grader.is_some_and(|grader| crate::keys::is_foreign(field, grader))
        };
        let foreign = crate::keys::column_keys()
            .filter(|field| is_foreign(*field) && !self.columns.has("grader"));
        let meanings =
            foreign.map(Meaning::Field).chain([Meaning::Meta, Meaning::Field("category")]);
        let mut unused =
            Vec::from_iter(meanings.flat_map(|meaning| self.columns.headings_of(meaning)));
        unused.retain(|(_, slug)| {
            *slug != "category" && !self.template.is_some_and(|template| template.uses(slug))
        });
        let mut doubted = Vec::from_iter(unused.iter().filter_map(|&(heading, slug)| {
            let column = Unused { importer: self, rows, heading, slug, hint: Hint::of(slug) };
            let siblings = unused.iter().filter(|(_, other)| are_siblings(slug, other));
            let doubt = match self.columns.meaning(heading) {
                Meaning::Field("category") => column.doubt_of_a_category(),
                _ => column.doubt(&Vec::from_iter(siblings.map(|(heading, _)| *heading))),
            };
            let beside_a_text = || column.doubt_beside_a_text().filter(|_| only_classifies);
            Some((heading.to_owned(), doubt.or_else(beside_a_text)?))
        }));
        doubted.extend(self.unshown_in_question(rows));
        if doubted.is_empty() { Ok(()) } else { Err(self.refusal(rows, &doubted)) }
    }

    /// The passages that would be shown, if no config placed them.
    pub(crate) fn left_out(&self, plan: &Plan) -> Vec<String> {
        let is_left = |(_, slug): &(&str, &str)| {
            plan.is_placed(slug) && !plan.settles(slug) && names_a_passage(slug)
        };
        let left = self.columns.headings_of(Meaning::Settled).filter(is_left);
        left.filter(|_| self.template.is_none()).map(|(heading, _)| heading.to_owned()).collect()
    }

    /// A question may be a map, of which the stem and the choices are shown.
    fn unshown_in_question(&self, rows: &[&Node]) -> Option<(String, Doubt)> {
        let (heading, question) = self.columns.cells(rows.first()?, "prompt").next()?;
        let is_lost = |(key, value): &&Entry| {
            !matches!(&*slug(key), "stem" | "choices") && may_be_asked(key, value)
        };
        let (key, _) =
            question.entries()?.iter().find(is_lost).filter(|_| self.template.is_none())?;
        Some((format!("{heading}.{key}"), Doubt::Text))
    }

    /// All the cells of a row that reach the model or the grader, in lower case.
    pub(super) fn used_text(&self, row: &Node, with_key: bool) -> String {
        let is_used = |heading: &str| match self.columns.meaning(heading) {
            Meaning::Field("prompt" | "messages" | "system" | "options") | Meaning::Option(_) => {
                true
            }
            Meaning::Context | Meaning::Distractor | Meaning::Image => true,
            Meaning::Field("expected") | Meaning::Alias => with_key,
            _ => false,
        };
        let cells =
            row.entries().unwrap_or_default().iter().filter(|(heading, _)| is_used(heading));
        Vec::from_iter(cells.map(|(_, cell)| cell.as_lines().to_lowercase())).join("\n")
    }
}

/// A column that means nothing to the importer.
struct Unused<'u> {
    importer: &'u Importer<'u>,
    rows: &'u [&'u Node<'u>],
    heading: &'u str,
    slug: &'u str,
    hint: Hint,
}

impl Unused<'_> {
    fn doubt(&self, siblings: &[&str]) -> Option<Doubt> {
        let of_a_cell = self.rows.par_iter().find_map_first(|row| self.doubt_in(row));
        let of_options = self.offers_the_key(siblings);
        if self.importer.template.is_some() || of_options.is_some() {
            return of_options.or(of_a_cell);
        }
        let open = self.sample().filter(|row| !self.importer.has_options(row));
        let open_keys = Vec::from_iter(open.filter_map(|row| self.importer.key(row)));
        let keys_are =
            |fits: fn(&str) -> bool| !open_keys.is_empty() && open_keys.iter().all(|key| fits(key));
        let (are_places, are_verdicts) = (keys_are(keys::is_a_place), keys_are(keys::is_a_verdict));
        if !siblings.is_empty() && are_places {
            return Some(Doubt::Option);
        }
        let is_unshown = || self.is_mostly(|row, cell| !self.is_shown(row, cell));
        let holds = |fits: fn(&str) -> bool| self.is_mostly(|_, cell| cell.has_scalar(&fits));
        let rivals_the_key = self.names_a_key() && !open_keys.is_empty();
        if of_a_cell == Some(Doubt::List) && are_places && self.hint == Hint::Part {
            return Some(Doubt::Options);
        }
        of_a_cell.or_else(|| match self.hint {
            _ if self.picks_from_the_key() => Some(Doubt::RightOption),
            Hint::Label
                if rivals_the_key && !are_places && !are_verdicts && holds(keys::is_a_verdict) =>
            {
                Some(Doubt::Verdict)
            }
            _ if rivals_the_key && !are_places && holds(keys::is_letter) => Some(Doubt::Alias),
            Hint::Reply
                if rivals_the_key
                    && !is_by_a_model(self.slug)
                    && !holds(is_prose)
                    && is_unshown() =>
            {
                Some(Doubt::Alias)
            }
            Hint::Reply if are_verdicts && is_unshown() => Some(Doubt::Text),
            _ if self.is_mentioned() => Some(Doubt::Mentioned),
            _ if self.tells_rows_apart() => Some(Doubt::TellsApart),
            _ if names_an_entity(self.slug) && is_unshown() && self.varies() => Some(Doubt::Entity),
            Hint::None if self.has_words_that_never_repeat() => Some(Doubt::Text),
            _ => None,
        })
    }

    /// A `topic` or a `subject` is taken for the category, but may be what is asked about.
    fn doubt_of_a_category(&self) -> Option<Doubt> {
        (self.importer.template.is_none() && self.tells_rows_apart()).then_some(Doubt::TellsApart)
    }

    /// In a table with no question, a word beside the text counts even if the text has it, as it
    /// may point there.
    fn doubt_beside_a_text(&self) -> Option<Doubt> {
        let doubt = match self.hint {
            _ if self.importer.template.is_some() => return None,
            _ if self.slug == "label" => return Some(Doubt::Class),
            Hint::Label if may_be_a_target(self.slug) => Doubt::Target,
            Hint::Part | Hint::None => Doubt::Target,
            _ => return None,
        };
        let is_a_word = |row: &Node, cell: &Node| {
            let prompt = self.importer.columns.cell(row, "prompt").and_then(Node::scalar);
            cell.has_scalar(&|text| {
                text.contains(char::is_alphabetic) && !is_a_measure(text) && Some(text) != prompt
            })
        };
        (self.varies() && self.is_mostly(is_a_word)).then_some(doubt)
    }

    fn varies(&self) -> bool {
        let cells = self.sample().filter_map(|row| row.get(self.heading));
        HashSet::<_>::from_iter(cells.map(Node::spelled)).len() > 1
    }

    /// Whether the key is one of the items of this column, or of it and its siblings.
    fn offers_the_key(&self, siblings: &[&str]) -> Option<Doubt> {
        let has_the_key = |row: &Node, cell: &Node| {
            let others = || siblings.iter().filter_map(|heading| row.get(heading));
            let items = Vec::from_iter(others().chain(cell.items()).filter_map(Node::scalar));
            items.len() > 1
                && !self.importer.has_options(row)
                && self.importer.key(row).is_some_and(|key| items.contains(&key))
                && others().chain([cell]).any(|cell| !self.is_shown(row, cell))
        };
        let may_offer = matches!(self.hint, Hint::Part | Hint::None);
        let doubt = if siblings.is_empty() { Doubt::Options } else { Doubt::Option };
        (may_offer && self.is_mostly(has_the_key)).then_some(doubt)
    }

    fn sample(&self) -> impl Iterator<Item = &Node<'_>> {
        self.rows.iter().take(SAMPLED_ROWS).copied()
    }

    fn is_mostly(&self, is_so: impl Fn(&Node, &Node) -> bool) -> bool {
        let cells = self.sample().filter_map(|row| Some((row, row.get(self.heading)?)));
        let cells = Vec::from_iter(cells.filter(|(_, cell)| cell.scalar() != Some("")));
        cells.iter().filter(|(row, cell)| is_so(row, cell)).count() * 2 > cells.len()
    }

    fn is_shown(&self, row: &Node, cell: &Node) -> bool {
        let used = self.importer.used_text(row, true);
        !cell.has_scalar(&|text| !used.contains(&text.trim().to_lowercase()))
    }

    fn doubt_in(&self, row: &Node) -> Option<Doubt> {
        let cell = row.get(self.heading).filter(|_| self.hint != Hint::AboutTheAnswer)?;
        let names = |kinds: &[&str]| cell.has_scalar(&|text| is_file_of(text, kinds));
        if names(PICTURES) || cell.has_scalar(&|text| text.starts_with("data:image/")) {
            return Some(Doubt::Picture);
        }
        let is_attached = self.hint != Hint::Label || self.slug.contains("file");
        if names(RECORDINGS) || cell.has_scalar(&|text| text.starts_with("data:application/")) {
            return Some(Doubt::File);
        }
        let is_list =
            cell.scalar().is_none_or(|text| self.importer.has_cells && looks_listed(text));
        let has = |is_so: fn(&str) -> bool| cell.has_scalar(&is_so);
        let doubt = match self.hint {
            _ if self.importer.template.is_some() => None,
            _ if is_attached && names(DOCUMENTS) => Some(Doubt::File),
            _ if is_a_follow_up(self.slug) => Some(Doubt::FollowUp),
            Hint::Label if self.is_a_title() => Some(Doubt::Text),
            Hint::Label => has(is_a_sentence).then_some(Doubt::Text),
            _ if is_list => Some(Doubt::List),
            Hint::Reply | Hint::AboutTheAnswer => None,
            Hint::Remark => has(|text| text.len() > LONGEST_REMARK).then_some(Doubt::Text),
            Hint::Part => (!self.slug.contains('_') || !has(is_a_measure)).then_some(Doubt::Text),
            Hint::None => has(is_prose).then_some(Doubt::Text),
        };
        doubt.filter(|_| !self.is_shown(row, cell))
    }

    /// As `table_title` is, beside a `table`.
    fn is_a_title(&self) -> bool {
        let is_titled = |part| self.importer.columns.headings().any(|it| slug(it) == part);
        self.slug.strip_suffix("_title").is_some_and(is_titled)
    }

    fn names_a_key(&self) -> bool {
        self.slug.split('_').any(|word| keys::PICKS.contains(&word))
    }

    /// Where the key is a list, a number or a letter beside it may make its items options.
    fn picks_from_the_key(&self) -> bool {
        self.names_a_key()
            && self.is_mostly(|row, cell| {
                let key = self.importer.columns.cell(row, "expected");
                key.is_some_and(|key| key.entries().map_or(key.items().len(), <[_]>::len) > 1)
                    && !cell.has_scalar(&|text| !keys::is_a_place(text))
            })
    }

    /// As in "Translate the phrase", beside a column `phrase`.
    fn is_mentioned(&self) -> bool {
        // Prompts ask for an answer, a solution and an output all the time.
        let is_asked_for =
            ["answer", "solution", "output", "reasoning", "explanation", "number", "name"]
                .contains(&self.slug);
        let leads: &[&str] = match self.hint {
            Hint::Part | Hint::Remark | Hint::None => &[""],
            _ if is_asked_for => &["_this", "_following", "_given"],
            _ => &["_the", "_this", "_following", "_given"],
        };
        let names = Vec::from_iter(leads.iter().map(|lead| format!("{lead}_{}_", self.slug)));
        self.is_mostly(|row, cell| {
            let prompt = self
                .importer
                .columns
                .cell(row, "prompt")
                .and_then(Node::scalar)
                .unwrap_or_default();
            let is_in_braces = prompt.contains(&format!("{{{}}}", self.heading));
            let words = format!("_{}_", slug(prompt));
            let is_named = || names.iter().any(|name| words.contains(name));
            is_in_braces || (is_named() && !self.is_shown(row, cell))
        })
    }

    fn tells_rows_apart(&self) -> bool {
        if self.hint == Hint::Label
            && self.is_mostly(|_, cell| {
                cell.has_scalar(&|text| text.contains(|it: char| it.is_ascii_digit()))
            })
        {
            return false;
        }
        let mut first = HashMap::new();
        let conflicts = self.sample().filter(|row| {
            let own = (self.importer.key(row), row.get(self.heading).map(Node::spelled));
            let earlier = first.entry(self.importer.used_text(row, false)).or_insert(own.clone());
            earlier.0 != own.0 && earlier.1 != own.1
        });
        // Labels differ by chance between rows that were entered twice.
        let (conflicts, rows) = (conflicts.count(), self.sample().count());
        conflicts * 4 >= rows
            || (self.hint != Hint::Label && conflicts > 2 && conflicts * 25 >= rows)
    }

    fn has_words_that_never_repeat(&self) -> bool {
        let cells = Vec::from_iter(self.sample().filter_map(|row| row.get(self.heading)?.scalar()));
        let is_words =
            |text: &str| !text.contains(|it: char| it.is_ascii_digit()) && !text.contains("://");
        cells.len() >= FEWEST_TO_REPEAT
            && HashSet::<&&str>::from_iter(&cells).len() * 5 > cells.len() * 4
            && self.is_mostly(|row, cell| cell.has_scalar(&is_words) && !self.is_shown(row, cell))
    }
}
