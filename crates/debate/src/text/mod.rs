//! What can be read from text with no model: closing lines, quotations and repetition.

pub mod circling;
mod echo;
mod kin;
pub mod meaning;
pub mod novelty;
pub mod quotes;
pub mod reading;
pub mod sources;
pub mod spans;
pub mod terms;
#[cfg(test)]
mod tests;

/// At most `most` characters: the start and the end, where a turn has its closing lines.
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

/// Sentences and lines, each with what ends it.
pub fn sentences(text: &str) -> impl Iterator<Item = &str> {
    let mut previous = ' ';
    text.split_inclusive(move |letter: char| {
        let after_stop = matches!(std::mem::replace(&mut previous, letter), '.' | '!' | '?');
        matches!(letter, '\n' | '。' | '！' | '？' | '।') || (after_stop && letter.is_whitespace())
    })
}
