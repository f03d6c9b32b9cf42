//! Agent CLIs as back ends. Each supplies a way to take one turn; the rest is shared.

mod claude;
mod codex;
mod events;
mod evidence;
mod gemini;
mod launcher;
mod pi;
mod sandbox;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use pi_eval_suite::Task;

use self::evidence::Stated;
use self::launcher::{Launcher, Profile};
use super::confinement::{self, Confinement};
use super::inputs::digest_inputs;
use super::{Backend, BoxFuture, Failure, Resolved};
use crate::call::Caller;
use crate::config::{Config, ToolSetting};
use crate::preflight::{Attestation, Check};
use crate::{Error, Refusal, Reply, Request};

const SENT_KEYS: [&str; 4] = ["backend", "model", "thinking", "command"];
const OTHER_KEYS: [&str; 6] =
    ["base_url", "api_key_env", "inputs", "system", "template", "timeout"];

/// One agent CLI's way of asking and answering.
trait Runtime: Sized + Send + Sync + 'static {
    const PROFILE: Profile;
    /// Whether it acts on [`Request::nonsense_level`].
    const SENDS_ANY_LEVEL: bool = true;

    /// Learns what the installed copy is, with no model call, and adds that to `resolved`.
    fn open(config: &Config, launcher: &Launcher, resolved: &mut Resolved) -> Result<Self, Error>;

    /// Takes one turn with no history, in `copy` or else in an empty folder. What the runtime says
    /// of its settings comes with the reply.
    fn turn(
        &self,
        launcher: &Launcher,
        request: &Request,
        copy: Option<&Path>,
    ) -> impl Future<Output = Result<(Reply, Stated), Failure>> + Send;

    /// Why this text would not reach the model as a system prompt, if it would not.
    fn alters_system(_system: &str) -> Option<&'static str> {
        None
    }

    fn reports_cost(&self) -> bool {
        false
    }
}

struct Agent<R> {
    runtime: R,
    launcher: Launcher,
    resolved: Resolved,
    /// From the latest turn.
    stated: Mutex<Stated>,
}

pub(super) fn pi(config: &Config) -> Result<Box<dyn Backend>, Error> {
    build::<pi::Pi>(config)
}

pub(super) fn claude_code(config: &Config) -> Result<Box<dyn Backend>, Error> {
    build::<claude::ClaudeCode>(config)
}

pub(super) fn codex(config: &Config) -> Result<Box<dyn Backend>, Error> {
    build::<codex::Codex>(config)
}

pub(super) fn gemini_cli(config: &Config) -> Result<Box<dyn Backend>, Error> {
    build::<gemini::GeminiCli>(config)
}

fn build<R: Runtime>(config: &Config) -> Result<Box<dyn Backend>, Error> {
    let (profile, settings) = (const { &R::PROFILE }, &config.settings);
    let sent = [&SENT_KEYS, profile.keys].concat();
    super::reject_unused_keys(config, &[&sent, &OTHER_KEYS[..], &confinement::KEYS].concat())?;
    if settings.tools.iter().flatten().any(|tool| matches!(tool, ToolSetting::Definition(_))) {
        let remedy = "name the runtime's own tools, or use an API back end";
        return Err(config.invalid("tools", "an agent CLI takes no tool definitions", remedy));
    }
    if let Some(level) = settings.thinking {
        require(config, evidence::level_among(level, profile.program, profile.levels))?;
    }
    require(config, settings.system.as_deref().and_then(altered_system::<R>))?;
    let launcher = Launcher::new(config, profile)?;
    let mut resolved = super::resolve_keys(config, &sent);
    resolved.extend(launcher.resolved());
    resolved.extend(digest_inputs(config)?.map(|digests| ("inputs".to_owned(), digests)));
    let runtime = R::open(config, &launcher, &mut resolved)?;
    Ok(Box::new(Agent { runtime, launcher, resolved, stated: Mutex::default() }))
}

/// Refuses the config if there is a `mismatch`.
fn require(config: &Config, mismatch: Option<Check>) -> Result<(), Error> {
    mismatch.map_or(Ok(()), |check| Err(Refusal::of(&config.name, check).into()))
}

fn altered_system<R: Runtime>(system: &str) -> Option<Check> {
    let found = R::alters_system(system)?;
    Some(Check::mismatch("system", "this text", found, "reword the system prompt"))
}

impl<R: Runtime> Agent<R> {
    fn stated(&self) -> MutexGuard<'_, Stated> {
        self.stated.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn turn(&self, request: &Request, copy: Option<PathBuf>) -> Result<Reply, Failure> {
        let launcher = &self.launcher;
        launcher.require_key()?;
        let turn = self.runtime.turn(launcher, request, copy.as_deref());
        let (reply, stated) = launcher.program.within(launcher.timeout, turn).await?;
        if !request.nonsense_level {
            *self.stated() = stated;
        }
        Ok(reply)
    }
}

impl<R: Runtime> Backend for Agent<R> {
    fn require_key(&self) -> Result<(), Failure> {
        self.launcher.require_key()
    }

    fn resolved(&self) -> Resolved {
        self.resolved.clone()
    }

    fn call<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply, Failure>> {
        let turn = |copy| self.turn(request, copy);
        Box::pin(Confinement::work(self.launcher.confinement.as_ref(), request, turn))
    }

    fn attest<'a>(&'a self, caller: &'a Caller) -> BoxFuture<'a, Result<Attestation, Error>> {
        let tools = &self.launcher.tools;
        Box::pin(evidence::gather(caller, R::SENDS_ANY_LEVEL, tools, || self.stated().clone()))
    }

    fn cannot_send(&self, task: &Task) -> Option<Check> {
        let found = "an agent CLI gets one prompt, and has only its own tools";
        super::needs_more_than_a_prompt(task, found, "use an API back end for this suite")
            .or_else(|| altered_system::<R>(task.system.as_deref()?))
    }

    fn works_in_folders(&self) -> bool {
        true
    }

    fn is_unbounded(&self) -> bool {
        true
    }

    fn reports_cost(&self) -> bool {
        self.runtime.reports_cost()
    }
}
