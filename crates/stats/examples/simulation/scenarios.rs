//! The worlds that the tables cover.

use crate::world::{Model, World};

pub type Scenario = (&'static str, World);

const UNEVEN: &[usize] = &[2, 5, 23];

pub const fn split(wins: f64, losses: f64, slip: f64) -> Model {
    Model::Split { wins, losses, slip }
}

const fn noisy(accuracy: f64, tasks: usize, reps: usize) -> World {
    World::new(Model::NoisyAndSteady(accuracy), tasks, reps)
}

/// Shifts that put sampled models 5, 7 and 10 points apart.
pub const FIVE_POINTS: Model = Model::Sampled { shift: 0.4497 };
pub const SEVEN_POINTS: Model = Model::Sampled { shift: 0.6299 };
pub const TEN_POINTS: Model = Model::Sampled { shift: 0.9011 };

/// The sides are equally accurate.
pub const EQUAL: &[Scenario] = &[
    ("alike, 300 × 3", World::new(Model::Alike, 300, 3)),
    ("sampled, 100 × 3", World::new(Model::Sampled { shift: 0.0 }, 100, 3)),
    ("30% disagree, 300 × 1", World::new(split(0.15, 0.15, 0.0), 300, 1)),
    ("alike, 2 against 6 repetitions", World { reps: [2, 6], ..World::new(Model::Alike, 300, 2) }),
    ("noisy and steady at 90%, 300 × 3", noisy(0.9, 300, 3)),
    ("noisy and steady at 90%, 300 × 2", noisy(0.9, 300, 2)),
    ("noisy and steady at 70%, 500 × 6", noisy(0.7, 500, 6)),
    ("noisy and steady at 95%, 30 × 10", noisy(0.95, 30, 10)),
    ("partial credit, 100 × 3", World::new(Model::PartialCredit { lead: 0.0 }, 100, 3)),
    (
        "30 uneven clusters, 300 × 3",
        World::new(split(0.15, 0.15, 0.03), 300, 3).clustered(UNEVEN, 0.8),
    ),
    ("noisy and steady at 90%, 60 clusters, 300 × 3", noisy(0.9, 300, 3).clustered(&[5], 0.8)),
    (
        "half of A's failures go missing, 300 × 3",
        World { lost_failures: 0.5, ..World::new(Model::Alike, 300, 3) },
    ),
    // One side loses rarely and heavily, in a way that repetitions do not show.
    ("partial credit, one side collapses on 5%, 30 × 1", World::new(Model::RareCollapse, 30, 1)),
    ("partial credit, one side collapses on 5%, 300 × 1", World::new(Model::RareCollapse, 300, 1)),
    (
        "95%, one side fails only whole clusters, 20 clusters, 100 × 1",
        noisy(0.95, 100, 1).clustered(&[5], 1.0),
    ),
    (
        "95%, one side fails only whole clusters, 20 clusters, 100 × 2",
        noisy(0.95, 100, 2).clustered(&[5], 1.0),
    ),
    (
        "95%, one side fails only whole clusters, 20 clusters, 100 × 3",
        noisy(0.95, 100, 3).clustered(&[5], 1.0),
    ),
];

/// A is better.
pub const UNEQUAL: &[Scenario] = &[
    ("10 points, sampled, 100 × 1", World::new(TEN_POINTS, 100, 1)),
    ("10 points, sampled, 100 × 2", World::new(TEN_POINTS, 100, 2)),
    ("10 points, sampled, 100 × 3", World::new(TEN_POINTS, 100, 3)),
    ("10 points, sampled, 100 × 5", World::new(TEN_POINTS, 100, 5)),
    ("10 points, sampled, 100 × 10", World::new(TEN_POINTS, 100, 10)),
    ("7 points, sampled, 200 × 3", World::new(SEVEN_POINTS, 200, 3)),
    ("5 points, sampled, 300 × 3", World::new(FIVE_POINTS, 300, 3)),
    ("10 points, losses only, 20 × 1", World::new(split(0.1, 0.0, 0.0), 20, 1)),
    ("3 points, losses only, 150 × 3", World::new(split(0.03, 0.0, 0.0), 150, 3)),
    ("5 points, 15% disagree, 500 × 1", World::new(split(0.1, 0.05, 0.0), 500, 1)),
    ("9 points, 5% slips, 300 × 3", World::new(split(0.13, 0.03, 0.05), 300, 3)),
    ("30 points, 2% slips, 500 × 3", World::new(split(0.36, 0.05, 0.02), 500, 3)),
    ("5 points, partial credit, 200 × 3", World::new(Model::PartialCredit { lead: 0.05 }, 200, 3)),
    (
        "19 points, 30 uneven clusters, 300 × 3",
        World::new(split(0.25, 0.05, 0.03), 300, 3).clustered(UNEVEN, 0.8),
    ),
    (
        "10 points, 10 clusters that move as one, 100 × 1",
        World::new(split(0.1, 0.0, 0.0), 100, 1).clustered(&[10], 1.0),
    ),
];

/// Three configs are compared with the first, and all are equally accurate.
pub const SEVERAL: &[Scenario] = &[
    ("four configs, 30% disagree, 300 × 1", World::new(split(0.15, 0.15, 0.0), 300, 1)),
    ("one noisy and three steady at 90%, 300 × 3", noisy(0.9, 300, 3)),
];

/// Three configs are compared with the first, which is better than each by the same amount.
pub const SEVERAL_UNEQUAL: &[Scenario] =
    &[("5 points, four configs, 500 × 1", World::new(split(0.1, 0.05, 0.0), 500, 1))];

/// Four configs to rank. Where they are equally accurate, each counts as the best.
pub const RANKED: &[Scenario] = &[
    SEVERAL[0],
    SEVERAL[1],
    SEVERAL_UNEQUAL[0],
    ("sampled, 100 × 3", World::new(Model::Sampled { shift: 0.0 }, 100, 3)),
    (
        "30 uneven clusters, 300 × 3",
        World::new(split(0.15, 0.15, 0.03), 300, 3).clustered(UNEVEN, 0.8),
    ),
    (
        "half of A's failures go missing, 100 × 3",
        World { lost_failures: 0.5, ..World::new(Model::Alike, 100, 3) },
    ),
    ("partial credit, one side collapses on 5%, 30 × 1", World::new(Model::RareCollapse, 30, 1)),
    ("30 points, 2% slips, 200 × 3", World::new(split(0.36, 0.05, 0.02), 200, 3)),
];
