//! Turns names into a suite, sides and criteria, as the project in force has them.

use std::path::{Path, PathBuf};

use pi_eval_import::{Logs, own_scores};
use pi_eval_runner::config::{Config, Project};
use pi_eval_runner::{Options, Source, Store, named_columns};
use pi_eval_stats::{Error as StatsError, Rule};
use pi_eval_suite::{LoadOptions, Subset, Suite};

use crate::pipeline::compare::Criteria;
use crate::pipeline::failures::failures;
use crate::pipeline::resolve::resolve;
use crate::{Error, Job};

/// A project, if there is one, and the store to use.
#[derive(Debug, Clone)]
pub struct Setup {
    /// What `pi-eval.toml` declares.
    pub project: Option<Project>,
    /// The store's folder.
    pub store: PathBuf,
}

/// A suite as a user asks for it.
#[derive(Debug, Clone, Default)]
pub struct SuiteRequest {
    /// A file, a folder or a built-in suite's name. `None` is the project's.
    pub path: Option<PathBuf>,
    /// What stands in for the file at `path`.
    pub contents: Option<Vec<u8>>,
    /// How to read it, and which tasks to take.
    pub options: LoadOptions,
    /// Take only the tasks that the run with this name failed.
    pub failed_in: Option<String>,
}

impl Setup {
    /// Unless it is named, the store is beside the project file.
    pub fn new(project: Option<Project>, store: Option<PathBuf>) -> Self {
        let beside = project.as_ref().map_or(Path::new(""), |project| &project.dir);
        Self { store: store.unwrap_or_else(|| beside.join(Options::default().store)), project }
    }

    /// The store.
    pub fn open_store(&self) -> Result<Store, Error> {
        Store::open(&self.store)
    }

    /// The suite, as the named configs need it.
    pub fn suite(&self, request: &SuiteRequest, configs: &[String]) -> Result<Suite, Error> {
        let declared = self.project.as_ref().and_then(|project| project.suite.as_ref());
        let path = request.path.as_ref().or(declared).ok_or_else(|| {
            let remedy = "name one with --suite or in pi-eval.toml; `pi-eval init` writes a project, \
                          and `pi-eval compare --example` shows one";
            Error::usage("there is no suite", remedy)
        })?;
        // All of a project's configs count, so that its suite is the same whichever of them run.
        let named = configs.iter().flat_map(|name| self.configs_named(name).unwrap_or_default());
        let own = self.project.iter().flat_map(|project| project.configs.iter().cloned());
        let mut options = request.options.clone();
        options.placed.extend(own.chain(named).flat_map(|config| named_columns(&config)));
        // A run's failures are found among all the tasks, before any are chosen.
        let later =
            request.failed_in.as_ref().map(|run| (run, std::mem::take(&mut options.subset)));
        let mut suite = match &request.contents {
            Some(contents) => Suite::from_bytes(path, contents, &options)?,
            None => Suite::load(path, &options)?,
        };
        if let Some((run, subset)) = later {
            let options = Options { store: self.store.clone(), ..Options::default() };
            let failed_in =
                Some(failures(Job { options, ..Job::new(&suite, vec![self.resolve(run)?]) })?);
            suite
                .choose(&Subset { failed_in, ..subset })
                .map_err(|fault| fault.in_file(path.display()))?;
        }
        Ok(suite)
    }

    /// Criteria with the rule that was asked for, or else the project's.
    pub fn criteria(&self, rule: Option<Rule>, frugal: bool) -> Result<Criteria, Error> {
        let declared = self.rule()?;
        if let Some(rule) = rule.filter(|rule| frugal && *rule != Rule::Strict) {
            return Err(StatsError::FrugalRule(rule).into());
        }
        let rule = rule.or(declared).unwrap_or_default().in_force(frugal);
        // The strict rule names no winner that the default would not, so it needs no declaring.
        let exploratory =
            declared.map_or(!matches!(rule, Rule::Combined | Rule::Strict), |it| it != rule);
        Ok(Criteria { rule, exploratory, frugal, ..Criteria::default() })
    }

    /// The rule that the project declares.
    pub fn rule(&self) -> Result<Option<Rule>, Error> {
        let written = self.project.as_ref().and_then(|project| project.rule.as_deref());
        let invalid = |error| Error::usage(format!("{}: {error}", Project::FILE), "correct `rule`");
        written.map(str::parse).transpose().map_err(invalid)
    }

    fn configs_named(&self, name: &str) -> Result<Vec<Config>, Error> {
        Config::all_named(name, self.project.as_ref(), Path::new(""))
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

    /// The suite and the sides. When only logs are named, and no suite, they bring their own
    /// tasks and scores: a project's suite is then not used.
    pub fn suite_and_sides(
        &self,
        request: &SuiteRequest,
        names: &[String],
    ) -> Result<(Suite, Vec<Source>), Error> {
        let logs: Option<Vec<_>> = names.iter().map(|name| self.logs(name)).collect();
        let Some(mut logs) = logs.filter(|logs| !logs.is_empty() && request.path.is_none()) else {
            // A pattern that matches no log needs no suite either.
            let mut patterns =
                names.iter().filter(|it| it.contains('*') && self.logs(it).is_none());
            let blame = |error| patterns.find_map(|it| self.resolve(it).err()).unwrap_or(error);
            return Ok((self.suite(request, names).map_err(blame)?, self.sides(names)?));
        };
        let LoadOptions { grader, template, columns, subset, .. } = &request.options;
        let chooses = subset.chooses() || request.failed_in.is_some();
        if grader.is_some() || template.is_some() || !columns.is_empty() || chooses {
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
        resolve(name, self.project.as_ref(), &self.store)
    }

    fn logs(&self, name: &str) -> Option<Logs> {
        let mut configs = self.project.iter().flat_map(|project| &project.configs);
        Logs::named(name).filter(|_| configs.all(|config| config.name != name))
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
