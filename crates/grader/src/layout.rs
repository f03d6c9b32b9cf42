//! Lines, sentences and decoration. Nothing here reads more than [`MAX_SPAN`] bytes for one piece.

use crate::cues::{after_any, among};
use crate::lexicon::{ASIDES, CHATTER, CONCLUSIONS, PLANS, PLEASANTRIES};

/// The longest sentence or stated answer that is read, in bytes.
pub(crate) const MAX_SPAN: usize = 6_000;

/// Where `part`, a slice of `text`, starts.
pub(crate) fn offset(text: &str, part: &str) -> usize {
    (part.as_ptr() as usize).saturating_sub(text.as_ptr() as usize).min(text.len())
}

/// The text from where its slice `part` starts.
pub(crate) fn from<'a>(text: &'a str, part: &str) -> &'a str {
    &text[offset(text, part)..]
}

/// The text after its slice `part`.
pub(crate) fn after<'a>(text: &'a str, part: &str) -> &'a str {
    &text[offset(text, part) + part.len()..]
}

pub(crate) fn head(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

pub(crate) fn tail(text: &str, bytes: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(bytes))..]
}

pub(crate) fn has_content(text: &str) -> bool {
    text.chars().any(|c| c.is_alphanumeric() || matches!(c, '∞' | '∅'))
}

pub(crate) fn is_fence(line: &str) -> bool {
    let line = line.trim();
    line.strip_prefix("```")
        .is_some_and(|language| language.len() < 12 && !language.contains(['`', ' ']))
}

/// The trimmed lines that say something.
pub(crate) fn lines(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split('\n').map(str::trim).filter(|line| has_content(line) && !is_fence(line))
}

/// A reply less the code fence around it.
pub(crate) fn unfenced(text: &str) -> &str {
    let text = text.trim();
    let Some(inner) = text.strip_prefix("```").and_then(|rest| rest.strip_suffix("```")) else {
        return text;
    };
    inner.trim_matches('`').trim_start_matches(|c: char| c.is_ascii_alphanumeric()).trim()
}

/// The text from its first letter or digit.
pub(crate) fn words_of(text: &str) -> &str {
    text.trim_start_matches(|c: char| !c.is_alphanumeric())
}

pub(crate) fn first_word(text: &str) -> &str {
    words_of(text).split(|c: char| !c.is_alphanumeric()).next().unwrap_or("")
}

pub(crate) fn last_word(text: &str) -> &str {
    let text = text.trim_end_matches(|c: char| c.is_whitespace() || matches!(c, '*' | '_' | '-'));
    text.rsplit(|c: char| !c.is_alphanumeric()).next().unwrap_or("")
}

/// Whether the text ends with `mark`, emphasis aside.
pub(crate) fn ends_with(text: &str, mark: char) -> bool {
    text.trim_end_matches(['*', '_', ' ', '"']).ends_with(mark)
}

/// The rest of a line that starts with a bullet or a number such as `2.`.
pub(crate) fn list_item(line: &str) -> Option<&str> {
    let after_digits = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = match line.len() - after_digits.len() {
        0 => line.strip_prefix(['-', '*', '•', '+']),
        1 | 2 => after_digits.strip_prefix(['.', ')']),
        _ => None,
    };
    rest?.strip_prefix([' ', '\t']).map(str::trim_start).filter(|rest| has_content(rest))
}

/// Whether two lines are neighbours in a list such as "A) one", "B) two".
pub(crate) fn are_lettered(first: &str, second: &str) -> bool {
    let letter = |line| match words_of(line).as_bytes() {
        [letter, b')' | b'.' | b':', _, _, ..] if letter.is_ascii_alphabetic() => Some(*letter),
        _ => None,
    };
    letter(first).zip(letter(second)).is_some_and(|(first, second)| first + 1 == second)
}

/// A greeting or a sign-off.
pub(crate) fn is_chatter(sentence: &str) -> bool {
    let words = words_of(sentence);
    after_any(words, &CHATTER).is_some()
        || words.len() < 16 && among(words.trim_end_matches(['!', '.', ',', '*']), &PLEASANTRIES)
}

/// A sentence that sets up the work.
pub(crate) fn is_planning(sentence: &str) -> bool {
    after_any(words_of(sentence), &PLANS).is_some()
}

/// A sentence that opens by drawing a conclusion.
pub(crate) fn is_conclusion(sentence: &str) -> bool {
    after_any(words_of(sentence), &CONCLUSIONS).is_some()
}

/// A remark beside the point: a note, a question, a case that is crossed out, or a sentence in
/// brackets.
pub(crate) fn is_aside(sentence: &str) -> bool {
    let is_word = |word: &str| word.bytes().take_while(u8::is_ascii_alphabetic).count() > 3;
    let inner = sentence.trim_matches(['*', '_', ' ', '.']);
    let bracketed = inner.starts_with('(')
        && inner.find(')') == Some(inner.len() - 1)
        && inner.split(' ').skip(1).any(is_word);
    let is_ruled_out = !sentence.is_ascii() && sentence.contains(['✗', '❌', '✘'])
        || after_any(sentence, "we reject|we discard")
            .is_some_and(|rest| !rest.contains(',') && !rest.contains(" and "));
    bracketed
        || is_ruled_out
        || ends_with(sentence, '?')
        || after_any(words_of(sentence), &ASIDES).is_some()
}

/// If a sentence ends with the byte at `at`, where the next may start.
#[inline]
fn boundary(text: &str, at: usize) -> Option<usize> {
    match text.as_bytes()[at] {
        b'\n' => Some(at + 1),
        0xE3 | 0xEF => text[at..].starts_with(['。', '！', '？']).then_some(at + 3),
        b'.' | b'!' | b'?' => after_stop(text, at),
        _ => None,
    }
}

/// Where the next sentence starts, if the `.`, `!` or `?` at `at` ends one.
fn after_stop(text: &str, at: usize) -> Option<usize> {
    let bytes = text.as_bytes();
    let end = at
        + 1
        + bytes[at + 1..].iter().take(6).take_while(|byte| b"*_\"')$`".contains(byte)).count();
    if !head(&text[end..], 3).starts_with(char::is_whitespace) {
        return None;
    }
    let (before, next) = (tail(&text[..at], 24), head(&text[end..], 24).trim_start());
    let goes_on = match bytes[at] {
        b'.' => is_abbreviation(before, next, at),
        b'!' => {
            before.ends_with(|c: char| c.is_ascii_digit()) && !next.starts_with(char::is_uppercase)
        }
        _ => false,
    };
    (!goes_on).then_some(end)
}

/// Whether a full stop between `before` and `next` leaves the sentence open.
fn is_abbreviation(before: &str, next: &str, at: usize) -> bool {
    let rest = before.trim_end_matches(|c: char| c.is_ascii_alphanumeric());
    let word = &before[rest.len()..];
    let indent = rest.trim_end_matches([' ', '\t', '*', '#', '(']);
    let opens_text = indent.is_empty() && at == before.len();
    match word.as_bytes() {
        [] => false,
        // A list number. A reply that opens with "42. Because" is giving its answer.
        [b'0'..=b'9'] | [b'0'..=b'9', b'0'..=b'9'] => {
            indent.ends_with('\n') || opens_text && (word == "1" || rest.contains('#'))
        }
        [b'A'..=b'Z'] => {
            let before_initial = next.as_bytes().get(1) == Some(&b'.');
            let in_name = last_word(rest).starts_with(char::is_uppercase)
                && !among(last_word(rest), "option|choice");
            opens_text || indent.ends_with(['\n', '.']) || before_initial || in_name
        }
        // "A No. 1 hit", and "c. 1515".
        b"No" | b"no" | b"c" if next.starts_with(|c: char| c.is_ascii_digit()) => {
            !opens_text
                && !among(last_word(rest), "is|answer")
                && !rest.trim_end().ends_with([':', '.', '?', ','])
        }
        [_] => rest.ends_with('.'),
        _ => word.len() <= 6 && among(word, "mr|mrs|ms|dr|st|mt|vs|approx|prof|rs|ca"),
    }
}

/// The sentence with which the text starts. It ends at a line break at the latest.
pub(crate) fn first_sentence(text: &str) -> &str {
    let text = head(text, MAX_SPAN);
    text[..(0..text.len()).find_map(|at| boundary(text, at)).unwrap_or(text.len())].trim_end()
}

/// The unfinished sentence with which the text ends.
pub(crate) fn open_sentence(text: &str) -> &str {
    let text = tail(text, MAX_SPAN);
    &text[(0..text.len()).rev().find_map(|at| boundary(text, at)).unwrap_or(0)..]
}

/// The sentences near the start, in order.
pub(crate) fn sentences(text: &str) -> impl Iterator<Item = &str> {
    let text = head(text.trim_start(), 4 * MAX_SPAN);
    let mut start = 0;
    let pieces = std::iter::from_fn(move || {
        let end = (start..text.len()).find_map(|at| boundary(text, at)).unwrap_or(text.len());
        let piece = head(&text[start..end], MAX_SPAN).trim();
        (std::mem::replace(&mut start, end) < end).then_some(piece)
    });
    pieces.filter(|piece| has_content(piece) && !is_fence(piece))
}

/// The sentences near the end, last first.
pub(crate) fn sentences_back(text: &str) -> impl Iterator<Item = &str> {
    let text = tail(text.trim_end(), 4 * MAX_SPAN);
    let mut end = text.len();
    let pieces = std::iter::from_fn(move || {
        let start = (0..end)
            .rev()
            .find_map(|at| boundary(text, at).filter(|start| *start < end))
            .unwrap_or(0);
        let piece = tail(&text[start..end], MAX_SPAN).trim();
        (std::mem::replace(&mut end, start) > start).then_some(piece)
    });
    pieces.filter(|piece| has_content(piece) && !is_fence(piece))
}

/// For text that starts with `{`: what is inside, and what follows the matching `}`.
pub(crate) fn braced(text: &str) -> Option<(&str, &str)> {
    let inner = text.strip_prefix('{')?;
    let (mut depth, mut escaped) = (0_usize, false);
    for (at, byte) in inner.bytes().enumerate().take(MAX_SPAN) {
        match byte {
            _ if escaped => {}
            b'{' => depth += 1,
            b'}' if depth == 0 => return Some((&inner[..at], &inner[at + 1..])),
            b'}' => depth -= 1,
            _ => {}
        }
        escaped = byte == b'\\' && !escaped;
    }
    None
}

/// For text that starts with a LaTeX delimiter: the formula inside, and what follows it.
pub(crate) fn formula(text: &str) -> Option<(&str, &str)> {
    let pairs = [("$$", "$$"), ("\\[", "\\]"), ("\\(", "\\)"), ("$", "$")];
    let (inner, closing) = pairs
        .iter()
        .find_map(|(opening, closing)| Some((text.strip_prefix(opening)?, *closing)))?;
    let (end, _) = head(inner, MAX_SPAN)
        .match_indices(closing)
        .find(|(at, _)| !inner[..*at].ends_with('\\'))?;
    let (inside, rest) = (&inner[..end], &inner[end + closing.len()..]);
    // In "$5 and $6" the signs are money.
    let money =
        closing == "$" && (inside.contains('\n') || rest.starts_with(|c: char| c.is_ascii_digit()));
    (!money).then_some((inside.trim(), rest))
}

pub(crate) fn code_blocks(text: &str) -> impl Iterator<Item = &str> {
    let mut fences = text.split_inclusive('\n').filter(|line| line.trim_start().starts_with("```"));
    std::iter::from_fn(move || {
        let opening = fences.next()?;
        let end = fences.next().map_or(text.len(), |closing| offset(text, closing));
        Some(&text[offset(text, opening) + opening.len()..end])
    })
}

/// The last fenced block of a reply, or all of it if it has none.
pub(crate) fn last_code_block(text: &str) -> &str {
    code_blocks(text).last().unwrap_or(text)
}
