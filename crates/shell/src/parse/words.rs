//! Words: quoting, parameters and substitutions.

use std::rc::Rc;

use super::{Parsed, Parser, ends_word};
use crate::syntax::{Command, Parameter, Part, Word};
use crate::text::{name_length, unescape};

fn is_special(c: char) -> bool {
    matches!(c, '\\' | '\'' | '"' | '$' | '`')
}

impl<'a> Parser<'a> {
    pub(super) fn next_word(&mut self) -> Parsed<Option<Word>> {
        self.skip_blanks();
        self.word()
    }

    pub(super) fn required_word(&mut self) -> Parsed<Word> {
        self.next_word()?.ok_or_else(|| self.expected("a word"))
    }

    pub(super) fn word(&mut self) -> Parsed<Option<Word>> {
        let mut word = Word::new();
        loop {
            word.extend(self.parts(ends_word)?);
            if self.eat("<(") {
                word.push(Part::ReadFrom(self.substitution()?));
            } else if self.eat(">(") {
                word.push(Part::WriteTo(Rc::new(self.substitution()?)));
            } else if self.rest.starts_with('(') && opens_pattern(&word) {
                word.extend(self.pattern_group()?);
            } else {
                return Ok((!word.is_empty()).then_some(word));
            }
        }
    }

    /// The brackets of an extended glob such as `@(a|b)`.
    fn pattern_group(&mut self) -> Parsed<Word> {
        self.require("(")?;
        let mut word = self.parts(|c| c == '(' || c == ')')?;
        while self.rest.starts_with('(') {
            word.extend(self.nested(Self::pattern_group)?);
            word.extend(self.parts(|c| c == '(' || c == ')')?);
        }
        self.require(")").map(|()| word)
    }

    /// Unquoted text, up to a character that `ends` it.
    fn parts(&mut self, ends: fn(char) -> bool) -> Parsed<Word> {
        let mut word = Word::new();
        loop {
            self.count_piece()?;
            let bare = self.take_until(|c| ends(c) || is_special(c));
            if !bare.is_empty() {
                word.push(Part::Bare(bare.to_owned()));
            }
            if self.eat("\\\n") {
                continue;
            } else if self.eat("\\") {
                word.push(Part::Quoted(self.next().unwrap_or('\\').to_string()));
            } else if self.eat("'") {
                word.push(Part::Quoted(self.take_until(|c| c == '\'').to_owned()));
                self.require("'")?;
            } else if self.eat("$'") {
                let text = unescape(self.escaped_until('\'')?);
                word.push(Part::Quoted(text.split('\0').next().unwrap_or("").to_owned()));
            } else if self.eat("\"") || self.eat("$\"") {
                word.extend(self.interpolated(Some('"'))?);
            } else if let Some(part) = self.expansion(false)? {
                word.push(part);
            } else {
                return Ok(word);
            }
        }
    }

    /// Text in which only `$`, backticks and backslashes count: double quotes and heredocs.
    pub(super) fn interpolated(&mut self, closer: Option<char>) -> Parsed<Word> {
        let mut word = Word::new();
        let mut text = String::new();
        loop {
            text += self.take_until(|c| matches!(c, '\\' | '$' | '`') || Some(c) == closer);
            if let Some(part) = self.expansion(true)? {
                self.count_piece()?;
                if !text.is_empty() {
                    word.push(Part::Quoted(std::mem::take(&mut text)));
                }
                word.push(part);
                continue;
            }
            match self.next() {
                Some('\\') => match self.next() {
                    Some('\n') | None => {}
                    Some(c) if matches!(c, '\\' | '$' | '`') || Some(c) == closer => text.push(c),
                    Some(c) => text.extend(['\\', c]),
                },
                end if end == closer => break,
                _ => return Err(self.expected("a closing `\"`")),
            }
        }
        if !text.is_empty() || word.is_empty() {
            word.push(Part::Quoted(text));
        }
        Ok(word)
    }

    fn escaped_until(&mut self, closer: char) -> Parsed<&'a str> {
        let before = self.rest;
        loop {
            match self.next() {
                Some('\\') => drop(self.next()),
                Some(c) if c == closer => return Ok(&before[..before.len() - self.rest.len() - 1]),
                Some(_) => {}
                None => return Err(self.expected(&format!("a closing {closer}"))),
            }
        }
    }

    fn expansion(&mut self, quoted: bool) -> Parsed<Option<Part>> {
        if self.eat("`") {
            return Ok(Some(Part::Substitution { command: self.backticks(quoted)?, quoted }));
        }
        if !self.eat("$") {
            return Ok(None);
        }
        Ok(Some(if let Some(expression) = self.arithmetic()? {
            Part::Opaque(expression)
        } else if self.eat("(") {
            Part::Substitution { command: self.substitution()?, quoted }
        } else if self.eat("{ ") || self.eat("{|") {
            Part::Substitution { command: self.list_before("}")?, quoted }
        } else if self.eat("{") {
            Part::Parameter { parameter: self.nested(|parser| parser.braced(quoted))?, quoted }
        } else {
            match self.parameter_name() {
                "" => Part::Quoted("$".to_owned()),
                name => {
                    let parameter = Parameter { name: name.to_owned(), ..Parameter::default() };
                    Part::Parameter { parameter, quoted }
                }
            }
        }))
    }

    /// Heredocs opened before the substitution do not start at a line end inside it.
    fn substitution(&mut self) -> Parsed<Command> {
        let outer = std::mem::take(&mut self.heredocs);
        let command = self.list_before(")");
        let unread = std::mem::replace(&mut self.heredocs, outer);
        self.heredocs.extend(unread);
        command
    }

    fn backticks(&mut self, quoted: bool) -> Parsed<Command> {
        let mut source = String::new();
        let mut chars = self.escaped_until('`')?.chars().peekable();
        while let Some(c) = chars.next() {
            let is_escaped = |next: &char| {
                c == '\\' && (matches!(next, '\\' | '$' | '`') || quoted && *next == '"')
            };
            source.push(chars.next_if(is_escaped).unwrap_or(c));
        }
        let mut commands = Vec::new();
        self.nested(|parser| Parser::new(&source, parser.depth).all(&mut commands))?;
        Ok(Command::Sequence(commands))
    }

    fn parameter_name(&mut self) -> &'a str {
        let is_symbol =
            self.rest.starts_with(|c: char| c.is_ascii_digit() || "@*#?$!-".contains(c));
        self.take(if is_symbol { 1 } else { name_length(self.rest) })
    }

    fn braced(&mut self, quoted: bool) -> Parsed<Parameter> {
        let prefix =
            b"!#".iter().copied().find(|&mark| self.rest.as_bytes().first() == Some(&mark));
        self.take(usize::from(prefix.is_some()));
        let name = match self.take_until(|c| !c.is_ascii_digit()) {
            "" => self.parameter_name(),
            digits => digits,
        };
        let index = self.index()?;
        let mut operation = self.parts(|c| c == '}')?;
        self.require("}")?;
        // Within double quotes, single quotes here do not stop a substitution.
        for part in &mut operation {
            if let Part::Quoted(text) = part
                && quoted
                && (text.contains("$(") || text.contains('`'))
            {
                let inner =
                    self.nested(|parser| Parser::new(text, parser.depth).interpolated(None));
                *part = Part::Opaque(inner?);
            }
        }
        Ok(Parameter { prefix, name: name.to_owned(), index, operation })
    }

    pub(super) fn index(&mut self) -> Parsed<Option<Word>> {
        if !self.eat("[") {
            return Ok(None);
        }
        let index = self.parts(|c| c == ']')?;
        self.require("]").map(|()| Some(index))
    }

    /// `(( ))`, unless the brackets turn out to be two subshells.
    pub(super) fn arithmetic(&mut self) -> Parsed<Option<Word>> {
        let Some(inner) = self.rest.strip_prefix("((") else { return Ok(None) };
        let mut open = 1_usize;
        let end = inner.bytes().position(|byte| {
            open = open + usize::from(byte == b'(') - usize::from(byte == b')');
            open == 0
        });
        let Some(end) = end else { return Err(self.expected("`))`")) };
        let Some(rest) = inner[end..].strip_prefix("))") else { return Ok(None) };
        self.rest = rest;
        self.nested(|parser| Parser::new(&inner[..end], parser.depth).interpolated(None)).map(Some)
    }
}

fn opens_pattern(word: &Word) -> bool {
    matches!(word.last(), Some(Part::Bare(text)) if text.ends_with(['@', '*', '?', '+', '!']))
}
