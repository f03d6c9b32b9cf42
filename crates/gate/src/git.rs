//! The git gate's second line: git's own hooks, and pi-eval's own commits.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use pi_eval_core::{Diagnostic, Error};
use pi_eval_hooks::{Host, variable};
use pi_eval_process::git::{Git, Repo};
use pi_eval_shell::acts_of_words;

use crate::agents::{self, Agent};
use crate::approval::{Denial, is_fresh};
use crate::phrase::Grant;
use crate::process::{self, Process};
use crate::project::GatedProject;
use crate::scratch::is_scratch;
use crate::state::{self, Operation, State};
use crate::{terminal, unreadable};

/// Git commands that bring in commits made elsewhere.
const RECEIVERS: &[&str] = &["fetch", "pull", "clone", "receive-pack", "git-receive-pack"];
const MAX_RUNNING: usize = 8;

/// Who wants to commit or push.
struct Caller {
    /// The agents that it runs under.
    agents: Vec<Agent>,
    /// Its process, then that one's parents.
    ancestors: Vec<Process>,
    /// Only git may take a pass. One that is left over stands for a commit that was made with no
    /// git hook, or for a dialog that was answered no.
    is_git: bool,
}

/// Answers one of git's hooks. `args` are the hook's name and git's process id.
pub fn on_git_hook(args: &[String], mut input: impl Read) -> Result<(), Diagnostic> {
    let name = args.first().map_or("", String::as_str);
    let git = args.get(1).and_then(|id| id.parse().ok());
    let mut updates = Vec::new();
    let moves_refs = name == "reference-transaction";
    if moves_refs {
        input.read_to_end(&mut updates).map_err(refusal)?;
    }
    let folder = std::env::current_dir().map_err(refusal)?;
    let named = || GatedProject::find(&folder.join(variable("GIT_DIR")?));
    let Some(project) = GatedProject::find(&folder).or_else(named) else { return Ok(()) };
    let operation = if name == "pre-push" { Operation::Push } else { Operation::Commit };
    let is_pulling = variable("GIT_REFLOG_ACTION").is_some_and(|it| it.starts_with("pull"));
    // With `core.hooksPath` set for all repositories, one inside the project has these hooks too.
    let is_in_scratch = || {
        let repo = Repo::find(&folder).filter(|it| !project.dir.starts_with(&it.common_dir));
        variable("GIT_DIR").is_none() && repo.is_some_and(|it| is_scratch(&it.root, Some(&project)))
    };
    if operation == Operation::Commit && (is_pulling || is_in_scratch())
        || operation == Operation::Push && is_dry_run(git, &folder)
        || moves_refs
            && (is_receiving(git) || !adds_commit(&String::from_utf8_lossy(&updates), &folder))
    {
        return Ok(());
    }
    Caller { is_git: true, ..Caller::new(&project, git) }.authorise(&project, operation)
}

/// The gate's refusals carry their remedy, since some hosts show only the first line.
fn refusal(reason: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::new("gate", reason, "")
}

/// Git calls `pre-push` for a dry run too, and tells the hook nothing of it.
fn is_dry_run(git: Option<u32>, folder: &Path) -> bool {
    let words = git.map(process::arguments).unwrap_or_default();
    let is_git = words.first().is_some_and(|program| Path::new(program).ends_with("git"));
    let has = |word: &str| words.iter().any(|it| it == word);
    is_git
        && has("push")
        && (has("--dry-run") || has("-n"))
        && acts_of_words(&words, folder).is_empty()
}

fn is_receiving(git: Option<u32>) -> bool {
    let words = git.map(process::arguments).unwrap_or_default();
    let has = |names: &[&str]| {
        words.iter().any(|it| names.iter().any(|name| Path::new(it).ends_with(name)))
    };
    has(RECEIVERS) && !has(&["commit", "update-ref"])
}

/// Whether a branch or `HEAD` is to move to a commit that the repository has not held before.
/// That is how plumbing commits, with none of the usual hooks.
fn adds_commit(updates: &str, folder: &Path) -> bool {
    let targets = Vec::from_iter(updates.lines().filter_map(|line| {
        let [old, new, name] = line.split(' ').collect::<Vec<_>>()[..] else { return None };
        let is_commit =
            new.bytes().all(|it| it.is_ascii_hexdigit()) && new.bytes().any(|it| it != b'0');
        (is_commit && old != new && (name == "HEAD" || name.starts_with("refs/heads/")))
            .then_some(new)
    }));
    let fetched =
        Repo::find(folder).map(|repo| fs::read_to_string(repo.git_dir.join("FETCH_HEAD")));
    let fetched = fetched.and_then(Result::ok).unwrap_or_default();
    let fetched =
        Vec::from_iter(fetched.lines().filter_map(|line| line.split('\t').next()).take(1000));
    // Reading every reflog is slow, so the refs alone get the first try.
    let is_new = |known: &[&str]| {
        let git = Git::new(folder).args(["rev-list", "--ignore-missing", "-n1"]).args(&targets);
        let found = git.args(["--not"]).args(known).args(&fetched).args(["--"]).bytes();
        !found.is_ok_and(|found| found.is_empty())
    };
    !targets.is_empty() && is_new(&["--all"]) && is_new(&["--all", "--reflog"])
}

impl Caller {
    fn new(project: &GatedProject, process: Option<u32>) -> Self {
        let ancestors = process.map(process::ancestors).unwrap_or_default();
        Self { agents: agents::above(&ancestors, project), ancestors, is_git: false }
    }

    fn authorise(&self, project: &GatedProject, operation: Operation) -> Result<(), Diagnostic> {
        let what = if operation == Operation::Push { "this push" } else { "this commit" };
        if self.is_from_editor(project) {
            return Ok(());
        }
        if let Some(fault) = &project.fault {
            return Err(refusal(unreadable(what, fault)));
        }
        let broken = |error: io::Error| {
            refusal(unreadable(what, format!("{}: {error}", project.dir.display())))
        };
        let seek = |state: &mut State| match self.is_exempt(state, project, operation) {
            true => None,
            false => Some(self.spend(state, operation).map(|()| self.remember(state, operation))),
        };
        let Some(mut verdict) = state::update(&project.dir, seek).map_err(broken)? else {
            return Ok(());
        };
        if verdict.is_err()
            && self.agents.is_empty()
            && terminal::confirms(&format!("allow {what}?"))
        {
            verdict = Ok(state::update(&project.dir, |state| self.remember(state, operation))
                .map_err(broken)?);
        }
        let outcome = if verdict.is_ok() { "approved" } else { "denied" };
        let _ = state::log(&project.dir, Host::Git, "", outcome, what);
        verdict.map_err(|denial| {
            refusal(denial.explain(what, self.agents.first().map(|(host, _)| *host)))
        })
    }

    /// Whether it is the user's own, with no agent behind it and no terminal to ask at.
    fn is_from_editor(&self, project: &GatedProject) -> bool {
        let is_attached = |state: &mut State| {
            let is_attached = !state.is_detached(&self.ancestors);
            // An approval that was given for this command must not be left for an agent.
            state.waiting.take_if(|(grant, _)| is_attached && *grant == Grant::Commit);
            is_attached
        };
        self.is_git
            && self.agents.is_empty()
            && !terminal::is_at_hand()
            && state::update(&project.dir, is_attached).unwrap_or(true)
    }

    /// Whether the gate is off for this caller, or has already let its command through.
    fn is_exempt(&self, state: &State, project: &GatedProject, operation: Operation) -> bool {
        let is_pinned = self.sessions(state).iter().any(|&index| state.sessions[index].policy.git);
        let mut running = state.running.iter();
        !(project.policy.git || is_pinned)
            || running
                .any(|(process, allowed)| *allowed == operation && self.ancestors.contains(process))
    }

    /// Where its sessions are in the state. With no id, the host's most recent one is meant.
    fn sessions(&self, state: &State) -> Vec<usize> {
        let find = |(host, id): &Agent| {
            (state.sessions.iter())
                .rposition(|it| it.host == *host && id.as_ref().is_none_or(|id| *id == it.id))
        };
        self.agents.iter().filter_map(find).collect()
    }

    fn spend(&self, state: &mut State, operation: Operation) -> Result<(), Denial> {
        if self.is_git && self.take_pass(state, operation) {
            return Ok(());
        }
        let mut verdict = None;
        for index in self.sessions(state) {
            let mut session = state.sessions[index].clone();
            verdict = Some(state.spend(&mut session, true));
            state.sessions[index] = session;
            if verdict == Some(Ok(())) {
                break;
            }
        }
        verdict.unwrap_or_else(|| {
            // With no turn to end it, a checkpoint lasts until it expires.
            let (grant, at) =
                state.waiting.filter(|(_, at)| is_fresh(*at)).ok_or(Denial::NoApproval)?;
            state.waiting = (grant == Grant::Checkpoint).then_some((grant, at));
            Ok(())
        })
    }

    fn take_pass(&self, state: &mut State, operation: Operation) -> bool {
        state.passes.retain(|pass| is_fresh(pass.at));
        let index = state.passes.iter().position(|pass| {
            let is_its = |(host, id): &Agent| {
                *host == pass.host && id.as_ref().is_none_or(|id| *id == pass.session)
            };
            // An approved command may have cleared its environment.
            pass.operation.is_none_or(|it| it == operation)
                && (self.agents.is_empty() || self.agents.iter().any(is_its))
        });
        index.map(|index| state.passes.remove(index)).is_some()
    }

    fn remember(&self, state: &mut State, operation: Operation) {
        state.running.drain(..state.running.len().saturating_sub(MAX_RUNNING - 1));
        state.running.extend(self.ancestors.first().map(|process| (process.clone(), operation)));
    }
}

/// While it is held, git's hooks let through the commits that this process starts.
#[derive(Debug)]
#[must_use]
pub struct Permit(Option<(PathBuf, Process)>);

/// Permission for this process to commit in `folder`. With the git gate off it is free.
///
/// Inside a hook, `hook` is its host and session, whose approval is spent. Otherwise that of the
/// agent's turn that started the process is, or the person at the terminal is asked.
pub fn commit_permit(folder: &Path, hook: Option<(Host, &str)>) -> Result<Permit, Error> {
    let Some(project) = GatedProject::find(folder) else { return Ok(Permit(None)) };
    let mut caller = Caller::new(&project, Some(std::process::id()));
    if let Some((host, id)) = hook {
        caller.agents = vec![(host, Some(id.into()))];
    }
    caller.authorise(&project, Operation::Commit)?;
    Ok(Permit(caller.ancestors.into_iter().next().map(|process| (project.dir, process))))
}

impl Drop for Permit {
    fn drop(&mut self) {
        if let Some((dir, process)) = &self.0 {
            // If this fails, the permit still ends with the process.
            let _ = state::update(dir, |state| state.running.retain(|(it, _)| it != process));
        }
    }
}
