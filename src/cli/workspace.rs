//! Turns arguments and the project file into a suite, sides and options.

use std::path::{Path, PathBuf};

use pi_eval::import::{Logs, own_scores};
use pi_eval::runner::config::{Config, Project};
use pi_eval::runner::{Interrupt, Options, Shard, Source, Store, named_columns};
use pi_eval::sandbox::Sandbox;
use pi_eval::stats::Rule;
use pi_eval::suite::{LoadOptions, Subset, Suite};
use pi_eval::{Error, Job};

use crate::args::{JobArgs, NamedSuite, StoreArg, SubsetArgs, SuiteArgs};
use crate::output::tell;
use crate::progress::with_progress;
use crate::target::{self, Target};

/// The exit code of a program that Ctrl-C ends, by convention.
const INTERRUPTED: i32 = 130;

pub struct Workspace {
    pub project: Option<Project>,
    pub store: PathBuf,
}

impl Workspace {
    /// The project in or above the current folder, if there is one.
    pub fn find(store: &StoreArg) -> Result<Self, Error> {
        Ok(Self::new(Project::find()?, store))
    }

    pub fn new(project: Option<Project>, store: &StoreArg) -> Self {
        let beside = project.as_ref().map_or(Path::new(""), |project| &project.dir);
        let store = store.store.clone().unwrap_or_else(|| beside.join(Options::default().store));
        Self { project, store }
    }

    pub fn open_store(&self) -> Result<Store, Error> {
        Store::open(&self.store)
    }

    /// The suite that the arguments or the project name, if either does, as the named configs need it.
    pub fn optional_suite(
        &self,
        args: &SuiteArgs,
        configs: &[String],
    ) -> Result<Option<Suite>, Error> {
        let path = args
            .suite
            .as_ref()
            .or(self.project.as_ref().and_then(|project| project.suite.as_ref()));
        path.map(|path| self.load(path, args, configs)).transpose()
    }

    fn load(&self, path: &Path, args: &SuiteArgs, configs: &[String]) -> Result<Suite, Error> {
        let SubsetArgs { limit, categories, ids, failed_in } = &args.subset;
        let subset = Subset {
            categories: categories.clone(),
            ids: ids.clone(),
            limit: *limit,
            failed_in: None,
        };
        // All of a project's configs count, so that its suite is the same whichever of them run.
        let named = configs.iter().flat_map(|name| self.configs_named(name).unwrap_or_default());
        let own = self.project.iter().flat_map(|project| project.configs.iter().cloned());
        let options = LoadOptions {
            grader: args.grader.clone(),
            template: args.template.clone(),
            columns: args.columns.clone(),
            placed: own.chain(named).flat_map(|config| named_columns(&config)).collect(),
            subset: if failed_in.is_some() { Subset::default() } else { subset.clone() },
        };
        let mut suite = Suite::load(path, &options)?;
        if Sandbox::is_opted_out() && suite.runs_programs() {
            tell("note: as you asked, this suite's programs run with no sandbox");
        }
        if let Some(run) = failed_in {
            let job = Job { options: self.reading(), ..Job::new(&suite, vec![self.resolve(run)?]) };
            let failed_in = Some(pi_eval::failures(job)?);
            suite
                .choose(&Subset { failed_in, ..subset })
                .map_err(|fault| fault.in_file(path.display()))?;
        }
        Ok(suite)
    }

    fn configs_named(&self, name: &str) -> Result<Vec<Config>, Error> {
        Config::all_named(name, self.project.as_ref(), Path::new(""))
    }

    pub fn suite(&self, args: &SuiteArgs, configs: &[String]) -> Result<Suite, Error> {
        self.optional_suite(args, configs)?.ok_or_else(|| {
            let remedy = "name one with --suite or in pi-eval.toml; `pi-eval init` writes a project, \
                          and `pi-eval compare --example` shows one";
            Error::usage("there is no suite", remedy)
        })
    }

    /// The named configs, or else all of the project's.
    pub fn sides(&self, names: &[String]) -> Result<Vec<Source>, Error> {
        if names.is_empty() {
            let configs = self.project.iter().flat_map(|project| &project.configs);
            return Ok(configs.cloned().map(Source::Config).collect());
        }
        let (mut sides, mut typed) = (Vec::new(), Vec::new());
        for name in names {
            let grid = self.configs_named(name)?;
            if grid.len() > 1 {
                typed.extend(grid.iter().map(|config| config.name.clone()));
                sides.extend(grid.into_iter().map(Source::Config));
            } else {
                typed.push(name.clone());
                sides.push(self.resolve(name)?);
            }
        }
        let stems = Vec::from_iter(sides.iter().map(Source::name));
        for (side, name) in sides.iter_mut().zip(told_apart(&stems, &typed)) {
            match side {
                Source::Config(config) => config.name = name,
                Source::Imported(log) => log.name = name,
                _ => {}
            }
        }
        Ok(sides)
    }

    /// The suite and the sides. When only logs are named, and no `--suite`, they bring their own
    /// tasks and scores: a project's suite is then not used.
    pub fn suite_and_sides(
        &self,
        args: &SuiteArgs,
        names: &[String],
    ) -> Result<(Suite, Vec<Source>), Error> {
        let logs: Option<Vec<_>> = names.iter().map(|name| self.logs(name)).collect();
        let Some(mut logs) = logs.filter(|logs| !logs.is_empty() && args.suite.is_none()) else {
            return Ok((with_warnings_told(self.suite(args, names)?), self.sides(names)?));
        };
        let SubsetArgs { limit, categories, ids, failed_in } = &args.subset;
        let chooses =
            limit.is_some() || !categories.is_empty() || !ids.is_empty() || failed_in.is_some();
        if args.grader.is_some() || args.template.is_some() || !args.columns.is_empty() || chooses {
            let remedy = "add --suite to grade the replies again";
            return Err(Error::usage(
                "flags that shape or choose tasks do not apply to logs",
                remedy,
            ));
        }
        let stems = Vec::from_iter(logs.iter().map(|logs| logs.name.clone()));
        logs.iter_mut().zip(told_apart(&stems, names)).for_each(|(logs, name)| logs.name = name);
        let (suite, sides) = own_scores(&logs)?;
        Ok((suite, sides.into_iter().map(Source::Imported).collect()))
    }

    /// The name of the side that was typed so among `configs`; for a file or a stored run, they differ.
    pub fn name_of(&self, typed: &str, configs: &[String]) -> Result<String, Error> {
        let Some(side) = configs.iter().position(|config| config == typed) else {
            return Ok(typed.to_owned());
        };
        let stem = |name: &String| match self.logs(name) {
            Some(logs) => Ok(logs.name),
            None if name != typed && self.configs_named(name)?.len() > 1 => Ok(name.clone()),
            None => self.resolve(name).map(|side| side.name()),
        };
        let stems = configs.iter().map(stem).collect::<Result<Vec<_>, _>>()?;
        Ok(told_apart(&stems, configs).swap_remove(side))
    }

    fn resolve(&self, name: &str) -> Result<Source, Error> {
        pi_eval::resolve(name, self.project.as_ref(), &self.store)
    }

    fn logs(&self, name: &str) -> Option<Logs> {
        let mut configs = self.project.iter().flat_map(|project| &project.configs);
        Logs::named(name).filter(|_| configs.all(|config| config.name != name))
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

    /// The rule that the project declares.
    pub fn rule(&self) -> Result<Option<Rule>, Error> {
        let written = self.project.as_ref().and_then(|project| project.rule.as_deref());
        let invalid = |error| Error::usage(format!("{}: {error}", Project::FILE), "correct `rule`");
        written.map(str::parse).transpose().map_err(invalid)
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

impl NamedSuite {
    /// A suite that is named needs no project, so a broken one cannot get in its way.
    pub fn load(&self) -> Result<Suite, Error> {
        let store = StoreArg { store: self.store.clone() };
        match self.path.as_ref().or(self.options.suite.as_ref()) {
            Some(path) => Workspace::new(Project::find().ok().flatten(), &store).load(
                path,
                &self.options,
                &[],
            ),
            None => Workspace::find(&store)?.suite(&self.options, &[]),
        }
    }
}

/// Files in two folders can share a stem; then only what was typed tells them apart.
fn told_apart(stems: &[String], typed: &[String]) -> Vec<String> {
    let is_shared = |stem| stems.iter().filter(|other| *other == stem).count() > 1;
    stems
        .iter()
        .zip(typed)
        .map(|(stem, typed)| if is_shared(stem) { typed } else { stem })
        .cloned()
        .collect()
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
