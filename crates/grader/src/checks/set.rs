//! `set`: the items that a reply lists, against those of the key.

use std::collections::BTreeMap;

use pi_eval_core::grade::excerpt;
use pi_eval_core::{Grade, GraderError};
use serde_json::Value;

use super::json::embedded;
use super::{Check, Reply, fold, scored, threshold};
use crate::layout;
use crate::lexicon::{NEGATIONS, SECOND_THOUGHTS};
use crate::overlap::f_score;
use crate::response::Examples;
use crate::spec::{Spec, SpecError};

/// What stands between the lead of a sentence and its first item.
const LEADS: [&str; 7] = [": ", " are ", " is ", " were ", " was ", " include ", " includes "];
/// What stands between an item and a remark on it.
const REMARKS: [&str; 6] = [": ", " - ", " – ", " — ", " (", " ["];
const NO_ITEMS: [&str; 4] = ["none", "nothing", "therearenone", "emptyset"];
/// An item of the key may hold up to so many commas and `and`s.
const MOST_JOINED: usize = 4;

/// Items as they were written, by the form in which they are compared.
type Items<'a> = BTreeMap<String, &'a str>;

#[derive(Debug)]
pub(super) struct Set {
    keys: BTreeMap<String, String>,
    threshold: f64,
}

impl Set {
    pub fn new(spec: &Spec) -> Result<Self, SpecError> {
        let keys = spec.set_key()?.into_iter().map(|item| (comparable(&item), item));
        Ok(Self { keys: keys.collect(), threshold: threshold(spec, 1.0)? })
    }

    fn has(&self, item: &str) -> bool {
        self.keys.contains_key(&comparable(item))
    }

    /// The items of a list with bullets or numbers; or else of the sentence that ends the reply; or
    /// else, where no line is a sentence, of every line.
    fn items_in<'a>(&self, text: &'a str) -> Vec<&'a str> {
        let lines = Vec::from_iter(layout::lines(text).filter(|line| !layout::is_chatter(line)));
        let lines = &lines[lines.iter().rposition(|line| is_labelled_answer(line)).unwrap_or(0)..];
        let is_listed = |line: &&str| layout::list_item(line).is_some();
        if let Some(last) = lines.iter().rposition(is_listed) {
            let last_list = lines[..=last].iter().rev().take_while(|line| !is_heading(line));
            let listed = last_list.filter_map(|line| layout::list_item(line));
            return listed.map(|item| self.without_remark(item)).collect();
        }
        let lines =
            &lines[lines.iter().rposition(|line| is_heading(line)).map_or(0, |at| at + 1)..];
        if lines.iter().all(|line| !is_sentence(line) || self.has(line)) {
            return lines.iter().flat_map(|line| self.split(line)).collect();
        }
        let labelled = lines.first().filter(|line| is_labelled_answer(line));
        let sentence = match labelled {
            Some(line) => Some(layout::first_sentence(line)),
            None => lines
                .last()
                .and_then(|line| layout::sentences_back(line).find(|it| !layout::is_chatter(it))),
        };
        let items = sentence.map_or(Vec::new(), |sentence| self.split(sentence));
        // A list may be followed by a word about it.
        let is_remark = labelled.is_none() && matches!(items[..], [only] if !self.has(only));
        let opening = lines.first().filter(|_| is_remark).map(|it| layout::first_sentence(it));
        let is_bare = |it: &&str| LEADS.iter().all(|lead| !it.contains(lead));
        let is_upheld = || !SECOND_THOUGHTS.occur_in(text) && !NEGATIONS.occur_in(text);
        let listed = opening.filter(|it| is_bare(it) && is_upheld()).map(|it| self.split(it));
        listed.filter(|listed| listed.len() > 1).unwrap_or(items)
    }

    fn without_remark<'a>(&self, item: &'a str) -> &'a str {
        let remark = REMARKS.iter().filter_map(|mark| item.find(mark)).min();
        remark.filter(|_| !self.has(item)).map_or(item, |at| &item[..at])
    }

    /// Splits at commas and `and`, except inside an item of the key.
    fn split<'a>(&self, line: &'a str) -> Vec<&'a str> {
        let pieces = line.split([',', ';', '|', '、', '，']).flat_map(|it| it.split(" and "));
        let mut pieces = Vec::from_iter(pieces.filter(|piece| layout::has_content(piece)));
        if let Some(first) = pieces.first_mut().filter(|first| !self.has(first)) {
            let leads = LEADS.iter().filter_map(|lead| Some(first.rfind(lead)? + lead.len()));
            *first = &first[leads.max().unwrap_or(0)..];
        }
        let (mut items, mut rest) = (Vec::new(), &pieces[..]);
        while let Some(first) = rest.first() {
            let joined = |last: usize| {
                &line[layout::offset(line, first)
                    ..layout::offset(line, rest[last]) + rest[last].len()]
            };
            let last = (1..rest.len().min(MOST_JOINED + 1))
                .rfind(|&last| self.has(joined(last)))
                .unwrap_or(0);
            items.push(self.without_remark(joined(last).trim()));
            rest = &rest[last + 1..];
        }
        items
    }
}

fn is_sentence(line: &str) -> bool {
    ['.', '!', '?', '。'].into_iter().any(|mark| layout::ends_with(line, mark))
}

fn is_heading(line: &str) -> bool {
    layout::list_item(line).is_none() && layout::ends_with(line, ':')
}

fn is_labelled_answer(line: &str) -> bool {
    let label = layout::head(line, 40)
        .split_once(':')
        .map(|(label, _)| label.trim_matches(['*', '#', ' ']));
    label.is_some_and(|label| label.to_ascii_lowercase().ends_with("answer"))
}

/// Letter case, spaces, an article, commas in a number, and marks around an item make no difference.
fn comparable(item: &str) -> String {
    let is_around = |it: char| it.is_whitespace() || "*_`\"'“”‘’()[]{}".contains(it);
    let item = fold(
        item.trim_start_matches(is_around)
            .trim_end_matches(|it| is_around(it) || ".!。".contains(it)),
    );
    let bare = ["the ", "an ", "a "].iter().find_map(|article| item.strip_prefix(article));
    let bare = bare.unwrap_or(&item);
    let is_group = |digits: &str| digits.len() == 3 && digits.bytes().all(|it| it.is_ascii_digit());
    let is_grouped = bare.split_once(',').is_some_and(|(first, rest)| {
        first.ends_with(|it: char| it.is_ascii_digit()) && rest.split(',').all(is_group)
    });
    bare.split(|it: char| it.is_whitespace() || is_grouped && it == ',').collect()
}

impl Check for Set {
    fn grade(&self, reply: &Reply<'_>) -> Result<Grade, GraderError> {
        // A bracket in prose may be a citation.
        let is_the_answer = |written: &str| {
            written.contains('"') || layout::last_code_block(reply.text).trim() == written
        };
        let array = embedded(reply.text).ok().filter(|(_, written)| is_the_answer(written));
        let array = array.and_then(|(document, _)| {
            let text = |item: &Value| item.as_str().map_or_else(|| item.to_string(), str::to_owned);
            Some(Vec::from_iter(document.as_array()?.iter().map(text)))
        });
        let listed = match &array {
            Some(items) => items.iter().map(String::as_str).collect(),
            None => self.items_in(reply.text),
        };
        if listed.is_empty() && array.is_none() {
            return Ok(Grade::unanswered("no items found"));
        }
        let mut items: Items = listed.into_iter().map(|item| (comparable(item), item)).collect();
        items.retain(|item, _| self.keys.contains_key(item) || !NO_ITEMS.contains(&&**item));
        let common = items.keys().filter(|item| self.keys.contains_key(*item)).count();
        let missed = self.keys.iter().filter(|(key, _)| !items.contains_key(*key));
        let added = items.iter().filter(|(item, _)| !self.keys.contains_key(*item));
        let mut detail = vec![format!("has {common} of {} items", self.keys.len())];
        detail.extend(
            missed
                .map(|(_, key)| format!("lacks {key}"))
                .chain(added.map(|(_, item)| format!("adds {item}"))),
        );
        let is_rightly_empty = items.is_empty() && self.keys.is_empty();
        let score =
            if is_rightly_empty { 1.0 } else { f_score(common, items.len(), self.keys.len()) };
        let found = Vec::from_iter(items.into_values()).join(", ");
        Ok(scored(score, self.threshold, excerpt(&detail.join("; "))).showing(&found))
    }

    fn examples(&self) -> Examples {
        let gold = Value::from_iter(self.keys.values().cloned()).to_string();
        Examples::of(gold, super::rejected(&["Something else"], |decoy| self.has(decoy)))
    }
}
