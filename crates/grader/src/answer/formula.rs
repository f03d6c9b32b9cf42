//! Cuts a formula out of the words and ornaments around it.

use crate::lexicon::FORMULA_REMARKS;
use std::borrow::Cow;

use super::marks::joint;
use crate::cues::after_any;
use crate::layout::{self, formula};

pub(super) fn undecorated(span: &str) -> &str {
    let is_ornament = |c: char| c.is_whitespace() || "*_`\".。,:".contains(c);
    let span =
        span.trim_start_matches(|c| is_ornament(c) && c != '.').trim_end_matches(is_ornament);
    // After a digit, a variable or a bracket, "!" is a factorial.
    let span = span
        .strip_suffix('!')
        .filter(|rest| rest.ends_with(['$', '*']))
        .map_or(span, |rest| rest.trim_end_matches('*'));
    after_any(span, "approximately|exactly|simply|just|equal to|that").map_or(span, str::trim_start)
}

pub(super) fn unexplained(span: &str) -> &str {
    FORMULA_REMARKS.find_all(span).find(|cue| cue.start > 0).map_or(span, |cue| &span[..cue.start])
}

/// The "π/4" of "**π/4** square units".
fn bold_before_unit(span: &str) -> Option<&str> {
    let (bold, rest) = span.trim_start().strip_prefix("**")?.split_once("** ")?;
    let is_unit = rest.chars().all(|c| c.is_alphabetic() || " .".contains(c));
    (is_unit && after_any(rest, "or|and|is|are").is_none()).then_some(bold)
}

/// The formula with which a span starts. Several in a list, as in "$1$, $2$ and $3$", are joined.
pub(super) fn opening_formula(span: &str) -> Option<Cow<'_, str>> {
    let span = undecorated(bold_before_unit(span).unwrap_or(span));
    let Some((first, mut rest)) = formula(span) else {
        let text = undecorated(unexplained(span));
        let remark = text
            .rsplit_once(" (")
            .filter(|(_, remark)| layout::first_word(remark).len() > 4 || remark.starts_with('≈'));
        return Some(remark.map_or(text, |(text, _)| undecorated(text)).into());
    };
    let mut joined = Cow::Borrowed(first);
    while let Some(gap) = layout::head(rest, 40).find(['$', '\\'])
        && let Some(((next, after), joint)) = formula(&rest[gap..]).zip(joint(&rest[..gap]))
    {
        joined.to_mut().extend([joint, next]);
        rest = after;
    }
    // "$x$ is 5" only names the answer, and "$x > 5$ is the solution" gives it.
    let complement = after_any(rest.trim_start(), "is|are|equals").map(str::trim_start);
    complement.is_none_or(|words| after_any(words, "the|our").is_some()).then_some(joined)
}
