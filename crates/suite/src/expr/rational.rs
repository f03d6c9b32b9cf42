//! Exact numbers: reading them, and what their size costs.

use num_bigint::BigInt;
use num_rational::BigRational;

use super::{Result, fail};
use crate::limits::MAX_NUMBER_BITS;

/// Reads a decimal with an optional sign and exponent, if it is within the size limit.
pub(super) fn parse(text: &str) -> Option<BigRational> {
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let exponent = i64::from(exponent.parse::<i32>().ok()?) - fraction.len() as i64;
    check_size((mantissa.len() as u64 + exponent.unsigned_abs()) * 3).ok()?;
    if !fraction.bytes().all(|digit| digit.is_ascii_digit()) {
        return None;
    }
    let digits: BigInt = format!("{whole}{fraction}").parse().ok()?;
    let scale = ten_to(exponent.unsigned_abs() as u32);
    Some(if exponent < 0 { BigRational::new(digits, scale) } else { (digits * scale).into() })
}

pub(super) fn ten_to(exponent: u32) -> BigInt {
    BigInt::from(10).pow(exponent)
}

pub(super) fn bits(number: &BigRational) -> u64 {
    number.numer().bits().max(number.denom().bits())
}

pub(super) fn check_size(bits: u64) -> Result<()> {
    if bits > MAX_NUMBER_BITS {
        fail(format!("a number needs more than {MAX_NUMBER_BITS} bits"))
    } else {
        Ok(())
    }
}

/// The steps that multiplying or printing a number takes.
pub(super) fn weight(number: &BigRational) -> usize {
    let words = bits(number) as usize / 64;
    1 + words + words * words / 32
}

/// The steps that a greatest common divisor takes.
pub(super) fn reduction_steps(bits: u64) -> usize {
    (bits + bits * bits / 1024) as usize
}
