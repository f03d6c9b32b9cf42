//! Where a text key stands in a reply, in any of its forms.

use std::ops::Range;

use super::Asked;
use super::date::{Date, date_at, time_at};
use super::spelling::{are_respelled, same, share_a_stem, sound_alike};
use super::words::{Gap, Words};
use crate::cues::after_any;
use crate::lexicon::{ALSO_RIGHT, ASKS_A_SPELLING, GLUE, KEY_LEADS, SMALL_WORDS, VERDICT_WORDS};

/// The most words that a key may have and still be looked for inside a sentence.
const MAX_WORDS: usize = 40;

/// Some words of a reply that are a form of the key.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Mention {
    pub words: Range<usize>,
    /// It leaves out or adds a word.
    pub is_loose: bool,
}

pub(super) struct Key<'a> {
    pub words: Words<'a>,
    /// Its words, less an article or a title before them and a gloss in brackets.
    pub core: Range<usize>,
}

impl<'a> Key<'a> {
    /// `None` for a key that is not words, such as code or a lone number, or is a word such as "no".
    pub fn new(text: &'a str, asked: &Asked<'_>) -> Option<Self> {
        let is_symbol = |byte| b"=<>*\\^{}[]|~`$@\n".contains(&byte);
        let is_code =
            text.bytes().any(|byte| !byte.is_ascii_alphabetic() && byte != b' ' && is_symbol(byte))
                || text.starts_with(['_', '.', '-', '/', '#', ':'])
                || text.match_indices('+').any(|(at, _)| text[..at].ends_with(' '))
                || text.match_indices('(').any(|(at, _)| at > 0 && !text[..at].ends_with(' '));
        let is_words = !is_code || is_address(text) || is_menu_path(text);
        let words = Words::of(Some(text).filter(|text| is_words && text.len() < 400)?);
        let mut core = 0..words.len();
        if text.ends_with(')') {
            core.end = core.clone().rfind(|at| words.gap(*at) == Gap::Open)?;
        } else if text.starts_with('(') {
            core.start = core.clone().find(|at| words.gap(*at) == Gap::Close)?;
        }
        let is_lead = |at: usize| words.is_in(at, &KEY_LEADS) && words.gap(at + 1) != Gap::Joined;
        let leads = core.clone().take_while(|at| at + 1 < core.end && is_lead(*at)).count();
        // The Republic of China is not China.
        let is_other_state =
            words.form(core.start + leads.max(1) - 1) == "of" && core.len() < leads + 2;
        core.start +=
            if is_other_state { usize::from(words.form(core.start) == "the") } else { leads };
        let first = core.start;
        let is_lone = core.len() == 1
            && (words.is_in(first, &VERDICT_WORDS)
                || words.form(first).len() == 1 && !asked.sentence.has("letter")
                || words.form(first).parse::<f64>().is_ok());
        (!is_lone && (1..=MAX_WORDS).contains(&core.len())).then_some(Self { words, core })
    }

    /// Adds the places where the key stands word for word.
    pub fn find(&self, reply: &Words<'_>, asked: &Asked<'_>, found: &mut Vec<Mention>) {
        if is_address(self.words.text) {
            return add(found, reply, false, |at| self.address(reply, at));
        }
        if let Some(own) = self.time() {
            let end_from = |at| time_at(reply, at).filter(|it| it.0 == own).map(|it| it.1);
            return add(found, reply, false, end_from);
        }
        let (date, initial) = (self.date(), self.words.form(self.core.start).bytes().next());
        add(found, reply, false, |at| match date {
            Some(date) => same_date(date, reply, at, asked),
            None if reply.form(at).bytes().next() != initial => None,
            None => {
                self.phrase(self.core.clone(), reply, at).or_else(|| self.run_together(reply, at))
            }
        });
    }

    /// Where an address ends that starts at `start`, and is no part of a longer one.
    fn address(&self, reply: &Words<'_>, start: usize) -> Option<usize> {
        let end = Some(start + self.words.len()).filter(|end| *end <= reply.len())?;
        let is_apart = |at| at == reply.len() || !matches!(reply.gap(at), Gap::Joined | Gap::Slash);
        let own = self.words.written(0..self.words.len());
        let is_it = reply.written(start..end).eq_ignore_ascii_case(own);
        (is_it && is_apart(start) && is_apart(end)).then_some(end)
    }

    /// Whether it is an address, a time or a date, of which no part may change.
    pub fn has_fixed_form(&self) -> bool {
        is_address(self.words.text) || self.time().is_some() || self.date().is_some()
    }

    fn time(&self) -> Option<u32> {
        time_at(&self.words, self.core.start).filter(|it| it.1 == self.core.end).map(|it| it.0)
    }

    fn date(&self) -> Option<Date> {
        date_at(&self.words, self.core.start)
            .filter(|(_, end)| *end == self.core.end)
            .map(|(date, _)| date)
    }

    /// Whether a word of a reply is a word of the key, in any inflection or spelling.
    pub fn is_like(&self, own: usize, reply: &Words<'_>, at: usize, asked: &Asked<'_>) -> bool {
        let (a, b) = (self.words.form(own), reply.form(at));
        same(a, b) || share_a_stem(a, b) || self.is_respelled(own, reply, at, asked)
    }

    pub fn is_respelled(
        &self,
        own: usize,
        reply: &Words<'_>,
        at: usize,
        asked: &Asked<'_>,
    ) -> bool {
        let (a, b) = (self.words.form(own), reply.form(at));
        let is_name = self.words.is_capital(own) && reply.is_capital(at);
        // The shorter a word that stands alone, the likelier that a near one is another word.
        let shortest = match (is_name, self.core.len() > 1) {
            (true, true) => 4,
            (true, false) | (false, true) => 5,
            (false, false) => 8,
        };
        a.len().min(b.len()) >= shortest
            && a.len().abs_diff(b.len()) < 3
            && (sound_alike(a, b) || is_name && self.core.len() > 1 && are_respelled(a, b))
            && !asked.question.0.is_empty()
            && !asked.all.has(b)
            && !ASKS_A_SPELLING.occur_in(asked.question.0)
    }

    /// Whether a word of the key is one that a reply may leave out. The A of "Vitamin A" is not.
    pub fn is_glue(&self, at: usize) -> bool {
        at > self.core.start
            && at + 1 < self.core.end
            && self.words.is_in(at, &GLUE)
            && !self.words.is_initial(at)
    }

    /// Where these words of the key end, if they start at `start`.
    fn phrase(&self, part: Range<usize>, reply: &Words<'_>, start: usize) -> Option<usize> {
        if !same(self.words.form(part.start), reply.form(start)) {
            return None;
        }
        // The keys "US" and "May" are not the words "us" and "may".
        if part.len() == 1
            && (self.words.is_in(part.start, &SMALL_WORDS) || self.words.is_initial(part.start))
        {
            let is_name = reply.is_capital(start) && reply.gap(start) != Gap::Sentence;
            return is_name.then_some(start + 1);
        }
        part.skip(1).filter(|own| !self.is_glue(*own)).try_fold(start + 1, |at, own| {
            let is_it = |at: &usize| same(self.words.form(own), reply.form(*at));
            let mut tried =
                (at..at + 3).take_while(|next| *next == at || reply.is_in(next - 1, &GLUE));
            let is_parted = |next: &usize| {
                reply.gap(*next) >= Gap::Break
                    && self.words.gap(own) < Gap::Comma
                    && !self.words.written(own - 1..own + 1).contains(['.', '!', '?', '-'])
            };
            tried.find(is_it).filter(|next| !is_parted(next)).map(|next| next + 1)
        })
    }

    /// "Bullseye" for "Bull's Eye", and "T. S. Eliot" for "TS Eliot".
    fn run_together(&self, reply: &Words<'_>, start: usize) -> Option<usize> {
        let letters = self.words.run(self.core.clone());
        if !letters.starts_with(reply.form(start)) {
            return None;
        }
        let stays_close = |end: &usize| end - 1 == start || reply.gap(end - 1) <= Gap::Space;
        let end = (start + 1..=reply.len())
            .take(MAX_WORDS)
            .take_while(stays_close)
            .find(|end| reply.run(start..*end).len() >= letters.len())?;
        let joins_numbers = |words: &Words<'_>, part: Range<usize>| {
            part.filter(|at| words.is_number(*at)).count() > 1
        };
        let is_respaced = (self.core.len() > 1 || end > start + 1)
            && (reply.is_initial(start) || !reply.is_in(start, &SMALL_WORDS))
            && !joins_numbers(reply, start..end)
            && !joins_numbers(&self.words, self.core.clone());
        (is_respaced && reply.run(start..end) == letters).then_some(end)
    }
}

/// Whether a key is an email address or a URL, in which every mark counts.
fn is_address(key: &str) -> bool {
    let has_domain = |(name, domain): (&str, &str)| !name.is_empty() && domain.contains('.');
    !key.contains(' ') && key.split_once('@').or(key.split_once("://")).is_some_and(has_domain)
}

/// As "Settings > Security" is.
fn is_menu_path(key: &str) -> bool {
    key.split(" > ").all(|step| {
        step.len() > 2
            && step.starts_with(char::is_uppercase)
            && step.chars().all(|c| c.is_alphabetic() || c == ' ')
    })
}

pub(super) fn add(
    found: &mut Vec<Mention>,
    reply: &Words<'_>,
    is_loose: bool,
    end_from: impl Fn(usize) -> Option<usize>,
) {
    found.extend(
        (0..reply.len()).filter_map(|at| Some(Mention { words: at..end_from(at)?, is_loose })),
    );
}

/// A reply may add a year, and may leave out one that the question gives.
fn same_date(key: Date, reply: &Words<'_>, at: usize, asked: &Asked<'_>) -> Option<usize> {
    let (date, end) = date_at(reply, at)?;
    let has_year = match (key.year, date.year) {
        (Some(own), Some(year)) => own == year,
        (Some(own), None) => asked.all.has(&own.to_string()),
        (None, _) => true,
    };
    (has_year && (key.month, key.day) == (date.month, date.day)).then_some(end)
}

/// The answers that one key allows: either side of its one "or", less a remark such as ", who won",
/// and a second name in brackets.
pub(super) fn alternatives(key: &str) -> impl Iterator<Item = &str> {
    let is_remark = |at: &usize| after_any(&key[at + 1..], " who | which | where ").is_some();
    let remark = key.match_indices(',').map(|(at, _)| at).find(is_remark);
    let answer = &key[..remark.unwrap_or(key.len())];
    let mut spaces = answer.match_indices(' ');
    let or =
        spaces.find_map(|(at, _)| Some((&answer[..at], after_any(&answer[at..], " or | / ")?)));
    let sides = or.filter(|(a, b)| {
        !a.trim_end_matches(',').contains([',', '(']) && !b.contains(',') && answer.len() < 48
    });
    let sides = sides.into_iter().flat_map(|(a, b)| [a.trim_end_matches(','), b]);
    std::iter::once(answer).chain(sides).chain(second_name(key))
}

/// What a key has in brackets, if that is a title, an abbreviation or its long form, or is offered.
fn second_name(key: &str) -> Option<&str> {
    let (name, gloss) = key.strip_suffix(')')?.rsplit_once(" (")?;
    let abbreviates = |short: &str, long: &str| {
        (2..7).contains(&short.len())
            && short.bytes().all(|it| it.is_ascii_uppercase() || it.is_ascii_digit())
            && long.len() > short.len()
            && long.trim_start_matches("The ").bytes().next() == short.bytes().next()
    };
    let is_name = gloss.starts_with("The ") || abbreviates(gloss, name) || abbreviates(name, gloss);
    after_any(gloss, &ALSO_RIGHT).or(is_name.then_some(gloss))
}
