//! Looks into the store.

use pi_eval_core::stored::StoredReply;
use pi_eval_report::{RunList, RunSummary, ShownReplies};
use pi_eval_runner::{Run, Store};

use pi_eval_suite::Suite;

use crate::Error;
use crate::pipeline::detail::graded_as;
use crate::pipeline::lines;
use crate::pipeline::mark::Mark;

/// Lists the runs in a store.
pub fn list_runs(store: &Store) -> Result<RunList, Error> {
    let (runs, damaged) = store.survey()?;
    Ok(RunList { runs: runs.iter().map(summary).collect::<Result<_, _>>()?, damaged })
}

/// The replies of the run that `reference` names, by id or by its config's name: all of them, or one
/// task's, or one repetition's (from 1).
pub fn show_run(
    store: &Store,
    reference: &str,
    task: Option<&str>,
    rep: Option<usize>,
) -> Result<ShownReplies, Error> {
    Ok(find_replies(store, reference, task, rep)?.1)
}

/// The same, ready for the JSONL format. With a suite, its lines have prompts, keys and grades.
pub fn show_run_as_lines(
    store: &Store,
    reference: &str,
    task: Option<&str>,
    rep: Option<usize>,
    suite: Option<&Suite>,
) -> Result<ShownReplies, Error> {
    let (run, shown) = find_replies(store, reference, task, rep)?;
    Ok(ShownReplies { lines: Some(lines::of_stored(&run, &shown.replies, suite)?), ..shown })
}

/// The same as [`show_run`]. One task's diffs come with what the oracle of `suite` makes of each.
pub fn show_run_with_tests(
    store: &Store,
    reference: &str,
    task: Option<&str>,
    rep: Option<usize>,
    suite: impl FnOnce() -> Option<Suite>,
) -> Result<ShownReplies, Error> {
    let (run, shown) = find_replies(store, reference, task, rep)?;
    let has_diffs = shown.whole && shown.replies.iter().any(|it| it.reply.work.is_some());
    let Some(suite) = has_diffs.then(suite).flatten() else { return Ok(shown) };
    let test = |(StoredReply { task: id, rep, reply, .. }, task): (&StoredReply, Option<usize>)| {
        Some(graded_as(id, rep - 1, Some((reply.outcome, Mark::of(&suite, task?, reply)))))
    };
    let tested =
        shown.replies.iter().zip(run.tasks_of(&shown.replies, &suite.tasks)).map(test).collect();
    Ok(ShownReplies { tested, ..shown })
}

fn find_replies(
    store: &Store,
    reference: &str,
    task: Option<&str>,
    rep: Option<usize>,
) -> Result<(Run, ShownReplies), Error> {
    let Some(run) = store
        .find(reference)?
        .map_or_else(|| store.find(&format!("@{reference}")), |run| Ok(Some(run)))?
    else {
        return Err(Error::usage(
            format!("the store has no run `{reference}`"),
            "`pi-eval show` lists them",
        ));
    };
    let mut replies = run.replies(task)?;
    replies.retain(|reply| rep.is_none_or(|rep| rep == reply.rep));
    replies.sort_by(|a, b| (&a.task, a.rep).cmp(&(&b.task, b.rep)));
    if let Some(task) = task.filter(|_| replies.is_empty()) {
        let remedy = format!("`pi-eval show {}` lists its replies", run.id());
        return Err(Error::usage(format!("the run has no such reply to task `{task}`"), remedy));
    }
    let shown = ShownReplies {
        run: summary(&run)?,
        whole: task.is_some(),
        replies,
        lines: None,
        tested: Vec::new(),
    };
    Ok((run, shown))
}

fn summary(run: &Run) -> Result<RunSummary, Error> {
    Ok(RunSummary {
        id: run.id(),
        name: run.name().to_owned(),
        started: run.started(),
        replies: run.count()?,
        settings: run.settings().clone(),
    })
}
