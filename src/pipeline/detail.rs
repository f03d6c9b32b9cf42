//! Each task's grades, and the replies that a reader is most likely to want.

use pi_eval_core::{Outcome, Reply};
use pi_eval_report::{Attempt, Depth, Graded, TaskDetail};
use pi_eval_runner::{Entry, Table};
use pi_eval_suite::Task;

use crate::Error;
use crate::pipeline::mark::{Mark, key_of};
use crate::pipeline::session::Session;

/// The most tasks whose replies are kept, and the most text.
const MOST_TASKS: usize = 10_000;
const MOST_BYTES: usize = 24 << 20;
/// Tasks that every reply passes are kept only while the report is this small.
const SMALL_BYTES: usize = 4 << 20;
/// What is kept of each end of a long text. The answer tends to come last.
const HEAD_BYTES: usize = 4_000;
const TAIL_BYTES: usize = 12_000;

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
            prompt: None,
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
    let keep = |task: usize, reply: &Reply| is_wanted[task].then(|| transcript(reply));
    let mut tables = Vec::new();
    for side in 0..session.sheets.len() {
        let mut table = Table::new(tasks.len());
        session.runner.rewind(side);
        session.runner.read(side, session.reps, &mut table, &keep)?;
        tables.push(table);
    }
    let mut bytes = 0;
    for &(interest, index) in wanted {
        if bytes > if interest == Interest::AlwaysPassed { SMALL_BYTES } else { MOST_BYTES } {
            break;
        }
        let task = &mut tasks[index];
        bytes += task.prompt.insert(shortened(conversation(&session.suite.tasks[index]))).len();
        for (attempts, table) in task.sides.iter_mut().zip(&mut tables) {
            for (rep, attempt) in attempts.iter_mut().enumerate() {
                attempt.reply = table.take(index, rep).and_then(|entry| entry.value);
                bytes += attempt.reply.as_ref().map_or(0, String::len);
            }
        }
    }
    Ok(())
}

pub(crate) fn conversation(task: &Task) -> String {
    if task.system.is_none() && task.messages.len() == 1 {
        return task.prompt().to_owned();
    }
    let system = task.system.iter().map(|system| format!("system: {system}"));
    let turns =
        task.messages.iter().map(|turn| format!("{}: {}", turn.role.as_str(), turn.content));
    Vec::from_iter(system.chain(turns)).join("\n\n")
}

fn transcript(reply: &Reply) -> String {
    let calls = reply.tool_calls.iter().flatten();
    let calls = calls.map(|call| format!("\ncalled {} {}", call.name, call.arguments));
    shortened([reply.text.clone()].into_iter().chain(calls).collect())
}

fn shortened(text: String) -> String {
    if text.len() <= HEAD_BYTES + TAIL_BYTES {
        return text;
    }
    let [head, tail] = [HEAD_BYTES, text.len() - TAIL_BYTES].map(|at| text.floor_char_boundary(at));
    let left_out = text[head..tail].chars().count();
    format!("{}\n\n[{left_out} characters left out]\n\n{}", &text[..head], &text[tail..])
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
    };
    match mark {
        Some(Mark::Graded { grade, .. }) => Graded {
            passed: Some(grade.passed),
            score: Some(grade.score),
            extracted: grade.extracted,
            no_answer: grade.no_answer,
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
