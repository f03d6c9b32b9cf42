//! The content of a text as stems, so that a change of word form or order does not hide a repeat.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// A stem's hash. It is never stored.
pub type Term = u64;

/// Cutting here joins most derived forms in languages with an alphabet.
const STEM_LETTERS: usize = 5;
const ENGLISH_ENDINGS: [&str; 9] = ["ing", "ies", "ied", "est", "ers", "ed", "er", "es", "ly"];
/// Particles, and the first syllables of verb endings.
const KOREAN_ENDINGS: &str =
    "은는이가을를의에도만과와로으들하한할해했합함되된될돼됐됩적인입습어아고면지게기다";
const HAN_FUNCTION_WORDS: &str = "的了是在和与也就都而及或这那个们我你他她它不有会要能对把被让为以于其之很更又还但所因此吗呢着得地一";

static FUNCTION_WORDS: LazyLock<HashSet<&str>> =
    LazyLock::new(|| include_str!("function_words.txt").split_whitespace().collect());

/// Common words that are often swapped for one another, each with the first word of its line. Whole
/// words are looked up, because a stem would take "contract" for "contrast".
static SYNONYMS: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
    let lines = include_str!("synonyms.txt").lines();
    let pairs = |line: &'static str| line.split(' ').zip(line.split(' ').take(1).cycle());
    lines.flat_map(pairs).collect()
});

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

pub fn term_set(text: &str) -> BTreeSet<Term> {
    let (letters, mut terms) = (folded(text), BTreeSet::new());
    for run in letters.chunk_by(|a, b| Script::of(*a) == Script::of(*b)) {
        let is_function_word = || FUNCTION_WORDS.contains(&*String::from_iter(run));
        match Script::of(run[0]) {
            None | Some(Script::Hiragana) => {}
            Some(Script::Spaced | Script::Hangul) if is_function_word() => {}
            Some(Script::Spaced) => terms.extend(stem(run)),
            Some(Script::Hangul) => terms.extend(korean_stems(run)),
            Some(Script::Han) => {
                for part in run.split(|letter| HAN_FUNCTION_WORDS.contains(*letter)) {
                    terms.extend(part.chunks(1).chain(part.windows(2)).map(hash));
                }
            }
            Some(Script::Unspaced) => terms.extend(run.windows(run.len().min(3)).map(hash)),
        }
    }
    terms
}

fn stem(word: &[char]) -> Option<Term> {
    if word.iter().any(|letter| letter.is_numeric()) {
        return Some(hash(word));
    }
    let whole = String::from_iter(word);
    let whole = synonym(&whole).unwrap_or(&whole);
    let mut stems = ENGLISH_ENDINGS.iter().filter_map(|ending| whole.strip_suffix(ending));
    let stem = stems.find(|stem| stem.len() >= 3).unwrap_or(whole);
    let mut stem = Vec::from_iter(stem.chars().take(STEM_LETTERS));
    while let [_, _, .., before, last] = stem[..]
        && (before == last || matches!(last, 's' | 'e' | 'y'))
    {
        stem.pop();
    }
    (word.len() > 1).then(|| hash(&stem))
}

/// The word that stands for this one, in any of its regular English forms.
fn synonym(word: &str) -> Option<&'static str> {
    let roots = ["", "s"].iter().chain(&ENGLISH_ENDINGS).filter_map(|end| word.strip_suffix(end));
    roots.filter(|root| root.len() >= 3).find_map(|root| {
        let undoubled = root.strip_suffix(|_| true).filter(|it| it.ends_with(&root[it.len()..]));
        let forms = [root, &format!("{root}e"), &format!("{root}y"), undoubled.unwrap_or(root)];
        let tried = if root == word { &forms[..1] } else { &forms };
        tried.iter().find_map(|form| SYNONYMS.get(form).copied())
    })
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
    if FUNCTION_WORDS.contains(&*String::from_iter(first)) {
        return Vec::new();
    }
    let second = word.get(2..4).filter(|rest| first.len() == 2 && !rest.iter().any(is_ending));
    let term = |stem: &[char]| match SYNONYMS.get(&*String::from_iter(stem)) {
        Some(synonym) => hash(&Vec::from_iter(synonym.chars())),
        None => hash(stem),
    };
    second.into_iter().chain([first]).map(term).collect()
}

fn hash(letters: &[char]) -> Term {
    let mut hasher = DefaultHasher::new();
    letters.hash(&mut hasher);
    hasher.finish()
}
