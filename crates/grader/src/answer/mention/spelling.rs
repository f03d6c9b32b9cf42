//! When two forms are one word: plurals, inflections and variant spellings.

use crate::cues::Cues;
use crate::lexicon::{DERIVING_ENDS, INFLECTIONS};

/// Whether two forms are one word, or a word and its plural.
pub(super) fn same(a: &str, b: &str) -> bool {
    const PLURALS: [(&str, &str); 6] =
        [("", "s"), ("", "es"), ("y", "ies"), ("f", "ves"), ("fe", "ves"), ("man", "men")];
    let is_plural = |one: &str, many: &str| {
        one.len() > 2
            && PLURALS.iter().any(|(singular, plural)| {
                let stem = one.strip_suffix(singular);
                let fits = *plural != "es" || one.ends_with(['s', 'x', 'z', 'h', 'o']);
                fits && stem.is_some() && stem == many.strip_suffix(plural)
            })
    };
    a.as_bytes().first() == b.as_bytes().first()
        && (a == b
            || a.len().abs_diff(b.len()) < 3
                && a.as_bytes().get(1) == b.as_bytes().get(1)
                && (is_plural(a, b) || is_plural(b, a)))
}

/// Whether two long words differ only in an ending, as "photography" and "photographer" do.
pub(super) fn are_akin(a: &str, b: &str) -> bool {
    differ_in_ending(a, b, 8, &DERIVING_ENDS)
}

/// Whether two words are inflections of one, as "flashes" and "flashing" are.
pub(super) fn share_a_stem(a: &str, b: &str) -> bool {
    differ_in_ending(a, b, 4, &INFLECTIONS) || are_akin(a, b)
}

fn differ_in_ending(a: &str, b: &str, shortest_stem: usize, endings: &Cues) -> bool {
    let shared = a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count();
    let is_ending =
        |word: &str, at| word.get(at..).is_some_and(|end: &str| end.is_empty() || endings.has(end));
    let mut stems = shared.saturating_sub(1).max(shortest_stem)..=shared;
    stems.any(|at| is_ending(a, at) && is_ending(b, at))
}

/// Whether two words are spellings of one sound, as "Sienna" and "Siena" or "odour" and "odor" are.
pub(super) fn sound_alike(a: &str, b: &str) -> bool {
    const SPELLINGS: [(&str, &str); 10] = [
        ("our", "or"),
        ("ae", "e"),
        ("oe", "e"),
        ("ph", "f"),
        ("sse", "s"),
        ("tre", "ter"),
        ("x", "cs"),
        ("k", "c"),
        ("z", "s"),
        ("y", "i"),
    ];
    let sound = |word: &str| {
        let even =
            SPELLINGS.iter().fold(word.to_owned(), |it, (rare, usual)| it.replace(rare, usual));
        let mut letters = even.into_bytes();
        letters.dedup_by(|a, b| a == b && !b"aeiou".contains(a));
        letters
    };
    let is_word = |word: &str| word.bytes().all(|letter| letter.is_ascii_lowercase());
    let opening = |word: &str| word.bytes().next().map(|it| if it == b'k' { b'c' } else { it });
    let shares_letters = || a.bytes().filter(|it| !b.as_bytes().contains(it)).count() < 3;
    opening(a) == opening(b) && is_word(a) && is_word(b) && shares_letters() && sound(a) == sound(b)
}

/// Whether two long names differ by one letter that is left out, as transliterations do.
pub(super) fn are_respelled(a: &str, b: &str) -> bool {
    let (short, long) = if a.len() < b.len() { (a, b) } else { (b, a) };
    let shared = short.bytes().zip(long.bytes()).take_while(|(a, b)| a == b).count();
    short.len() > 5
        && shared > 0
        // Daniel and Daniela are two people.
        && (shared < short.len() || !long.ends_with(['a', 'e']))
        && long.as_bytes().get(shared + 1..) == Some(&short.as_bytes()[shared..])
}
