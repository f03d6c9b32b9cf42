//! Lists of phrases, searched for all at once.

use std::ops::Range;
use std::sync::OnceLock;

use aho_corasick::{AhoCorasick, MatchKind};

/// Lower-case phrases separated by `|`, found as whole words, with or without a capital.
pub(crate) struct Cues {
    phrases: &'static str,
    searcher: OnceLock<Option<AhoCorasick>>,
}

impl Cues {
    pub const fn new(phrases: &'static str) -> Self {
        Self { phrases, searcher: OnceLock::new() }
    }

    pub fn find_all<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
        let searcher = self.searcher.get_or_init(|| {
            let mut spellings: Vec<String> = self.phrases.split('|').flat_map(spellings).collect();
            spellings.sort();
            spellings.dedup();
            AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(spellings).ok()
        });
        let hits = searcher.iter().flat_map(move |searcher| searcher.find_iter(text));
        hits.map(|hit| hit.range()).filter(|hit| is_whole(text, hit))
    }

    pub fn occur_in(&self, text: &str) -> bool {
        self.find_all(text).next().is_some()
    }
}

fn spellings(phrase: &str) -> [String; 4] {
    let lower = phrase.replace(" i ", " I ");
    let mut chars = lower.chars();
    let capital: String =
        chars.next().into_iter().flat_map(char::to_uppercase).chain(chars).collect();
    [lower.replace('\'', "’"), capital.replace('\'', "’"), lower, capital]
}

/// Whether a match neither starts nor ends inside a word.
pub(crate) fn is_whole(text: &str, hit: &Range<usize>) -> bool {
    let is_word = |at: usize| text.as_bytes().get(at).is_some_and(u8::is_ascii_alphanumeric);
    let splits_word = |at: usize| at > 0 && is_word(at - 1) && is_word(at);
    !splits_word(hit.start) && !splits_word(hit.end)
}

/// Whether `word` is one of the `|`-separated `words`, in any letter case.
pub(crate) fn among(word: &str, words: &str) -> bool {
    words
        .as_bytes()
        .split(|byte| *byte == b'|')
        .any(|known| known.eq_ignore_ascii_case(word.as_bytes()))
}

/// The text after the first of the `|`-separated `phrases` with which it starts, in any letter case.
pub(crate) fn after_any<'a>(text: &'a str, phrases: &str) -> Option<&'a str> {
    let first = text.as_bytes().first()?.to_ascii_lowercase();
    phrases.as_bytes().split(|byte| *byte == b'|').find_map(|phrase| {
        let starts = phrase.first() == Some(&first)
            && text.as_bytes().get(..phrase.len())?.eq_ignore_ascii_case(phrase);
        text.get(phrase.len()..).filter(|_| starts && is_whole(text, &(0..phrase.len())))
    })
}
