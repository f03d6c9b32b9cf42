//! Redirections and heredocs.

use std::cell::OnceCell;
use std::rc::Rc;

use super::{Parsed, Parser};
use crate::syntax::{Part, Redirect, Target, Word};

/// A heredoc whose body starts on the next line.
pub(super) struct PendingHeredoc {
    delimiter: String,
    expands: bool,
    strips_tabs: bool,
    body: Rc<OnceCell<Word>>,
}

/// Longer operators come before their prefixes.
const OPERATORS: [&str; 12] =
    ["<<<", "<<-", "<<", "<&", "<>", "<", "&>>", "&>", ">>", ">|", ">&", ">"];

impl Parser<'_> {
    pub(super) fn redirect(&mut self) -> Parsed<Option<Redirect>> {
        self.skip_blanks();
        let descriptor = self.keyword();
        let is_named = descriptor.starts_with('{') && descriptor.ends_with('}');
        let is_descriptor = is_named && !descriptor.contains([',', '$', '`'])
            || descriptor.bytes().all(|byte| byte.is_ascii_digit());
        let after = &self.rest[descriptor.len()..];
        if !is_descriptor || after.starts_with("<(") || after.starts_with(">(") {
            return Ok(None);
        }
        let Some(operator) = OPERATORS.into_iter().find(|operator| after.starts_with(operator))
        else {
            return Ok(None);
        };
        self.take(descriptor.len() + operator.len());
        let target = match operator {
            "<<" | "<<-" => self.heredoc(operator == "<<-")?,
            "<<<" => Target::HereString(self.required_word()?),
            "<&" => Target::ReadDescriptor(self.required_word()?),
            "<" | "<>" => Target::Read(self.required_word()?),
            ">>" | "&>>" => Target::Append(self.required_word()?),
            _ => Target::Write(self.required_word()?),
        };
        Ok(Some(Redirect { descriptor: descriptor.parse().ok(), target }))
    }

    fn heredoc(&mut self, strips_tabs: bool) -> Parsed<Target> {
        self.skip_blanks();
        let before = self.rest;
        let word = self.required_word()?;
        let written = &before[..before.len() - self.rest.len()];
        let literal = word.iter().map(|part| match part {
            Part::Bare(text) | Part::Quoted(text) => Some(text.as_str()),
            _ => None,
        });
        let delimiter = literal.collect::<Option<_>>().unwrap_or_else(|| written.replace('"', ""));
        let expands = !word.iter().any(|part| matches!(part, Part::Quoted(_)));
        let body = Rc::default();
        self.heredocs.push(PendingHeredoc {
            delimiter,
            expands,
            strips_tabs,
            body: Rc::clone(&body),
        });
        Ok(Target::Heredoc(body))
    }

    pub(super) fn read_heredocs(&mut self) -> Parsed<()> {
        for heredoc in std::mem::take(&mut self.heredocs) {
            let text = self.heredoc_text(&heredoc);
            let word = if heredoc.expands {
                self.nested(|parser| Parser::new(&text, parser.depth).interpolated(None))?
            } else {
                vec![Part::Quoted(text)]
            };
            heredoc.body.get_or_init(|| word);
        }
        Ok(())
    }

    fn heredoc_text(&mut self, heredoc: &PendingHeredoc) -> String {
        let mut text = String::new();
        let mut line_start = 0;
        while !self.rest.is_empty() {
            if heredoc.strips_tabs {
                self.take_until(|c| c != '\t');
            }
            // Inside `$( )`, bash lets the closing bracket follow the delimiter.
            let after = self.rest.strip_prefix(&heredoc.delimiter);
            if self.depth > 0 && after.is_some_and(|after| after.starts_with(')')) {
                self.take(heredoc.delimiter.len());
                break;
            }
            let line = self.take(self.rest.find('\n').unwrap_or(self.rest.len()));
            self.eat("\n");
            text.push_str(line);
            if heredoc.expands && line.bytes().rev().take_while(|&b| b == b'\\').count() % 2 == 1 {
                text.pop();
                continue;
            }
            if text[line_start..] == heredoc.delimiter {
                text.truncate(line_start);
                break;
            }
            text.push('\n');
            line_start = text.len();
        }
        text
    }
}
