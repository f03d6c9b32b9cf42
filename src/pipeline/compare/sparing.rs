//! Collects only the replies that frugal mode and early stopping need.
//!
//! It works in rounds, each decided by the grades of whole earlier rounds, so what is used never
//! depends on the order in which replies arrive.

use std::collections::HashSet;

use pi_eval_runner::Cell;
use pi_eval_stats::{Monitor, Options, frugal_next};

use super::gates::Gates;
use crate::Error;
use crate::pipeline::mark::grade_at;
use crate::pipeline::session::Session;

/// A round looks ahead by this share of the tasks taken so far: few rounds, and little bought in vain.
const LOOK_AHEAD: usize = 10;

pub(super) fn collect(
    session: &mut Session,
    options: &Options,
    gates: &Gates,
    concurrency: usize,
) -> Result<(), Error> {
    let pairs = session.sheets.len() - 1;
    let mut progress = Vec::new();
    for other in 1..=pairs {
        let monitor =
            options.stop_early.as_ref().map(|_| Monitor::new(options, session.reps, pairs));
        progress.push(Progress { other, monitor: monitor.transpose()?, taken: 0 });
    }
    let calls_per_task = if options.frugal { 2 } else { 2 * session.reps };
    let mut asked = HashSet::new();
    let required = gates.required_cells(session);
    loop {
        let mut round = Round { session, options, asked: &asked, wanted: Vec::new() };
        for &cell in &required {
            round.settle(cell);
        }
        for pair in &mut progress {
            pair.advance(&mut round, concurrency.div_ceil(calls_per_task));
        }
        let wanted = round.wanted;
        if wanted.is_empty() {
            // Whatever a stop cut short was only looking ahead.
            session.forget_stop();
            return session.collect(&[]);
        }
        if session.has_stopped() {
            return Ok(());
        }
        if session.renew(&wanted)? {
            return collect(session, options, gates, concurrency);
        }
        session.collect(&wanted)?;
        asked.extend(wanted.into_iter().filter(|_| !session.has_stopped()));
    }
}

/// How far the first side has been compared with another.
struct Progress<'a> {
    other: usize,
    monitor: Option<Monitor<'a>>,
    taken: usize,
}

impl Progress<'_> {
    fn advance(&mut self, round: &mut Round, least_ahead: usize) {
        let (Some(monitor), Some(order)) = (&mut self.monitor, &round.options.stop_early) else {
            for task in 0..round.session.suite.tasks.len() {
                round.scores(self.other, task);
            }
            return;
        };
        while let Some(task) = monitor.next_task() {
            let Some([a, b]) = round.scores(self.other, task) else {
                let ahead = least_ahead.max(self.taken / LOOK_AHEAD);
                for &task in order[self.taken..].iter().take(ahead).skip(1) {
                    round.scores(self.other, task);
                }
                return;
            };
            monitor.push(&a, &b);
            self.taken += 1;
        }
    }
}

/// Gathers the replies to ask for next.
struct Round<'a> {
    session: &'a Session<'a>,
    options: &'a Options,
    /// Asked for by this command. One that failed is not asked for again.
    asked: &'a HashSet<Cell>,
    wanted: Vec<Cell>,
}

impl Round<'_> {
    /// The cell's score, which may be missing for good; or `None`, and the cell is asked for.
    fn settle(&mut self, cell: Cell) -> Option<Option<f64>> {
        if self.session.is_open(cell) && !self.asked.contains(&cell) {
            self.wanted.push(cell);
            return None;
        }
        Some(
            grade_at(&self.session.sheets[cell.side], cell.task, cell.rep).map(|grade| grade.score),
        )
    }

    /// Both sides' scores on a task, once no more of them are needed.
    fn scores(&mut self, other: usize, task: usize) -> Option<[Vec<Option<f64>>; 2]> {
        let (sides, reps) = ([0, other], self.session.reps);
        let certain = if self.options.frugal { 1 } else { reps };
        let settled =
            (0..certain).map(|rep| sides.map(|side| self.settle(Cell { side, task, rep })));
        let settled = Vec::from_iter(settled);
        let row = |side: usize| settled.iter().map(|pair| pair[side]).collect::<Option<Vec<_>>>();
        let mut rows = [row(0)?, row(1)?];
        while let Some(next) = frugal_next(&rows[0], &rows[1], reps) {
            let (side, row) = (sides[next as usize], &mut rows[next as usize]);
            row.push(self.settle(Cell { side, task, rep: row.len() })?);
        }
        Some(rows)
    }
}
