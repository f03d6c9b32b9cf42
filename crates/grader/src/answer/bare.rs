//! An answer that stands alone, on the last line or as the first sentence.

use super::{Located, Reader, Reading};
use crate::layout::{self, MAX_SPAN};

/// The last line or else the first sentence, if it is only an answer and not one of a list.
pub(super) fn bare_line<'a, R: Reader>(reader: &R, text: &'a str) -> Located<'a, R::Value> {
    let from_end = layout::lines(text).rev().take(8).skip_while(|line| layout::is_chatter(line));
    let last = edge(reader, text, from_end);
    if let Some(Edge { reading, line, is_listed: false }) = last {
        return Some((reading, line));
    }
    let from_start = layout::sentences(text).take(6).skip_while(|line| layout::is_chatter(line));
    let first = edge(reader, text, from_start)?;
    match first.is_listed {
        false => {
            Some((first.reading, first.line)).filter(|_| layout::list_item(first.line).is_none())
        }
        true => last.map(|last| (Reading::Hedge, last.line)),
    }
}

/// A bare answer at one end of a reply.
struct Edge<'a, T> {
    reading: Reading<T>,
    line: &'a str,
    /// The next two lines are other bare answers, spaced in the same way.
    is_listed: bool,
}

/// Reads the first of `lines`, which run inwards from one end of `text`.
fn edge<'a, R: Reader>(
    reader: &R,
    text: &'a str,
    mut lines: impl Iterator<Item = &'a str>,
) -> Option<Edge<'a, R::Value>> {
    let line = lines.next()?;
    let reading = read(reader, line)?;
    let next = lines.next();
    if next.is_some_and(|next| are_items(text, line, next)) {
        return None;
    }
    let differs = |other: &str| match (&reading, read(reader, other)) {
        (Reading::Answer(own), Some(Reading::Answer(other))) => !reader.same(own, &other),
        _ => false,
    };
    let is_listed = next.zip(lines.next()).is_some_and(|(next, beyond)| {
        breaks_between(text, line, next) == breaks_between(text, next, beyond)
            && differs(next)
            && differs(beyond)
    });
    Some(Edge { reading, line, is_listed })
}

fn read<R: Reader>(reader: &R, line: &str) -> Option<Reading<R::Value>> {
    let is_remark = line.starts_with('(') && layout::is_aside(line);
    if line.len() > MAX_SPAN || is_remark || layout::ends_with(line, ':') {
        return None;
    }
    reader.bare(line)
}

/// Whether two neighbouring lines are items of one list: bullets, or "A) one" and "B) two".
fn are_items(text: &str, line: &str, next: &str) -> bool {
    let lettered = match layout::offset(text, line) < layout::offset(text, next) {
        true => layout::are_lettered(line, next) && breaks_between(text, line, next) < 2,
        false => layout::are_lettered(next, line),
    };
    lettered || layout::list_item(line).and(layout::list_item(next)).is_some()
}

fn breaks_between(text: &str, a: &str, b: &str) -> usize {
    let (a, b) = (layout::offset(text, a), layout::offset(text, b));
    memchr::memchr_iter(b'\n', &text.as_bytes()[a.min(b)..a.max(b)]).count()
}
