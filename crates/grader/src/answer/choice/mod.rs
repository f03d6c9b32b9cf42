//! Reads the option that a reply chooses, by its letter or by its text.

mod prose;

use crate::lexicon::{AFTER_LETTER, OPTION_TITLES, REJECTIONS};
use std::fmt;

use super::number::{Numbers, Quantity};
use super::{Located, Reader, Reading};
use crate::cues::after_any;
use crate::layout;
use crate::plain::plain;

/// A set of option letters.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Letters(u32);

impl Letters {
    pub fn nth(index: usize) -> Self {
        Self(1 << index.min(25))
    }
}

impl fmt::Display for Letters {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let letters = ('A'..='Z').zip(0..).filter(|(_, bit)| self.0 & (1 << bit) != 0);
        out.write_str(&letters.map(|(letter, _)| letter.to_string()).collect::<Vec<_>>().join(", "))
    }
}

/// The reader of choices, which holds the text of the options, if the task gives it.
#[derive(Debug)]
pub(crate) struct Choices {
    options: Vec<String>,
    count: usize,
}

/// Text in the form in which options are compared.
fn comparable(text: &str) -> String {
    let text = plain(text).replace(['*', '$', '`', '"'], "").to_lowercase();
    text.trim_end_matches(['.', '!', ' ']).split_whitespace().collect::<Vec<_>>().join(" ")
}

fn skip_decoration(text: &str) -> &str {
    text.trim_start_matches(['*', '_', '`', '$', '"', '\'', ' ', '\t', '#', ':', '>', '「', '【'])
}

fn starts_word(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphanumeric())
}

/// Whether `rest` makes the letter before it part of something longer: "Be", "B-cell", "e.g.", "E =
/// mc^2".
fn goes_on(letter: u8, rest: &str) -> bool {
    match rest.chars().next() {
        Some('\'' | '^' | '=') => rest.len() > 2,
        Some('-' | '_') => starts_word(&rest[1..]),
        Some('.') => letter.is_ascii_lowercase() && starts_word(&rest[1..]),
        Some(next) => next < '\u{2e80}' && next.is_alphanumeric() || rest.starts_with(" ="),
        None => false,
    }
}

/// The index of an option that is named by its place: "②", "2번", "the second option", or the "2"
/// that follows a title such as "option".
fn position(text: &str, titled: bool) -> Option<(usize, &str)> {
    const ORDINALS: [&str; 5] =
        ["the first ", "the second ", "the third ", "the fourth ", "the fifth "];
    let first = text.chars().next()?;
    let rest = &text[first.len_utf8()..];
    let (index, rest) = match first {
        '①'..='⑩' => (first as usize - '①' as usize, rest),
        '1'..='9' if rest.starts_with('번') || titled && !starts_word(rest) => {
            (first as usize - '1' as usize, rest)
        }
        _ => ORDINALS.iter().enumerate().find_map(|(index, ordinal)| {
            Some((index, after_any(after_any(text, ordinal)?, "option|choice")?))
        })?,
    };
    Some((index, rest.trim_start_matches(['번', ')', '*'])))
}

impl Choices {
    /// Without options, letters after P are taken to be something else, unless the key is one.
    pub fn new(options: &[String], key: &str) -> Self {
        let is_late = matches!(key.trim_matches(['(', ')']).as_bytes(), [b'Q'..=b'Z']);
        let count = match options.len() {
            0 if is_late => 26,
            0 => 16,
            listed => listed,
        };
        Self { options: options.iter().map(|option| comparable(option)).collect(), count }
    }

    /// How many letters are on offer.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The text of one option, if the task gives it.
    pub fn text_of(&self, letters: Letters) -> Option<&str> {
        let index = letters.0.is_power_of_two().then_some(letters.0.trailing_zeros() as usize)?;
        self.options.get(index).map(String::as_str)
    }

    /// The option whose text is all of `text`.
    pub fn named(&self, text: &str) -> Option<Letters> {
        let text = Some(text).filter(|_| !self.options.is_empty()).map(comparable)?;
        self.options.iter().position(|option| *option == text && !text.is_empty()).map(Letters::nth)
    }

    /// The only option with the same value, as "5.8 MeV" has for "5.80 MeV".
    fn valued(&self, text: &str) -> Option<Letters> {
        self.with_value(Numbers::default().bare(text)?)
    }

    fn with_value(&self, reading: Reading<Quantity>) -> Option<Letters> {
        let Reading::Answer(value) = reading else { return None };
        let has_value = |option: &String| match Numbers::default().bare(option) {
            Some(Reading::Answer(own)) => own.value == value.value,
            _ => false,
        };
        let mut equal = self.options.iter().enumerate().filter(|(_, option)| has_value(option));
        equal.next().filter(|_| equal.next().is_none()).map(|(index, _)| Letters::nth(index))
    }

    /// The option letter with which `text` starts, and what follows it.
    fn letter<'a>(&self, text: &'a str) -> Option<(Letters, &'a str)> {
        let text = skip_decoration(text);
        let titled = after_any(text, &OPTION_TITLES);
        let text = skip_decoration(titled.unwrap_or(text));
        let inner = skip_decoration(text.trim_start_matches(['(', '[', '<']));
        if let Some((index, rest)) = position(inner, titled.is_some()) {
            return (index < self.count()).then(|| (Letters::nth(index), rest));
        }
        let letter = *inner.as_bytes().first().filter(|letter| letter.is_ascii_alphabetic())?;
        let index = usize::from(letter.to_ascii_uppercase() - b'A');
        let rest = &inner[1..];
        let (letters, next_word) =
            (Letters::nth(index), rest.strip_prefix(' ').filter(|next| starts_word(next)));
        // "A" and "I" are also words, and a small letter may be a variable.
        let is_word = next_word.is_some_and(|next| match letter {
            _ if titled.is_some() || self.named(rest) == Some(letters) => false,
            b'I' if after_any(next, "was|would be").is_some() => true,
            b'A' | b'I' | b'a'..=b'z' => after_any(next, &AFTER_LETTER).is_none(),
            _ => false,
        });
        let is_option = index < self.count() && !is_word && !goes_on(letter, rest);
        is_option.then(|| (letters, rest.trim_start_matches(|c| ")]>】」*$`\"'_".contains(c))))
    }

    /// A letter, or a list of them such as "A and C", and what follows.
    fn letters<'a>(&self, text: &'a str) -> Option<(Reading<Letters>, &'a str)> {
        let (mut chosen, mut rest) = self.letter(text)?;
        let mut hedged = false;
        loop {
            let gap = rest.trim_start_matches([' ', ',', '(']);
            let or = after_any(gap, "or maybe|or possibly|or perhaps|or|maybe|possibly|/|或|또는");
            let comma = rest.starts_with(',').then_some(gap);
            let Some((next, after)) = or
                .or_else(|| after_any(gap, "and|&|和"))
                .or(comma)
                .and_then(|next| self.letter(next))
            else {
                break;
            };
            // In "B, and C is wrong" the second letter starts a new clause.
            if or.is_none()
                && after.starts_with(' ')
                && after_any(after.trim_start(), "and|or|are|both|seem|look|appear").is_none()
            {
                break;
            }
            hedged |= or.is_some() && next != chosen;
            (chosen, rest) = (Letters(chosen.0 | next.0), after);
        }
        Some((if hedged { Reading::Hedge } else { Reading::Answer(chosen) }, rest))
    }

    /// Letters run together in order, such as "ACD".
    fn run(&self, text: &str) -> Option<Letters> {
        let run = skip_decoration(text).trim_end_matches(['*', '.', ' ']).as_bytes();
        let most = if self.options.is_empty() { 10 } else { 26 };
        let in_order = run.len() > 1
            && run.is_sorted_by(|a, b| a < b)
            && run.iter().all(|letter| (b'A'..b'A' + self.count.min(most) as u8).contains(letter));
        in_order.then(|| Letters(run.iter().map(|letter| 1 << (letter - b'A')).sum()))
    }
}

impl Reader for Choices {
    type Value = Letters;

    fn opening(&self, span: &str) -> Option<Reading<Letters>> {
        let span = plain(span);
        let span = after_any(
            skip_decoration(&span),
            "either|probably|most likely|likely|clearly|definitely|therefore|both",
        )
        .unwrap_or(&span);
        // "B cells" may be the text of option C.
        let by_text = || self.named(span).filter(|_| span.trim().len() > 4);
        match self.letters(span) {
            Some((Reading::Answer(letter), rest)) if layout::has_content(rest) => {
                let rival = rest
                    .split_once(" or ")
                    .filter(|(_, other)| other.starts_with(['(', '*']))
                    .and_then(|(_, other)| self.letter(other));
                Some(if rival.is_some_and(|(other, _)| other != letter) {
                    Reading::Hedge
                } else {
                    Reading::Answer(by_text().unwrap_or(letter))
                })
            }
            Some((reading, _)) => Some(reading),
            None => self
                .named(span)
                .or_else(|| self.run(span))
                .or_else(|| self.valued(span))
                .map(Reading::Answer),
        }
    }

    fn bare(&self, line: &str) -> Option<Reading<Letters>> {
        let line = plain(layout::list_item(line).unwrap_or(line));
        let Some((reading, rest)) = self
            .letters(&line)
            .filter(|(_, rest)| !layout::has_content(rest) || self.named(&line).is_none())
        else {
            return self
                .named(&line)
                .or_else(|| self.run(&line))
                .or_else(|| self.valued(&line))
                .map(Reading::Answer);
        };
        let text = rest.trim_start_matches(['.', ':', '-', ' ', '*']);
        let is_labelled = line[..line.len() - text.len()].contains(['.', ')', ':']);
        let is_option = match self.options.is_empty() {
            true => is_labelled && text.len() < 100 && !REJECTIONS.occur_in(text),
            false => self.named(text).map(Reading::Answer).as_ref() == Some(&reading),
        };
        (!layout::has_content(text) || is_option).then_some(reading)
    }

    fn prose<'a>(&self, text: &'a str) -> Located<'a, Letters> {
        self.argued_for(text)
    }

    fn same(&self, a: &Letters, b: &Letters) -> bool {
        a == b
    }
}
