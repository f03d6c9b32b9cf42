//! The git gate's first line: an agent's tool calls.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};

use pi_eval_core::Diagnostic;
use pi_eval_hooks::install::keeps_gate;
use pi_eval_hooks::{Answer, Decision, Edit, Event, Tool};
use pi_eval_shell::{self as shell, Act, Kind, Reading, Target, Times, real_path};

use crate::approval::Denial;
use crate::project::GatedProject;
use crate::scratch::is_scratch;
use crate::state::{self, Operation, Pass, now};
use crate::{Handler, unreadable};

const ONLY_OTHER_KEYS: &str = "Its other keys may be changed, by an edit whose old text matches exactly \
    and which leaves the file valid.";

const IF_SCRATCH: &str = "A scratch repository in a temporary folder needs no approval. Make it first, \
    then name it by its full path in a command of its own: `git -C /tmp/toy commit`.";

/// What a tool call would do that the git gate cares about, in a session of the project `own`.
pub fn read(tool: &Tool, own: Option<&GatedProject>) -> Reading {
    match tool {
        Tool::Shell(line, folder) => {
            let mut reading = shell::read(line, folder);
            let mut scratches = HashMap::new();
            reading.acts.retain(|act| match &act.target {
                Some(Target::Repositories(tops)) => !tops.iter().all(|top| {
                    *scratches.entry(top.clone()).or_insert_with(|| is_scratch(top, own))
                }),
                Some(Target::File(path, text)) => {
                    keeps_gate(path, |_| Some(text.clone())) != Some(true)
                }
                None => true,
            });
            // Codex also takes a patch as a command of its shell.
            if line.contains("apply_patch") {
                reading.acts.extend(tamperings(&Edit::of_patch(line, folder)));
            }
            reading
        }
        Tool::Write(files) => Reading { acts: tamperings(files), is_opaque: false },
        Tool::Delegate(_) | Tool::Other => Reading::default(),
    }
}

fn tamperings(files: &[(PathBuf, Edit)]) -> Vec<Act> {
    files.iter().filter_map(|(path, edit)| tampering(path, edit, files)).collect()
}

fn tampering(path: &Path, edit: &Edit, all: &[(PathBuf, Edit)]) -> Option<Act> {
    let mut plain = PathBuf::new();
    for part in path.components() {
        if part != Component::ParentDir || !plain.pop() {
            plain.push(part);
        }
    }
    let real = real_path(path);
    let guarded = [&real, &plain].into_iter().find(|path| shell::is_guarded(path))?;
    // A second edit of the file would start from other text.
    let is_only = all.iter().filter(|(other, _)| real_path(other) == real).count() == 1;
    let mut what =
        format!("{} is part of the gate, so only the operator may change it", path.display());
    match keeps_gate(guarded, |before| edit.apply(before).filter(|_| is_only)) {
        Some(true) => return None,
        Some(false) => what = format!("{what} in this way. {ONLY_OTHER_KEYS}"),
        None => {}
    }
    let folder = path.parent().map(Path::to_owned);
    Some(Act { kind: Kind::Tamper, times: Times::Once, folder, what, target: None })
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
            Err(denial) => {
                let reason = denial.explain(what, Some(self.event.host));
                ("denied", Decision::Block(format!("{reason}\n{IF_SCRATCH}")))
            }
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
