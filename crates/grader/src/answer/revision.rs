//! What a reply says after its answer: a correction replaces it, and an alternative makes it a
//! hedge.

use super::{Reader, Reading};
use crate::cues::after_any;
use crate::layout::{self, MAX_SPAN, first_sentence};
use crate::lexicon::{
    ADMISSIONS, ALSO_POSSIBLE, ALTERNATIVES, CHECKS, CONFIRMATIONS, RETRACTIONS, SECOND_THOUGHTS,
};
use crate::stance::gives_up;

/// What becomes of an answer, if `rest`, the text from it on, changes it.
pub(super) fn follow<R: Reader>(
    reader: &R,
    reading: &Reading<R::Value>,
    rest: &str,
) -> Option<Reading<R::Value>> {
    // Most replies end with their answer.
    if rest.len() < 32 && rest.bytes().all(|byte| byte.is_ascii_graphic()) {
        return None;
    }
    correction(reader, layout::tail(rest, 4 * MAX_SPAN)).or_else(|| {
        match (reading, alternative(reader, layout::head(rest, 300))?) {
            (Reading::Answer(value), Reading::Answer(other)) if !reader.same(value, &other) => {
                Some(Reading::Hedge)
            }
            _ => None,
        }
    })
}

/// Another answer that `near` offers as well.
fn alternative<R: Reader>(reader: &R, near: &str) -> Option<Reading<R::Value>> {
    let after_box = after_any(near.trim_start_matches(['$', '\\', ')', ' ', ',', '*']), "or");
    let after_cue = || ALTERNATIVES.find_all(near).next().map(|cue| &near[cue.end..]);
    let before_cue = || {
        let lead = layout::open_sentence(&near[..ALSO_POSSIBLE.find_all(near).next()?.start]);
        let clause = lead.rsplit([',', ';']).next()?.trim();
        Some(after_any(clause, "but|though|although|and").unwrap_or(clause))
    };
    let other = after_box.or_else(after_cue).or_else(before_cue)?;
    reader.opening(first_sentence(other.trim_start()))
}

fn correction<R: Reader>(reader: &R, rest: &str) -> Option<Reading<R::Value>> {
    // After the answer "No", a further "No," agrees with it.
    let says_no = after_any(layout::words_of(rest), "no|false").is_some();
    let cue = SECOND_THOUGHTS
        .find_all(rest)
        .filter(|cue| {
            cue.start > 0
                && (rest[cue.start..].starts_with(['—', '–']) || opens_clause(&rest[..cue.start]))
        })
        .filter(|cue| !(says_no && after_any(&rest[cue.start..], "no,").is_some()))
        .filter(|cue| {
            after_any(&rest[cue.start..], "that|this").is_none()
                || follows_answer(&rest[..cue.start])
        })
        .last()?;
    let afterthought = &rest[cue.start..];
    let end = if rest[cue.clone()].ends_with(", it") { cue.end - 2 } else { cue.end };
    let rest = rest[end..].trim_start_matches([',', ':', '.', '!', '—', '…', ' ']);
    let rest = after_any(rest, "no")
        .map_or(rest, |rest| rest.trim_start_matches([',', ':', '.', '—', ' ']));
    let replacement = after_any(rest, "it's|it’s|it is|it was|it should be|that's|that should be")
        .unwrap_or(rest);
    let confirmed = CONFIRMATIONS.occur_in(afterthought);
    let admitted = ADMISSIONS.occur_in(afterthought);
    let last = layout::sentences_back(afterthought).next()?;
    if gives_up(last)
        && !admitted
        && !last.contains(" but ")
        && after_any(afterthought, "sorry|apologies|my apologies|i apologize").is_none()
    {
        return Some(Reading::Declined);
    }
    let only_checks = CHECKS.occur_in(afterthought) && !layout::is_conclusion(last);
    if (confirmed || only_checks) && !admitted || CONFIRMATIONS.occur_in(last) {
        return None;
    }
    let sentence = first_sentence(replacement.trim_start());
    if sentence.len() == replacement.trim().len()
        && let Some(reading) = reader.bare(sentence)
    {
        return Some(reading);
    }
    // "Actually" and "sorry" also introduce mere remarks.
    let is_remark = after_any(afterthought, "actually|sorry|apologies|my apologies|i apologize")
        .is_some()
        && !admitted
        && replacement.len() == rest.len();
    if is_remark && !layout::is_conclusion(last) && !rest.contains('=') {
        return None;
    }
    // A short correction ends in its answer, after saying what went wrong.
    let ending = layout::sentences_back(rest)
        .next()
        .filter(|last| rest.len() < 160 && !layout::is_aside(last) && !layout::is_chatter(last));
    let revised = ending
        .and_then(|last| reader.prose(last))
        .or_else(|| reader.prose(rest))
        .map(|(reading, _)| reading);
    revised.or_else(|| RETRACTIONS.occur_in(afterthought).then_some(Reading::Declined))
}

/// Whether a "that" after this text points at the answer, with which the text starts, and not at
/// some option that is discussed later.
fn follows_answer(before: &str) -> bool {
    let end = [". ", "\n"].iter().filter_map(|stop| layout::head(before, 400).find(stop)).min();
    before.len() < 400 && end.is_none_or(|end| before[end + 1..].split_whitespace().count() <= 2)
}

/// Whether a word after this text starts a clause, unlike the "wait" of "they wait 5 minutes".
fn opens_clause(before: &str) -> bool {
    let before = layout::tail(before, 16).trim_end_matches([' ', '*', '_']);
    let word = layout::last_word(before);
    word.is_empty()
        || before.ends_with('\n')
        || !word.is_ascii()
        || crate::cues::among(word, "but|so|oh|no|ah|and|think|realize|realise")
}
