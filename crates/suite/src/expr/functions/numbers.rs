//! Functions on numbers.

use num_bigint::BigInt;
use num_integer::Integer;
use num_rational::BigRational;
use num_traits::{One, Signed, ToPrimitive, Zero};

use super::{Function, MANY, function, spread};
use crate::expr::budget::Budget;
use crate::expr::operators::{self, power, root};
use crate::expr::rational::{bits, check_size, parse, reduction_steps};
use crate::expr::{Result, Value, fail};

pub(super) const FUNCTIONS: &[Function] = &[
    function("abs", 1..=1, |args, _| Ok(Value::Number(args[0].number()?.abs()))),
    function("floor", 1..=1, |args, _| Ok(Value::Number(args[0].number()?.floor()))),
    function("ceil", 1..=1, |args, _| Ok(Value::Number(args[0].number()?.ceil()))),
    function("round", 1..=2, |args, budget| round(args, budget, BigRational::round)),
    function("round_even", 1..=2, |args, budget| round(args, budget, nearest_even)),
    function("int", 1..=2, int),
    function("float", 1..=1, |args, budget| read(&args[0], budget).map(Value::Number)),
    function("pow", 2..=3, pow),
    function("sqrt", 1..=1, |args, budget| root(&args[0].number()?, 2, budget).map(Value::Number)),
    function("isqrt", 1..=1, |args, budget| {
        Ok(Value::Number(root(&args[0].number()?, 2, budget)?.floor()))
    }),
    function("gcd", 1..=MANY, |args, budget| fold_whole(args, budget, BigInt::zero(), BigInt::gcd)),
    function("lcm", 1..=MANY, |args, budget| fold_whole(args, budget, BigInt::one(), BigInt::lcm)),
    function("factorial", 1..=1, |args, budget| selections(&args[0], &args[0], true, budget)),
    function("perm", 2..=2, |args, budget| selections(&args[0], &args[1], true, budget)),
    function("comb", 2..=2, |args, budget| selections(&args[0], &args[1], false, budget)),
    function("is_prime", 1..=1, is_prime),
    function("exp", 1..=1, |args, budget| approximate(&args[0], budget, f64::exp)),
    function("log", 1..=1, |args, budget| approximate(&args[0], budget, f64::ln)),
    function("log2", 1..=1, |args, budget| approximate(&args[0], budget, f64::log2)),
    function("log10", 1..=1, |args, budget| approximate(&args[0], budget, f64::log10)),
    function("sin", 1..=1, |args, budget| approximate(&args[0], budget, f64::sin)),
    function("cos", 1..=1, |args, budget| approximate(&args[0], budget, f64::cos)),
    function("tan", 1..=1, |args, budget| approximate(&args[0], budget, f64::tan)),
];

fn pow(args: &[Value], budget: &mut Budget) -> Result<Value> {
    let [base, exponent, modulus] = args else {
        return operators::apply("**", &args[0], &args[1], budget);
    };
    let steps = modulus.weight() * exponent.integer()?.bits() as usize;
    let (base, exponent, modulus) = (base.integer()?, exponent.integer()?, modulus.integer()?);
    if exponent.is_negative() || modulus.is_zero() {
        return fail("the exponent must not be negative, nor the modulus zero");
    }
    budget.spend(steps)?;
    Ok(Value::whole(base.modpow(&exponent, &modulus)))
}

fn round(
    args: &[Value],
    budget: &mut Budget,
    to_whole: fn(&BigRational) -> BigRational,
) -> Result<Value> {
    let places = args.get(1).map_or(Ok(0), Value::small::<i16>)?;
    let scale = power(&BigInt::from(10).into(), &BigInt::from(places).into(), budget)?;
    let number = args[0].number()?;
    budget.spend(reduction_steps(bits(&number) + bits(&scale)) * 2)?;
    Ok(Value::Number(to_whole(&(number * &scale)) / scale))
}

fn nearest_even(number: &BigRational) -> BigRational {
    let away = number.round();
    if *number.denom() == BigInt::from(2) && away.numer().is_odd() { number.trunc() } else { away }
}

fn read(value: &Value, budget: &mut Budget) -> Result<BigRational> {
    match value {
        Value::Text(text) => {
            let Some(number) = parse(text.trim()) else {
                return fail("the string is not a number");
            };
            budget.spend(reduction_steps(bits(&number).max(3 * text.len() as u64))).map(|()| number)
        }
        other => other.number(),
    }
}

fn int(args: &[Value], budget: &mut Budget) -> Result<Value> {
    let [digits, base] = args else { return Ok(Value::Number(read(&args[0], budget)?.trunc())) };
    let (digits, base) = (digits.text()?, base.small::<u32>()?);
    check_size(digits.len() as u64)?;
    let number =
        (2..=36).contains(&base).then(|| BigInt::parse_bytes(digits.as_bytes(), base)).flatten();
    number.map_or_else(
        || fail(format!("the string is not a number in base {base}")),
        |number| Ok(Value::whole(number)),
    )
}

fn fold_whole(
    args: &[Value],
    budget: &mut Budget,
    start: BigInt,
    step: fn(&BigInt, &BigInt) -> BigInt,
) -> Result<Value> {
    let total = spread(args)?.iter().try_fold(start, |total, value| {
        let next = value.integer()?;
        budget.spend(reduction_steps(total.bits() + next.bits()))?;
        Ok(step(&total, &next))
    });
    total.map(Value::whole)
}

/// The ways to select `chosen` things from `pool`.
fn selections(pool: &Value, chosen: &Value, ordered: bool, budget: &mut Budget) -> Result<Value> {
    let (pool, chosen) = (pool.small::<u64>()?, chosen.small::<u64>()?);
    let Some(left_over) = pool.checked_sub(chosen) else { return Ok(Value::whole(0)) };
    let mut ways = BigInt::one();
    for step in 0..if ordered { chosen } else { chosen.min(left_over) } {
        ways = ways * (pool - step) / if ordered { 1 } else { step + 1 };
        check_size(ways.bits())?;
        budget.spend(1 + ways.bits() as usize / 256)?;
    }
    Ok(Value::whole(ways))
}

fn is_prime(args: &[Value], budget: &mut Budget) -> Result<Value> {
    let number = args[0].small::<i64>()?;
    let largest_factor = number.max(0).isqrt();
    budget.spend(largest_factor as usize / 8)?;
    Ok(Value::Bool(number > 1 && (2..=largest_factor).all(|factor| number % factor != 0)))
}

/// Applies a binary floating-point function, and keeps 15 digits so that `sin(pi / 6)` is one half.
fn approximate(argument: &Value, budget: &mut Budget, apply: fn(f64) -> f64) -> Result<Value> {
    budget.spend(reduction_steps(f64::MAX_EXP as u64 / 4))?;
    let result = argument
        .number()?
        .to_f64()
        .map(apply)
        .and_then(|result| Value::decimal(&format!("{result:.14e}")));
    result.map_or_else(|| fail("the result is not a finite number"), Ok)
}
