//! Checklists in Markdown.

use std::ops::Range;

use pi_eval_core::pattern;
use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::secrets::redact;

pattern!(CHECKBOX: Regex = r"^\s*(?:[-*+]|[0-9]+[.)])\s+\[([\sxX]?)\]\s+(\S.*)$");
pattern!(LISTED: Regex = r"^\s*(?:[-*+]|[0-9]+[.)])\s+(?:\[[\sxX]?\]\s+)?()(\S.*)$");
pattern!(RULE: Regex = r"^\s*(?:[-*]\s*){3,}$");
pattern!(FRONT_MATTER: Regex = r"^---\s*\n[\w-]+:(?s:.*)\n---");
pattern!(FENCE: Regex = r"^\s*(?:(`{3,})[^`]*$|(~{3,})|<!--)");

/// One step of a plan.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Item {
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
pub(crate) fn boxed(text: &str) -> Vec<Item> {
    items(text, &CHECKBOX)
}

/// The items of bulleted and numbered lists, with or without a box.
pub(super) fn listed(text: &str) -> Vec<Item> {
    items(text, &LISTED)
}

/// Each line, with what it is to those lists.
pub(super) fn list_parts(text: &str) -> impl Iterator<Item = (&str, Part<'_>)> {
    parts(text, &LISTED)
}

/// The lines that belong to no item with a box.
pub(super) fn without_boxed(text: &str) -> String {
    let others =
        parts(text, &CHECKBOX).filter(|(_, it)| matches!(it, Part::Other | Part::Verbatim));
    others.map(|(line, _)| line).collect()
}

/// The same items, with no boxes.
pub(super) fn unboxed(text: &str) -> String {
    let unbox = |line: &str| match CHECKBOX
        .captures(line.trim_end())
        .and_then(|it| it.get(1).zip(it.get(2)))
    {
        Some((mark, title)) => format!("{}{}", &line[..mark.start() - 1], &line[title.start()..]),
        None => line.to_owned(),
    };
    text.split_inclusive('\n').map(unbox).collect()
}

/// The text with these items: ticked in place if it has just them, or else after all its other lines.
pub(crate) fn updated(text: &str, items: &[Item]) -> String {
    if !boxed(text).iter().map(|it| &it.text).eq(items.iter().map(|it| &it.text)) {
        return format!("{}\n\n{}", without_boxed(text).trim_end(), written(items));
    }
    let mut items = items.iter();
    let tick = |(line, part): (&str, Part)| {
        let Part::Start { mark, .. } = part else { return line.to_owned() };
        let is_done = items.next().is_some_and(|item| item.done);
        format!("{}{}{}", &line[..mark.start], if is_done { 'x' } else { ' ' }, &line[mark.end..])
    };
    parts(text, &CHECKBOX).map(tick).collect()
}

/// What a line is to the list.
pub(super) enum Part<'a> {
    /// An item's first line, with the place of its tick.
    Start {
        mark: Range<usize>,
        title: &'a str,
    },
    /// A line that is indented below an item.
    More,
    /// Code, a comment or front matter.
    Verbatim,
    Other,
}

/// Each line, with its ending.
fn parts<'a>(text: &'a str, marker: &'a Regex) -> impl Iterator<Item = (&'a str, Part<'a>)> {
    // The indent of the item that is being read.
    let mut open = None;
    // What will end the lines that are taken as they are.
    let (mut closer, mut is_front_matter) = (None::<&str>, FRONT_MATTER.is_match(text));
    let mut part = move |line: &'a str| {
        let indent = line.len() - line.trim_start().len();
        let was_fenced = closer.is_some();
        closer = match closer {
            Some(closer) => Some(closer),
            None if std::mem::take(&mut is_front_matter) => Some(line),
            None => FENCE
                .captures(line)
                .map(|it| it.get(1).or(it.get(2)).map_or("-->", |it| it.as_str())),
        };
        let is_fenced = closer.is_some();
        closer.take_if(|closer| match *closer {
            "-->" => line.contains("-->"),
            fence => was_fenced && line.trim_start().starts_with(fence),
        });
        if open.is_some_and(|open| indent > open) {
            return Part::More;
        }
        let found = marker.captures(line).filter(|_| !is_fenced && !RULE.is_match(line));
        let found = found.and_then(|found| found.get(1).zip(found.get(2)));
        if !line.is_empty() {
            open = found.map(|_| indent);
        }
        found.map_or(if is_fenced { Part::Verbatim } else { Part::Other }, |(mark, title)| {
            Part::Start { mark: mark.range(), title: title.as_str() }
        })
    };
    text.split_inclusive('\n').map(move |line| (line, part(line.trim_end())))
}

fn items(text: &str, marker: &Regex) -> Vec<Item> {
    let mut items = Vec::<Item>::new();
    for (line, part) in parts(text, marker) {
        match (part, items.last_mut()) {
            (Part::Start { mark, title }, _) => {
                items
                    .push(Item { text: redact(title), done: line[mark].eq_ignore_ascii_case("x") });
            }
            (Part::More, Some(item)) => item.text += &format!("\n{}", redact(line.trim())),
            _ => {}
        }
    }
    items
}

pub(crate) fn written(items: &[Item]) -> String {
    let line = |item: &Item| {
        format!("- [{}] {}\n", if item.done { 'x' } else { ' ' }, item.text.replace('\n', "\n  "))
    };
    items.iter().map(line).collect()
}

/// A title as a name for a branch and a file.
pub(crate) fn slug(title: &str) -> String {
    let title = title.to_lowercase();
    let words = title.split(|letter: char| !letter.is_alphanumeric()).filter(|it| !it.is_empty());
    let slug: String = Vec::from_iter(words.take(6)).join("-").chars().take(48).collect();
    if slug.is_empty() { "work".into() } else { slug }
}
