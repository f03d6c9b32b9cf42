//! The exact sign test.

use crate::numeric::p_value;

/// Running sums are divided by two to this power before they can overflow. That loses no bits.
const RESCALE_BITS: i32 = 512;

/// The exact two-sided sign test: twice the binomial tail of the larger count, at most 1.
///
/// A p too small for an `f64` is reported as `f64::MIN_POSITIVE` (2.2e-308), never as 0.
pub fn sign_test(wins: usize, losses: usize) -> f64 {
    p_value(2.0 * at_most(wins.min(losses), wins + losses)[0])
}

/// The chances of at most `heads`, and of fewer than `heads`, in `tosses` of a fair coin.
///
/// Summed term by term: exact for small counts, and free of the iteration limits of an incomplete beta function.
pub(crate) fn at_most(heads: usize, tosses: usize) -> [f64; 2] {
    let rescale = 2f64.powi(RESCALE_BITS);
    let (mut ways, mut fewer, mut halvings) = (1.0, 0.0, tosses);
    for count in 0..heads {
        fewer += ways;
        ways = ways * (tosses - count) as f64 / (count + 1) as f64;
        if ways > rescale {
            ways /= rescale;
            fewer /= rescale;
            halvings -= RESCALE_BITS as usize;
        }
    }
    // In two steps, as the power alone can underflow where the product does not.
    let halve = |value: f64, times: usize| value * 0.5f64.powi(times.min(2048) as i32);
    [fewer + ways, fewer].map(|sum| halve(halve(sum, halvings / 2), halvings - halvings / 2))
}
