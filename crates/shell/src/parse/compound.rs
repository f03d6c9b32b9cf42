//! Groups, conditions, loops and the other commands that start with a reserved word.

use super::{Parsed, Parser, ends_word};
use crate::syntax::{Command, Parameter, Part, Word};

impl Parser<'_> {
    pub(super) fn compound(&mut self) -> Parsed<Option<Command>> {
        if let Some(expression) = self.arithmetic()? {
            return Ok(Some(Command::Test(vec![expression])));
        }
        if self.eat("(") {
            return Ok(Some(Command::Subshell(Box::new(self.list_before(")")?))));
        }
        let keyword = self.keyword();
        let rest: fn(&mut Self) -> Parsed<Command> = match keyword {
            "{" => |parser| parser.list_before("}"),
            "if" => Self::if_clause,
            "while" | "until" => Self::while_loop,
            "for" | "select" => Self::for_loop,
            "case" => Self::case,
            "[[" => Self::test,
            "function" => Self::named_function,
            "coproc" => Self::coprocess,
            _ => return Ok(None),
        };
        self.eat(keyword);
        self.skip_blanks();
        rest(self).map(Some)
    }

    pub(super) fn list_before(&mut self, closer: &str) -> Parsed<Command> {
        let list = self.list()?;
        self.require(closer)?;
        Ok(list)
    }

    fn if_clause(&mut self) -> Parsed<Command> {
        let condition = self.list_before("then")?;
        let mut branches = vec![self.list()?];
        while self.eat_keyword("elif") {
            branches.push(self.list_before("then")?);
            branches.push(self.list()?);
        }
        if self.eat_keyword("else") {
            branches.push(self.list()?);
        }
        self.require("fi")?;
        Ok(Command::Conditional(Box::new(condition), branches))
    }

    fn while_loop(&mut self) -> Parsed<Command> {
        let condition = self.list()?;
        Ok(repeat(condition, self.loop_body()?))
    }

    fn for_loop(&mut self) -> Parsed<Command> {
        if let Some(header) = self.arithmetic()? {
            return Ok(repeat(Command::Test(vec![header]), self.loop_body()?));
        }
        let name = self.take_until(ends_word).to_owned();
        self.skip_lines()?;
        let mut items = Vec::new();
        if self.eat_keyword("in") {
            while let Some(item) = self.next_word()? {
                items.push(item);
            }
        } else {
            let parameter = Parameter { name: "@".to_owned(), ..Parameter::default() };
            items.push(vec![Part::Parameter { parameter, quoted: true }]);
        }
        Ok(Command::For { name, items, body: Box::new(self.loop_body()?) })
    }

    fn loop_body(&mut self) -> Parsed<Command> {
        self.skip_blanks();
        self.eat(";");
        self.skip_lines()?;
        if self.eat_keyword("{") {
            return self.list_before("}");
        }
        self.require("do")?;
        self.list_before("done")
    }

    fn case(&mut self) -> Parsed<Command> {
        let subject = self.required_word()?;
        self.skip_lines()?;
        self.require("in")?;
        let mut arms = Vec::new();
        loop {
            self.skip_lines()?;
            if self.eat_keyword("esac") {
                return Ok(Command::Case(subject, arms));
            }
            arms.push((self.patterns()?, self.list()?));
            let _ = self.eat(";;&") || self.eat(";;") || self.eat(";&");
        }
    }

    fn patterns(&mut self) -> Parsed<Vec<Word>> {
        self.eat("(");
        let mut patterns = Vec::new();
        loop {
            patterns.push(self.required_word()?);
            self.skip_blanks();
            if !self.eat("|") {
                return self.require(")").map(|()| patterns);
            }
        }
    }

    fn test(&mut self) -> Parsed<Command> {
        let mut words = Vec::new();
        while !self.eat_keyword("]]") {
            match self.word()? {
                Some(word) => words.push(word),
                None if self.next().is_some() => {}
                None => return Err(self.expected("`]]`")),
            }
        }
        Ok(Command::Test(words))
    }

    fn named_function(&mut self) -> Parsed<Command> {
        let name = self.take_until(ends_word);
        self.skip_blanks();
        self.eat("()");
        self.function_body(name)
    }

    fn coprocess(&mut self) -> Parsed<Command> {
        let after_name = self.rest[self.keyword().len()..].trim_start_matches([' ', '\t']);
        if self.keyword() != "{" && after_name.starts_with(['{', '(']) {
            self.rest = after_name;
        }
        Ok(Command::Subshell(Box::new(self.nested(Self::command)?)))
    }
}

fn repeat(condition: Command, body: Command) -> Command {
    Command::While(Box::new(Command::Sequence(vec![condition, body])))
}
