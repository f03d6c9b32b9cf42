//! Finds credentials by their shape, or by what introduces them.

use std::ops::Range;

use regex::bytes::{Captures, Regex};

use super::names::{Announces, announces, is_distinctive, stands_in};
use crate::pattern;

pattern!(SHAPED: Regex = concat!(
    r"(?-u)\b(?:sk-[\w-]{20,}|[sr]k_live_\w{16,}|gh[pousr]_\w{30,}|github_pat_\w{30,}",
    r"|glpat-[\w-]{20,}|hf_[A-Za-z0-9]{30,}|xox[abprs]-[\w-]{16,}|AIza[\w-]{30,}|gsk_\w{30,}",
    r"|xai-\w{30,}|A[KS]IA[A-Z0-9]{16})",
    r"|-----BEGIN [A-Z ]*PRIVATE KEY-----(?:(?:\s|\\n)*[A-Za-z0-9+/=-]{16,})*",
));

// A NUL stands between the words of a command.
pattern!(INTRODUCTION: Regex = concat!(
    r#"(?i-u)://[^\s\x00/:@"']*:(?<password>[^\s\x00/"']+)@|://(?<user>[\w-]{20,})@"#,
    r#"|(?:^|[\s\x00])(?:-u|--user|--proxy-user)[ =\x00]["']?[^\s\x00:"']+:(?<login>)"#,
    r"|(?:^|[\s\x00])--?(?<flag>[a-z][\w-]*)[ \x00]+\b",
    r#"|(?:^|[\s\x00])--?(?<quoting_flag>[a-z][\w-]*)[ \x00]+(?<quote>["'])"#,
    r"|\b(?:bearer|basic) +(?<scheme>)",
    r#"|(?<query>[?&])?\b(?<name>[a-z_][\w.-]*)\\?["']?(?<sign> ?= ?|: ?)"#,
));
pattern!(VALUE: Regex = concat!(
    r#"(?i-u)^\\?"(?:bearer |basic |token )?(?<double>[^"\\\n\x00]*)\\?""#,
    r"|^'(?:bearer |basic |token )?(?<single>[^'\n\x00]*)'",
    r#"|^(?:bearer |basic |token )?(?<bare>[^\s\x00"'`;,\\]*[^\s\x00"'`;,\\).])"#,
));

/// Parameters of an address that sign a request, whatever they mean elsewhere.
const SIGNING_PARAMETERS: [&str; 3] = ["code", "sig", "signature"];

/// As in `s3_key_v2`.
const MOST_NUMBERS_IN_A_NAME: usize = 2;

/// A value that the text before it calls a credential.
pub(super) struct Introduced {
    pub place: Range<usize>,
    /// Whether it cannot be the name of a variable in a program.
    pub is_literal: bool,
}

/// The keys of well-known vendors, and private keys.
pub(super) fn shaped(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    SHAPED.find_iter(text).map(|found| found.range())
}

/// The values in `NAME=value`, `--token value`, `Bearer value`, `user:value@host` and the like.
pub(super) fn introduced(text: &[u8]) -> Vec<Introduced> {
    let (mut found, mut from) = (Vec::new(), 0);
    while let Some(introduction) = INTRODUCTION.captures_at(text, from) {
        from = introduction.get_match().end();
        match value_after(text, &introduction) {
            Some(value) => {
                from = from.max(value.place.end);
                found.push(value);
            }
            // The colon may be that of an address.
            None if text[from - 1] == b':' && text[from..].starts_with(b"//") => from -= 1,
            None => {}
        }
    }
    found
}

fn value_after(text: &[u8], introduction: &Captures) -> Option<Introduced> {
    let part = |name| introduction.name(name).and_then(|it| str::from_utf8(it.as_bytes()).ok());
    let checked = |place: Range<usize>, kind, is_literal| {
        let value = str::from_utf8(&text[place.clone()]).ok()?;
        let is_number = value.bytes().all(|byte| byte.is_ascii_digit());
        let fits = if kind == Announces::Key { is_distinctive(value) && !is_number } else { true };
        (fits && !stands_in(value)).then_some(Introduced { place, is_literal })
    };
    if let Some(inside) = introduction.name("password").or(introduction.name("user")) {
        return checked(inside.range(), Announces::Password, true);
    }
    let name = part("name").or(part("flag")).or(part("quoting_flag"));
    let in_query = part("query").is_some();
    let signs = |name: &str| {
        let last = name.rsplit('-').next().unwrap_or_default().to_ascii_lowercase();
        (in_query && SIGNING_PARAMETERS.contains(&last.as_str())).then_some(Announces::Key)
    };
    let kind = match name {
        Some(name) => announces(name).or_else(|| signs(name))?,
        None if part("login").is_some() => Announces::Password,
        None => Announces::Key,
    };
    let start = introduction.name("quote").map_or(introduction.get_match().end(), |it| it.start());
    let value = VALUE.captures(&text[start..])?;
    let quoted = value.name("double").or(value.name("single"));
    let inner = quoted.or(value.name("bare"))?;
    let (first, rest) = (start + inner.start(), &text[start + inner.start()..]);
    let up_to = |ends: &[u8]| rest.iter().position(|it| ends.contains(it)).unwrap_or(rest.len());
    let length = match name {
        // Each of several cookies can be the one that logs in.
        Some(name) if name.eq_ignore_ascii_case("cookie") => up_to(b"\"'\n\0"),
        _ if in_query => up_to(b"&#>").min(inner.len()),
        _ => inner.len(),
    };
    let is_prose = quoted.is_none() && part("sign").is_some_and(|sign| sign.starts_with(':'));
    let is_user_id = part("login").is_some() && rest[..length].iter().all(u8::is_ascii_digit);
    let is_shouted = name.is_some_and(|name| !name.contains(char::is_lowercase));
    let is_unspaced = part("sign").is_none_or(|sign| !sign.starts_with(' '));
    let is_header = inner.start() > 0 || name.is_some_and(|name| name.contains('-'));
    let numbers = rest[..length].split(|it| !it.is_ascii_digit()).filter(|it| !it.is_empty());
    let is_random = numbers.count() > MOST_NUMBERS_IN_A_NAME;
    let is_literal = quoted.is_some()
        || is_header
        || in_query
        || is_random
        || name.is_none()
        || is_shouted && is_unspaced;
    checked(first..first + length, if is_prose { Announces::Key } else { kind }, is_literal)
        .filter(|_| !is_user_id)
}
