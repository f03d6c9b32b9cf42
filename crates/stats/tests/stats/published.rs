//! Real data: the published runs of the original pi-eval, and GPT-3's outcomes on GSM8K.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use pi_eval_stats::{DEFAULT_SEED, Options, Rule, Scores, Verdict, stop_order};
use serde_json::Value;

use crate::support::{Pair, assert_close, frugal, judge, under};

fn data(path: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("PI_EVAL_SHARED").expect("set PI_EVAL_SHARED"))
        .join("data")
        .join(path)
}

/// The original's grades. On the cents suite, exact arithmetic agrees with them.
fn graded(names: [&str; 2], reps: RangeInclusive<usize>) -> Pair {
    let side = |name: &str| {
        let mut tasks: BTreeMap<String, Vec<Option<f64>>> = BTreeMap::new();
        for rep in reps.clone() {
            let file =
                std::fs::read(data(&format!("published-runs/graded/{name}-r{rep}.graded.json")))
                    .unwrap();
            for result in
                serde_json::from_slice::<Value>(&file).unwrap()["results"].as_array().unwrap()
            {
                tasks.entry(result["id"].to_string()).or_default().push(result["score"].as_f64());
            }
        }
        Scores::new(reps.clone().count(), tasks.into_values().flatten().collect()).unwrap()
    };
    (side(names[0]), side(names[1]))
}

fn thinking() -> Pair {
    graded(["think-high", "think-off"], 1..=3)
}

fn models(reps: RangeInclusive<usize>) -> Pair {
    graded(["haiku", "sonnet"], reps)
}

#[test]
#[ignore = "needs PI_EVAL_SHARED"]
fn published_rows_come_out_exactly() {
    use {Rule::*, Verdict::*};
    for (pair, rule, counts, p, sign_flip, verdict) in [
        (thinking(), Strict, [6, 0, 84, 10], 0.03125, 0.014557, ABetter),
        (thinking(), Combined, [6, 0, 84, 10], 0.03125, 0.014557, ABetter),
        (models(1..=3), Combined, [7, 1, 138, 13], 0.0703, 0.013193, ABetter),
        (models(1..=3), Strict, [7, 1, 138, 13], 0.0703, 0.013193, CannotTell),
        (models(1..=3), Rate, [13, 2, 138, 6], 0.0074, 0.013193, ABetter),
        (models(4..=6), Strict, [9, 1, 136, 13], 0.0215, 0.027747, ABetter),
        (models(4..=6), Rate, [11, 2, 136, 10], 0.0225, 0.027747, ABetter),
        (models(1..=6), Strict, [7, 1, 134, 17], 0.0703, 0.015395, CannotTell),
    ] {
        let found = judge(&pair, &under(rule));
        assert_eq!(
            [found.wins, found.losses, found.ties.unwrap(), found.unstable.unwrap()],
            counts
        );
        assert_close(found.p, p, 5e-5);
        assert_close(found.sign_flip.p, sign_flip, 5e-7);
        assert_eq!((found.verdict, found.sign_flip.exact), (verdict, true));
        assert!(found.interval.unwrap()[0] > 0.0);
    }
    let (high, off) = thinking();
    assert_close(high.noise_floor().unwrap(), 2.67, 5e-3);
    assert_close(off.noise_floor().unwrap(), 4.0, 5e-3);
}

#[test]
#[ignore = "needs PI_EVAL_SHARED"]
fn frugal_mode_keeps_the_published_verdicts_with_fewer_replies() {
    for (pair, saving) in [(thinking(), 2.5), (models(1..=6), 4.5)] {
        let (full, spare) = (judge(&pair, &under(Rule::Strict)), judge(&pair, &frugal()));
        assert_eq!(
            (spare.verdict, spare.wins, spare.losses, spare.p),
            (full.verdict, full.wins, full.losses, full.p)
        );
        println!("{} replies instead of {}", spare.calls, full.calls);
        assert!(full.calls as f64 >= saving * spare.calls as f64);
    }
}

/// The task ids, and every pair of the four configs.
fn gsm8k() -> (Vec<String>, Vec<Pair>) {
    let mut reader = csv::Reader::from_path(data("gsm8k-outcomes/outcomes.csv")).unwrap();
    let rows: Vec<(String, [f64; 4])> = reader.deserialize().map(Result::unwrap).collect();
    let side = |column: usize| {
        Scores::new(1, rows.iter().map(|row| Some(row.1[column])).collect()).unwrap()
    };
    let pairs = (0..4).flat_map(|a| (a + 1..4).map(move |b| (side(a), side(b)))).collect();
    (rows.into_iter().map(|row| row.0).collect(), pairs)
}

#[test]
#[ignore = "needs PI_EVAL_SHARED"]
fn early_stopping_keeps_the_gsm8k_verdicts_with_far_fewer_replies() {
    let (ids, pairs) = gsm8k();
    let full: Vec<_> = pairs.iter().map(|pair| judge(pair, &Options::default())).collect();
    assert!(full.iter().all(|comparison| comparison.verdict.winner().is_some()));
    let median_saving = |seed: u64| {
        let options = Options {
            stop_early: Some(stop_order(&ids, None, seed).unwrap()),
            ..Options::default()
        };
        let mut savings = Vec::new();
        for (pair, full) in pairs.iter().zip(&full) {
            let early = judge(pair, &options);
            assert_eq!(early.verdict, full.verdict, "seed {seed}");
            savings.push(full.calls as f64 / early.calls as f64);
        }
        savings.sort_by(f64::total_cmp);
        savings[2].midpoint(savings[3])
    };
    let mut medians: Vec<f64> = (0..200).map(median_saving).collect();
    let default_seed = median_saving(DEFAULT_SEED);
    medians.sort_by(f64::total_cmp);
    let short = medians.partition_point(|&median| median < 8.0);
    println!(
        "median saving: {default_seed:.1}x by default, {:.1}x over seeds; {short} of 200 below 8x",
        medians[100]
    );
    assert!(default_seed >= 8.0 && medians[100] >= 8.0);
}
