//! Turns arguments and the project file into a suite, sides and options.

use std::ops::Deref;

use pi_eval::runner::config::Project;
use pi_eval::runner::{Interrupt, Options, Shard, Source};
use pi_eval::sandbox::Sandbox;
use pi_eval::suite::{LoadOptions, Subset, Suite};
use pi_eval::{Error, Job, Setup, SuiteRequest};

use crate::args::{JobArgs, NamedSuite, StoreArg, SubsetArgs, SuiteArgs};
use crate::output::tell;
use crate::progress::with_progress;
use crate::target::{self, Target};

/// The exit code of a program that Ctrl-C ends, by convention.
const INTERRUPTED: i32 = 130;

pub struct Workspace(Setup);

impl Deref for Workspace {
    type Target = Setup;

    fn deref(&self) -> &Setup {
        &self.0
    }
}

impl Workspace {
    /// The project in or above the current folder, if there is one.
    pub fn find(store: &StoreArg) -> Result<Self, Error> {
        Ok(Self::new(Project::find()?, store))
    }

    pub fn new(project: Option<Project>, store: &StoreArg) -> Self {
        Self(Setup::new(project, store.store.clone()))
    }

    pub fn optional_suite(
        &self,
        args: &SuiteArgs,
        configs: &[String],
    ) -> Result<Option<Suite>, Error> {
        let is_named =
            args.suite.is_some() || self.project.as_ref().is_some_and(|it| it.suite.is_some());
        is_named.then(|| self.suite(args, configs)).transpose()
    }

    pub fn suite(&self, args: &SuiteArgs, configs: &[String]) -> Result<Suite, Error> {
        self.0.suite(&args.request(), configs).map(with_sandbox_told)
    }

    pub fn suite_and_sides(
        &self,
        args: &SuiteArgs,
        names: &[String],
    ) -> Result<(Suite, Vec<Source>), Error> {
        let (suite, sides) = self.0.suite_and_sides(&args.request(), names)?;
        Ok((with_warnings_told(with_sandbox_told(suite)), sides))
    }

    /// Gives `work` the job that the arguments describe, and shows its progress.
    pub fn with_job<R>(
        &self,
        configs: &[String],
        args: &JobArgs,
        shard: Option<Shard>,
        work: impl FnOnce(Job) -> Result<R, Error>,
    ) -> Result<R, Error> {
        let (suite, sides) = self.suite_and_sides(&args.sources.suite, configs)?;
        let options = Options { shard, ..self.calling(args) };
        with_progress(|listener| {
            work(Job { suite: kept(suite), sides, reps: args.reps, options, listener })
        })
    }

    /// Options for a command that only reads.
    pub fn reading(&self) -> Options {
        let reports = target::as_typed().filter_map(|typed| typed.parse::<Target>().ok());
        let hidden = reports.map(|report| report.path).filter(|path| path.is_file());
        Options { store: self.store.clone(), hidden: hidden.collect(), ..Options::default() }
    }

    /// Options for a command that may call models, which Ctrl-C then stops in good order.
    pub fn calling(&self, args: &JobArgs) -> Options {
        let interrupt = interrupt_on_ctrl_c();
        let JobArgs { concurrency, fresh, batch, budget, .. } = *args;
        Options { concurrency, fresh, batch, budget, interrupt, ..self.reading() }
    }
}

impl SuiteArgs {
    fn request(&self) -> SuiteRequest {
        let SubsetArgs { limit, categories, ids, failed_in } = &self.subset;
        let subset = Subset {
            categories: categories.clone(),
            ids: ids.clone(),
            limit: *limit,
            failed_in: None,
        };
        let (grader, template, columns) =
            (self.grader.clone(), self.template.clone(), self.columns.clone());
        let options = LoadOptions { grader, template, columns, subset, ..LoadOptions::default() };
        SuiteRequest {
            path: self.suite.clone(),
            contents: None,
            options,
            failed_in: failed_in.clone(),
        }
    }
}

fn with_sandbox_told(suite: Suite) -> Suite {
    if Sandbox::is_opted_out() && suite.runs_programs() {
        tell("note: as you asked, this suite's programs run with no sandbox");
    }
    suite
}

impl NamedSuite {
    /// A suite that is named needs no project, so a broken one cannot get in its way.
    pub fn load(&self) -> Result<Suite, Error> {
        let store = StoreArg { store: self.store.clone() };
        match self.path.as_ref().or(self.options.suite.as_ref()) {
            Some(path) => {
                let request = SuiteRequest { path: Some(path.clone()), ..self.options.request() };
                let setup = Setup::new(Project::find().ok().flatten(), store.store);
                setup.suite(&request, &[]).map(with_sandbox_told)
            }
            None => Workspace::find(&store)?.suite(&self.options, &[]),
        }
    }
}

/// Keeps a value until the process ends, which frees a large one far sooner than dropping it would.
pub fn kept<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

/// Says what loading had to infer or pass over, for the commands that do not list every problem.
pub fn with_warnings_told(suite: Suite) -> Suite {
    const TOLD: usize = 5;
    for warning in suite.warnings.iter().take(TOLD) {
        warning.to_string().lines().for_each(tell);
    }
    if suite.warnings.len() > TOLD {
        tell("note: `pi-eval validate` lists more warnings");
    }
    suite
}

pub fn interrupt_on_ctrl_c() -> Interrupt {
    let interrupt = Interrupt::default();
    let handle = interrupt.clone();
    // Without the handler Ctrl-C still ends the program, and every reply is already saved.
    let _ = ctrlc::set_handler(move || {
        if !handle.request() {
            std::process::exit(INTERRUPTED);
        }
    });
    interrupt
}
