//! Lists, pipelines and simple commands.

use std::rc::Rc;

use super::{Parsed, Parser};
use crate::syntax::{Assignment, Command, Part, Redirect, Value, Word};
use crate::text::name_length;

const CLOSERS: [&str; 8] = ["then", "elif", "else", "fi", "do", "done", "esac", "}"];
const DECLARERS: [&str; 5] = ["declare", "export", "local", "readonly", "typeset"];

impl Parser<'_> {
    pub(super) fn list(&mut self) -> Parsed<Command> {
        let mut commands = Vec::new();
        self.nested(|parser| parser.list_into(&mut commands))?;
        Ok(Command::Sequence(commands))
    }

    pub(super) fn list_into(&mut self, commands: &mut Vec<Command>) -> Parsed<()> {
        loop {
            self.skip_lines()?;
            if matches!(self.peek(), None | Some(')' | ';')) || CLOSERS.contains(&self.keyword()) {
                return Ok(());
            }
            let command = self.and_or()?;
            if self.eat("&") {
                commands.push(Command::Subshell(Box::new(command)));
                continue;
            }
            commands.push(command);
            if !self.rest.starts_with(";;") && !self.rest.starts_with(";&") {
                self.eat(";");
            }
        }
    }

    /// In `a && b && c || d`, `c` runs only after `b`, so the two make one branch.
    fn and_or(&mut self) -> Parsed<Command> {
        self.skip_blanks();
        let mut is_chain = !self.rest.starts_with('!');
        let first = self.pipeline()?;
        let mut branches: Vec<Vec<Command>> = Vec::new();
        let mut follows_and = false;
        loop {
            let is_and = self.eat("&&");
            if !is_and && !self.eat("||") {
                break;
            }
            self.skip_lines()?;
            is_chain &= is_and && !self.rest.starts_with('!');
            let next = self.pipeline()?;
            match branches.last_mut() {
                Some(branch) if is_and && follows_and => branch.push(next),
                _ => branches.push(vec![next]),
            }
            follows_and = is_and;
        }
        if branches.is_empty() {
            return Ok(first);
        } else if is_chain {
            let rest = branches.into_iter().flatten();
            return Ok(Command::Chain([first].into_iter().chain(rest).collect()));
        }
        let branches = branches.into_iter().map(Command::Sequence).collect();
        Ok(Command::Conditional(Box::new(first), branches))
    }

    fn pipeline(&mut self) -> Parsed<Command> {
        let mut stages = vec![self.command()?];
        while !self.rest.starts_with("||") && (self.eat("|&") || self.eat("|")) {
            self.skip_lines()?;
            stages.push(self.command()?);
        }
        Ok(if stages.len() == 1 { stages.remove(0) } else { Command::Pipeline(stages) })
    }

    pub(super) fn command(&mut self) -> Parsed<Command> {
        while self.eat_keyword("!") || self.eat_time() {}
        let mut redirects = Vec::new();
        let command = match self.compound()? {
            Some(command) => {
                while let Some(redirect) = self.redirect()? {
                    redirects.push(redirect);
                }
                command
            }
            None => self.simple(&mut redirects)?,
        };
        if redirects.is_empty() {
            return Ok(command);
        }
        Ok(Command::Redirected(Box::new(command), redirects))
    }

    /// Skips the reserved word, but leaves the program of that name, which has other options.
    fn eat_time(&mut self) -> bool {
        let before = self.rest;
        if !self.eat_keyword("time") {
            return false;
        }
        while self.eat_keyword("-p") || self.eat_keyword("--") {}
        let is_reserved = !self.rest.is_empty() && !self.rest.starts_with('-');
        if !is_reserved {
            self.rest = before;
        }
        is_reserved
    }

    fn simple(&mut self, redirects: &mut Vec<Redirect>) -> Parsed<Command> {
        let (mut assignments, mut words) = (Vec::new(), Vec::new());
        let name = self.keyword();
        let declares = DECLARERS.contains(&name);
        loop {
            if let Some(redirect) = self.redirect()? {
                redirects.push(redirect);
            } else if (words.is_empty() || declares) && self.at_assignment() {
                assignments.push(self.assignment()?);
            } else if let Some(word) = self.word()? {
                words.push(word);
            } else {
                break;
            }
        }
        if words.len() == 1 && self.eat("(") {
            return self.function(name);
        }
        if words.is_empty() && assignments.is_empty() && redirects.is_empty() {
            return Err(self.expected("a command"));
        }
        if declares {
            let named = |it: &Assignment| vec![Part::Bare(it.name.clone())];
            words.extend(assignments.iter().map(named));
            let lasting = Command::Simple(assignments, Vec::new());
            return Ok(Command::Sequence(vec![lasting, Command::Simple(Vec::new(), words)]));
        }
        Ok(Command::Simple(assignments, words))
    }

    /// The rest of a definition, after `name (`.
    fn function(&mut self, name: &str) -> Parsed<Command> {
        self.skip_blanks();
        self.require(")")?;
        self.function_body(name)
    }

    pub(super) fn function_body(&mut self, name: &str) -> Parsed<Command> {
        self.skip_lines()?;
        Ok(Command::Function(name.to_owned(), Rc::new(self.nested(Self::command)?)))
    }

    fn at_assignment(&self) -> bool {
        let (name, mut after) = self.keyword().split_at(name_length(self.rest));
        if after.starts_with('[') {
            after = after.split_once(']').map_or("", |(_, after)| after);
        }
        !name.is_empty() && (after.starts_with('=') || after.starts_with("+="))
    }

    fn assignment(&mut self) -> Parsed<Assignment> {
        let name = self.take(name_length(self.rest)).to_owned();
        let index = self.index()?;
        let appends = self.eat("+");
        self.require("=")?;
        let value = if self.eat("(") {
            Value::Array(self.array()?)
        } else {
            Value::Scalar(self.word()?.unwrap_or_else(|| vec![Part::Quoted(String::new())]))
        };
        Ok(Assignment { name, index, appends, value })
    }

    fn array(&mut self) -> Parsed<Vec<Word>> {
        let mut items = Vec::new();
        loop {
            self.skip_lines()?;
            match self.word()? {
                Some(item) => items.push(item),
                None => return self.require(")").map(|()| items),
            }
        }
    }
}
