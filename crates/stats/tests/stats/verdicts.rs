use pi_eval_stats::{
    Backing, Error, Options, Reason, Rule, Scores, Standing, Test, Verdict, compare, compare_many,
};
use serde_json::json;

use crate::support::{
    assert_close, clusters, frugal, judge, pair, pair_with_gaps, plain, under, within,
};

#[test]
fn six_clean_wins_decide_and_five_cannot() {
    let six = plain(&[(6, "111", "000"), (20, "111", "111")]);
    assert_eq!(
        (six.verdict, six.reason, six.p, six.min_p),
        (Verdict::ABetter, None, 0.03125, 0.03125)
    );
    assert_eq!(plain(&[(6, "0", "1")]).verdict, Verdict::BBetter);
    let five = plain(&[(5, "111", "000"), (20, "111", "111")]);
    assert_eq!((five.verdict, five.reason), (Verdict::CannotTell, Some(Reason::TooFewInformative)));
    assert_eq!(plain(&[(7, "1", "0"), (1, "0", "1")]).reason, Some(Reason::NotSignificant));
}

#[test]
fn wins_that_the_discarded_tasks_cancel_are_unconfirmed() {
    let found = plain(&[(8, "111", "000"), (24, "110", "111")]);
    assert_eq!(
        (found.wins, found.reason, found.difference),
        (8, Some(Reason::Unconfirmed), Some(0.0))
    );
    assert!(found.sign_flip.one_sided > 0.5);
}

#[test]
fn the_test_over_all_tasks_decides_where_the_sign_test_cannot() {
    let groups = [(2, "111", "000"), (30, "111", "101"), (3, "110", "111"), (20, "111", "111")];
    let found = plain(&groups);
    assert_eq!((found.verdict, found.decided_by), (Verdict::ABetter, Some(Test::AllTasks)));
    assert_eq!(
        (found.wins, found.unstable, found.p, found.ahead, found.behind),
        (2, Some(33), 0.5, 32, 3)
    );
    assert_eq!(judge(&pair(&groups), &under(Rule::Strict)).reason, Some(Reason::TooFewInformative));
    assert_eq!(judge(&pair(&groups), &frugal()).rule, Rule::Strict);
    assert_eq!(plain(&[(8, "11", "00")]).decided_by, Some(Test::SignTest));
    assert_eq!(plain(&[(5, "11", "10"), (4, "10", "11")]).reason, Some(Reason::NotSignificant));
}

#[test]
fn small_gains_that_one_unseen_loss_would_cancel_win_under_no_rule_or_mode() {
    let sides = pair(&[(8, "11", "hh"), (30, "11", "11")]);
    for options in Rule::ALL.map(under).into_iter().chain([frugal()]) {
        let found = judge(&sides, &options);
        assert!(found.p < 0.01 && found.interval.unwrap()[0] < 0.0);
        assert_eq!(found.reason, Some(Reason::Unconfirmed), "{options:?}");
    }
}

#[test]
fn frugal_mode_confirms_a_winner_only_on_unclustered_pass_fail_scores() {
    let sides =
        pair(&[(6, "111", "000"), (3, "111", "011"), (2, "011", "111"), (89, "111", "111")]);
    let found = judge(&sides, &frugal());
    assert!(found.verdict == Verdict::ABetter && found.interval.unwrap()[0] < 0.0);
    let clusters = Some((0..100).map(|task| task.min(98)).collect());
    assert_eq!(judge(&sides, &Options { clusters, ..frugal() }).reason, Some(Reason::Unconfirmed));
}

#[test]
fn with_two_repetitions_the_rate_rule_needs_a_firmer_confirmation() {
    let confirmed = Options { backing: Backing::Confirmation, ..under(Rule::Rate) };
    let found = judge(&pair(&[(20, "11", "10"), (4, "00", "11")]), &confirmed);
    assert!(found.p < 0.05 && (0.025..0.05).contains(&found.sign_flip.one_sided));
    assert_eq!(found.reason, Some(Reason::Unconfirmed));
    assert_eq!(judge(&pair(&[(20, "1111", "1100"), (4, "0000", "1111")]), &confirmed).reason, None);
}

#[test]
fn each_rule_classifies_tasks_its_own_way() {
    use Standing::*;
    let rows =
        [("1111", "0000"), ("1110", "0010"), ("1110", "1111"), ("1100", "0011"), ("hhhh", "1111")];
    let sides = pair(&rows.map(|(a, b)| (1, a, b)));
    assert_eq!(
        judge(&sides, &under(Rule::Strict)).standings,
        [Win, Unstable, Unstable, Unstable, Loss]
    );
    assert_eq!(judge(&sides, &under(Rule::Rate)).standings, [Win, Win, Unstable, Tie, Loss]);
    assert_eq!(judge(&sides, &under(Rule::Permutation)).standings, [Win, Win, Loss, Tie, Loss]);
}

#[test]
fn rounding_noise_is_no_win() {
    let side = |score| Scores::new(1, vec![Some(score); 30]).unwrap();
    for rule in Rule::ALL {
        let found = judge(&(side(0.1 + 0.2), side(0.3)), &under(rule));
        assert_eq!((found.ties, found.p, found.difference), (Some(30), 1.0, Some(0.0)));
    }
}

#[test]
fn unequal_repetitions_are_cut_to_the_smaller() {
    assert_eq!(plain(&[(6, "11", "0011")]), plain(&[(6, "11", "00")]));
}

#[test]
fn a_p_that_underflows_is_the_least_positive_number() {
    for rule in Rule::ALL {
        let sides = pair(&[
            (90_000, "11", "00"),
            (9_000, "10", "00"),
            (1_000, "00", "11"),
            (9_000, "00", "10"),
        ]);
        let found = judge(&sides, &under(rule));
        assert_eq!(found.verdict, Verdict::ABetter);
        assert!(
            [found.p, found.min_p, found.sign_flip.p].iter().all(|&p| p == f64::MIN_POSITIVE),
            "{}",
            found.p
        );
    }
}

#[test]
fn ties_prove_equivalence_only_in_number() {
    let ten = judge(&pair(&[(10, "111", "111")]), &within(0.05));
    assert_eq!(ten.reason, Some(Reason::TooFewInformative));
    assert!(ten.interval.unwrap()[1] > 0.3);
    assert_eq!(judge(&pair(&[(100, "1", "1")]), &within(0.05)).verdict, Verdict::Equivalent);
    assert_eq!(plain(&[(10_000, "1", "1")]).verdict, Verdict::CannotTell);
}

#[test]
fn a_cluster_is_one_piece_of_evidence() {
    let sides = pair(&[(60, "1", "0")]);
    for rule in Rule::ALL {
        let few = judge(&sides, &Options { clusters: clusters(60, 20), ..under(rule) });
        assert_eq!(
            (few.wins, few.clusters, few.p, few.reason),
            (60, Some(3), 0.25, Some(Reason::TooFewInformative))
        );
        assert_close(few.interval.unwrap()[0], plain(&[(3, "1", "0")]).interval.unwrap()[0], 1e-9);
        assert_eq!(
            judge(&sides, &Options { clusters: clusters(60, 10), ..under(rule) }).verdict,
            Verdict::ABetter
        );
    }
}

#[test]
fn neither_the_order_of_tasks_nor_of_sides_changes_the_figures() {
    let mut rng = fastrand::Rng::with_seed(1);
    for tasks in [1, 7, 40, 400] {
        let mut gaps: Vec<f64> = (0..tasks).map(|_| rng.f64() - 0.45).collect();
        let (a, b) = pair_with_gaps(&gaps);
        let (forward, back) =
            (compare(&a, &b, &Options::default()).unwrap(), judge(&(b, a), &Options::default()));
        assert_eq!(
            (forward.p, forward.sign_flip, forward.wins),
            (back.p, back.sign_flip, back.losses)
        );
        assert_eq!(forward.interval, back.interval.map(|[low, high]| [-high, -low]));
        rng.shuffle(&mut gaps);
        assert_eq!(json!(forward), json!(judge(&pair_with_gaps(&gaps), &Options::default())));
    }
}

#[test]
fn holm_steps_down_through_several_configs() {
    let other = |wins: usize| pair(&[(wins, "1", "0"), (20 - wins, "1", "1")]).1;
    let first = other(0);
    let family =
        |wins: [usize; 2]| compare_many(&first, &wins.map(other), &Options::default()).unwrap();
    let (alone, helped) = (family([6, 0]), family([6, 10]));
    assert_eq!(
        (alone[0].p_adjusted, alone[0].reason),
        (Some(0.0625), Some(Reason::TooFewInformative))
    );
    assert_eq!((helped[0].p_adjusted, helped[0].verdict), (Some(0.03125), Verdict::ABetter));
    assert!(
        helped[0].interval.unwrap()[0]
            < judge(&(first, other(6)), &Options::default()).interval.unwrap()[0]
    );
}

#[test]
fn json_has_the_documented_names() {
    let found = json!(plain(&[(5, "11", "00"), (2, "11", "11"), (1, "10", "01")]));
    let expected = json!({
        "verdict": "cannot_tell", "reason": "too_few_informative", "rule": "combined", "decided_by": null, "wins": 5, "losses": 0, "ties": 2,
        "unstable": 1, "informative": 5, "p": 0.0625, "min_p": 0.0625, "difference": 0.625, "calls": 32,
    });
    for (name, value) in expected.as_object().unwrap() {
        assert_eq!(&found[name], value, "{name}");
    }
    assert_eq!(found["interval"].as_array().map(Vec::len), Some(2));
}

#[test]
fn noise_floor_and_pass_at_k_skip_missing_replies() {
    let (scores, single) =
        pair(&[(1, "1100", "1"), (1, "1111", "1"), (1, "h1??", "1"), (1, "????", "1")]);
    assert_close(scores.noise_floor().unwrap(), 4.0 / 6.0 + 1.0, 1e-12);
    assert_close(scores.mean().unwrap(), 0.75, 1e-12);
    assert_close(scores.pass_at_k(2).unwrap(), (5.0 / 6.0 + 2.0) / 3.0, 1e-12);
    assert_close(scores.pass_all_k(2).unwrap(), (1.0 / 6.0 + 1.0) / 3.0, 1e-12);
    assert_eq!(
        (scores.pass_at_k(3), scores.pass_all_k(3), scores.missing()),
        (Some(1.0), Some(1.0 / 3.0), 6)
    );
    let (uneven, _) = pair(&[(1, "1??", "1"), (1, "000", "1")]);
    assert_eq!([1, 2, 3].map(|k| uneven.pass_at_k(k)), [Some(0.5); 3]);
    assert_eq!([scores.pass_at_k(0), scores.pass_all_k(5), single.noise_floor()], [None; 3]);
}

#[test]
fn bad_input_is_refused() {
    assert_eq!(Scores::new(1, vec![]).err(), Some(Error::Empty));
    assert_eq!(Scores::new(0, vec![None]).err(), Some(Error::Empty));
    assert_eq!(Scores::new(2, vec![None; 3]).err(), Some(Error::Ragged { cells: 3, reps: 2 }));
    for score in [f64::NAN, -0.1, 1.5] {
        assert!(matches!(Scores::new(1, vec![Some(score)]), Err(Error::NotAFraction { .. })));
    }
    let (a, b) = pair(&[(3, "1", "0")]);
    let refusal = |options: Options| compare(&a, &b, &options).unwrap_err();
    assert!(matches!(
        compare(&a, &pair(&[(2, "1", "0")]).1, &Options::default()),
        Err(Error::TaskCount { .. })
    ));
    assert!(matches!(
        refusal(Options { clusters: Some(vec![0]), ..Options::default() }),
        Error::TaskCount { .. }
    ));
    assert!(matches!(refusal(within(3.0)), Error::NotAFraction { .. }));
    assert_eq!(
        refusal(Options { frugal: true, ..under(Rule::Rate) }),
        Error::FrugalRule(Rule::Rate)
    );
    for order in [vec![0, 1], vec![0, 1, 3], vec![0, 2, 1]] {
        let options =
            Options { stop_early: Some(order), clusters: clusters(3, 2), ..Options::default() };
        assert_eq!(refusal(options), Error::BadOrder);
    }
    assert_eq!(Rule::ALL.map(|rule| rule.to_string().parse()), Rule::ALL.map(Ok));
    assert_eq!("sign".parse::<Rule>(), Err(Error::UnknownRule("sign".to_owned())));
}
