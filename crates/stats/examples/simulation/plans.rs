//! Whether a run of the planned size has the planned power.

use fastrand::Rng;
use pi_eval_stats::{Assumptions, Decision, Gate, Options, Planner, Side, Verdict};

use crate::errors::{MODES, Mode, Study};
use crate::scenarios::{SEVEN_POINTS, split};
use crate::world::{Model, World};

/// Large enough that the pilot's own sampling error does not hide the planner's.
const PILOT_TASKS: usize = 30_000;
const MARGIN: f64 = 0.05;

/// What the planner is told.
#[derive(Debug, Clone, Copy)]
pub enum Source {
    /// The world's true disagreement and noise.
    Assumptions,
    /// A pilot with this many repetitions.
    Pilot(usize),
}

/// A world, whose number of tasks the planner chooses.
pub type Case = (&'static str, Source, World);

const fn world(model: Model, reps: usize) -> World {
    World::new(model, 0, reps)
}

pub const CASES: &[Case] = &[
    (
        "assumed: 5 points, losses only, 1 repetition",
        Source::Assumptions,
        world(split(0.05, 0.0, 0.0), 1),
    ),
    (
        "assumed: 10 points, 30% disagree, 1 repetition",
        Source::Assumptions,
        world(split(0.2, 0.1, 0.0), 1),
    ),
    (
        "assumed: 9 points, 5% slips, 3 repetitions",
        Source::Assumptions,
        world(split(0.13, 0.03, 0.05), 3),
    ),
    (
        "assumed: 16 points, 10% slips, 5 repetitions",
        Source::Assumptions,
        world(split(0.25, 0.05, 0.1), 5),
    ),
    (
        "assumed: 48 points, 2% slips, 2 repetitions",
        Source::Assumptions,
        world(split(0.55, 0.05, 0.02), 2),
    ),
    (
        "pilot of 3: 9 points, 5% slips, 3 repetitions",
        Source::Pilot(3),
        world(split(0.13, 0.03, 0.05), 3),
    ),
    ("pilot of 3: the same, 1 repetition", Source::Pilot(3), world(split(0.13, 0.03, 0.05), 1)),
    ("pilot of 3: the same, 5 repetitions", Source::Pilot(3), world(split(0.13, 0.03, 0.05), 5)),
    ("pilot of 3: 7 points, sampled, 3 repetitions", Source::Pilot(3), world(SEVEN_POINTS, 3)),
    (
        "pilot of 3: 10 points, partial credit, 3 repetitions",
        Source::Pilot(3),
        world(Model::PartialCredit { lead: 0.1 }, 3),
    ),
    (
        "pilot of 3: 14 points, clusters of 5, 3 repetitions",
        Source::Pilot(3),
        world(split(0.2, 0.05, 0.03), 3).clustered(&[5], 0.8),
    ),
];

pub const MARGIN_CASES: &[Case] = &[
    ("assumed: 2% disagree, 1 repetition", Source::Assumptions, world(split(0.01, 0.01, 0.0), 1)),
    ("assumed: 10% disagree, 1 repetition", Source::Assumptions, world(split(0.05, 0.05, 0.0), 1)),
    ("pilot of 3: alike, 3 repetitions", Source::Pilot(3), world(Model::Alike, 3)),
];

fn planner(source: Source, world: World) -> Planner {
    match (source, world.model) {
        (Source::Assumptions, Model::Split { wins, losses, slip }) => {
            let noise = 2.0 * slip * (1.0 - slip);
            let disagreement = Some(noise + (wins + losses) * (1.0 - 2.0 * noise));
            Planner::from_assumptions(&Assumptions {
                disagreement,
                noise,
                ..Assumptions::default()
            })
        }
        (Source::Assumptions, model) => panic!("{model:?} has no stated assumptions"),
        (Source::Pilot(reps), _) => {
            let run =
                World { tasks: PILOT_TASKS, reps: [reps; 2], ..world }.run(&mut Rng::with_seed(2));
            Planner::from_pilot(
                &run.a,
                &run.b,
                &Options { clusters: run.clusters, ..Options::default() },
            )
        }
    }
    .expect("the case can be planned")
}

/// The tasks planned, and the share of runs of that size that name the better side. `None` if there is no plan.
pub fn achieved(&(_, source, world): &Case, mode: Mode, trials: usize) -> Option<(usize, f64)> {
    let plan = planner(source, world)
        .plan(mode.rule, world.reps[0], Some(world.model.difference()))
        .ok()?;
    let tasks = plan.needed.tasks.filter(|&tasks| tasks <= 2000)?;
    Some((
        tasks,
        Study { world: World { tasks, ..world }, mode, rivals: 1, trials }.verdicts().a_better,
    ))
}

/// The same for showing that B is not worse, and for showing equivalence, when the sides are equal.
pub fn achieved_within_margin(&(_, source, world): &Case, trials: usize) -> [(usize, f64); 2] {
    let planner = planner(source, world);
    let gates = vec![Gate::NotWorse { side: Side::B, margin: MARGIN }];
    let options = Options { gates, margin: Some(MARGIN), ..Options::default() };
    let designs =
        [planner.not_worse(MARGIN, world.reps[0]), planner.equivalent(MARGIN, world.reps[0])];
    [0, 1].map(|goal| {
        let tasks = designs[goal].tasks.expect("the margin can be met");
        let study = Study { world: World { tasks, ..world }, mode: MODES[0], rivals: 1, trials };
        let shares = study.means(&options, |family| {
            [
                family[0].gates[0].decision == Decision::Shown,
                family[0].verdict == Verdict::Equivalent,
            ]
            .map(f64::from)
        });
        (tasks, shares[goal])
    })
}
