//! Reads answers that are a word or a phrase.

use super::grammar::{focus, split_remark, undecorated, word_count};
use super::{Located, MAX_SENTENCES, Reader, Reading};
use crate::cues::{after_any, among};
use crate::layout::{self, first_word};
use crate::lexicon::{
    ADVERBIALS, ARTICLES, COPULAS, DENIALS, DOUBTS, HEADINGS, HEARSAY, NEGATIONS, OPENERS,
    PRONOUNS, TEXT_FILLERS, VERDICTS,
};
use crate::plain::plain;
use crate::stance::gives_up;

/// One answer, from its fullest spelling ("the **Sun**.") to its barest ("Sun").
#[derive(Debug, PartialEq)]
pub(crate) struct Phrase {
    pub spellings: Vec<String>,
}

impl Phrase {
    fn add(&mut self, spelling: &str) {
        if !spelling.is_empty() && !self.spellings.iter().any(|known| known == spelling) {
            self.spellings.push(spelling.to_owned());
        }
    }

    /// The statement that gives the answer.
    pub fn whole(&self) -> &str {
        self.spellings.first().map_or("", String::as_str)
    }

    pub fn barest(&self) -> &str {
        self.spellings.last().map_or("", String::as_str)
    }

    /// Adds `text`, and what is left as its decoration and explanation are taken off.
    fn add_trimmings(&mut self, text: &str) {
        self.add(text.trim());
        self.add(text.trim().trim_end_matches('.').trim_matches(['*', '`']));
        let text = plain(text);
        let text = undecorated(&text);
        self.add(text);
        let text = undecorated(after_any(text, &TEXT_FILLERS).unwrap_or(text));
        let (core, remark) = split_remark(text);
        if DOUBTS
            .find_all(remark)
            .next()
            .is_some_and(|doubt| !layout::has_content(&remark[..doubt.start]))
        {
            return;
        }
        if DENIALS.occur_in(remark) {
            return;
        }
        let core = undecorated(core).replace("**", "");
        self.add(&core);
        self.add(after_any(&core, &ARTICLES).map_or("", undecorated));
    }
}

/// The one emphasized part of a text, unless the text doubts or denies it.
fn emphasized(text: &str) -> Option<&str> {
    let mut parts = text.split("**");
    let (before, inner, after) = (parts.next()?, parts.next()?, parts.next()?);
    let is_heading = inner.ends_with(':') || after.starts_with(':');
    let is_doubted = among(layout::last_word(before), "not|or|either|than|unlike")
        || among(first_word(after), "or")
        || after_any(after, " is not| isn't").is_some();
    (parts.next().is_none() && !is_heading && !is_doubted && layout::has_content(inner))
        .then_some(inner)
}

fn phrase(span: &str) -> Option<Reading<Phrase>> {
    let mut phrase = Phrase { spellings: Vec::new() };
    phrase.add_trimmings(span);
    let words = plain(span);
    let span =
        after_any(&words, &OPENERS).map_or(&*words, |rest| rest.trim_start_matches([',', ' ']));
    phrase.add_trimmings(span);
    let is_verdict = among(undecorated(split_remark(undecorated(span)).0), "yes|no|true|false");
    let lead = split_remark(span).0;
    let is_sentence = !is_verdict
        && (COPULAS.occur_in(layout::head(span, lead.len() + 1))
            || after_any(lead, &ADVERBIALS).is_some()
            || word_count(lead) > 2
            || span[lead.len()..].starts_with(':') && word_count(lead) > 0 && !lead.contains("**"));
    let focus = is_sentence.then(|| focus(span)).flatten();
    if let Some(focus) = focus {
        phrase.add_trimmings(focus);
    }
    if let Some(bold) =
        focus.and_then(emphasized).or_else(|| emphasized(span)).filter(|_| !is_verdict)
    {
        phrase.add_trimmings(bold);
    }
    (!phrase.spellings.is_empty()).then_some(Reading::Answer(phrase))
}

fn is_assertion(sentence: &&str) -> bool {
    let is_heading = sentence.starts_with('#') || layout::ends_with(sentence, ':');
    let is_hearsay = HEARSAY.occur_in(split_remark(sentence).0);
    !is_heading && !is_hearsay && !layout::is_chatter(sentence) && !layout::is_aside(sentence)
}

/// The first sentence, unless the reply works towards its answer or stresses a later one.
fn answering_sentence(text: &str) -> Option<&str> {
    let first = layout::sentences(text)
        .take(6)
        .find(is_assertion)
        .or_else(|| layout::sentences(text).next())?;
    // "It isn't Sydney. It's Canberra."
    let next = layout::sentences(layout::after(text, first)).next();
    let replaces = |next: &&str| {
        NEGATIONS.occur_in(first)
            && after_any(next, "it's|it’s|it is|it was").is_some()
            && after_any(layout::words_of(first), "no|yes|true|false").is_none()
            && !first.contains([',', '*'])
    };
    let first = next.filter(replaces).unwrap_or(first);
    let ending: Vec<&str> =
        layout::sentences_back(text).take(MAX_SENTENCES).filter(is_assertion).take(3).collect();
    let last_that =
        |test: &dyn Fn(&str) -> bool| ending.iter().copied().find(|sentence| test(sentence));
    let is_stressed =
        |sentence: &str| layout::list_item(sentence).is_none() && emphasized(sentence).is_some();
    let announces_work = |line: &str| layout::ends_with(line, ':') && layout::is_planning(line);
    let opens_with_working = first.contains('=')
        || layout::is_planning(first)
        || layout::list_item(first).is_some()
        || text[..layout::offset(text, first)].lines().any(announces_work);
    let is_verdict = |sentence: &str| !is_stressed(first) && VERDICTS.occur_in(sentence);
    let has_last_word =
        |last: &&str| opens_with_working || after_any(last, "however, the|but the").is_some();
    last_that(&|sentence| layout::is_conclusion(sentence) || is_verdict(sentence))
        .or(Some(first).filter(|first| is_stressed(first) && !opens_with_working))
        .or_else(|| last_that(&is_stressed))
        .or_else(|| ending.first().copied().filter(has_last_word))
        .or(Some(first))
}

/// The reader of textual answers.
pub(crate) struct Phrases;

impl Reader for Phrases {
    type Value = Phrase;

    fn opening(&self, span: &str) -> Option<Reading<Phrase>> {
        let words = word_count(split_remark(span).0);
        (words < 4 || words < 7 && !layout::is_planning(span)).then(|| phrase(span)).flatten()
    }

    fn bare(&self, line: &str) -> Option<Reading<Phrase>> {
        let core = undecorated(layout::list_item(line).unwrap_or(line));
        let words = word_count(core);
        let is_sentence = COPULAS.occur_in(core)
            || words > 1
                && (among(first_word(core), &PRONOUNS)
                    || among(first_word(core), "not")
                    || layout::is_planning(core)
                    || layout::is_conclusion(core));
        let is_short = words <= if line.ends_with(['.', '!']) { 2 } else { 5 };
        let is_other = line.starts_with(['#', '|'])
            || among(core, &HEADINGS)
            || core.contains(" (")
            || layout::is_aside(line);
        (is_short && !is_sentence && !is_other)
            .then(|| phrase(layout::list_item(line).unwrap_or(line)))
            .flatten()
    }

    fn prose<'a>(&self, text: &'a str) -> Located<'a, Phrase> {
        let sentence = answering_sentence(text)?;
        if gives_up(sentence) && !sentence.contains(" but ") {
            return Some((Reading::Declined, sentence));
        }
        let content = layout::list_item(sentence).unwrap_or(sentence);
        Some((phrase(content.trim_start_matches(['#', '>', ' ']))?, sentence))
    }

    fn same(&self, a: &Phrase, b: &Phrase) -> bool {
        a.barest().eq_ignore_ascii_case(b.barest())
    }
}
