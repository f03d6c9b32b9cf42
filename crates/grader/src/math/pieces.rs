//! Cuts the text of an answer at the commas, words and equals signs that stand outside brackets.

use crate::cues::after_any;
use crate::layout::braced;
use crate::lexicon::{MATH_JOINTS, MATH_LINKS, PERMUTING};

/// The text with its words set free of `\text`, and a system of equations on one line.
pub(super) fn unwrapped(text: &str) -> String {
    const SPACES: [&str; 10] = [
        r"\left\{\begin{array}{l}",
        r"\end{array}\right.",
        r"\begin{cases}",
        r"\end{cases}",
        r"\qquad",
        r"\quad",
        r"\(",
        r"\)",
        r"\$",
        "$",
    ];
    let text = SPACES.iter().fold(text.to_owned(), |text, mark| text.replace(mark, " "));
    let (mut plain, mut rest) = (String::new(), text.as_str());
    while let Some(at) = rest.find('\\') {
        plain.push_str(&rest[..at]);
        let command = after_any(&rest[at..], r"\textbf|\textrm|\textit|\text|\mbox");
        match command.and_then(|it| braced(it.trim_start())) {
            Some((words, after)) => {
                plain.extend([" ", words, " "]);
                rest = after;
            }
            None => {
                plain.push('\\');
                rest = &rest[at + 1..];
            }
        }
    }
    plain + rest
}

/// The characters that stand outside all brackets and matrices.
pub(super) fn top_level(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut depth = 0_i32;
    text.char_indices().filter(move |(at, c)| {
        let opens = "([{".contains(*c) || text[*at..].starts_with(r"\begin");
        let closes = ")]}".contains(*c) || text[*at..].starts_with(r"\end");
        depth += i32::from(opens) - i32::from(closes);
        depth <= 0 && !closes
    })
}

fn trimmed(mut text: &str) -> &str {
    while let Some(rest) = after_any(text.trim_start(), r"\ |\,|\;|~") {
        text = rest;
    }
    text.trim_end_matches([' ', '\n', '.', '\\']).trim()
}

/// Where the `marks` stand, each with what follows it.
fn cuts<'a>(text: &'a str, marks: &'a str) -> impl Iterator<Item = (usize, &'a str)> {
    let unescaped = top_level(text).filter(|(at, _)| !text[..*at].ends_with('\\'));
    unescaped.filter_map(move |(at, _)| Some((at, after_any(&text[at..], marks)?)))
}

/// The parts of an answer, less their numbers if it numbers them.
pub(super) fn split(text: &str) -> Vec<&str> {
    let groups_digits = |(at, rest): &(usize, &str)| {
        text[..*at].ends_with(|c: char| c.is_ascii_digit())
            && text[*at..].starts_with(',')
            && rest.trim_start_matches(r"\!").bytes().take_while(u8::is_ascii_digit).count() == 3
    };
    let (mut pieces, mut start) = (Vec::new(), 0);
    for (at, rest) in cuts(text, &MATH_JOINTS).filter(|cut| !groups_digits(cut)) {
        pieces.push(trimmed(&text[start.min(at)..at]));
        start = text.len() - rest.len();
    }
    pieces.push(trimmed(&text[start..]));
    pieces.retain(|piece| !piece.is_empty());
    if pieces.len() > 1 && after_any(pieces[0], "(1)|(a)|(i)").is_some() {
        let numbers = "(1)|(2)|(3)|(4)|(a)|(b)|(c)|(d)|(i)|(ii)|(iii)|(iv)";
        pieces.iter_mut().for_each(|it| *it = after_any(it, numbers).map_or(*it, trimmed));
    }
    pieces
}

/// What stands before the first "=" or "is", and what stands after the last.
pub(super) fn sides(piece: &str) -> Option<(&str, &str)> {
    let mut links = cuts(piece, &MATH_LINKS);
    let first = links.next()?;
    Some((trimmed(&piece[..first.0]), links.last().unwrap_or(first).1))
}

/// The letter and the value of an option that is given as `(C) 12`.
pub(super) fn option(text: &str) -> Option<(String, String)> {
    let is_letter = |it: &str| matches!(it.as_bytes(), [b'A'..=b'E']);
    let text = unwrapped(text);
    let (letter, rest) = trimmed(&text).strip_prefix('(')?.split_once(')')?;
    let names_another = rest.split(|c: char| !c.is_alphanumeric()).any(is_letter);
    (is_letter(letter) && !names_another).then(|| (letter.to_owned(), trimmed(rest).to_owned()))
}

/// The tuples of an answer that ends with words such as "and their permutations".
pub(super) fn before_permutations(text: &str) -> Option<String> {
    let text = text.contains("permut").then(|| unwrapped(text))?;
    let (tuples, words) =
        text.split_at(text.find("permut").and_then(|at| text[..at].rfind(')'))? + 1);
    let mut words = words.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.all(|word| PERMUTING.has(word)).then(|| tuples.to_owned())
}

/// The formula of `f(x) = x + 1 \forall x > 0`.
pub(super) fn before_domain(text: &str) -> Option<String> {
    let text = unwrapped(text);
    let (at, domain) = cuts(&text, r"\forall|∀|for all |for every ").next()?;
    let formula = trimmed(text[..at].trim_end_matches([',', ' ', '\\']));
    (formula.contains(")=") || formula.contains(") ="))
        .then(|| formula.to_owned())
        .filter(|_| !domain.contains('='))
}
