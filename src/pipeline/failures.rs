//! The tasks that a run failed, and why that run may not be compared on them.

use pi_eval_suite::Failures;

use crate::pipeline::mark::grade_at;
use crate::pipeline::session::Session;
use crate::{Error, Job};

/// The tasks that the job's first side failed in any repetition. No call is made.
pub fn failures(job: Job) -> Result<Failures, Error> {
    let session = Session::open(job.looking_back())?;
    let run = session.names[0].clone();
    let grades = |task| {
        Vec::from_iter(
            (0..session.sheets[0].reps()).filter_map(|rep| grade_at(&session.sheets[0], task, rep)),
        )
    };
    let tasks = || session.suite.tasks.iter().enumerate();
    if tasks().all(|(task, _)| grades(task).is_empty()) {
        let remedy = "`pi-eval show` lists the stored runs";
        return Err(Error::usage(
            format!("`{run}` has no graded reply to a task of this suite"),
            remedy,
        ));
    }
    let failed = tasks().filter(|(task, _)| grades(*task).iter().any(|grade| !grade.passed));
    Ok(Failures {
        ids: failed.map(|(_, task)| task.id.clone()).collect(),
        run_id: session.runner.run_id(0),
        run,
    })
}

/// On tasks chosen because a run failed them, even a second draw of the same config would win.
pub(crate) fn refuse_the_run_that_chose(session: &Session) -> Result<(), Error> {
    let Some(failed) = session.suite.chosen.as_ref().and_then(|chosen| chosen.failed_in.as_ref())
    else {
        return Ok(());
    };
    let is_that_run = |side: &usize| match failed.run_id {
        Some(_) => session.runner.run_id(*side) == failed.run_id,
        None => session.names[*side] == failed.run,
    };
    let Some(side) = (0..session.names.len()).find(is_that_run) else { return Ok(()) };
    let message = format!(
        "no verdict is given against `{}` on tasks chosen because it failed them: chance alone would beat it",
        session.names[side]
    );
    let remedy = "see how many are mended with `pi-eval run CONFIG --failed-in RUN`; or draw both sides anew with --fresh";
    Err(Error::usage(message, remedy))
}
