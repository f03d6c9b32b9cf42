//! Walks a tree, paying for every value out of a fixed budget.

use super::budget::Budget;
use super::parser::{COMPARISONS, Clause, Tree};
use super::{Result, Value, fail, functions, operators};

pub(super) fn run(tree: &Tree, lookup: &dyn Fn(&str) -> Option<Value>) -> Result<Value> {
    Evaluator { lookup, bound: Vec::new(), budget: Budget::full() }.eval(tree)
}

struct Evaluator<'a> {
    lookup: &'a dyn Fn(&str) -> Option<Value>,
    bound: Vec<(&'a str, Value)>,
    budget: Budget,
}

impl<'a> Evaluator<'a> {
    fn eval(&mut self, tree: &'a Tree) -> Result<Value> {
        let value = match tree {
            Tree::Literal(value) => value.clone(),
            Tree::Name(name) => self.variable(name)?,
            Tree::List(items) => Value::List(self.each(items)?),
            Tree::Not(operand) => Value::Bool(!self.eval(operand)?.is_true()),
            Tree::Chain(first, rest) => self.chain(first, rest)?,
            Tree::Call(function, arguments) => {
                function.call(&self.each(arguments)?, &mut self.budget)?
            }
            Tree::Conditional(parts) => {
                let [if_true, condition, if_false] = &**parts;
                let chosen = if self.eval(condition)?.is_true() { if_true } else { if_false };
                self.eval(chosen)?
            }
            Tree::Generator(element, clauses) => {
                let mut items = Vec::new();
                self.generate(element, clauses, &mut items)?;
                Value::List(items)
            }
        };
        self.budget.admit(value)
    }

    fn each(&mut self, trees: &'a [Tree]) -> Result<Vec<Value>> {
        trees.iter().map(|tree| self.eval(tree)).collect()
    }

    fn variable(&mut self, name: &str) -> Result<Value> {
        self.budget.spend(name.len() / 16)?;
        let mut parts = name.split('.');
        let root = parts.next();
        if let Some((_, value)) = self.bound.iter().rev().find(|(bound, _)| Some(*bound) == root) {
            return parts.try_fold(value.clone(), |subject, method| {
                let function = functions::named(method)?;
                function.check_count(1)?;
                let value = function.call(&[subject], &mut self.budget)?;
                self.budget.admit(value)
            });
        }
        let value = (self.lookup)(name).or_else(|| functions::constant(name));
        value.map_or_else(|| fail(format!("`{name}` is not defined; a string needs quotes")), Ok)
    }

    fn chain(&mut self, first: &'a Tree, rest: &'a [(&'static str, Tree)]) -> Result<Value> {
        let mut left = self.eval(first)?;
        let mut compares = false;
        for &(operator, ref operand) in rest {
            if matches!((operator, left.is_true()), ("and", false) | ("or", true)) {
                break;
            }
            let right = self.eval(operand)?;
            compares = COMPARISONS.contains(&operator);
            if compares && !operators::compare(operator, &left, &right)? {
                return Ok(Value::Bool(false));
            }
            let keeps_right = compares || matches!(operator, "and" | "or");
            left = if keeps_right {
                right
            } else {
                operators::apply(operator, &left, &right, &mut self.budget)?
            };
        }
        Ok(if compares { Value::Bool(true) } else { left })
    }

    fn generate(
        &mut self,
        element: &'a Tree,
        clauses: &'a [Clause],
        items: &mut Vec<Value>,
    ) -> Result<()> {
        match clauses {
            [] => items.push(self.eval(element)?),
            [Clause::If(condition), rest @ ..] => {
                if self.eval(condition)?.is_true() {
                    self.generate(element, rest, items)?;
                }
            }
            [Clause::For(name, source), rest @ ..] => {
                for item in self.eval(source)?.items()? {
                    self.bound.push((name, item));
                    self.generate(element, rest, items)?;
                    self.bound.pop();
                }
            }
        }
        Ok(())
    }
}
