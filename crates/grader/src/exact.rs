//! Exact rational numbers. Small ones never allocate, and huge ones are refused rather than
//! computed.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use num_bigint::BigInt;
use num_integer::Integer;
use num_rational::{BigRational, Ratio};
use num_traits::{CheckedAdd, CheckedDiv, CheckedMul, One, Signed, ToPrimitive, Zero};

/// The most digits that a numerator or a denominator may have.
pub const MAX_DIGITS: usize = 5_000;
const MAX_BITS: u64 = MAX_DIGITS as u64 * 3_322 / 1_000;

/// A rational number of at most [`MAX_DIGITS`] digits. It prints as a decimal where that is exact,
/// else as `1/3`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Exact(Repr);

/// A value that fits is always `Small`, so equal values have equal forms.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Repr {
    Small(Ratio<i64>),
    Big(Box<BigRational>),
}

/// Why a number could not be read or computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ExactError {
    /// The text is not a decimal or a fraction.
    #[error("not a number")]
    NotANumber,
    /// The value needs more than [`MAX_DIGITS`] digits.
    #[error("a number of more than {MAX_DIGITS} digits")]
    TooLarge,
    /// The divisor is zero.
    #[error("a division by zero")]
    DivisionByZero,
}

type Computed = Result<Exact, ExactError>;

impl Exact {
    /// Zero.
    pub const ZERO: Self = Self(Repr::Small(Ratio::new_raw(0, 1)));

    /// Takes a big rational, unless it is too large.
    pub fn from_big(value: BigRational) -> Computed {
        if value.numer().bits().max(value.denom().bits()) > MAX_BITS {
            return Err(ExactError::TooLarge);
        }
        Ok(Self::shrink(value))
    }

    /// The value as a big rational, for operations that this type lacks.
    pub fn to_big(&self) -> BigRational {
        match &self.0 {
            Repr::Small(small) => {
                BigRational::new_raw((*small.numer()).into(), (*small.denom()).into())
            }
            Repr::Big(big) => (**big).clone(),
        }
    }

    fn shrink(value: BigRational) -> Self {
        match (value.numer().to_i64(), value.denom().to_i64()) {
            // `i64::MIN` cannot be negated, so it counts as big.
            (Some(numer), Some(denom)) if numer != i64::MIN => {
                Self(Repr::Small(Ratio::new_raw(numer, denom)))
            }
            _ => Self(Repr::Big(Box::new(value))),
        }
    }

    fn combine(
        &self,
        other: &Self,
        small: impl Fn(&Ratio<i64>, &Ratio<i64>) -> Option<Ratio<i64>>,
        big: impl Fn((BigInt, BigInt), (BigInt, BigInt)) -> (BigInt, BigInt),
    ) -> Computed {
        if let (Repr::Small(a), Repr::Small(b)) = (&self.0, &other.0)
            && let Some(result) = small(a, b).filter(|result| *result.numer() != i64::MIN)
        {
            return Ok(Self(Repr::Small(result)));
        }
        let (numer, denom) = big(self.to_big().into_raw(), other.to_big().into_raw());
        // The library's binary GCD is slow when one side is much the shorter, and one division
        // first cures that.
        let (long, short) =
            if numer.bits() > denom.bits() { (&numer, &denom) } else { (&denom, &numer) };
        let divisor =
            if short.is_zero() { long.abs() } else { short.gcd(&(long % short)) } * denom.signum();
        Self::from_big(BigRational::new_raw(numer / &divisor, denom / &divisor))
    }

    /// The sum.
    pub fn plus(&self, other: &Self) -> Computed {
        self.combine(other, CheckedAdd::checked_add, |(a, b), (c, d)| (a * &d + c * &b, b * d))
    }

    /// The difference.
    pub fn minus(&self, other: &Self) -> Computed {
        self.plus(&other.negated())
    }

    /// The product.
    pub fn times(&self, other: &Self) -> Computed {
        self.combine(other, CheckedMul::checked_mul, |(a, b), (c, d)| (a * c, b * d))
    }

    /// The quotient.
    pub fn over(&self, other: &Self) -> Computed {
        if other.is_zero() {
            return Err(ExactError::DivisionByZero);
        }
        self.combine(other, CheckedDiv::checked_div, |(a, b), (c, d)| (a * d, b * c))
    }

    /// The value to a whole power. The size is checked before any work is done.
    pub fn pow(&self, exponent: i64) -> Computed {
        let base = if exponent < 0 { Self::from(1).over(self)? } else { self.clone() }.to_big();
        let bits = base.numer().bits().max(base.denom().bits()) - 1;
        let exponent = match exponent.unsigned_abs() {
            // The powers of 0, 1 and -1 repeat.
            large @ 2.. if bits == 0 => 2 + large % 2,
            exponent => exponent,
        };
        let exponent =
            u32::try_from(exponent).ok().filter(|_| bits.saturating_mul(exponent) <= MAX_BITS);
        let exponent = exponent.ok_or(ExactError::TooLarge)?;
        Self::from_big(BigRational::new_raw(base.numer().pow(exponent), base.denom().pow(exponent)))
    }

    /// Ten to a whole power.
    pub fn power_of_ten(exponent: i64) -> Computed {
        match u32::try_from(exponent.unsigned_abs())
            .ok()
            .and_then(|digits| 10_i64.checked_pow(digits))
        {
            Some(power) if exponent < 0 => Ok(Self(Repr::Small(Ratio::new_raw(1, power)))),
            Some(power) => Ok(power.into()),
            None => Self::from(10).pow(exponent),
        }
    }

    /// The `degree`th root, if it is rational.
    pub fn root(&self, degree: u32) -> Option<Self> {
        if degree == 0 || degree > 1_000 || (self.is_negative() && degree.is_multiple_of(2)) {
            return None;
        }
        let value = self.to_big();
        let root =
            |whole: &BigInt| Some(whole.nth_root(degree)).filter(|root| root.pow(degree) == *whole);
        Some(Self::shrink(BigRational::new_raw(root(value.numer())?, root(value.denom())?)))
    }

    /// The value with the other sign.
    pub fn negated(&self) -> Self {
        match &self.0 {
            Repr::Small(small) => Self(Repr::Small(-small)),
            Repr::Big(big) => Self::shrink(-&**big),
        }
    }

    /// The absolute value.
    pub fn abs(&self) -> Self {
        if self.is_negative() { self.negated() } else { self.clone() }
    }

    /// The greatest whole number that is not above the value.
    pub fn floor(&self) -> Self {
        Self::shrink(self.to_big().floor())
    }

    /// The least whole number that is not below the value.
    pub fn ceil(&self) -> Self {
        Self::shrink(self.to_big().ceil())
    }

    /// Rounds to `places` decimals, with halves away from zero.
    pub fn round(&self, places: i64) -> Computed {
        let scale = Self::power_of_ten(places)?;
        Self::shrink(self.times(&scale)?.to_big().round()).over(&scale)
    }

    /// Whether the value is zero.
    pub fn is_zero(&self) -> bool {
        *self == Self::ZERO
    }

    /// Whether the value is below zero.
    pub fn is_negative(&self) -> bool {
        match &self.0 {
            Repr::Small(small) => *small.numer() < 0,
            Repr::Big(big) => big.is_negative(),
        }
    }

    /// Whether the value is a whole number.
    pub fn is_integer(&self) -> bool {
        match &self.0 {
            Repr::Small(small) => small.is_integer(),
            Repr::Big(big) => big.is_integer(),
        }
    }

    /// The value, if it is a whole number that fits.
    pub fn to_i64(&self) -> Option<i64> {
        match &self.0 {
            Repr::Small(small) if small.is_integer() => Some(*small.numer()),
            _ => None,
        }
    }

    /// The size of the longer of the numerator and the denominator, in bits.
    pub fn bits(&self) -> u64 {
        match &self.0 {
            Repr::Small(small) => {
                u64::from(64 - small.numer().abs().max(*small.denom()).leading_zeros())
            }
            Repr::Big(big) => big.numer().bits().max(big.denom().bits()),
        }
    }

    /// The nearest binary float.
    pub fn to_f64(&self) -> f64 {
        match &self.0 {
            Repr::Small(small) => small.to_f64(),
            Repr::Big(big) => big.to_f64(),
        }
        .unwrap_or(f64::NAN)
    }

    /// How many decimals the value needs, or `None` if they never end.
    pub fn decimals(&self) -> Option<u32> {
        if self.is_integer() {
            return Some(0);
        }
        let mut rest = self.to_big().denom().clone();
        let twos = rest.trailing_zeros()?;
        rest >>= twos;
        let mut fives = 0;
        while (&rest % 5_u8).is_zero() {
            rest /= 5_u8;
            fives += 1;
        }
        u32::try_from(twos.max(fives)).ok().filter(|_| rest.is_one())
    }

    /// Reads ASCII digits, skipping any other byte, as a whole number times ten to the `exponent`.
    pub(crate) fn from_digits(text: &str, exponent: i64) -> Computed {
        let digits = || text.bytes().filter(u8::is_ascii_digit).map(|digit| digit - b'0');
        let whole = match digits()
            .try_fold(0_i64, |sum, digit| sum.checked_mul(10)?.checked_add(digit.into()))
        {
            Some(0) => return Ok(Self::ZERO),
            Some(small) => Self::from(small),
            None if digits().count() > MAX_DIGITS => return Err(ExactError::TooLarge),
            None => {
                let whole = BigInt::from_radix_be(
                    num_bigint::Sign::Plus,
                    &digits().collect::<Vec<_>>(),
                    10,
                );
                Self::from_big(whole.ok_or(ExactError::NotANumber)?.into())?
            }
        };
        if exponent == 0 { Ok(whole) } else { whole.times(&Self::power_of_ten(exponent)?) }
    }

    fn parse_decimal(text: &str) -> Computed {
        let (negative, text) = split_sign(text.trim());
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let all_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
        let power = split_sign(exponent).1;
        if whole.len() + fraction.len() == 0
            || power.is_empty()
            || ![whole, fraction, power].into_iter().all(all_digits)
        {
            return Err(ExactError::NotANumber);
        }
        let exponent: i32 = exponent.parse().map_err(|_| ExactError::TooLarge)?;
        let value = Self::from_digits(mantissa, i64::from(exponent) - fraction.len() as i64)?;
        Ok(if negative { value.negated() } else { value })
    }
}

fn split_sign(text: &str) -> (bool, &str) {
    (text.starts_with('-'), text.strip_prefix(['-', '+']).unwrap_or(text))
}

impl From<i64> for Exact {
    fn from(value: i64) -> Self {
        match value {
            i64::MIN => Self::shrink(BigInt::from(value).into()),
            _ => Self(Repr::Small(Ratio::new_raw(value, 1))),
        }
    }
}

impl FromStr for Exact {
    type Err = ExactError;

    /// Reads `-12`, `52.33`, `1e-6` or `1/3`.
    fn from_str(text: &str) -> Computed {
        match text.split_once('/') {
            Some((numer, denom)) => Self::parse_decimal(numer)?.over(&Self::parse_decimal(denom)?),
            None => Self::parse_decimal(text),
        }
    }
}

impl Ord for Exact {
    fn cmp(&self, other: &Self) -> Ordering {
        // Cross-multiplying avoids the recursion of `Ratio::cmp`, whose depth grows with the
        // digits.
        if let (Repr::Small(a), Repr::Small(b)) = (&self.0, &other.0) {
            let cross =
                |x: &Ratio<i64>, y: &Ratio<i64>| i128::from(*x.numer()) * i128::from(*y.denom());
            return cross(a, b).cmp(&cross(b, a));
        }
        let (a, b) = (self.to_big(), other.to_big());
        (a.numer() * b.denom()).cmp(&(b.numer() * a.denom()))
    }
}

impl PartialOrd for Exact {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Exact {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(whole) = self.to_i64() {
            return write!(out, "{whole}");
        }
        if let Repr::Small(small) = &self.0
            && let Some(places) = (1..=18).find(|places| 10_i64.pow(*places) % small.denom() == 0)
        {
            let (size, denom) = (small.numer().abs(), *small.denom());
            let (sign, width) = (if self.is_negative() { "-" } else { "" }, places as usize);
            return write!(
                out,
                "{sign}{}.{:0width$}",
                size / denom,
                size % denom * (10_i64.pow(places) / denom)
            );
        }
        let value = self.to_big();
        let Some(places @ 1..) = self.decimals() else { return write!(out, "{value}") };
        let scaled = value.numer().abs() * BigInt::from(10).pow(places) / value.denom();
        let digits = format!("{scaled:0>width$}", width = places as usize + 1);
        let (whole, fraction) = digits.split_at(digits.len() - places as usize);
        write!(out, "{}{whole}.{fraction}", if self.is_negative() { "-" } else { "" })
    }
}

impl serde::Serialize for Exact {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
