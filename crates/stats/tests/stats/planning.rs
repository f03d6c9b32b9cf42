use pi_eval_stats::{Assumptions, Error, MoreReps, Options, POWER, Planner, Rule};

use crate::support::{assert_close, clusters, frugal, pair};

fn pilot(groups: &[(usize, &str, &str)], options: &Options) -> Planner {
    let (a, b) = pair(groups);
    Planner::from_pilot(&a, &b, options).unwrap()
}

fn assuming(disagreement: f64, noise: f64) -> Result<Planner, Error> {
    Planner::from_assumptions(&Assumptions {
        disagreement: Some(disagreement),
        noise,
        ..Assumptions::default()
    })
}

fn tasks(planner: &Planner, difference: f64) -> f64 {
    planner.plan(Rule::Strict, 1, Some(difference)).unwrap().needed.tasks.unwrap() as f64
}

#[test]
fn the_plan_is_the_least_run_with_enough_power() {
    let planner = assuming(0.2, 0.05).unwrap();
    for rule in Rule::ALL {
        let needed = planner.plan(rule, 3, Some(0.05)).unwrap().needed;
        let power = |tasks| planner.power(rule, tasks, 3, 0.05).unwrap();
        let tasks = needed.tasks.unwrap();
        assert!(power(tasks - 1) < POWER && POWER <= power(tasks));
        assert_eq!(needed.replies, Some(6 * tasks));
    }
}

#[test]
fn one_repetition_needs_about_what_the_mcnemar_formula_says() {
    let formula =
        ((1.96 * 0.2_f64.sqrt() + 0.8416 * (0.2_f64 - 0.02 * 0.02).sqrt()) / 0.02).powi(2);
    let tied_pilot = pilot(&[(10, "1", "0"), (10, "0", "1"), (80, "1", "1")], &Options::default());
    assert_close(tasks(&assuming(0.2, 0.0).unwrap(), 0.02), formula, 0.03 * formula);
    assert_close(tasks(&tied_pilot, 0.02), formula, 0.03 * formula);
}

#[test]
fn it_says_when_more_repetitions_hurt() {
    let flaky = [
        (6, "111", "000"),
        (1, "000", "111"),
        (4, "111", "010"),
        (3, "110", "000"),
        (86, "111", "111"),
    ];
    let more = |planner: &Planner, rule| planner.plan(rule, 3, None).unwrap().more_reps;
    assert_eq!(more(&pilot(&flaky, &Options::default()), Rule::Strict), Some(MoreReps::Hurt));
    assert_eq!(more(&assuming(0.2, 0.15).unwrap(), Rule::Permutation), Some(MoreReps::Help));
    assert_eq!(more(&assuming(0.2, 0.0).unwrap(), Rule::Strict), Some(MoreReps::ChangeLittle));
    assert_eq!(more(&pilot(&flaky, &frugal()), Rule::Strict), None);
}

#[test]
fn a_rule_that_discards_the_whole_difference_has_no_plan() {
    let planner = pilot(&[(20, "111", "101"), (80, "111", "111")], &Options::default());
    let plan = planner.plan(Rule::Strict, 3, None).unwrap();
    assert_eq!((plan.needed.tasks, plan.cheapest.reps), (None, 1));
    assert!(planner.plan(Rule::Permutation, 3, None).unwrap().needed.tasks.is_some());
}

#[test]
fn either_side_may_lead_the_pilot_and_neither_need() {
    let plan =
        |groups: &[_]| pilot(groups, &Options::default()).plan(Rule::Strict, 2, None).unwrap();
    assert_eq!(
        plan(&[(4, "11", "00"), (30, "11", "11")]),
        plan(&[(4, "00", "11"), (30, "11", "11")])
    );
    let tied = plan(&[(10, "11", "11")]);
    assert_eq!(tied.difference, 0.05);
    // Six wins are needed, and 157 tasks hold that many four times in five.
    assert_close(tied.needed.tasks.unwrap() as f64, 157.0, 5.0);
}

#[test]
fn a_config_against_itself_plans_with_its_noise() {
    let needed = |planner: Planner| planner.plan(Rule::Permutation, 2, Some(0.05)).unwrap().needed;
    let itself = pilot(&[(20, "10", "10"), (80, "11", "11")], &Options::default());
    assert_eq!(needed(itself), needed(assuming(0.2, 0.2).unwrap()));
}

#[test]
fn clusters_and_further_configs_need_more_tasks() {
    let groups = [(20, "1", "0"), (10, "0", "1"), (170, "1", "1")];
    let alone = pilot(&groups, &Options::default());
    let clustered = pilot(&groups, &Options { clusters: clusters(200, 5), ..Options::default() });
    assert_close(
        tasks(&clustered, 0.05),
        5.0 * tasks(&alone, 0.05),
        0.05 * tasks(&clustered, 0.05),
    );
    assert!(tasks(&alone.clone().among(3), 0.05) > 1.2 * tasks(&alone, 0.05));
}

#[test]
fn impossible_requests_are_refused() {
    assert!(matches!(assuming(0.01, 0.1), Err(Error::Unplannable(_))));
    assert!(matches!(assuming(0.5, 0.5), Err(Error::Unplannable(_))));
    assert!(matches!(assuming(20.0, 0.1), Err(Error::NotAFraction { .. })));
    for difference in [0.0, 0.99, 5.0, f64::NAN] {
        assert!(assuming(0.2, 0.1).unwrap().plan(Rule::Strict, 3, Some(difference)).is_err());
    }
    let (a, b) = pair(&[(5, "1", "?")]);
    assert!(matches!(Planner::from_pilot(&a, &b, &Options::default()), Err(Error::Unplannable(_))));
}
