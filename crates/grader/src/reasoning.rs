//! Drops reasoning blocks and chat-template tokens, which no grader should read.

use std::borrow::Cow;

/// Opening and closing marks of reasoning.
const BLOCKS: &[(&str, &str)] = &[
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
    ("<reasoning>", "</reasoning>"),
    ("<scratchpad>", "</scratchpad>"),
    ("<seed:think>", "</seed:think>"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|START_THINKING|>", "<|END_THINKING|>"),
    ("<|channel|>analysis", "<|channel|>final<|message|>"),
    ("[THINK]", "[/THINK]"),
];

/// Tokens that some servers leave in the text.
const STRAY_TOKENS: &[&str] = &[
    "<|im_end|>",
    "<|endoftext|>",
    "<|eot_id|>",
    "<|end|>",
    "<|return|>",
    "<end_of_turn>",
    "<|begin_of_solution|>",
    "<|end_of_solution|>",
];

/// The part of a reply that is addressed to the user.
pub fn visible(text: &str) -> Cow<'_, str> {
    let text = final_channel(text);
    let bytes = text.as_bytes();
    let mut kept = String::new();
    let mut copied = 0;
    // The closing mark that is awaited, and where its block began.
    let mut open: Option<(&str, usize)> = None;
    for at in memchr::memchr2_iter(b'<', b'[', bytes) {
        if at < copied
            || !matches!(
                bytes.get(at + 1).map(u8::to_ascii_lowercase),
                Some(b'/' | b'|' | b'e' | b'r'..=b't')
            )
        {
            continue;
        }
        let here = |mark: &str| {
            bytes[at..].get(..mark.len()).is_some_and(|b| b.eq_ignore_ascii_case(mark.as_bytes()))
        };
        if let Some((closing, start)) = open {
            if here(closing) {
                kept.push_str(&text[copied..start]);
                (copied, open) = (at + closing.len(), None);
            }
        } else if let Some((_, closing)) = BLOCKS.iter().find(|(opening, _)| here(opening)) {
            open = Some((closing, at));
        } else if let Some((_, closing)) = BLOCKS.iter().find(|(_, closing)| here(closing)) {
            // Chat templates often put the opening mark in the prompt.
            if text[..at].ends_with('`') {
                continue;
            }
            let end = at + closing.len();
            match is_blank(&text[end..]) {
                // With nothing after it, the mark is a stray token.
                true => kept.push_str(&text[copied..at]),
                false => kept.clear(),
            }
            copied = end;
        } else if let Some(token) = STRAY_TOKENS.iter().find(|token| here(token)) {
            kept.push_str(&text[copied..at]);
            copied = at + token.len();
        }
    }
    // A block that never closes runs to the end, unless its mark is only mentioned inside a line.
    let unclosed = open.map(|(_, start)| start).filter(|start| {
        let before = text[copied..*start].trim_end_matches([' ', '\t']);
        before.is_empty() || before.ends_with('\n')
    });
    let rest = &text[copied..unclosed.unwrap_or(text.len())];
    match kept.trim().is_empty() {
        true if copied == 0 => Cow::Borrowed(rest),
        true => Cow::Borrowed(rest.trim_start()),
        false => Cow::Owned(kept + rest),
    }
}

/// What follows the analysis of a server that drops the marks around its channels' names.
fn final_channel(text: &str) -> &str {
    let opens_channel = ["analysis", "assistant", "commentary"]
        .iter()
        .any(|name| text.trim_start().starts_with(name));
    let split = opens_channel.then(|| text.rsplit_once("assistantfinal")).flatten();
    split.map_or(text, |(_, last)| last)
}

fn is_blank(text: &str) -> bool {
    let text = text.trim_start();
    let rest = STRAY_TOKENS.iter().find_map(|token| text.strip_prefix(token)).unwrap_or(text);
    rest.trim_start().is_empty()
}
