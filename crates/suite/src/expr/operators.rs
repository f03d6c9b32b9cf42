//! Arithmetic and comparison between two values.

use std::cmp::Ordering;

use num_integer::Integer;
use num_rational::BigRational;
use num_traits::Zero;

use super::eval::Budget;
use super::{Result, Value, dates, fail, numbers};

pub(super) fn apply(
    operator: &str,
    left: &Value,
    right: &Value,
    budget: &mut Budget,
) -> Result<Value> {
    use Value::{Date, List, Number, Text};
    let value = match (operator, left, right) {
        ("+", Text(left), Text(right)) => Text(format!("{left}{right}")),
        ("+", List(left), List(right)) => List([left.as_slice(), right].concat()),
        ("+", Date(date), Number(days)) | ("+", Number(days), Date(date)) => {
            dates::shift(*date, days)?
        }
        ("-", Date(date), Number(days)) => dates::shift(*date, &-days)?,
        ("-", Date(later), Date(earlier)) => dates::days_between(*earlier, *later),
        ("*", Text(text), Number(_)) => Text(text.repeat(repeats(left, right, budget)?)),
        ("*", List(items), Number(_)) => {
            List(vec![items.as_slice(); repeats(left, right, budget)?].concat())
        }
        _ => match (left.number(), right.number()) {
            (Ok(left), Ok(right)) => Number(arithmetic(operator, left, right, budget)?),
            _ => {
                return fail(format!(
                    "`{operator}` does not apply to {} and {}",
                    left.kind(),
                    right.kind()
                ));
            }
        },
    };
    budget.admit(value)
}

fn repeats(subject: &Value, times: &Value, budget: &mut Budget) -> Result<usize> {
    let times = times.small()?;
    budget.spend(subject.weight().saturating_mul(times))?;
    Ok(times)
}

fn arithmetic(
    operator: &str,
    left: BigRational,
    right: BigRational,
    budget: &mut Budget,
) -> Result<BigRational> {
    if matches!(operator, "/" | "//" | "%") && right.is_zero() {
        return fail("division by zero");
    }
    // Whole numbers skip the reduction to lowest terms, which is most of the cost of a loop.
    let whole = left.is_integer() && right.is_integer();
    if !whole || operator == "/" {
        budget.spend(numbers::reduction_steps(numbers::bits(&left) + numbers::bits(&right)))?;
    }
    Ok(match operator {
        "+" if whole => (left.numer() + right.numer()).into(),
        "-" if whole => (left.numer() - right.numer()).into(),
        "*" if whole => (left.numer() * right.numer()).into(),
        "//" if whole => left.numer().div_floor(right.numer()).into(),
        "%" if whole => left.numer().mod_floor(right.numer()).into(),
        "+" => left + right,
        "-" => left - right,
        "*" => left * right,
        "/" => left / right,
        "//" => (left / right).floor(),
        "%" => &left - (&left / &right).floor() * &right,
        _ => numbers::power(&left, &right, budget)?,
    })
}

pub(super) fn compare(operator: &str, left: &Value, right: &Value) -> Result<bool> {
    Ok(match operator {
        "==" => equal(left, right)?,
        "!=" => !equal(left, right)?,
        "in" => contains(right, left)?,
        "not in" => !contains(right, left)?,
        "<" => order(left, right)?.is_lt(),
        "<=" => order(left, right)?.is_le(),
        ">" => order(left, right)?.is_gt(),
        _ => order(left, right)?.is_ge(),
    })
}

/// Anything may be tested against null. Other mixed kinds are a slip that `false` would hide.
fn equal(left: &Value, right: &Value) -> Result<bool> {
    match (left, right) {
        (Value::Null, _) | (_, Value::Null) | (Value::List(_), Value::List(_)) => Ok(left == right),
        _ => order(left, right).map(Ordering::is_eq),
    }
}

fn contains(whole: &Value, part: &Value) -> Result<bool> {
    match whole {
        Value::Text(text) => Ok(text.contains(part.text()?)),
        other => Ok(other.items()?.contains(part)),
    }
}

pub(super) fn order(left: &Value, right: &Value) -> Result<Ordering> {
    match (left, right) {
        (Value::Text(left), Value::Text(right)) => Ok(left.cmp(right)),
        (Value::Date(left), Value::Date(right)) => Ok(left.cmp(right)),
        _ => match (left.number(), right.number()) {
            // Cross-multiplied, as the library's own comparison recurses once for each continued-fraction term.
            (Ok(left), Ok(right)) => {
                Ok((left.numer() * right.denom()).cmp(&(right.numer() * left.denom())))
            }
            _ => fail(format!("cannot compare {} with {}", left.kind(), right.kind())),
        },
    }
}
