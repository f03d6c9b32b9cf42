//! Finds what a text sets in quotation marks or in a block quote.

use std::ops::Range;

use super::terms::Script;

/// Each opening mark, with those that can close it.
const MARKS: [(char, &str); 11] = [
    ('"', "\"”"),
    ('“', "”\""),
    ('„', "“”"),
    ('«', "»"),
    ('»', "«"),
    ('「', "」"),
    ('『', "』"),
    ('＂', "＂"),
    ('〝', "〞〟"),
    ('‘', "’"),
    ('\'', "'"),
];
/// A mark that is not closed within this many bytes opens nothing.
const LONGEST: usize = 6000;

/// Where the quoted text stands, without its marks.
pub fn quoted(text: &str) -> Vec<Range<usize>> {
    let (mut spans, mut start) = (Vec::new(), 0);
    let lines = Vec::from_iter(text.split_inclusive('\n'));
    for paragraph in lines.chunk_by(|a, b| kind(a) == kind(b) && kind(b) != Line::Credit) {
        let end = start + paragraph.iter().map(|line| line.len()).sum::<usize>();
        let body = &text[start..end];
        let opens_with_mark = || {
            let first = body.trim_start_matches(['>', ' ', '\t', '*', '_']).chars().next();
            MARKS.iter().any(|(mark, _)| Some(*mark) == first)
        };
        let marked = marked(body);
        if kind(paragraph[0]) == Line::Block && (marked.is_empty() || !opens_with_mark()) {
            spans.push(start..end);
        } else {
            spans.extend(marked.into_iter().map(|span| start + span.start..start + span.end));
        }
        start = end;
    }
    spans
}

/// Whether one of the spans, which are in order, has this place.
pub fn holds(spans: &[Range<usize>], at: usize) -> bool {
    spans.get(spans.partition_point(|span| span.end <= at)).is_some_and(|span| span.start <= at)
}

#[derive(PartialEq)]
enum Line {
    Blank,
    Block,
    /// Who a block quote is by.
    Credit,
    Prose,
}

fn kind(line: &str) -> Line {
    match line.trim_start_matches(['>', ' ', '\t']).trim() {
        "" => Line::Blank,
        _ if !line.trim_start().starts_with('>') => Line::Prose,
        words if words.starts_with('—') || words.starts_with("-- ") => Line::Credit,
        _ => Line::Block,
    }
}

fn marked(text: &str) -> Vec<Range<usize>> {
    let mut spans: Vec<Range<usize>> = Vec::new();
    for (at, letter) in text.char_indices() {
        let is_free = spans.last().is_none_or(|last| at > last.end);
        let Some((_, closers)) = MARKS.iter().find(|(mark, _)| *mark == letter && is_free) else {
            continue;
        };
        let start = at + letter.len_utf8();
        // An apostrophe, as in the '90s, or a sign for inches.
        let is_decade = matches!(letter, '\'' | '‘') && text[start..].get(2..4) == Some("s ");
        let is_decade = is_decade && text[start..].starts_with(char::is_numeric);
        if is_decade || (matches!(letter, '"' | '\'') && text[..at].ends_with(is_spaced)) {
            continue;
        }
        let rest = &text[start..text.floor_char_boundary(start + LONGEST)];
        let mut ends = rest.match_indices(|mark| closers.contains(mark));
        let closes = |(end, mark): &(usize, &str)| {
            !matches!(*mark, "'" | "’") || !rest[end + mark.len()..].starts_with(is_spaced)
        };
        spans.extend(ends.find(closes).map(|(end, _)| start..start + end));
    }
    spans
}

fn is_spaced(letter: char) -> bool {
    Script::of(letter) == Some(Script::Spaced)
}

/// The text with each of the spans replaced by `filler`.
pub fn without(text: &str, spans: &[Range<usize>], filler: &str) -> String {
    let (mut kept, mut from) = (String::new(), 0);
    for span in spans {
        let ends_line = if text[span.clone()].ends_with('\n') { "\n" } else { "" };
        kept.extend([&text[from..span.start], filler, ends_line]);
        from = span.end;
    }
    kept + &text[from..]
}
