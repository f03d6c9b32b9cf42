//! Turns tokens into a tree, with Python's precedence.

use pi_eval_core::text::excerpt;

use super::functions::{self, Function};
use super::lexer::{self, Token};
use super::{Result, Value, fail};
use crate::limits::{MAX_EXPRESSION_BYTES, MAX_EXPRESSION_DEPTH};

#[derive(Clone, Debug)]
pub(super) enum Tree {
    Literal(Value),
    Name(String),
    List(Vec<Tree>),
    Not(Box<Tree>),
    /// Operators of one precedence, kept flat so that a long sum needs no deep recursion.
    Chain(Box<Tree>, Vec<(&'static str, Tree)>),
    Call(&'static Function, Vec<Tree>),
    /// The value if true, the condition, and the value if false.
    Conditional(Box<[Tree; 3]>),
    /// The inside of a comprehension.
    Generator(Box<Tree>, Vec<Clause>),
}

#[derive(Clone, Debug)]
pub(super) enum Clause {
    For(String, Tree),
    If(Tree),
}

pub(super) const COMPARISONS: &[&str] = &["==", "!=", "<", "<=", ">", ">=", "in", "not in"];
/// Binary operators, from the loosest to the tightest.
const LEVELS: &[&[&str]] = &[&["or"], &["and"], COMPARISONS, &["+", "-"], &["*", "/", "//", "%"]];

pub(super) fn parse(source: &str) -> Result<Tree> {
    if source.len() > MAX_EXPRESSION_BYTES {
        return fail(format!("the expression is longer than {MAX_EXPRESSION_BYTES} bytes"));
    }
    let mut parser = Parser { tokens: lexer::tokens(source)?, next: 0, depth: 0 };
    let tree = parser.expression()?;
    if parser.peek(0).is_some() { parser.expected("an operator") } else { Ok(tree) }
}

struct Parser<'a> {
    tokens: Vec<(Token<'a>, &'a str)>,
    next: usize,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn peek(&self, ahead: usize) -> Option<&Token<'a>> {
        self.tokens.get(self.next + ahead).map(|(token, _)| token)
    }

    fn has_symbol_at(&self, ahead: usize, symbol: &str) -> bool {
        matches!(self.peek(ahead), Some(Token::Symbol(found)) if *found == symbol)
    }

    /// Consumes a symbol, or the two words of `not in`.
    fn eat(&mut self, symbol: &str) -> bool {
        let found =
            symbol.split(' ').enumerate().all(|(ahead, word)| self.has_symbol_at(ahead, word));
        if found {
            self.next += symbol.split(' ').count();
        }
        found
    }

    fn require(&mut self, symbol: &str) -> Result<()> {
        if self.eat(symbol) { Ok(()) } else { self.expected(&format!("`{symbol}`")) }
    }

    fn expected<T>(&self, what: &str) -> Result<T> {
        match self.tokens.get(self.next) {
            Some((_, rest)) => fail(format!("expected {what} at `{}`", excerpt(rest))),
            None => fail(format!("expected {what} at the end")),
        }
    }

    fn name(&mut self) -> Result<&'a str> {
        let Some(&Token::Name(name)) = self.peek(0) else { return self.expected("a name") };
        self.next += 1;
        Ok(name)
    }

    fn nested(&mut self, parse: impl FnOnce(&mut Self) -> Result<Tree>) -> Result<Tree> {
        if self.depth == MAX_EXPRESSION_DEPTH {
            return fail(format!("the expression nests more than {MAX_EXPRESSION_DEPTH} deep"));
        }
        self.depth += 1;
        let tree = parse(self);
        self.depth -= 1;
        tree
    }

    fn expression(&mut self) -> Result<Tree> {
        self.nested(|parser| {
            let value = parser.binary(0)?;
            if !parser.eat("if") {
                return Ok(value);
            }
            let condition = parser.binary(0)?;
            parser.require("else")?;
            Ok(Tree::Conditional(Box::new([value, condition, parser.expression()?])))
        })
    }

    fn binary(&mut self, level: usize) -> Result<Tree> {
        let Some(&operators) = LEVELS.get(level) else { return self.unary() };
        if operators == COMPARISONS && self.eat("not") {
            return Ok(Tree::Not(Box::new(self.nested(|parser| parser.binary(level))?)));
        }
        let first = self.binary(level + 1)?;
        let mut rest = Vec::new();
        while let Some(&operator) = operators.iter().find(|operator| self.eat(operator)) {
            rest.push((operator, self.binary(level + 1)?));
        }
        Ok(if rest.is_empty() { first } else { Tree::Chain(Box::new(first), rest) })
    }

    fn unary(&mut self) -> Result<Tree> {
        let (left, operator) = match ["-", "+"].into_iter().find(|sign| self.eat(sign)) {
            Some(sign) => (Tree::Literal(Value::whole(0)), sign),
            None => {
                let atom = self.atom()?;
                let base = self.postfix(atom)?;
                if !self.eat("**") {
                    return Ok(base);
                }
                (base, "**")
            }
        };
        Ok(Tree::Chain(Box::new(left), vec![(operator, self.nested(Self::unary)?)]))
    }

    /// Subscripts and methods. `x.f(y)` means `f(x, y)`, and `x.f` means `f(x)`.
    fn postfix(&mut self, subject: Tree) -> Result<Tree> {
        let tree = if self.eat("[") {
            self.subscript(subject)?
        } else if self.eat(".") {
            let name = self.name()?;
            let mut arguments = vec![subject];
            if self.eat("(") {
                arguments.extend(self.items(")")?);
            }
            call(name, arguments)?
        } else {
            return Ok(subject);
        };
        self.nested(|parser| parser.postfix(tree))
    }

    fn subscript(&mut self, subject: Tree) -> Result<Tree> {
        let mut arguments = vec![subject];
        loop {
            let is_blank = self.has_symbol_at(0, ":") || self.has_symbol_at(0, "]");
            arguments.push(if is_blank { Tree::Literal(Value::Null) } else { self.expression()? });
            if !self.eat(":") {
                self.require("]")?;
                return call(if arguments.len() == 2 { "item" } else { "slice" }, arguments);
            }
        }
    }

    fn atom(&mut self) -> Result<Tree> {
        if let Some(Token::Literal(value)) = self.peek(0) {
            let literal = Tree::Literal(value.clone());
            self.next += 1;
            return Ok(literal);
        }
        let closer = match self.peek(0) {
            Some(Token::Name(_)) => return self.name_or_call(),
            Some(Token::Symbol("(")) => ")",
            Some(Token::Symbol("[")) => "]",
            _ => return self.expected("a value"),
        };
        self.next += 1;
        let mut items = self.items(closer)?;
        let only_groups =
            matches!(items[..], [Tree::Generator(..)]) || (items.len() == 1 && closer == ")");
        if !only_groups {
            return Ok(Tree::List(items));
        }
        match items.remove(0) {
            generator @ Tree::Generator(..) => call("list", vec![generator]),
            item => Ok(item),
        }
    }

    fn name_or_call(&mut self) -> Result<Tree> {
        let mut name = self.name()?.to_owned();
        while self.has_symbol_at(0, ".") && (name == "math" || !self.has_symbol_at(2, "(")) {
            self.next += 1;
            let part = self.name()?;
            name = if name == "math" { part.to_owned() } else { format!("{name}.{part}") };
        }
        if self.eat("(") { call(&name, self.items(")")?) } else { Ok(Tree::Name(name)) }
    }

    fn items(&mut self, closer: &str) -> Result<Vec<Tree>> {
        let mut items = Vec::new();
        while !self.eat(closer) {
            let item = self.expression()?;
            items.push(if self.has_symbol_at(0, "for") { self.comprehension(item)? } else { item });
            if !self.eat(",") {
                self.require(closer)?;
                break;
            }
        }
        Ok(items)
    }

    fn comprehension(&mut self, element: Tree) -> Result<Tree> {
        let mut clauses = Vec::new();
        while clauses.len() < MAX_CLAUSES {
            if self.eat("for") {
                let name = self.name()?.to_owned();
                self.require("in")?;
                clauses.push(Clause::For(name, self.nested(|parser| parser.binary(0))?));
            } else if self.eat("if") {
                clauses.push(Clause::If(self.nested(|parser| parser.binary(0))?));
            } else {
                return Ok(Tree::Generator(Box::new(element), clauses));
            }
        }
        fail(format!("a comprehension must have fewer than {MAX_CLAUSES} `for` and `if` clauses"))
    }
}

const MAX_CLAUSES: usize = 12;

fn call(name: &str, arguments: Vec<Tree>) -> Result<Tree> {
    let function = functions::named(name)?;
    function.check_count(arguments.len())?;
    Ok(Tree::Call(function, arguments))
}

impl Tree {
    /// Collects the names that no enclosing comprehension binds.
    pub(super) fn free_names<'a>(&'a self, bound: &mut Vec<&'a str>, free: &mut Vec<&'a str>) {
        let outer = bound.len();
        let children: Vec<&Tree> = match self {
            Tree::Literal(_) => Vec::new(),
            Tree::Name(name) => {
                let root = name.split('.').next().unwrap_or(name);
                if !bound.contains(&root) && !free.contains(&name.as_str()) {
                    free.push(name);
                }
                Vec::new()
            }
            Tree::List(items) | Tree::Call(_, items) => items.iter().collect(),
            Tree::Not(operand) => vec![operand],
            Tree::Chain(first, rest) => {
                [&**first].into_iter().chain(rest.iter().map(|(_, tree)| tree)).collect()
            }
            Tree::Conditional(parts) => parts.iter().collect(),
            Tree::Generator(element, clauses) => {
                for clause in clauses {
                    let (Clause::For(_, tree) | Clause::If(tree)) = clause;
                    tree.free_names(bound, free);
                    if let Clause::For(name, _) = clause {
                        bound.push(name);
                    }
                }
                vec![element]
            }
        };
        children.into_iter().for_each(|child| child.free_names(bound, free));
        bound.truncate(outer);
    }
}
