//! Configs that are made of other configs. The runner knows no such back end, so each is built here.

use std::path::{Path, PathBuf};

use pi_eval_core::Error;
use pi_eval_review as review;
use pi_eval_runner::backend::Backend;
use pi_eval_runner::config::{BackendKind, Config};
use pi_eval_runner::{Exchange, Line, MAX_CONCURRENCY, Options, Source};
use pi_eval_suite::Task;

/// Each level multiplies the calls, so this is far beyond use.
const DEEPEST: usize = 4;

/// What a config names beyond itself.
#[derive(Default)]
pub(crate) struct Parts {
    pub configs: Vec<Config>,
    pub files: Vec<PathBuf>,
    /// A digest of what shapes its replies and is in no file.
    pub built_in: Option<String>,
}

pub(crate) fn parts(config: &Config) -> Result<Parts, Error> {
    Ok(match config.settings.backend {
        BackendKind::Debate => {
            let parts = pi_eval_debate::parts(config)?;
            Parts { configs: parts.speakers, files: parts.files, built_in: Some(parts.digest) }
        }
        _ => match review::Parts::of(config)? {
            Some(parts) => Parts {
                built_in: Some(parts.digest()),
                configs: vec![parts.reviewer],
                files: vec![],
            },
            None => Parts::default(),
        },
    })
}

/// The back end of a composite config; `None` for any other.
fn backend(config: &Config, exchange: &Exchange) -> Result<Option<Box<dyn Backend>>, Error> {
    Ok(match config.settings.backend {
        BackendKind::Debate => {
            Some(pi_eval_debate::backend(pi_eval_debate::parts(config)?, exchange, &connect)?)
        }
        _ => review::Parts::of(config)?.map(|parts| parts.backend(exchange)).transpose()?,
    })
}

/// The sides of a run, with a back end for each that is composite.
pub(crate) fn sides(
    sides: Vec<Source>,
    tasks: &[Task],
    options: &Options,
) -> Result<Vec<Source>, Error> {
    // The runner puts these lines under its own budget and concurrency.
    let exchange = Exchange::new(MAX_CONCURRENCY, None);
    let side = |source| match source {
        Source::Config(config) => {
            let config = config.for_tasks(tasks, options);
            Ok(match build(&config, &exchange)? {
                Some((config, backend)) => Source::Custom(config, backend),
                None => Source::Config(config),
            })
        }
        other => Ok(other),
    };
    sides.into_iter().map(side).collect()
}

/// A line to any live config, composite or not.
pub fn connect(exchange: &Exchange, config: &Config) -> Result<Line, Error> {
    match build(config, exchange)? {
        Some((config, backend)) => exchange.connect(&config, backend),
        None => exchange.open(config),
    }
}

type Built = (Config, Box<dyn Backend>);

fn build(config: &Config, exchange: &Exchange) -> Result<Option<Built>, Error> {
    let whole = as_whole(config)?;
    Ok(backend(config, exchange)?.map(|backend| (whole, backend)))
}

/// The config that a run checks and prices replies by. Only a composite one differs.
pub(crate) fn as_whole(config: &Config) -> Result<Config, Error> {
    let (members, mut config) = (members(config)?, config.clone());
    if members.len() == 1 {
        return Ok(config);
    }
    // Each part is held to its own label; what it may take on trust, the whole may too.
    let is_trusting = members.iter().any(|member| member.settings.allow_unverified == Some(true));
    config.settings.allow_unverified = Some(is_trusting);
    // Each part's calls are priced by its own config.
    (config.settings.price, config.settings.model) = (None, None);
    Ok(config)
}

/// The config, and all that it names at any depth. One that names itself is refused.
pub(crate) fn members(config: &Config) -> Result<Vec<Config>, Error> {
    members_within(config, &[])
}

fn members_within(config: &Config, outer: &[&Config]) -> Result<Vec<Config>, Error> {
    let identity = |config: &Config| {
        (config.file().map(Path::canonicalize).and_then(Result::ok), config.name.clone())
    };
    let chain = [outer, &[config]].concat();
    let fault = match outer.iter().any(|other| identity(other) == identity(config)) {
        true => Some("names itself"),
        false => (outer.len() > DEEPEST).then_some("is nested too deeply"),
    };
    if let Some(fault) = fault {
        let names = Vec::from_iter(chain.iter().map(|config| &*config.name)).join(" > ");
        let message = format!("`{}` {fault}: {names}", config.name);
        return Err(config.invalid("speakers", message, "name configs that call a model"));
    }
    let mut members = vec![config.clone()];
    for part in parts(config)?.configs {
        members.extend(members_within(&part, &chain)?);
    }
    Ok(members)
}
