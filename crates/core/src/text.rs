//! Text from users and models, made fit for a message, and names as people type them.

use std::borrow::Cow;

const EXCERPT_CHARS: usize = 60;

/// Shows control characters, line breaks included, and bidirectional overrides as escapes.
pub fn inert(text: &str) -> Cow<'_, str> {
    if !text.contains(is_active) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len());
    for letter in text.chars() {
        if is_active(letter) { shown.extend(letter.escape_default()) } else { shown.push(letter) }
    }
    Cow::Owned(shown)
}

fn is_active(letter: char) -> bool {
    letter.is_control()
        || matches!(letter, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The first `longest` characters of a text, with an ellipsis if it has more.
pub fn truncate(text: &str, longest: usize) -> Cow<'_, str> {
    if text.len() <= longest {
        return Cow::Borrowed(text);
    }
    match text.char_indices().nth(longest) {
        Some((end, _)) => Cow::Owned([&text[..end], "…"].concat()),
        None => Cow::Borrowed(text),
    }
}

/// The same, on one line.
pub fn clip(text: &str, longest: usize) -> String {
    let line = text.split_whitespace().flat_map(|word| std::iter::once(' ').chain(word.chars()));
    truncate(&String::from_iter(line.skip(1).take(longest.saturating_add(1))), longest).into_owned()
}

/// At most `most` characters: the start of a text, and its end.
pub fn shorten(text: &str, most: usize) -> String {
    const CUT: &str = " […] ";
    let length = text.chars().count();
    if length <= most {
        return text.to_owned();
    }
    let kept = most.saturating_sub(CUT.chars().count());
    let start = text.chars().take(kept - kept / 3);
    start.chain(CUT.chars()).chain(text.chars().skip(length - kept / 3)).collect()
}

/// As much of a name or a value as a message quotes.
pub fn excerpt(text: &str) -> Cow<'_, str> {
    truncate(text, EXCERPT_CHARS)
}

/// Names in backticks, separated by commas.
pub fn quoted<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    names.into_iter().map(|name| format!("`{}`", excerpt(name))).collect::<Vec<_>>().join(", ")
}

/// The known name most like a mistyped one, if any is close.
pub fn suggest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed: String = typed.trim().chars().take(80).flat_map(char::to_lowercase).collect();
    known
        .into_iter()
        .map(|name| (strsim::jaro_winkler(&typed, &name.to_lowercase()), name))
        .filter(|(likeness, _)| *likeness > 0.8)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, name)| name)
}

/// A heading in one spelling: `Expected Answer`, `expected-answer` and `expectedAnswer` are `expected_answer`.
pub fn slug(heading: &str) -> Cow<'_, str> {
    if heading.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_') {
        return Cow::Borrowed(heading);
    }
    let mut slug = String::new();
    let mut previous = ' ';
    for letter in heading.chars() {
        let starts_word =
            !previous.is_alphanumeric() || (previous.is_lowercase() && letter.is_uppercase());
        if letter.is_alphanumeric() {
            slug.extend(
                (starts_word && !slug.is_empty())
                    .then_some('_')
                    .into_iter()
                    .chain(letter.to_lowercase()),
            );
        }
        previous = letter;
    }
    Cow::Owned(slug)
}
