//! A plan with the suite and the configs that it names.

use std::path::{Path, PathBuf};

use pi_eval_runner::config::{Config, Project, Settings};
use pi_eval_runner::{Listener, Options, Source, named_columns};
use pi_eval_suite::{LoadOptions, Suite, built_in_names};
use toml::Spanned;

use super::place::Place;
use super::plan::Plan;
use super::refuse;
use crate::{Criteria, Error, Job};

pub(super) struct Study {
    pub plan: Plan,
    pub criteria: Criteria,
    pub suite: Suite,
    pub configs: [Config; 2],
}

impl Study {
    pub fn load(place: &Place) -> Result<Self, Error> {
        let plan = Plan::load(&place.typed)?;
        let (criteria, project) = (plan.criteria()?, Project::find_from(&place.dir)?);
        let (a, b) = (&plan.written.a, &plan.written.b);
        let config = |named| config(place, &plan, named, project.as_ref());
        let mut configs = [config(a)?, config(b)?];
        // Files in two folders can share a stem.
        if configs[0].name == configs[1].name {
            configs[0].name.clone_from(a.get_ref());
            configs[1].name.clone_from(b.get_ref());
        }
        Ok(Self {
            suite: suite(
                place,
                &plan,
                configs.iter().chain(project.iter().flat_map(|it| &it.configs)),
            )?,
            plan,
            criteria,
            configs,
        })
    }

    /// The sides that call models.
    pub fn live(&self) -> Vec<Source> {
        self.configs.iter().cloned().map(Source::Config).collect()
    }

    pub fn job<'a>(&'a self, sides: Vec<Source>, options: &Options, hear: Listener<'a>) -> Job<'a> {
        let (reps, options) = (Some(self.plan.reps()), options.clone());
        Job { reps, options, listener: hear, ..Job::new(&self.suite, sides) }
    }
}

/// A path written in the plan. Forward slashes work on every system.
pub(super) fn beside(place: &Place, written: &str) -> PathBuf {
    place.typed.with_file_name(written.replace('\\', "/"))
}

fn suite<'c>(
    place: &Place,
    plan: &Plan,
    configs: impl Iterator<Item = &'c Config>,
) -> Result<Suite, Error> {
    let written = &plan.written.suite;
    let (name, path) = (written.get_ref(), beside(place, written.get_ref()));
    let options =
        LoadOptions { placed: configs.flat_map(named_columns).collect(), ..LoadOptions::default() };
    if path.exists() {
        return Ok(Suite::load(&path, &options)?);
    }
    if !built_in_names().any(|built_in| built_in == name) {
        let message = format!("there is no suite at {}", path.display());
        return Err(plan.invalid(written.span(), &message, "paths are relative to the plan"));
    }
    // Through an include, so that a namesake in the current folder cannot stand in for it.
    let includer = format!("name = {name:?}\ninclude = [{name:?}]");
    Ok(Suite::from_bytes(&place.typed, includer.as_bytes(), &options)?)
}

fn config(
    place: &Place,
    plan: &Plan,
    named: &Spanned<String>,
    project: Option<&Project>,
) -> Result<Config, Error> {
    let (name, path) = (named.get_ref(), beside(place, named.get_ref()));
    let in_project = project.is_some_and(|project| project.configs.iter().any(|c| c.name == *name));
    let is_path =
        !in_project && (path.exists() || Path::new(name).extension() == Some("toml".as_ref()));
    let argument = if is_path { path.display().to_string() } else { name.clone() };
    match crate::resolve(&argument, project, &place.usual_store()) {
        Ok(Source::Config(config)) if !matches!(config.settings, Settings::Recorded(_)) => {
            Ok(config)
        }
        Ok(_) => Err(refuse(
            place,
            "replies",
            "replies that are collected for this lock",
            format!(
                "`{name}` names recorded or stored replies, and a plan cannot reuse older replies"
            ),
            "name a config that calls a model or runs a command",
        )),
        Err(Error::Usage(said)) => Err(plan.invalid(named.span(), &said.message, &said.remedy)),
        Err(other) => Err(other),
    }
}
