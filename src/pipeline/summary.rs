//! One side's figures.

use pi_eval_grader::Grade;
use pi_eval_report::{SideSummary, ToolErrors};
use pi_eval_runner::Entry;
use pi_eval_stats::Scores;
use pi_eval_suite::Task;
use rust_decimal::Decimal;

use crate::Error;
use crate::pipeline::breakdown;
use crate::pipeline::mark::{Mark, Sheet, gap, grade_at};
use crate::pipeline::session::Session;

/// Past this, pass@k says little more and costs a pass over the suite for each k.
const LARGEST_K: usize = 10;

/// The part of a side's marks that a result rests on.
#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    session: &'a Session<'a>,
    side: usize,
    /// How many repetitions of each task were used; all of them if `None`.
    used: Option<&'a [usize]>,
    /// The repetitions from which rates are estimated. Frugal mode chose the later ones by their
    /// earlier results, so there only the first is a fair sample.
    fair_reps: usize,
    /// The tasks from which rates are estimated; all of them if `None`.
    rated: Option<&'a [bool]>,
}

impl<'a> View<'a> {
    pub fn whole(session: &'a Session<'a>, side: usize) -> Self {
        Self { session, side, used: None, fair_reps: session.reps, rated: None }
    }

    pub fn part(self, used: &'a [usize], frugal: bool) -> Self {
        Self { used: Some(used), fair_reps: if frugal { 1 } else { self.fair_reps }, ..self }
    }

    pub fn rated_on(self, tasks: &'a [bool]) -> Self {
        Self { rated: Some(tasks), ..self }
    }

    fn is_rated(&self, task: usize) -> bool {
        self.rated.is_none_or(|rated| rated[task])
    }

    pub fn sheet(&self) -> &'a Sheet {
        &self.session.sheets[self.side]
    }

    pub fn reps_of(&self, task: usize) -> usize {
        self.used.map_or(self.session.reps, |used| used[task])
    }

    pub fn scores(&self) -> Result<Scores, Error> {
        self.grid(|grade| grade.score)
    }

    pub fn passes(&self) -> Result<Scores, Error> {
        self.grid(pass_or_fail)
    }

    /// The mean of an amount over a task's fair replies; `None` if it has none, or any lacks the amount.
    pub fn amount_of(&self, task: usize, amount: fn(&Entry<Mark>) -> Option<f64>) -> Option<f64> {
        let replies = || self.fair_replies(task).map(amount);
        replies().all(|amount| amount.is_some()).then(|| mean(replies().flatten()))?
    }

    fn fair_replies(&self, task: usize) -> impl Iterator<Item = &'a Entry<Mark>> + use<'a> {
        let (sheet, reps) = (self.sheet(), self.reps_of(task).min(self.fair_reps));
        let entries = (0..if self.is_rated(task) { reps } else { 0 })
            .filter_map(move |rep| sheet.get(task, rep));
        entries.filter(|entry| entry.outcome.is_final())
    }

    /// The mean of a value over a task's fair repetitions.
    pub fn mean_of(&self, task: usize, value: fn(&Grade) -> f64) -> Option<f64> {
        let reps = (0..self.reps_of(task).min(self.fair_reps)).filter(|_| self.is_rated(task));
        mean(reps.filter_map(|rep| grade_at(self.sheet(), task, rep)).map(value))
    }

    /// The mean cost of the replies that it has; `None` if any of them has no known cost.
    pub fn cost_per_reply(&self) -> Option<Decimal> {
        let paid = || (0..self.session.suite.tasks.len()).flat_map(|task| self.fair_replies(task));
        Some(total_cost(paid())?.checked_div(paid().count().into())?.normalize())
    }

    pub fn summary(&self) -> Result<SideSummary, Error> {
        // A run that stopped short may have gone on from what frugal mode left.
        let whole = self.session.has_stopped().then(|| self.session.fair_reps(self.side));
        let fair = Self { fair_reps: whole.into_iter().fold(self.fair_reps, usize::min), ..*self };
        let (scores, passes) = (fair.scores()?, fair.passes()?);
        let ks = || 1..=fair.fair_reps.min(LARGEST_K);
        let entries = || self.cells().flatten();
        let replies = || entries().filter(|entry| entry.outcome.is_final());
        let tokens = |kind: usize| {
            replies().next()?;
            replies().map(|entry| Some(u64::from(entry.tokens?[kind]))).sum()
        };
        let reused = || replies().filter(|entry| entry.reused);
        let tool_errors = || entries().filter_map(|entry| entry.value.tool_error());
        let oldest = reused().filter_map(|entry| entry.at).min();
        let mut summary = SideSummary {
            name: self.session.names[self.side].clone(),
            pass_rate: passes.mean(),
            mean_score: scores.mean(),
            noise_floor: scores.noise_floor(),
            pass_at_k: ks().map_while(|k| passes.pass_at_k(k)).collect(),
            pass_all_k: ks().map_while(|k| passes.pass_all_k(k)).collect(),
            cost_usd: total_cost(entries()),
            cost_per_reply_usd: self.cost_per_reply().map(|cost| cost.round_dp(12)),
            input_tokens: tokens(0),
            output_tokens: tokens(1),
            latency_ms: median(replies().filter_map(|entry| entry.latency_ms).collect()),
            first_error: entries().find_map(|entry| entry.value.error()).map(str::to_owned),
            tool_errors: tool_errors().next().map(|first| ToolErrors {
                replies: tool_errors().count(),
                first: first.to_owned(),
            }),
            reused: reused().count(),
            oldest_reused: oldest.and_then(|at| jiff::Timestamp::from_second(at.into()).ok()),
            tasks_left_out: (0..self.session.suite.tasks.len())
                .filter(|&task| {
                    !self.is_rated(task) && has_a_grade(self.sheet(), task, self.reps_of(task))
                })
                .count(),
            reps_available: self.sheet().reps(),
            must_pass_failed: self.must_pass_failed(),
            classification: breakdown::classification(self.session.suite, fair.grades()),
            by_field: breakdown::by_field(fair.grades().map(|(_, grade)| grade)),
            uses: breakdown::uses(entries().map(|entry| entry.value.uses())),
            ..SideSummary::default()
        };
        self.cells().for_each(|entry| tally(&mut summary, entry));
        Ok(summary)
    }

    /// Over every repetition that exists, used or not: one failure is enough.
    pub fn must_pass_failed(&self) -> Vec<String> {
        let fails = |task| {
            (0..self.session.reps)
                .any(|rep| grade_at(self.sheet(), task, rep).is_some_and(|g| !g.passed))
        };
        let tasks = self.session.suite.tasks.iter().enumerate();
        tasks
            .filter(|(index, task)| task.must_pass && fails(*index))
            .map(|(_, task)| task.id.clone())
            .collect()
    }

    /// The grades from which rates are estimated.
    fn grades(&self) -> impl Iterator<Item = (&'a Task, &'a Grade)> + use<'a> {
        let view = *self;
        let tasks = self.session.suite.tasks.iter().enumerate();
        tasks.filter(move |(index, _)| view.is_rated(*index)).flat_map(move |(index, task)| {
            let reps = 0..view.reps_of(index).min(view.fair_reps);
            reps.filter_map(move |rep| Some((task, grade_at(view.sheet(), index, rep)?)))
        })
    }

    fn cells(&self) -> impl Iterator<Item = Option<&'a Entry<Mark>>> + use<'a> {
        let view = *self;
        (0..self.session.suite.tasks.len()).flat_map(move |task| {
            (0..view.reps_of(task).min(view.session.reps))
                .map(move |rep| view.sheet().get(task, rep))
        })
    }

    fn grid(&self, value: impl Fn(&Grade) -> f64) -> Result<Scores, Error> {
        let cell = |task, rep| {
            grade_at(self.sheet(), task, rep)
                .filter(|_| rep < self.reps_of(task) && self.is_rated(task))
        };
        let tasks = 0..self.session.suite.tasks.len();
        let cells = tasks.flat_map(|task| (0..self.fair_reps).map(move |rep| cell(task, rep)));
        Ok(Scores::new(self.fair_reps, cells.map(|grade| grade.map(&value)).collect())?)
    }
}

pub(crate) fn has_a_grade(sheet: &Sheet, task: usize, reps: usize) -> bool {
    (0..reps).any(|rep| grade_at(sheet, task, rep).is_some())
}

fn tally(summary: &mut SideSummary, entry: Option<&Entry<Mark>>) {
    if let Some(reason) = gap(entry) {
        *summary.missing.entry(reason).or_default() += 1;
    }
    if let Some(grade) = entry.and_then(|entry| entry.value.grade()) {
        summary.graded += 1;
        summary.no_answer += usize::from(!grade.passed && grade.no_answer);
        summary.wrong += usize::from(!grade.passed && !grade.no_answer);
    }
}

/// Unknown if any reply's cost is. A failed call with no known cost is taken to have had none.
pub(crate) fn total_cost<'a>(entries: impl Iterator<Item = &'a Entry<Mark>>) -> Option<Decimal> {
    let billed = entries.filter(|entry| entry.outcome.is_final() || entry.cost.is_some());
    let total = billed.map(|entry| entry.cost).reduce(|sum, cost| sum?.checked_add(cost?))??;
    Some(total.normalize())
}

pub(crate) fn pass_or_fail(grade: &Grade) -> f64 {
    f64::from(u8::from(grade.passed))
}

pub(crate) fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    (count > 0.0).then(|| sum / count)
}

fn median(mut values: Vec<u32>) -> Option<u32> {
    let middle = values.len().checked_sub(1)? / 2;
    Some(*values.select_nth_unstable(middle).1)
}
