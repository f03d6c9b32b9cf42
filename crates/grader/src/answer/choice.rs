//! Reads the option that a reply chooses, by its letter or by its text.

use std::fmt;
use std::ops::Range;

use super::number::Numbers;
use super::{Located, MAX_SENTENCES, Reader, Reading};
use crate::cues::{Cues, after_any, among, is_whole};
use crate::layout;
use crate::plain::plain;
use crate::stance::gives_up;

static REJECTIONS: Cues = Cues::new(
    "not|isn't|aren't|doesn't|don't|can't|cannot|incorrect|wrong|false|eliminate|eliminated|\
     rule out|rules out|ruled out|unlike|rather than|instead of|tempting|neither|fails|✗|❌|틀|\
     错误|不正确|不对",
);
static ENDORSEMENTS: Cues = Cues::new(
    "correct|best|right|answer|choose|pick|select|go with|going with|my choice|closest|\
     most likely|most appropriate|most accurate|matches|corresponds|leaves|I'd say|yes|✓|✔|✅|\
     正确|选|richtig|correcta|correcte",
);
static CLAUSES: Cues =
    Cues::new(", |; | but | so | because | since | while | whereas | although | — | than ");

/// A set of option letters.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Letters(u32);

impl Letters {
    pub fn nth(index: usize) -> Self {
        Self(1 << index.min(25))
    }
}

impl fmt::Display for Letters {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let letters = ('A'..='Z').zip(0..).filter(|(_, bit)| self.0 & (1 << bit) != 0);
        out.write_str(&letters.map(|(letter, _)| letter.to_string()).collect::<Vec<_>>().join(", "))
    }
}

/// The reader of choices, which holds the text of the options, if the task gives it.
#[derive(Debug)]
pub(crate) struct Choices {
    options: Vec<String>,
}

/// Text in the form in which options are compared.
fn comparable(text: &str) -> String {
    let text = plain(text).replace(['*', '$', '`', '"'], "").to_lowercase();
    text.trim_end_matches(['.', '!', ' ']).split_whitespace().collect::<Vec<_>>().join(" ")
}

fn skip_decoration(text: &str) -> &str {
    text.trim_start_matches(['*', '_', '`', '$', '"', '\'', ' ', '\t', '#', ':', '>', '「', '【'])
}

fn starts_word(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphanumeric())
}

/// Whether `rest` makes the letter before it part of something longer: "Be", "B-cell", "e.g.", "E =
/// mc^2".
fn goes_on(letter: u8, rest: &str) -> bool {
    match rest.chars().next() {
        Some('\'' | '^' | '=') => rest.len() > 2,
        Some('-' | '_') => starts_word(&rest[1..]),
        Some('.') => letter.is_ascii_lowercase() && starts_word(&rest[1..]),
        Some(next) => next < '\u{2e80}' && next.is_alphanumeric() || rest.starts_with(" ="),
        None => false,
    }
}

impl Choices {
    pub fn new(options: &[String]) -> Self {
        Self { options: options.iter().map(|option| comparable(option)).collect() }
    }

    /// How many letters are on offer. Without options, letters after P are taken to be something
    /// else.
    pub fn count(&self) -> usize {
        if self.options.is_empty() { 16 } else { self.options.len() }
    }

    /// The option whose text is all of `text`.
    pub fn named(&self, text: &str) -> Option<Letters> {
        let text = Some(text).filter(|_| !self.options.is_empty()).map(comparable)?;
        self.options.iter().position(|option| *option == text && !text.is_empty()).map(Letters::nth)
    }

    /// The only option with the same value, as "5.8 MeV" has for "5.80 MeV".
    fn valued(&self, text: &str) -> Option<Letters> {
        let Reading::Answer(value) = Numbers.bare(text)? else { return None };
        let has_value = |option: &String| match Numbers.bare(option) {
            Some(Reading::Answer(own)) => own.value == value.value,
            _ => false,
        };
        let mut equal = self.options.iter().enumerate().filter(|(_, option)| has_value(option));
        equal.next().filter(|_| equal.next().is_none()).map(|(index, _)| Letters::nth(index))
    }

    /// The option letter with which `text` starts, and what follows it.
    fn letter<'a>(&self, text: &'a str) -> Option<(Letters, &'a str)> {
        const AFTER_LETTER: &str =
            "is|was|because|since|as|and|or|but|which|seems|fits|matches|would be|best|here|for";
        let text = skip_decoration(text);
        let titled =
            after_any(text, "option|choice|letter|the option|the letter|选项|opción|la opción");
        let text = skip_decoration(titled.unwrap_or(text));
        let inner = skip_decoration(text.trim_start_matches(['(', '[', '<']));
        let letter = *inner.as_bytes().first().filter(|letter| letter.is_ascii_alphabetic())?;
        let index = usize::from(letter.to_ascii_uppercase() - b'A');
        let rest = &inner[1..];
        let (letters, next_word) =
            (Letters::nth(index), rest.strip_prefix(' ').filter(|next| starts_word(next)));
        // "A" and "I" are also words, and a small letter may be a variable.
        let is_word = next_word.is_some_and(|next| match letter {
            _ if titled.is_some() || self.named(rest) == Some(letters) => false,
            b'I' if after_any(next, "was|would be").is_some() => true,
            b'A' | b'I' | b'a'..=b'z' => after_any(next, AFTER_LETTER).is_none(),
            _ => false,
        });
        let is_option = index < self.count() && !is_word && !goes_on(letter, rest);
        is_option.then(|| (letters, rest.trim_start_matches(|c| ")]>】」*$`\"'_".contains(c))))
    }

    /// A letter, or a list of them such as "A and C", and what follows.
    fn letters<'a>(&self, text: &'a str) -> Option<(Reading<Letters>, &'a str)> {
        let (mut chosen, mut rest) = self.letter(text)?;
        let mut hedged = false;
        loop {
            let gap = rest.trim_start_matches([' ', ',', '(']);
            let or = after_any(gap, "or maybe|or possibly|or perhaps|or|maybe|possibly|/|或|또는");
            let comma = rest.starts_with(',').then_some(gap);
            let Some((next, after)) = or
                .or_else(|| after_any(gap, "and|&|和"))
                .or(comma)
                .and_then(|next| self.letter(next))
            else {
                break;
            };
            // In "B, and C is wrong" the second letter starts a new clause.
            if or.is_none()
                && after.starts_with(' ')
                && after_any(after.trim_start(), "and|or|are").is_none()
            {
                break;
            }
            hedged |= or.is_some() && next != chosen;
            (chosen, rest) = (Letters(chosen.0 | next.0), after);
        }
        Some((if hedged { Reading::Hedge } else { Reading::Answer(chosen) }, rest))
    }

    /// Letters run together in order, such as "ACD".
    fn run(&self, text: &str) -> Option<Letters> {
        let run = skip_decoration(text).trim_end_matches(['*', '.', ' ']).as_bytes();
        let in_order = run.len() > 1
            && run.is_sorted_by(|a, b| a < b)
            && run.iter().all(|letter| (b'A'..=b'J').contains(letter));
        in_order.then(|| Letters(run.iter().map(|letter| 1 << (letter - b'A')).sum()))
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
        const LEADS: &str = "is|be|s|option|choice|letter|answer|pick|choose|select|with|say|but|believe|think|\
             that|either|so|thus|therefore|hence|leaves|only|probably|likely|definitely|ist|es|\
             est|é|la";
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
                || among(layout::last_word(before.trim_end_matches(['`', '$', '"', '('])), LEADS);
            (bracketed || c.is_ascii_uppercase() && led)
                .then(|| self.letters(&clause[at..]))
                .flatten()
        });
        by_letter.map(|(reading, _)| reading).or_else(|| match self.quoted(clause) {
            0 => None,
            one if one.is_power_of_two() => Some(Reading::Answer(Letters(one))),
            _ if clause.contains(" or ") => Some(Reading::Hedge),
            _ => self.named(clause.rsplit_once(['=', '≈'])?.1).map(Reading::Answer),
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

    /// The option that a sentence puts forward, and whether it calls it the right one.
    fn proposed(&self, sentence: &str) -> Option<(Reading<Letters>, bool)> {
        let sentence = plain(layout::head(layout::list_item(sentence).unwrap_or(sentence), 1_000));
        let cuts: Vec<Range<usize>> = CLAUSES.find_all(&sentence).take(12).collect();
        let starts = [0].into_iter().chain(cuts.iter().map(|cut| cut.end));
        let ends = cuts.iter().map(|cut| cut.start).chain([sentence.len()]);
        let mut best = None;
        for (start, end) in starts.zip(ends) {
            let clause = &sentence[start..end];
            let concedes = after_any(clause, "although|though|while|whereas").is_some()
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

impl Reader for Choices {
    type Value = Letters;

    fn opening(&self, span: &str) -> Option<Reading<Letters>> {
        let span = plain(span);
        let span = after_any(
            skip_decoration(&span),
            "either|probably|most likely|likely|clearly|definitely|therefore|both",
        )
        .unwrap_or(&span);
        // "B cells" may be the text of option C.
        let by_text = || self.named(span).filter(|_| span.trim().len() > 4);
        match self.letters(span) {
            Some((Reading::Answer(letter), rest)) if layout::has_content(rest) => {
                let rival = rest
                    .split_once(" or ")
                    .filter(|(_, other)| other.starts_with(['(', '*']))
                    .and_then(|(_, other)| self.letter(other));
                Some(if rival.is_some_and(|(other, _)| other != letter) {
                    Reading::Hedge
                } else {
                    Reading::Answer(by_text().unwrap_or(letter))
                })
            }
            Some((reading, _)) => Some(reading),
            None => self
                .named(span)
                .or_else(|| self.run(span))
                .or_else(|| self.valued(span))
                .map(Reading::Answer),
        }
    }

    fn bare(&self, line: &str) -> Option<Reading<Letters>> {
        let line = plain(layout::list_item(line).unwrap_or(line));
        let Some((reading, rest)) = self
            .letters(&line)
            .filter(|(_, rest)| !layout::has_content(rest) || self.named(&line).is_none())
        else {
            return self
                .named(&line)
                .or_else(|| self.run(&line))
                .or_else(|| self.valued(&line))
                .map(Reading::Answer);
        };
        let text = rest.trim_start_matches(['.', ':', '-', ' ', '*']);
        let is_labelled = line[..line.len() - text.len()].contains(['.', ')', ':']);
        let is_option = match self.options.is_empty() {
            true => is_labelled && text.len() < 100 && !REJECTIONS.occur_in(text),
            false => self.named(text).map(Reading::Answer).as_ref() == Some(&reading),
        };
        (!layout::has_content(text) || is_option).then_some(reading)
    }

    fn prose<'a>(&self, text: &'a str) -> Located<'a, Letters> {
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

    fn same(&self, a: &Letters, b: &Letters) -> bool {
        a == b
    }
}
