//! Lists of phrases, searched for all at once.

use std::ops::{Deref, Range};
use std::sync::OnceLock;

use aho_corasick::{AhoCorasick, MatchKind};
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) const FILES: &[&str] = &[
    include_str!("../lexicon/en.txt"),
    include_str!("../lexicon/ar.txt"),
    include_str!("../lexicon/de.txt"),
    include_str!("../lexicon/es.txt"),
    include_str!("../lexicon/fr.txt"),
    include_str!("../lexicon/hi.txt"),
    include_str!("../lexicon/id.txt"),
    include_str!("../lexicon/it.txt"),
    include_str!("../lexicon/ja.txt"),
    include_str!("../lexicon/ko.txt"),
    include_str!("../lexicon/nl.txt"),
    include_str!("../lexicon/pl.txt"),
    include_str!("../lexicon/pt.txt"),
    include_str!("../lexicon/ru.txt"),
    include_str!("../lexicon/tr.txt"),
    include_str!("../lexicon/vi.txt"),
    include_str!("../lexicon/zh.txt"),
];

/// The phrases of a list in every language, with `|` between them.
fn gather(list: &str) -> String {
    let heading = ["[", list, "]"].concat();
    let sections = FILES.iter().filter_map(|file| Some(file.split_once(&heading)?.1));
    let lines = sections.flat_map(|section| {
        section.lines().skip(1).map_while(|line| line.strip_prefix('|')?.strip_suffix('|'))
    });
    Vec::from_iter(lines).join("|").replace("\\n", "\n")
}

/// A list of the lexicon, read when it is first used. As a `str`, it has `|` between its phrases.
pub(crate) struct Cues {
    name: &'static str,
    joined: OnceLock<String>,
    words: OnceLock<FxHashSet<Box<str>>>,
    searcher: OnceLock<AhoCorasick>,
}

impl Deref for Cues {
    type Target = str;

    fn deref(&self) -> &str {
        self.joined.get_or_init(|| gather(self.name))
    }
}

impl Cues {
    pub const fn new(name: &'static str) -> Self {
        Self { name, joined: OnceLock::new(), words: OnceLock::new(), searcher: OnceLock::new() }
    }

    pub fn phrases(&self) -> impl Iterator<Item = &str> {
        self.split('|')
    }

    /// Whether it has a word that is in lower case.
    pub fn has(&self, word: &str) -> bool {
        self.words.get_or_init(|| self.phrases().map(Box::from).collect()).contains(word)
    }

    /// The entries of a list that is written as `word=meaning`.
    pub fn meanings(&self) -> FxHashMap<&str, &str> {
        self.phrases().filter_map(|entry| entry.split_once('=')).collect()
    }

    /// Where its phrases stand as whole words, with or without a capital.
    pub fn find_all<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
        let searcher = self.searcher.get_or_init(|| {
            let mut spellings: Vec<String> = self.phrases().flat_map(spellings).collect();
            spellings.sort();
            spellings.dedup();
            let built =
                AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(spellings);
            built.expect("a few short phrases are within the searcher's limits")
        });
        searcher.find_iter(text).map(|hit| hit.range()).filter(|hit| is_whole(text, hit))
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

/// The `|`-separated, lower-case `phrases` that have the same first letter as `text`.
fn with_same_initial<'a>(text: &str, phrases: &'a str) -> impl Iterator<Item = &'a [u8]> {
    let (initial, phrases) =
        (text.bytes().next().map_or(b'|', |byte| byte.to_ascii_lowercase()), phrases.as_bytes());
    let starts =
        memchr::memchr_iter(initial, phrases).filter(move |at| *at == 0 || phrases[at - 1] == b'|');
    starts.filter_map(move |at| phrases[at..].split(|byte| *byte == b'|').next())
}

/// Whether `word` is one of the `|`-separated `words`, in any letter case.
pub(crate) fn among(word: &str, words: &str) -> bool {
    with_same_initial(word, words).any(|known| known.eq_ignore_ascii_case(word.as_bytes()))
}

/// The text after the first of the `|`-separated `phrases` with which it starts, in any letter
/// case.
pub(crate) fn after_any<'a>(text: &'a str, phrases: &str) -> Option<&'a str> {
    with_same_initial(text, phrases).find_map(|phrase| {
        let (start, rest) = text.split_at_checked(phrase.len())?;
        (start.as_bytes().eq_ignore_ascii_case(phrase) && is_whole(text, &(0..phrase.len())))
            .then_some(rest)
    })
}
