use pi_eval_stats::{Decision, Gate, Options, Side, compare_many};

use crate::support::{judge, pair};

fn requiring(gate: Gate) -> Options {
    Options { gates: vec![gate], ..Options::default() }
}

fn decide(gate: Gate, groups: &[(usize, &str, &str)]) -> Decision {
    judge(&pair(groups), &requiring(gate)).gates[0].decision
}

const B_KEEPS_UP: Gate = Gate::NotWorse { side: Side::B, margin: 0.03 };

#[test]
fn the_not_beaten_gate_fails_only_on_a_loss_and_never_passes_on_nothing() {
    let gate = Gate::NotBeaten { side: Side::B };
    assert_eq!(decide(gate, &[(50, "1", "1")]), Decision::Shown);
    assert_eq!(decide(gate, &[(5, "1", "0")]), Decision::Shown);
    assert_eq!(decide(gate, &[(6, "0", "1"), (1, "0", "?")]), Decision::Shown);
    assert_eq!(decide(gate, &[(6, "1", "0")]), Decision::Refuted);
    assert_eq!(decide(gate, &[(30, "111", "101")]), Decision::Refuted);
    assert_eq!(decide(gate, &[(5, "1", "0"), (1, "1", "?")]), Decision::MissingReplies);
    assert_eq!(decide(gate, &[(3, "1", "?")]), Decision::MissingReplies);
}

#[test]
fn the_better_gate_follows_the_verdict() {
    let gate = Gate::Better { side: Side::B };
    assert_eq!(decide(gate, &[(6, "0", "1")]), Decision::Shown);
    assert_eq!(decide(gate, &[(6, "1", "0")]), Decision::Refuted);
    assert_eq!(decide(gate, &[(5, "0", "1")]), Decision::Undecided);
    assert_eq!(decide(gate, &[(5, "0", "1"), (1, "0", "?")]), Decision::MissingReplies);
}

#[test]
fn the_not_worse_gate_follows_the_interval() {
    assert_eq!(decide(B_KEEPS_UP, &[(10, "111", "111")]), Decision::Undecided);
    assert_eq!(decide(B_KEEPS_UP, &[(200, "1", "1")]), Decision::Shown);
    assert_eq!(decide(B_KEEPS_UP, &[(200, "1", "1"), (20, "1", "0")]), Decision::Refuted);
    assert_eq!(decide(B_KEEPS_UP, &[(200, "1", "1"), (5, "1", "?")]), Decision::MissingReplies);
    assert_eq!(decide(B_KEEPS_UP, &[(200, "1", "1"), (5, "0", "?")]), Decision::Shown);
}

#[test]
fn a_real_loss_inside_the_margin_passes() {
    assert_eq!(decide(B_KEEPS_UP, &[(2000, "1", "1"), (12, "1", "0")]), Decision::Shown);
}

#[test]
fn several_configs_make_a_gate_harder_to_pass() {
    let (first, other) = pair(&[(170, "1", "1")]);
    let among = |count| {
        compare_many(&first, vec![&other; count], &requiring(B_KEEPS_UP)).unwrap()[0].gates[0]
            .decision
    };
    assert_eq!((among(1), among(3)), (Decision::Shown, Decision::Undecided));
}
