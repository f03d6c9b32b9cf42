//! What a number's neighbours, and the question, say for and against it.

use super::Numbers;
use super::context::{is_year, previous, word_before};
use super::numeral::{Form, Numeral};
use super::tokens::{Kind, Token};
use super::words::Word;
use crate::question::{Wanted, has_number};
use crate::weigh::{Feature, Features};

pub(super) fn from_neighbours(tokens: &[Token<'_>], at: usize, numeral: &Numeral) -> Features {
    let (token, is_last) = (&tokens[at], at + 1 == tokens.len());
    let before = previous(tokens, at);
    let further = before.and_then(|(at, _)| word_before(tokens, at)).map(|(_, word)| word);
    let lead = before.and_then(|(_, before)| match before.kind {
        Kind::Equals => Some(Feature::Result),
        Kind::Word(Word::Of) if further == Some(Word::Total) => Some(Feature::TotalOf),
        Kind::Word(Word::Of) if further == Some(Word::Other) => {
            is_year(token).then_some(Feature::AfterPreposition)
        }
        Kind::Word(Word::To) if matches!(further, Some(Word::Round | Word::Is)) => {
            Some(Feature::Asserted)
        }
        Kind::Word(Word::Is | Word::Total) | Kind::Colon => Some(Feature::Asserted),
        Kind::Word(Word::Preposition | Word::To) => Some(Feature::AfterPreposition),
        Kind::Word(Word::Qualifier) if is_year(token) => Some(Feature::AfterPreposition),
        Kind::Word(Word::Qualifier) => Some(Feature::Qualifying),
        Kind::Word(Word::Other) if further == Some(Word::The) && is_last && !token.money => {
            Some(Feature::Numbering)
        }
        Kind::Word(Word::The | Word::Of | Word::From | Word::Month | Word::Label) => {
            Some(Feature::Known)
        }
        _ => None,
    });
    let trail = tokens.get(at + 1).and_then(|next| match next.kind {
        Kind::Hyphen | Kind::Word(Word::Month) => Some(Feature::PartOfCompound),
        Kind::Word(Word::Total) => Some(Feature::BeforeTotal),
        Kind::Word(Word::Is) if at == 0 => Some(Feature::Subject),
        Kind::Break if at == 0 => Some(Feature::SetOff),
        // "100 of them" is a part, and "100 of the 1,000" too: the whole is what qualifies.
        Kind::Word(Word::Of) => Some(Feature::Share),
        _ => None,
    });
    let form = match numeral.form {
        Form::Ordinal => Some(Feature::Ordinal),
        Form::Spelled if token.text.eq_ignore_ascii_case("one") && !is_last => {
            Some(Feature::LoneOne)
        }
        Form::Spelled => Some(Feature::Spelled),
        _ => None,
    };
    let is_name = before.is_some_and(|(_, before)| {
        before.is(Word::Other) && before.text.starts_with(char::is_uppercase)
    });
    Features::default()
        .with(lead)
        .with(trail)
        .with(form)
        .with_if(token.bold, Feature::Bold)
        .with_if(is_name && !token.money && !is_last, Feature::PartOfName)
}

/// Adds what the question says to the features that the number has from its neighbours. The
/// kind of thing makes no difference to the only number of a conclusion.
pub(super) fn with_question(
    near: Features,
    reader: &Numbers<'_>,
    tokens: &[Token<'_>],
    at: usize,
    needs_kind: bool,
) -> Features {
    if reader.question.0.is_empty() {
        return near;
    }
    let (token, asked) = (&tokens[at], reader.asked());
    let is_asserted = near.weight() > 2;
    let is_date = is_year(token) && token.text >= "1800" && !is_asserted;
    if !is_asserted && has_number(asked, token.text) {
        return near
            .with(Feature::Repeated)
            .with_if(is_date && reader.wanted().is_some(), Feature::UnaskedYear);
    }
    if !needs_kind && !is_date {
        return near;
    }
    let wanted = reader.wanted();
    let fits = match wanted {
        Some(Wanted::Year) => is_year(token),
        Some(Wanted::Percentage) => token.numeral().is_some_and(|it| it.form == Form::Percent),
        Some(Wanted::Count(things)) => {
            let names = |word: &Token<'_>| {
                things
                    .split([' ', '?', ','])
                    .take(3)
                    .any(|thing| thing.eq_ignore_ascii_case(word.text))
            };
            let words = tokens[at + 1..].iter().take(2);
            words.take_while(|word| word.is(Word::Other)).any(names)
        }
        Some(Wanted::Amount) | None => false,
    };
    near.with_if(fits && (near.weight() > -3 || is_year(token)), Feature::OfTheKindAsked)
        .with_if(is_date && !fits && wanted.is_some(), Feature::UnaskedYear)
}
