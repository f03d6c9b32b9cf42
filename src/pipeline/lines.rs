//! Every reply whole, beside its task and its grade, for the JSONL format.

use std::io;

use pi_eval_core::stored::StoredReply;
use pi_eval_report::{Depth, Graded, Line, LineWriter, Lines, Shelf};
use pi_eval_runner::{Run, Table};
use pi_eval_suite::{Suite, Task};
use rayon::prelude::*;
use rust_decimal::Decimal;

use crate::Error;
use crate::pipeline::detail::{conversation, graded, graded_as};
use crate::pipeline::mark::{Mark, key_of};
use crate::pipeline::session::{Session, require_sandbox};

/// By side, task and repetition. `used` gives how many repetitions of a task a side used.
pub(crate) fn gather(
    session: &mut Session,
    depth: Depth,
    used: impl Fn(usize, usize) -> usize,
) -> Result<Option<Lines>, Error> {
    if !depth.covers(Depth::Lines) {
        return Ok(None);
    }
    let (tasks, mut writer) = (&session.suite.tasks, LineWriter::new().map_err(no_room)?);
    for side in 0..session.sheets.len() {
        // Marks hold no text, so the replies are read a second time.
        let (shelf, mut places) = (Shelf::default(), Table::new(tasks.len()));
        session.runner.rewind(side);
        session.runner.read(side, session.reps, &mut places, &|_, reply| shelf.put(reply))?;
        let (name, sheet) = (&session.names[side], &session.sheets[side]);
        let written = writer.add_shelved(shelf, |add| {
            for (index, task) in tasks.iter().enumerate() {
                let asked = Asked::of(task);
                for rep in 0..used(index, side) {
                    let entry = sheet.get(index, rep);
                    let (grade, cost) =
                        (graded(&task.id, rep, entry.cloned()), entry.and_then(|it| it.cost));
                    add(
                        &asked.line(name, &grade, cost),
                        places.get(index, rep).map(|it| it.value),
                    )?;
                }
            }
            Ok(())
        });
        written.map_err(no_room)?;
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
    let mut writer = LineWriter::new().map_err(no_room)?;
    for (replies, tasks) in replies.chunks(1024).zip(tasks.chunks(1024)) {
        let grades: Vec<_> = replies.par_iter().zip(tasks).map(grade).collect();
        for ((stored, task), grade) in replies.iter().zip(tasks).zip(&grades) {
            let asked = suite
                .zip(*task)
                .map(|(suite, task)| Asked::of(&suite.tasks[task]))
                .unwrap_or_default();
            writer
                .add(&asked.line(run.name(), grade, stored.reply.cost_usd), &stored.reply)
                .map_err(no_room)?;
        }
    }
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
