//! What a reply says after its answer: a correction replaces it, and an alternative makes it a
//! hedge.

use super::{Reader, Reading};
use crate::cues::{Cues, after_any};
use crate::layout::{self, MAX_SPAN, first_sentence};

/// The speaker may be about to change their answer.
static SECOND_THOUGHTS: Cues = Cues::new(
    "wait|actually|hmm|oops|sorry|correction|hold on|scratch that|make that|I mean|I meant|\
     on second thought|on reflection|I made a mistake|I made an error|the correct total|\
     the correct value|the correct result|the correct count|the correct number|I was wrong|\
     I forgot|I missed|I misread|I miscounted|my mistake|that's wrong|that is wrong|\
     that's not right|no, it|or rather|等等|不对|更正|잠깐|아니,|espera|attendez|warte",
);
static ADMISSIONS: Cues = Cues::new(
    "oops|correction|scratch that|make that|I mean|I meant|on second thought|on reflection|\
     mistake|error|wrong|forgot|missed|misread|miscounted|miscalculated|not right|incorrect|\
     no,|no wait|wait no|wait, no|or rather|should be|the correct|不对|更正|아니,",
);
static RETRACTIONS: Cues =
    Cues::new("I was wrong|that's wrong|that is wrong|that's not right|scratch that");
static CONFIRMATIONS: Cues = Cues::new(
    "is correct|'s correct|is right|'s right|was right|checks out|confirms|confirmed|holds|\
     stands|yes|✓|✔|✅|no mistake|no error",
);
static CHECKS: Cues = Cues::new("check|recheck|verify|confirm");
static ALTERNATIVES: Cues = Cues::new(
    "or maybe|or perhaps|or possibly|or it could be|or it might be|could also be|might also be|\
     may also be|or is it",
);

/// Applies whatever `rest`, the text from the answer on, does to it.
pub(super) fn follow<R: Reader>(
    reader: &R,
    reading: Reading<R::Value>,
    rest: &str,
) -> Reading<R::Value> {
    if let Some(revised) = correction(reader, layout::tail(rest, 4 * MAX_SPAN)) {
        return revised;
    }
    let Reading::Answer(value) = &reading else { return reading };
    let near = layout::head(rest, 300);
    let after_box = after_any(near.trim_start_matches(['$', '\\', ')', ' ', ',', '*']), "or");
    let alternative =
        after_box.or_else(|| ALTERNATIVES.find_all(near).next().map(|cue| &near[cue.end..]));
    match alternative.and_then(|other| reader.opening(first_sentence(other.trim_start()))) {
        Some(Reading::Answer(other)) if !reader.same(value, &other) => Reading::Hedge,
        _ => reading,
    }
}

fn correction<R: Reader>(reader: &R, rest: &str) -> Option<Reading<R::Value>> {
    let cue = SECOND_THOUGHTS
        .find_all(rest)
        .filter(|cue| cue.start > 0 && opens_clause(&rest[..cue.start]))
        .last()?;
    let afterthought = &rest[cue.start..];
    let end = if rest[cue.clone()].ends_with(", it") { cue.end - 2 } else { cue.end };
    let rest = rest[end..].trim_start_matches([',', ':', '.', '!', '—', '…', ' ']);
    let rest = after_any(rest, "no")
        .map_or(rest, |rest| rest.trim_start_matches([',', ':', '.', '—', ' ']));
    let replacement =
        after_any(rest, "it's|it’s|it is|it should be|that's|that should be").unwrap_or(rest);
    let confirmed = CONFIRMATIONS.occur_in(afterthought);
    let admitted = ADMISSIONS.occur_in(afterthought);
    let last = layout::sentences_back(afterthought).next()?;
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
    let is_remark = after_any(afterthought, "actually|sorry").is_some()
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

/// Whether a word after this text starts a clause, unlike the "wait" of "they wait 5 minutes".
fn opens_clause(before: &str) -> bool {
    let before = layout::tail(before, 16).trim_end_matches([' ', '*', '_']);
    let word = layout::last_word(before);
    word.is_empty()
        || before.ends_with('\n')
        || !word.is_ascii()
        || crate::cues::among(word, "but|so|oh|no|ah|and|think|realize|realise")
}
