//! Splits an expression into tokens.

use super::{Result, Value, fail};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token<'a> {
    Literal(Value),
    Name(&'a str),
    /// An operator, a bracket or a keyword, in its one canonical spelling.
    Symbol(&'static str),
}

/// Spellings and what they mean; a longer one comes before any that it starts with.
#[rustfmt::skip]
const SYMBOLS: &[(&str, &str)] = &[
    ("**", "**"), ("//", "//"), ("==", "=="), ("!=", "!="), ("<=", "<="), (">=", ">="), ("&&", "and"), ("||", "or"),
    ("!", "not"), ("^", "**"), ("+", "+"), ("-", "-"), ("−", "-"), ("*", "*"), ("×", "*"), ("/", "/"), ("÷", "/"),
    ("%", "%"), ("<", "<"), (">", ">"), ("(", "("), (")", ")"), ("[", "["), ("]", "]"), (",", ","), (":", ":"),
    (".", "."),
];
const KEYWORDS: &[&str] = &["and", "or", "not", "if", "else", "for", "in"];

/// Each token with the text from its start onwards, which error messages quote.
pub(super) fn tokens(source: &str) -> Result<Vec<(Token<'_>, &str)>> {
    let mut tokens = Vec::new();
    let mut rest = source.trim_start();
    while let Some(first) = rest.chars().next() {
        let (token, length) = match first {
            '\'' | '"' => string(rest, first)?,
            '0'..='9' => number(rest)?,
            '.' if rest[1..].starts_with(|next: char| next.is_ascii_digit()) => number(rest)?,
            _ if first.is_alphabetic() || first == '_' => word(rest),
            _ => symbol(rest, first)?,
        };
        tokens.push((token, rest));
        rest = rest[length..].trim_start();
    }
    Ok(tokens)
}

fn symbol(rest: &str, first: char) -> Result<(Token<'static>, usize)> {
    match SYMBOLS.iter().find(|(spelling, _)| rest.starts_with(spelling)) {
        Some((spelling, meaning)) => Ok((Token::Symbol(meaning), spelling.len())),
        None if first == '=' => {
            fail("unexpected `=`: compare with `==`, and pass arguments by position")
        }
        None => fail(format!("unexpected `{first}`")),
    }
}

fn word(rest: &str) -> (Token<'_>, usize) {
    let length =
        rest.find(|letter: char| !letter.is_alphanumeric() && letter != '_').unwrap_or(rest.len());
    let token = match &rest[..length] {
        "true" | "True" => Token::Literal(Value::Bool(true)),
        "false" | "False" => Token::Literal(Value::Bool(false)),
        "null" | "None" => Token::Literal(Value::Null),
        name => KEYWORDS
            .iter()
            .find(|keyword| **keyword == name)
            .map_or(Token::Name(name), |word| Token::Symbol(word)),
    };
    (token, length)
}

fn number(rest: &str) -> Result<(Token<'static>, usize)> {
    let mut previous = ' ';
    let ends = |letter: char| {
        let signs_exponent = matches!(letter, '+' | '-') && matches!(previous, 'e' | 'E');
        previous = letter;
        !(letter.is_ascii_alphanumeric() || matches!(letter, '.' | '_') || signs_exponent)
    };
    let typed = &rest[..rest.find(ends).unwrap_or(rest.len())];
    match Value::decimal(&typed.replace('_', "")) {
        Some(number) => Ok((Token::Literal(number), typed.len())),
        None => fail(format!(
            "`{}` is not a decimal number of a usable size",
            pi_eval_core::text::excerpt(typed)
        )),
    }
}

fn string(rest: &str, quote: char) -> Result<(Token<'static>, usize)> {
    let mut text = String::new();
    let mut letters = rest.char_indices().skip(1);
    while let Some((offset, letter)) = letters.next() {
        match letter {
            '\\' => match letters.next() {
                Some((_, 'n')) => text.push('\n'),
                Some((_, 't')) => text.push('\t'),
                Some((_, escaped @ ('\\' | '\'' | '"'))) => text.push(escaped),
                Some((_, other)) => text.extend(['\\', other]),
                None => break,
            },
            _ if letter == quote => return Ok((Token::Literal(Value::Text(text)), offset + 1)),
            _ => text.push(letter),
        }
    }
    fail(format!("a string has no closing {quote}"))
}
