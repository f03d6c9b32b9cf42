//! The table of functions and constants.

mod dates;
mod numbers;
mod sequences;
mod strings;

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use pi_eval_core::text::suggest;

use super::budget::Budget;
use super::{ExprError, Result, Value, fail};

type Body = fn(&[Value], &mut Budget) -> Result<Value>;

/// The upper bound of a function that takes any number of arguments.
const MANY: usize = usize::MAX;

#[derive(Debug)]
pub(super) struct Function {
    pub(super) name: &'static str,
    arguments: RangeInclusive<usize>,
    body: Body,
}

/// A body may index as many arguments as the range starts with: the parser has counted them.
const fn function(name: &'static str, arguments: RangeInclusive<usize>, body: Body) -> Function {
    Function { name, arguments, body }
}

pub(super) fn all() -> impl Iterator<Item = &'static Function> {
    [numbers::FUNCTIONS, sequences::FUNCTIONS, strings::FUNCTIONS, dates::FUNCTIONS]
        .into_iter()
        .flatten()
}

pub(super) fn named(name: &str) -> Result<&'static Function> {
    all().find(|function| function.name == name).ok_or_else(|| {
        let nearest = suggest(name, all().map(|function| function.name));
        let hint =
            nearest.map(|nearest| format!("; did you mean `{nearest}`?")).unwrap_or_default();
        ExprError(format!("there is no function `{name}`{hint}"))
    })
}

pub(super) fn constant(name: &str) -> Option<Value> {
    static PI: LazyLock<Option<Value>> =
        LazyLock::new(|| Value::decimal("3.1415926535897932384626433832795028841972"));
    static E: LazyLock<Option<Value>> =
        LazyLock::new(|| Value::decimal("2.7182818284590452353602874713526624977572"));
    match name {
        "pi" => PI.clone(),
        "e" => E.clone(),
        _ => None,
    }
}

impl Function {
    pub(super) fn check_count(&self, given: usize) -> Result<()> {
        let wanted = match (*self.arguments.start(), *self.arguments.end()) {
            _ if self.arguments.contains(&given) => return Ok(()),
            (1, 1) => "1 argument".to_owned(),
            (least, MANY) => format!("{least} or more arguments"),
            (least, most) if least == most => format!("{least} arguments"),
            (least, most) => format!("{least} to {most} arguments"),
        };
        fail(format!("`{}` takes {wanted}, not {given}", self.name))
    }

    pub(super) fn call(&self, arguments: &[Value], budget: &mut Budget) -> Result<Value> {
        (self.body)(arguments, budget)
            .map_err(|error| ExprError(format!("in `{}`: {error}", self.name)))
    }
}

/// The values of `f(a, b, c)` or of `f([a, b, c])`.
fn spread(arguments: &[Value]) -> Result<Vec<Value>> {
    match arguments {
        [only @ (Value::List(_) | Value::Text(_))] => only.items(),
        several => Ok(several.to_vec()),
    }
}
