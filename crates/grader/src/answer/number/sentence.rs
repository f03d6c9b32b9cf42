//! Picks the number that one sentence asserts, from among those that only qualify it.

use super::context::{previous, word_before};
use super::neighbours::reading_at;
use super::numeral::Numeral;
use super::roles::{is_count_of_the_rest, is_excluded, is_given, is_sum_of_the_rest};
use super::tokens::{Kind, Token};
use super::words::Word;
use super::{Numbers, Quantity, features};
use crate::answer::Reading;
use crate::cues::among;
use crate::weigh::{Feature, Features};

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
    /// It is the kind of thing that the question asks for.
    pub fits: bool,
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
    conclusions: usize,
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

    /// What the place adds to the features that a number has from its neighbours.
    fn add_to(&self, own: Features) -> Features {
        let conclusions = [Feature::Concluded, Feature::ConcludedAgain, Feature::ConcludedLast];
        match self.clause {
            _ if self.brackets > 0 => own.with(Feature::Bracketed),
            Clause::Main if own.weight() >= 0 => {
                conclusions.into_iter().take(self.conclusions).fold(own, Features::with)
            }
            Clause::Main => own,
            Clause::Phrase => own.with(Feature::InPhrase),
            Clause::Subordinate => own.with(Feature::InSubordinateClause),
        }
    }
}

/// The asserted number. `echoes` tells whether a numeral repeats the last result of the working.
pub(super) fn pick(
    reader: &Numbers<'_>,
    sentence: &str,
    tokens: &[Token<'_>],
    echoes: impl Fn(&Numeral) -> bool,
) -> Option<Pick> {
    let count = tokens.iter().filter(|token| token.numeral().is_some()).count();
    let calculates = tokens.iter().any(|token| token.kind == Kind::Equals);
    let mut place = Place::default();
    let mut best: Option<(i32, Features, usize)> = None;
    for (at, token) in tokens.iter().enumerate() {
        let Some(numeral) = token.numeral() else {
            place.pass(tokens, at, best.is_some());
            continue;
        };
        if is_excluded(tokens, at) {
            continue;
        }
        let near = features::from_neighbours(tokens, at, numeral);
        let own = features::with_question(near, reader, tokens, at, count > 1 || !place.concluding);
        let role = match count {
            1 => None,
            3..=12 if is_count_of_the_rest(tokens, at) => Some(Feature::CountOfTheRest),
            _ if is_input(tokens, at) => Some(Feature::Input),
            _ if near.weight() >= Features::default().with(Feature::Result).weight() => None,
            3..=8 if is_sum_of_the_rest(tokens, at) => Some(Feature::SumOfTheRest),
            _ if !calculates && echoes(numeral) => Some(Feature::EchoesResult),
            _ if best.is_some_and(|(.., first)| is_of_another(reader, tokens, first, at)) => {
                Some(Feature::OfAnother)
            }
            _ => best
                .filter(|(.., first)| is_addition(tokens, *first, at))
                .map(|_| Feature::Addition),
        };
        let all = place.add_to(own).with(role);
        reader.trace.candidate(token.text, sentence, all);
        // Of two that weigh the same the later wins, unless the first is already what was asked for.
        let ahead = |(best, own, _): (i32, Features, usize)| {
            all.weight() >= best + i32::from(own.has(Feature::OfTheKindAsked) && !calculates)
        };
        if best.is_none_or(ahead) {
            best = Some((all.weight(), own, at));
        }
    }
    let (_, own, at) = best?;
    let computed = previous(tokens, at).is_some_and(|(_, token)| token.kind == Kind::Equals);
    Some(Pick {
        reading: reading_at(tokens, at)?,
        bold: tokens[at].bold,
        computed,
        concluding: place.concluding,
        fits: own.has(Feature::OfTheKindAsked),
        weak: own.weight() < 0,
        given: own.weight() < 0 && is_given(tokens, at),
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

/// "Ann is 12 and Tom is 24", when the question asks about Ann alone.
fn is_of_another(reader: &Numbers<'_>, tokens: &[Token<'_>], first: usize, at: usize) -> bool {
    let is_asked_about = |at| {
        let (verb, _) = word_before(tokens, at).filter(|(_, word)| *word == Word::Is)?;
        let subject = tokens[..verb].last().filter(|token| token.is(Word::Other))?;
        let mut words = reader.asked().split(|c: char| !c.is_alphabetic());
        Some(words.any(|word| word.eq_ignore_ascii_case(subject.text)))
    };
    is_asked_about(at) == Some(false) && is_asked_about(first) == Some(true)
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
        token
            .numeral()
            .is_some_and(|numeral| features::from_neighbours(tokens, at, numeral).weight() > 0)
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
