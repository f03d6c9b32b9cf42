//! The value of an expression: exact while it stays rational, and otherwise a complex float.

use std::cell::Cell;

use num_complex::Complex64;

use super::parser::{Expr, Op};
use crate::exact::Exact;

/// Floats this close, relative to their size, are the same irrational number.
const CLOSENESS: f64 = 1e-11;
/// The work that one comparison may do. An operation on small numbers costs 1.
const FUEL: u64 = 200_000;
/// How many points variables are tried at. At the last, they are negative.
pub(super) const SAMPLES: u64 = 5;

#[derive(Clone, Debug)]
pub(super) enum Value {
    Exact(Exact),
    Float(Complex64),
}

impl Value {
    pub fn float(&self) -> Complex64 {
        match self {
            Self::Exact(exact) => exact.to_f64().into(),
            Self::Float(float) => *float,
        }
    }

    fn checked(float: Complex64) -> Option<Self> {
        float.is_finite().then_some(Self::Float(float))
    }

    pub fn equals(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Exact(a), Self::Exact(b)) => a == b,
            _ => {
                let (a, b) = (self.float(), other.float());
                a.is_finite()
                    && b.is_finite()
                    && (a - b).norm() <= CLOSENESS * a.norm().max(b.norm())
            }
        }
    }
}

pub(super) struct Evaluator {
    fuel: Cell<u64>,
}

impl Evaluator {
    pub fn new() -> Self {
        Self { fuel: Cell::new(FUEL) }
    }

    /// Takes fuel, or returns `None` once it has run out.
    pub fn spend(&self, cost: u64) -> Option<()> {
        let left = self.fuel.get().checked_sub(cost);
        self.fuel.set(left.unwrap_or(0));
        left.map(drop)
    }

    /// The value with variables at their `sample`th point, or `None` if it is undefined or too
    /// large.
    pub fn value(&self, expr: &Expr, sample: u64) -> Option<Value> {
        let value = match expr {
            Expr::Number(number) => Value::Exact(number.clone()),
            Expr::Name(name) => named(name, sample)?,
            Expr::Node(op @ (Op::Sum | Op::Product), items) => {
                let (first, rest) = items.split_first()?;
                rest.iter().try_fold(self.value(first, sample)?, |total, item| {
                    let item = self.value(item, sample)?;
                    self.within_budget(if *op == Op::Sum {
                        add(&total, &item)
                    } else {
                        multiply(&total, &item)
                    }?)
                })?
            }
            Expr::Node(op, items) => match (
                op,
                &items.iter().map(|item| self.value(item, sample)).collect::<Option<Vec<_>>>()?[..],
            ) {
                (Op::Negative, [a]) => multiply(a, &whole(-1))?,
                (Op::Reciprocal, [a]) => power(a, &whole(-1))?,
                (Op::Percent, [a]) => multiply(a, &power(&whole(100), &whole(-1))?)?,
                (Op::Power, [a, b]) => power(a, b)?,
                (Op::Factorial, [Value::Exact(n)]) => self.falling(n, n.to_i64()?)?,
                (Op::Binomial, [Value::Exact(n), Value::Exact(k)]) => multiply(
                    &self.falling(n, k.to_i64()?)?,
                    &power(&self.falling(k, k.to_i64()?)?, &whole(-1))?,
                )?,
                (Op::Function(name), [a]) => function(name, a)?,
                _ => return None,
            },
        };
        self.within_budget(value)
    }

    fn within_budget(&self, value: Value) -> Option<Value> {
        let size = if let Value::Exact(exact) = &value { exact.bits() / 128 } else { 0 };
        self.spend(1 + size * size / 4).map(|()| value)
    }

    /// n × (n − 1) × …, with `count` factors.
    fn falling(&self, n: &Exact, count: i64) -> Option<Value> {
        let count = Some(count).filter(|count| (0..2_000).contains(count) && n.bits() < 64)?;
        self.spend(count.unsigned_abs() * if n.is_integer() { 4 } else { 400 })?;
        let product = (0..count)
            .try_fold(Exact::from(1), |product, step| product.times(&n.minus(&step.into())?));
        product.ok().map(Value::Exact)
    }
}

fn whole(value: i64) -> Value {
    Value::Exact(value.into())
}

/// Whether a name stands for any number, unlike π.
pub(super) fn is_variable(expr: &Expr) -> bool {
    matches!(expr, Expr::Name(name) if !matches!(name.as_str(), "π" | "e" | "i" | "∞"))
}

fn named(name: &str, sample: u64) -> Option<Value> {
    match name {
        "π" => Some(Value::Float(std::f64::consts::PI.into())),
        "e" => Some(Value::Float(std::f64::consts::E.into())),
        "i" => Some(Value::Float(Complex64::I)),
        "∞" => None,
        _ => {
            let mix = |hash: u64, byte: u8| {
                ((hash ^ u64::from(byte)).wrapping_mul(0x9E37_79B9_7F4A_7C15)).rotate_left(23)
            };
            let hash = name.bytes().chain([1, 2]).fold(sample, mix);
            // Whole points, one even and one odd, give factorials and (-1)^n their meaning.
            let (numerator, denominator) = match sample {
                0 | 1 => (50 + hash % 900, 211),
                2 | 3 => (4 + 2 * (hash % 12) + sample, 1),
                _ => (50 + hash % 900, -211),
            };
            Exact::from(i64::try_from(numerator).ok()?)
                .over(&denominator.into())
                .ok()
                .map(Value::Exact)
        }
    }
}

fn add(a: &Value, b: &Value) -> Option<Value> {
    if let (Value::Exact(a), Value::Exact(b)) = (a, b) {
        return a.plus(b).ok().map(Value::Exact);
    }
    let (a, b) = (a.float(), b.float());
    // What is left after cancellation is rounding error.
    Value::checked(if (a + b).norm() < 1e-14 * a.norm() { 0.0.into() } else { a + b })
}

pub(super) fn multiply(a: &Value, b: &Value) -> Option<Value> {
    match (a, b) {
        (Value::Exact(a), Value::Exact(b)) => a.times(b).ok().map(Value::Exact),
        _ => {
            let underflows = |value: &Value| match value {
                Value::Exact(exact) => !exact.is_zero() && exact.to_f64() == 0.0,
                Value::Float(_) => false,
            };
            Value::checked(a.float() * b.float()).filter(|_| !underflows(a) && !underflows(b))
        }
    }
}

fn power(base: &Value, exponent: &Value) -> Option<Value> {
    if let (Value::Exact(base), Value::Exact(exponent)) = (base, exponent) {
        if exponent.is_integer() {
            return base.pow(exponent.to_i64()?).ok().map(Value::Exact);
        }
        let fraction = exponent.to_big();
        if let (Ok(top), Ok(degree)) =
            (i64::try_from(fraction.numer()), u32::try_from(fraction.denom()))
        {
            if let Some(root) = base.root(degree) {
                return root.pow(top).ok().map(Value::Exact);
            }
            // An odd root of a negative number is real.
            if base.is_negative() && degree % 2 == 1 {
                let size = base.abs().to_f64().powf(exponent.to_f64());
                return Value::checked(if top % 2 == 0 { size } else { -size }.into());
            }
        }
    }
    // Adding zero clears a negative zero, which would put a negative base on the other side of the
    // branch cut.
    let (base, exponent) = (base.float() + Complex64::ZERO, exponent.float());
    let result = match exponent.im == 0.0 && exponent.re.fract() == 0.0 && exponent.re.abs() < 1e4 {
        true => base.powi(exponent.re as i32),
        false => base.powc(exponent),
    };
    Value::checked(result).filter(|_| result.norm() > 0.0 || base.norm() == 0.0)
}

fn function(name: &str, argument: &Value) -> Option<Value> {
    let x = argument.float() + Complex64::ZERO;
    let result = match (name, argument) {
        ("abs", Value::Exact(exact)) => return Some(Value::Exact(exact.abs())),
        ("floor", Value::Exact(exact)) => return Some(Value::Exact(exact.floor())),
        ("ceil", Value::Exact(exact)) => return Some(Value::Exact(exact.ceil())),
        ("exp", _) => return power(&named("e", 0)?, argument),
        ("abs", _) => x.norm().into(),
        ("floor", _) => (x.re + 1e-12).floor().into(),
        ("ceil", _) => (x.re - 1e-12).ceil().into(),
        ("sin", _) => x.sin(),
        ("cos", _) => x.cos(),
        ("tan", _) => x.tan(),
        ("cot", _) => x.cos() / x.sin(),
        ("sec", _) => x.cos().inv(),
        ("csc", _) => x.sin().inv(),
        ("arcsin", _) => x.asin(),
        ("arccos", _) => x.acos(),
        ("arctan", _) => x.atan(),
        ("sinh", _) => x.sinh(),
        ("cosh", _) => x.cosh(),
        ("tanh", _) => x.tanh(),
        _ => x.ln(),
    };
    Value::checked(if result.norm() < 1e-15 * x.norm() { 0.0.into() } else { result })
}
