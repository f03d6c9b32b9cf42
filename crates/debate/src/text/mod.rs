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

/// Sentences and lines, each with what ends it.
pub fn sentences(text: &str) -> impl Iterator<Item = &str> {
    let mut previous = ' ';
    text.split_inclusive(move |letter: char| {
        let after_stop = matches!(std::mem::replace(&mut previous, letter), '.' | '!' | '?');
        matches!(letter, '\n' | '。' | '！' | '？' | '।') || (after_stop && letter.is_whitespace())
    })
}
