//! Picks the number that one sentence asserts, from among those that only qualify it.

use super::Quantity;
use super::context::{is_year, previous, word_before};
use super::neighbours::reading_at;
use super::numeral::{Form, Numeral};
use super::roles::{is_count_of_the_rest, is_excluded, is_given, is_sum_of_the_rest};
use super::tokens::{Kind, Token};
use super::words::Word;
use crate::answer::Reading;
use crate::cues::among;

/// The weight of a number after an equals sign.
const RESULT: i32 = 6;

/// The number that a sentence asserts, and how firmly.
pub(super) struct Pick {
    pub reading: Reading<Quantity>,
    pub bold: bool,
    /// It is the result of a calculation.
    pub computed: bool,
    /// The sentence has a word such as "so" or "total".
    pub concluding: bool,
    /// It is the best there is, but looks like a qualifier.
    pub weak: bool,
    /// It is spoken of as already known: "the 8 boxes", "problem 5".
    pub given: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Clause {
    #[default]
    Main,
    /// "to fill 3 tanks": ends at the next verb or subject.
    Phrase,
    /// "because 3 are left": ends at a comma.
    Subordinate,
}

/// Where in a sentence the reader is.
#[derive(Default)]
struct Place {
    clause: Clause,
    brackets: u32,
    /// How many times a word such as "so" has drawn a conclusion.
    conclusions: i32,
    concluding: bool,
}

impl Place {
    fn pass(&mut self, tokens: &[Token<'_>], at: usize, has_number: bool) {
        match tokens[at].kind {
            Kind::Open => self.brackets += 1,
            Kind::Close => self.brackets = self.brackets.saturating_sub(1),
            Kind::Comma | Kind::Break | Kind::Colon | Kind::Word(Word::But) => {
                self.clause = Clause::Main
            }
            // "After giving" draws no conclusion, unlike ", giving".
            Kind::Word(Word::So)
                if at > 0
                    && tokens[at].text.ends_with("ing")
                    && matches!(
                        tokens[at - 1].kind,
                        Kind::Word(Word::Qualifier | Word::Preposition)
                    ) =>
            {
                self.clause = Clause::Phrase
            }
            Kind::Word(Word::So) => self.conclude(),
            Kind::Word(Word::That | Word::Pronoun) if has_number && carries_on(tokens, at) => {
                self.conclude()
            }
            Kind::Word(Word::Round) if has_number => self.conclude(),
            Kind::Word(Word::Total | Word::Round) => self.concluding = true,
            Kind::Word(Word::If) if tokens[at].text == "which" && sums_up(tokens, at) => {
                self.clause = Clause::Main
            }
            Kind::Word(Word::If) => self.clause = Clause::Subordinate,
            Kind::Word(Word::To | Word::That | Word::Qualifier)
                if self.clause == Clause::Main
                    && tokens.get(at + 1).is_some_and(|next| next.is(Word::Other)) =>
            {
                self.clause = Clause::Phrase;
            }
            Kind::Equals | Kind::Word(Word::Is | Word::Pronoun)
                if self.clause == Clause::Phrase =>
            {
                self.clause = Clause::Main
            }
            _ => {}
        }
    }

    fn conclude(&mut self) {
        (self.clause, self.conclusions, self.concluding) =
            (Clause::Main, self.conclusions + 1, true);
    }

    /// What the place adds to a number whose neighbours give it the weight `own`.
    fn weight(&self, own: i32) -> i32 {
        match self.clause {
            _ if self.brackets > 0 => -12,
            Clause::Main if own >= 0 => 7 * self.conclusions,
            Clause::Main => 0,
            Clause::Phrase => -3,
            Clause::Subordinate => -8,
        }
    }
}

/// The asserted number. `echoes` tells whether a numeral repeats the last result of the working.
pub(super) fn pick(tokens: &[Token<'_>], echoes: impl Fn(&Numeral) -> bool) -> Option<Pick> {
    let count = tokens.iter().filter(|token| token.numeral().is_some()).count();
    let calculates = tokens.iter().any(|token| token.kind == Kind::Equals);
    let mut place = Place::default();
    let mut best: Option<(i32, i32, usize)> = None;
    for (at, token) in tokens.iter().enumerate() {
        let Some(numeral) = token.numeral() else {
            place.pass(tokens, at, best.is_some());
            continue;
        };
        if is_excluded(tokens, at) {
            continue;
        }
        let own = weight(tokens, at, numeral);
        let role = match count {
            1 => 0,
            3..=12 if is_count_of_the_rest(tokens, at) => RESULT + 2,
            _ if is_input(tokens, at) => -8,
            _ if own >= RESULT => 0,
            3..=8 if is_sum_of_the_rest(tokens, at) => 5,
            _ if !calculates && echoes(numeral) => 4,
            _ => -i32::from(best.is_some_and(|(.., first)| is_addition(tokens, first, at))),
        };
        let score = own + place.weight(own) + role;
        if best.is_none_or(|(best, ..)| score >= best) {
            best = Some((score, own, at));
        }
    }
    let (_, own, at) = best?;
    let computed = previous(tokens, at).is_some_and(|(_, token)| token.kind == Kind::Equals);
    Some(Pick {
        reading: reading_at(tokens, at)?,
        bold: tokens[at].bold,
        computed,
        concluding: place.concluding,
        weak: own < 0,
        given: own < 0 && is_given(tokens, at),
    })
}

/// Whether the number at `at` only adds to the one at `first`: "366 days, one more than usual",
/// "boils at 100 °C at 1 atm".
fn is_addition(tokens: &[Token<'_>], first: usize, at: usize) -> bool {
    let goes_on =
        first > 2 && matches!(word_before(tokens, at), Some((_, Word::Preposition | Word::To)));
    let has_verb =
        || {
            tokens[first..at].iter().rev().take(12).any(|token| {
                matches!(token.kind, Kind::Word(Word::Is | Word::Pronoun | Word::Total))
            })
        };
    tokens[at - 1].kind == Kind::Comma || goes_on && !has_verb()
}

/// Whether the "that" or "it" at `at` takes a calculation one step further, as in "= 48, and with
/// tax that is 52".
fn carries_on(tokens: &[Token<'_>], at: usize) -> bool {
    let (earlier, later) = tokens.split_at(at);
    let mut clause = earlier.iter().rev().take(8).take_while(|token| token.numeral().is_none());
    among(later[0].text, "that|it")
        && later.get(1).is_some_and(|verb| verb.is(Word::Is))
        && clause.any(|token| among(token.text, "and|then"))
        && earlier.iter().rev().take(12).any(|token| token.kind == Kind::Equals)
        && !later.iter().take(12).any(|token| token.text == "than")
}

/// Whether the "which" at `at` leads to the sentence's result, with no firmer number before it.
fn sums_up(tokens: &[Token<'_>], at: usize) -> bool {
    let is_asserted = |(at, token): (usize, &Token<'_>)| {
        token.numeral().is_some_and(|numeral| weight(tokens, at, numeral) > 0)
    };
    let has_verb = tokens.get(at + 1).is_some_and(|verb| verb.is(Word::Is));
    let calculates = tokens[at..].iter().take(24).any(|token| token.kind == Kind::Equals);
    let mut earlier = tokens[..at].iter().enumerate().rev().take(40);
    has_verb && (tokens.len() <= at + 6 || calculates) && !earlier.any(is_asserted)
}

/// Whether an equals sign follows in the same clause, so that the number only goes into a
/// calculation.
fn is_input(tokens: &[Token<'_>], at: usize) -> bool {
    let ends_clause = |token: &&Token<'_>| {
        matches!(
            token.kind,
            Kind::Comma | Kind::Break | Kind::Colon | Kind::Open | Kind::Word(Word::If | Word::So)
        )
    };
    tokens[at..]
        .iter()
        .take(24)
        .take_while(|token| !ends_clause(token))
        .any(|token| token.kind == Kind::Equals)
}

/// How much the words next to a number make it look like the answer.
fn weight(tokens: &[Token<'_>], at: usize, numeral: &Numeral) -> i32 {
    let before = previous(tokens, at);
    let further = before.and_then(|(at, _)| word_before(tokens, at)).map(|(_, word)| word);
    let lead = match before.map(|(_, token)| &token.kind) {
        Some(Kind::Equals) => RESULT,
        Some(Kind::Word(Word::Of)) if further == Some(Word::Total) => 5,
        Some(Kind::Word(Word::Of)) if further == Some(Word::Other) => 0,
        Some(Kind::Word(Word::To)) if matches!(further, Some(Word::Round | Word::Is)) => 3,
        Some(Kind::Word(Word::Is | Word::Total) | Kind::Colon) => 3,
        Some(Kind::Word(Word::Preposition | Word::To)) => -1,
        Some(Kind::Word(Word::Qualifier)) if is_year(&tokens[at]) => -1,
        Some(Kind::Word(Word::Qualifier)) => -3,
        Some(Kind::Word(Word::Other))
            if further == Some(Word::The) && at + 1 == tokens.len() && !tokens[at].money =>
        {
            -2
        }
        Some(Kind::Word(Word::The | Word::Of | Word::From | Word::Month | Word::Label)) => -4,
        _ => 0,
    };
    let trail = match tokens.get(at + 1).map(|token| &token.kind) {
        Some(Kind::Hyphen | Kind::Word(Word::Month)) => -4,
        Some(Kind::Word(Word::Total)) => 2,
        Some(Kind::Word(Word::Is)) if at == 0 => 2,
        Some(Kind::Break) if at == 0 => 5,
        // "100 of them" is a part, and "100 of the 1,000" too: the whole is what qualifies.
        Some(Kind::Word(Word::Of)) => 1,
        _ => 0,
    };
    let form = match numeral.form {
        Form::Ordinal => -3,
        Form::Spelled if tokens[at].text.eq_ignore_ascii_case("one") && at + 1 < tokens.len() => -5,
        Form::Spelled => -1,
        _ => 0,
    };
    let is_name = before.is_some_and(|(_, token)| {
        token.is(Word::Other) && token.text.starts_with(char::is_uppercase)
    });
    lead + trail + form + if tokens[at].bold { 9 } else { 0 }
        - 3 * i32::from(is_name && !tokens[at].money && at + 1 < tokens.len())
}
