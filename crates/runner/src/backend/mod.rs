//! Back ends: the things that turn a request into a reply.

mod agent;
pub(crate) mod api;
pub(crate) mod app;
mod composite;
mod confinement;
mod failure;
mod headers;
pub(crate) mod inputs;
mod process;

use std::time::Duration;

pub use api::{BatchService, Supports};
pub use composite::Tab;
pub use failure::{Failure, FailureKind};
pub use futures_util::future::BoxFuture;
pub use pi_eval_core::evidence::Resolved;
use pi_eval_suite::Task;

use crate::call::Caller;
pub use crate::call::Watch;
use crate::config::{BackendKind, Config};
pub use crate::identity::Deployment;
pub use crate::pace::Queueing;
use crate::preflight::{Attestation, Check, Probe};
use crate::{Error, Refusal, Reply, Request};

/// Keys that mean something for every config.
const GENERAL_KEYS: [&str; 7] =
    ["backend", "model", "served_as", "thinking", "tools", "price", "allow_unverified"];

/// Keys that a user would take to have changed the replies.
const SHAPING_KEYS: [&str; 5] = ["system", "template", "temperature", "seed", "max_tokens"];

/// Something that answers requests.
///
/// The runner retries, times, prices, stores and checks each call, so a back end only makes it.
pub trait Backend: Send + Sync {
    /// The settings that really reach the model. Two back ends that agree here are the same.
    fn resolved(&self) -> Resolved;

    /// Makes one attempt at a call. Dropping the future must abandon it.
    fn call<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply, Failure>>;

    /// Gathers evidence that the config runs as labelled. By default it sends probes.
    fn attest<'a>(&'a self, caller: &'a Caller) -> BoxFuture<'a, Result<Attestation, Error>> {
        Box::pin(Probe::default().attest(caller))
    }

    /// What the server has behind the config now, which can change while the config does not.
    /// Replies from another deployment are not reused.
    fn deployment(&self, _inquiry: Inquiry) -> BoxFuture<'_, Deployment> {
        Box::pin(async { Deployment::default() })
    }

    /// Fails if a call would need a key that this process's environment lacks.
    fn require_key(&self) -> Result<(), Failure> {
        Ok(())
    }

    /// Whether the replies can change with no sign, so that finished runs must not be reused.
    fn changes_unseen(&self) -> bool {
        self.lines().iter().any(|line| line.backend().changes_unseen())
    }

    /// Whether what answers is started in its config's folder, so that the files there show a change.
    fn runs_beside_its_config(&self) -> bool {
        let mut unseen =
            self.lines().iter().map(crate::Line::backend).filter(|it| it.changes_unseen());
        !self.lines().is_empty() && unseen.all(Backend::runs_beside_its_config)
    }

    /// The check that fails, if this task cannot be sent as it is written.
    fn cannot_send(&self, _task: &Task) -> Option<Check> {
        None
    }

    /// Whether it acts on [`Request::folder`], and so can do workspace tasks.
    fn works_in_folders(&self) -> bool {
        false
    }

    /// The most output tokens that a call can produce, if that is known.
    fn output_cap(&self) -> Option<u32> {
        None
    }

    /// Whether a call's cost has no bound, as with an agent that takes as many turns as it likes. A
    /// budget is then checked between calls, and can be overshot by those in flight.
    fn is_unbounded(&self) -> bool {
        !self.lines().is_empty()
    }

    /// The model API behind it, if it is one. Calls then go through that, at the server's own pace.
    fn model_api(&self) -> Option<&dyn ModelApi> {
        None
    }

    /// The provider's batch service, if it has one.
    fn batch_service(&self) -> Option<&dyn BatchService> {
        None
    }

    /// The lines through which a composite back end makes all its calls. The run's budget and
    /// concurrency then apply to those calls, not to the back end's own.
    fn lines(&self) -> &[crate::Line] {
        &[]
    }

    /// The same [`lines`](Self::lines), for the runner to put under its limits.
    fn lines_mut(&mut self) -> &mut [crate::Line] {
        &mut []
    }

    /// The most that a composite back end's lines would call and spend for this request.
    fn estimate(&self, _request: &Request) -> Option<crate::Estimate> {
        None
    }

    /// Whether replies state their own cost, so that no price is needed.
    fn reports_cost(&self) -> bool {
        !self.lines().is_empty()
    }
}

/// How far a back end may go to learn its [`Deployment`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Inquiry {
    /// It may ask the server to describe itself.
    Ask,
    /// It may also have the model compute something, where that is free.
    Measure,
}

/// A model on a server that takes many calls at once.
pub trait ModelApi: Send + Sync {
    /// The server's scheme, host and port. All models there share one pace.
    fn origin(&self) -> String;

    /// What the server does with calls that it has no room for.
    fn queueing(&self) -> Queueing;

    /// As [`Backend::call`], but under a watch that keeps time in a queue off its limits.
    fn call<'a>(
        &'a self,
        request: &'a Request,
        watch: &'a Watch<'a>,
    ) -> BoxFuture<'a, Result<Reply, Failure>>;
}

/// Builds the back end that a live config names.
pub(crate) fn build(config: &Config) -> Result<Box<dyn Backend>, Error> {
    Ok(match config.settings.backend {
        BackendKind::Openai
        | BackendKind::OpenaiResponses
        | BackendKind::Anthropic
        | BackendKind::Gemini => Box::new(api::ApiBackend::new(config)?),
        BackendKind::Pi => agent::pi(config)?,
        BackendKind::ClaudeCode => agent::claude_code(config)?,
        BackendKind::Codex => agent::codex(config)?,
        BackendKind::GeminiCli => agent::gemini_cli(config)?,
        BackendKind::Command => Box::new(app::Command::new(config)?),
        BackendKind::Http => Box::new(app::Http::new(config)?),
        BackendKind::Debate => {
            let remedy = "name a config that calls one model";
            return Err(config.invalid("backend", "a debate cannot be used here", remedy));
        }
        BackendKind::Recorded => {
            let remedy = "name a config that calls a model";
            return Err(config.invalid("backend", "recorded replies cannot be called", remedy));
        }
    })
}

/// Rejects each key that is set although this back end would ignore it.
pub fn reject_unused_keys(config: &Config, used: &[&str]) -> Result<(), Error> {
    let backend = config.settings.backend;
    for (key, value) in config.settings.entries() {
        if value.is_null() || GENERAL_KEYS.iter().chain(used).any(|known| *known == key) {
            continue;
        }
        let remedy = format!("remove `{key}`, or use a back end that takes it");
        return Err(if SHAPING_KEYS.contains(&key.as_str()) {
            let found =
                format!("it never reaches the model: the {backend} back end cannot send it");
            Refusal::of(&config.name, Check::mismatch(&key, value, found, remedy)).into()
        } else {
            config.invalid(&key, format!("the {backend} back end does not use `{key}`"), remedy)
        });
    }
    Ok(())
}

/// The config's `keys` that are set, as a start for [`Backend::resolved`].
pub(crate) fn resolve_keys(config: &Config, keys: &[&str]) -> Resolved {
    let entries = config.settings.entries().into_iter();
    entries.filter(|(key, value)| !value.is_null() && keys.contains(&key.as_str())).collect()
}

/// The check that fails for a back end that takes one prompt, if this task has more.
pub fn needs_more_than_a_prompt(task: &Task, found: &str, remedy: &str) -> Option<Check> {
    let asked = || format!("task {} has earlier turns or tools", task.id);
    (task.messages.len() > 1 || !task.tools.is_empty())
        .then(|| Check::mismatch("tasks", asked(), found, remedy))
}

/// The check that fails, if this task has a workspace and the back end cannot work in one.
pub(crate) fn needs_a_folder(backend: &dyn Backend, task: &Task) -> Option<Check> {
    (task.workspace().is_some() && !backend.works_in_folders()).then(|| {
        let asked = format!("task {} is done in a workspace", task.id);
        let found = "this back end only exchanges messages, and has no tools to change files with";
        let remedy = "use an agent back end: pi, claude-code, codex, gemini-cli or command";
        Check::mismatch("tasks", asked, found, remedy)
    })
}

/// A time limit from the config, or `default` seconds.
pub(crate) fn time_limit(
    config: &Config,
    key: &str,
    seconds: Option<f64>,
    default: f64,
) -> Result<Duration, Error> {
    const WEEK: f64 = 7.0 * 24.0 * 3600.0;
    match seconds.unwrap_or(default) {
        seconds if seconds > 0.0 && seconds <= WEEK => Ok(Duration::from_secs_f64(seconds)),
        _ => Err(config.invalid(
            key,
            format!("`{key}` is out of range"),
            "give it in seconds, above 0 and at most a week",
        )),
    }
}
