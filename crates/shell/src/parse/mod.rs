//! A bash parser that never backtracks and stops at a fixed depth, so that no line can stall or
//! crash a hook: hosts let the command run when a hook does either.
//!
//! That is why it is not a library's. brush-parser 0.4 took seconds on 16 nested substitutions,
//! overflowed the stack on deep groups, and rejected valid bash.

mod commands;
mod compound;
mod redirects;
mod words;

use crate::limits::{Limit, MAX_DEPTH};
use crate::syntax::Command;
use redirects::PendingHeredoc;

/// How many pieces of words a line may have. A quoted heredoc is one.
const MAX_PIECES: usize = 250_000;

pub(crate) enum Fault {
    Syntax(String),
    Past(Limit),
}

type Parsed<T> = Result<T, Fault>;

/// The commands before the first fault, which a shell would still run, and that fault.
pub(crate) fn parse(source: &str) -> (Command, Option<Fault>) {
    let mut commands = Vec::new();
    let fault = Parser::new(source, 0).all(&mut commands).err();
    (Command::Sequence(commands), fault)
}

struct Parser<'a> {
    rest: &'a str,
    depth: usize,
    pieces: usize,
    heredocs: Vec<PendingHeredoc>,
}

fn ends_word(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\n' | ';' | '&' | '|' | '(' | ')' | '<' | '>')
}

impl<'a> Parser<'a> {
    fn new(rest: &'a str, depth: usize) -> Self {
        Self { rest, depth, pieces: 0, heredocs: Vec::new() }
    }

    fn all(&mut self, commands: &mut Vec<Command>) -> Parsed<()> {
        self.list_into(commands)?;
        if self.rest.is_empty() { Ok(()) } else { Err(self.expected("a command")) }
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth >= MAX_DEPTH {
            return Err(Fault::Past(Limit::Depth));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    fn count_piece(&mut self) -> Parsed<()> {
        self.pieces += 1;
        if self.pieces > MAX_PIECES { Err(Fault::Past(Limit::Work)) } else { Ok(()) }
    }

    fn expected(&self, what: &str) -> Fault {
        let found: String = self.rest.chars().take(20).collect();
        let place = if found.is_empty() { "the end".to_owned() } else { format!("{found:?}") };
        Fault::Syntax(format!("expected {what} at {place}"))
    }

    fn peek(&self) -> Option<char> {
        self.rest.chars().next()
    }

    fn next(&mut self) -> Option<char> {
        let next = self.peek()?;
        self.take(next.len_utf8());
        Some(next)
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    fn take_until(&mut self, stop: impl Fn(char) -> bool) -> &'a str {
        self.take(self.rest.find(stop).unwrap_or(self.rest.len()))
    }

    fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    fn require(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    /// The next word as it is written, to compare with reserved words.
    fn keyword(&self) -> &'a str {
        &self.rest[..self.rest.find(ends_word).unwrap_or(self.rest.len())]
    }

    fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.skip_blanks();
        self.keyword() == keyword && self.eat(keyword)
    }

    /// Skips spaces, joined lines and a comment.
    fn skip_blanks(&mut self) {
        while self.eat(" ") || self.eat("\t") || self.eat("\\\n") {}
        if self.rest.starts_with('#') {
            self.take_until(|c| c == '\n');
        }
    }

    /// Skips line ends too, reading the heredocs that start there.
    fn skip_lines(&mut self) -> Parsed<()> {
        self.skip_blanks();
        while self.eat("\n") {
            self.read_heredocs()?;
            self.skip_blanks();
        }
        Ok(())
    }
}
