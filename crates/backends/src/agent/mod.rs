//! Agent CLIs as back ends. Each supplies a way to take one turn; the rest is shared.

mod claude;
mod codex;
mod events;
mod evidence;
mod gemini;
mod kit;
mod launcher;
mod pi;
mod proof;
mod rehearsal;
mod scratch;
mod transcript;
mod uses;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use pi_eval_config::Config;
use pi_eval_config::keys::ToolSetting;
use pi_eval_core::evidence::{Attestation, Check, Resolved};
use pi_eval_core::{Error, Refusal, Reply, Turn};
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
use self::kit::Kit;
pub use self::kit::{KitSettings, McpCommand, McpServer};
pub use self::launcher::AgentSettings;
use self::launcher::{Launcher, Profile};
pub(crate) use self::pi::Pi;
pub use self::pi::PiSettings;
use crate::confinement::Confinement;
use crate::folder::WorkingCopy;
use crate::{Backend, BoxFuture, Caller, Failure, FailureKind, Request};

type Renaming = fn(&[String]) -> Vec<String>;

/// One agent CLI's way of asking and answering.
pub(crate) trait Runtime: Sized + Send + Sync + 'static {
    /// What every agent CLI takes, and its own keys.
    type Settings: Serialize + JsonSchema;

    const PROFILE: Profile;
    /// Whether it acts on [`Request::nonsense_level`].
    const SENDS_ANY_LEVEL: bool = true;
    /// Whether it can be held to a number of model calls.
    const LIMITS_TURNS: bool = true;

    /// The part of its settings that every agent CLI takes.
    fn shared(settings: &Self::Settings) -> &AgentSettings;

    /// The plugins that it takes under `extensions`.
    fn extensions(_settings: &Self::Settings) -> Option<&[PathBuf]> {
        None
    }

    /// Its tools in the config's words, from those in a request. `None` if it lists them itself.
    const TOOLS_IN_REQUEST: Option<Renaming> = None;

    /// Learns what the installed copy is, with no model call, and adds that to `resolved`.
    fn open(
        config: &Config<Self::Settings>,
        launcher: &Launcher,
        resolved: &mut Resolved,
    ) -> Result<Self, Error>;

    /// Takes one turn with no history, in `copy` or else in an empty folder. An error means that
    /// it never started.
    fn turn(
        &self,
        launcher: &Launcher,
        request: &Request,
        copy: Option<&WorkingCopy>,
    ) -> impl Future<Output = Result<Taken, Failure>> + Send;

    /// Why this text would not reach the model as a system prompt, if it would not.
    fn alters_system(_system: &str) -> Option<&'static str> {
        None
    }

    fn reports_cost(&self) -> bool {
        false
    }
}

/// All that came of one turn, however it ended.
pub(crate) struct Taken {
    reply: Result<Reply, Failure>,
    stated: Stated,
    turns: Vec<Turn>,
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
    let max_turns = settings.max_turns;
    if max_turns == Some(0) {
        return Err(config.invalid("max_turns", "`max_turns` is 0", "allow at least one call"));
    }
    require(config, max_turns.and_then(unlimited_turns::<R>))?;
    let extensions = R::extensions(&config.settings);
    let kit = Kit::read(&config.with(settings.kit.clone()), extensions, &profile.loading)?;
    let launcher = Launcher::new(&config.with(settings.clone()), profile, kit)?;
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

fn unlimited_turns<R: Runtime>(most: u32) -> Option<Check> {
    let found = format!("{} has no limit on turns", R::PROFILE.program);
    let remedy = "remove `max_turns`; `timeout` limits the time";
    (!R::LIMITS_TURNS).then(|| Check::mismatch("max_turns", most, found, remedy))
}

fn altered_system<R: Runtime>(system: &str) -> Option<Check> {
    let found = R::alters_system(system)?;
    Some(Check::mismatch("system", "this text", found, "reword the system prompt"))
}

impl<R: Runtime> Agent<R> {
    fn stated(&self) -> MutexGuard<'_, Stated> {
        self.stated.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn turn(
        &self,
        request: &Request,
        copy: Option<Arc<WorkingCopy>>,
    ) -> Result<Reply, Failure> {
        let borrowing = request.tool_server.as_deref().map(|url| self.launcher.borrowing(url));
        let launcher = borrowing.as_ref().unwrap_or(&self.launcher);
        launcher.require_key()?;
        let Taken { reply, stated, mut turns } =
            self.runtime.turn(launcher, request, copy.as_deref()).await?;
        let lost = launcher.offer().tools.iter().find(|(called, _)| {
            stated.tools.as_ref().is_some_and(|offered| !offered.contains(called))
        });
        let reply = match (reply, lost) {
            (Ok(reply), Some((_, tool))) => {
                let message = format!("the MCP tool {tool} did not reach the model this time");
                Err(Failure::new(FailureKind::Transient, message).billed(reply.usage))
            }
            (reply, _) => reply,
        };
        let reply = match reply {
            Ok(reply) => reply,
            Err(failure) => return Err(Failure { turns, ..failure }),
        };
        if !request.nonsense_level && !launcher.borrows_tools {
            let tools = stated.tools.or(self.stated().tools.take());
            *self.stated() = Stated { tools, ..stated };
        }
        let uses = launcher.offer().uses(&turns, launcher.loading().skill_tool);
        if matches!(&turns[..], [Turn::Assistant { calls, .. }] if calls.is_empty()) {
            turns.clear();
        }
        Ok(Reply { turns, uses, ..reply })
    }

    /// What costs nothing comes first.
    async fn attest(&self, caller: &Caller) -> Result<Attestation, Error> {
        let (launcher, request) = (&self.launcher, caller.probe_request("Reply with OK."));
        let give_up = |failure| caller.give_up(&failure);
        launcher.require_key().map_err(give_up)?;
        let (checks, offer) =
            proof::prove(&self.runtime, launcher, &request).await.map_err(give_up)?;
        let refusing = checks.iter().filter(|check| check.refuses(caller.label().allow_unverified));
        let failed =
            Vec::from_iter(refusing.map(|check| (caller.name().to_owned(), check.clone())));
        if !failed.is_empty() {
            return Err(Refusal { failed }.into());
        }
        launcher.set_offer(offer);
        if let Some(in_our_words) = R::TOOLS_IN_REQUEST.filter(|_| caller.label().tools.is_some()) {
            let heard =
                rehearsal::rehearse(&self.runtime, launcher, Kit::default(), &request).await;
            let heard = heard.ok().filter(|heard| heard.text.is_ok());
            // Another server may be sent other tools, so a difference contradicts nothing.
            self.stated().tools =
                heard.map(|it| in_our_words(&it.tools)).filter(|it| *it == launcher.tools);
        }
        let stated = || self.stated().clone();
        let mut attestation =
            evidence::gather(caller, R::SENDS_ANY_LEVEL, launcher, stated).await?;
        attestation.checks.extend(checks);
        attestation.effective.extend(launcher.kit.contents());
        Ok(attestation)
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
        Box::pin(self.attest(caller))
    }

    fn cannot_send(&self, task: &Task) -> Option<Check> {
        let found = "an agent CLI gets one prompt, and has only its own tools";
        crate::needs_more_than_a_prompt(task, found, "use an API back end for this suite")
            .or_else(|| altered_system::<R>(task.system.as_deref()?))
            .or_else(|| unlimited_turns::<R>(task.max_turns?))
            .or_else(|| {
                let (launcher, start) = (&self.launcher, &task.workspace()?.start);
                let blurred =
                    |start: &_| launcher.kit.blurred_by(start, &task.id, launcher.loading());
                // Its set-up may remove what is in the way.
                blurred(start).and_then(|_| blurred(&*start.prepared().ok()?))
            })
    }

    fn takes_a_tool_server(&self) -> bool {
        true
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
