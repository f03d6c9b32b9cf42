//! The part that a number plays in its sentence: a given, a label, a count or a sum of the others.

use super::context::{is_operand, is_year, word_before};
use super::neighbours::range_partner;
use super::numeral::Form;
use super::tokens::{Kind, Token};
use super::words::Word;
use crate::cues::among;
use crate::exact::Exact;

pub(super) fn is_given(tokens: &[Token<'_>], at: usize) -> bool {
    let is_known =
        at > 0 && (tokens[at - 1].is(Word::Label) || among(tokens[at - 1].text, "the|these|those"));
    let is_ordinal = tokens[at].numeral().is_some_and(|numeral| numeral.form == Form::Ordinal);
    is_known
        && at + 1 < tokens.len()
        && !is_ordinal
        && !is_year(&tokens[at])
        && !among(tokens[at - 1].text, "page")
}

/// Whether the numbers after this one are a list of that many: "3 primes: 11, 13 and 17".
pub(super) fn is_count_of_the_rest(tokens: &[Token<'_>], at: usize) -> bool {
    let rest = &tokens[at + 1..];
    let Some(start) = rest.iter().position(|token| token.numeral().is_some()) else { return false };
    let is_in_list = |token: &Token<'_>| {
        matches!(token.kind, Kind::Number(_) | Kind::Comma | Kind::Word(Word::And) | Kind::Close)
    };
    let names_value = |at: usize| {
        rest[at..].iter().take(2).any(|token| token.kind == Kind::Equals)
            && rest[at].text.len() == 1
    };
    let count = rest.iter().filter(|token| token.numeral().is_some()).count();
    let is_joined = |at: usize| {
        rest[at].numeral().is_none() || at + 1 == rest.len() || is_in_list(&rest[at + 1])
    };
    count > 1
        && rest[0].is(Word::Other)
        && tokens[at].numeral().is_some_and(|numeral| numeral.value == Ok((count as i64).into()))
        && (start..rest.len()).all(|at| (is_in_list(&rest[at]) || names_value(at)) && is_joined(at))
}

/// Whether the number is only what one starts with or what held "at first", and another follows.
fn is_superseded(tokens: &[Token<'_>], at: usize) -> bool {
    if at > 1 && tokens[at - 1].text == "with" && among(tokens[at - 2].text, "start|begin") {
        return tokens[at + 1..].iter().take(20).any(|token| token.numeral().is_some());
    }
    let Some(but) = tokens[at..].iter().take(12).position(|token| token.is(Word::But)) else {
        return false;
    };
    let (earlier, later) = tokens.split_at(at + but);
    let was_first = |pair: &[Token<'_>]| {
        among(pair[0].text, "at") && among(pair[1].text, "first")
            || pair.iter().any(|token| among(token.text, "initially|originally"))
    };
    earlier.windows(2).rev().take(20).any(was_first)
        && later.iter().take(20).any(|token| token.numeral().is_some())
}

/// Whether the number is in a list of labels, such as "rules 3 and 4".
fn is_listed_label(tokens: &[Token<'_>], at: usize) -> bool {
    let is_in_list = |token: &&Token<'_>| {
        matches!(token.kind, Kind::Number(_) | Kind::Comma | Kind::Word(Word::And))
    };
    let listed = tokens[..at].iter().rev().take(8).take_while(is_in_list).count();
    let label = at.checked_sub(listed + 1).map(|label| &tokens[label]);
    label.is_some_and(|label| {
        label.is(Word::Label)
            && label.text.ends_with('s')
            && tokens[at - listed].numeral().is_some()
    })
}

/// Whether the numbers after this one break it down, as in "35 flowers: 10 yellow and 25 red".
pub(super) fn is_sum_of_the_rest(tokens: &[Token<'_>], at: usize) -> bool {
    let mut values = tokens[at..]
        .iter()
        .filter_map(|token| token.numeral()?.value.as_ref().ok().filter(|value| value.bits() < 64));
    let mut gap = tokens[at + 1..].iter().take_while(|token| token.numeral().is_none());
    let announces =
        gap.any(|token| matches!(token.kind, Kind::Colon | Kind::Break | Kind::Word(Word::Total)));
    let whole = values.next().filter(|_| announces);
    let parts = values
        .try_fold((Exact::ZERO, 0), |(sum, count), part| Some((sum.plus(part).ok()?, count + 1)));
    parts.is_some_and(|(sum, count)| count > 1 && whole == Some(&sum))
}

/// Whether the number is surely not the answer: an operand, a label, or one that is denied.
pub(super) fn is_excluded(tokens: &[Token<'_>], at: usize) -> bool {
    let denied = match word_before(tokens, at) {
        Some((_, Word::Not)) => true,
        Some((label, Word::Label)) => {
            label + 1 == at
                && !tokens[at].money
                && tokens[label].text.starts_with(char::is_uppercase)
        }
        Some((than, Word::Qualifier))
            if than > 0 && among(tokens[than - 1].text, "less|more|greater|fewer") =>
        {
            !tokens[..than].iter().any(|token| token.numeral().is_some()) && at + 2 >= tokens.len()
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
    let after_article = at > 1
        && (among(tokens[at - 1].text, "no|the|this|which")
            || among(tokens[at - 2].text, "a|an|the") && tokens[at - 1].is(Word::Other));
    let is_pronoun = tokens[at].text.eq_ignore_ascii_case("one")
        && (after_article || at == 1 && among(tokens[0].text, "no"));
    denied
        || is_pronoun
        || is_listed_label(tokens, at)
        || is_superseded(tokens, at)
        || rejected
        || margin
        || footnote
        || precision
        || is_operand(tokens, at) && range_partner(tokens, at).is_none()
}
