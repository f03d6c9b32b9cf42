//! Checklists in Markdown.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::review::reply::pattern;

pattern!(CHECKBOX, r"^(\s*)(?:[-*+]|[0-9]+[.)]) +\[([ xX]?)\] +(\S.*)$");
pattern!(LISTED, r"^( ?)(?:[-*+]|[0-9]+[.)])() +(\S.*)$");

/// One step of a plan.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(in crate::review) struct Item {
    /// With any lines that are indented below it.
    pub text: String,
    pub done: bool,
}

impl Item {
    pub fn title(&self) -> &str {
        self.text.lines().next().unwrap_or_default()
    }
}

/// The items that have a box to tick.
pub(super) fn boxed(text: &str) -> Vec<Item> {
    split(text, &CHECKBOX).0
}

/// A spec's own steps: those with a box, or else those of its bulleted and numbered lists.
pub(super) fn steps(spec: &str) -> Vec<Item> {
    split(spec, marker_of(spec)).0
}

/// A spec without its steps.
pub(super) fn background(spec: &str) -> String {
    split(spec, marker_of(spec)).1
}

fn marker_of(spec: &str) -> &'static Regex {
    if boxed(spec).is_empty() { &LISTED } else { &CHECKBOX }
}

/// The items, and the lines that belong to none.
fn split(text: &str, marker: &Regex) -> (Vec<Item>, String) {
    let (mut items, mut rest) = (Vec::<Item>::new(), Vec::new());
    // The indent of the item that is being read.
    let (mut open, mut is_fenced) = (None, false);
    for line in text.lines().map(str::trim_end).filter(|line| !line.is_empty()) {
        let indent = line.len() - line.trim_start().len();
        is_fenced ^= line.trim_start().starts_with("```");
        if let Some((item, _)) = items.last_mut().zip(open.filter(|open| indent > *open)) {
            item.text += &format!("\n{}", line.trim_start());
        } else if let Some(found) = marker.captures(line).filter(|_| !is_fenced) {
            let (_, [_, mark, text]) = found.extract();
            items.push(Item { text: text.to_owned(), done: mark.eq_ignore_ascii_case("x") });
            open = Some(indent);
        } else {
            open = None;
            rest.push(line);
        }
    }
    (items, rest.join("\n"))
}

pub(super) fn written(items: &[Item]) -> String {
    let line = |item: &Item| {
        format!("- [{}] {}\n", if item.done { 'x' } else { ' ' }, item.text.replace('\n', "\n  "))
    };
    items.iter().map(line).collect()
}

/// A title as a name for a branch and a file.
pub(super) fn slug(title: &str) -> String {
    let title = title.to_lowercase();
    let words = title.split(|letter: char| !letter.is_alphanumeric()).filter(|it| !it.is_empty());
    let slug: String = Vec::from_iter(words.take(6)).join("-").chars().take(48).collect();
    if slug.is_empty() { "work".into() } else { slug }
}
