//! The table of functions.

use std::ops::RangeInclusive;

use pi_eval_core::text::suggest;

use super::eval::Budget;
use super::{ExprError, Result, Value, dates, fail, numbers, sequences, strings};

type Body = fn(&[Value], &mut Budget) -> Result<Value>;

/// The upper bound of a function that takes any number of arguments.
pub(super) const MANY: usize = usize::MAX;

#[derive(Debug)]
pub(super) struct Function {
    pub(super) name: &'static str,
    arguments: RangeInclusive<usize>,
    body: Body,
}

/// A body may index as many arguments as the range starts with: the parser has counted them.
pub(super) const fn function(
    name: &'static str,
    arguments: RangeInclusive<usize>,
    body: Body,
) -> Function {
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
pub(super) fn spread(arguments: &[Value]) -> Result<Vec<Value>> {
    match arguments {
        [only @ (Value::List(_) | Value::Text(_))] => only.items(),
        several => Ok(several.to_vec()),
    }
}
