//! One function for each command.

use std::path::Path;

use pi_eval::report::{Depth, MergeReport, Report, RunReport, Status, ValidateReport};
use pi_eval::runner::config::{Config, Project, Settings};
use pi_eval::runner::{AnswerFile, Source, Store};
use pi_eval::stats::Assumptions;
use pi_eval::suite::{Labels, Suite};
use pi_eval::{Criteria, Error, Job, Question, Requirement};

use crate::args::{CollectArgs, CompareArgs, JobArgs, PlanArgs, RunArgs, Sources};
use crate::line::Command;
use crate::output::Output;
use crate::progress::with_progress;
use crate::workspace::{Workspace, kept, with_warnings_told};

pub fn dispatch(command: Command, output: &Output) -> Result<Status, Error> {
    Ok(match command {
        Command::Init { dir } => output.print(&pi_eval::init(&dir)?),
        Command::Validate(suite) => output.print(&validate(&suite.load()?)?),
        Command::Preflight { configs, job } => output.print(&preflight(&configs, &job)?),
        Command::Run(args) => run(&args, output)?,
        Command::Compare(args) => compare(&args, output)?,
        Command::Grade { suite, answers, labels } => {
            let (answers, suite) = rayon::join(|| AnswerFile::load(&answers), || suite.load());
            let suite = kept(with_warnings_told(suite?));
            match labels {
                Some(path) => output.print(&pi_eval::check_grades(
                    suite,
                    answers?,
                    &Labels::load(&path, suite)?,
                )?),
                None => output.print(kept(pi_eval::grade(suite, answers?, output.depth())?)),
            }
        }
        Command::Check { fields, prompt, explain } => {
            let checked = crate::check::check(fields, prompt.as_deref().unwrap_or_default())?;
            if explain { output.print(&checked) } else { output.print(&checked.grade) }
        }
        Command::Noise { config, job } => {
            let workspace = Workspace::find(&job.sources.store)?;
            output.print(&workspace.with_job(&[config], &job, None, pi_eval::noise)?)
        }
        Command::Audit { configs, sources } => output.print(&audit(&configs, &sources)?),
        Command::Plan(args) => output.print(&plan(&args)?),
        Command::Import(args) => crate::import::dispatch(&args, output)?,
        Command::Tasks(step) => crate::tasks::dispatch(&step, output)?,
        Command::Debate(args) => crate::debate::dispatch(*args, output)?,
        Command::Prereg(step) => crate::prereg::dispatch(step, output)?,
        Command::Gate(step) => crate::gate::dispatch(step, output)?,
        Command::Review(step) => crate::review::dispatch(step, output)?,
        Command::Hook(hook) => hook.answer(),
        Command::Show { run, task, rep, sources } => {
            let workspace = Workspace::find(&sources.store)?;
            let (store, task) = (workspace.open_store()?, task.as_deref());
            match run {
                Some(run) if output.depth().covers(Depth::Lines) => {
                    let suite = workspace.optional_suite(&sources.suite, &[])?;
                    output.print(&pi_eval::show_run_as_lines(
                        &store,
                        &run,
                        task,
                        rep,
                        suite.as_ref(),
                    )?)
                }
                Some(run) => {
                    // The replies are worth showing even if the suite is gone or broken.
                    let suite = || workspace.optional_suite(&sources.suite, &[]).ok().flatten();
                    output.print(&pi_eval::show_run_with_tests(&store, &run, task, rep, suite)?)
                }
                None => output.print(&pi_eval::list_runs(&store)?),
            }
        }
        Command::History { config, sources } => {
            let workspace = Workspace::find(&sources.store)?;
            let suite = with_warnings_told(workspace.suite(&sources.suite, &[])?);
            output.print(&pi_eval::history(&suite, &workspace.open_store()?, config.as_deref())?)
        }
        Command::Merge { sources, store } => {
            let sources =
                sources.iter().map(|path| Store::open(path)).collect::<Result<Vec<_>, _>>()?;
            output.print(&MergeReport(Workspace::find(&store)?.open_store()?.merge(&sources)?))
        }
        Command::Completions { shell } => crate::manual::completions(shell),
        Command::Man { dir } => crate::manual::man(dir.as_deref())?,
    })
}

fn validate(suite: &Suite) -> Result<ValidateReport, Error> {
    pi_eval::require_sandbox(suite.runs_programs())?;
    let problems = pi_eval::suite::validate(suite);
    Ok(ValidateReport { tasks: suite.tasks.len(), fingerprint: suite.fingerprint(), problems })
}

fn preflight(configs: &[String], args: &JobArgs) -> Result<impl Report, Error> {
    let workspace = Workspace::find(&args.sources.store)?;
    let (suite, sides) =
        (workspace.optional_suite(&args.sources.suite, configs)?, workspace.sides(configs)?);
    with_progress(|listener| {
        pi_eval::preflight(suite.as_ref(), sides, workspace.calling(args), listener)
    })
}

fn run(args: &RunArgs, output: &Output) -> Result<Status, Error> {
    let workspace = Workspace::find(&args.job.sources.store)?;
    // A name that stands for several configs is refused here.
    Config::named(&args.config, workspace.project.as_ref(), Path::new(""))?;
    let configs = std::slice::from_ref(&args.config);
    collect(&workspace, configs, &args.job, &args.collect, output, |job| {
        let report = pi_eval::run(job, args.record.as_deref(), output.depth())?;
        Ok(args.min_pass_rate.into_iter().fold(report, RunReport::requiring_pass_rate))
    })
}

fn compare(args: &CompareArgs, output: &Output) -> Result<Status, Error> {
    let store = &args.job.sources.store;
    let example = args.example.then(tempfile::tempdir).transpose();
    let example = example
        .map_err(|error| Error::usage(error, "set TMPDIR to a folder that you can write"))?;
    let workspace = match &example {
        Some(dir) => Workspace::new(Some(example_project(dir.path())?), store),
        None => Workspace::find(store)?,
    };
    let by_rule = workspace.criteria(args.rule, args.frugal)?;
    let name = |typed: &String| workspace.name_of(typed, &args.configs);
    let requirements = (args.fail_if_worse.iter().map(|it| name(it).map(Requirement::NotBeaten)))
        .chain(args.require_better.iter().map(|it| name(it).map(Requirement::Better)))
        .chain(args.require_not_worse.iter().map(|it| name(it).map(Requirement::NotWorse)));
    let criteria = Criteria {
        margin: args.margin,
        requirements: requirements.collect::<Result<_, _>>()?,
        stop_early: args.stop_early.then_some(args.seed),
        depth: output.depth(),
        ..by_rule
    };
    collect(&workspace, &args.configs, &args.job, &args.collect, output, |job| {
        pi_eval::compare(job, &criteria)
    })
}

fn example_project(dir: &Path) -> Result<Project, Error> {
    pi_eval::example(dir)?;
    Project::load(&dir.join(Project::FILE))
}

/// Prints what `work` makes of the job, unless a dry run or a shard was asked for.
fn collect<R: Report>(
    workspace: &Workspace,
    configs: &[String],
    args: &JobArgs,
    how: &CollectArgs,
    output: &Output,
    work: impl FnOnce(Job) -> Result<R, Error>,
) -> Result<Status, Error> {
    Ok(match (how.dry_run, how.shard) {
        (true, shard) => {
            output.print(&workspace.with_job(configs, args, shard, pi_eval::dry_run)?)
        }
        (false, Some(_)) => {
            output.print(&workspace.with_job(configs, args, how.shard, pi_eval::collect_shard)?)
        }
        (false, None) => output.print(&workspace.with_job(configs, args, None, work)?),
    })
}

fn audit(configs: &[String], sources: &Sources) -> Result<impl Report, Error> {
    let workspace = Workspace::find(&sources.store)?;
    let (suite, mut sides) = workspace.suite_and_sides(&sources.suite, configs)?;
    // With no names, the project's live configs are met as runs in the store.
    let is_recorded = |side: &Source| matches!(side, Source::Config(c) if matches!(c.settings, Settings::Recorded(_)));
    sides.retain(|side| !configs.is_empty() || is_recorded(side));
    pi_eval::audit(
        Job { options: workspace.reading(), ..Job::new(&suite, sides) },
        configs.is_empty(),
    )
}

fn plan(args: &PlanArgs) -> Result<impl Report, Error> {
    let workspace = Workspace::find(&args.sources.store)?;
    let PlanArgs { difference, reps, margin, cost_per_reply, ref assumed, .. } = *args;
    let rule = args.rule.or(workspace.rule()?).unwrap_or_default();
    let question = Question { difference, rule, reps, margin, cost_per_reply };
    let has_no_side = args.configs.is_empty() && workspace.sides(&[])?.is_empty();
    if has_no_side || assumed.accuracy.or(assumed.disagreement).or(assumed.noise).is_some() {
        let usual = Assumptions::default();
        let assumptions = Assumptions {
            accuracy: assumed.accuracy.unwrap_or(usual.accuracy),
            disagreement: assumed.disagreement,
            noise: assumed.noise.unwrap_or(usual.noise),
        };
        return pi_eval::plan_from_assumptions(&assumptions, &question);
    }
    let (suite, mut sides) = workspace.suite_and_sides(&args.sources.suite, &args.configs)?;
    sides.truncate(args.configs.len().max(2));
    pi_eval::plan(Job { options: workspace.reading(), ..Job::new(&suite, sides) }, &question)
}
