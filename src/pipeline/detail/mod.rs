//! Each task's grades, and the replies that a reader is most likely to want.

mod excerpts;
mod reading;

use pi_eval_core::{Outcome, Reply};
use pi_eval_report::{Attempt, Depth, Graded, TaskDetail};
use pi_eval_runner::{Entry, Table};
use pi_eval_suite::Task;

pub(crate) use self::excerpts::conversation;
use self::excerpts::{posed, said};
use crate::Error;
use crate::pipeline::mark::{Mark, key_of};
use crate::pipeline::session::Session;

/// The most tasks whose replies are kept, and the most text.
const MOST_TASKS: usize = 10_000;
const MOST_BYTES: usize = 24 << 20;
/// Tasks that every reply passes are kept only while the report is this small.
const SMALL_BYTES: usize = 4 << 20;
/// The most for pictures, and the least and the most for one transcript.
const PICTURE_BYTES: usize = 16 << 20;
const TRANSCRIPT_BYTES: [usize; 2] = [16 << 10, 256 << 10];

/// Why a task's replies are worth reading, best reason first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Interest {
    Flipped,
    Mixed,
    NeverPassed,
    AlwaysPassed,
}

/// `used` gives how many repetitions of a task a side used, and `flipped` whether a side won it.
pub(crate) fn gather(
    session: &mut Session,
    depth: Depth,
    used: impl Fn(usize, usize) -> usize,
    flipped: impl Fn(usize) -> bool,
) -> Result<Vec<TaskDetail>, Error> {
    if !depth.covers(Depth::Grades) {
        return Ok(Vec::new());
    }
    let describe = |(index, task): (usize, &Task)| {
        let sides = session.sheets.iter().enumerate().map(|(side, sheet)| {
            (0..used(index, side)).map(|rep| attempt(task, rep, sheet.get(index, rep))).collect()
        });
        TaskDetail {
            id: task.id.clone(),
            category: task.category.clone(),
            expected: key_of(task),
            posed: None,
            sides: sides.collect(),
        }
    };
    let mut tasks = Vec::from_iter(session.suite.tasks.iter().enumerate().map(describe));
    if depth.covers(Depth::Replies) {
        let interests =
            tasks.iter().enumerate().map(|(at, task)| (interest(task, flipped(at)), at));
        let mut wanted = Vec::from_iter(interests);
        wanted.sort_unstable();
        wanted.truncate(MOST_TASKS);
        add_replies(session, &wanted, &mut tasks)?;
    }
    Ok(tasks)
}

fn attempt(task: &Task, rep: usize, entry: Option<&Entry<Mark>>) -> Attempt {
    Attempt {
        graded: graded(&task.id, rep, entry.cloned()),
        cost_usd: entry.and_then(|entry| entry.cost).map(|cost| cost.normalize()),
        tokens: entry.and_then(|entry| entry.tokens),
        latency_ms: entry.and_then(|entry| entry.latency_ms),
        reply: None,
    }
}

fn interest(task: &TaskDetail, flipped: bool) -> Interest {
    let passed = || task.sides.iter().flatten().map(|it| it.graded.passed == Some(true));
    match () {
        () if flipped => Interest::Flipped,
        () if passed().all(|passed| passed) => Interest::AlwaysPassed,
        () if passed().any(|passed| passed) => Interest::Mixed,
        () => Interest::NeverPassed,
    }
}

/// Marks hold no text, so the replies are read a second time.
fn add_replies(
    session: &mut Session,
    wanted: &[(Interest, usize)],
    tasks: &mut [TaskDetail],
) -> Result<(), Error> {
    let mut is_wanted = vec![false; tasks.len()];
    wanted.iter().for_each(|&(_, task)| is_wanted[task] = true);
    let (suite, is_graded) = (session.suite, session.is_graded_by_the_suite());
    let share = MOST_BYTES / (wanted.len() * session.sheets.len() * session.reps).max(1);
    let room = share.clamp(TRANSCRIPT_BYTES[0], TRANSCRIPT_BYTES[1]);
    let keep = |task: usize, reply: &Reply| {
        is_wanted[task].then(|| Box::new(said(&suite.tasks[task], is_graded, reply, room)))
    };
    let mut tables = Vec::new();
    for side in 0..session.sheets.len() {
        let mut table = Table::new(tasks.len());
        session.runner.rewind(side);
        session.runner.read(side, session.reps, &mut table, &keep)?;
        tables.push(table);
    }
    let (mut bytes, mut picture_room) = (0, PICTURE_BYTES);
    for &(interest, index) in wanted {
        if bytes > if interest == Interest::AlwaysPassed { SMALL_BYTES } else { MOST_BYTES } {
            break;
        }
        let task = &mut tasks[index];
        let posed =
            task.posed.insert(Box::new(posed(&suite.tasks[index], is_graded, &mut picture_room)));
        bytes += posed.prompt.len() + size_of_all(&posed.settings);
        for (attempts, table) in task.sides.iter_mut().zip(&mut tables) {
            for (rep, attempt) in attempts.iter_mut().enumerate() {
                attempt.reply = table.take(index, rep).and_then(|entry| entry.value);
                if let Some((said, output)) =
                    attempt.reply.as_mut().zip(attempt.graded.oracle_output.as_ref())
                {
                    said.steps.push(("the oracle printed".to_owned(), output.to_string()));
                }
                bytes += attempt
                    .reply
                    .as_ref()
                    .map_or(0, |said| said.text.len() + size_of_all(&said.steps));
            }
        }
    }
    Ok(())
}

fn size_of_all(labelled: &[(String, String)]) -> usize {
    labelled.iter().map(|(label, text)| label.len() + text.len()).sum()
}

/// A mark as reports show it. `rep` counts from 0.
pub(crate) fn graded(id: &str, rep: usize, entry: Option<Entry<Mark>>) -> Graded {
    graded_as(id, rep, entry.map(|entry| (entry.outcome, entry.value)))
}

pub(crate) fn graded_as(id: &str, rep: usize, marked: Option<(Outcome, Mark)>) -> Graded {
    let (outcome, mark) = marked.unzip();
    let ungraded = |detail: String| Graded {
        id: id.to_owned(),
        rep: rep + 1,
        outcome,
        passed: None,
        score: None,
        extracted: None,
        detail,
        no_answer: false,
        oracle_output: None,
    };
    match mark {
        Some(Mark::Graded { grade, .. }) => Graded {
            passed: Some(grade.passed),
            score: Some(grade.score),
            extracted: grade.extracted,
            no_answer: grade.no_answer,
            oracle_output: grade.output,
            ..ungraded(grade.detail)
        },
        Some(Mark::GraderFailed(error)) => ungraded(format!("the grader failed: {error}")),
        Some(Mark::AwaitsTool) => ungraded("it called a tool, and has yet to answer".to_owned()),
        Some(Mark::Ungraded(Some(error))) => ungraded(error.into()),
        Some(Mark::Ungraded(None)) | None => ungraded(why_ungraded(outcome).to_owned()),
    }
}

fn why_ungraded(outcome: Option<Outcome>) -> &'static str {
    match outcome {
        Some(Outcome::Truncated) => "the token cap cut the reply short",
        Some(Outcome::Filtered) => "the provider withheld the reply",
        Some(Outcome::Empty) => "the reply is empty",
        _ => "there is no reply",
    }
}
