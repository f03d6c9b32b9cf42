//! Stored runs over time, graded by the suite as it is today.

mod grades;

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};

use pi_eval_core::text::quoted;
use pi_eval_report::{HistoryReport, NewFailure, PastRun, Step, SuiteSummary};
use pi_eval_runner::{Run, Store};
use pi_eval_suite::Suite;
use rayon::prelude::*;

use self::grades::{Grades, labels_of};
use crate::Error;
use crate::pipeline::clusters;
use crate::pipeline::mark::Mark;
use crate::pipeline::session::{describe, prove};

/// The runs in the store that answered this suite, or those of one config. It calls no model.
pub fn history(suite: &Suite, store: &Store, config: Option<&str>) -> Result<HistoryReport, Error> {
    let (runs, damaged) = store.survey()?;
    let runs = match config {
        Some(name) => named(runs, name.trim_start_matches('@'))?,
        None => runs,
    };
    let (unproven, stored) = (prove(suite)?, runs.len());
    let keep = |sheet, coverage| Grades::new(&sheet, suite.tasks.len(), coverage);
    let grades =
        Run::read_all(&runs, &suite.tasks, &|task, reply| Mark::of(suite, task, reply), &keep)?;
    let damaged = damaged
        .into_iter()
        .map(|run| format!("{} is damaged, and left out: {}", run.id, run.fault));
    let damage = damaged.chain(grades.iter().filter_map(|it| it.coverage.damage.clone())).collect();

    let (runs, grades): (Vec<_>, Vec<_>) =
        runs.into_iter().zip(grades).filter(|(_, it)| it.reps > 0).unzip();
    let previous = previous(&Vec::from_iter(runs.iter().map(|run| config.unwrap_or(run.name()))));
    let past = Past { suite, clusters: clusters::of_store(suite), runs, grades, previous };
    let latest = past.runs.len().checked_sub(1);
    let first = latest.and_then(|latest| past.line_to(latest).skip(2).last());
    Ok(HistoryReport {
        suite: SuiteSummary { unproven, ..describe(suite) },
        runs: (0..past.runs.len())
            .into_par_iter()
            .map(|run| past.describe(run))
            .collect::<Result<_, _>>()?,
        since_first: latest
            .zip(first)
            .map(|(latest, first)| past.step(latest, first))
            .transpose()?,
        started_to_fail: past.new_failures(),
        left_out: stored - past.runs.len(),
        damage,
    })
}

fn named(runs: Vec<Run>, name: &str) -> Result<Vec<Run>, Error> {
    let (own, others): (Vec<_>, Vec<_>) =
        runs.into_iter().partition(|run| run.has_had_the_name(name));
    if own.is_empty() && !others.is_empty() {
        let known = quoted(BTreeSet::from_iter(others.iter().map(Run::name)));
        return Err(Error::usage(
            format!("the store has no run of `{name}`"),
            format!("name one of {known}"),
        ));
    }
    Ok(own)
}

/// The run that each is set against: the one before it with its name, or, if it is the only one with
/// that name, the one just before it.
fn previous(names: &[&str]) -> Vec<Option<usize>> {
    let mut counts = HashMap::<_, usize>::new();
    names.iter().for_each(|name| *counts.entry(name).or_default() += 1);
    let mut last = HashMap::new();
    let before = |(run, name): (usize, _)| {
        last.insert(name, run).or(run.checked_sub(1).filter(|_| counts[name] == 1))
    };
    names.iter().enumerate().map(before).collect()
}

struct Past<'a> {
    suite: &'a Suite,
    clusters: Option<Vec<u32>>,
    runs: Vec<Run>,
    grades: Vec<Grades>,
    previous: Vec<Option<usize>>,
}

impl Past<'_> {
    /// A run, and those that lead to it, newest first.
    fn line_to(&self, run: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(run), |run| self.previous[*run])
    }

    fn describe(&self, index: usize) -> Result<PastRun, Error> {
        let (run, grades, previous) =
            (&self.runs[index], &self.grades[index], self.previous[index]);
        let asked = grades.asked();
        let (passes, other_prompts) = (grades.passes(&asked)?, grades.coverage.other_prompts);
        let (differences, cause) =
            previous.map(|it| run.changes_since(&self.runs[it])).unwrap_or_default();
        let mut changed =
            Vec::from_iter(differences.iter().map(|it| it.setting.clone()).chain(cause));
        let has_other_tasks =
            |it: &Grades| it.asked() != asked || it.coverage.other_prompts != other_prompts;
        changed.extend(
            previous.filter(|it| has_other_tasks(&self.grades[*it])).map(|_| "suite".to_owned()),
        );
        Ok(PastRun {
            id: run.id(),
            name: run.name().to_owned(),
            date: run.started(),
            tasks: asked.len(),
            other_prompts,
            suite_changed: asked.len() < self.suite.tasks.len() || other_prompts > 0,
            reps: grades.reps,
            missing: passes.missing(),
            pass_rate: passes.mean(),
            interval: passes.interval(labels_of(&asked, self.clusters.as_deref()).as_deref()),
            mean_score: grades.scores(&asked)?.mean(),
            cost_usd: grades.cost_usd,
            cost_per_reply_usd: grades.cost_per_reply_usd,
            changed,
            differences,
            since_previous: previous.map(|earlier| self.step(index, earlier)).transpose()?,
        })
    }

    fn step(&self, run: usize, from: usize) -> Result<Step, Error> {
        let comparison = self.grades[run].against(&self.grades[from], self.clusters.as_deref())?;
        let c = comparison.as_ref();
        Ok(Step {
            from,
            against: self.runs[from].id(),
            tasks: c.map_or(0, |c| c.tasks),
            verdict: c.map(|c| c.verdict),
            reason: c.and_then(|c| c.reason),
            means: c.and_then(|c| c.means),
            difference: c.and_then(|c| c.difference),
            interval: c.and_then(|c| c.interval),
        })
    }

    /// For each run that no later one follows.
    fn new_failures(&self) -> Vec<NewFailure> {
        let followed = HashSet::<_>::from_iter(self.previous.iter().flatten());
        let ends = (0..self.runs.len()).filter(|run| !followed.contains(run));
        let tasks = ends.flat_map(|run| (0..self.suite.tasks.len()).map(move |task| (run, task)));
        let mut failures =
            Vec::from_iter(tasks.filter_map(|(run, task)| self.new_failure(run, task)));
        failures.sort_by_key(|failure| Reverse(failure.date));
        failures
    }

    fn new_failure(&self, latest: usize, task: usize) -> Option<NewFailure> {
        let replies = |run: usize| self.grades[run].tasks[task].as_ref();
        let fails = |[passed, graded]: [usize; 2]| 2 * passed < graded;
        let now = replies(latest).filter(|now| fails(now.tally()))?;
        let mut since = latest;
        for (run, tally) in
            self.line_to(latest).filter_map(|run| Some((run, replies(run)?.tally())))
        {
            if fails(tally) {
                since = run;
            } else if 2 * tally[0] > tally[1] {
                return Some(NewFailure {
                    id: self.suite.tasks[task].id.clone(),
                    name: self.runs[latest].name().to_owned(),
                    since: self.runs[since].id(),
                    date: self.runs[since].started(),
                    before: tally,
                    now: now.tally(),
                    detail: now.failure.as_deref().unwrap_or_default().to_owned(),
                });
            }
        }
        None
    }
}
