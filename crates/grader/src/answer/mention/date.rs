//! Dates and times of day, however they are spelled.

use super::words::{Gap, Words};
use crate::lexicon::MONTHS;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Date {
    pub year: Option<usize>,
    pub month: usize,
    pub day: usize,
}

/// The date that starts at a word, and where it ends. One such as 04/05/2020 could be either of two.
pub(super) fn date_at(words: &Words<'_>, at: usize) -> Option<(Date, usize)> {
    if !(at..at + 3).any(|at| words.is_number(at)) {
        return None;
    }
    let number = |at: usize| words.form(at).parse::<usize>().ok();
    let day = |at: usize| number(at).filter(|day| (1..=31).contains(day));
    let year = |at: usize| number(at).filter(|_| words.form(at).len() == 4);
    let month = |at: usize| {
        let form = Some(words.form(at)).filter(|form| form.len() > 2)?;
        Some(MONTHS.phrases().position(|month| month.starts_with(form))? % 12 + 1)
    };
    let next = at + 1 + usize::from(matches!(words.form(at + 1), "of" | "the"));
    if let Some((day, month)) = day(at)
        .and_then(|day| Some((day, month(next)?)))
        .or_else(|| day(next).and_then(|day| Some((day, month(at)?))))
    {
        let year = year(next + 1);
        return Some((Date { year, month, day }, next + 1 + usize::from(year.is_some())));
    }
    if !(at + 1..at + 3).all(|at| matches!(words.gap(at), Gap::Joined | Gap::Slash)) {
        return None;
    }
    let (year, month, day) = match (number(at)?, number(at + 1)?, number(at + 2)?) {
        (year @ 1000.., month, day) => (year, month, day),
        (a, b, year @ 1000..) if a == b || a.max(b) > 12 => (year, a.min(b), a.max(b)),
        _ => return None,
    };
    (month <= 12 && day <= 31).then_some((Date { year: Some(year), month, day }, at + 3))
}

/// The time of day that starts at a word, in minutes, and where it ends. A bare 6:00 could be either of two.
pub(super) fn time_at(words: &Words<'_>, at: usize) -> Option<(u32, usize)> {
    let form = Some(words.form(at)).filter(|it| it.starts_with(|c: char| c.is_ascii_digit()))?;
    let clock = form.trim_end_matches(char::is_alphabetic);
    let (half, end) = match (&form[clock.len()..], words.form(at + 1), words.form(at + 2)) {
        ("", half @ ("am" | "pm"), _) => (half, at + 2),
        ("", half @ ("a" | "p"), "m") => (half, at + 3),
        (half, ..) => (half, at + 1),
    };
    let (hour, minute) = clock.split_once([':', '.']).unwrap_or((clock, "00"));
    let hour = match (hour.parse().ok()?, half) {
        (hour @ 1..=12, "am" | "a") => hour % 12,
        (hour @ 1..=12, "pm" | "p") => hour % 12 + 12,
        (hour @ ..24, "") if clock.contains(':') && (hour > 12 || clock.starts_with('0')) => hour,
        _ => return None,
    };
    let minute: u32 = minute.parse().ok().filter(|it| *it < 60 && minute.len() == 2)?;
    Some((hour * 60 + minute, end))
}
