//! Arithmetic and comparison between two values.

use std::cmp::Ordering;

use jiff::SignedDuration;
use jiff::civil::DateTime;
use num_bigint::BigInt;
use num_integer::Integer;
use num_rational::BigRational;
use num_traits::{Pow, Signed, ToPrimitive, Zero};

use super::budget::Budget;
use super::rational::{bits, check_size, reduction_steps, ten_to};
use super::{Result, Value, fail, invalid_date};

/// The decimal places kept of a root that is not exact.
const ROOT_PLACES: u32 = 40;
/// The largest denominator of an exponent.
const MAX_ROOT: u32 = 400;
const SECONDS_A_DAY: u32 = 86_400;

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
        ("+", Date(date), Number(days)) | ("+", Number(days), Date(date)) => shift(*date, days)?,
        ("-", Date(date), Number(days)) => shift(*date, &-days)?,
        ("-", Date(later), Date(earlier)) => days_between(*earlier, *later),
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
        budget.spend(reduction_steps(bits(&left) + bits(&right)))?;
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
        _ => power(&left, &right, budget)?,
    })
}

pub(super) fn power(
    base: &BigRational,
    exponent: &BigRational,
    budget: &mut Budget,
) -> Result<BigRational> {
    if base.is_zero() && exponent.is_negative() {
        return fail("division by zero");
    }
    let times = exponent.numer().abs().to_u32().unwrap_or(u32::MAX);
    if bits(base) > 1 {
        check_size((bits(base) - 1) * u64::from(times))?;
    }
    let raised: BigRational = Pow::pow(base, exponent.numer());
    match exponent.denom().to_u32() {
        Some(1) => Ok(raised),
        Some(degree @ ..=MAX_ROOT) => root(&raised, degree, budget),
        _ => fail(format!("an exponent's denominator may be at most {MAX_ROOT}; use exp and log")),
    }
}

pub(super) fn root(number: &BigRational, degree: u32, budget: &mut Budget) -> Result<BigRational> {
    if number.is_negative() {
        return fail("a negative number has no root here");
    }
    budget.spend(reduction_steps(2 * bits(number) + u64::from(ROOT_PLACES * degree)))?;
    let exact =
        BigRational::new_raw(number.numer().nth_root(degree), number.denom().nth_root(degree));
    if Pow::pow(exact.numer(), degree) == *number.numer()
        && Pow::pow(exact.denom(), degree) == *number.denom()
    {
        return Ok(exact);
    }
    let scaled = number.numer() * ten_to(ROOT_PLACES * degree) / number.denom();
    Ok(BigRational::new(scaled.nth_root(degree), ten_to(ROOT_PLACES)))
}

fn shift(moment: DateTime, days: &BigRational) -> Result<Value> {
    let seconds = BigRational::new_raw(days.numer() * SECONDS_A_DAY, days.denom().clone());
    let Some(seconds) = seconds.to_integer().to_i64() else {
        return fail("the date is out of range");
    };
    moment.checked_add(SignedDuration::from_secs(seconds)).map(Value::Date).map_err(invalid_date)
}

fn days_between(earlier: DateTime, later: DateTime) -> Value {
    Value::Number(BigRational::new(
        later.duration_since(earlier).as_secs().into(),
        BigInt::from(SECONDS_A_DAY),
    ))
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
