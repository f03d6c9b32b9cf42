//! Exact numbers, against the library's big rationals.

use pi_eval_grader::exact::{Exact, ExactError};
use proptest::prelude::*;

fn exact(text: &str) -> Exact {
    text.parse().unwrap()
}

#[test]
fn reads_and_prints() {
    for (text, printed) in [
        ("1.10", "1.1"),
        ("-.5", "-0.5"),
        ("2e3", "2000"),
        ("2/6", "1/3"),
        ("1e-25", "0.0000000000000000000000001"),
    ] {
        assert_eq!(exact(text).to_string(), printed);
    }
    for (text, error) in [
        ("", ExactError::NotANumber),
        ("1e", ExactError::NotANumber),
        ("1/0", ExactError::DivisionByZero),
        ("1e999999999999", ExactError::TooLarge),
        ("1e6000", ExactError::TooLarge),
    ] {
        assert_eq!(text.parse::<Exact>(), Err(error), "{text}");
    }
}

#[test]
fn rounds_roots_and_powers() {
    assert_eq!(exact("52.325").round(2), Ok(exact("52.33")));
    assert_eq!(exact("-2.5").round(0), Ok(exact("-3")));
    assert_eq!((exact("-2.5").floor(), exact("-2.5").ceil()), (exact("-3"), exact("-2")));
    assert_eq!((exact("-8/27").root(3), exact("2").root(2)), (Some(exact("-2/3")), None));
    assert_eq!(
        (exact("-1").pow(i64::MAX), exact("2").pow(-2)),
        (Ok(exact("-1")), Ok(exact("0.25")))
    );
    assert_eq!(exact("2").pow(i64::MAX), Err(ExactError::TooLarge));
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn arithmetic_is_exact_across_the_small_and_big_forms(
        [a, b] in prop::array::uniform2(prop_oneof!["-?[0-9]{1,25}(/[1-9][0-9]{0,21})?", "-?922337203685477580[789]", "-?[0-9]\\.[0-9]{1,20}"])
    ) {
        let (a, b) = (exact(&a), exact(&b));
        prop_assert_eq!(exact(&a.to_string()), a.clone());
        prop_assert_eq!(a.cmp(&b), a.to_big().cmp(&b.to_big()));
        prop_assert_eq!(a.minus(&b), Exact::from_big(a.to_big() - b.to_big()));
        prop_assert_eq!(a.times(&b), Exact::from_big(a.to_big() * b.to_big()));
        if !b.is_zero() {
            prop_assert_eq!(a.over(&b), Exact::from_big(a.to_big() / b.to_big()));
        }
    }
}
