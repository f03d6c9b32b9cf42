//! The promises of the tables, on fewer trials. Each limit allows for the sampling error of that many.

use pi_eval_stats::{ALPHA, Options, POWER, Rule};

use crate::errors::{MODES, Study};
use crate::plans::{CASES, MARGIN_CASES, achieved, achieved_within_margin};
use crate::scenarios::{
    EQUAL, RANKED, SEVEN_POINTS, SEVERAL, SEVERAL_UNEQUAL, Scenario, TEN_POINTS, UNEQUAL,
};
use crate::world::{Model, World};

const TRIALS: usize = 150;
const PLAN_TRIALS: usize = 500;

/// Two and a half standard errors of a share.
fn slack(share: f64, trials: usize) -> f64 {
    2.5 * (share * (1.0 - share) / trials as f64).sqrt()
}

fn studies(scenarios: &[Scenario], rivals: usize) -> impl Iterator<Item = Study> {
    scenarios.iter().flat_map(move |&(_, world)| {
        MODES.map(|mode| Study { world, mode, rivals, trials: TRIALS })
    })
}

#[track_caller]
fn assert_rare(share: f64, study: &Study) {
    assert!(share <= ALPHA + slack(ALPHA, study.trials), "{share} in {study:?}");
}

#[test]
fn equal_sides_seldom_have_a_winner_and_their_intervals_cover() {
    for study in studies(EQUAL, 1).chain(studies(SEVERAL, 3)) {
        let found = study.verdicts();
        assert_rare(found.any_winner, &study);
        assert_rare(1.0 - found.covered, &study);
    }
}

#[test]
fn intervals_cover_unequal_sides() {
    for study in studies(UNEQUAL, 1) {
        assert_rare(1.0 - study.verdicts().covered, &study);
    }
}

#[test]
fn a_difference_at_the_margin_is_seldom_decided() {
    for study in studies(UNEQUAL, 1).chain(studies(SEVERAL_UNEQUAL, 3)) {
        assert_rare(study.decisions_at_the_margin(), &study);
    }
}

#[test]
fn the_best_config_is_seldom_ruled_out_and_a_far_worse_one_nearly_always() {
    for study in studies(RANKED, 3) {
        let [held, ruled_out] = study.rankings();
        assert_rare(1.0 - held, &study);
        assert!(
            study.world.model.difference() < 0.2 || ruled_out > 0.95,
            "{ruled_out} in {study:?}"
        );
    }
}

#[test]
fn the_simulation_shows_what_the_interval_prevents() {
    for (model, tasks, reps, least) in
        [(Model::NoisyAndSteady(0.9), 300, 3, 0.9), (Model::RareCollapse, 30, 1, 0.15)]
    {
        let study = Study {
            world: World::new(model, tasks, reps),
            mode: MODES[0],
            rivals: 1,
            trials: TRIALS,
        };
        assert!(
            study.means(&Options::default(), |family| [f64::from(family[0].p <= ALPHA)])[0] > least
        );
    }
}

#[test]
fn the_default_finds_a_gap_between_sampled_models_and_more_often_with_more_repetitions() {
    let power = |model: Model, tasks, reps| {
        let world = World::new(model, tasks, reps);
        Study { world, mode: MODES[0], rivals: 1, trials: 2000 }.verdicts().a_better
    };
    for (model, gap) in [(TEN_POINTS, 0.1), (SEVEN_POINTS, 0.07)] {
        assert!((model.difference() - gap).abs() < 1e-4);
    }
    assert!(power(TEN_POINTS, 100, 3) >= 0.73 && power(SEVEN_POINTS, 200, 3) >= 0.78);
    let by_reps = [1, 2, 3, 4, 6, 10].map(|reps| power(TEN_POINTS, 100, reps));
    assert!(by_reps.is_sorted(), "{by_reps:?}");
}

#[test]
fn planned_runs_have_the_planned_power() {
    let winners = CASES.iter().flat_map(|case| {
        MODES[..Rule::ALL.len()].iter().map(move |&mode| (case, achieved(case, mode, PLAN_TRIALS)))
    });
    let margins = MARGIN_CASES.iter().flat_map(|case| {
        achieved_within_margin(case, PLAN_TRIALS).map(|found| (case, Some(found)))
    });
    for (case, found) in winners.chain(margins) {
        let (tasks, power) = found.expect("the case has a plan");
        assert!(
            (power - POWER).abs() <= 0.05 + slack(POWER, PLAN_TRIALS) / 2.0,
            "{power} with {tasks} tasks in {case:?}"
        );
    }
}
