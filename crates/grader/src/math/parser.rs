//! Builds an expression tree from tokens.

use super::lexer::Token;
use crate::exact::Exact;

const MAX_DEPTH: usize = 48;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Expr {
    Number(Exact),
    Name(String),
    Node(Op, Vec<Expr>),
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Op {
    Sum,
    Product,
    Negative,
    Reciprocal,
    /// `±` if true, `∓` if false.
    EitherSign(bool),
    Power,
    Factorial,
    Binomial,
    Percent,
    Function(&'static str),
    /// A tuple or an interval, with its brackets.
    Bracketed(char, char),
    /// A set, or a list of solutions.
    Set,
    Union,
    Ratio,
    /// Its items are its rows, each a tuple.
    Matrix,
    /// The signs between its items.
    Relation(Vec<char>),
}

impl Expr {
    pub fn unary(op: Op, operand: Expr) -> Self {
        Self::Node(op, vec![operand])
    }

    fn quotient(numerator: Expr, denominator: Expr) -> Self {
        Self::Node(Op::Product, vec![numerator, Self::unary(Op::Reciprocal, denominator)])
    }

    pub fn rename(&mut self, from: &str, to: &str) {
        match self {
            Self::Name(name) if name == from => to.clone_into(name),
            Self::Node(_, items) => items.iter_mut().for_each(|item| item.rename(from, to)),
            _ => {}
        }
    }

    /// Whether this or anything inside it satisfies `test`.
    pub fn has(&self, test: &impl Fn(&Expr) -> bool) -> bool {
        test(self)
            || matches!(self, Self::Node(_, items) if items.iter().any(|item| item.has(test)))
    }
}

/// The one item, or all of them under `op`.
fn gather(op: Op, mut items: Vec<Expr>) -> Option<Expr> {
    if items.len() == 1 { items.pop() } else { Some(Expr::Node(op, items)) }
}

pub(super) fn parse(tokens: &[Token]) -> Option<Expr> {
    let mut parser = Parser { tokens, depth: 0, in_bars: false };
    let items = parser.items()?;
    gather(Op::Set, items).filter(|_| parser.tokens.is_empty())
}

struct Parser<'a> {
    tokens: &'a [Token],
    depth: usize,
    in_bars: bool,
}

type Rule<'a> = fn(&mut Parser<'a>) -> Option<Expr>;

impl<'a> Parser<'a> {
    /// Takes the next token if it is one of `signs`.
    fn eat(&mut self, signs: &str) -> Option<char> {
        let [Token::Sign(sign), rest @ ..] = self.tokens else { return None };
        signs.contains(*sign).then(|| {
            self.tokens = rest;
            *sign
        })
    }

    fn nested(&mut self, rule: impl FnOnce(&mut Self) -> Option<Expr>) -> Option<Expr> {
        self.depth += 1;
        let expr = if self.depth > MAX_DEPTH { None } else { rule(self) };
        self.depth -= 1;
        expr
    }

    fn separated(&mut self, signs: &str, rule: Rule<'a>) -> Option<Vec<Expr>> {
        let mut items = vec![rule(self)?];
        while self.eat(signs).is_some() {
            items.push(rule(self)?);
        }
        Some(items)
    }

    fn items(&mut self) -> Option<Vec<Expr>> {
        self.separated(",∨", Self::relation)
    }

    fn relation(&mut self) -> Option<Expr> {
        let (mut signs, mut items) = (Vec::new(), vec![self.union()?]);
        while let Some(sign) = self.eat("=≈<>≤≥≠∈") {
            signs.push(sign);
            items.push(self.union()?);
        }
        gather(Op::Relation(signs), items)
    }

    fn union(&mut self) -> Option<Expr> {
        gather(
            Op::Union,
            self.separated("∪", |parser| gather(Op::Ratio, parser.separated(":", Self::sum)?))?,
        )
    }

    fn signed(sign: Option<char>, operand: Expr) -> Expr {
        match sign {
            Some('-') => Expr::unary(Op::Negative, operand),
            Some(sign @ ('±' | '∓')) => Expr::unary(Op::EitherSign(sign == '±'), operand),
            _ => operand,
        }
    }

    fn sum(&mut self) -> Option<Expr> {
        let mut terms = Vec::new();
        loop {
            let sign = self.eat("+-±∓");
            if sign.is_none() && !terms.is_empty() {
                return gather(Op::Sum, terms);
            }
            terms.push(Self::signed(sign, self.product()?));
        }
    }

    fn product(&mut self) -> Option<Expr> {
        let mut factors = vec![self.factor()?];
        loop {
            match self.eat("*/") {
                Some('/') => factors.push(Expr::unary(Op::Reciprocal, self.factor()?)),
                Some(_) => factors.push(self.factor()?),
                // Two numbers side by side are not a product.
                None if matches!(
                    (factors.last(), self.tokens.first()),
                    (Some(Expr::Number(_)), Some(Token::Number(_)))
                ) =>
                {
                    return None;
                }
                None if self.starts_factor() => factors.push(self.factor()?),
                None => return gather(Op::Product, factors).map(with_matrix_scaled),
            }
        }
    }

    fn starts_factor(&self) -> bool {
        match self.tokens.first() {
            Some(Token::Sign(sign)) => "({[⁄⒞⌊⌈⟦".contains(*sign) || *sign == '|' && !self.in_bars,
            other => other.is_some(),
        }
    }

    fn factor(&mut self) -> Option<Expr> {
        self.nested(|parser| {
            if parser.eat("-").is_some() {
                return Some(Expr::unary(Op::Negative, parser.factor()?));
            }
            let mut base = parser.mixed_number().or_else(|| parser.atom())?;
            if let Some(sign) = parser.eat("!%") {
                base = Expr::unary(if sign == '!' { Op::Factorial } else { Op::Percent }, base);
            }
            match parser.eat("^") {
                Some(_) => Some(Expr::Node(Op::Power, vec![base, parser.exponent()?])),
                None => Some(base),
            }
        })
    }

    /// Like a factor, except that `x^2\frac{1}{3}` has no mixed number.
    fn exponent(&mut self) -> Option<Expr> {
        if matches!(self.tokens, [Token::Number(_), Token::Sign('⁄') | Token::Number(_), ..]) {
            self.atom()
        } else {
            self.factor()
        }
    }

    /// `2\frac{1}{2}` or `2 1/2`.
    fn mixed_number(&mut self) -> Option<Expr> {
        use Token::{Number, Sign};
        let (whole, top, bottom, rest) = match self.tokens {
            [
                Number(w),
                Sign('⁄'),
                Sign('{'),
                Number(t),
                Sign('}'),
                Sign('{'),
                Number(b),
                Sign('}'),
                rest @ ..,
            ]
            | [Number(w), Sign('⁄'), Number(t), Number(b), rest @ ..]
            | [Number(w), Number(t), Sign('/'), Number(b), rest @ ..] => (w, t, b, rest),
            _ => return None,
        };
        let part = top.over(bottom).ok().filter(|_| {
            top < bottom && [whole, top, bottom].iter().all(|n| n.to_i64().is_some())
        })?;
        self.tokens = rest;
        whole.plus(&part).ok().map(Expr::Number)
    }

    fn atom(&mut self) -> Option<Expr> {
        let (token, rest) = self.tokens.split_first()?;
        self.tokens = rest;
        self.nested(|parser| match token {
            Token::Number(value) => Some(Expr::Number(value.clone())),
            Token::Name(name) => Some(Expr::Name(name.clone())),
            Token::Function("sqrt") => parser.root(),
            Token::Function(name) => parser.function(name),
            Token::Sign(sign) => parser.opened_by(*sign),
        })
    }

    fn opened_by(&mut self, sign: char) -> Option<Expr> {
        let infinity = || Expr::Name("∞".into());
        match sign {
            '⁄' => Some(Expr::quotient(self.atom()?, self.atom()?)),
            '⒞' => Some(Expr::Node(Op::Binomial, vec![self.atom()?, self.atom()?])),
            '∅' => Some(Expr::Node(Op::Set, Vec::new())),
            'ℝ' => Some(Expr::Node(
                Op::Bracketed('(', ')'),
                vec![Expr::unary(Op::Negative, infinity()), infinity()],
            )),
            '(' | '[' => {
                let items = self.items()?;
                gather(Op::Bracketed(sign, self.eat(")]")?), items)
            }
            '{' | '⦃' => self.set(if sign == '{' { "}" } else { "⦄" }),
            '⟦' => {
                let rows = self.separated("⏎", |row| {
                    gather(Op::Bracketed('(', ')'), row.separated("&", Self::sum)?)
                })?;
                self.eat("⟧").map(|_| Expr::Node(Op::Matrix, rows))
            }
            '|' => self.enclosed("abs", "|"),
            '⌊' => self.enclosed("floor", "⌋"),
            '⌈' => self.enclosed("ceil", "⌉"),
            _ => None,
        }
    }

    fn set(&mut self, closing: &str) -> Option<Expr> {
        if self.eat(closing).is_some() {
            return Some(Expr::Node(Op::Set, Vec::new()));
        }
        // `\{x | x > 3\}` is just its condition.
        use Token::{Name, Sign};
        if let [Name(_), Sign('|' | ':'), rest @ ..]
        | [Name(_), Sign('∈'), Sign('ℝ'), Sign('|' | ':'), rest @ ..] = self.tokens
            && closing == "⦄"
        {
            self.tokens = rest;
        }
        let items = self.items()?;
        self.eat(closing).and_then(|_| gather(Op::Set, items))
    }

    fn enclosed(&mut self, function: &'static str, closing: &str) -> Option<Expr> {
        let outer = std::mem::replace(&mut self.in_bars, closing == "|");
        let inner = self.sum()?;
        self.in_bars = outer;
        self.eat(closing).map(|_| Expr::unary(Op::Function(function), inner))
    }

    fn root(&mut self) -> Option<Expr> {
        let degree = if matches!(self.tokens, [Token::Sign('['), ..]) {
            self.atom()?
        } else {
            Expr::Number(2.into())
        };
        let radicand = if self.eat("-").is_some() {
            Expr::unary(Op::Negative, self.atom()?)
        } else {
            self.atom()?
        };
        Some(Expr::Node(Op::Power, vec![radicand, Expr::unary(Op::Reciprocal, degree)]))
    }

    fn function(&mut self, name: &'static str) -> Option<Expr> {
        let base = if self.eat("_").is_some() { Some(self.atom()?) } else { None };
        let power = if self.eat("^").is_some() { Some(self.atom()?) } else { None };
        let argument = if matches!(self.tokens, [Token::Sign('(' | '{'), ..]) {
            self.atom()?
        } else {
            let mut factors = vec![self.factor()?];
            while matches!(self.tokens, [Token::Name(_), ..]) {
                factors.push(self.factor()?);
            }
            gather(Op::Product, factors)?
        };
        let call = |name, argument| Expr::unary(Op::Function(name), argument);
        let inverts = power == Some(Expr::unary(Op::Negative, Expr::Number(1.into())));
        let value = match (name, base) {
            ("sin", _) if inverts => return Some(call("arcsin", argument)),
            ("cos", _) if inverts => return Some(call("arccos", argument)),
            ("tan", _) if inverts => return Some(call("arctan", argument)),
            (_, Some(base)) => Expr::quotient(call("ln", argument), call("ln", base)),
            _ => call(name, argument),
        };
        Some(match power {
            Some(power) => Expr::Node(Op::Power, vec![value, power]),
            None => value,
        })
    }
}

/// Multiplies a matrix's entries by the one factor in front of it.
fn with_matrix_scaled(product: Expr) -> Expr {
    fn scaled(scalar: &Expr, part: &Expr) -> Expr {
        match part {
            Expr::Node(op @ (Op::Matrix | Op::Bracketed(..)), items) => {
                Expr::Node(op.clone(), items.iter().map(|item| scaled(scalar, item)).collect())
            }
            entry => Expr::Node(Op::Product, vec![scalar.clone(), entry.clone()]),
        }
    }
    let is_matrix = |part: &Expr| matches!(part, Expr::Node(Op::Matrix, _));
    match &product {
        Expr::Node(Op::Product, factors)
            if let [scalar, matrix @ Expr::Node(Op::Matrix, rows)] = &factors[..]
                && !scalar.has(&is_matrix)
                && !rows.iter().any(|row| row.has(&is_matrix)) =>
        {
            scaled(scalar, matrix)
        }
        _ => product,
    }
}
