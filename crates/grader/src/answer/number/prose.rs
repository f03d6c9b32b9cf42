//! Picks the sentence that holds a numeric answer, when the reply does not state one.

use super::numeral::{Form, Numeral};
use super::sentence::{self, Pick};
use super::tokens::{Kind, tokens};
use super::words::Word;
use super::{Numbers, Quantity, is_bare, written_in};
use crate::answer::{Located, MAX_SENTENCES, Reading};
use crate::cues::{after_any, among};
use crate::exact::Exact;
use crate::layout::{self, tail};
use crate::lexicon::{COMMENTS, NONE_LEFT, RESUMPTIONS, STEPS, SUPPORT, TITLED_CHECKS};
use crate::plain::plain;
use crate::stance::gives_up;

struct Candidate<'a> {
    pick: Pick,
    sentence: &'a str,
}

impl Candidate<'_> {
    fn is_firm(&self) -> bool {
        self.pick.bold || self.pick.concluding && !self.pick.weak
    }

    /// It could be a step of the working, being neither a remark nor only a qualifier.
    fn is_step(&self) -> bool {
        !self.pick.weak && !self.is_commentary()
    }

    /// It reads as a remark on an answer that came earlier.
    fn is_commentary(&self) -> bool {
        let words = layout::words_of(self.sentence);
        !self.pick.bold
            && after_any(words, &COMMENTS).is_some()
            && after_any(words, &STEPS).is_none()
    }
}

pub(super) fn read<'a>(reader: &Numbers<'_>, text: &'a str) -> Located<'a, Quantity> {
    let Some(mut found) = conclusion(reader, text) else { return none_left(text) };
    if found.pick.given && !text.contains('=') {
        return None;
    }
    let earlier = &text[..layout::offset(text, found.sentence) + found.sentence.len()];
    if found.pick.computed || !found.pick.bold && !layout::is_conclusion(found.sentence) {
        found = supported(reader, earlier, &found).unwrap_or(found);
    }
    let ends_working = found.pick.concluding && memchr::memchr(b'=', earlier.as_bytes()).is_some();
    if !found.pick.bold && !ends_working {
        found = headline(reader, text).unwrap_or(found);
    }
    if !found.pick.concluding && layout::list_item(found.sentence).is_some() {
        found = itemized(reader, text).unwrap_or(found);
    }
    if !found.pick.fits && !found.is_firm() && !found.pick.computed {
        found = fitting(reader, text).unwrap_or(found);
    }
    Some((found.pick.reading, found.sentence))
}

/// In a reply with no working, the first of its opening sentences to give what is asked for.
fn fitting<'a>(reader: &Numbers<'_>, text: &'a str) -> Option<Candidate<'a>> {
    reader.wanted().filter(|_| !layout::head(text, layout::MAX_SPAN).contains('='))?;
    let opening = layout::sentences(text).take(2).take_while(|it| !layout::is_planning(it));
    opening.filter_map(|sentence| candidate(reader, text, sentence)).find(|it| it.pick.fits)
}

/// Zero, for a reply with no number that ends by saying that nothing is left.
fn none_left(text: &str) -> Located<'_, Quantity> {
    let sentence = layout::sentences_back(text).next()?;
    let last_word = layout::last_word(sentence.trim_end_matches(['.', '!']));
    let denies = sentence.split(' ').any(|word| among(word, "no"))
        && among(last_word, "left|remain|remains|remaining");
    let zero = Quantity::new(Ok(Exact::ZERO), Form::Spelled);
    (denies || NONE_LEFT.occur_in(sentence)).then_some((Reading::Answer(zero), sentence))
}

/// The answer that `last` only checks or explains. `text` ends with `last`.
fn supported<'a>(
    reader: &Numbers<'_>,
    text: &'a str,
    last: &Candidate<'_>,
) -> Option<Candidate<'a>> {
    let near = tail(text, layout::MAX_SPAN);
    let mut cues = SUPPORT.find_all(near).peekable();
    cues.peek()?;
    // A heading such as "Final amount" shows that the working went on.
    let resumed = RESUMPTIONS.find_all(near).last().map_or(0, |heading| heading.start);
    let cue = cues.find(|cue| cue.start >= resumed)?;
    let is_check =
        after_any(&near[cue.start..], "explanation|here|breakdown|this|reasoning|why").is_none();
    let before = &text[..layout::offset(text, near) + cue.start];
    let before = &before[..before.len() - layout::open_sentence(before).len()];
    let lead = &text[..layout::offset(text, last.sentence)];
    let is_titled = after_any(&near[cue.start..], &TITLED_CHECKS).is_some();
    let is_ticked = last.sentence.contains(['✓', '✔', '✅']);
    let resumes = lead.ends_with("\n\n")
        && lead.len() > before.len()
        && layout::list_item(last.sentence).is_none()
        && !last.pick.computed
        && !last.pick.weak
        && !last.is_commentary()
        && !is_ticked;
    // A heading such as "Verification for 840:" names the answer.
    let heading = layout::first_sentence(&text[before.len()..]);
    let named = candidate(reader, text, heading)
        .filter(|_| is_check && !resumes && heading.len() < 32 && !heading.contains('='));
    named.or_else(|| {
        conclusion(reader, before).filter(|claim| match is_check {
            true if claim.pick.bold => true,
            true => {
                !resumes
                    && (claim.is_firm()
                        || (claim.pick.computed || is_titled && claim.is_step())
                            && (is_ticked || !last.pick.concluding))
            }
            false => {
                let is_overruled =
                    claim.pick.weak || last.pick.bold || layout::is_conclusion(last.sentence);
                (claim.is_firm() || !is_overruled)
                    && before.len() < 400
                    && !layout::is_planning(claim.sentence)
            }
        })
    })
}

/// An opening sentence with the only bold text of the reply.
fn headline<'a>(reader: &Numbers<'_>, text: &'a str) -> Option<Candidate<'a>> {
    memchr::memchr(b'*', layout::head(text, 300).as_bytes())?;
    let first = layout::sentences(text).take(3).find(|sentence| !layout::is_chatter(sentence))?;
    let is_alone = first.contains("**") && !layout::after(text, first).contains("**");
    candidate(reader, text, first)
        .filter(|first| is_alone && first.pick.bold && !layout::is_planning(first.sentence))
}

/// An opening sentence whose number the list after it adds up to, and never uses.
fn itemized<'a>(reader: &Numbers<'_>, text: &'a str) -> Option<Candidate<'a>> {
    let first =
        candidate(reader, text, layout::sentences(text).next()?).filter(Candidate::is_step)?;
    let list = layout::after(text, first.sentence);
    let Reading::Answer(quantity) = &first.pick.reading else { return None };
    let is_summary = list.len() < 600
        && !layout::is_planning(first.sentence)
        && layout::list_item(first.sentence).is_none()
        && !first.pick.computed
        && written_in(list).iter().all(|other| other.value != quantity.value)
        && follows_from(list, &first);
    is_summary.then_some(first)
}

fn candidate<'a>(reader: &Numbers<'_>, text: &'a str, sentence: &'a str) -> Option<Candidate<'a>> {
    let unmarked = sentence.trim_start_matches(['#', ' ']);
    let item =
        layout::list_item(unmarked).or_else(|| layout::list_item(unmarked.strip_prefix("**")?));
    let words = plain(item.unwrap_or(sentence));
    let mut tokens = tokens(&words);
    let mut declined = false;
    if let Some(at) =
        tokens.iter().position(|token| token.is(Word::Unable)).filter(|_| gives_up(&words))
    {
        // Only a guess after "but" still counts.
        let guess = tokens[at..].iter().position(|token| token.is(Word::But));
        tokens.drain(..guess.map_or(tokens.len(), |but| at + but));
        declined = true;
    }
    let before = &text[..layout::offset(text, sentence)];
    let last_result = std::cell::LazyCell::new(|| last_result(before));
    let echoes = |numeral: &Numeral| {
        last_result.as_ref().is_some_and(|result| result.value == numeral.value)
    };
    let Some(mut pick) =
        sentence::pick(reader, sentence, &tokens, echoes).filter(|pick| !(declined && pick.weak))
    else {
        let pick = Pick {
            reading: Reading::Declined,
            bold: false,
            computed: false,
            concluding: true,
            weak: false,
            given: false,
            fits: false,
        };
        return declined.then_some(Candidate { pick, sentence });
    };
    let is_heading = layout::ends_with(sentence, ':')
        || unmarked.len() < sentence.len()
        || item.is_some() && sentence.starts_with("**");
    pick.bold = (pick.bold || item.is_none() && is_bare(&tokens)) && !is_heading;
    pick.weak |= is_heading && !pick.computed;
    pick.reading = reader.localized(pick.reading, &tokens);
    Some(Candidate { pick, sentence })
}

/// The number after the last equals sign.
fn last_result(before: &str) -> Option<Numeral> {
    let before = tail(before, 400);
    let result = plain(layout::head(&before[before.rfind('=')? + 1..], 24));
    tokens(&result).first()?.numeral().cloned()
}

/// The last sentence with a number, unless it only remarks on an earlier one.
fn conclusion<'a>(reader: &Numbers<'_>, text: &'a str) -> Option<Candidate<'a>> {
    let sentences = layout::sentences_back(text).take(MAX_SENTENCES);
    let mut candidates = sentences.filter_map(|sentence| candidate(reader, text, sentence));
    let mut aside = None;
    let last = loop {
        let Some(found) = candidates.next() else { return aside };
        if !layout::is_aside(found.sentence) && !layout::is_chatter(found.sentence) {
            break found;
        }
        aside = aside.or(Some(found).filter(|found| !layout::ends_with(found.sentence, '?')));
    };
    let is_result = last.is_firm() || last.pick.computed;
    if is_result && !last.is_commentary()
        || last.is_step() && ends_working(text, &last)
        || sums_up(text, &last)
    {
        return Some(last);
    }
    let earlier = candidates.filter(|earlier| !layout::is_aside(earlier.sentence));
    Some(overruling(text, &last, earlier).unwrap_or(last))
}

/// Whether a sentence such as "That's 21 in all" works out a result from the numbers before it.
fn sums_up(text: &str, last: &Candidate<'_>) -> bool {
    let before = &text[..layout::offset(text, last.sentence)];
    after_any(last.sentence, "that's|that’s|that is|this is|that would be").is_some()
        && !last.pick.weak
        && !last.sentence.contains(" than ")
        && !tail(before, 600).contains(['*', '='])
        && follows_from(before, last)
}

/// Whether a plain sentence is the last step of some working.
fn ends_working(text: &str, last: &Candidate<'_>) -> bool {
    let before = &text[..layout::offset(text, last.sentence)];
    let follows_sums = tail(before, 300).contains('=') && !before.ends_with("\n\n");
    follows_sums && !tail(before, 600).contains("**")
        || follows_from(&text[..before.len() + last.sentence.len()], last)
}

/// The earlier sentence on which `last` only remarks. `earlier` runs backwards.
fn overruling<'a>(
    text: &'a str,
    last: &Candidate<'_>,
    earlier: impl Iterator<Item = Candidate<'a>>,
) -> Option<Candidate<'a>> {
    let mut first = None;
    for earlier in earlier {
        let outranks = match earlier.pick.reading {
            Reading::Declined => last.pick.weak,
            _ if earlier.pick.bold => !last.pick.computed || !earlier.pick.computed,
            _ if earlier.pick.computed => last.pick.weak && !last.pick.concluding,
            _ => earlier.is_firm() && !last.is_step() && !last.pick.computed,
        };
        if outranks {
            return Some(earlier);
        } else if earlier.pick.computed
            || earlier.pick.concluding
            || layout::is_planning(earlier.sentence)
        {
            return None;
        }
        first = Some(earlier);
    }
    // With no working in sight, a reply gives its answer first and the background after.
    let has_working = last.pick.computed
        || last.pick.concluding && !last.is_commentary()
        || layout::sentences(text).next().is_some_and(layout::is_planning);
    first.filter(|first| !has_working && leads(text, first, last))
}

/// Whether `first` opens the reply with something that can be its answer.
fn leads(text: &str, first: &Candidate<'_>, last: &Candidate<'_>) -> bool {
    let Reading::Answer(quantity) = &first.pick.reading else { return false };
    let is_year = quantity.approximate().is_some_and(|year| (1000.0..2100.0).contains(&year));
    layout::sentences(text).take(2).any(|opening| std::ptr::eq(opening, first.sentence))
        && layout::list_item(first.sentence).is_none()
        && !layout::sentences(layout::from(text, first.sentence))
            .take(2)
            .all(|line| line.contains(": "))
        && (!first.pick.weak || !last.is_step() || is_year)
}

/// Whether the candidate is one step of arithmetic from the other numbers in `text`, and so the end
/// of some working.
fn follows_from(text: &str, candidate: &Candidate<'_>) -> bool {
    let Reading::Answer(quantity) = &candidate.pick.reading else { return false };
    let Some(target) = quantity.approximate() else { return false };
    let text = plain(tail(text, 300));
    let tokens = tokens(&text);
    let values = tokens.iter().filter_map(|token| match &token.kind {
        Kind::Number(numeral) => numeral.value.as_ref().ok().map(|value| value.to_f64()),
        _ => None,
    });
    let values: Vec<f64> = values.rev().filter(|value| *value != target).take(10).collect();
    let near = |value: f64| (value - target).abs() <= target.abs() * 1e-9;
    let combines = |a: f64, b: f64| {
        [a + b, (a - b).abs(), a * b, a / b, b / a, a * b / 100.0].into_iter().any(near)
    };
    let pairs =
        values.iter().enumerate().any(|(at, a)| values[at + 1..].iter().any(|b| combines(*a, *b)));
    pairs || values.len() > 2 && near(values.iter().sum())
}
