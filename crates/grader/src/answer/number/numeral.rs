//! Reads one number written in digits: grouping, decimals, fractions, powers and scale words.

use super::spelled;
use crate::cues::after_any;
use crate::exact::{Exact, ExactError};

/// A number as it was written.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Numeral {
    pub value: Result<Exact, ExactError>,
    pub form: Form,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Form {
    Plain,
    Percent,
    Fraction,
    Ordinal,
    Spelled,
    /// `1.234` or `1,234`, which writers of other languages read the other way round.
    OneSeparator,
}

fn digit_run(text: &str) -> usize {
    text.bytes().take_while(u8::is_ascii_digit).count()
}

/// The length of the run of digits after the separator at `at`, if that is one of `separators`.
fn group(text: &str, at: usize, separators: &[u8]) -> Option<usize> {
    text.as_bytes().get(at).filter(|byte| separators.contains(byte))?;
    Some(digit_run(&text[at + 1..])).filter(|length| *length > 0)
}

/// Reads the number with which `text` starts, and returns what follows. Dates, times and versions
/// give no number.
pub(super) fn read(text: &str) -> (Option<Numeral>, &str) {
    if let Some(rest) = compound(text) {
        return (None, rest);
    }
    let (mut numeral, mut rest) = decimal(text);
    if matches!(
        rest.as_bytes(),
        [] | [b'.'] | [b',' | b'.', b' ', ..] | [b' ', b'=' | b'+' | b'-', ..]
    ) {
        return (Some(numeral), rest);
    }
    if let Some((value, after)) = fraction(&numeral, text, rest) {
        (numeral, rest) = (Numeral { value, form: Form::Fraction }, after);
    } else if let Some((value, after)) =
        power(&numeral, rest).or_else(|| spelled::scaled(&numeral.value, rest))
    {
        (numeral, rest) = (Numeral { value, form: Form::Plain }, after);
    }
    let spaced = rest.strip_prefix(' ').unwrap_or(rest);
    if let Some(after) = spaced.strip_prefix('%').or_else(|| after_any(spaced, "percent|per cent"))
    {
        (numeral.form, rest) = (Form::Percent, after);
    } else if let Some(after) = after_any(rest, "st|nd|rd|th") {
        (numeral.form, rest) = (Form::Ordinal, after);
    }
    (Some(numeral), rest)
}

/// The amount that accounts write as `$(5) million` or `(3.4)%`, from its first digit on and
/// without its sign.
pub(super) fn bracketed(text: &str, is_money: bool) -> Option<(Numeral, &str)> {
    let (numeral, rest) = decimal(text);
    let rest = rest.strip_prefix(')')?;
    if let Some(rest) = rest.strip_prefix('%') {
        return Some((Numeral { form: Form::Percent, ..numeral }, rest));
    }
    // A dollar sign also opens a formula, as in `$(5)(3)$`.
    let ends = !rest.trim_start().starts_with(|c| "$(^*/+-=\\×÷".contains(c));
    let scaled = spelled::scaled(&numeral.value, rest);
    let scaled = scaled.map(|(value, rest)| (Numeral { value, form: Form::Plain }, rest));
    (is_money && ends).then(|| scaled.unwrap_or((numeral, rest)))
}

/// What follows `2026-04-01`, `3:45` or `1.2.3`.
fn compound(text: &str) -> Option<&str> {
    let first = digit_run(text);
    let separator = *text.as_bytes().get(first).filter(|byte| b"-/.:".contains(byte))?;
    let (mut end, mut parts, mut all_threes) = (first, 1, true);
    while let Some(length) = group(text, end, &[separator]) {
        (end, parts, all_threes) = (end + 1 + length, parts + 1, all_threes && length == 3);
    }
    let is_compound = match separator {
        b':' => {
            parts >= 2
                && end - first <= 6
                && !text[end..].starts_with(['/', '*', '+'])
                && group(text, end, b".").is_none()
                || parts > 2
        }
        b'.' => parts >= 3 && !all_threes,
        _ => parts == 3 && matches!((first, end - first), (4, 6) | (1 | 2, 7 | 8)),
    };
    is_compound.then(|| &text[end..])
}

/// Where the whole part ends, and its grouping separator.
fn whole_part(text: &str) -> (usize, Option<u8>) {
    let first = digit_run(text);
    let separator = text.as_bytes().get(first).copied().filter(|byte| b",. '_".contains(byte));
    let Some(separator) = separator.filter(|_| (1..=3).contains(&first) && !text.starts_with('0'))
    else {
        return (first, None);
    };
    let (mut at, mut end, mut groups) = (first, first, 0);
    // Indian grouping has pairs before the last three digits.
    while let Some(length) = group(text, at, &[separator])
        .filter(|n| *n == 3 || *n == 2 && separator == b',' && end == first)
    {
        at += 1 + length;
        if length == 3 {
            (end, groups) = (at, groups + 1);
        }
    }
    let grouped = match separator {
        b'.' => groups > 1 || groups == 1 && group(text, end, b",").is_some(),
        b' ' => groups > 0 && !text[end..].starts_with(['-', '/']),
        _ => groups > 0,
    };
    if grouped { (end, Some(separator)) } else { (first, None) }
}

fn decimal(text: &str) -> (Numeral, &str) {
    let (whole, separator) = whole_part(text);
    let comma = || {
        let length = group(text, whole, b",").filter(|_| separator != Some(b','))?;
        let is_list = group(text, whole + 1 + length, b",.").is_some()
            || text[whole + 1 + length..].starts_with([')', ']']);
        (!is_list).then_some(length)
    };
    let places = group(text, whole, b".").or_else(comma).unwrap_or(0);
    let end = if places > 0 { whole + 1 + places } else { whole };
    let (exponent, rest) =
        text[end..].strip_prefix(['e', 'E']).and_then(integer).unwrap_or((0, &text[end..]));
    let one_separator = match separator {
        None => places == 3 && (1..=3).contains(&whole) && !text.starts_with('0'),
        Some(separator) => separator == b',' && places == 0 && whole <= 7,
    };
    let value = Exact::from_digits(&text[..end], exponent.saturating_sub(places as i64));
    (Numeral { value, form: if one_separator { Form::OneSeparator } else { Form::Plain } }, rest)
}

/// A signed whole number, such as an exponent. One that overflows is as good as infinite.
fn integer(text: &str) -> Option<(i64, &str)> {
    let sign = usize::from(text.starts_with(['-', '+']));
    let end = sign + Some(digit_run(&text[sign..])).filter(|length| *length > 0)?;
    Some((text[..end].parse().unwrap_or(i64::MAX), &text[end..]))
}

/// `3/4`, or the `1/2` of `2 1/2`.
fn fraction<'a>(
    first: &Numeral,
    text: &str,
    rest: &'a str,
) -> Option<(Result<Exact, ExactError>, &'a str)> {
    let denominator = |rest: &'a str| {
        let digits = rest
            .strip_prefix('/')
            .or_else(|| rest.strip_prefix(" / "))
            .filter(|digits| digit_run(digits) > 0)?;
        let (denominator, rest) = decimal(digits);
        Some((denominator.value.ok().filter(|value| !value.is_zero())?, rest))
            .filter(|_| !rest.starts_with('^'))
    };
    let whole = first.value.as_ref().ok()?;
    let is_division = |after: &str| rest.starts_with(' ') && after.starts_with(" =");
    if let Some((denominator, rest)) = denominator(rest).filter(|(_, after)| !is_division(after)) {
        return Some((whole.over(&denominator), rest));
    }
    let part = rest.strip_prefix(' ').filter(|_| digit_run(text) + rest.len() == text.len())?;
    let part = part.strip_prefix("and ").unwrap_or(part);
    let (numerator, rest) = integer(part).filter(|_| digit_run(part) > 0)?;
    let (denominator, rest) =
        denominator(rest).filter(|(denominator, _)| *denominator > numerator.into())?;
    Some((Exact::from(numerator).over(&denominator).and_then(|part| whole.plus(&part)), rest))
}

/// `2^10`, or `6.1 × 10^7`.
fn power<'a>(first: &Numeral, rest: &'a str) -> Option<(Result<Exact, ExactError>, &'a str)> {
    let exponent = |rest: &'a str| {
        let rest = rest.strip_prefix('^').or_else(|| rest.strip_prefix("**"))?;
        let bracketed = rest
            .strip_prefix('(')
            .and_then(integer)
            .and_then(|(n, rest)| Some((n, rest.strip_prefix(')')?)));
        bracketed.or_else(|| integer(rest)).filter(|(_, rest)| group(rest, 0, b"./").is_none())
    };
    let base = first.value.as_ref().ok()?;
    if let Some((exponent, rest)) = exponent(rest) {
        return Some((base.pow(exponent), rest));
    }
    let ten = rest
        .trim_start_matches(' ')
        .strip_prefix(['×', 'x', '*'])?
        .trim_start_matches(' ')
        .strip_prefix("10")?;
    let (exponent, rest) = exponent(ten)?;
    Some((Exact::power_of_ten(exponent).and_then(|scale| base.times(&scale)), rest))
}
