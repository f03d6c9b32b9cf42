use pi_eval_stats::{Comparison, Options, Rule, Scores, compare};

/// A pair of sides.
pub type Pair = (Scores, Scores);

/// Builds both sides from `(count, A's replies, B's replies)`. A reply is `1`, `0`, `h` for half or `?` for missing.
pub fn pair(groups: &[(usize, &str, &str)]) -> Pair {
    let score = |reply| match reply {
        '1' => Some(1.0),
        'h' => Some(0.5),
        '0' => Some(0.0),
        _ => None,
    };
    let side = |rows: Vec<&str>| {
        Scores::new(rows[0].len(), rows.concat().chars().map(score).collect()).unwrap()
    };
    let (a, b) =
        groups.iter().flat_map(|&(count, a, b)| std::iter::repeat_n((a, b), count)).unzip();
    (side(a), side(b))
}

/// One repetition in which A minus B is each of `gaps`.
pub fn pair_with_gaps(gaps: &[f64]) -> Pair {
    let side = |sign: f64| {
        Scores::new(1, gaps.iter().map(|gap| Some((sign * gap).max(0.0))).collect()).unwrap()
    };
    (side(1.0), side(-1.0))
}

pub fn judge((a, b): &Pair, options: &Options) -> Comparison {
    compare(a, b, options).unwrap()
}

pub fn plain(groups: &[(usize, &str, &str)]) -> Comparison {
    judge(&pair(groups), &Options::default())
}

pub fn under(rule: Rule) -> Options {
    Options { rule, ..Options::default() }
}

pub fn frugal() -> Options {
    Options { frugal: true, ..Options::default() }
}

pub fn within(margin: f64) -> Options {
    Options { margin: Some(margin), ..Options::default() }
}

/// Labels for consecutive clusters of one size.
pub fn clusters(tasks: u32, size: u32) -> Option<Vec<u32>> {
    Some((0..tasks).map(|task| task / size).collect())
}

#[track_caller]
pub fn assert_close(found: f64, expected: f64, tolerance: f64) {
    assert!(
        (found - expected).abs() <= tolerance,
        "found {found}, expected {expected} within {tolerance}"
    );
}
