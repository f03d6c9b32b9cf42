//! The content of a text as stems, so that a change of word form or order does not hide a repeat.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::kin::{ENGLISH_ENDINGS, Group, english_groups, korean_word};

/// A stem's hash. It is never stored.
pub type Term = u64;

/// Cutting here joins most derived forms in languages with an alphabet.
const STEM_LETTERS: usize = 5;
/// Particles, and the first syllables of verb endings.
const KOREAN_ENDINGS: &str =
    "은는이가을를의에도만과와로으들하한할해했합함되된될돼됐됩적인입습어아고면지게기다";
const HAN_FUNCTION_WORDS: &str = "的了是在和与也就都而及或这那个们我你他她它不有会要能对把被让为以于其之很更又还但所因此吗呢着得地一";

static FUNCTION_WORDS: LazyLock<HashSet<&str>> =
    LazyLock::new(|| include_str!("function_words.txt").split_whitespace().collect());

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Script {
    Spaced,
    Hangul,
    Han,
    Hiragana,
    /// Others that are written without spaces, such as Thai.
    Unspaced,
}

impl Script {
    /// `None` for what is no part of a word.
    pub fn of(letter: char) -> Option<Self> {
        Some(match letter {
            '\u{ac00}'..='\u{d7a3}' => Self::Hangul,
            '\u{3400}'..='\u{9fff}' | '\u{20000}'..='\u{323af}' => Self::Han,
            '\u{3041}'..='\u{3096}' => Self::Hiragana,
            '\u{e01}'..='\u{fff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17d3}' => {
                Self::Unspaced
            }
            '\u{30a1}'..='\u{30fa}' | 'ー' => Self::Unspaced,
            _ if letter.is_alphanumeric() || is_combining_mark(letter) => Self::Spaced,
            _ => return None,
        })
    }
}

/// The text in one case and one Unicode form, without invisible characters.
pub fn folded(text: &str) -> Vec<char> {
    let is_seen =
        |c: &char| !matches!(c, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}');
    text.nfkc().filter(is_seen).flat_map(char::to_lowercase).collect()
}

pub fn is_function_word(word: &str) -> bool {
    FUNCTION_WORDS.contains(word)
}

/// Each stem of a text, with the groups of words that could stand for it.
pub type Senses = BTreeMap<Term, &'static [Group]>;

pub fn term_set(text: &str) -> BTreeSet<Term> {
    let mut terms = BTreeSet::new();
    for_each_word(text, |script, word| terms.extend(stems(script, word)));
    terms
}

pub fn senses(text: &str) -> Senses {
    let mut senses = Senses::new();
    for_each_word(text, |script, word| {
        let stems = stems(script, word);
        match korean_word(word).filter(|_| script == Script::Hangul && !stems.is_empty()) {
            Some((first, groups, rest)) => {
                let second =
                    rest.get(..2).and_then(korean_word).filter(|it| it.0.chars().count() == 2);
                let listed = second.map(|it| (it.0, it.1)).into_iter().chain([(first, groups)]);
                senses.extend(
                    listed.map(|(word, groups)| (hash(&Vec::from_iter(word.chars())), groups)),
                );
            }
            None => {
                let groups = english_groups(&String::from_iter(word));
                senses.extend(stems.into_iter().map(|stem| (stem, groups)));
            }
        }
    });
    senses
}

/// All but the function words. In a script without spaces, a word is a run of it.
fn for_each_word(text: &str, mut visit: impl FnMut(Script, &[char])) {
    for run in folded(text).chunk_by(|a, b| Script::of(*a) == Script::of(*b)) {
        if let Some(script) = Script::of(run[0])
            && !is_function_word(&String::from_iter(run))
        {
            visit(script, run);
        }
    }
}

fn stems(script: Script, word: &[char]) -> Vec<Term> {
    match script {
        Script::Hiragana => Vec::new(),
        Script::Spaced => Vec::from_iter(stem(word)),
        Script::Hangul => korean_stems(word),
        Script::Han => {
            let parts = word.split(|letter| HAN_FUNCTION_WORDS.contains(*letter));
            parts.flat_map(|part| part.chunks(1).chain(part.windows(2))).map(hash).collect()
        }
        Script::Unspaced => word.windows(word.len().min(3)).map(hash).collect(),
    }
}

fn stem(word: &[char]) -> Option<Term> {
    if word.iter().any(|letter| letter.is_numeric()) {
        return Some(hash(word));
    }
    let whole = String::from_iter(word);
    let mut stems = ENGLISH_ENDINGS.iter().filter_map(|ending| whole.strip_suffix(ending));
    let stem = stems.find(|stem| stem.len() >= 3).unwrap_or(&whole);
    let mut stem = Vec::from_iter(stem.chars().take(STEM_LETTERS));
    while let [_, _, .., before, last] = stem[..]
        && (before == last || matches!(last, 's' | 'e' | 'y'))
    {
        stem.pop();
    }
    (word.len() > 1).then(|| hash(&stem))
}

/// Most Korean nouns have two syllables, and what follows is another noun or an ending.
fn korean_stems(word: &[char]) -> Vec<Term> {
    let is_ending = |syllable: &char| KOREAN_ENDINGS.contains(*syllable);
    let first = match word {
        [only] if is_ending(only) => return Vec::new(),
        [_, '은' | '는' | '을' | '를' | '에' | '습' | '었' | '았', ..]
        | [_, '이' | '다' | '으']
        | [_] => &word[..1],
        _ => &word[..2],
    };
    if is_function_word(&String::from_iter(first)) {
        return Vec::new();
    }
    let second = word.get(2..4).filter(|rest| first.len() == 2 && !rest.iter().any(is_ending));
    second.into_iter().chain([first]).map(hash).collect()
}

fn hash(letters: &[char]) -> Term {
    let mut hasher = DefaultHasher::new();
    letters.hash(&mut hasher);
    hasher.finish()
}
