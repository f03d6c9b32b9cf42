//! The expression language of `derive` and of plans.
//!
//! It reads like Python, computes with exact rationals, and has a bounded cost.
//!
//! ```
//! use pi_eval_suite::expr::{Expr, Value, evaluate};
//!
//! assert_eq!(evaluate("round(48.45 * 1.08, 2)")?.to_string(), "52.33");
//!
//! let prediction = Expr::parse("a.pass_rate > 0.5 && verdict != 'b_better'")?;
//! let result = serde_json::json!({"a": {"pass_rate": 0.75}, "verdict": "a_better"});
//! assert_eq!(prediction.eval_json(&result)?, Value::Bool(true));
//! # Ok::<(), pi_eval_suite::expr::ExprError>(())
//! ```

mod budget;
mod eval;
mod functions;
mod lexer;
mod operators;
mod parser;
mod rational;
mod value;

pub use value::Value;

/// Why an expression could not be parsed or evaluated.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ExprError(String);

type Result<T> = std::result::Result<T, ExprError>;

fn fail<T>(message: impl Into<String>) -> Result<T> {
    Err(ExprError(message.into()))
}

fn invalid_date(error: jiff::Error) -> ExprError {
    ExprError(error.to_string())
}

/// A parsed expression.
#[derive(Clone, Debug)]
pub struct Expr(parser::Tree);

impl Expr {
    /// Checks the syntax and the names of functions, and evaluates nothing.
    pub fn parse(source: &str) -> Result<Expr> {
        parser::parse(source).map(Expr)
    }

    /// Evaluates the expression. `lookup` gives the value of a name such as `a.pass_rate`.
    pub fn eval(&self, lookup: &dyn Fn(&str) -> Option<Value>) -> Result<Value> {
        eval::run(&self.0, lookup)
    }

    /// Evaluates the expression, with each dotted name a path into `variables`.
    pub fn eval_json(&self, variables: &serde_json::Value) -> Result<Value> {
        self.eval(&|name| {
            Value::from_json(name.split('.').try_fold(variables, |value, key| value.get(key))?)
        })
    }

    /// The names that the caller must supply, each once, in order of appearance.
    pub fn variables(&self) -> Vec<&str> {
        let mut names = Vec::new();
        self.0.free_names(&mut Vec::new(), &mut names);
        names.retain(|name| functions::constant(name).is_none());
        names
    }
}

/// Parses and evaluates an expression that has no variables.
pub fn evaluate(source: &str) -> Result<Value> {
    Expr::parse(source)?.eval(&|_| None)
}

/// The name of every function.
pub fn function_names() -> impl Iterator<Item = &'static str> {
    functions::all().map(|function| function.name)
}
