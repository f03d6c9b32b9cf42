//! The places where a reply states its answer: `\boxed{}`, tags, "Answer:" and "the answer is".

use crate::lexicon::{
    ANSWER_PHRASES, ANSWER_VERBS, APPRAISALS, COUNTERFACTUAL, DISOWNING, HYPOTHETICAL, MARKS,
    PROMISES,
};
use std::borrow::Cow;
use std::ops::Range;

use crate::cues::{after_any, among};
use crate::layout::{
    self, MAX_SPAN, braced, first_sentence, formula, head, last_word, open_sentence, tail,
};

/// A stated answer.
pub(super) enum Mark<'a> {
    /// In a box or a JSON string; `rest` follows it.
    Enclosed { content: Cow<'a, str>, rest: &'a str },
    /// Between `<answer>` tags.
    Tagged { content: &'a str, rest: &'a str },
    /// After "Answer:".
    Labelled(&'a str),
    /// After "the answer is".
    Said(&'a str),
    /// Counts only if it is nothing but an answer: after `####`, or before "is the answer".
    Alone(&'a str),
}

impl Mark<'_> {
    pub fn len(&self) -> usize {
        match self {
            Self::Enclosed { content, .. } => content.len(),
            Self::Tagged { content: span, .. }
            | Self::Labelled(span)
            | Self::Said(span)
            | Self::Alone(span) => span.len().min(MAX_SPAN),
        }
    }
}

/// Where the words that may be marks are.
pub(super) struct Marks {
    hits: Vec<Range<usize>>,
    /// Where a new question starts.
    pub next_turn: Option<usize>,
}

impl Marks {
    pub fn scan(text: &str) -> Self {
        let mut marks = Self { hits: Vec::new(), next_turn: None };
        for hit in MARKS.find_all(text) {
            match &text.as_bytes()[hit.clone()] {
                [b'\n', b'Q' | b'P' | b'U' | b'H', ..] => {
                    marks.next_turn = marks.next_turn.or(Some(hit.start))
                }
                _ => marks.hits.push(hit),
            }
        }
        marks.drop_run_on(text);
        marks
    }

    pub fn is_empty(&self) -> bool {
        self.hits.is_empty()
    }

    /// Three or more like lines that each only state an answer are a model running on from its
    /// few-shot examples. The first is its answer.
    fn drop_run_on(&mut self, text: &str) {
        let stem = |hit: &Range<usize>| {
            let start = tail(&text[..hit.start], 16).rsplit('\n').next()?;
            let end = head(&text[hit.end..], 32).split('\n').next().filter(|end| end.len() < 24)?;
            Some(start).filter(|start| {
                start.len() < 14 && among(start.trim(), "the") && !end.contains([',', ';'])
            })
        };
        let follows = |pair: &&[Range<usize>]| {
            let between = &text[pair[0].end..pair[1].start];
            between.len() < 40
                && layout::lines(between).count() == 2
                && stem(&pair[0]).and(stem(&pair[1])).is_some()
        };
        if self.hits.len() >= 3 {
            let repeats = self.hits.windows(2).rev().take(1_000).take_while(follows).count();
            self.hits.truncate(self.hits.len() - if repeats >= 2 { repeats } else { 0 });
        }
    }

    pub fn last_first<'a>(&self, text: &'a str) -> impl Iterator<Item = Mark<'a>> {
        self.hits.iter().enumerate().rev().take(1_000).filter_map(move |(index, hit)| {
            let (before, rest) = (&text[..hit.start], &text[hit.end..]);
            match text.as_bytes()[hit.start] {
                b'\\' => boxed(text, &self.hits[..=index]),
                b'#' => Some(Mark::Alone(head(rest, MAX_SPAN).lines().next()?.trim())),
                b'\n' => (rest.len() < MAX_SPAN && !rest.contains('\n'))
                    .then(|| Mark::Labelled(rest.trim())),
                _ => tagged(before, rest).or_else(|| worded(before, &text[hit.clone()], rest)),
            }
        })
    }
}

fn box_content(rest: &str) -> Option<(&str, &str)> {
    let inside = head(rest, MAX_SPAN + 8).trim_start();
    let content = match braced(inside) {
        Some((content, _)) => content,
        None if rest.starts_with(' ') && !inside.starts_with('{') => {
            let (word, after) =
                inside.split_at(inside.find(['$', ' ', '\n']).unwrap_or(inside.len()));
            // "In \boxed format" only speaks of the command.
            let is_prose =
                word.starts_with(char::is_alphabetic) && (word.len() > 1 || after.starts_with(' '));
            Some(word).filter(|_| !is_prose || after.starts_with('$'))?
        }
        None => return None,
    };
    let rest = layout::after(rest, content);
    Some((content, rest.strip_prefix('}').unwrap_or(rest)))
}

/// The last box, joined with the boxes that are listed just before it.
fn boxed<'a>(text: &'a str, hits: &[Range<usize>]) -> Option<Mark<'a>> {
    let (hit, earlier) = hits.split_last()?;
    let (content, rest) = box_content(&text[hit.end..])?;
    let follows_box =
        earlier.iter().rev().take(16).any(|other| text.as_bytes()[other.start] == b'\\');
    if follows_box && COUNTERFACTUAL.occur_in(open_sentence(tail(&text[..hit.start], 200))) {
        return None;
    }
    let mut content = Cow::Borrowed(content);
    let mut start = hit.start;
    for other in
        earlier.iter().rev().take(16).take_while(|other| text.as_bytes()[other.start] == b'\\')
    {
        let Some((item, after_item)) = box_content(&text[other.end..]) else { break };
        let Some(joint) = text.get(layout::offset(text, after_item)..start).and_then(joint) else {
            break;
        };
        if item.trim() != content.trim() {
            content = Cow::Owned([item, joint, &content].concat());
        }
        start = other.start;
    }
    (content.len() <= MAX_SPAN && layout::has_content(&content))
        .then_some(Mark::Enclosed { content, rest })
}

/// How the text between two boxes or formulas joins them into a list, if it does.
pub(super) fn joint(gap: &str) -> Option<&'static str> {
    let words = || gap.split(|c: char| !c.is_alphabetic()).filter(|word| word.len() > 1);
    if gap.len() > 40
        || gap.contains('.')
        || !words().all(|word| among(word, "and|or|maybe|perhaps|possibly|text|quad"))
    {
        return None;
    }
    match words().any(|word| word == "or") {
        true => Some(" or "),
        false => (gap.replace("\\,", "").contains(',') || words().any(|word| word == "and"))
            .then_some(", "),
    }
}

/// `<answer>..</answer>`, `[ANSWER]..[/ANSWER]`, or `"answer": ..` in JSON that is part of a longer
/// reply.
fn tagged<'a>(before: &'a str, rest: &'a str) -> Option<Mark<'a>> {
    if let Some(inside) = rest.strip_prefix(['>', ']']) {
        let opening = tail(before, 12).trim_end_matches(|c: char| c.is_alphabetic() || c == '_');
        let inside = head(Some(inside).filter(|_| opening.ends_with(['<', '[']))?, MAX_SPAN);
        let content =
            &inside[..inside.find("</").or_else(|| inside.find("[/")).unwrap_or(inside.len())];
        return Some(Mark::Tagged { content: content.trim(), rest: layout::after(rest, content) });
    }
    let value = head(rest.strip_prefix(['"', '\''])?, MAX_SPAN)
        .trim_start()
        .strip_prefix(':')?
        .trim_start();
    let content = match value.chars().next()? {
        quote @ ('"' | '\'') => value[1..].split(quote).next()?,
        '[' => value.split_inclusive(']').next()?,
        _ => value.split(['}', '\n', '"', '\'']).next()?.trim_end_matches([',', ' ']),
    };
    Some(Mark::Enclosed {
        content: content.replace("\\\\", "\\").into(),
        rest: &rest[rest.len()..],
    })
}

fn is_hypothetical(lead: &str) -> bool {
    lead.len() > 8
        && (lead.trim_start().starts_with('(') && !lead.contains(')')
            || HYPOTHETICAL.occur_in(lead))
}

/// The word "answer", in some language, and what links it to the answer.
fn worded<'a>(before: &'a str, word: &str, rest: &'a str) -> Option<Mark<'a>> {
    let lead = open_sentence(tail(before, 200));
    let previous = last_word(lead);
    if among(previous, &DISOWNING) && !(among(previous, "your") && lead.len() < 12)
        || is_hypothetical(lead)
    {
        return None;
    }
    let near = skip_decoration(head(rest, 160));
    let is_heading =
        lead.len() < 32 && !among(previous, "this|that|my") && lead.split_whitespace().count() <= 3;
    if let Some(value) = after_label(near).or_else(|| word.ends_with([':', '：']).then_some(near))
    {
        let span = span(layout::from(rest, value))?;
        return Some(if PROMISES.occur_in(lead) && !span.contains(['\\', '$']) {
            Mark::Alone(span)
        } else {
            Mark::Labelled(span)
        });
    }
    if is_heading && near.starts_with(['\n', '\r']) {
        return Some(Mark::Labelled(span(layout::from(rest, near))?));
    }
    let unlinked =
        matches!(word, "답은" | "故选" | "उत्तर" | "jawabannya" | "Jawabannya").then_some(near);
    match after_verb(near).or(unlinked) {
        Some(value) => said(layout::from(rest, value)),
        None => subject(lead).map(Mark::Alone),
    }
}

fn skip_decoration(text: &str) -> &str {
    text.trim_start_matches([' ', '\t', '\u{a0}', '\u{202f}', '*', '_', '}'])
}

/// What follows the colon of "Answer:" or "Answer (in dollars):".
fn after_label(text: &str) -> Option<&str> {
    let text = match text.strip_prefix('(').and_then(|inner| inner.split_once(')')) {
        Some((_, rest)) => skip_decoration(rest),
        None => after_any(text, "finale|final|correcta|correcte").map_or(text, skip_decoration),
    };
    text.strip_prefix([':', '：', '=', '→', '—'])
        .or_else(|| text.strip_prefix("- "))
        .or_else(|| text.strip_prefix("– "))
}

/// What follows the verb of "answer is" or "answer to this question must be".
fn after_verb(text: &str) -> Option<&str> {
    let verb = |text| after_any(text, &ANSWER_VERBS);
    verb(text).or_else(|| {
        let phrase = first_sentence(text);
        after_any(phrase, &ANSWER_PHRASES)?;
        phrase.match_indices(' ').find_map(|(at, _)| verb(&text[at + 1..]))
    })
}

fn said(rest: &str) -> Option<Mark<'_>> {
    let near = skip_decoration(head(rest, 40));
    if after_any(near, &APPRAISALS).is_some() {
        return None;
    }
    let near = after_any(near, "as follows|the following").unwrap_or(near);
    let span =
        span(near.strip_prefix([':', '：']).map_or(rest, |value| layout::from(rest, value)))?;
    (!layout::ends_with(span, '?')).then_some(Mark::Said(span))
}

/// The "42" of "So 42 is the correct answer".
fn subject(lead: &str) -> Option<&str> {
    let (subject, complement) = lead.rsplit_once(" is ")?;
    let affirms = complement
        .split_whitespace()
        .all(|word| among(word, "the|my|our|correct|right|final|best"));
    let subject = subject.rsplit(", ").next()?.trim();
    Some(after_any(subject, "so|thus|therefore|hence").unwrap_or(subject).trim())
        .filter(|_| affirms)
}

/// The sentence or displayed formula that follows a mark, on the same line or the next that says
/// something.
fn span(rest: &str) -> Option<&str> {
    let mut rest = head(rest, MAX_SPAN);
    for _ in 0..8 {
        // The emphasis that closes "**Answer:**" is not part of the answer.
        let closed = rest.trim_start_matches(['*', '_', '}']);
        let spaced = if closed.starts_with(char::is_whitespace) { closed } else { rest };
        rest = spaced.trim_start();
        if spaced[..spaced.len() - rest.len()].contains('\n')
            && !rest.starts_with(|c: char| c.is_ascii_digit())
        {
            rest = layout::list_item(rest).unwrap_or(rest);
        }
        rest = after_placeholder(rest).unwrap_or(rest);
        let sentence = first_sentence(rest);
        if let Some((_, after)) =
            formula(rest).filter(|(_, after)| rest.len() - after.len() > sentence.len())
        {
            return Some(&rest[..rest.len() - after.len()]);
        }
        if layout::has_content(sentence) && !layout::is_fence(sentence) {
            return Some(sentence);
        }
        rest = layout::after(rest, sentence);
    }
    None
}

/// What follows a placeholder from the prompt's template, such as "$LETTER =".
fn after_placeholder(text: &str) -> Option<&str> {
    let rest = after_any(text, "$letter|$answer|$number|<letter>|[letter]")?;
    Some(rest.trim_start_matches([' ', '=', ':', '*']))
}
