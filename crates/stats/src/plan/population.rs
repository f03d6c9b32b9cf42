//! The mix of tasks that a planned run would draw from.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::kind::{Behaviour, Kind, Outcome, Passing};
use crate::error::{Error, fraction};
use crate::numeric::{TOLERANCE, mean};
use crate::options::{Options, Rule};
use crate::sample::Sample;
use crate::scores::Scores;
use crate::task::Replies;

/// Outcomes are pooled on a grid of this many steps per unit of score. It holds every mean of up to 10 repetitions.
const GRID: f64 = 2520.0;

/// What is expected of two pass/fail configs, where there is no pilot.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Assumptions {
    /// The share of tasks that a config passes. It only supplies a default for `disagreement`.
    pub accuracy: f64,
    /// The share of tasks on which the two configs differ in one repetition, noise included. It is raised if the
    /// difference planned for needs more. The default is half of what unrelated configs of this accuracy would show.
    pub disagreement: Option<f64>,
    /// The share of tasks on which a config differs from itself in two repetitions: its noise floor over the tasks.
    pub noise: f64,
}

impl Default for Assumptions {
    fn default() -> Assumptions {
        Assumptions { accuracy: 0.8, disagreement: None, noise: 0.03 }
    }
}

#[derive(Debug, Clone)]
pub(super) struct Population {
    kinds: Vec<Kind>,
    /// The kind that is added when the others cannot make up a difference.
    outright_win: Kind,
    /// The mean difference, with its sign.
    gap: f64,
    /// The most repetitions that the model can speak for.
    pub most_reps: usize,
    /// How many clustered tasks are worth one independent task.
    pub design_effect: f64,
    pub cluster_size: f64,
}

impl Population {
    /// Each side has a usual result on each task, and slips from it equally often everywhere.
    pub fn from_assumptions(assumptions: &Assumptions) -> Result<Population, Error> {
        let (accuracy, noise) =
            (fraction("accuracy", assumptions.accuracy)?, fraction("noise", assumptions.noise)?);
        let usual = (accuracy * (1.0 - accuracy)).max(noise);
        let disagreement = fraction("disagreement", assumptions.disagreement.unwrap_or(usual))?;
        if noise >= 0.5 {
            return Err(Error::Unplannable(format!(
                "noise is {noise}, but at 0.5 every reply is a coin toss"
            )));
        }
        if !(noise..=1.0 - noise).contains(&disagreement) {
            let range =
                format!("with noise of {noise} it lies between {noise} and {}", 1.0 - noise);
            return Err(Error::Unplannable(format!("disagreement is {disagreement}, but {range}")));
        }
        let reliable = 0.5 + (1.0 - 2.0 * noise).sqrt() / 2.0;
        let apart = (disagreement - noise) / (1.0 - 2.0 * noise);
        let (high, low) = (reliable, 1.0 - reliable);
        let kinds = vec![
            usual_kind(1.0 - apart, high, high),
            usual_kind(apart / 2.0, high, low),
            usual_kind(apart / 2.0, low, high),
        ];
        let outright_win = usual_kind(1.0, high, low);
        Ok(Population {
            kinds,
            outright_win,
            gap: 0.0,
            most_reps: usize::MAX,
            design_effect: 1.0,
            cluster_size: 1.0,
        })
    }

    pub fn from_pilot(a: &Scores, b: &Scores, options: &Options) -> Result<Population, Error> {
        let sample = Sample::read(a, b, options, 1)?;
        // Frugal mode picks later repetitions by their results, so only the first is a fair sample.
        let tries = if options.frugal { 1 } else { sample.reps };
        let row = |scores: &Scores, task: usize| {
            scores.task(task).take(tries).collect::<Option<Vec<f64>>>()
        };
        let rows: Vec<[Vec<f64>; 2]> =
            (0..a.tasks()).filter_map(|task| Some([row(a, task)?, row(b, task)?])).collect();
        let pass_fail = rows.iter().flatten().flatten().all(|&score| score == 0.0 || score == 1.0);
        let gap = mean(
            rows.iter()
                .map(|[a, b]| (a.iter().sum::<f64>() - b.iter().sum::<f64>()) / tries as f64),
        );
        Ok(Population {
            gap: gap.ok_or_else(|| {
                Error::Unplannable("no task has all its replies on both sides".to_owned())
            })?,
            kinds: if pass_fail {
                pass_fail_kinds(&rows, tries)
            } else {
                partial_credit_kinds(rows, tries)
            },
            outright_win: usual_kind(1.0, 1.0, 0.0),
            // One repetition shows no noise, and partial credit has no model for scores not seen.
            most_reps: if pass_fail && tries > 1 { usize::MAX } else { tries },
            design_effect: design_effect(&sample),
            cluster_size: sample.tasks_read().count() as f64 / sample.units.len() as f64,
        })
    }

    pub fn difference(&self) -> f64 {
        self.gap.abs()
    }

    pub fn check_difference(&self, difference: f64) -> Result<(), Error> {
        if fraction("the difference", difference)? == 0.0 {
            Err(Error::Unplannable(
                "no run can detect a difference of 0; give a margin to show equivalence".to_owned(),
            ))
        } else if difference > self.outright_win.gap {
            Err(Error::Unplannable(format!("configs this noisy cannot differ by {difference}")))
        } else {
            Ok(())
        }
    }

    /// The outcomes of one task, for the side that leads by `difference`, by ascending size of gap.
    ///
    /// The lead is set by swapping the sides on some tasks, which keeps the disagreement as it is. Only when every
    /// settled loss has become a win are outright wins added.
    pub fn outcomes(&self, rule: Rule, reps: usize, difference: f64) -> Vec<Outcome> {
        let (leader, lead) = (self.gap.signum(), self.gap.abs());
        let lost = |kind: &Kind| kind.settled && leader * kind.gap < 0.0;
        let room: f64 = self
            .kinds
            .iter()
            .filter(|kind| lost(kind))
            .map(|kind| 2.0 * kind.share * kind.gap.abs())
            .sum();
        let part = |needed: f64, of: f64| {
            if needed > TOLERANCE { (needed / of.max(0.0)).min(1.0) } else { 0.0 }
        };
        let (shrink, grow) = (part(lead - difference, 2.0 * lead), part(difference - lead, room));
        let added = part(difference - lead - room, self.outright_win.gap - lead - room);

        let mut pool = Pool::default();
        for kind in &self.kinds {
            let swapped = if lost(kind) { shrink + grow } else { shrink };
            let share = kind.share * (1.0 - added);
            kind.outcomes(rule, reps, |outcome| {
                pool.add(outcome, leader, share * (1.0 - swapped));
                pool.add(outcome, -leader, share * swapped);
            });
        }
        self.outright_win.outcomes(rule, reps, |outcome| pool.add(outcome, 1.0, added));
        pool.outcomes()
    }
}

/// Chances by size of gap, sign of gap and vote.
#[derive(Default)]
struct Pool(BTreeMap<(u16, i8, i8), f64>);

impl Pool {
    fn add(&mut self, outcome: Outcome, direction: f64, share: f64) {
        if outcome.chance * share > 0.0 {
            let (steps, vote) =
                ((direction * outcome.gap * GRID).round() as i16, (direction * outcome.vote) as i8);
            *self.0.entry((steps.unsigned_abs(), steps.signum() as i8, vote)).or_default() +=
                outcome.chance * share;
        }
    }

    fn outcomes(self) -> Vec<Outcome> {
        let outcome = |((steps, sign, vote), chance): ((u16, i8, i8), f64)| Outcome {
            chance,
            vote: f64::from(vote),
            gap: f64::from(sign) * f64::from(steps) / GRID,
        };
        self.0.into_iter().map(outcome).collect()
    }
}

fn usual_kind(share: f64, a: f64, b: f64) -> Kind {
    Kind {
        share,
        behaviour: Behaviour::PassFail([a, b].map(Passing::Chance)),
        gap: a - b,
        settled: true,
    }
}

fn pass_fail_kinds(rows: &[[Vec<f64>; 2]], tries: usize) -> Vec<Kind> {
    let mut tasks: BTreeMap<[usize; 2], f64> = BTreeMap::new();
    for row in rows {
        *tasks
            .entry(row.each_ref().map(|scores| scores.iter().sum::<f64>() as usize))
            .or_default() += 1.0;
    }
    let with = |side: usize, passes: usize| {
        tasks.iter().filter(|task| task.0[side] == passes).map(|task| task.1).sum::<f64>()
    };
    // About as many flaky tasks were unanimous by luck as fell one short of it.
    let passing = |side: usize, passes: usize| {
        let steady_beside = |near: usize| (1.0 - with(side, near) / with(side, passes)).max(0.0);
        let steady = match passes {
            0 => steady_beside(1),
            _ if passes == tries => steady_beside(tries - 1),
            _ => 0.0,
        };
        Passing::Seen { passes, tries, steady }
    };
    let kind = |(&[a, b], count): (&[usize; 2], &f64)| Kind {
        share: count / rows.len() as f64,
        behaviour: Behaviour::PassFail([passing(0, a), passing(1, b)]),
        gap: (a as f64 - b as f64) / tries as f64,
        settled: a % tries == 0 && b % tries == 0,
    };
    tasks.iter().map(kind).collect()
}

fn partial_credit_kinds(rows: Vec<[Vec<f64>; 2]>, tries: usize) -> Vec<Kind> {
    let share = 1.0 / rows.len() as f64;
    let kind = |row: [Vec<f64>; 2]| {
        let [a, b]: [Replies; 2] =
            row.each_ref().map(|scores| scores.iter().copied().map(Some).collect());
        // Partial scores seldom repeat exactly, so every gap is taken as the task's own.
        Kind {
            share,
            gap: (a.sum - b.sum) / tries as f64,
            settled: true,
            behaviour: Behaviour::PartialCredit(row),
        }
    };
    rows.into_iter().map(kind).collect()
}

/// The variance of the difference with clusters, over its variance without. At least 1.
fn design_effect(sample: &Sample) -> f64 {
    let gaps = || sample.tasks_read().filter_map(|task| task.seen_gap());
    let centre = mean(gaps()).unwrap_or(0.0);
    let by_task: f64 = gaps().map(|gap| (gap - centre).powi(2)).sum();
    let by_unit: f64 =
        sample.seen_gaps().iter().map(|total| (total.sum - centre * total.size).powi(2)).sum();
    if by_task > TOLERANCE { (by_unit / by_task).max(1.0) } else { 1.0 }
}
