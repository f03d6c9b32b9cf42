//! Whether a quotation is really in a text.

use pi_eval_core::pattern;
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::spans;
use super::terms::{Script, folded};

/// Fewer words in quotation marks are a term or a title.
const FEWEST_WORDS: usize = 3;
/// How many bytes an ellipsis may leave out, and how often a quotation's start is tried.
const LONGEST_GAP: usize = 1000;
const MOST_STARTS: usize = 1000;
/// An ellipsis that stands for so few bytes, with a negation among them, reverses the meaning.
const SHORT_GAP: usize = 24;
const NEGATIONS: [&str; 12] =
    ["not", "no", "never", "t", "cannot", "without", "않", "못", "없", "不", "没", "未"];

pattern!(GAP: Regex = r"\[[^\[\]]*\]|\.\s?\.\s?\.|[…⋯]+|\(중략\)");
pattern!(CHANGED_CASE: Regex = r"\[(\p{L})\]");
pattern!(BROKEN_WORD: Regex = r"(\p{L})[-\u{ad}][ \t]*\r?\n\s*(\p{L})");
pattern!(HYPHEN: Regex = r"(\p{L})-(\p{L})");
// A reference at the end of a block quote.
pattern!(CREDIT: Regex = concat!(
    r"\s(\(((?i:pp?\.|page|para|line|source|section)[^()]{0,30}|[^()\s]+\.(txt|md)",
    r"|\p{Lu}\w+,? [0-9]{4})\)|—( \p{Lu}\S*){1,3})\s*$",
));

/// A quotation in a turn, and where it was found.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Quote {
    pub text: String,
    pub found: Found,
    /// The source's name, if it is from one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Found {
    Source,
    /// In what the search command gave this speaker.
    Search,
    /// In the topic, an earlier turn or the moderator's words. It is neither evidence nor invention.
    Debate,
    Nowhere,
}

/// The quotations in a text.
pub fn quotations(text: &str) -> Vec<String> {
    let tidy = |span: std::ops::Range<usize>| {
        let lines = text[span].lines().map(|line: &str| line.trim_start_matches(['>', ' ']).trim());
        Vec::from_iter(lines).join(" ")
    };
    spans::quoted(text).into_iter().map(tidy).filter(|quote| is_long_enough(quote)).collect()
}

fn is_long_enough(quote: &str) -> bool {
    let quote = GAP.replace_all(quote, " ");
    let is_unspaced = |letter: &char| {
        matches!(Script::of(*letter), Some(Script::Han | Script::Hiragana | Script::Unspaced))
    };
    let words = quote.split_whitespace().filter(|word| word.contains(char::is_alphanumeric));
    // A Korean word carries its own particles, so eight syllables say as much as three words.
    let syllables = quote.chars().filter(|letter| Script::of(*letter) == Some(Script::Hangul));
    let by_letters = quote.chars().filter(is_unspaced).count() / 2 + syllables.count() * 3 / 8;
    words.count().max(by_letters) >= FEWEST_WORDS
}

/// A text as its words, each between spaces. Case, spacing and punctuation do not count, except for
/// the signs that change a number. Where a script has no fixed spacing, each letter is a word.
#[derive(Debug, Default)]
pub struct QuoteIndex(String);

impl QuoteIndex {
    pub fn of(text: &str) -> Self {
        let letters = folded(&BROKEN_WORD.replace_all(text, "$1$2"));
        let mut words = String::from(" ");
        let part = |words: &mut String| words.extend((!words.ends_with(' ')).then_some(' '));
        for (at, &letter) in letters.iter().enumerate() {
            let before = at.checked_sub(1).map_or(' ', |at| letters[at]);
            let before_digit = letters.get(at + 1).is_some_and(char::is_ascii_digit);
            match (letter, Script::of(letter)) {
                (_, Some(Script::Spaced)) => words.push(letter),
                ('.' | ',', _) if before.is_ascii_digit() && before_digit => words.push(letter),
                ('-' | '−', _) if before.is_whitespace() && before_digit => words.push('-'),
                ('%' | '$' | '€' | '£' | '¥' | '₩' | '<' | '≤' | '≥', _) | (_, Some(_)) =>
                {
                    part(&mut words);
                    words.extend([letter, ' ']);
                }
                _ => part(&mut words),
            }
        }
        part(&mut words);
        Self(words)
    }

    /// Adds a text, so that no run of words spans the two.
    pub fn add(&mut self, text: &str) {
        self.0.extend(["\n", &Self::of(text).0]);
    }

    pub fn holds(&self, quotation: &QuoteQuery) -> bool {
        quotation.0.iter().any(|parts| {
            let Some((first, rest)) = parts.split_first() else { return false };
            let mut starts = self.0.match_indices(first).take(MOST_STARTS);
            starts.any(|(at, _)| self.goes_on(at + first.len() - 1, rest))
        })
    }

    fn goes_on(&self, from: usize, parts: &[String]) -> bool {
        let next = |from: usize, part: &String| {
            let near = &self.0[from..self.0.floor_char_boundary(from + LONGEST_GAP + part.len())];
            let gap = &near[..near.find(part)?];
            let is_honest = gap.len() > SHORT_GAP || !negates(gap);
            is_honest.then(|| from + gap.len() + part.len() - 1)
        };
        parts.iter().try_fold(from, next).is_some()
    }
}

fn negates(words: &str) -> bool {
    words.split(' ').any(|word| NEGATIONS.contains(&word))
}

/// The ways in which a quotation may stand in its source, each as the parts between its ellipses.
pub struct QuoteQuery(Vec<Vec<String>>);

impl QuoteQuery {
    pub fn new(quotation: &str) -> Self {
        let quotation = CHANGED_CASE.replace_all(quotation, "$1");
        let mut forms = vec![
            quotation.to_string(),
            HYPHEN.replace_all(&quotation, "$1$2").into(),
            CREDIT.replace(&quotation, "").into(),
        ];
        forms.dedup();
        let literal = vec![QuoteIndex::of(&quotation).0];
        let forms = forms.iter().filter(|form| is_long_enough(form)).map(|form| parts(form));
        let mut forms = Vec::from_iter(forms.chain([literal]));
        forms.sort();
        forms.dedup();
        Self(forms)
    }
}

fn parts(quotation: &str) -> Vec<String> {
    // Brackets may explain, but may not add a "not" or a number.
    let explains = |gap: &str| !negates(&QuoteIndex::of(gap).0) && !gap.contains(char::is_numeric);
    let gaps = GAP.find_iter(quotation).filter(|gap| explains(gap.as_str()));
    let marked = spans::without(quotation, &Vec::from_iter(gaps.map(|gap| gap.range())), "\0");
    marked.split('\0').map(|part| QuoteIndex::of(part).0).filter(|part| part != " ").collect()
}
