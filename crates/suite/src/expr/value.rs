//! The values that expressions compute, and how they print.

use std::fmt;

use jiff::civil::{DateTime, Time};
use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{Signed, ToPrimitive, Zero};

use super::{Result, fail, rational};

/// The result of an expression.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    /// `null` or `None`.
    Null,
    /// `true` or `false`.
    Bool(bool),
    /// An exact rational. It prints as a decimal where one ends, and otherwise as `p/q`.
    Number(BigRational),
    /// A string.
    Text(String),
    /// A date and time with no zone. It prints as `2024-02-29`, with the time unless that is midnight.
    Date(DateTime),
    /// A list. It prints as its items, separated by commas.
    List(Vec<Value>),
}

impl Value {
    /// Reads a decimal such as `-1.25` or `3e-4` exactly.
    pub fn decimal(text: &str) -> Option<Value> {
        rational::parse(text).map(Value::Number)
    }

    /// Converts JSON. An object has no counterpart.
    pub fn from_json(json: &serde_json::Value) -> Option<Value> {
        use serde_json::Value as Json;
        match json {
            Json::Null => Some(Value::Null),
            Json::Bool(flag) => Some(Value::Bool(*flag)),
            Json::Number(number) => Value::decimal(&number.to_string()),
            Json::String(text) => Some(Value::Text(text.clone())),
            Json::Array(items) => {
                items.iter().map(Value::from_json).collect::<Option<_>>().map(Value::List)
            }
            Json::Object(_) => None,
        }
    }

    pub(super) fn whole(number: impl Into<BigInt>) -> Value {
        Value::Number(BigRational::from_integer(number.into()))
    }

    pub(super) fn kind(&self) -> &'static str {
        match self {
            Value::Null => "null",
            Value::Bool(_) => "a boolean",
            Value::Number(_) => "a number",
            Value::Text(_) => "a string",
            Value::Date(_) => "a date",
            Value::List(_) => "a list",
        }
    }

    pub(super) fn is_true(&self) -> bool {
        match self {
            Value::Null => false,
            Value::Bool(flag) => *flag,
            Value::Number(number) => !number.is_zero(),
            Value::Text(text) => !text.is_empty(),
            Value::Date(_) => true,
            Value::List(items) => !items.is_empty(),
        }
    }

    pub(super) fn number(&self) -> Result<BigRational> {
        match self {
            Value::Number(number) => Ok(number.clone()),
            Value::Bool(flag) => Ok(BigRational::from_integer(u8::from(*flag).into())),
            other => fail(format!("expected a number, found {}", other.kind())),
        }
    }

    pub(super) fn integer(&self) -> Result<BigInt> {
        let number = self.number()?;
        if number.is_integer() {
            Ok(number.to_integer())
        } else {
            fail(format!("{self} is not a whole number"))
        }
    }

    /// A whole number that must fit `T`, such as a count or a month.
    pub(super) fn small<T: TryFrom<i64>>(&self) -> Result<T> {
        let fitted = self.integer()?.to_i64().and_then(|number| T::try_from(number).ok());
        fitted.map_or_else(|| fail(format!("{self} is out of range here")), Ok)
    }

    pub(super) fn text(&self) -> Result<&str> {
        match self {
            Value::Text(text) => Ok(text),
            other => fail(format!("expected a string, found {}", other.kind())),
        }
    }

    /// The items of a list, or the characters of a string.
    pub(super) fn items(&self) -> Result<Vec<Value>> {
        match self {
            Value::List(items) => Ok(items.clone()),
            Value::Text(text) => {
                Ok(text.chars().map(|letter| Value::Text(letter.into())).collect())
            }
            other => fail(format!("expected a list or a string, found {}", other.kind())),
        }
    }

    /// Roughly the work of making or using this value, in steps.
    pub(super) fn weight(&self) -> usize {
        match self {
            Value::Number(number) => rational::weight(number),
            Value::Text(text) => 1 + text.len(),
            Value::List(items) => 1 + items.iter().map(Value::weight).sum::<usize>(),
            _ => 1,
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Value::Null => out.write_str("null"),
            Value::Bool(flag) => write!(out, "{flag}"),
            Value::Number(number) => write_number(out, number),
            Value::Text(text) => out.write_str(text),
            Value::Date(moment) if moment.time() == Time::midnight() => {
                write!(out, "{}", moment.date())
            }
            Value::Date(moment) if moment.second() == 0 => {
                write!(out, "{}", moment.strftime("%Y-%m-%d %H:%M"))
            }
            Value::Date(moment) => write!(out, "{} {}", moment.date(), moment.time()),
            Value::List(items) => {
                out.write_str(&items.iter().map(Value::to_string).collect::<Vec<_>>().join(", "))
            }
        }
    }
}

fn write_number(out: &mut fmt::Formatter, number: &BigRational) -> fmt::Result {
    // A denominator of only twos and fives divides ten to the power of its bit length.
    let places = number.denom().bits() as usize - 1;
    let scaled = number.numer().abs() * num_traits::pow(BigInt::from(10), places);
    if number.is_integer() || !(&scaled % number.denom()).is_zero() {
        return write!(out, "{number}");
    }
    let digits = (scaled / number.denom()).to_string();
    let digits = "0".repeat((places + 1).saturating_sub(digits.len())) + &digits;
    let (whole, fraction) = digits.split_at(digits.len() - places);
    let sign = if number.is_negative() { "-" } else { "" };
    write!(out, "{sign}{whole}.{}", fraction.trim_end_matches('0'))
}
