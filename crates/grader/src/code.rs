//! The code in a reply.

use std::borrow::Cow;
use std::collections::HashSet;

use crate::layout::{code_blocks, offset};

/// The words that begin a definition, and those that may stand between them and its name.
const DEFINERS: [&str; 9] =
    ["def", "class", "function", "fn", "func", "pub", "public", "export", "#include"];
const MODIFIERS: [&str; 8] =
    ["async", "static", "final", "default", "const", "struct", "enum", "abstract"];

/// A reply's code: the blocks that define something, less tests and those that a later block
/// rewrites. Failing that, the last block; or, with no fence, all but the prose around it.
pub fn code_in(text: &str) -> Cow<'_, str> {
    let blocks = Vec::from_iter(code_blocks(text).map(|block| unindented(text, block)));
    let Some(last) = blocks.last() else { return without_prose(text).into() };
    let defining = blocks.iter().map(|block| (&**block, defined_in(block)));
    let mut defining = Vec::from_iter(defining.filter(|(_, names)| !names.is_empty()));
    let is_test =
        |names: &[&str]| names.iter().all(|name| name.to_ascii_lowercase().starts_with("test"));
    if !defining.iter().all(|(_, names)| is_test(names)) {
        defining.retain(|(_, names)| !is_test(names));
    }
    let (mut kept, mut later) = (Vec::new(), HashSet::<&str>::new());
    for (block, names) in defining.into_iter().rev() {
        if names.iter().all(|name| !later.contains(name)) {
            kept.push(block);
        }
        later.extend(names);
    }
    kept.reverse();
    if kept.is_empty() { last.clone() } else { kept.join("\n").into() }
}

/// The names that a block defines at its outermost level.
fn defined_in(block: &str) -> Vec<&str> {
    let defined_by = |line| {
        let (first, rest) = str::trim_start_matches(line, "async ").split_once(' ')?;
        let mut words = rest.split([' ', '(', ':', '{']).filter(|word| !word.is_empty());
        let is_name = |word: &&str| !DEFINERS.contains(word) && !MODIFIERS.contains(word);
        DEFINERS.contains(&first).then(|| words.find(is_name))?
    };
    block.lines().filter_map(defined_by).collect()
}

/// A block in a list is indented along with its fence.
fn unindented<'a>(text: &'a str, block: &'a str) -> Cow<'a, str> {
    let indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    match text[..offset(text, block)].lines().next_back().map_or(0, indent) {
        0 => block.into(),
        margin => {
            block.split_inclusive('\n').map(|line| &line[margin.min(indent(line))..]).collect()
        }
    }
}

fn without_prose(text: &str) -> &str {
    let is_prose = |line: &&str| {
        let is_sentence =
            line.starts_with(char::is_uppercase) && line.trim_end().ends_with(['.', '!', ':']);
        line.trim().is_empty() || is_sentence && !line.contains(" = ")
    };
    let mut code = text.split_inclusive('\n').filter(|line| !is_prose(line));
    let Some(first) = code.next().filter(|_| !defined_in(text).is_empty()) else { return text };
    let last = code.next_back().unwrap_or(first);
    &text[offset(text, first)..offset(text, last) + last.len()]
}
