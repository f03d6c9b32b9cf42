//! The commands that need no second side: `run`, `grade`, `noise`, `preflight`, dry runs and shards.

use std::path::Path;

use pi_eval_report::{
    Collection, Depth, Disagreement, DryRun, DryRunSide, Graded, LabelReport, NoiseReport,
    PreflightReport, RunReport, ShardGrades, ShardReport,
};
use pi_eval_runner::{AnswerFile, Listener, MAX_REPS, Options, Runner, Source, Table};
use pi_eval_suite::{Labels, Suite};
use rust_decimal::Decimal;

use crate::pipeline::detail::{self, graded};
use crate::pipeline::mark::{Sheet, grade_at, key_of};
use crate::pipeline::session::Session;
use crate::pipeline::summary::{View, mean, pass_or_fail};
use crate::pipeline::{clusters, lines};
use crate::{Error, Job};

/// Collects, stores and grades the replies of the job's one side. With `record_to`, it also writes
/// them to that folder as recordings.
pub fn run(job: Job, record_to: Option<&Path>, depth: Depth) -> Result<RunReport, Error> {
    let (mut session, collection) = collect_all(job)?;
    let recorded = match record_to.filter(|_| collection.stopped.is_none()) {
        Some(dir) => session.runner.record(0, session.reps, dir)?,
        None => Vec::new(),
    };
    let recorded = recorded.iter().map(|file| file.display().to_string()).collect();
    Ok(RunReport { recorded, ..grades(session, Some(collection), depth)? })
}

/// Grades a file of answers.
pub fn grade(suite: &Suite, answers: AnswerFile, depth: Depth) -> Result<RunReport, Error> {
    grades(
        Session::open_unproven(Job::new(suite, vec![Source::Answers(Box::new(answers))]))?,
        None,
        depth,
    )
}

/// Grades a file of answers, and sets the grades against a person's own marks.
pub fn check_grades(
    suite: &Suite,
    answers: AnswerFile,
    labels: &Labels,
) -> Result<LabelReport, Error> {
    let session =
        Session::open_unproven(Job::new(suite, vec![Source::Answers(Box::new(answers))]))?;
    let mut report = LabelReport::default();
    for (index, task) in suite.tasks.iter().enumerate() {
        let Some(is_right) = labels.get(&task.id) else { continue };
        let mark = session.sheets[0].get(index, 0).map(|entry| &entry.value);
        let Some((grade, answered)) = mark.and_then(|mark| mark.grade().zip(mark.answer())) else {
            report.ungraded.push(task.id.clone());
            continue;
        };
        report.compared += 1;
        report.marked_right += usize::from(is_right);
        let list = if is_right { &mut report.false_fails } else { &mut report.false_passes };
        list.extend((grade.passed != is_right).then(|| Disagreement {
            id: task.id.clone(),
            expected: key_of(task),
            answered: answered.to_owned(),
            detail: grade.detail.clone(),
        }));
    }
    Ok(report)
}

/// Shows how much the job's one side differs from itself.
pub fn noise(job: Job) -> Result<NoiseReport, Error> {
    let too_few =
        || Error::usage("noise needs two or more repetitions", "raise --reps, or record more");
    if job.reps == Some(1) {
        return Err(too_few());
    }
    let (session, collection) = collect_all(job)?;
    if session.reps < 2 {
        return Err(too_few());
    }
    let (sheet, tasks) = (&session.sheets[0], 0..session.suite.tasks.len());
    let rate =
        |rep| mean(tasks.clone().filter_map(|task| grade_at(sheet, task, rep)).map(pass_or_fail));
    let wavering = |task| {
        crate::pipeline::audit::wavering(
            session.suite,
            task,
            &session.names[0],
            sheet,
            session.reps,
        )
    };
    Ok(NoiseReport {
        config: View::whole(&session, 0).summary()?,
        pass_rates: (0..session.fair_reps(0)).map(rate).collect(),
        unstable: tasks.clone().filter_map(wavering).collect(),
        collection,
    })
}

/// Checks that each side runs as labelled and that they differ. No task is sent and nothing is stored.
///
/// With a suite, it also checks that its tasks can be sent, and holds recorded replies to their labels.
pub fn preflight(
    suite: Option<&Suite>,
    sides: Vec<Source>,
    options: Options,
    listener: Listener,
) -> Result<PreflightReport, Error> {
    if sides.is_empty() {
        return Err(Error::usage("there is no config", "name one, or define it in pi-eval.toml"));
    }
    let (tasks, count) = (suite.map_or(&[][..], |suite| &suite.tasks), sides.len());
    let options = Options { read_only: true, fresh: true, ..options };
    let sides = crate::pipeline::composite::sides(sides, tasks, &options)?;
    let mut runner = Runner::open(tasks, sides, options, listener)?;
    for side in 0..count {
        runner.read(side, MAX_REPS, &mut Table::new(tasks.len()), &|_, _| ())?;
    }
    Ok(PreflightReport { preflight: runner.preflight(|_| true)?, spend: runner.spend() })
}

/// Tells what the job would call and spend, with no model call.
pub fn dry_run(job: Job) -> Result<DryRun, Error> {
    let session = Session::open(job.read_only())?;
    let open = session.open_cells();
    let tasks = (0..session.suite.tasks.len()).filter(|&task| session.runner.holds(task));
    let wanted = tasks.count() * session.reps;
    let lacking = |side| open.iter().filter(|cell| cell.side == side).count();
    let side = |(side, estimate): (usize, pi_eval_runner::Estimate)| DryRunSide {
        name: session.names[side].clone(),
        stored: wanted - lacking(side),
        calls: estimate.calls,
        input_usd: estimate.input_usd.map(|usd| usd.normalize()),
        // A composite reply takes many calls, and tasks with one prompt share a call.
        expected_usd: View::whole(&session, side)
            .cost_per_reply()
            .and_then(|cost| cost.checked_mul(Decimal::from(estimate.calls.min(lacking(side)))))
            .map(|usd| usd.round_dp(12).normalize()),
        worst_case_usd: estimate.worst_case_usd.map(|usd| usd.normalize()),
    };
    let sides: Vec<_> = session.runner.estimate(&open).into_iter().enumerate().map(side).collect();
    Ok(DryRun { calls: sides.iter().map(|side| side.calls).sum(), sides })
}

/// Collects and stores the replies in the job's shard, for every side. It gives no verdict.
pub fn collect_shard(job: Job) -> Result<ShardReport, Error> {
    let mut session = Session::open(job)?;
    session.collect_all()?;
    let (missing, collection) = (session.open_cells().len(), session.finish()?);
    let held =
        Vec::from_iter((0..session.suite.tasks.len()).filter(|&task| session.runner.holds(task)));
    let results = match &mut session.sheets[..] {
        [only] => results(session.suite, held.iter().copied(), session.reps, only),
        _ => Vec::new(),
    };
    let passed = results.iter().filter(|result| result.passed == Some(true)).count();
    let grades =
        (session.names.len() == 1).then_some(ShardGrades { n: results.len(), passed, results });
    Ok(ShardReport { tasks: held.len(), missing, grades, collection })
}

fn collect_all(job: Job) -> Result<(Session, Collection), Error> {
    if job.sides.len() > 1 {
        return Err(Error::usage("this takes one config", "use `compare` for several"));
    }
    job.require_whole_suite()?;
    let mut session = Session::open(job)?;
    session.collect_all()?;
    let collection = session.finish()?;
    Ok((session, collection))
}

fn results(
    suite: &Suite,
    tasks: impl Iterator<Item = usize>,
    reps: usize,
    sheet: &mut Sheet,
) -> Vec<Graded> {
    let cells = tasks.flat_map(|task| (0..reps).map(move |rep| (task, rep)));
    cells.map(|(task, rep)| graded(&suite.tasks[task].id, rep, sheet.take(task, rep))).collect()
}

fn grades(
    mut session: Session,
    collection: Option<Collection>,
    depth: Depth,
) -> Result<RunReport, Error> {
    let config = View::whole(&session, 0).summary()?;
    let interval = match collection {
        Some(_) => {
            View::whole(&session, 0).passes()?.interval(clusters::of_session(&session).as_deref())
        }
        None => None,
    };
    let reps = session.reps;
    let begun = lines::begin(&session, depth, |_, _| reps)?;
    let detail = detail::gather(&mut session, depth, |_, _| reps, |_| false)?;
    let results =
        results(session.suite, 0..session.suite.tasks.len(), reps, &mut session.sheets[0]);
    let lines = lines::finish(session, begun, |_, _| reps)?;
    let failed = config.wrong + config.no_answer;
    let (n, passed, missing) = (results.len(), config.graded - failed, config.missing_count());
    Ok(RunReport {
        n,
        passed,
        failed,
        missing,
        reps,
        interval,
        config,
        collection,
        gates: vec![],
        recorded: vec![],
        results,
        detail,
        lines,
    })
}
