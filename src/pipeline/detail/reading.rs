//! Where in a reply its grader read the answer.

use std::ops::Range;

use pi_eval_core::Reply;
use pi_eval_grader::{Grader, Place, Response, visible};

/// A passage that is longer than this shows little by being marked.
const LONGEST_MARK: usize = 300;

/// `None` where that cannot be told, since a mark on other text would mislead.
pub(super) fn answer_at(grader: &Grader, reply: &Reply) -> Option<Range<usize>> {
    if grader.runs_programs() || reply.redacted.is_some() {
        return None;
    }
    let text = &*reply.text;
    let (grade, explanation) = grader.explain(&Response::text(text)).ok()?;
    let answer = grade.extracted?;
    let (Some(place), Some(passage)) =
        (explanation.place.filter(|it| *it != Place::Field), explanation.passage_at)
    else {
        return in_literal_scope(grader, text, &answer);
    };
    // The answer may be extracted in another spelling than the reply's, which a candidate then has.
    let weighed = explanation.candidates.iter().max_by_key(|it| it.weight).map(|it| &it.text);
    let find = |spelling: &String| {
        let mut found = occurrences(text, passage.clone(), spelling);
        if matches!(place, Place::Prose | Place::Revision) { found.last() } else { found.next() }
    };
    let line = text[passage.clone()]
        .lines()
        .next()
        .filter(|line| line.len() <= LONGEST_MARK && place != Place::Revision);
    let whole = || line.map(|line| passage.start..passage.start + line.len());
    find(&answer).or_else(|| find(weighed?)).or_else(whole)
}

/// For a grader that reads the whole reply or its last line. Only `number` says which of several it takes.
fn in_literal_scope(grader: &Grader, text: &str, answer: &str) -> Option<Range<usize>> {
    let (spec, shown) = (serde_json::json!(grader.spec()), visible(text));
    let scope = match spec["scope"].as_str() {
        Some("last_line") => shown.trim().lines().last()?,
        _ => &shown,
    };
    let start = text[..text.rfind(&*shown)? + shown.len()].rfind(scope)?;
    let mut found = occurrences(text, start..start + scope.len(), answer);
    let is_literal =
        ["full", "last_line"].iter().any(|it| spec["scope"] == *it) || spec["which"].is_string();
    match spec["which"].as_str() {
        _ if spec["grader"] != "number" || !is_literal => {
            found.next().filter(|_| found.next().is_none())
        }
        Some("last") => found.last(),
        _ => found.next(),
    }
}

/// Where `part` stands in a range of the text, other than inside a longer word or number.
fn occurrences<'a>(
    text: &'a str,
    within: Range<usize>,
    part: &'a str,
) -> impl Iterator<Item = Range<usize>> + 'a {
    fn goes_on(edge: Option<char>, mut beyond: impl Iterator<Item = char>) -> bool {
        let (edge, next) = (edge.unwrap_or(' '), beyond.next().unwrap_or(' '));
        edge.is_ascii_alphabetic() && next.is_ascii_alphanumeric()
            || edge.is_ascii_digit()
                && (next.is_ascii_digit()
                    || ".,".contains(next) && beyond.next().is_some_and(|it| it.is_ascii_digit()))
    }
    let found = text[within.clone()].match_indices(part).filter(|_| !part.is_empty());
    found.map(move |(at, _)| within.start + at..within.start + at + part.len()).filter(move |at| {
        !goes_on(part.chars().next(), text[..at.start].chars().rev())
            && !goes_on(part.chars().last(), text[at.end..].chars())
    })
}

#[cfg(test)]
mod tests {
    use pi_eval_grader::Spec;

    use super::*;

    #[test]
    fn the_mark_is_on_what_was_read_or_on_nothing() {
        for (name, key, marked) in [
            ("number", "42", "The answer is «42». To check: 42 / 6 = 7."),
            ("number", "42", "«42»\nThat is 6 x 7, and 42 is even."),
            ("number", "42", "<think>42? 41?</think>It is «42»."),
            ("number", "42", "Of 420 and 4.42, neither.\n\nSo 42 + 0 = «42»."),
            ("number", "1200", "We get 1200 cents, no dollars.\nAnswer: «1,200»"),
            ("number", "12", "There are «twelve» of them."),
            ("number", "42", "Then 42 follows: $\\boxed{«42»}$. I like 42."),
            ("number", "42", "The answer is 41. Wait, no: it is «42»."),
            ("number", "42", r#"{"answer": 42, "why": "42 is 6 x 7"}"#),
            ("number", "42", "42? <answer>«42»</answer> Yes, 42."),
            ("number", "42", "42, I think.\n#### «42»"),
            ("number scope=full", "42", "«42» it is, yes, 42"),
            ("number which=last", "42", "42 it is, yes, «42»"),
            ("number scope=last_line", "42", "42 it is.\nANSWER: «42»\n"),
            ("choice", "A", "The answer is «A». A good one, as A is short."),
            ("choice", "B", "Not A. Answer: («B») since B fits"),
            ("exact", "Paris", "Où? The capital is «Paris»."),
            ("exact", "Paris", "<think>Paris</think>«Paris»"),
            ("math", "1/2", "So $\\boxed{«\\frac{1}{2}»}$, or half."),
        ] {
            let mut spec = Spec::default();
            for setting in format!("grader={name} expected={key}").split(' ') {
                let (field, value) = setting.split_once('=').unwrap();
                spec.set(field, value.into()).unwrap();
            }
            let mut reply = Reply::text(marked.replace(['«', '»'], ""));
            if let Some(at) = answer_at(&Grader::new(spec).unwrap(), &reply) {
                reply.text.insert(at.end, '»');
                reply.text.insert(at.start, '«');
            }
            assert_eq!(reply.text, marked);
        }
    }
}
