//! Configs that are made of other configs. The runner knows no such back end, so each is built here.

use std::path::{Path, PathBuf};

use pi_eval_core::Error;
use pi_eval_runner::backend::CustomSettings;
use pi_eval_runner::config::{Config, Settings};
use pi_eval_runner::{Composite, Exchange, Line, MAX_CONCURRENCY, Options, Source};
use pi_eval_suite::Task;

/// Each level multiplies the calls, so this is far beyond use.
const DEEPEST: usize = 4;

type Build = Box<dyn FnOnce(&Exchange) -> Result<Box<dyn Composite>, Error>>;

/// What a composite config names beyond itself.
#[cfg_attr(not(feature = "prereg"), expect(dead_code, reason = "only a lock covers the files"))]
pub(crate) struct Parts {
    pub configs: Vec<Config>,
    pub files: Vec<PathBuf>,
    /// A digest of what shapes its replies and is in no file.
    pub built_in: String,
    build: Build,
}

/// `None` for a config that is made of no others.
pub(crate) fn parts(config: &Config) -> Result<Option<Parts>, Error> {
    #[cfg(feature = "debate")]
    if matches!(config.settings, Settings::Debate(_)) {
        let parts = pi_eval_debate::parts(config)?;
        let (configs, files, built_in) =
            (parts.configs.clone(), parts.files.clone(), parts.digest.clone());
        let build = Box::new(|exchange: &_| pi_eval_debate::backend(parts, exchange, &connect));
        return Ok(Some(Parts { configs, files, built_in, build }));
    }
    #[cfg(feature = "review")]
    if let Some(parts) = pi_eval_review::Parts::of(config)? {
        let (configs, built_in) = (vec![parts.reviewer.clone()], parts.digest());
        let build = Box::new(|exchange: &_| parts.backend(exchange));
        return Ok(Some(Parts { configs, files: Vec::new(), built_in, build }));
    }
    let mut settings = config.settings.clone();
    let is_reviewed =
        settings.program_mut().is_some_and(|it| it.reviewer.is_some() || it.review.is_some());
    let feature = match settings {
        Settings::Debate(_) => "debate",
        _ if is_reviewed => "review",
        _ => return Ok(None),
    };
    let remedy = format!("build pi-eval with the feature `{feature}`");
    Err(config.invalid("backend", format!("this build has no {feature} code"), remedy))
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
            let config = options.fit(config, tasks);
            Ok(match build(&config, &exchange)? {
                Some((config, backend)) => Source::Composite(config, backend),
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
        Some((config, backend)) => exchange.compose(&config, backend),
        None => exchange.open(config),
    }
}

type Built = (Config, Box<dyn Composite>);

fn build(config: &Config, exchange: &Exchange) -> Result<Option<Built>, Error> {
    let whole = as_whole(config)?;
    parts(config)?.map(|parts| Ok((whole, (parts.build)(exchange)?))).transpose()
}

/// The config that a run checks and prices replies by. Only a composite one differs.
pub(crate) fn as_whole(config: &Config) -> Result<Config, Error> {
    let (members, mut config) = (members(config)?, config.clone());
    if members.len() == 1 {
        return Ok(config);
    }
    // Each part is held to its own label; what it may take on trust, the whole may too.
    let is_trusting = members.iter().any(|it| it.settings.claims().allow_unverified == Some(true));
    if matches!(config.settings, Settings::Debate(_)) {
        config.settings = Settings::Custom(CustomSettings::default());
    }
    if let Some(claims) = config.settings.claims_mut() {
        // Each part's calls are priced by its own config.
        (claims.allow_unverified, claims.price, claims.model) = (Some(is_trusting), None, None);
    }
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
    for part in parts(config)?.into_iter().flat_map(|parts| parts.configs) {
        members.extend(members_within(&part, &chain)?);
    }
    Ok(members)
}
