//! Finds what a config argument names.

use std::path::Path;

use pi_eval_core::text::suggest;
use pi_eval_import::Logs;
use pi_eval_runner::config::{Config, Project};
use pi_eval_runner::{Exchange, Run, Source, Store};

use crate::Error;

/// Resolves, in this order: a name in the project, a config file, a stored run's folder, another
/// harness's logs, a `provider/model:thinking` shorthand, and a run in the store at `store`.
pub fn resolve(argument: &str, project: Option<&Project>, store: &Path) -> Result<Source, Error> {
    let configs = project.map_or(&[][..], |project| &project.configs);
    let path = Path::new(argument);
    let config = Config::named(argument, project, Path::new(""))?;
    let is_written = |config: &Config| config.file().is_some();
    if let Some(config) = config.clone().filter(is_written) {
        return Ok(Source::Config(config));
    }
    if Run::is_at(path) {
        return Ok(stored(Run::load(path)?, configs));
    }
    if let Some(logs) = Logs::named(argument) {
        return Ok(Source::Imported(logs.replies()?));
    }
    if let Some(config) = config {
        return Ok(Source::Config(config));
    }
    if let Some(run) = Store::open(store)?.find(argument)? {
        return Ok(stored(run, configs));
    }
    let remedy = match suggest(argument, configs.iter().map(|config| &*config.name)) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None if argument.contains('*') => "no file matches this pattern; check its folder".into(),
        None if path.is_dir() => "name a log inside this folder".to_owned(),
        None => "give a name from pi-eval.toml, a .toml file, provider/model:thinking, a run from \
             `pi-eval show`, or another harness's log"
            .to_owned(),
    };
    Err(Error::usage(format!("`{argument}` names no config"), remedy))
}

/// A stored run, at the price that the config of its name has now.
fn stored(run: Run, configs: &[Config]) -> Source {
    let file = || Config::load(Path::new(&format!("{}.toml", run.name()))).ok();
    let config = configs.iter().find(|config| config.name == run.name()).cloned().or_else(file);
    let Some(config) = config else { return Source::Stored(run) };
    let is_composite =
        crate::pipeline::composite::members(&config).is_ok_and(|members| members.len() > 1);
    Source::Stored(match is_composite.then(|| crate::connect(&Exchange::new(1, None), &config)) {
        Some(Ok(line)) => run.priced_by_parts(&line),
        Some(Err(_)) => run,
        None => run.priced_by(&config),
    })
}
