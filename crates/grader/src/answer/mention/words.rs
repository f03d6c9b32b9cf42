//! Text as words, in a form in which letter case, accents and punctuation make no difference.

use std::ops::Range;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use unicode_normalization::char::{decompose_compatible, is_combining_mark};

use super::spelling::same;
use crate::cues::Cues;
use crate::layout;
use crate::lexicon::{SMALL_WORDS, SPELLINGS};

static RESPELLED: LazyLock<FxHashMap<&str, &str>> = LazyLock::new(|| SPELLINGS.meanings());

/// The strongest mark between a word and the one before it.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(super) enum Gap {
    /// A hyphen, or the full stop of "U.S".
    Joined,
    Space,
    /// A quotation mark, or the edge of emphasis.
    Quote,
    Slash,
    Comma,
    Close,
    Open,
    /// A colon, a semicolon or a dash.
    Break,
    Sentence,
}

#[derive(Clone, Debug)]
pub(super) struct Word {
    /// Where it stands in the text.
    pub span: Range<usize>,
    /// Where its form stands among the letters.
    form: Range<usize>,
    pub gap: Gap,
    pub is_capital: bool,
}

pub(super) struct Words<'a> {
    pub text: &'a str,
    /// The forms of all the words, run together.
    letters: String,
    pub words: Vec<Word>,
}

impl<'a> Words<'a> {
    /// The words of a key or a phrase.
    pub fn of(text: &'a str) -> Self {
        let mut words = Self::empty(text);
        words.add(text);
        words
    }

    /// The words of running text, less the numbers of its lists.
    pub fn of_sentences(text: &'a str) -> Self {
        let mut words = Self::empty(text);
        layout::sentences(text).for_each(|it| words.add(layout::list_item(it).unwrap_or(it)));
        words
    }

    fn empty(text: &'a str) -> Self {
        let words = Vec::with_capacity(text.len() / 4 + 1);
        Self { text, letters: String::with_capacity(text.len()), words }
    }

    fn add(&mut self, mut rest: &'a str) {
        let mut gap = Gap::Sentence;
        while let Some(c) = rest.chars().next() {
            let after = &rest[c.len_utf8()..];
            let is_sign = matches!(c, '-' | '−')
                && gap > Gap::Joined
                && after.starts_with(|c: char| c.is_ascii_digit());
            if c.is_alphanumeric() || is_sign || c == '&' {
                rest = self.add_word(rest, gap);
                gap = Gap::Joined;
                continue;
            }
            let mark = match c {
                '[' | '【' if let Some(after) = after_citation(after) => {
                    rest = after;
                    continue;
                }
                '-' | '–' if gap >= Gap::Space => Gap::Break,
                '"' | '“' | '”' | '\'' | '‘' | '’' | '*' | '`' | '«' | '»' => Gap::Quote,
                '/' | '|' => Gap::Slash,
                ',' => Gap::Comma,
                ')' | ']' => Gap::Close,
                '(' | '[' => Gap::Open,
                ':' | ';' | '—' => Gap::Break,
                _ if c.is_whitespace() => Gap::Space,
                _ => Gap::Joined,
            };
            (gap, rest) = (if mark > gap { mark } else { gap }, after);
        }
    }

    /// Adds the word with which `text` starts, and returns what follows it.
    fn add_word(&mut self, text: &'a str, gap: Gap) -> &'a str {
        let from = self.letters.len();
        let mut end = text.bytes().take_while(u8::is_ascii_alphanumeric).count();
        self.letters.push_str(&text[..end]);
        self.letters[from..].make_ascii_lowercase();
        for (at, c) in text[end..].char_indices().map({
            let ascii = end;
            move |(at, c)| (ascii + at, c)
        }) {
            let next = || text[at + c.len_utf8()..].chars().next().unwrap_or(' ');
            let in_number = || {
                self.letters[from..].ends_with(|c: char| c.is_ascii_digit())
                    && next().is_ascii_digit()
            };
            match c {
                ' ' => break,
                _ if c.is_ascii_alphanumeric() => self.letters.push(c.to_ascii_lowercase()),
                '&' if at == 0 => {
                    self.letters.push_str("and");
                    end = 1;
                    break;
                }
                '-' | '−' if at == 0 => self.letters.push('-'),
                '\'' | '’' if next().is_alphabetic() => {}
                ',' if in_number()
                    && text[at + 1..].bytes().take_while(u8::is_ascii_digit).count() == 3 => {}
                '.' | ':' if in_number() => self.letters.push(c),
                '_' if next().is_alphanumeric() => self.letters.push(c),
                // C++ and C# are not C.
                '+' | '#' | '%' => self.letters.push(c),
                _ if c.is_alphanumeric() || is_combining_mark(c) => {
                    push_folded(c, &mut self.letters)
                }
                _ => break,
            }
            end = at + c.len_utf8();
        }
        // A footnote that has lost its brackets, as in "the Earl of Derby1."
        let stem = self.letters[from..].trim_end_matches(|c: char| c.is_ascii_digit());
        let is_word = || stem.len() > 3 && stem.bytes().all(|byte| byte.is_ascii_alphabetic());
        if self.letters.len() == from + stem.len() + 1 && is_word() && text[end..].starts_with('.')
        {
            self.letters.pop();
        }
        let form = &self.letters[from..];
        let digits = form.bytes().take_while(u8::is_ascii_digit).count();
        if digits > 0 && matches!(&form[digits..], "st" | "nd" | "rd" | "th") {
            self.letters.truncate(from + digits);
        } else if let Some(usual) = RESPELLED.get(form) {
            self.letters.replace_range(from.., usual);
        }
        let start = layout::offset(self.text, text);
        let is_capital = text.starts_with(char::is_uppercase);
        self.words.push(Word {
            span: start..start + end,
            form: from..self.letters.len(),
            gap,
            is_capital,
        });
        &text[end..]
    }

    pub fn len(&self) -> usize {
        self.words.len()
    }

    /// The form of a word; nothing past the end.
    pub fn form(&self, at: usize) -> &str {
        self.words.get(at).map_or("", |word| &self.letters[word.form.clone()])
    }

    /// The forms of some words, run together.
    pub fn run(&self, words: Range<usize>) -> &str {
        &self.letters[self.words[words.start].form.start..self.words[words.end - 1].form.end]
    }

    /// Some words as they are written.
    pub fn written(&self, words: Range<usize>) -> &'a str {
        &self.text[self.words[words.start].span.start..self.words[words.end - 1].span.end]
    }

    pub fn gap(&self, at: usize) -> Gap {
        self.words.get(at).map_or(Gap::Sentence, |word| word.gap)
    }

    pub fn is_capital(&self, at: usize) -> bool {
        self.words.get(at).is_some_and(|word| word.is_capital)
    }

    pub fn is_in(&self, at: usize, list: &Cues) -> bool {
        list.has(self.form(at))
    }

    /// Whether the word has a capital that it does not owe to being a small word at the start.
    pub fn is_name(&self, at: usize) -> bool {
        self.is_capital(at) && !self.is_in(at, &SMALL_WORDS)
    }

    pub fn is_initial(&self, at: usize) -> bool {
        self.form(at).len() == 1 && self.is_capital(at)
    }

    pub fn is_number(&self, at: usize) -> bool {
        self.form(at).starts_with(|c: char| c.is_ascii_digit())
    }

    pub fn has(&self, form: &str) -> bool {
        (0..self.len()).any(|at| same(self.form(at), form))
    }
}

/// What follows the rest of a mark such as `[1]`, `[^2]` or `【3†source】`.
fn after_citation(text: &str) -> Option<&str> {
    let (inside, _) = layout::head(text, 24).split_once([']', '】'])?;
    let is_mark = inside.trim_start_matches('^').starts_with(|c: char| c.is_ascii_digit())
        && (inside.contains('†')
            || inside.chars().all(|c| c.is_ascii_digit() || "^, -".contains(c)));
    is_mark.then(|| text[inside.len()..].trim_start_matches([']', '】']))
}

fn push_folded(c: char, letters: &mut String) {
    // Only in the Latin and Greek scripts is a mark an accent that writers leave out.
    let is_accent = |c: char| ('\u{300}'..'\u{370}').contains(&c);
    let mut push = |c: char| match c {
        'ß' => letters.push_str("ss"),
        'æ' => letters.push_str("ae"),
        'œ' => letters.push_str("oe"),
        'ø' => letters.push('o'),
        'ł' => letters.push('l'),
        'đ' | 'ð' => letters.push('d'),
        'ı' => letters.push('i'),
        _ if is_accent(c) => {}
        _ => letters.push(c),
    };
    decompose_compatible(c, |part| part.to_lowercase().for_each(&mut push));
}
