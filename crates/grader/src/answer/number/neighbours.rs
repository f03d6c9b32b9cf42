//! What a number's neighbours make of it: a hedge, a range, a list, or the same quantity said
//! again.

use super::Quantity;
use super::context::{is_operand, word_before};
use super::numeral::Form;
use super::tokens::{Kind, Token};
use super::words::Word;
use crate::answer::Reading;
use crate::cues::among;
use crate::lexicon::{CURRENCIES, FALLS};
use crate::question::Unit;

/// The other end of a range such as "15-16", which rises, unlike most subtractions.
pub(super) fn range_partner(tokens: &[Token<'_>], at: usize) -> Option<usize> {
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
        let next = tokens[at + 1..].iter().take(2).find(|token| !among(token.text, "a|an|per"));
        next.filter(|token| token.is(Word::Other)).map(|token| token.text)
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
    let is_glue = |token: &&Token<'_>| {
        is_glue(token) || has(Word::Or) && among(token.text, "it|might|could|may|be")
    };
    let words = gap.iter().filter(|token| !is_glue(token)).count();
    let only = |word| words == usize::from(unit(first).is_some()) + 1 && has(word);
    let opener = word_before(tokens, first).map(|(_, word)| word);
    let is_tentative = |at: usize| {
        at > 1 && tokens[at - 1].text == "be" && among(tokens[at - 2].text, "might|could|may")
    };
    let is_vague = first > 1 && among(tokens[first - 2].text, "anywhere|somewhere|anything");
    let after_both = first > 0 && among(tokens[first - 1].text, "both");
    if only(Word::And) && (opener == Some(Word::Between) || after_both)
        || is_tentative(first) && is_tentative(second)
        || gap.len() == 1 && has(Word::To) && (opener != Some(Word::From) || is_vague)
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

/// Whether the number at `at` is the first of a list such as "3, 4 and 5".
fn starts_list(tokens: &[Token<'_>], at: usize) -> bool {
    let is_joint =
        |token: &&Token<'_>| matches!(token.kind, Kind::Comma | Kind::Word(Word::And | Word::Or));
    let next = at + 1 + tokens[at + 1..].iter().take_while(is_joint).count();
    let differs = |numeral| {
        tokens[at].numeral().is_some_and(|own| !Quantity::of(own).restates(&Quantity::of(numeral)))
    };
    next > at + 1
        && tokens.get(next).and_then(Token::numeral).is_some_and(differs)
        && tokens.get(next + 1).is_none_or(|token| is_joint(&token) || token.kind == Kind::Close)
}

/// Whether the sentence gives another value for another case: "14 if the ends count, 12 if not".
fn is_one_of_two_cases(tokens: &[Token<'_>], at: usize) -> bool {
    let is_condition = |token: &Token<'_>| token.is(Word::If) && among(token.text, "if|otherwise");
    if tokens.iter().filter(|token| is_condition(token)).count() < 2
        || tokens.iter().any(|token| token.kind == Kind::Equals)
    {
        return false;
    }
    let before_condition = |at: usize| tokens[at + 1..].iter().take(2).any(is_condition);
    let after_verb = |at: usize| {
        word_before(tokens, at).is_some_and(|(verb, word)| {
            word == Word::Is && verb > 0 && among(tokens[verb - 1].text, "answer|it|result|total")
                || tokens[verb].text == "it's"
                || tokens[verb].text == "otherwise"
        })
    };
    let is_outcome = |at: usize| before_condition(at) || after_verb(at);
    let differs = |other: usize| {
        tokens[other].numeral().is_some_and(|numeral| Some(numeral) != tokens[at].numeral())
    };
    is_outcome(at) && (0..tokens.len()).any(|other| differs(other) && is_outcome(other))
}

/// "2 hours and 30 minutes" as 2.5, or 150.
fn duration(tokens: &[Token<'_>], first: usize, second: usize) -> Option<Quantity> {
    let count = |at: usize, units| {
        tokens[at]
            .numeral()?
            .value
            .as_ref()
            .ok()
            .filter(|_| tokens.get(at + 1).is_some_and(|unit| among(unit.text, units)))
    };
    let joined = second == first + 2 || second == first + 3 && tokens[first + 2].is(Word::And);
    let (hours, minutes) = (
        count(first, "hours|hour|h|hr|hrs").filter(|_| joined)?,
        count(second, "minutes|minute|min|mins")?,
    );
    let minutes = hours.times(&60.into()).and_then(|whole| whole.plus(minutes)).ok()?;
    let hours = Quantity::new(minutes.over(&60.into()), Form::Plain);
    Some(Quantity { restated: vec![minutes], ..hours })
}

/// The reading of the number at `at`: a hedge if it has a rival, and otherwise the number with its
/// restatements.
pub(super) fn reading_at(tokens: &[Token<'_>], at: usize) -> Option<Reading<Quantity>> {
    let mut quantity = Quantity::of(tokens[at].numeral()?);
    let is_rate = tokens.get(at + 2).is_some_and(|token| token.text == "per");
    let next = tokens.get(at + 1).filter(|_| !tokens[at].money && !is_rate);
    // "$150,000" and "0.15 million" say their scale. A bare 150000 is taken to be in the one asked for.
    let has_scale = tokens[at].money
        || tokens[at].text.ends_with(char::is_alphabetic)
        || next.is_some_and(|word| {
            among(word.text, "dollars|euros|pounds") || among(word.text, &CURRENCIES)
        });
    quantity.unit = next.and_then(|word| Unit::named(word.text)).or(has_scale.then_some(Unit::ONE));
    let lead = word_before(tokens, at).map(|(lead, _)| &tokens[lead.saturating_sub(1)..=lead]);
    quantity.is_a_fall = lead.is_some_and(|words| {
        let is_size = among(words[words.len() - 1].text, "of|by");
        words.iter().skip(usize::from(!is_size)).any(|word| among(word.text, &FALLS))
    });
    let is_number = |at: &usize| tokens[*at].numeral().is_some();
    let unsigned = at > 0 && tokens[at - 1].kind == Kind::PlusMinus;
    if unsigned
        || starts_list(tokens, at)
        || is_one_of_two_cases(tokens, at)
        || range_partner(tokens, at).is_some()
    {
        return Some(Reading::Hedge);
    }
    let earlier = (at.saturating_sub(7)..at).rfind(is_number);
    let later = (at + 1..tokens.len().min(at + 8)).find(is_number);
    for other in earlier.into_iter().chain(later) {
        if let Some(duration) = duration(tokens, at.min(other), at.max(other)) {
            return Some(Reading::Answer(duration));
        }
        match link(tokens, at.min(other), at.max(other)) {
            Some(Link::Rival) => return Some(Reading::Hedge),
            Some(Link::Restated) => quantity.absorb(Quantity::of(tokens[other].numeral()?)),
            None => {}
        }
    }
    Some(Reading::Answer(quantity))
}
