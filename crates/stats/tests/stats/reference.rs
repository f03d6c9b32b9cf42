//! Agreement with SciPy and statsmodels, through the cases that `tests/reference/generate.py` writes.

use pi_eval_stats::{Comparison, Options, Rule, holm, sign_test};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::support::{assert_close, judge, pair_with_gaps, under};

fn cases(name: &str) -> Vec<Value> {
    let cases: Vec<Value> =
        field(&serde_json::from_str(include_str!("../reference/cases.json")).unwrap(), name);
    assert!(!cases.is_empty());
    cases
}

fn field<T: DeserializeOwned>(case: &Value, name: &str) -> T {
    T::deserialize(&case[name]).unwrap()
}

fn by_permutation(case: &Value) -> Comparison {
    let runs: Vec<(f64, usize)> = field(case, "gaps");
    let gaps: Vec<f64> =
        runs.into_iter().flat_map(|(gap, count)| std::iter::repeat_n(gap, count)).collect();
    judge(&pair_with_gaps(&gaps), &under(Rule::Permutation))
}

#[test]
fn sign_test_matches_binomtest_up_to_a_million_tasks() {
    for case in cases("sign_test") {
        let p: f64 = field(&case, "p");
        assert_close(sign_test(field(&case, "wins"), field(&case, "losses")), p, p * 1e-10);
    }
}

#[test]
fn sign_flip_matches_the_exact_distribution() {
    for case in cases("sign_flip") {
        let (found, p, exact): (_, f64, bool) =
            (by_permutation(&case), field(&case, "p"), field(&case, "exact"));
        assert_eq!(found.sign_flip.exact, exact);
        assert_close(found.p, p, p * if exact { 1e-10 } else { 1e-4 });
    }
}

#[test]
fn approximate_sign_flip_matches_resampling() {
    for case in cases("sampled_sign_flip") {
        let (found, p): (_, f64) = (by_permutation(&case), field(&case, "p"));
        assert!(!found.sign_flip.exact);
        assert_close(found.p, p, 4.0 * (2.0 * p / 400_000.0).sqrt());
    }
}

#[test]
fn interval_is_tangos_on_pass_fail_scores() {
    for case in cases("score_interval") {
        let expected: [f64; 2] = field(&case, "interval");
        for (found, expected) in by_permutation(&case).interval.unwrap().into_iter().zip(expected) {
            assert_close(found, expected, 1e-8);
        }
    }
}

#[test]
fn interval_approaches_the_t_and_the_cluster_robust_intervals() {
    for case in cases("large_sample_interval") {
        let gaps: Vec<f64> =
            field::<Vec<f64>>(&case, "quarters").iter().map(|quarters| quarters / 4.0).collect();
        let sizes = (0..).zip(field::<Vec<usize>>(&case, "sizes"));
        let clusters =
            Some(sizes.flat_map(|(label, size)| std::iter::repeat_n(label, size)).collect());
        let found = judge(&pair_with_gaps(&gaps), &Options { clusters, ..Options::default() })
            .interval
            .unwrap();
        let expected: [f64; 2] = field(&case, "interval");
        for (found, end) in found.into_iter().zip(expected) {
            assert_close(found, end, 0.02 * (expected[1] - expected[0]));
        }
    }
}

#[test]
fn holm_matches_multipletests() {
    for case in cases("holm") {
        assert_eq!(holm(&field::<Vec<f64>>(&case, "p")), field::<Vec<f64>>(&case, "adjusted"));
    }
}
