//! Where a text key stands in a reply, in any of its forms.

use std::ops::Range;

use super::Asked;
use super::date::{Date, date_at};
use super::words::{Gap, Words, are_akin, are_respelled, same};
use crate::cues::after_any;
use crate::lexicon::{
    ASKS_A_PERSON, ASKS_A_PLACE, ASKS_AN_ORDER, GLUE, KEY_LEADS, NAME_PARTICLES, SMALL_WORDS,
    VERDICT_WORDS,
};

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
    words: Words<'a>,
    /// Its words, less an article or a title before them and a gloss in brackets.
    core: Range<usize>,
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
        let words = Words::of(Some(text).filter(|text| !is_code && text.len() < 400)?);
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
        let (date, initial) = (self.date(), self.words.form(self.core.start).bytes().next());
        add(found, reply, false, |at| match date {
            Some(date) => same_date(date, reply, at, asked),
            None if reply.form(at).bytes().next() != initial => None,
            None => {
                self.phrase(self.core.clone(), reply, at).or_else(|| self.run_together(reply, at))
            }
        });
    }

    fn date(&self) -> Option<Date> {
        date_at(&self.words, self.core.start)
            .filter(|(_, end)| *end == self.core.end)
            .map(|(date, _)| date)
    }

    /// Adds the places where it stands in another order, or with a word more or less.
    pub fn find_variants(&self, reply: &Words<'_>, asked: &Asked<'_>, found: &mut Vec<Mention>) {
        let mut add = |is_loose, end_from: &dyn Fn(usize) -> Option<usize>| {
            add(found, reply, is_loose, end_from)
        };
        if self.core.len() == 1 {
            let word = self.words.form(self.core.start);
            return add(true, &|at| are_akin(word, reply.form(at)).then_some(at + 1));
        }
        let shares_a_word = |own| reply.has(self.words.form(own));
        if self.date().is_some() || !self.is_person() && !self.core.clone().any(shares_a_word) {
            return;
        }
        let items = self.items();
        if items.len() > 1
            && !self.words.is_number(self.core.start)
            && !asked.question.asks(&ASKS_AN_ORDER)
        {
            add(false, &|at| self.in_any_order(&items, reply, at));
        }
        if self.is_person() {
            add(false, &|at| self.with_initials(reply, at));
            add(true, &|at| self.respelled(reply, at));
        }
        if self.is_person() && asked.question.asks(&ASKS_A_PERSON) {
            add(true, &|at| self.with_middle_name(reply, at).or_else(|| self.surname(reply, at)));
        }
        if let [place, _] = &items[..]
            && self.words.gap(place.end) == Gap::Comma
            && self.words.is_name(place.start)
            && asked.question.asks(&ASKS_A_PLACE)
        {
            let has_no_region = |end: &usize| reply.gap(*end) != Gap::Comma || !reply.is_name(*end);
            add(true, &|at| self.phrase(place.clone(), reply, at).filter(has_no_region));
        }
        if let Some(news) = self.less_what_is_asked(asked).filter(|_| items.len() == 1) {
            add(true, &|at| self.phrase(news.clone(), reply, at));
        }
        if let Some(by) = self
            .core
            .clone()
            .skip(3)
            .find(|at| matches!(self.words.written(*at..at + 1), "by" | "in"))
            && self.words.is_name(by - 1)
        {
            let names_no_other =
                |end: &usize| reply.form(*end) != self.words.form(by) || reply.is_number(end + 1);
            add(true, &|at| self.phrase(self.core.start..by, reply, at).filter(names_no_other));
        }
        if !asked.question.asks(&ASKS_AN_ORDER) {
            let content = self.content();
            add(true, &|at| self.spread_out(&content, reply, at));
        }
    }

    /// Whether a word of the key is one that a reply may leave out. The A of "Vitamin A" is not.
    fn is_glue(&self, at: usize) -> bool {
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

    /// The items of a key that is a list.
    fn items(&self) -> Vec<Range<usize>> {
        let mut items: Vec<Range<usize>> = Vec::new();
        let mut is_parted = true;
        for at in self.core.clone() {
            is_parted |=
                self.words.gap(at) == Gap::Comma || matches!(self.words.form(at), "and" | "or");
            match items.last_mut() {
                _ if is_parted && (self.is_glue(at) || self.words.form(at) == "or") => {}
                Some(item) if !is_parted => item.end = at + 1,
                _ => {
                    items.push(at..at + 1);
                    is_parted = false;
                }
            }
        }
        items
    }

    fn in_any_order(
        &self,
        items: &[Range<usize>],
        reply: &Words<'_>,
        start: usize,
    ) -> Option<usize> {
        let (mut used, mut at) = (0_u64, start);
        for _ in items {
            while at > start && at < reply.len() && reply.is_in(at, &GLUE) {
                at += 1;
            }
            let unused = items.iter().enumerate().filter(|(index, _)| used & 1 << index == 0);
            let ends = unused
                .filter_map(|(index, item)| Some((self.phrase(item.clone(), reply, at)?, index)));
            let (end, index) = ends.max()?;
            (used, at) = (used | 1 << index, end);
        }
        Some(at)
    }

    /// Whether the key is written like a person's name.
    fn is_person(&self) -> bool {
        let is_part = |at: usize| {
            (self.words.is_name(at)
                || self.words.is_initial(at)
                || self.words.is_in(at, &NAME_PARTICLES))
                && !self.words.is_number(at)
                && (at == self.core.start || self.words.gap(at) <= Gap::Space)
        };
        self.core.len() <= 4
            && self.core.clone().all(is_part)
            && !self.words.is_initial(self.core.end - 1)
    }

    /// "J. F. Kennedy" or "John Kennedy" for "John F. Kennedy", and the other way round.
    fn with_initials(&self, reply: &Words<'_>, start: usize) -> Option<usize> {
        let (first, last) = (self.core.start, self.core.end - 1);
        let agree = |own: usize, at: usize| {
            let (a, b) = (self.words.form(own), reply.form(at));
            let is_pet_name = b
                .strip_prefix(a)
                .is_some_and(|end| end.len() < 4 && (end.ends_with('y') || end.ends_with("ie")));
            a == b
                || reply.is_capital(at)
                    && (is_pet_name
                        || a.len() == 1 && b.starts_with(a)
                        || b.len() == 1 && a.starts_with(b))
        };
        let surname = agree(first, start).then(|| {
            (start + 1..start + 4).find(|at| same(reply.form(*at), self.words.form(last)))
        })??;
        let (own, theirs) = (first + 1..last, start + 1..surname);
        let middles_agree = match (own.len(), theirs.len()) {
            (0, _) => theirs.clone().all(|at| reply.is_initial(at)),
            (_, 0) => own.clone().all(|at| self.words.is_initial(at)),
            (a, b) => a == b && own.zip(theirs).all(|(own, at)| agree(own, at)),
        };
        let is_article = reply.form(start) == "a" && !reply.written(start..start + 2).contains('.');
        (middles_agree && !is_article).then_some(surname + 1)
    }

    fn respelled(&self, reply: &Words<'_>, start: usize) -> Option<usize> {
        let agrees = |(own, at): (usize, usize)| {
            let (a, b) = (self.words.form(own), reply.form(at));
            a == b || reply.is_capital(at) && are_respelled(a, b)
        };
        self.core.clone().zip(start..).all(agrees).then_some(start + self.core.len())
    }

    fn with_middle_name(&self, reply: &Words<'_>, start: usize) -> Option<usize> {
        let is_it = self.core.len() == 2
            && reply.form(start) == self.words.form(self.core.start)
            && reply.is_name(start + 1)
            && same(reply.form(start + 2), self.words.form(self.core.start + 1))
            && reply.gap(start + 1) <= Gap::Quote
            && reply.gap(start + 2) <= Gap::Quote;
        is_it.then_some(start + 3)
    }

    /// The last name, if no other first name stands before it.
    fn surname(&self, reply: &Words<'_>, at: usize) -> Option<usize> {
        let (own, theirs) = (self.words.form(self.core.end - 1), reply.form(at));
        let is_it = reply.is_capital(at)
            && (same(own, theirs) || own.len() > 8 && are_respelled(own, theirs));
        let has_first_name = || {
            at > 0
                && reply.gap(at) <= Gap::Quote
                && (reply.is_name(at - 1) || reply.is_initial(at - 1))
                && !reply.is_in(at - 1, &KEY_LEADS)
        };
        (is_it && !has_first_name()).then_some(at + 1)
    }

    /// "Tartaric" of "tartaric acid", when the question is "Which acid?".
    fn less_what_is_asked(&self, asked: &Asked<'_>) -> Option<Range<usize>> {
        let Range { start, end } = self.core;
        let is_given = |at: usize| asked.names_the_kind(self.words.form(at));
        let news = match (is_given(start), is_given(end - 1)) {
            (false, true) => start..end - 1,
            (true, false) => start + 1..end,
            _ => return None,
        };
        let is_word =
            |at: usize| !self.words.is_in(at, &SMALL_WORDS) && self.words.form(at).len() > 2;
        (is_word(news.start) && is_word(news.end - 1)).then_some(news)
    }

    /// The words of a long key, or of a range, that a reply must have. One of six or more may open
    /// with another verb, as in "attempting" for "trying".
    fn content(&self) -> Vec<usize> {
        let words = &self.words;
        let is_content = |at: &usize| !words.is_in(*at, &SMALL_WORDS) || words.form(*at) == "not";
        let mut content = Vec::from_iter(self.core.clone().filter(is_content));
        let is_range = self.core.len() == 2
            && self.core.clone().all(|at| words.is_number(at))
            && self.items().len() == 1;
        if !is_range && (content.len() < 3 || self.is_person() || self.items().len() > 1) {
            content.clear();
        } else if content.len() > 5 && words.form(content[0]).ends_with("ing") {
            content.remove(0);
        }
        content
    }

    /// These words of the key, in order, with a few others between them.
    fn spread_out(&self, content: &[usize], reply: &Words<'_>, start: usize) -> Option<usize> {
        let (first, rest) = content
            .split_first()
            .filter(|(first, _)| same(self.words.form(**first), reply.form(start)))?;
        let most_between = if self.words.is_number(*first) { 1 } else { 4 };
        rest.iter().try_fold(start + 1, |at, own| {
            let is_open = |at: &usize| {
                reply.gap(*at) != Gap::Sentence && !matches!(reply.form(*at), "not" | "or")
            };
            let mut near = (at..=at + most_between).take_while(is_open);
            near.find(|at| same(self.words.form(*own), reply.form(*at))).map(|at| at + 1)
        })
    }
}

fn add(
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

/// The answers that one key allows: either side of its one "or", less a remark such as ", who won".
pub(super) fn alternatives(key: &str) -> impl Iterator<Item = &str> {
    let is_remark = |at: &usize| after_any(&key[at + 1..], " who | which | where ").is_some();
    let remark = key.match_indices(',').map(|(at, _)| at).find(is_remark);
    let answer = &key[..remark.unwrap_or(key.len())];
    let or = answer.match_indices(' ').find(|(at, _)| answer[*at..].starts_with(" or "));
    let sides = or.map(|(at, _)| (&answer[..at], &answer[at + 4..])).filter(|(a, b)| {
        !a.trim_end_matches(',').contains([',', '(']) && !b.contains(',') && answer.len() < 48
    });
    let sides = sides.into_iter().flat_map(|(a, b)| [a.trim_end_matches(','), b]);
    std::iter::once(answer).chain(sides)
}
