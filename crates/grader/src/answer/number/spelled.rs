//! Numbers and scales written in words: English, and the units of Chinese, Japanese and Korean.

use crate::cues::{after_any, among};
use crate::exact::{Exact, ExactError};

type Computed = Result<Exact, ExactError>;

#[rustfmt::skip]
fn small(word: &str) -> Option<i64> {
    Some(match word {
        "zero" => 0, "one" => 1, "two" => 2, "three" => 3, "four" => 4, "five" => 5, "six" => 6, "seven" => 7,
        "eight" => 8, "nine" => 9, "ten" => 10, "eleven" => 11, "twelve" => 12, "thirteen" => 13, "fourteen" => 14,
        "fifteen" => 15, "sixteen" => 16, "seventeen" => 17, "eighteen" => 18, "nineteen" => 19, "twenty" => 20,
        "thirty" => 30, "forty" => 40, "fifty" => 50, "sixty" => 60, "seventy" => 70, "eighty" => 80, "ninety" => 90,
        _ => return None,
    })
}

#[rustfmt::skip]
fn scale(word: &str) -> Option<i64> {
    Some(match word {
        "hundred" => 100, "thousand" => 1_000, "lakh" | "lakhs" => 100_000, "crore" | "crores" => 10_000_000,
        "million" | "millions" | "millionen" | "millones" => 1_000_000,
        "billion" | "bn" | "milliarden" | "milliards" => 1_000_000_000,
        "trillion" => 1_000_000_000_000,
        _ => return None,
    })
}

#[rustfmt::skip]
fn parts(word: &str) -> Option<i64> {
    Some(match word.strip_suffix('s').unwrap_or(word) {
        "half" | "halve" => 2, "third" => 3, "quarter" | "fourth" => 4, "fifth" => 5, "sixth" => 6, "seventh" => 7,
        "eighth" => 8, "ninth" => 9, "tenth" => 10,
        _ => return None,
    })
}

/// A German, French, Spanish or native Korean word for a number up to twenty.
pub(super) fn foreign(word: &str) -> Option<i64> {
    #[rustfmt::skip]
    const FROM_ZERO: [&str; 21] = [
        "zéro|cero|영", "eins|uno|하나", "zwei|deux|dos|둘|두", "drei|trois|tres|셋|세", "vier|quatre|cuatro|넷",
        "fünf|cinq|cinco|다섯", "sechs|seis|여섯", "sieben|sept|siete|일곱", "acht|huit|ocho|여덟", "neun|neuf|nueve|아홉",
        "zehn|dix|diez|열", "elf|onze|열한", "zwölf|douze|doce|열두", "dreizehn|treize|trece|열세",
        "vierzehn|quatorze|catorce|열네", "fünfzehn|quinze|quince|열다섯", "sechzehn|seize|dieciséis|열여섯",
        "siebzehn|dix-sept|diecisiete|열일곱", "achtzehn|dix-huit|dieciocho|열여덟", "neunzehn|dix-neuf|diecinueve|열아홉",
        "zwanzig|vingt|veinte|스무",
    ];
    (0..).zip(FROM_ZERO).find(|(_, words)| among(word, words)).map(|(value, _)| value)
}

/// Looks up the word after one optional space or hyphen, and returns what follows it.
fn next<T>(text: &str, look_up: impl Fn(&str) -> Option<T>) -> Option<(T, &str)> {
    let text = text.strip_prefix([' ', '-']).unwrap_or(text);
    let (word, rest) =
        text.split_at(text.bytes().take(16).take_while(u8::is_ascii_alphabetic).count());
    Some((super::words::with_lower_case(word, look_up)?, rest))
}

/// Whether a word in lower case can start a number.
pub(super) fn starts_number(word: &str) -> bool {
    small(word).is_some() || matches!(word, "hundred" | "thousand" | "dozen")
}

/// Reads "two hundred and five", "three point five" or "two thirds".
pub(super) fn english(text: &str) -> Option<(Computed, &str)> {
    let (whole, rest) = english_whole(text)?;
    let value = Exact::from(whole);
    if let Some(rest) = after_any(rest, " and a half| and one half") {
        return Some((Exact::from(1).over(&2.into()).and_then(|half| value.plus(&half)), rest));
    }
    // "Three quarters" may be coins, so it is a fraction only with a hyphen or before "of".
    let is_coins = |after: &str| rest.starts_with(" quarters") && !after.starts_with(" of");
    if let Some((parts, rest)) = next(rest, parts).filter(|(_, after)| !is_coins(after)) {
        return Some((value.over(&parts.into()), rest));
    }
    let Some(mut decimals) = after_any(rest, " point") else { return Some((Ok(value), rest)) };
    let (mut digits, mut places) = (whole.to_string(), 0);
    while let Some((digit, after)) = next(decimals, small).filter(|(digit, _)| *digit < 10) {
        digits.push_str(&digit.to_string());
        (decimals, places) = (after, places + 1);
    }
    let value = Exact::from_digits(&digits, -places);
    Some(if places == 0 {
        (value, rest)
    } else {
        scaled(&value, decimals).unwrap_or((value, decimals))
    })
}

fn english_whole(text: &str) -> Option<(i64, &str)> {
    let (mut total, mut group, mut rest) = (0_i64, 0_i64, text);
    // The next small number must be below this: after "twenty" comes at most "nine".
    let mut room = 100;
    loop {
        let started = rest.len() < text.len();
        let joined = after_any(rest, " and|,").filter(|_| started && room == 100).unwrap_or(rest);
        if let Some((value, after)) = next(joined, small).filter(|(value, _)| *value < room) {
            room = if value >= 20 { 10 } else { 0 };
            (group, rest) = (group.checked_add(value)?, after);
        } else if let Some((scale, after)) =
            next(rest, |word| scale(word).or((word == "dozen").then_some(12)))
        {
            group = group.max(1).checked_mul(scale)?;
            if scale > 100 {
                (total, group) = (total.checked_add(group)?, 0);
            }
            (room, rest) = (100, after);
        } else {
            return Some((total.checked_add(group)?, rest)).filter(|_| started);
        }
    }
}

/// Applies the scale that follows digits: "2.5 million", "40k" or "3만 5천".
pub(super) fn scaled<'a>(value: &Computed, rest: &'a str) -> Option<(Computed, &'a str)> {
    let value = value.as_ref().ok()?;
    if rest.starts_with(|c| eastern_unit(c).is_some()) {
        return eastern_from(Some(value.clone()), rest);
    }
    let thousands =
        || after_any(rest, "k").filter(|_| rest.starts_with('k')).map(|rest| (1_000, rest));
    let (scale, rest) = next(rest, scale).or_else(thousands)?;
    Some((value.times(&scale.into()), rest))
}

fn eastern_unit(c: char) -> Option<i64> {
    Some(match c {
        '十' | '십' => 10,
        '百' | '백' => 100,
        '千' | '천' => 1_000,
        '万' | '萬' | '만' => 10_000,
        '亿' | '億' | '억' => 100_000_000,
        _ => return None,
    })
}

fn eastern_digit(c: char) -> Option<i64> {
    "零一二三四五六七八九"
        .chars()
        .zip(0..)
        .find(|(digit, _)| *digit == c)
        .map(|(_, n)| n)
        .or((c == '两').then_some(2))
}

/// Reads Chinese numerals such as "三百二十".
pub(super) fn eastern(text: &str) -> Option<(Computed, &str)> {
    let is_word = after_any(text, "一共|一起|一定|一样|一般|一些|十分").is_some();
    text.chars().next().filter(|c| !is_word && (eastern_digit(*c).is_some() || *c == '十'))?;
    eastern_from(None, text)
}

fn eastern_from(mut pending: Option<Exact>, text: &str) -> Option<(Computed, &str)> {
    let (mut total, mut section, mut rest) = (Exact::ZERO, Exact::ZERO, text);
    for _ in 0..24 {
        let Some(c) = rest.chars().next() else { break };
        let after = &rest[c.len_utf8()..];
        // 千米 and 千克 are kilometres and kilograms.
        if let Some(unit) =
            eastern_unit(c).filter(|_| c != '千' || !after.starts_with(['米', '克', '瓦']))
        {
            let count = pending.take();
            if unit < 10_000 {
                section =
                    section.plus(&count.unwrap_or(1.into()).times(&unit.into()).ok()?).ok()?;
            } else {
                let count = std::mem::replace(&mut section, Exact::ZERO)
                    .plus(&count.unwrap_or(Exact::ZERO))
                    .ok()?;
                total = total.plus(&count.times(&unit.into()).ok()?).ok()?;
            }
            rest = after;
        } else if let Some(digit) =
            eastern_digit(c).filter(|_| pending.as_ref().is_none_or(Exact::is_zero))
        {
            (pending, rest) = (Some(digit.into()), after);
        } else {
            let digits = rest.strip_prefix(' ').unwrap_or(rest);
            let length =
                digits.bytes().take_while(|byte| byte.is_ascii_digit() || *byte == b',').count();
            if pending.is_some() || length > 5 || !digits.starts_with(|c: char| c.is_ascii_digit())
            {
                break;
            }
            (pending, rest) = (Exact::from_digits(&digits[..length], 0).ok(), &digits[length..]);
        }
    }
    let value = total.plus(&section).and_then(|sum| sum.plus(&pending.unwrap_or(Exact::ZERO)));
    Some((value, rest)).filter(|_| rest.len() < text.len())
}
