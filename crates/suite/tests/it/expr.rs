//! The expression language.

use pi_eval_suite::expr::{Expr, Value, evaluate};
use serde_json::json;

use crate::util::assert_says;

#[track_caller]
fn assert_values(cases: &[(&str, &str)]) {
    for (source, expected) in cases {
        assert_eq!(
            evaluate(source).map(|value| value.to_string()).as_deref(),
            Ok(*expected),
            "{source}"
        );
    }
}

#[test]
fn arithmetic_is_exact_with_python_precedence() {
    assert_values(&[
        ("0.1 + 0.2 == 0.3", "true"),
        ("1 / 3", "1/3"),
        ("-1 / 80", "-0.0125"),
        ("-2 ** 2 + 2 ** -1 + 2 ^ 3 ** 2", "508.5"),
        ("[-7 // 2, -7 % 3, 7.5 % 2, 7.5 // -2]", "-4, 2, 1.5, -4"),
        ("1_000 * 1e-3 + .5", "1.5"),
        ("2 ** 70", "1180591620717411303424"),
        ("[round(2.675, 2), round(2.5), round(-2.5), round(1250, -2)]", "2.68, 3, -3, 1300"),
        ("[round_even(2.5), round_even(3.5), round_even(-0.125, 2)]", "2, 4, -0.12"),
        (
            "[floor(-1.5), math.ceil(1.2), int(-1.9), abs(-2), int('ff', 16), float('1.5')]",
            "-2, 2, -1, 2, 255, 1.5",
        ),
        (
            "[sqrt(4 / 9), 8 ** (2 / 3), round(sqrt(2), 6), isqrt(99), round(math.pi, 4)]",
            "2/3, 4, 1.414214, 9, 3.1416",
        ),
        (
            "[gcd(12, 18), lcm([4, 6]), comb(52, 5), comb(3, 4), perm(5, 2), factorial(0), pow(7, 222, 100)]",
            "6, 12, 2598960, 0, 20, 1, 49",
        ),
        (
            "[log10(1000), log2(8), log(1), exp(0), sin(pi / 6), cos(0), tan(pi / 4)]",
            "3, 3, 0, 1, 0.5, 1, 1",
        ),
        (
            "[1 < 2 < 2, not 1 == 2, 'a' if 0 else 'b', 0 and 1 / 0, 3 not in [1]]",
            "false, true, b, 0, true",
        ),
    ]);
}

#[test]
fn lists_and_strings() {
    assert_values(&[
        ("sum(n for n in range(100) if is_prime(n))", "1060"),
        ("sum(n for n in range(100000) if n % 3 == 0)", "1666683333"),
        ("len([1 for a in range(1, 7) for b in range(a, 7) if a + b > 9])", "4"),
        (
            "[min(3, 1), max([2, 5]), mean(1, 2), median([9, 1, 4, 2]), prod([2, 3]), any([0]), all([])]",
            "1, 5, 1.5, 3, 6, false, true",
        ),
        (
            "[sorted(set([3, 1, 3])), range(5, 0, -2), [0] * 2 + [1], reversed([1, 2])]",
            "1, 3, 5, 3, 1, 0, 0, 1, 2, 1",
        ),
        ("'straße'[::-1] + 'abcd'[1:-1] + 'abc'[-1] + 'abc'[5:]", "eßartsbcc"),
        ("'-'.join(w.upper() for w in ' a b '.split())", "A-B"),
        (
            "['banana'.count('an'), 'héllo'.index('l'), 'a,b'.replace(',', ';'), chr(ord('a') + 1), to_base(10, 2)]",
            "2, 2, a;b, b, 1010",
        ),
        (
            "[' X '.strip().lower(), str(12).startswith('1'), 'ab'.endswith('a'), 'b' in 'ab']",
            "x, true, false, true",
        ),
    ]);
}

#[test]
fn dates() {
    assert_values(&[
        ("date(2024, 2, 28) + 2", "2024-03-01"),
        ("(date('2100-03-01') - date(2100, 2, 28)).days", "1"),
        ("datetime(2025, 12, 31, 22, 30) + hours(2) - minutes(10) + weeks(1)", "2026-01-08 00:20"),
        ("add_months('2024-01-31', 1)", "2024-02-29"),
        (
            "[day_name('2000-01-01'), weekday('2000-01-03'), date(2000, 1, 2).strftime('%d %B')]",
            "Saturday, 0, 02 January",
        ),
        ("[[d.year, d.month, d.day] for d in [date(2001, 2, 3)]]", "2001, 2, 3"),
    ]);
}

#[test]
fn variables_come_from_the_caller() {
    let result = json!({"verdict": "a_better", "cost_ratio": 2.49, "a": {"pass_rate": 0.5, "cost_usd": null}});
    let holds = |source| Expr::parse(source).unwrap().eval_json(&result);
    assert_eq!(holds("verdict == 'a_better' && cost_ratio < 3"), Ok(Value::Bool(true)));
    assert_eq!(holds("a.pass_rate > 0.5 || !(a.cost_usd == null)"), Ok(Value::Bool(false)));
    assert_says(
        &holds("a.cost_usd < 1").unwrap_err().to_string(),
        "cannot compare null with a number",
    );
    assert_says(&holds("cost_ratio == '2.49'").unwrap_err().to_string(), "cannot compare");
    assert_says(
        &holds("verdict == a_better").unwrap_err().to_string(),
        "`a_better` is not defined",
    );
    assert_eq!(
        Expr::parse("sum(x * pi for x in a.list) / 0 > p + p").unwrap().variables(),
        ["a.list", "p"]
    );
}

#[test]
fn mistakes_and_runaway_work_are_errors() {
    for (source, part) in [
        ("rond(1)", "did you mean `round`?"),
        ("round()", "takes 1 to 2 arguments, not 0"),
        ("1 +", "expected a value at the end"),
        ("1,000 + 1", "expected an operator at `,000 + 1`"),
        ("'open", "no closing '"),
        ("1 % 0", "division by zero"),
        ("date(2023, 2, 29)", "in `date`"),
        ("1e999999999", "usable size"),
        ("9 ** 9 ** 9 ** 9", "bits"),
        ("factorial(10 ** 9)", "bits"),
        ("'x' * 10 ** 12", "steps"),
        ("range(10 ** 18)", "steps"),
        ("[a for a in range(9999) for b in range(9999) if a < 0]", "steps"),
        (&"(".repeat(10_000), "nests"),
        (&"-".repeat(10_000), "nests"),
        (&format!("''{}", "[:]".repeat(5_000)), "nests"),
        (&"1+".repeat(20_000), "longer"),
    ] {
        assert_says(&evaluate(source).expect_err(source).to_string(), part);
    }
    assert_values(&[(&format!("{}1", "1+".repeat(9_000)), "9001")]);
}
