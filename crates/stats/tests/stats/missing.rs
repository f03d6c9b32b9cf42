use fastrand::Rng;
use pi_eval_stats::{
    Decision, Gate, Options, Reason, Rule, Scores, Side, Standing, Verdict, compare_many,
};

use crate::support::{clusters, judge, pair, plain, under, within};

#[test]
fn a_verdict_stands_only_if_no_missing_reply_can_overturn_it() {
    assert_eq!(plain(&[(6, "1", "0"), (1, "1", "?")]).verdict, Verdict::ABetter);
    assert_eq!(plain(&[(6, "1", "0"), (1, "?", "1")]).reason, Some(Reason::MissingReplies));
    assert_eq!(plain(&[(12, "1", "0"), (1, "?", "1")]).verdict, Verdict::ABetter);
    assert_eq!(plain(&[(2, "1", "0"), (1, "?", "0")]).reason, Some(Reason::TooFewInformative));
}

#[test]
fn a_missing_reply_is_never_a_wrong_answer() {
    let outage = plain(&[(30, "11", "??")]);
    assert_eq!(
        (outage.reason, outage.wins, outage.incomplete),
        (Some(Reason::MissingReplies), 0, 30)
    );
    assert_eq!(
        (outage.difference, outage.interval, outage.calls, outage.missing),
        (None, None, 60, 60)
    );
    let partial = plain(&[(1, "11?", "111"), (1, "10?", "111")]);
    assert_eq!(
        (partial.standings, partial.difference),
        (vec![Standing::Incomplete, Standing::Unstable], Some(-0.25))
    );
}

#[test]
fn equivalence_allows_for_missing_replies() {
    let sides = pair(&[(100, "1", "1"), (3, "?", "?")]);
    assert_eq!(judge(&sides, &within(0.2)).verdict, Verdict::Equivalent);
    assert_eq!(judge(&sides, &within(0.05)).reason, Some(Reason::MissingReplies));
    assert_eq!(judge(&sides, &within(0.04)).reason, Some(Reason::TooFewInformative));
}

#[test]
fn replies_missing_elsewhere_can_hold_up_a_step_of_holm() {
    let (first, close) = pair(&[(6, "1", "0"), (14, "1", "1")]);
    let absent = pair(&[(20, "1", "?")]).1;
    let family = compare_many(&first, [&close, &absent], &Options::default()).unwrap();
    assert_eq!(family[0].reason, Some(Reason::MissingReplies));
}

const HOLES: usize = 4;

/// Both sides' cells, one after the other, with a few missing.
fn cells_with_holes(rng: &mut Rng, tasks: usize, reps: usize) -> Vec<Option<f64>> {
    let mut cells = Vec::new();
    for accuracy in [0.6 + 0.4 * rng.f64(), rng.f64()] {
        for _ in 0..tasks {
            let usual = rng.f64() < accuracy;
            cells.extend((0..reps).map(|_| Some(f64::from(usual != (rng.f64() < 0.08)))));
        }
    }
    (0..HOLES).for_each(|_| cells[rng.usize(..2 * tasks * reps)] = None);
    cells
}

#[test]
fn missing_replies_is_the_reason_exactly_when_some_scoring_changes_the_answer() {
    let mut rng = Rng::with_seed(7);
    let (mut open, mut decided) = (0, 0);
    for trial in 0..900 {
        let (tasks, reps) = (rng.usize(8..30), rng.usize(1..4));
        let options = Options {
            clusters: clusters(tasks as u32, 2).filter(|_| trial % 4 == 0),
            gates: vec![
                Gate::NotWorse { side: Side::B, margin: 0.2 },
                Gate::NotBeaten { side: Side::B },
            ],
            ..under(Rule::ALL[trial / 4 % Rule::ALL.len()])
        };
        let answer = |cells: &[Option<f64>]| {
            let side = |cells: &[Option<f64>]| Scores::new(reps, cells.to_vec()).unwrap();
            judge(&(side(&cells[..tasks * reps]), side(&cells[tasks * reps..])), &options)
        };
        let cells = cells_with_holes(&mut rng, tasks, reps);
        let fill = |bits: usize| {
            let mut scores = (0..HOLES).map(|hole| (bits >> hole & 1) as f64);
            answer(&cells.iter().map(|cell| cell.or_else(|| scores.next())).collect::<Vec<_>>())
        };
        let (found, filled): (_, Vec<_>) = (answer(&cells), (0..1 << HOLES).map(fill).collect());
        let holds = filled.iter().all(|filled| filled.verdict == found.verdict);
        assert_eq!(found.reason == Some(Reason::MissingReplies), !holds, "trial {trial}");
        for (gate, first) in filled[0].gates.iter().enumerate() {
            let gate_holds = filled.iter().all(|other| other.gates[gate] == *first);
            let expected = if gate_holds { first.decision } else { Decision::MissingReplies };
            assert_eq!(found.gates[gate].decision, expected, "trial {trial}");
        }
        open += usize::from(!holds);
        decided += usize::from(found.verdict.winner().is_some());
    }
    assert!(open > 50 && decided > 50, "{open} open and {decided} decided");
}
