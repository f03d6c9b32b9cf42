//! What is kept of one stored run: its grades, by task.

use pi_eval_core::stored::Coverage;
use pi_eval_stats::{Comparison, Options, Scores, compare};
use rust_decimal::Decimal;

use crate::Error;
use crate::pipeline::mark::{Sheet, grade_at, whole_reps};
use crate::pipeline::summary::total_cost;

pub(super) struct Grades {
    pub reps: usize,
    /// By task. `None` for one that was not asked.
    pub tasks: Vec<Option<Replies>>,
    pub cost_usd: Option<Decimal>,
    pub cost_per_reply_usd: Option<Decimal>,
    pub coverage: Coverage,
}

/// The replies to one task.
pub(super) struct Replies {
    /// Each one's score, and whether it passed.
    grades: Box<[Option<(f64, bool)>]>,
    /// Why the first that failed did.
    pub failure: Option<Box<str>>,
}

impl Replies {
    /// Those that passed, and those that were graded.
    pub fn tally(&self) -> [usize; 2] {
        let graded = self.grades.iter().flatten();
        [graded.clone().filter(|(_, passed)| *passed).count(), graded.count()]
    }
}

impl Grades {
    pub fn new(sheet: &Sheet, tasks: usize, coverage: Coverage) -> Self {
        let reps = whole_reps(sheet, tasks, sheet.reps());
        let entries = |task| (0..reps).filter_map(move |rep| sheet.get(task, rep));
        let replies = |task| {
            entries(task).next()?;
            let grades = (0..reps).map(|rep| grade_at(sheet, task, rep));
            let failure = grades
                .clone()
                .flatten()
                .find(|grade| !grade.passed)
                .map(|grade| (*grade.detail).into());
            Some(Replies {
                grades: grades.map(|grade| grade.map(|it| (it.score, it.passed))).collect(),
                failure,
            })
        };
        let paid = || (0..tasks).flat_map(entries).filter(|entry| entry.outcome.is_final());
        let each = total_cost(paid()).and_then(|cost| cost.checked_div(paid().count().into()));
        Self {
            reps,
            tasks: (0..tasks).map(replies).collect(),
            cost_usd: total_cost((0..tasks).flat_map(entries)),
            cost_per_reply_usd: each.map(|cost| cost.round_dp(12).normalize()),
            coverage,
        }
    }

    /// The tasks that it was asked.
    pub fn asked(&self) -> Vec<usize> {
        (0..self.tasks.len()).filter(|task| self.tasks[*task].is_some()).collect()
    }

    pub fn scores(&self, tasks: &[usize]) -> Result<Scores, Error> {
        self.grid(tasks, |(score, _)| score)
    }

    pub fn passes(&self, tasks: &[usize]) -> Result<Scores, Error> {
        self.grid(tasks, |(_, passed)| passed.into())
    }

    /// The comparison on the tasks that both were asked, if there are any.
    pub fn against(
        &self,
        earlier: &Self,
        clusters: Option<&[u32]>,
    ) -> Result<Option<Comparison>, Error> {
        let mut shared = self.asked();
        shared.retain(|task| earlier.tasks[*task].is_some());
        if shared.is_empty() {
            return Ok(None);
        }
        let options = Options { clusters: labels_of(&shared, clusters), ..Options::default() };
        Ok(Some(compare(&self.scores(&shared)?, &earlier.scores(&shared)?, &options)?))
    }

    fn grid(&self, tasks: &[usize], value: fn((f64, bool)) -> f64) -> Result<Scores, Error> {
        let grades =
            tasks.iter().flat_map(|task| &self.tasks[*task]).flat_map(|replies| &replies.grades);
        Ok(Scores::new(self.reps, grades.map(|grade| grade.map(value)).collect())?)
    }
}

/// The clusters of some of the tasks.
pub(super) fn labels_of(tasks: &[usize], clusters: Option<&[u32]>) -> Option<Vec<u32>> {
    clusters.map(|labels| tasks.iter().map(|task| labels[*task]).collect())
}
