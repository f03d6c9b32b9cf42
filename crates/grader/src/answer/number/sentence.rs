//! Picks the number that one sentence asserts, from among those that only qualify it.

use super::Quantity;
use super::numeral::{Form, Numeral};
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
}

#[derive(Clone, Copy, PartialEq)]
enum Clause {
    Main,
    /// "to fill 3 tanks": ends at the next verb or subject.
    Phrase,
    /// "because 3 are left": ends at a comma.
    Subordinate,
}

/// The asserted number. `echoes` tells whether a numeral repeats the last result of the working.
pub(super) fn pick(tokens: &[Token<'_>], echoes: impl Fn(&Numeral) -> bool) -> Option<Pick> {
    let several = tokens.iter().filter(|token| token.numeral().is_some()).nth(1).is_some();
    let (mut clause, mut depth, mut conclusions, mut concluding) = (Clause::Main, 0_u32, 0, false);
    let mut best: Option<(i32, i32, usize)> = None;
    for (at, token) in tokens.iter().enumerate() {
        match &token.kind {
            Kind::Open => depth += 1,
            Kind::Close => depth = depth.saturating_sub(1),
            Kind::Comma | Kind::Break | Kind::Colon | Kind::Word(Word::But) => {
                clause = Clause::Main
            }
            Kind::Word(Word::So) => {
                (clause, conclusions, concluding) = (Clause::Main, conclusions + 1, true)
            }
            Kind::Word(Word::Round) if best.is_some() => {
                (clause, conclusions) = (Clause::Main, conclusions + 1)
            }
            Kind::Word(Word::Total) => concluding = true,
            // "Which is 100" sums up what came before it.
            Kind::Word(Word::If) if token.text == "which" && sums_up(tokens, at) => {
                clause = Clause::Main
            }
            Kind::Word(Word::If) => clause = Clause::Subordinate,
            Kind::Word(Word::To | Word::That | Word::Qualifier)
                if clause == Clause::Main
                    && tokens.get(at + 1).is_some_and(|next| next.is(Word::Other)) =>
            {
                clause = Clause::Phrase;
            }
            Kind::Equals | Kind::Word(Word::Is | Word::Pronoun) if clause == Clause::Phrase => {
                clause = Clause::Main
            }
            Kind::Number(numeral) if !is_excluded(tokens, at) => {
                let place = match clause {
                    _ if depth > 0 => -12,
                    Clause::Main => 0,
                    Clause::Phrase => -3,
                    Clause::Subordinate => -8,
                };
                let own = weight(tokens, at, numeral);
                let drawn = if own >= 0 && place == 0 { 7 * conclusions } else { 0 };
                let worked = match several {
                    true if is_input(tokens, at) => -8,
                    true if own < RESULT && echoes(numeral) => 4,
                    _ => 0,
                };
                let score = own + place + drawn + worked;
                if best.is_none_or(|(best, ..)| score >= best) {
                    best = Some((score, own, at));
                }
            }
            _ => {}
        }
    }
    let (_, own, at) = best?;
    let computed = previous(tokens, at).is_some_and(|(_, token)| token.kind == Kind::Equals);
    Some(Pick {
        reading: commit(tokens, at)?,
        bold: tokens[at].bold,
        computed,
        concluding,
        weak: own < 0,
    })
}

/// Whether the "which" at `at` leads straight to a number that ends the sentence, after no firmer one.
fn sums_up(tokens: &[Token<'_>], at: usize) -> bool {
    let is_asserted = |(at, token): (usize, &Token<'_>)| {
        token.numeral().is_some_and(|numeral| weight(tokens, at, numeral) > 0)
    };
    let leads_to_number = tokens.get(at + 1).is_some_and(|verb| verb.is(Word::Is));
    leads_to_number && tokens.len() <= at + 6 && !tokens[..at].iter().enumerate().any(is_asserted)
}

/// The token before `at`, less words such as "about".
fn previous<'t, 'a>(tokens: &'t [Token<'a>], at: usize) -> Option<(usize, &'t Token<'a>)> {
    tokens[..at].iter().enumerate().rev().take(6).find(|(_, token)| !token.is(Word::Filler))
}

fn word_before(tokens: &[Token<'_>], at: usize) -> Option<(usize, Word)> {
    match previous(tokens, at)? {
        (at, Token { kind: Kind::Word(word), .. }) => Some((at, *word)),
        _ => None,
    }
}

/// Whether an equals sign follows in the same clause, so that the number only goes into a calculation.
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

/// Whether the number is part of an expression.
pub(super) fn is_operand(tokens: &[Token<'_>], at: usize) -> bool {
    let kind = |at: Option<usize>| at.and_then(|at| tokens.get(at)).map(|token| &token.kind);
    let is_value =
        |at| matches!(kind(at), Some(Kind::Number(_) | Kind::Open | Kind::Close | Kind::Symbol));
    let left = match kind(at.checked_sub(1)) {
        Some(Kind::Operator) => at > 1,
        Some(Kind::Symbol) => true,
        Some(Kind::Open) => matches!(kind(at.checked_sub(2)), Some(Kind::Symbol | Kind::Operator)),
        Some(Kind::Hyphen) => is_value(at.checked_sub(2)),
        _ => false,
    };
    left || match kind(Some(at + 1)) {
        Some(Kind::Operator) => {
            is_value(Some(at + 2)) || kind(Some(at + 2)) == Some(&Kind::Word(Word::Preposition))
        }
        Some(Kind::Symbol) => true,
        Some(Kind::Hyphen) => is_value(Some(at + 2)),
        _ => false,
    }
}

/// Whether the number is surely not the answer: an operand, a label, or one that is denied.
fn is_excluded(tokens: &[Token<'_>], at: usize) -> bool {
    let denied = match word_before(tokens, at) {
        Some((_, Word::Not)) => true,
        Some((label, Word::Label)) => {
            label + 1 == at
                && !tokens[at].money
                && tokens[label].text.starts_with(char::is_uppercase)
        }
        Some((at, Word::Of | Word::Qualifier)) => {
            matches!(word_before(tokens, at), Some((_, Word::Instead)))
        }
        Some((at, Word::Is)) => matches!(word_before(tokens, at), Some((_, Word::Not))),
        _ => false,
    };
    let next = |ahead: usize| tokens.get(at + ahead);
    let rejected = next(1).is_some_and(|token| token.is(Word::Is))
        && next(2).is_some_and(|token| token.is(Word::Not) || among(token.text, "wrong|incorrect"));
    let margin =
        at > 1 && tokens[at - 1].kind == Kind::PlusMinus && tokens[at - 2].numeral().is_some();
    let footnote = at > 1
        && tokens[at - 1].text == "["
        && next(1).is_some_and(|token| token.text == "]")
        && !matches!(tokens[at - 2].kind, Kind::Colon | Kind::Equals | Kind::Word(Word::Is));
    let precision = next(1).is_some_and(|token| token.is(Word::Precision));
    denied
        || rejected
        || margin
        || footnote
        || precision
        || is_operand(tokens, at) && range_partner(tokens, at).is_none()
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
        Some(Kind::Word(Word::Qualifier)) => -3,
        Some(Kind::Word(Word::The | Word::Of | Word::From | Word::Month | Word::Label)) => -4,
        _ => 0,
    };
    let trail = match tokens.get(at + 1).map(|token| &token.kind) {
        Some(Kind::Hyphen | Kind::Word(Word::Month)) => -4,
        Some(Kind::Word(Word::Total)) => 2,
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
    let is_name = before.is_some_and(|(at, token)| {
        at > 0 && token.is(Word::Other) && token.text.starts_with(char::is_uppercase)
    });
    lead + trail + form + if tokens[at].bold { 9 } else { 0 }
        - i32::from(is_name && !tokens[at].money)
}

/// The other end of a range such as "15-16", which rises, unlike most subtractions.
fn range_partner(tokens: &[Token<'_>], at: usize) -> Option<usize> {
    let is_range = |low: usize| match tokens.get(low..low + 3) {
        Some([a, dash, b]) if dash.kind == Kind::Hyphen => {
            let rises = a
                .numeral()
                .zip(b.numeral())
                .is_some_and(|(a, b)| a.value.as_ref().ok() < b.value.as_ref().ok());
            rises && !tokens[low..].iter().take(12).any(|token| token.kind == Kind::Equals)
        }
        _ => false,
    };
    if is_range(at) { Some(at + 2) } else { at.checked_sub(2).filter(|low| is_range(*low)) }
}

/// How two neighbouring numbers are related.
#[derive(PartialEq)]
enum Link {
    /// Either might be the answer.
    Rival,
    /// The same quantity in another form or unit.
    Restated,
}

fn link(tokens: &[Token<'_>], first: usize, second: usize) -> Option<Link> {
    let gap = &tokens[first + 1..second];
    let has = |word| gap.iter().any(|token| token.is(word));
    let unit = |at: usize| {
        tokens.get(at + 1).filter(|token| token.is(Word::Other)).map(|token| token.text)
    };
    let is_glue = |token: &&Token<'_>| {
        matches!(
            token.kind,
            Kind::Comma
                | Kind::Open
                | Kind::Close
                | Kind::Equals
                | Kind::Word(Word::Filler | Word::Maybe | Word::Or)
        )
    };
    let words = gap.iter().filter(|token| !is_glue(token)).count();
    let only = |word| words == usize::from(unit(first).is_some()) + 1 && has(word);
    let opener = word_before(tokens, first).map(|(_, word)| word);
    if only(Word::And) && opener == Some(Word::Between)
        || gap.len() == 1 && has(Word::To) && opener != Some(Word::From)
    {
        return Some(Link::Rival);
    }
    if words > 2
        || is_operand(tokens, first)
        || is_operand(tokens, second)
        || gap.iter().any(|t| !is_glue(&t) && !t.is(Word::Other))
    {
        return None;
    }
    let (a, b) = (Quantity::of(tokens[first].numeral()?), Quantity::of(tokens[second].numeral()?));
    let converts = unit(second).is_some()
        && unit(first) != unit(second)
        && (unit(first).is_some() || tokens[first].money)
        || tokens[second].money && !tokens[first].money && unit(first).is_some();
    let offered = has(Word::Or) || has(Word::Maybe);
    match a.restates(&b) {
        true => (words == 0 || offered).then_some(Link::Restated),
        false if has(Word::Or) && converts && !has(Word::Maybe) && opener != Some(Word::Maybe) => {
            Some(Link::Restated)
        }
        false => offered.then_some(Link::Rival),
    }
}

/// The reading of the number at `at`: a hedge if it has a rival, and otherwise the number with its restatements.
pub(super) fn commit(tokens: &[Token<'_>], at: usize) -> Option<Reading<Quantity>> {
    let mut quantity = Quantity::of(tokens[at].numeral()?);
    let is_number = |at: &usize| tokens[*at].numeral().is_some();
    let unsigned = at > 0 && tokens[at - 1].kind == Kind::PlusMinus;
    if unsigned || range_partner(tokens, at).is_some() {
        return Some(Reading::Hedge);
    }
    let earlier = (at.saturating_sub(7)..at).rfind(is_number);
    let later = (at + 1..tokens.len().min(at + 8)).find(is_number);
    for other in earlier.into_iter().chain(later) {
        match link(tokens, at.min(other), at.max(other)) {
            Some(Link::Rival) => return Some(Reading::Hedge),
            Some(Link::Restated) => quantity.absorb(Quantity::of(tokens[other].numeral()?)),
            None => {}
        }
    }
    Some(Reading::Answer(quantity))
}
