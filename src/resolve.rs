//! Finds what a config argument names.

use std::path::Path;

use pi_eval_import::Logs;
use pi_eval_runner::config::{Config, Project};
use pi_eval_runner::{Run, Source, Store};
use pi_eval_suite::suggest;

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
        return Ok(Source::Stored(Run::load(path)?));
    }
    if let Some(logs) = Logs::named(argument) {
        return Ok(Source::Imported(logs.replies()?));
    }
    if let Some(config) = config {
        return Ok(Source::Config(config));
    }
    if let Some(run) = Store::open(store)?.find(argument)? {
        return Ok(Source::Stored(run));
    }
    let remedy = match suggest(argument, configs.iter().map(|config| &*config.name)) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None if path.is_dir() => "name a log inside this folder".to_owned(),
        None => "give a name from pi-eval.toml, a .toml file, provider/model:thinking, a run from \
             `pi-eval show`, or another harness's log"
            .to_owned(),
    };
    Err(Error::usage(format!("`{argument}` names no config"), remedy))
}
