//! Every reply whole, beside its task and its grade, for the JSONL format.

use std::io;

use pi_eval_core::stored::StoredReply;
use pi_eval_report::{Depth, Graded, Heads, Line, LineWriter, Lines, Shelf};
use pi_eval_runner::{Run, Table};
use pi_eval_suite::{Suite, Task};
use rayon::prelude::*;
use rust_decimal::Decimal;

use crate::Error;
use crate::pipeline::detail::{conversation, graded, graded_as};
use crate::pipeline::mark::{Mark, key_of};
use crate::pipeline::session::{Session, require_sandbox};

/// Starts a line for each side, task and repetition, if lines are wanted. `used` gives how many
/// repetitions of a task a side used.
pub(crate) fn begin(
    session: &Session,
    depth: Depth,
    used: impl Fn(usize, usize) -> usize,
) -> Result<Option<LineWriter>, Error> {
    let write = || {
        let mut heads = Heads::new()?;
        for (side, (name, sheet)) in session.names.iter().zip(&session.sheets).enumerate() {
            for (index, task) in session.suite.tasks.iter().enumerate() {
                let asked = Asked::of(task);
                for rep in 0..used(index, side) {
                    let entry = sheet.get(index, rep);
                    let grade = graded(&task.id, rep, entry.cloned());
                    heads.add(&asked.line(name, &grade, entry.and_then(|it| it.cost)))?;
                }
            }
        }
        heads.finish()
    };
    depth.covers(Depth::Lines).then(write).transpose().map_err(no_room)
}

/// Marks hold no text, so the replies are read a second time, in the room that the marks leave.
pub(crate) fn finish(
    mut session: Session,
    begun: Option<LineWriter>,
    used: impl Fn(usize, usize) -> usize,
) -> Result<Option<Lines>, Error> {
    let Some(mut writer) = begun else { return Ok(None) };
    session.sheets.clear();
    let tasks = session.suite.tasks.len();
    for side in 0..session.names.len() {
        let (shelf, mut places) = (Shelf::default(), Table::new(tasks));
        session.runner.rewind(side);
        session.runner.read(side, session.reps, &mut places, &|_, reply| shelf.put(reply))?;
        let cells = (0..tasks).flat_map(|task| (0..used(task, side)).map(move |rep| (task, rep)));
        writer
            .add_shelved(shelf, cells.map(|(task, rep)| Some(places.get(task, rep)?.value)))
            .map_err(no_room)?;
    }
    writer.finish().map(Some).map_err(no_room)
}

/// The store holds no prompts or keys, so only a reply to one of the suite's tasks gets those and a grade.
pub(crate) fn of_stored(
    run: &Run,
    replies: &[StoredReply],
    suite: Option<&Suite>,
) -> Result<Lines, Error> {
    require_sandbox(suite.is_some_and(Suite::runs_programs))?;
    let tasks = run.tasks_of(replies, suite.map_or(&[], |suite| &suite.tasks));
    let grade = |(stored, task): (&StoredReply, &Option<usize>)| {
        let StoredReply { task: id, rep, reply, .. } = stored;
        let why_not =
            || reply.error.as_deref().unwrap_or("no task of a suite has its prompt").into();
        let mark = suite.zip(*task).map(|(suite, task)| Mark::of(suite, task, reply));
        graded_as(
            id,
            rep - 1,
            Some((reply.outcome, mark.unwrap_or_else(|| Mark::Ungraded(Some(why_not()))))),
        )
    };
    let mut heads = Heads::new().map_err(no_room)?;
    for (replies, tasks) in replies.chunks(1024).zip(tasks.chunks(1024)) {
        let grades: Vec<_> = replies.par_iter().zip(tasks).map(grade).collect();
        for ((stored, task), grade) in replies.iter().zip(tasks).zip(&grades) {
            let asked = suite
                .zip(*task)
                .map(|(suite, task)| Asked::of(&suite.tasks[task]))
                .unwrap_or_default();
            heads.add(&asked.line(run.name(), grade, stored.reply.cost_usd)).map_err(no_room)?;
        }
    }
    let mut writer = heads.finish().map_err(no_room)?;
    replies.iter().try_for_each(|stored| writer.add(&stored.reply)).map_err(no_room)?;
    writer.finish().map_err(no_room)
}

#[derive(Default)]
struct Asked<'a> {
    category: Option<&'a str>,
    prompt: Option<String>,
    expected: Option<String>,
}

impl<'a> Asked<'a> {
    fn of(task: &'a Task) -> Self {
        Self {
            category: task.category.as_deref(),
            prompt: Some(conversation(task)),
            expected: key_of(task),
        }
    }

    fn line(&'a self, config: &'a str, graded: &'a Graded, cost_usd: Option<Decimal>) -> Line<'a> {
        let (prompt, expected) = (self.prompt.as_deref(), self.expected.as_deref());
        Line { config, graded, category: self.category, prompt, expected, cost_usd }
    }
}

fn no_room(error: io::Error) -> Error {
    let message = format!("cannot keep the replies in a temporary file: {error}");
    Error::usage(message, "set TMPDIR to a folder with room for them")
}
