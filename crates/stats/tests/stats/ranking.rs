use pi_eval_stats::{Options, Rank, Rule, Scores, compare_many, rank};

use crate::support::{assert_close, frugal, under};

/// A side that passes the first `passed` of 200 tasks.
fn side(passed: usize) -> Scores {
    Scores::new(1, (0..200).map(|task| Some(f64::from(task < passed))).collect()).unwrap()
}

fn ranks(sides: &[Scores], options: &Options) -> Vec<Rank> {
    rank(sides, &compare_many(&sides[0], &sides[1..], options).unwrap(), options).unwrap()
}

fn could_be_best(sides: &[Scores], options: &Options) -> Vec<bool> {
    ranks(sides, options).iter().map(|rank| rank.could_be_best).collect()
}

#[test]
fn later_configs_are_set_against_each_other() {
    let spread = Some(Vec::from_iter((0..200).map(|task| task * 77 % 200)));
    let early = Options { stop_early: spread, ..Options::default() };
    for options in [Options::default(), under(Rule::Strict), frugal()] {
        assert_eq!(
            could_be_best(&[100, 150, 180, 178].map(side), &options),
            [false, false, true, true]
        );
    }
    assert_eq!(could_be_best(&[180, 20, 178].map(side), &early), [true, false, true]);
}

#[test]
fn the_order_of_the_configs_does_not_move_their_limits() {
    let [one, other] = [[100, 178, 180], [178, 180, 100]]
        .map(|passed| ranks(&passed.map(side), &Options::default()));
    assert_close(one[1].behind_at_most, other[0].behind_at_most, 1e-9);
    assert!(
        (0.01..0.06).contains(&one[1].behind_at_most) && one[0].behind_at_most > 0.4,
        "{one:?}"
    );
    assert_eq!(ranks(&[100, 120, 180].map(side), &Options::default())[2].behind_at_most, 0.0);
}

#[test]
fn missing_replies_never_rule_a_config_out() {
    let gaps = Scores::new(
        1,
        (0..200).map(|task| (task >= 170).then_some(f64::from(task < 180))).collect(),
    );
    assert_eq!(
        could_be_best(&[side(100), side(180), gaps.unwrap()], &Options::default()),
        [false, true, true]
    );
}
