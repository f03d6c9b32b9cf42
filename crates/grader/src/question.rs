//! What a task's question says about its answer: the unit, the kind of thing, and what is given.

use std::borrow::Cow;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::cues::{Cues, among};
use crate::exact::Exact;
use crate::layout::{self, head, tail};
use crate::lexicon::{
    ASKS_A_COUNT, ASKS_A_PERCENTAGE, ASKS_A_YEAR, ASKS_AN_AMOUNT, BEFORE_A_UNIT, UNITS,
};

/// The most of a prompt that is read, in bytes. A longer one holds a passage as well.
const MAX_QUESTION: usize = 800;

static SIZES: LazyLock<FxHashMap<&str, Unit>> = LazyLock::new(|| {
    let unit =
        |meaning: &'static str| meaning.split_once(' ').map(|(size, base)| Unit { size, base });
    UNITS
        .meanings()
        .into_iter()
        .filter_map(|(word, meaning)| Some((word, unit(meaning)?)))
        .collect()
});

/// A unit such as the kilometre, or a scale such as the million.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Unit {
    size: &'static str,
    base: &'static str,
}

impl Unit {
    pub const ONE: Self = Self { size: "1", base: "one" };
    pub const PERCENT: Self = Self { size: "1", base: "percent" };

    pub fn named(word: &str) -> Option<Self> {
        let word: Cow<str> = match word.len() > 2 && word.starts_with(char::is_uppercase) {
            true => word.to_ascii_lowercase().into(),
            false => word.into(),
        };
        SIZES.get(&*word).or_else(|| SIZES.get(word.strip_suffix('s')?)).copied()
    }

    /// So many of this unit in `other`, if the two measure the same thing.
    pub fn convert(self, value: &Exact, other: Self) -> Option<Exact> {
        let (from, to) = (self.size.parse().ok()?, other.size.parse().ok()?);
        value.times(&from).ok()?.over(&to).ok().filter(|_| self.base == other.base)
    }
}

/// The kind of number that a question wants.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Wanted<'a> {
    Year,
    Percentage,
    /// So many of the things that these words name.
    Count(&'a str),
    Amount,
}

/// The part of a prompt that asks. It is empty if the prompt is not known.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Question<'a>(pub &'a str);

impl<'a> Question<'a> {
    /// A short prompt whole. Of a long one, its last question with what follows, or else its first
    /// and last lines.
    pub fn part_of(prompt: &str) -> Cow<'_, str> {
        let prompt = prompt.trim();
        if prompt.len() <= MAX_QUESTION {
            return prompt.into();
        }
        if prompt.contains('?') {
            return head(layout::from(prompt, Question(prompt).asked()), MAX_QUESTION).into();
        }
        let (first, last) = (layout::lines(prompt).next(), layout::lines(prompt).next_back());
        let first = head(first.unwrap_or_default(), MAX_QUESTION / 2);
        [first, tail(last.unwrap_or_default(), MAX_QUESTION / 2)].join("\n").into()
    }

    /// The last sentence with a question mark, or all of the text if there is none.
    pub fn asked(self) -> &'a str {
        let Some(mark) = self.0.rfind('?') else { return self.0 };
        let sentence = layout::open_sentence(tail(&self.0[..mark], MAX_QUESTION / 2));
        &layout::from(self.0, sentence)[..=sentence.len()]
    }

    pub fn asks(self, cues: &Cues) -> bool {
        cues.occur_in(self.asked())
    }

    pub fn wanted(self) -> Option<Wanted<'a>> {
        let asked = self.asked();
        if let Some(cue) = ASKS_A_COUNT.find_all(asked).next() {
            return Some(Wanted::Count(&asked[cue.end..]));
        }
        [
            (&ASKS_A_PERCENTAGE, Wanted::Percentage),
            (&ASKS_A_YEAR, Wanted::Year),
            (&ASKS_AN_AMOUNT, Wanted::Amount),
        ]
        .into_iter()
        .find_map(|(cues, wanted)| cues.occur_in(asked).then_some(wanted))
        .or_else(|| self.unit().map(|_| Wanted::Amount))
    }

    /// Whether turning `from` into `asked` is part of the task, as it is where the question itself
    /// speaks in `from`, or asks "how many minutes are in an hour".
    pub fn asks_to_convert(self, from: Unit, asked: Unit) -> bool {
        let words =
            |text: &'a str| text.split(|c: char| !c.is_alphabetic()).filter(|it| !it.is_empty());
        let is_other =
            |word| Unit::named(word).is_some_and(|it| it != asked && it.base == asked.base);
        let mut later = words(self.asked()).skip_while(|word| Unit::named(word) != Some(asked));
        from != asked
            && from.base != Unit::ONE.base
            && (words(self.0).any(|word| Unit::named(word) == Some(from))
                || later.nth(1).is_some_and(|word| among(word, "are|is|in|make"))
                    && later.take(4).any(is_other))
    }

    /// The unit or scale of "how many minutes" and of "in USD millions".
    pub fn unit(self) -> Option<Unit> {
        let opening = |text: &str| {
            let is_ornament = |c: char| "()[],.?!:;$€£\"'*".contains(c);
            let words = text.split_whitespace().map(|word| word.trim_matches(is_ornament));
            let mut words =
                words.take(6).filter(|word| !word.is_empty() && !among(word, &BEFORE_A_UNIT));
            Unit::named(words.next()?).filter(|_| words.next() != Some("per"))
        };
        let text = layout::from(self.0, self.asked());
        let after_in = || {
            let words = text.split_whitespace().rev();
            let mut ins = words.filter(|word| among(word.trim_start_matches(['(', '[']), "in"));
            ins.find_map(|word| opening(layout::after(text, word)))
        };
        ASKS_A_COUNT.find_all(text).find_map(|cue| opening(&text[cue.end..])).or_else(after_in)
    }
}

/// Whether `text` has the number that is written as `digits`.
pub(crate) fn has_number(text: &str, digits: &str) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    text.match_indices(digits).any(|(at, _)| {
        let (before, after) = (&text[..at], &text[at + digits.len()..]);
        !before.strip_suffix(['.', ',']).unwrap_or(before).ends_with(is_digit)
            && !after.strip_prefix(['.', ',']).unwrap_or(after).starts_with(is_digit)
    })
}
