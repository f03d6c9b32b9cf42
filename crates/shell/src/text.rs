//! Text with holes in it.
//!
//! A value that only running the line would tell is one character that Unicode keeps for internal
//! use. So it survives being joined, split, quoted and parsed again by an inner shell.

/// A value of which nothing is known.
pub(crate) const UNKNOWN: &str = "\u{fdd0}";
/// An unknown value that was decoded, or made from text that names git.
pub(crate) const SUSPECT: &str = "\u{fdd1}";

pub(crate) fn is_known(text: &str) -> bool {
    !text.contains(UNKNOWN) && !text.contains(SUSPECT)
}

/// Whether `text` holds the name of git as a word of its own.
pub(crate) fn names_git(text: &str) -> bool {
    let joins = |c: char| c.is_alphanumeric() || matches!(c, '.' | '_' | '-');
    text.contains(SUSPECT)
        || text.contains("git")
            && text.match_indices("git").any(|(at, _)| {
                let after = &text[at + 3..];
                !text[..at].ends_with(joins)
                    && !after.starts_with(|c| joins(c) || "/@:+".contains(c))
            })
}

/// The hole that stands for something computed from `sources`.
pub(crate) fn derived_from<T: AsRef<str>>(sources: impl IntoIterator<Item = T>) -> String {
    let is_suspect = sources.into_iter().any(|source| names_git(source.as_ref()));
    if is_suspect { SUSPECT } else { UNKNOWN }.to_owned()
}

/// The start of `text`, fit for a message.
pub(crate) fn for_message(text: &str) -> String {
    let start: String = text.chars().filter(|c| !c.is_control()).take(80).collect();
    start.replace(UNKNOWN, "…").replace(SUSPECT, "…")
}

/// Whether `word` is one of the space-separated words of `list`.
pub(crate) fn is_among(word: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == word)
}

/// The length of the variable name that `text` starts with.
pub(crate) fn name_length(text: &str) -> usize {
    if text.starts_with(|c: char| c.is_ascii_digit()) {
        return 0;
    }
    text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len())
}

/// `words` as a command line that a shell splits into the same words.
pub(crate) fn quoted(words: &[String]) -> String {
    words.iter().map(|word| format!(" '{}'", word.replace('\'', r"'\''"))).collect()
}

/// `text` split into words by the shell's quoting rules, with nothing expanded.
pub(crate) fn split_words(text: &str) -> Vec<String> {
    shlex::split(text).unwrap_or_else(|| vec![derived_from([text])])
}

/// Whether `text` fits the glob `pattern`, if that can be told.
pub(crate) fn fits(pattern: &str, text: &str) -> Option<bool> {
    let is_plain = |text: &str| text.len() <= 256 && is_known(text);
    let pattern = (is_plain(pattern) && is_plain(text)).then(|| glob::Pattern::new(pattern))?;
    Some(pattern.ok()?.matches(text))
}

/// Decodes the backslash escapes of `$'...'`, `printf` and `echo -e`.
pub(crate) fn unescape(text: &str) -> String {
    let mut decoded = String::new();
    let mut rest = text;
    while let Some((before, escape)) = rest.split_once('\\') {
        let (c, length) = match escape.bytes().next() {
            Some(b'n') => ('\n', 1),
            Some(b't') => ('\t', 1),
            Some(b'r') => ('\r', 1),
            Some(byte @ (b'\\' | b'\'' | b'"')) => (char::from(byte), 1),
            Some(b'x') => code_point(escape, 1, 16, 2),
            Some(b'u') => code_point(escape, 1, 16, 4),
            Some(b'U') => code_point(escape, 1, 16, 8),
            _ => code_point(escape, 0, 8, 3),
        };
        decoded.push_str(before);
        decoded.push(c);
        rest = &escape[length..];
    }
    decoded + rest
}

/// The character whose number starts at `start`, and where it ends. Without one, the backslash.
fn code_point(escape: &str, start: usize, radix: u32, most: usize) -> (char, usize) {
    let end = start + escape[start..].chars().take(most).take_while(|c| c.is_digit(radix)).count();
    let number = u32::from_str_radix(&escape[start..end], radix).ok();
    number.and_then(char::from_u32).map_or(('\\', 0), |c| (c, end))
}
