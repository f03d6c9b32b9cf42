//! Frugal mode and early stopping, driven as a live run drives them.

use fastrand::Rng;
use pi_eval_stats::{Decision, Gate, Monitor, Options, Reason, Rule, Scores, Side, Verdict};
use pi_eval_stats::{compare_many, frugal_next, stop_order};

use crate::support::{Pair, clusters, frugal, judge, pair, plain, under, within};

/// Tasks with a usual result, slips, some partial credit and a few missing replies.
fn random_pair(rng: &mut Rng, tasks: usize, reps: usize) -> Pair {
    let mut side = |accuracy: f64| {
        let mut cells = Vec::new();
        for _ in 0..tasks {
            let usual = f64::from(rng.f64() < accuracy);
            let reply =
                |draw: u8| [None, Some(0.5), Some(0.0), Some(1.0)].get(usize::from(draw)).copied();
            cells.extend((0..reps).map(|_| reply(rng.u8(..60)).unwrap_or(Some(usual))));
        }
        Scores::new(reps, cells).unwrap()
    };
    (side(0.9), side(0.55))
}

/// Buys only the replies that frugal mode and the monitor ask for. Gives them, and how many were asked for.
fn collect(all: &Pair, options: &Options) -> (Pair, usize) {
    let (tasks, reps) = (all.0.tasks(), all.0.reps());
    let mut rows = vec![[Vec::new(), Vec::new()]; tasks];
    let mut monitor = Monitor::new(options, reps, 1).unwrap();
    while let Some(task) = monitor.next_task() {
        let row = &mut rows[task];
        while let Some(side) = frugal_next(&row[0], &row[1], reps) {
            let source = if side == Side::A { &all.0 } else { &all.1 };
            let replies = &mut row[side as usize];
            replies.push(source.task(task).nth(replies.len()).unwrap());
        }
        monitor.push(&row[0], &row[1]);
    }
    let side = |side: usize| {
        let cells = rows.iter().flat_map(|row| (0..reps).map(move |rep| *row[side].get(rep)?));
        Scores::new(reps, cells.collect()).unwrap()
    };
    ((side(0), side(1)), rows.iter().flatten().map(Vec::len).sum())
}

fn stopping(tasks: usize, options: Options) -> Options {
    let ids: Vec<String> = (0..tasks).map(|task| task.to_string()).collect();
    Options {
        stop_early: Some(stop_order(&ids, options.clusters.as_deref(), 0).unwrap()),
        ..options
    }
}

#[test]
fn frugal_mode_keeps_wins_losses_and_p() {
    let mut rng = Rng::with_seed(3);
    for trial in 0..200 {
        let sides = random_pair(&mut rng, 40, 1 + trial % 5);
        let (full, spare) = (judge(&sides, &Options::default()), judge(&sides, &frugal()));
        assert_eq!(
            (spare.wins, spare.losses, spare.p, spare.min_p),
            (full.wins, full.losses, full.p, full.min_p)
        );
        assert_eq!(full.frugal_calls, Some(spare.calls));
    }
}

#[test]
fn frugal_mode_estimates_from_the_first_repetition_and_leaves_the_rest_unknown() {
    let found = judge(&pair(&[(6, "111", "000"), (1, "111", "011"), (3, "100", "111")]), &frugal());
    let first = plain(&[(7, "1", "0"), (3, "1", "1")]);
    assert_eq!(
        (found.difference, found.interval, found.sign_flip),
        (Some(0.7), first.interval, first.sign_flip)
    );
    assert_eq!((found.wins, found.ties, found.unstable, found.missing), (6, None, None, 0));
    assert_eq!(found.reps_used[5..8], [[3, 3], [1, 2], [1, 1]]);
}

#[test]
fn replies_that_were_not_asked_for_change_nothing() {
    let mut rng = Rng::with_seed(4);
    let mut stops = 0;
    for trial in 0..60 {
        let sides = random_pair(&mut rng, 200, 1 + trial % 4);
        let options = stopping(
            200,
            Options { clusters: clusters(200, 3).filter(|_| trial % 3 == 0), ..frugal() },
        );
        let ((bought, asked), expected) = (collect(&sides, &options), judge(&sides, &options));
        assert_eq!(judge(&bought, &options), expected);
        assert_eq!(asked, expected.calls + expected.missing);
        if expected.stop_early.unwrap().stopped {
            assert_eq!(expected.verdict, Verdict::ABetter);
            assert!(expected.p <= 0.05 && expected.interval.unwrap()[0] > 0.0);
            stops += 1;
        }
    }
    assert!(stops > 30);
}

#[test]
fn the_order_is_fixed_by_the_seed_and_the_ids() {
    let ids = ["a", "b", "c", "d", "e", "f"];
    assert_eq!(stop_order(&ids, None, 0).unwrap(), [5, 3, 0, 4, 2, 1]);
    assert_eq!(stop_order(&ids, None, 1).unwrap(), [5, 0, 4, 1, 2, 3]);
    let named = |ids: [&'static str; 6], labels: [u32; 6]| -> Vec<&str> {
        stop_order(&ids, Some(&labels), 0).unwrap().into_iter().map(|task| ids[task]).collect()
    };
    assert_eq!(
        named(ids, [0, 1, 2, 0, 1, 2]),
        named(["f", "e", "d", "c", "b", "a"], [7, 3, 5, 7, 3, 5])
    );
}

#[test]
fn running_out_ends_with_a_test_at_four_percent() {
    let ended = |wins, losses| {
        judge(
            &pair(&[(wins, "1", "0"), (losses, "0", "1"), (4, "1", "1")]),
            &stopping(wins + losses + 4, Options::default()),
        )
    };
    assert_eq!((ended(6, 0).verdict, ended(6, 0).p), (Verdict::ABetter, 0.03125 / 0.8));
    assert_eq!(plain(&[(13, "1", "0"), (4, "0", "1"), (4, "1", "1")]).verdict, Verdict::ABetter);
    assert_eq!(
        (ended(13, 4).reason, ended(13, 4).stop_early.unwrap().stopped),
        (Some(Reason::NotSignificant), false)
    );
}

#[test]
fn neither_unconfirmed_wins_nor_missing_replies_stop_a_run() {
    for (other, reason) in [("110", Reason::Unconfirmed), ("11?", Reason::MissingReplies)] {
        let found = judge(
            &pair(&[(100, "111", "000"), (300, other, "111")]),
            &stopping(400, Options::default()),
        );
        assert_eq!((found.reason, found.stop_early.unwrap().tasks_used), (Some(reason), 400));
    }
}

#[test]
fn a_run_stops_once_its_question_is_answered() {
    let (tied, apart) = (pair(&[(2000, "1", "1")]), pair(&[(1500, "1", "1"), (500, "1", "0")]));
    let gated = Options {
        gates: vec![Gate::NotWorse { side: Side::B, margin: 0.05 }],
        ..Options::default()
    };
    let early = |sides: &Pair, options: &Options| {
        let found = judge(sides, &stopping(2000, options.clone()));
        assert!(found.calls < 600, "{} calls", found.calls);
        found
    };
    assert_eq!(early(&tied, &within(0.05)).verdict, Verdict::Equivalent);
    assert_eq!(early(&tied, &gated).gates[0].decision, Decision::Shown);
    assert_eq!(early(&apart, &gated).gates[0].decision, Decision::Refuted);
    for rule in Rule::ALL {
        assert_eq!(early(&apart, &under(rule)).verdict, Verdict::ABetter);
    }
}

#[test]
fn several_configs_need_more_evidence_to_stop() {
    let (first, other) = pair(&[(100, "1", "0")]);
    let among = |count| {
        compare_many(&first, vec![&other; count], &stopping(100, Options::default()))
            .unwrap()
            .remove(0)
    };
    assert!(among(1).calls < among(4).calls);
    assert_eq!(among(4).verdict, Verdict::ABetter);
}
