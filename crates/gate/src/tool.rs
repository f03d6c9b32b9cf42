//! The git gate's first line: an agent's tool calls.

use std::path::{Component, Path, PathBuf};

use pi_eval_core::Diagnostic;
use pi_eval_hooks::{Answer, Decision, Event, Tool};
use pi_eval_shell::{self as shell, Act, Kind, Times};

use crate::approval::Denial;
use crate::project::GatedProject;
use crate::state::{self, Operation, Pass, now};
use crate::{Handler, unreadable};

/// What a tool call would do that the git gate cares about.
pub fn acts(tool: &Tool) -> Vec<Act> {
    match tool {
        Tool::Shell(line, folder) => shell::acts(line, folder),
        Tool::Write(paths) => paths.iter().filter_map(|path| tampering(path)).collect(),
        Tool::Other => Vec::new(),
    }
}

fn tampering(path: &Path) -> Option<Act> {
    let mut plain = PathBuf::new();
    for part in path.components() {
        if part != Component::ParentDir || !plain.pop() {
            plain.push(part);
        }
    }
    // A file that is to be made has no real path yet, but a folder above it has.
    let real = |part: &Path| Some(part.canonicalize().ok()?.join(path.strip_prefix(part).ok()?));
    let real = path.ancestors().find_map(real);
    let is_guarded = real.iter().chain([&plain]).any(|path| shell::is_guarded(path));
    is_guarded.then(|| Act {
        kind: Kind::Tamper,
        times: Times::Once,
        folder: path.parent().map(Path::to_owned),
        what: format!("{} is part of the gate, so only the operator may change it", path.display()),
    })
}

/// The gated projects that `acts` reach, other than the session's own.
pub fn other_projects(
    acts: &[Act],
    event: &Event,
    own: Option<&GatedProject>,
) -> Vec<GatedProject> {
    let folders = acts.iter().filter_map(|act| act.folder.as_ref());
    let mut folders: Vec<&PathBuf> = folders.filter(|folder| **folder != event.folder).collect();
    folders.sort();
    folders.dedup();
    let projects = folders.into_iter().filter_map(|folder| GatedProject::find(folder));
    projects.filter(|project| own.is_none_or(|own| own.dir != project.dir)).collect()
}

/// Lets approved `acts` through the git hooks of another project.
pub fn leave_passes(project: &GatedProject, event: &Event, acts: &[Act]) {
    // If this fails, git's hook there refuses and says why.
    let _ = state::update(&project.dir, |state| state.passes.extend(passes(event, acts, false)));
}

fn passes(event: &Event, acts: &[Act], is_asked: bool) -> Vec<Pass> {
    let pass = |act: &Act| {
        let operation = match act.kind {
            Kind::Commit => Some(Operation::Commit),
            Kind::Push => Some(Operation::Push),
            Kind::Tamper | Kind::Unknown => None,
        };
        Pass { host: event.host, session: event.session.clone(), operation, is_asked, at: now() }
    };
    acts.iter().map(pass).collect()
}

/// A name for `acts` in a sentence.
pub fn describe(acts: &[Act]) -> String {
    match acts.iter().find(|act| matches!(act.kind, Kind::Commit | Kind::Push)) {
        Some(act) => format!("`{}`", act.what),
        None => format!("this command ({})", acts.first().map_or("", |act| &act.what)),
    }
}

impl Handler<'_> {
    pub(crate) fn check_acts(&mut self, acts: &[Act], is_gated_elsewhere: bool) -> Answer {
        // A later call means that the dialog about an earlier one is over.
        self.state.passes.retain(|it| !(it.is_asked && self.session.is(it.host, &it.session)));
        if acts.is_empty() {
            return Answer::allow();
        }
        let what = describe(acts);
        if let Some(fault) = &self.project.fault {
            return Answer::block(unreadable(&what, fault));
        }
        if !self.session.policy.git && !is_gated_elsewhere {
            return Answer::allow();
        }
        if let Some(act) = acts.iter().find(|act| act.kind == Kind::Tamper) {
            self.log("denied", "a change to the gate");
            let message = format!("pi-eval git gate: blocked: {}", act.what);
            let remedy = "the operator can do this in a terminal of their own.";
            return Answer::block(Diagnostic::new("tamper", message, remedy).to_string());
        }
        self.require_approval(acts, &what)
    }

    /// No hook sees the end of a turn that the user interrupts.
    pub(crate) fn drop_earlier_approval(&mut self) {
        let turns = self.event.turn.as_ref().zip(self.session.turn.id.as_ref());
        if turns.is_some_and(|(this, approved)| this != approved) {
            self.session.turn.approval = None;
        }
    }

    fn require_approval(&mut self, acts: &[Act], what: &str) -> Answer {
        self.drop_earlier_approval();
        let is_single = matches!(acts, [Act { times: Times::Once, .. }]);
        let (outcome, decision) = match self.state.spend(&mut self.session, is_single) {
            Ok(()) => ("approved", Decision::Allow),
            Err(Denial::Unconfirmed) => (
                "asked",
                Decision::Ask(format!("pi-eval git gate: allow {what}? It needs a person's yes.")),
            ),
            Err(denial) => ("denied", Decision::Block(denial.explain(what, Some(self.event.host)))),
        };
        if !matches!(decision, Decision::Block(_)) {
            self.state.passes.extend(passes(self.event, acts, decision != Decision::Allow));
        }
        // Only git's verb is logged: the rest of a command can hold a key.
        let is_known = what.starts_with('`');
        self.log(outcome, if is_known { what.trim_matches('`') } else { "an unreadable command" });
        decision.into()
    }
}
