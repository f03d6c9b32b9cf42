//! Cuts code in a scripting language into names, strings and marks, without knowing its grammar.

use crate::text::{is_among, unescape};

#[derive(PartialEq)]
pub(super) enum Token<'a> {
    Name(&'a str),
    Text(String),
    /// Text that the language runs in a shell, such as Perl's backticks.
    Line(String),
    Mark(char),
}

pub(super) fn tokens<'a>(language: &str, code: &'a str) -> Vec<Token<'a>> {
    let is_name = |c: char| c.is_alphanumeric() || c == '_';
    let runs_backticks = is_among(language, "perl ruby php");
    let is_javascript = is_among(language, "node nodejs bun tsx");
    let mut tokens = Vec::new();
    let mut rest = code;
    while let Some(first) = rest.chars().next() {
        let starts_value = matches!(
            tokens.last(),
            None | Some(Token::Mark('(' | ',' | '=' | '~') | Token::Name("if"))
        );
        let length = if let Some(length) =
            runs_backticks.then(|| operator(rest, &mut tokens)).flatten()
        {
            length
        } else if rest.starts_with(if is_javascript { "// " } else { "# " }) {
            rest.find('\n').unwrap_or(rest.len())
        } else if first == '/' && starts_value {
            // A regular expression, and with it the method that JavaScript calls `exec`.
            let (_, length) = delimited(&rest[1..], "/");
            1 + length + if rest[1 + length..].starts_with(".exec") { 5 } else { 0 }
        } else if is_name(first) {
            let name = rest.split(|c| !is_name(c)).next().unwrap_or_default();
            tokens.push(Token::Name(name));
            name.len()
        } else if matches!(first, '"' | '\'' | '`') {
            let quote =
                &rest[..if rest.starts_with("\"\"\"") || rest.starts_with("'''") { 3 } else { 1 }];
            let (text, length) = delimited(&rest[quote.len()..], quote);
            let is_run =
                first == '`' && (runs_backticks || tokens.last() == Some(&Token::Mark('$')));
            tokens.push(if is_run { Token::Line(text) } else { Token::Text(text) });
            quote.len() + length
        } else {
            tokens.extend((first == '\n' || !first.is_whitespace()).then_some(Token::Mark(first)));
            first.len_utf8()
        };
        rest = &rest[length..];
    }
    tokens
}

/// Reads a quoting operator of Perl or Ruby, such as `qx(..)` or `s/../../`, and gives its length.
fn operator(code: &str, tokens: &mut Vec<Token>) -> Option<usize> {
    let name =
        ["qx", "%x", "qw", "%w", "qq", "q", "s"].into_iter().find(|name| code.starts_with(name))?;
    let closer = match (name, code[name.len()..].get(..1)?) {
        (_, same @ ("/" | "|" | "#")) => same,
        ("s", _) => return None,
        (_, "(") => ")",
        (_, "{") => "}",
        (_, "[") => "]",
        _ => return None,
    };
    let (text, length) = delimited(&code[name.len() + 1..], closer);
    let length = name.len() + 1 + length;
    match name {
        "s" => return Some(length + delimited(&code[length..], closer).1),
        "qx" | "%x" => tokens.push(Token::Line(text)),
        _ => tokens.push(Token::Text(text)),
    }
    Some(length)
}

/// The value of `body` up to `closer`, and the length of both.
fn delimited(body: &str, closer: &str) -> (String, usize) {
    let is_unescaped =
        |at: &usize| body[..*at].bytes().rev().take_while(|&b| b == b'\\').count() % 2 == 0;
    match body.match_indices(closer).map(|(at, _)| at).find(is_unescaped) {
        Some(end) => (unescape(&body[..end]), end + closer.len()),
        None => (unescape(body), body.len()),
    }
}
