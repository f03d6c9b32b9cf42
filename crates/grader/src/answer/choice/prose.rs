//! Finds the option that running text puts forward, among those that it mentions or turns down.

use crate::lexicon::{CLAUSE_BREAKS, ENDORSEMENTS, LETTER_LEADS, OUTCOMES, POINTERS, REJECTIONS};
use std::ops::Range;

use super::{Choices, Letters, comparable};
use crate::answer::number::Numbers;
use crate::answer::{Located, MAX_SENTENCES, Reader, Reading};
use crate::cues::{after_any, among, is_whole};
use crate::layout;
use crate::plain::plain;
use crate::stance::gives_up;

impl Choices {
    pub(super) fn argued_for<'a>(&self, text: &'a str) -> Located<'a, Letters> {
        let mut mentions: Vec<(Reading<Letters>, &str)> = Vec::new();
        for sentence in layout::sentences_back(text)
            .take(MAX_SENTENCES)
            .filter(|sentence| !layout::is_aside(sentence))
        {
            match self.proposed(sentence) {
                Some((reading, endorsed))
                    if endorsed || mentions.is_empty() && layout::is_conclusion(sentence) =>
                {
                    return Some((reading, sentence));
                }
                Some((reading, _)) => mentions.push((reading, sentence)),
                None if mentions.is_empty() && gives_up(sentence) => {
                    return Some((Reading::Declined, sentence));
                }
                None => {}
            }
        }
        let is_last_word = |place: &str| {
            mentions.first().is_none_or(|(_, latest)| {
                layout::offset(text, place) > layout::offset(text, latest)
            })
        };
        if !self.options.is_empty()
            && let Some((value, place)) =
                Numbers::default().prose(text).filter(|(_, place)| is_last_word(place))
            && let Some(letter) = self.with_value(value)
        {
            return Some((Reading::Answer(letter), place));
        }
        let (earliest, sentence) = mentions.pop()?;
        let opens_reply =
            layout::sentences(text).next().is_some_and(|first| std::ptr::eq(first, sentence));
        let is_review =
            self.letter(&plain(layout::list_item(sentence).unwrap_or(sentence))).is_some();
        if mentions.iter().all(|(other, _)| *other == earliest) || opens_reply && !is_review {
            return Some((earliest, sentence));
        }
        let mut bold = mentions
            .into_iter()
            .chain([(earliest, sentence)])
            .filter(|(_, sentence)| sentence.contains("**"));
        bold.next().filter(|_| bold.next().is_none()).or(Some((Reading::Hedge, sentence)))
    }

    /// The options whose text occurs in a clause, less those that lie inside a longer one.
    fn quoted(&self, clause: &str) -> u32 {
        let clause = comparable(clause);
        let stands_alone = |place: &Range<usize>| {
            let (before, after) = (&clause[..place.start], &clause[place.end..]);
            let in_number = after.starts_with(['.', ',', '/'])
                && after[1..].starts_with(|c: char| c.is_ascii_digit());
            is_whole(&clause, place) && !in_number && !before.ends_with(['.', '-', '/', ','])
        };
        let place = |option: &String| {
            clause
                .match_indices(option.as_str())
                .map(|(at, _)| at..at + option.len())
                .find(stands_alone)
        };
        let places: Vec<_> = self
            .options
            .iter()
            .map(|option| place(option).filter(|_| !option.is_empty() && !among(option, "a|i")))
            .collect();
        let is_inside = |own: &Range<usize>| {
            places
                .iter()
                .flatten()
                .any(|other| other != own && other.start <= own.start && own.end <= other.end)
        };
        let outermost = places
            .iter()
            .enumerate()
            .filter(|(_, place)| place.as_ref().is_some_and(|place| !is_inside(place)));
        outermost.fold(0, |letters, (index, _)| letters | Letters::nth(index).0)
    }

    /// The option that a clause speaks of.
    fn mentioned(&self, clause: &str) -> Option<Reading<Letters>> {
        let mut starts = clause
            .char_indices()
            .filter(|(at, c)| c.is_ascii_alphabetic() && is_whole(clause, &(*at..at + 1)))
            .take(40);
        let by_letter = starts.find_map(|(at, c)| {
            let (before, after) = (&clause[..at], &clause[at + 1..]);
            let bracketed = after.starts_with([')', ']'])
                && !before.trim_end_matches(['(', '[']).ends_with(char::is_alphanumeric);
            let set_off = before.ends_with("**")
                || !layout::has_content(before)
                || before.trim_end().ends_with(|c: char| c == ':' || c > '\u{2e80}');
            let led = set_off
                || before.ends_with(" to ") && POINTERS.occur_in(before)
                || among(
                    layout::last_word(before.trim_end_matches(['`', '$', '"', '('])),
                    &LETTER_LEADS,
                );
            (bracketed || c.is_ascii_uppercase() && led)
                .then(|| self.letters(&clause[at..]))
                .flatten()
        });
        by_letter.map(|(reading, _)| reading).or_else(|| match self.quoted(clause) {
            0 => None,
            one if one.is_power_of_two() => Some(Reading::Answer(Letters(one))),
            _ if clause.contains(" or ") => Some(Reading::Hedge),
            _ => self.named(&clause[OUTCOMES.find_all(clause).last()?.end..]).map(Reading::Answer),
        })
    }

    /// Whether a clause turns down the option that it mentions. A "not" in the option's own text
    /// does not.
    fn rejects(&self, clause: &str, reading: &Reading<Letters>) -> bool {
        let option = match reading {
            Reading::Answer(letter) => self.options.get(letter.0.trailing_zeros() as usize),
            _ => None,
        };
        let is_quoted =
            |option: &String| REJECTIONS.occur_in(option) && comparable(clause).contains(option);
        REJECTIONS.occur_in(clause) && !option.is_some_and(is_quoted)
    }

    /// The `B` of `B not A`.
    fn without_contrast<'a>(&self, clause: &'a str) -> &'a str {
        let is_letter = |text: &str| self.letter(text).is_some_and(|it| !layout::has_content(it.1));
        let parts = clause.split_once(" not ");
        parts
            .filter(|(before, after)| is_letter(after) && before.rsplit(' ').take(1).any(is_letter))
            .map_or(clause, |(before, _)| before)
    }

    /// The option that a sentence puts forward, and whether it calls it the right one.
    fn proposed(&self, sentence: &str) -> Option<(Reading<Letters>, bool)> {
        let sentence = layout::head(layout::list_item(sentence).unwrap_or(sentence), 1_000)
            .replace('，', ", ");
        let sentence = plain(&sentence);
        let cuts: Vec<Range<usize>> = CLAUSE_BREAKS.find_all(&sentence).take(12).collect();
        let starts = [0].into_iter().chain(cuts.iter().map(|cut| cut.end));
        let ends = cuts.iter().map(|cut| cut.start).chain([sentence.len()]);
        let mut best = None;
        for (start, end) in starts.zip(ends) {
            let clause = self.without_contrast(&sentence[start..end]);
            let concedes = after_any(clause, "although|though|while|whereas").is_some()
                || end < sentence.len()
                    && after_any(clause, "as|when|if").is_some()
                    && !ENDORSEMENTS.occur_in(clause)
                || sentence[..start].ends_with(" than ");
            let Some(reading) = self.mentioned(clause).filter(|_| !concedes) else { continue };
            let endorsed = ENDORSEMENTS.occur_in(clause);
            if self.rejects(clause, &reading) {
                continue;
            }
            let concludes =
                sentence[..start].ends_with(" so ") || sentence[..start].ends_with(" but ");
            if best.is_none() || endorsed || concludes && !matches!(best, Some((_, true))) {
                let or_follows = after_any(sentence[end..].trim_start_matches([',', ' ']), "or")
                    .and_then(|rest| self.letter(rest));
                best =
                    Some((if or_follows.is_some() { Reading::Hedge } else { reading }, endorsed));
            }
        }
        best
    }
}
