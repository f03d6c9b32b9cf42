//! Finds the answer that a reply commits to. Only [`mention`] looks at the key.
//!
//! This module decides where to look: a JSON field, a stated answer, a bare first or last line, and
//! then the prose. A [`Reader`] knows what an answer of its kind looks like.

mod bare;
pub(crate) mod choice;
mod formula;
mod grammar;
mod marks;
pub(crate) mod math;
pub(crate) mod mention;
pub(crate) mod number;
mod revision;
mod structured;
pub(crate) mod text;

use std::borrow::Cow;

use crate::layout::{self, MAX_SPAN};
use crate::weigh::{Place, Trace};
use bare::bare_line;
use marks::{Mark, Marks};

/// How many of the last stated answers are tried.
const MAX_MARKS: usize = 64;
/// How many sentences of prose are read.
const MAX_SENTENCES: usize = 60;

/// What a reply commits to.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Reading<T> {
    Answer(T),
    /// Several answers, and no choice among them.
    Hedge,
    /// The reply gives up, or withdraws its answer.
    Declined,
}

/// A reading, and the slice of the text that it came from.
type Located<'a, T> = Option<(Reading<T>, &'a str)>;

/// Reads one kind of answer from pieces of a reply.
pub(crate) trait Reader {
    type Value;

    /// The answer with which `span` starts, as after "The answer is".
    fn opening(&self, span: &str) -> Option<Reading<Self::Value>>;

    /// The answer, if the line holds nothing else.
    fn bare(&self, line: &str) -> Option<Reading<Self::Value>>;

    /// The answer in running text.
    fn prose<'a>(&self, text: &'a str) -> Located<'a, Self::Value>;

    /// Whether two answers are spellings of one.
    fn same(&self, a: &Self::Value, b: &Self::Value) -> bool;

    /// The answer in a box, a tag or a JSON field, all of which is meant as the answer.
    fn enclosed(&self, content: &str) -> Option<Reading<Self::Value>> {
        self.opening(content).or_else(|| Some(self.prose(content)?.0))
    }
}

/// What a reply commits to, and where.
pub(crate) struct Found<'a, T> {
    pub reading: Reading<T>,
    pub place: Place,
    /// The slice of the reply at which it was read.
    pub passage: &'a str,
}

/// The answer that `text` commits to.
pub(crate) fn find<'a, R: Reader>(
    reader: &R,
    text: &'a str,
    trace: Trace<'_>,
) -> Option<Found<'a, R::Value>> {
    let text = text.trim();
    let states_nothing = |prose: &str| stated(reader, prose, &Marks::scan(prose)).is_none();
    let found = match structured::answer_field(text) {
        Some((field, around)) if around.into_iter().all(states_nothing) => {
            Found { reading: read_enclosed(reader, &field)?, place: Place::Field, passage: text }
        }
        _ => find_in_text(reader, text)?,
    };
    let enclosed = trace.0.and_then(|_| enclosed_before(text, found.passage));
    trace.place(found.place, enclosed.as_deref().unwrap_or(found.passage));
    Some(found)
}

/// What is in the box or the tags that `passage` follows, if it does.
fn enclosed_before<'a>(text: &'a str, passage: &str) -> Option<Cow<'a, str>> {
    Marks::scan(text).last_first(text).take(MAX_MARKS).find_map(|mark| {
        let (content, rest) = match mark {
            Mark::Enclosed { content, rest } => (content, rest),
            Mark::Tagged { content, rest } => (content.into(), rest),
            _ => return None,
        };
        (rest.as_ptr() == passage.as_ptr()).then_some(content)
    })
}

fn find_in_text<'a, R: Reader>(reader: &R, text: &'a str) -> Option<Found<'a, R::Value>> {
    let marks = Marks::scan(text);
    let at = |place| move |(reading, passage)| Found { reading, place, passage };
    let set_apart = |text, marks: &Marks| {
        let statement = stated(reader, text, marks).map(at(Place::Statement));
        statement.or_else(|| bare_line(reader, text).map(at(Place::Line)))
    };
    // A model with no stop sequence goes on to invent the next question, and answers that too.
    let own_turn = marks.next_turn.and_then(|end| {
        let turn = text[..end].trim_end();
        Some((set_apart(turn, &Marks::scan(turn))?, turn))
    });
    let (found, text) = match own_turn {
        Some(found) => found,
        None => {
            (set_apart(text, &marks).or_else(|| reader.prose(text).map(at(Place::Prose)))?, text)
        }
    };
    let rest = layout::from(text, found.passage);
    let revised = revision::follow(reader, &found.reading, rest);
    Some(revised.map_or(found, |reading| at(Place::Revision)((reading, rest))))
}

fn read_enclosed<R: Reader>(reader: &R, content: &str) -> Option<Reading<R::Value>> {
    let content = content.trim();
    let is_working =
        content.len() > MAX_SPAN || content.contains('\n') || !Marks::scan(content).is_empty();
    if is_working { Some(find_in_text(reader, content)?.reading) } else { reader.enclosed(content) }
}

fn stated<'a, R: Reader>(reader: &R, text: &'a str, marks: &Marks) -> Located<'a, R::Value> {
    let mut budget = 8 * MAX_SPAN;
    for mark in marks.last_first(text).take(MAX_MARKS) {
        budget = budget.checked_sub(mark.len())?;
        let found = match mark {
            Mark::Enclosed { content, rest } => {
                reader.enclosed(&content).map(|reading| (reading, rest))
            }
            Mark::Tagged { content, rest } if content.contains('\n') => {
                unstated(reader, content).map(|(reading, _)| (reading, rest))
            }
            Mark::Tagged { content, rest } => {
                reader.enclosed(content).map(|reading| (reading, rest))
            }
            Mark::Alone(line) => reader.bare(line).map(|reading| (reading, line)),
            Mark::Said(span) => {
                reader.opening(span).map(|reading| (reading, span)).or_else(|| reader.prose(span))
            }
            Mark::Labelled(span) => labelled(reader, text, span, &mut budget),
        };
        if found.is_some() {
            return found;
        }
    }
    None
}

/// After "Answer:" comes the answer itself, a sentence that holds it, or the whole working.
fn labelled<'a, R: Reader>(
    reader: &R,
    text: &'a str,
    span: &'a str,
    budget: &mut usize,
) -> Located<'a, R::Value> {
    let goes_on = span.contains('=') && layout::head(layout::after(text, span), 400).contains('=');
    let is_numbered = span.starts_with('1') && layout::list_item(span).is_some();
    let starts_working = goes_on || is_numbered;
    if !starts_working && let Some(reading) = reader.opening(span) {
        return Some((reading, span));
    }
    let rest = layout::from(text, span);
    *budget = budget.checked_sub(rest.len().min(4 * MAX_SPAN))?;
    let is_summary = !starts_working
        && layout::offset(text, span) > 40
        && !layout::is_planning(span)
        && !layout::ends_with(span, ':');
    let paragraph = layout::head(rest, MAX_SPAN).split("\n\n").next().filter(|_| is_summary);
    paragraph.and_then(|paragraph| unstated(reader, paragraph)).or_else(|| unstated(reader, rest))
}

fn unstated<'a, R: Reader>(reader: &R, text: &'a str) -> Located<'a, R::Value> {
    bare_line(reader, text).or_else(|| reader.prose(text))
}
