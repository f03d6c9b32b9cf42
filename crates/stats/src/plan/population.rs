//! The mix of tasks that a planned run would draw from.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::kind::{Behaviour, Kind, Outcome, Passing};
use super::prior::pass_fail_kinds;
use crate::error::{Error, fraction};
use crate::numeric::{TOLERANCE, mean};
use crate::options::Options;
use crate::replies::Replies;
use crate::rule::Rule;
use crate::sample::{Sample, Stop};
use crate::scores::Scores;
use crate::task::Task;
use crate::unit::Total;

/// Outcomes are pooled on a grid of this many steps per unit of score. It holds every mean of up to 10 repetitions.
const GRID: f64 = 2520.0;
/// Measured noise is capped here, just short of a coin toss.
const MOST_NOISE: f64 = 0.45;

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
    /// By rule: how many clustered tasks are worth one independent task, to its votes and to the gaps.
    design_effects: [[f64; 2]; Rule::ALL.len()],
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
            design_effects: [[1.0; 2]; Rule::ALL.len()],
            cluster_size: 1.0,
        })
    }

    pub fn from_pilot(a: &Scores, b: &Scores, options: &Options) -> Result<Population, Error> {
        let sample = Sample::read(a, b, options, Stop::WhenDecisive { comparisons: 1 })?;
        let mut effects = [[1.0; 2]; Rule::ALL.len()];
        for rule in Rule::ALL.into_iter().filter(|_| options.clusters.is_some()) {
            let frugal = options.frugal && matches!(rule, Rule::Combined | Rule::Strict);
            let options = Options { rule, frugal, ..options.clone() };
            effects[rule as usize] = design_effects(&Sample::read(
                a,
                b,
                &options,
                Stop::WhenDecisive { comparisons: 1 },
            )?);
        }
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
        let copies = pass_fail && tries > 1 && rows.iter().all(|[a, b]| a == b);
        let own_noise = copies
            .then(|| a.noise_floor())
            .flatten()
            .map(|floor| (floor / a.tasks() as f64).min(MOST_NOISE));
        let pilot = Population {
            gap: gap.ok_or_else(|| {
                Error::Unplannable("no task has all its replies on both sides".to_owned())
            })?,
            kinds: if pass_fail {
                pass_fail_kinds(&pass_counts(&rows), tries)
            } else {
                partial_credit_kinds(rows, tries)
            },
            outright_win: usual_kind(1.0, 1.0, 0.0),
            // One repetition shows no noise, and partial credit has no model for scores not seen.
            most_reps: if pass_fail && tries > 1 { usize::MAX } else { tries },
            design_effects: effects,
            cluster_size: sample.tasks_read().count() as f64 / sample.units.len() as f64,
        };
        let Some(noise) = own_noise else { return Ok(pilot) };
        // A fresh run of the same config would not repeat its slips, so only their rate carries over.
        let alike = Population::from_assumptions(&Assumptions {
            disagreement: Some(noise),
            noise,
            ..Assumptions::default()
        })?;
        Ok(Population { kinds: alike.kinds, outright_win: alike.outright_win, ..pilot })
    }

    pub fn design_effects(&self, rule: Rule) -> [f64; 2] {
        self.design_effects[rule as usize]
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

        let mut pool = Pool::new();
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

/// Chances by gap, in steps of the grid from -1, and by vote from -1.
struct Pool(Vec<[f64; 3]>);

impl Pool {
    fn new() -> Pool {
        Pool(vec![[0.0; 3]; 2 * GRID as usize + 1])
    }

    fn add(&mut self, outcome: Outcome, direction: f64, share: f64) {
        let (step, vote) =
            ((1.0 + direction * outcome.gap) * GRID + 0.5, 1.0 + direction * outcome.vote);
        self.0[step as usize][vote as usize] += outcome.chance * share;
    }

    fn outcomes(self) -> Vec<Outcome> {
        let mut outcomes = Vec::new();
        for (step, chances) in self.0.into_iter().enumerate() {
            let possible = chances.into_iter().zip([-1.0, 0.0, 1.0]).filter(|pair| pair.0 > 0.0);
            outcomes.extend(possible.map(|(chance, vote)| Outcome {
                chance,
                vote,
                gap: step as f64 / GRID - 1.0,
            }));
        }
        outcomes.sort_by(|a, b| a.gap.abs().total_cmp(&b.gap.abs()));
        outcomes
    }
}

fn usual_kind(share: f64, a: f64, b: f64) -> Kind {
    Kind {
        share,
        behaviour: Behaviour::PassFail([a, b].map(|chance| Passing {
            passes: 0,
            tries: 0,
            chance,
        })),
        gap: a - b,
        settled: true,
    }
}

/// The share of tasks with each pair of pass counts.
fn pass_counts(rows: &[[Vec<f64>; 2]]) -> BTreeMap<[usize; 2], f64> {
    let mut shares = BTreeMap::new();
    for row in rows {
        let passes = row.each_ref().map(|scores| scores.iter().sum::<f64>() as usize);
        *shares.entry(passes).or_default() += 1.0 / rows.len() as f64;
    }
    shares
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

/// For the rule's votes and for the gaps: the variance of the mean with clusters, over that without. At least 1.
fn design_effects(sample: &Sample) -> [f64; 2] {
    let tasks = || sample.tasks_read();
    [
        design_effect(
            tasks().map(|task| task.standing.vote()).collect(),
            &sample.totals(|unit| unit.seen_vote),
        ),
        design_effect(tasks().filter_map(Task::seen_gap).collect(), &sample.seen_gaps()),
    ]
}

fn design_effect(values: Vec<f64>, units: &[Total]) -> f64 {
    let centre = mean(values.iter().copied()).unwrap_or(0.0);
    let by_task: f64 = values.iter().map(|value| (value - centre).powi(2)).sum();
    let by_unit: f64 = units.iter().map(|total| (total.sum - centre * total.size).powi(2)).sum();
    if by_task > TOLERANCE { (by_unit / by_task).max(1.0) } else { 1.0 }
}
