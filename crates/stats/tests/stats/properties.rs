//! What must hold for every input.

use fastrand::Rng;
use pi_eval_stats::{
    Gate, Options, Planner, Reason, Rule, Scores, Side, Verdict, compare_many, sign_test,
    stop_order,
};

use crate::support::{judge, pair_with_gaps, under};

fn any_scores(rng: &mut Rng, tasks: usize) -> Scores {
    let (reps, level) = (rng.usize(1..5), rng.f64().round() * 0.9 + 0.1 * rng.f64().round());
    let (style, lost) = (rng.u8(..5), [0.0, 0.0, 0.02, 0.5, 1.0][rng.usize(..5)]);
    let cell = |_| {
        let score = match style {
            0 => f64::from(rng.f64() < level),
            1 => f64::from(rng.u8(..8)) / 7.0,
            2 => rng.f64().powi(40),
            3 => (level - 1e-8 * rng.f64()).abs(),
            _ => rng.f64(),
        };
        (rng.f64() >= lost).then_some(score)
    };
    Scores::new(reps, (0..tasks * reps).map(cell).collect()).unwrap()
}

fn any_options(rng: &mut Rng, tasks: usize) -> Options {
    let (rule, labels) = (Rule::ALL[rng.usize(..Rule::ALL.len())], rng.u32(1..40));
    let clusters: Option<Vec<u32>> =
        rng.bool().then(|| (0..tasks).map(|_| u32::MAX - rng.u32(..labels)).collect());
    let ids: Vec<String> = (0..tasks).map(|task| task.to_string()).collect();
    let margin = [0.0, 0.05, 0.5, 0.999][rng.usize(..4)];
    Options {
        rule,
        backing: Default::default(),
        stop_early: rng.bool().then(|| stop_order(&ids, clusters.as_deref(), 0).unwrap()),
        clusters,
        margin: rng.bool().then_some(margin),
        frugal: rule == Rule::Strict && rng.bool(),
        gates: [
            Gate::NotWorse { side: Side::B, margin },
            Gate::NotBeaten { side: Side::B },
            Gate::Better { side: Side::A },
        ][rng.usize(..4)..]
            .to_vec(),
    }
}

#[test]
fn any_input_gives_a_coherent_comparison_and_plan() {
    let mut rng = Rng::with_seed(5);
    for trial in 0..1500 {
        let tasks = [1, 2, 7, 12, 30, 250][trial % 6];
        let (first, options) = (any_scores(&mut rng, tasks), any_options(&mut rng, tasks));
        let others: Vec<Scores> =
            (0..rng.usize(1..3)).map(|_| any_scores(&mut rng, tasks)).collect();
        for found in compare_many(&first, &others, &options).unwrap() {
            let ps = [found.p, found.min_p, found.sign_flip.p, found.sign_flip.one_sided];
            assert!(
                ps.iter().all(|&p| 0.0 < p && p <= 1.0) && found.min_p <= found.p,
                "trial {trial}: {ps:?}"
            );
            if let Some((difference, [low, high])) = found.difference.zip(found.interval) {
                assert!(
                    [-1.0, low, difference, high, 1.0].is_sorted() && low < high,
                    "trial {trial}"
                );
            }
            assert_eq!(found.decided_by.is_some(), found.verdict.winner().is_some());
            if let Some([low, high]) = found.interval.filter(|_| !options.frugal) {
                let is_backed = found
                    .verdict
                    .winner()
                    .is_none_or(|side| if side == Side::A { low > 0.0 } else { high < 0.0 });
                assert!(is_backed, "trial {trial}");
            }
            assert_eq!(found.reason.is_some(), found.verdict == Verdict::CannotTell);
            assert!(
                found.missing > 0
                    || others.len() > 1
                    || found.reason != Some(Reason::MissingReplies)
            );
            if found.stop_early.is_some_and(|stop| stop.stopped) && options.gates.is_empty() {
                assert!(
                    matches!(found.reason, None | Some(Reason::MissingReplies)),
                    "trial {trial}"
                );
            }
        }
        if let Ok(planner) = Planner::from_pilot(&first, &others[0], &options) {
            let power = planner.power(options.rule, 100, 3, 0.1).unwrap();
            assert!((0.0..=1.0).contains(&power), "trial {trial}: {power}");
            assert!(
                planner
                    .plan(options.rule, 3, None)
                    .unwrap()
                    .needed
                    .tasks
                    .is_none_or(|tasks| tasks >= 6)
            );
        }
    }
}

/// Sums the chance of every count of wins and losses, so there is no sampling error.
#[test]
fn pass_fail_intervals_cover_at_every_rate_of_wins_and_losses() {
    let rates = || (0..=100).map(|step| (f64::from(step) / 100.0).powi(2));
    for tasks in [1, 2, 3, 4, 6, 10, 15, 25, 60] {
        let factorial = |count: usize| (1..=count).map(|factor| factor as f64).product::<f64>();
        let mut outcomes = Vec::new();
        for (wins, losses) in
            (0..=tasks).flat_map(|wins| (0..=tasks - wins).map(move |losses| (wins, losses)))
        {
            let counts = [wins, losses, tasks - wins - losses];
            let gaps = [vec![1.0; wins], vec![-1.0; losses], vec![0.0; counts[2]]].concat();
            let ways = factorial(tasks) / counts.map(factorial).iter().product::<f64>();
            outcomes.push((
                counts,
                ways,
                judge(&pair_with_gaps(&gaps), &Options::default()).interval.unwrap(),
            ));
        }
        for (win, loss) in rates()
            .flat_map(|win| rates().map(move |loss| (win, loss)))
            .filter(|(w, l)| l <= w && w + l <= 1.0)
        {
            let covering =
                outcomes.iter().filter(|(.., [low, high])| (low..=high).contains(&&(win - loss)));
            let chance = |counts: &[usize; 3]| {
                [win, loss, 1.0 - win - loss]
                    .iter()
                    .zip(counts)
                    .map(|(rate, &count)| rate.powi(count as i32))
                    .product::<f64>()
            };
            let coverage: f64 = covering.map(|(counts, ways, _)| ways * chance(counts)).sum();
            assert!(coverage >= 0.94, "{coverage} for {tasks} tasks at {win} and {loss}");
        }
    }
}

#[test]
fn a_few_large_gaps_among_many_tiny_ones_are_only_a_few_pieces_of_evidence() {
    let mut rng = Rng::with_seed(6);
    for (large, tiny) in [(3, 100), (4, 300), (4, 3000), (5, 3000), (7, 300), (12, 3000)] {
        let small = (0..tiny / 2).map(|_| 1e-3 * rng.f64()).flat_map(|gap| [gap, -gap]);
        let gaps: Vec<f64> = small.chain(vec![1.0; large]).collect();
        let found = judge(&pair_with_gaps(&gaps), &under(Rule::Permutation));
        // All the large gaps must keep their sign, and the tiny ones, which cancel, must not fall below zero.
        let expected = sign_test(large, 0) / 2.0;
        assert!((0.9..2.1).contains(&(found.p / expected)), "{} for {large} and {tiny}", found.p);
    }
}
