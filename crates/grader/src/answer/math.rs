//! Reads mathematical answers.

use super::formula::{opening_formula, undecorated, unexplained};
use super::number::{Numbers, Quantity};
use super::{Found, Located, Reader, Reading};
use crate::layout::{self, formula};
use crate::lexicon::FORMULA_LEADS;
use crate::math::Math;
use crate::weigh::Trace;

/// Formulas are costly to try, so fewer sentences are read than for other answers.
const MAX_SENTENCES: usize = 8;

/// The reader of mathematical answers.
pub(crate) struct Formulas;

/// "1/2 or 0.5" is one answer. Other alternatives stay a list, which no single key matches.
fn answer(math: Math) -> Reading<Math> {
    let restated = math
        .text
        .split_once(" or ")
        .map(|(a, b)| (Math::new(a), Math::new(b)))
        .filter(|(a, b)| a.is_matched_by(b));
    Reading::Answer(restated.map_or(math, |(first, _)| first))
}

fn from_number(reading: Reading<Quantity>) -> Reading<Math> {
    match reading {
        Reading::Answer(quantity) => Reading::Answer(Math::new(&quantity.to_string())),
        Reading::Hedge => Reading::Hedge,
        Reading::Declined => Reading::Declined,
    }
}

/// The formula that a sentence asserts: after its last verb, or else its last one.
fn asserted(sentence: &str) -> Option<Math> {
    let read = |span: &str| Math::parse(&opening_formula(span)?).filter(|math| !math.is_variable());
    let last_of = |text: &str, starts: Vec<usize>| {
        starts.into_iter().rev().take(6).find_map(|start| read(&text[start..]))
    };
    let after_verb =
        |text: &str| last_of(text, FORMULA_LEADS.find_all(text).map(|lead| lead.end).collect());
    let mut formulas = Vec::new();
    let mut rest = sentence;
    while let Some(at) = rest.find(['$', '\\']).filter(|_| formulas.len() < 32) {
        formulas.extend(formula(&rest[at..]).map(|_| layout::offset(sentence, rest) + at));
        rest = formula(&rest[at..]).map_or(&rest[at + 1..], |(_, after)| after);
    }
    after_verb(unexplained(sentence))
        .or_else(|| after_verb(sentence))
        .or_else(|| read(sentence))
        .or_else(|| last_of(sentence, formulas.clone()))
        .or_else(|| read(sentence.rsplit_once('=')?.1))
        .or_else(|| {
            // A point or an interval that holds all of the sentence's numbers.
            let start = sentence.find(|c: char| c.is_ascii_digit() || "([".contains(c))?;
            read(
                Some(&sentence[start..])
                    .filter(|rest| rest.starts_with(['(', '[']) && formulas.is_empty())?,
            )
        })
        .or_else(|| {
            Some(Math::new(formula(&sentence[*formulas.last()?..])?.0))
                .filter(|math| !math.is_understood())
        })
}

impl Reader for Formulas {
    type Value = Math;

    fn opening(&self, span: &str) -> Option<Reading<Math>> {
        let text = opening_formula(span)?;
        let math = Math::new(&text);
        let is_word = !text.is_empty() && text.chars().all(char::is_alphabetic);
        if is_word && let Some(reading) = Numbers::default().bare(&text) {
            return Some(from_number(reading));
        }
        let is_latex = text.starts_with('\\') && !text.starts_with("\\$")
            || formula(undecorated(span)).is_some();
        (math.is_understood() || is_word || is_latex).then(|| answer(math))
    }

    fn bare(&self, line: &str) -> Option<Reading<Math>> {
        let line = undecorated(line);
        let math = match formula(line) {
            Some((inside, rest)) if !layout::has_content(rest) => Math::parse(inside),
            _ => Math::parse(line),
        };
        let is_heading = layout::list_item(line).is_some() && !line.starts_with('-');
        math.filter(|math| !math.is_relation() && !is_heading).map(answer)
    }

    fn prose<'a>(&self, text: &'a str) -> Located<'a, Math> {
        let sentences = layout::sentences_back(text).take(MAX_SENTENCES);
        for sentence in sentences
            .filter(|sentence| !layout::is_aside(sentence) && !layout::is_chatter(sentence))
        {
            let has_latex =
                sentence.split('\\').skip(1).any(|command| !command.starts_with(['$', '%']))
                    || sentence.find('$').is_some_and(|at| formula(&sentence[at..]).is_some());
            match asserted(sentence).filter(|math| has_latex || !math.is_numeral()) {
                Some(math) => return Some((answer(math), sentence)),
                // A number inside a formula that was not understood is no answer.
                None if has_latex && sentence.contains(|c: char| c.is_ascii_digit()) => {
                    return None;
                }
                None if sentence.contains(|c: char| c.is_ascii_digit()) => break,
                None => {}
            }
        }
        Numbers::default().prose(text).map(|(reading, place)| (from_number(reading), place))
    }

    fn same(&self, a: &Math, b: &Math) -> bool {
        a.is_matched_by(b)
    }

    fn enclosed(&self, content: &str) -> Option<Reading<Math>> {
        let content = content.trim().trim_start_matches("\\,").trim_end_matches("\\,");
        let math = Math::new(undecorated(content));
        let in_prose = || self.opening(content).or_else(|| Some(self.prose(content)?.0));
        let is_prose = !math.is_understood() && (content.contains('$') || !content.contains('\\'));
        is_prose
            .then(in_prose)
            .flatten()
            .or_else(|| layout::has_content(content).then(|| answer(math)))
    }
}

/// Reads a key, which may be a whole worked solution with a box in it.
pub(crate) fn key(text: &str) -> Math {
    let is_solution = ["\\boxed", "\\fbox", "####"].iter().any(|mark| text.contains(mark));
    match is_solution.then(|| super::find(&Formulas, text, Trace::default())).flatten() {
        Some(Found { reading: Reading::Answer(math), .. }) => math,
        _ => {
            let key = Math::new(&super::structured::with_latex_restored(text.to_owned()));
            // Of "The sum is 12." the key is 12.
            let complement =
                text.rsplit_once(" is ").filter(|(subject, _)| subject.starts_with("The "));
            let complement =
                complement.map(|(_, value)| undecorated(value)).filter(|_| !key.is_understood());
            complement
                .filter(|value| !value.contains(' ') || Math::parse(value).is_some())
                .map_or(key, Math::new)
        }
    }
}
