//! Just enough grammar to tell which part of a sentence is its answer.

use crate::cues::{after_any, among};
use crate::layout::{self, first_word};
use crate::lexicon::{
    ARTICLES, COMPARATIVES, COPULAS, MAIN_CLAUSES, PAST_VERBS, PRONOUNS, REMARKS,
};

/// Splits an answer from the remark that follows it.
pub(super) fn split_remark(text: &str) -> (&str, &str) {
    let after_verdict = after_any(text, "yes|no|true|false")
        .filter(|rest| rest.trim_start_matches('*').starts_with([',', '.', '!']));
    let cut = after_verdict.map(|rest| text.len() - rest.len());
    text.split_at(
        cut.or_else(|| REMARKS.find_all(text).map(|cue| cue.start).find(|at| *at > 0))
            .unwrap_or(text.len()),
    )
}

pub(super) fn undecorated(text: &str) -> &str {
    let is_ornament = |c: char| {
        c.is_whitespace()
            || "*_`\"'«»「」".contains(c)
            || matches!(c, '\u{2600}'..='\u{27bf}' | '\u{1f000}'..='\u{1faff}')
    };
    let text = text
        .trim_start_matches(is_ornament)
        .trim_end_matches(|c| is_ornament(c) || ".!,".contains(c));
    let text = ["입니다", "です", "이다"]
        .iter()
        .find_map(|copula| text.strip_suffix(copula))
        .unwrap_or(text);
    // As in `[answer]Paris<end>`, which some prompts ask for.
    let between_tags = || {
        let (rest, _) = text.strip_prefix('[')?.strip_suffix('>')?.rsplit_once('<')?;
        Some(rest.split_once(']')?.1).filter(|inner| !inner.contains(['<', '[']))
    };
    let text = between_tags().unwrap_or(text);
    let pairs = [("(", ")"), ("[", "]"), ("$", "$")];
    let inner = pairs.iter().find_map(|(open, close)| {
        text.strip_prefix(open)?.strip_suffix(close).filter(|inner| !inner.contains(close))
    });
    inner.map_or(text, |inner| inner.trim_matches(is_ornament))
}

pub(super) fn word_count(text: &str) -> usize {
    text.split_whitespace().take(20).count()
}

/// The part of a sentence that is news: "Canberra" in "The capital is Canberra" and in "Canberra is
/// the capital".
pub(super) fn focus(sentence: &str) -> Option<&str> {
    let clause =
        MAIN_CLAUSES.find_all(sentence).last().map_or(sentence, |cut| &sentence[cut.end..]);
    let clause =
        if COPULAS.occur_in(clause) && after_any(clause, "it is not|it's not|not").is_none() {
            clause
        } else {
            sentence
        };

    let Some(copula) = COPULAS.find_all(clause).next() else { return actor(clause) };
    let subject = clause[..copula.start].rsplit(", ").next()?;
    let complement = clause[copula.end..].trim_start_matches([':', ' ']);
    if after_any(complement, "not|neither|never").is_some() {
        return after_any(complement.rsplit_once(", ")?.1, "it's |it is |but ");
    }
    let description = split_remark(complement).0;
    let is_label = clause[copula].contains([':', '=']);
    let stresses_subject = describes(description) || subject.contains("**");
    if is_name(subject) && stresses_subject && !is_label && !complement.contains("**") {
        return Some(subject);
    }
    Some(after_preposition(description).unwrap_or(complement))
}

fn is_name(subject: &str) -> bool {
    let name = after_any(undecorated(subject), &ARTICLES).unwrap_or(undecorated(subject));
    word_count(name) <= 4
        && layout::has_content(name)
        && !among(first_word(name), &PRONOUNS)
        && !name.starts_with(char::is_lowercase)
        && !name.contains("'s ")
}

/// Whether a complement describes or ranks its subject: "the capital", "France's capital",
/// "hotter".
fn describes(complement: &str) -> bool {
    let ranks = |word: &str| among(word, &COMPARATIVES) || word.len() > 5 && word.ends_with("est");
    let is_common = |words: &str| words.starts_with(char::is_lowercase);
    after_any(complement, &ARTICLES).is_some_and(is_common)
        || complement.split_once("'s ").is_some_and(|(_, owned)| is_common(owned))
        || complement.split([' ', '.']).take(2).any(|word| is_common(word) && ranks(word))
        || complement.contains(" than ")
}

/// What a complement such as "written by Jane Austen" or "in France" points at.
fn after_preposition(text: &str) -> Option<&str> {
    let (first, rest) = text.split_once(' ')?;
    after_any(text, "in |on |at |from |by ").or_else(|| {
        after_any(rest, "by |in |on |at ").filter(|_| first.starts_with(char::is_lowercase))
    })
}

/// In a sentence with some other verb: the name that acts, or else the name with which it ends.
fn actor(sentence: &str) -> Option<&str> {
    let is_capital =
        |word: &&str| word.trim_start_matches(['*', '"']).starts_with(char::is_uppercase);
    let words: Vec<&str> = sentence.split(' ').take(40).collect();
    let names = words
        .iter()
        .take_while(|word| is_capital(word) || among(word, "da|de|van|von|del|der"))
        .count();
    let verb = words.get(names).filter(|verb| {
        verb.len() > 3 && (verb.ends_with("ed") || verb.ends_with('s')) || among(verb, &PAST_VERBS)
    });
    let opens_with_name = names > 0 && !among(words[0], &PRONOUNS) && !among(words[0], "the|a|an");
    if words.iter().any(|word| among(word, "not|never|or") || word.ends_with("n't")) {
        return None;
    }
    if let Some(verb) = verb.filter(|_| opens_with_name && words.len() > names + 1) {
        return Some(&sentence[..layout::offset(sentence, verb)]);
    }
    if let [.., "as", label] = words[..] {
        return Some(label);
    }
    let start = words.len() - words.iter().rev().take_while(|word| is_capital(word)).count();
    words.get(start).filter(|_| start > 1).map(|name| layout::from(sentence, name))
}
