//! Turns words into the text and the arguments that they stand for.

use std::rc::Rc;

use crate::braces;
use crate::state::ARGUMENTS;
use crate::syntax::{Parameter, Part, Word};
use crate::text::{UNKNOWN, derived_from, fits, is_known};
use crate::walker::{Walked, Walker};

/// Marks where one argument ends and the next begins.
const BREAK: char = '\u{fdd5}';
/// Marks an argument that stays even if it is empty.
const KEEP: char = '\u{fdd6}';
const BLANKS: &str = " \t\n";
/// What keeping an argument costs besides its bytes.
const PER_WORD: usize = 32;
/// What trying a pattern at every place in a value costs.
const EDIT: usize = 4096;

impl Walker {
    pub(crate) fn spend_on(&mut self, words: &[String]) -> Walked<()> {
        self.spend(words.iter().map(|word| word.len() + PER_WORD).sum())
    }

    pub(crate) fn fields(&mut self, words: &[Word]) -> Walked<Vec<String>> {
        self.fields_reading(words, "")
    }

    /// The arguments that `words` give, when substitutions in them can read `input`.
    pub(crate) fn fields_reading(&mut self, words: &[Word], input: &str) -> Walked<Vec<String>> {
        let mut fields = Vec::new();
        for word in words {
            let (choices, work) = braces::expand(self.marked(word, input)?);
            self.spend(work)?;
            let pieces = choices.iter().flat_map(|choice| choice.split(BREAK));
            for piece in pieces.filter(|piece| !piece.is_empty()) {
                self.spend(PER_WORD)?;
                fields.push(piece.replace(KEEP, ""));
            }
        }
        Ok(fields)
    }

    fn marked(&mut self, word: &Word, input: &str) -> Walked {
        let mut marked = String::new();
        for (position, part) in word.iter().enumerate() {
            let items = self.part(part, position == 0, input)?;
            for (index, item) in items.iter().enumerate() {
                marked.extend((index > 0).then_some(BREAK));
                match part {
                    Part::Bare(_) => marked.extend(braces::mark(item)),
                    Part::Parameter { quoted: false, .. }
                    | Part::Substitution { quoted: false, .. } => {
                        let blanks =
                            self.state.get("IFS").filter(|set| set.len() < 32).unwrap_or(BLANKS);
                        marked.extend(
                            item.chars().map(|c| if blanks.contains(c) { BREAK } else { c }),
                        );
                    }
                    _ if item.is_empty() => marked.push(KEEP),
                    _ => marked += item,
                }
            }
        }
        Ok(marked)
    }

    pub(crate) fn text(&mut self, word: &Word) -> Walked {
        self.text_reading(word, "")
    }

    /// The value of `word` where it is not split into arguments.
    pub(crate) fn text_reading(&mut self, word: &Word, input: &str) -> Walked {
        let parts = word.iter().enumerate();
        parts.map(|(position, part)| Ok(self.part(part, position == 0, input)?.join(" "))).collect()
    }

    fn part(&mut self, part: &Part, is_first: bool, input: &str) -> Walked<Vec<String>> {
        let items = match part {
            Part::Bare(text) if is_first && (text == "~" || text.starts_with("~/")) => {
                vec![
                    self.state.inherited("HOME").unwrap_or_else(|| UNKNOWN.to_owned()) + &text[1..],
                ]
            }
            Part::Bare(text) | Part::Quoted(text) => vec![text.clone()],
            Part::Parameter { parameter, quoted } => {
                self.nested(|walker| walker.parameter(parameter, *quoted))?
            }
            Part::Substitution { command, .. } => {
                let output = self.in_subshell(|walker| {
                    walker.capturing(|walker| walker.command(command, input))
                })?;
                vec![output.trim_end_matches('\n').to_owned()]
            }
            Part::ReadFrom(command) => {
                let output = self.in_subshell(|walker| {
                    walker.capturing(|walker| walker.command(command, input))
                })?;
                vec![self.pipe_holding(&output)?]
            }
            Part::WriteTo(command) => {
                let path = self.pipe_holding("")?;
                self.sinks.push((path.clone(), Rc::clone(command)));
                vec![path]
            }
            Part::Opaque(word) => vec![derived_from([self.nested(|walker| walker.text(word))?])],
        };
        self.spend_on(&items)?;
        Ok(items)
    }

    fn pipe_holding(&mut self, text: &str) -> Walked {
        let path = format!("/dev/fd/{}", 63 + self.written.len());
        self.write(&path, text, false)?;
        Ok(path)
    }

    fn parameter(&mut self, parameter: &Parameter, quoted: bool) -> Walked<Vec<String>> {
        let index = parameter.index.as_ref().map(|index| self.text(index)).transpose()?;
        let operation = self.text(&parameter.operation)?;
        let mut items = self.lookup(&parameter.name, index.as_deref());
        self.spend_on(items.as_deref().unwrap_or_default())?;
        if self.state.doubtful.contains(&parameter.name) {
            items.iter().flatten().for_each(|value| self.assume(value));
        }
        match parameter.prefix {
            Some(b'!') => items = items.and_then(|names| self.lookup(&names.concat(), None)),
            Some(_) => items = None,
            None => {}
        }
        if quoted && (parameter.name == "*" || index.as_deref() == Some("*")) {
            items = items.map(|items| vec![items.join(" ")]);
        }
        let test = operation.strip_prefix(':').unwrap_or(&operation);
        let is_empty = items.as_ref().is_none_or(|items| items.iter().all(String::is_empty));
        let items = items.unwrap_or_else(|| vec![UNKNOWN.to_owned()]);
        Ok(match test.split_at_checked(1) {
            None if operation.is_empty() => items,
            Some((sign @ ("=" | "-"), default)) if is_empty => {
                if sign == "=" {
                    self.state.set(&parameter.name, default);
                }
                self.assume(default);
                vec![default.to_owned()]
            }
            Some(("-" | "=", default)) if items == [UNKNOWN] => vec![derived_from([default])],
            Some(("-" | "=" | "?", _)) => items,
            Some(("+", text)) if items.iter().any(|item| !is_known(item)) => {
                vec![derived_from([text])]
            }
            Some(("+", _)) if is_empty => Vec::new(),
            Some(("+", alternative)) => vec![alternative.to_owned()],
            _ => {
                self.spend(items.len().saturating_mul(EDIT + 512 * operation.len()))?;
                let edited = |item: &String| {
                    edit(item, &operation).unwrap_or_else(|| derived_from([item, &operation]))
                };
                items.iter().map(edited).collect()
            }
        })
    }

    /// `None` for a variable that the line has not set.
    fn lookup(&self, name: &str, index: Option<&str>) -> Option<Vec<String>> {
        let item = |items: &[String], index: usize| match items {
            [only] if !is_known(only) => vec![derived_from([only])],
            _ => vec![items.get(index).cloned().unwrap_or_default()],
        };
        if let Ok(position) = name.parse() {
            return Some(item(&self.state.items(ARGUMENTS)?, position));
        }
        if name == "@" || name == "*" {
            let items = self.state.items(ARGUMENTS)?;
            let skipped = usize::from(items.len() != 1 || is_known(&items[0]));
            return Some(items.iter().skip(skipped).cloned().collect());
        }
        let Some(items) = self.state.items(name) else {
            return self.preset(name).map(|value| vec![value]);
        };
        Some(match index.map(|index| (index, index.parse())) {
            None => vec![items.first().cloned().unwrap_or_default()],
            Some(("@" | "*", _)) => items.to_vec(),
            Some((_, Ok(index))) if index > 0 => item(&items, index),
            Some((_, Ok(_))) => items.iter().take(1).cloned().collect(),
            Some(_) => vec![derived_from(items.iter())],
        })
    }

    /// The variables that every shell starts with.
    fn preset(&self, name: &str) -> Option<String> {
        match name {
            "IFS" => Some(BLANKS.to_owned()),
            "SHELL" | "BASH" => Some("bash".to_owned()),
            "HOME" | "TMPDIR" => self.state.inherited(name),
            // Scripts use it to name a new folder. No process has this id.
            "$" => Some("4194305".to_owned()),
            "PWD" => Some(self.state.folder.as_ref()?.to_string_lossy().into_owned()),
            _ => None,
        }
    }
}

/// Applies an operation such as `%.txt` or `/from/to` to a short, known value.
fn edit(value: &str, operation: &str) -> Option<String> {
    if !is_known(value) || !is_known(operation) || value.len().max(operation.len()) > 128 {
        return None;
    }
    let (sign, rest) = operation.split_at_checked(1)?;
    let (is_doubled, rest) = rest.strip_prefix(sign).map_or((false, rest), |rest| (true, rest));
    match sign {
        "," if is_doubled => Some(value.to_lowercase()),
        "^" if is_doubled => Some(value.to_uppercase()),
        "/" => {
            let (from, to) = rest.split_once('/').unwrap_or((rest, ""));
            let is_literal = !from.is_empty() && !from.contains(['*', '?', '[', '#', '%']);
            is_literal.then(|| value.replacen(from, to, if is_doubled { usize::MAX } else { 1 }))
        }
        "#" | "%" => {
            let cuts = (0..=value.len()).filter_map(|at| value.split_at_checked(at));
            let cuts =
                cuts.map(|(head, tail)| if sign == "#" { (head, tail) } else { (tail, head) });
            let kept = cuts.filter(|(cut, _)| fits(rest, cut) == Some(true)).map(|(_, kept)| kept);
            let kept = if is_doubled {
                kept.min_by_key(|kept| kept.len())
            } else {
                kept.max_by_key(|kept| kept.len())
            };
            Some(kept.unwrap_or(value).to_owned())
        }
        _ => None,
    }
}
