//! Judges the predictions, unless replies that are missing could change what they come to.

use pi_eval_grader::Grade;
use pi_eval_report::{CompareReport, Pair, Report, Status};
use pi_eval_stats::{Options, Scores};
use serde::{Deserialize, Serialize};

use super::digest;
use super::prediction::{self, Figures, Judged, SCORED, SCORED_BY_SIDE};
use super::study::Study;
use crate::Error;
use crate::pipeline::compare::stats_options;
use crate::pipeline::mark::grade_at;
use crate::pipeline::session::Session;
use crate::pipeline::summary::pass_or_fail;

/// The steps from "every missing reply favours B" to "every one favours A".
const STEPS: usize = 16;
/// The reasons for a missing grade that no later attempt can change.
const SETTLED_GAPS: [&str; 3] = ["truncated", "empty", "filtered"];

/// What the predictions came to, and all that this rests on.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Finding {
    pub predictions: Vec<Judged>,
    pub figures: Figures,
    /// For each side, a character for each repetition of each task: `1` passed, `0` failed, `-` no grade.
    pub grades: [String; 2],
    /// The digest of what the analysis script printed.
    pub analysis: Option<String>,
}

/// What the predictions come to. `session` holds the replies that `comparison` was made from.
pub(super) fn find(
    study: &Study,
    session: &Session,
    comparison: &CompareReport,
) -> Result<Finding, Error> {
    let pair = &comparison.pairs[0];
    let figures = prediction::figures(pair);
    let mut predictions =
        Vec::from_iter(study.plan.predictions().into_iter().map(|p| Judged::of(p, &figures)));
    if comparison.status() == Status::Incomplete
        || !stand(&predictions, &figures, pair, session, study)?
    {
        predictions = study.plan.predictions().into_iter().map(Judged::open).collect();
    }
    let mark = |grade: Option<&Grade>| grade.map_or('-', |g| if g.passed { '1' } else { '0' });
    let grades = [0, 1].map(|side| {
        cells(session, session.reps)
            .map(|(task, rep)| mark(grade_at(&session.sheets[side], task, rep)))
            .collect()
    });
    Ok(Finding { predictions, figures, grades, analysis: None })
}

impl Finding {
    pub fn is_judged(&self) -> bool {
        self.predictions.iter().all(|judged| judged.held.is_some())
    }
}

/// Whether each prediction comes out the same under every scoring of the missing replies that is tried.
fn stand(
    predictions: &[Judged],
    figures: &Figures,
    pair: &Pair,
    session: &Session,
    study: &Study,
) -> Result<bool, Error> {
    if pair.comparison.missing == 0 {
        return Ok(true);
    }
    let mut known = figures.clone();
    if pair.a.missing.keys().chain(pair.b.missing.keys()).any(|gap| !SETTLED_GAPS.contains(gap)) {
        // A reply that is yet to come may cost anything, so a prediction that reads a cost stays open.
        let unknown = prediction::described_names();
        known.retain(|name, _| !unknown.contains(name));
    }
    let options = stats_options(&study.suite, &study.criteria)?;
    for scoring in scorings(session) {
        known.extend(scored_figures(session, &options, &scoring)?);
        let stands = |judged: &Judged| {
            let outcome = judged.error.clone().map_or(Ok(judged.held == Some(true)), Err);
            prediction::holds(&judged.prediction.holds_if, &known) == outcome
        };
        if !predictions.iter().all(stands) {
            return Ok(false);
        }
    }
    Ok(true)
}

/// A way to score missing replies: each side's score before a task, and from that task on.
struct Scoring {
    turn: usize,
    before: [f64; 2],
    after: [f64; 2],
}

/// All right, all wrong, and the steps from B's best case to A's.
fn scorings(session: &Session) -> Vec<Scoring> {
    let lacks = |task: &usize| {
        let gap = |sheet| (0..session.reps).any(|rep| grade_at(sheet, *task, rep).is_none());
        session.sheets.iter().any(gap)
    };
    let gaps = Vec::from_iter((0..session.suite.tasks.len()).filter(lacks));
    let turns = gaps.iter().copied().step_by(gaps.len().div_ceil(STEPS).max(1)).chain([usize::MAX]);
    let steps = turns.map(|turn| Scoring { turn, before: [1.0, 0.0], after: [0.0, 1.0] });
    let alike = [0.0, 1.0].map(|score| Scoring { turn: 0, before: [score; 2], after: [score; 2] });
    steps.chain(alike).collect()
}

fn scored_figures(
    session: &Session,
    options: &Options,
    scoring: &Scoring,
) -> Result<Figures, Error> {
    let value = |side: usize, task, rep, of: fn(&Grade) -> f64| {
        let filled = if task < scoring.turn { scoring.before } else { scoring.after }[side];
        grade_at(&session.sheets[side], task, rep).map_or(filled, of)
    };
    let score: fn(&Grade) -> f64 = |grade| grade.score;
    let whole = |side| {
        let scores =
            cells(session, session.reps).map(|(task, rep)| Some(value(side, task, rep, score)));
        Scores::new(session.reps, scores.collect())
    };
    let comparison = pi_eval_stats::compare(&whole(0)?, &whole(1)?, options)?;
    let mut figures = prediction::pick(&digest::json(&comparison), SCORED.map(str::to_owned));
    // As in a report, rates are over the replies that were read, and in frugal mode the first of those.
    let fair_reps = if options.frugal { 1 } else { session.reps };
    for (side, letter) in ["a", "b"].into_iter().enumerate() {
        let read = |of| {
            let cell = |(task, rep): (usize, usize)| {
                (rep < comparison.reps_used[task][side]).then(|| value(side, task, rep, of))
            };
            Scores::new(fair_reps, cells(session, fair_reps).map(cell).collect())
        };
        let (passes, scores) = (read(pass_or_fail)?, read(score)?);
        let values = [passes.mean(), scores.mean(), scores.noise_floor()].map(|v| digest::json(&v));
        figures
            .extend(SCORED_BY_SIDE.map(|name| format!("{letter}.{name}")).into_iter().zip(values));
    }
    Ok(figures)
}

fn cells(session: &Session, reps: usize) -> impl Iterator<Item = (usize, usize)> + use<> {
    (0..session.suite.tasks.len()).flat_map(move |task| (0..reps).map(move |rep| (task, rep)))
}
