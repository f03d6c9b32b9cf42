//! Agent CLIs as back ends. Each supplies a way to take one turn; the rest is shared.

mod claude;
mod codex;
mod events;
mod evidence;
mod gemini;
mod launcher;
mod pi;
mod scratch;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use pi_eval_config::Config;
use pi_eval_config::keys::ToolSetting;
use pi_eval_core::evidence::{Attestation, Check, Resolved};
use pi_eval_core::{Error, Refusal, Reply};
use pi_eval_suite::Task;
use schemars::JsonSchema;
use serde::Serialize;

pub(crate) use self::claude::ClaudeCode;
pub use self::claude::ClaudeCodeSettings;
pub(crate) use self::codex::Codex;
pub use self::codex::CodexSettings;
use self::evidence::Stated;
pub(crate) use self::gemini::GeminiCli;
pub use self::gemini::GeminiCliSettings;
pub use self::launcher::AgentSettings;
use self::launcher::{Launcher, Profile};
pub(crate) use self::pi::Pi;
pub use self::pi::PiSettings;
use crate::confinement::{Confinement, Shown};
use crate::{Backend, BoxFuture, Caller, Failure, Request};

/// One agent CLI's way of asking and answering.
pub(crate) trait Runtime: Sized + Send + Sync + 'static {
    /// What every agent CLI takes, and its own keys.
    type Settings: Serialize + JsonSchema;

    const PROFILE: Profile;
    /// Whether it acts on [`Request::nonsense_level`].
    const SENDS_ANY_LEVEL: bool = true;

    /// The part of its settings that every agent CLI takes.
    fn shared(settings: &Self::Settings) -> &AgentSettings;

    /// The files that it loads, which a sandbox must show.
    fn files(_settings: &Self::Settings) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Learns what the installed copy is, with no model call, and adds that to `resolved`.
    fn open(
        config: &Config<Self::Settings>,
        launcher: &Launcher,
        resolved: &mut Resolved,
    ) -> Result<Self, Error>;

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

pub(crate) fn build<R: Runtime>(config: &Config<R::Settings>) -> Result<Box<dyn Backend>, Error> {
    let (profile, settings) = (const { &R::PROFILE }, R::shared(&config.settings));
    if settings.claims.tools.iter().flatten().any(|tool| matches!(tool, ToolSetting::Definition(_)))
    {
        let remedy = "name the runtime's own tools, or use an API back end";
        return Err(config.invalid("tools", "an agent CLI takes no tool definitions", remedy));
    }
    if let Some(level) = settings.claims.thinking {
        require(config, evidence::level_among(level, profile.program, profile.levels))?;
    }
    require(config, settings.prompting.system.as_deref().and_then(altered_system::<R>))?;
    let shown = Shown::Listed(R::files(&config.settings));
    let launcher = Launcher::new(&config.with(settings.clone()), profile, shown)?;
    let mut resolved = config.identity();
    resolved.extend(launcher.resolved());
    resolved.extend(config.digests("inputs", settings.program.inputs.as_deref())?);
    let runtime = R::open(config, &launcher, &mut resolved)?;
    Ok(Box::new(Agent { runtime, launcher, resolved, stated: Mutex::default() }))
}

/// Refuses the config if there is a `mismatch`.
fn require<S>(config: &Config<S>, mismatch: Option<Check>) -> Result<(), Error> {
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
        crate::needs_more_than_a_prompt(task, found, "use an API back end for this suite")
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
