//! JavaScript's regular expressions as ours, and texts that they match.

use pi_eval_core::patterns;
use regex::Regex;
use regex_syntax::hir::{Class, Hir, HirKind};

const MAX_SAMPLE_BYTES: usize = 20_000;

patterns! {
    COUNT: Regex = r"^[0-9]+(?:,[0-9]*)?\}";
    NEGATIVE: Regex = r"\(\?<?!(?:[^()\\]|\\.|\([^()]*\))*\)|\\[1-9]";
}

/// In JavaScript case matters, `.` stops at a line break, and `\d` and `\w` are ASCII.
pub(super) fn translated(source: &str) -> String {
    let source = source.replace("[^]", r"[\s\S]");
    let (mut pattern, mut in_class, mut chars) = ("(?-is)".to_owned(), false, source.chars());
    while let Some(c) = chars.next() {
        match (c, in_class) {
            ('\\', _) => match chars.next() {
                Some('d') => pattern.push_str(if in_class { "0-9" } else { "[0-9]" }),
                Some('w') => pattern.push_str(if in_class { "0-9A-Z_a-z" } else { "[0-9A-Z_a-z]" }),
                Some('D') => pattern.push_str("[^0-9]"),
                Some('W') => pattern.push_str("[^0-9A-Z_a-z]"),
                // These mean something to us, and to JavaScript only themselves.
                Some(plain @ ('A' | 'Z' | 'z' | 'p' | 'P' | 'h' | 'e' | 'a' | '<' | '>')) => {
                    pattern.push(plain)
                }
                other => pattern.extend(['\\'].into_iter().chain(other)),
            },
            ('{', false) if !COUNT.is_match(chars.as_str()) => pattern.push_str(r"\{"),
            ('[' | '&' | '~', true) => pattern.extend(['\\', c]),
            _ => {
                in_class = if in_class { c != ']' } else { c == '[' };
                pattern.push(c);
            }
        }
    }
    pattern
}

/// A short text that the pattern may match. Look-around is only guessed at, so it must be tried.
pub(super) fn sample(pattern: &str) -> Option<String> {
    let plain = NEGATIVE.replace_all(pattern, "").replace("(?=", "(?:").replace("(?<=", "(?:");
    let mut text = String::new();
    write_sample(&regex_syntax::parse(&plain).ok()?, &mut text)?;
    Some(text)
}

fn write_sample(hir: &Hir, text: &mut String) -> Option<()> {
    match hir.kind() {
        _ if text.len() > MAX_SAMPLE_BYTES => return None,
        HirKind::Literal(literal) => text.push_str(str::from_utf8(&literal.0).ok()?),
        HirKind::Class(Class::Unicode(class)) => {
            let has =
                |c: &char| class.iter().any(|range| (range.start()..=range.end()).contains(c));
            text.push("a1A ".chars().find(has).or(Some(class.iter().next()?.start()))?);
        }
        HirKind::Repetition(repeated) => {
            let times = (repeated.min as usize).min(MAX_SAMPLE_BYTES);
            let mut once = String::new();
            write_sample(&repeated.sub, &mut once)?;
            text.push_str(&once.repeat(times.min(MAX_SAMPLE_BYTES / once.len().max(1))));
        }
        HirKind::Capture(group) => write_sample(&group.sub, text)?,
        HirKind::Concat(parts) => parts.iter().try_for_each(|part| write_sample(part, text))?,
        HirKind::Alternation(options) => write_sample(options.first()?, text)?,
        _ => {}
    }
    Some(())
}
