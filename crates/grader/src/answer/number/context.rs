//! What stands next to a number.

use super::tokens::{Kind, Token};
use super::words::Word;

/// The token before `at`, less words such as "about".
pub(super) fn previous<'t, 'a>(
    tokens: &'t [Token<'a>],
    at: usize,
) -> Option<(usize, &'t Token<'a>)> {
    tokens[..at].iter().enumerate().rev().take(6).find(|(_, token)| !token.is(Word::Filler))
}

pub(super) fn word_before(tokens: &[Token<'_>], at: usize) -> Option<(usize, Word)> {
    match previous(tokens, at)? {
        (at, Token { kind: Kind::Word(word), .. }) => Some((at, *word)),
        _ => None,
    }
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

pub(super) fn is_year(token: &Token<'_>) -> bool {
    token.text.len() == 4
        && ("1000".."2100").contains(&token.text)
        && !token.money
        && token.text.bytes().all(|byte| byte.is_ascii_digit())
}
