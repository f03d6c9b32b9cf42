//! How many tasks and repetitions would settle a question.

mod kind;
mod population;
mod power;
mod prior;

use serde::Serialize;

use crate::ALPHA;
use crate::error::Error;
use crate::numeric::{bisect, normal_quantile};
use crate::options::Options;
use crate::rule::Rule;
use crate::scores::Scores;
use kind::Outcome;
pub use population::Assumptions;
use population::Population;

/// The chance of a decision that a plan aims for.
pub const POWER: f64 = 0.8;
/// A plan that needs more tasks than this reports none.
pub const MAX_PLANNED_TASKS: usize = 10_000_000;
/// A plan is made for at most this many repetitions.
pub const MAX_PLANNED_REPS: usize = 100;
/// The difference planned for when none is given and a pilot shows less than `LEAST_OBSERVED`.
const DEFAULT_DIFFERENCE: f64 = 0.05;
const LEAST_OBSERVED: f64 = 0.01;
/// Fewer units than this cannot reach significance.
const LEAST_UNITS: f64 = 6.0;
/// A smaller relative change in the tasks needed is within the plan's own error.
const NOTABLE_CHANGE: f64 = 1.05;

/// A size of run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Design {
    /// Repetitions of each task, on each side.
    pub reps: usize,
    /// Tasks in all. `None` if [`MAX_PLANNED_TASKS`] would not do.
    pub tasks: Option<usize>,
    /// Replies on both sides together.
    pub replies: Option<usize>,
}

/// What doubling the repetitions does to the number of tasks needed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum MoreReps {
    /// Fewer tasks would do.
    Help,
    /// About as many tasks are needed.
    ChangeLittle,
    /// More tasks are needed, because the rule discards more.
    Hurt,
}

/// What it takes to detect a difference under one rule.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Plan {
    /// The rule planned for.
    pub rule: Rule,
    /// The size of the difference in mean score.
    pub difference: f64,
    /// The chance that a run of the planned size names the better side.
    pub power: f64,
    /// At the repetitions asked for, or at the most that the pilot can speak for.
    pub needed: Design,
    /// The entry of `designs` with the fewest replies.
    pub cheapest: Design,
    /// `None` if the pilot cannot tell, as with one repetition.
    pub more_reps: Option<MoreReps>,
    /// The same question at several numbers of repetitions, ascending.
    pub designs: Vec<Design>,
}

/// A model of two configs, from which runs are sized.
#[derive(Debug, Clone)]
pub struct Planner {
    population: Population,
    alpha: f64,
}

impl Planner {
    /// Learns from two configs' scores, with the clusters and the frugal mode of `options`. Pass one config twice to
    /// learn from its noise alone. Tasks with missing replies are left out.
    pub fn from_pilot(a: &Scores, b: &Scores, options: &Options) -> Result<Planner, Error> {
        Ok(Planner { population: Population::from_pilot(a, b, options)?, alpha: ALPHA })
    }

    /// Starts from stated assumptions.
    pub fn from_assumptions(assumptions: &Assumptions) -> Result<Planner, Error> {
        Ok(Planner { population: Population::from_assumptions(assumptions)?, alpha: ALPHA })
    }

    /// Plans for the strictest step of Holm's correction, when this many configs are compared with the first.
    pub fn among(self, comparisons: usize) -> Planner {
        Planner { alpha: ALPHA / comparisons.max(1) as f64, ..self }
    }

    /// Sizes a run. Without a `difference` it plans for the pilot's own, or for 0.05 if that is below 0.01.
    pub fn plan(&self, rule: Rule, reps: usize, difference: Option<f64>) -> Result<Plan, Error> {
        let observed =
            Some(self.population.difference()).filter(|&observed| observed >= LEAST_OBSERVED);
        let difference = difference.or(observed).unwrap_or(DEFAULT_DIFFERENCE).abs();
        self.population.check_difference(difference)?;
        let reps = self.supported(reps);
        let design = |reps: usize| {
            let outcomes = self.population.outcomes(rule, reps, difference);
            least_design(reps, |tasks| self.chance(&outcomes, rule, tasks) >= POWER)
        };
        let mut choices = [1, 2, 3, 5, reps, 2 * reps].map(|reps| self.supported(reps)).to_vec();
        choices.sort_unstable();
        choices.dedup();
        let designs: Vec<Design> = choices.into_iter().map(design).collect();
        let at = |reps: usize| designs.iter().copied().find(|design| design.reps == reps);
        let needed = at(reps).ok_or(Error::Empty)?;
        // Where the pilot cannot speak for more repetitions, the step up to its own number shows the trend.
        let step = at(2 * reps)
            .map(|more| (needed, more))
            .or(at(1).filter(|_| reps > 1).map(|one| (one, needed)));
        let cheapest =
            designs.iter().copied().min_by_key(|design| design.replies.unwrap_or(usize::MAX));
        let more_reps = step.map(|(fewer, more)| effect(fewer, more));
        Ok(Plan {
            rule,
            difference,
            power: POWER,
            needed,
            cheapest: cheapest.unwrap_or(needed),
            more_reps,
            designs,
        })
    }

    /// The chance that a run of this size names the better side, when the true difference is `difference`.
    pub fn power(
        &self,
        rule: Rule,
        tasks: usize,
        reps: usize,
        difference: f64,
    ) -> Result<f64, Error> {
        self.population.check_difference(difference.abs())?;
        let reps = self.supported(reps);
        Ok(self.chance(&self.population.outcomes(rule, reps, difference.abs()), rule, tasks))
    }

    /// Sizes a run that shows one side not worse within `margin`, when the two are in truth equal.
    pub fn not_worse(&self, margin: f64, reps: usize) -> Design {
        self.within(margin, reps, normal_quantile(POWER))
    }

    /// Sizes a run whose interval lies inside `margin`, when the two sides are in truth equal.
    pub fn equivalent(&self, margin: f64, reps: usize) -> Design {
        self.within(margin, reps, normal_quantile(POWER.midpoint(1.0)))
    }

    fn within(&self, margin: f64, reps: usize, z_power: f64) -> Design {
        let reps = self.supported(reps);
        let outcomes = self.population.outcomes(Rule::Permutation, reps, 0.0);
        let count = |tasks| tasks as f64 / self.population.design_effects(Rule::Strict)[1];
        least_design(reps, |tasks| {
            power::reach(&outcomes, count(tasks), self.alpha, z_power) < margin
        })
    }

    fn chance(&self, outcomes: &[Outcome], rule: Rule, tasks: usize) -> f64 {
        if (tasks as f64) < LEAST_UNITS * self.population.cluster_size {
            return 0.0;
        }
        power::of_winner(
            outcomes,
            rule,
            tasks as f64,
            self.population.design_effects(rule),
            self.alpha,
        )
    }

    fn supported(&self, reps: usize) -> usize {
        reps.clamp(1, self.population.most_reps.min(MAX_PLANNED_REPS))
    }
}

fn least_design(reps: usize, enough: impl Fn(usize) -> bool) -> Design {
    let least =
        || bisect(MAX_PLANNED_TASKS as f64, 1.0, 26, |tasks| enough(tasks as usize)) as usize;
    let tasks = enough(MAX_PLANNED_TASKS).then(least);
    Design { reps, tasks, replies: tasks.map(|tasks| 2 * reps * tasks) }
}

fn effect(fewer: Design, more: Design) -> MoreReps {
    let [before, after] =
        [fewer, more].map(|design| design.tasks.map_or(f64::INFINITY, |tasks| tasks as f64));
    if after > before * NOTABLE_CHANGE {
        MoreReps::Hurt
    } else if before > after * NOTABLE_CHANGE {
        MoreReps::Help
    } else {
        MoreReps::ChangeLittle
    }
}
