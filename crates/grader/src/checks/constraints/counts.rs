//! What instructions count in a reply: words, sentences, bullets and the like.

use std::sync::LazyLock;

use regex::Regex;

/// A full stop after these ends no sentence.
#[rustfmt::skip]
const ABBREVIATIONS: &[&str] = &[
    "mr", "mrs", "ms", "dr", "prof", "st", "jr", "sr", "vs", "inc", "co", "corp", "ltd", "gen", "gov", "sen", "col",
    "lt", "ft", "ave", "jan", "feb", "aug", "sept", "oct", "nov", "dec", "u.s", "u.k", "u.n", "d.c", "a.m", "p.m", "ph.d",
];

macro_rules! pattern {
    ($source:literal) => {{
        static PATTERN: LazyLock<Regex> =
            LazyLock::new(|| Regex::new($source).expect("a test uses it"));
        &PATTERN
    }};
}

fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

pub(super) fn words(text: &str) -> usize {
    text.split(|letter| !is_in_word(letter)).filter(|word| !word.is_empty()).count()
}

pub(super) fn has_word(text: &str, word: &str) -> bool {
    text.match_indices(word).any(|(at, _)| {
        !text[..at].ends_with(is_in_word) && !text[at + word.len()..].starts_with(is_in_word)
    })
}

pub(super) fn sentences(text: &str) -> usize {
    let tokens = Vec::from_iter(text.split_whitespace());
    let ends = tokens.windows(2).filter(|pair| ends_sentence(pair[0], pair[1]));
    ends.count() + usize::from(!tokens.is_empty())
}

fn ends_sentence(token: &str, next: &str) -> bool {
    let token = token.trim_end_matches(['"', '\'', ')', ']', '}', '*']);
    let Some(word) = token.strip_suffix('.') else { return token.ends_with(['?', '!']) };
    let word = word.trim_start_matches(['"', '\'', '(', '[', '*']);
    let is_initial = word.chars().count() == 1 && word.starts_with(char::is_alphabetic);
    match () {
        () if word.ends_with('.') || ABBREVIATIONS.contains(&&*word.to_lowercase()) => false,
        () if is_initial => !next.starts_with(char::is_alphabetic),
        () if word.parse::<f64>().is_ok() => !next.starts_with(char::is_lowercase),
        () => true,
    }
}

/// The trimmed texts between dividers, or `None` if two dividers have nothing between them.
pub(super) fn parts<'t>(text: &'t str, divider: &str) -> Option<Vec<&'t str>> {
    let mut parts = Vec::from_iter(text.split(divider).map(str::trim));
    parts.pop_if(|last| last.is_empty());
    let parts = parts.strip_prefix(&[""]).unwrap_or(&parts);
    (!parts.contains(&"")).then(|| parts.to_vec())
}

pub(super) fn first_word(paragraph: &str) -> Option<&str> {
    let word =
        paragraph.split_whitespace().next()?.trim_start_matches('\'').trim_start_matches('"');
    word.split(['.', ',', '?', '!', '\'', '"']).next()
}

pub(super) fn placeholders(text: &str) -> usize {
    pattern!(r"\[[^\]\n]*\]").find_iter(text).count()
}

pub(super) fn has_postscript(lower: &str, marker: &str) -> bool {
    match marker {
        "P.S." => pattern!(r"p\.\s?s\.").is_match(lower),
        "P.P.S" => pattern!(r"p\.\s?p\.\s?s").is_match(lower),
        other => lower.contains(&other.to_lowercase()),
    }
}

pub(super) fn bullets(text: &str) -> usize {
    let lines = text.split_inclusive('\n').map(str::trim_start);
    let is_starred =
        |line: &str| line.strip_prefix('*').is_some_and(|it| it.starts_with(|it| it != '*'));
    lines.filter(|line| line.starts_with('-') || is_starred(line)).count()
}

pub(super) fn highlights(text: &str) -> usize {
    let found =
        [pattern!(r"\*[^\n*]*\*"), pattern!(r"\*\*[^\n*]*\*\*")].map(|it| it.find_iter(text));
    found
        .into_iter()
        .flatten()
        .filter(|it| !it.as_str().trim_matches('*').trim().is_empty())
        .count()
}

pub(super) fn sections(text: &str, heading: &str) -> usize {
    let is_numbered = |after: &&str| {
        after
            .strip_prefix(char::is_whitespace)
            .unwrap_or(after)
            .starts_with(|it: char| it.is_ascii_digit())
    };
    text.split(heading).skip(1).filter(is_numbered).count()
}

pub(super) fn has_title(text: &str) -> bool {
    let mut titles = pattern!(r"<<[^\n]+>>").find_iter(text);
    titles.any(|title| {
        !title.as_str().trim_start_matches('<').trim_end_matches('>').trim().is_empty()
    })
}

pub(super) fn is_in_capitals(text: &str) -> bool {
    text.contains(char::is_uppercase) && !text.contains(char::is_lowercase)
}

/// Words as the Penn Treebank splits them: a hyphen joins, and `DON'T` is two.
pub(super) fn capital_words(text: &str) -> usize {
    let tokens = pattern!(r#"[\s,;:@#$%&?!()\[\]{}<>"“”‘’*`]+|--|\.\.\."#).split(text);
    let with_clitic = |token: &'_ str| {
        let token = token.trim_end_matches('.');
        let clitic = pattern!(r"(?i)(n't|'[smd]|'ll|'re|'ve)$").find(token);
        let (word, clitic) = token.split_at(clitic.map_or(token.len(), |it| it.start()));
        usize::from(is_in_capitals(word)) + usize::from(is_in_capitals(clitic))
    };
    tokens.map(with_clitic).sum()
}
