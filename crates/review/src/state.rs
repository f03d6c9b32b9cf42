//! All that a repository's loop remembers between processes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use jiff::Timestamp;
use pi_eval_config::CheckCommand;
use pi_eval_core::Error;
use pi_eval_hooks::Host;
use pi_eval_process::git::Repo;
use pi_eval_report::words::some_of;
use pi_eval_runner::config::Project;
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

use crate::change::{Change, FileChange, digest};
use crate::checks::Check;
use crate::client::{Call, Saw};
use crate::driver::Review;
use crate::finding::Settled;
use crate::machine::Machine;
use crate::plan::Plan;
use crate::reading::{Files, is_prose};
use crate::reviewer::Reviewers;
use crate::secrets::redact;
use crate::settings::{load_settings, rules_of};
use crate::worktree::WorkTree;

/// Stands for the session of an agent that `review run` starts, whose own stops then pass.
pub(crate) const OWN_SESSION: &str = "pi-eval review run";
pub(crate) const KILLED: &str =
    "the hook was killed in the middle of a round, or ran over its host's time limit";
pub(crate) const CANCELLED_BY_AGENT: &str = "it was cancelled from an agent's shell";

/// What the command line adds to the `[review]` table.
#[derive(Debug, Clone, Default)]
pub struct Setup {
    /// The config that reviews.
    pub reviewer: Option<String>,
    /// Lines for the shell that must pass, beside the project's checks.
    pub checks: Vec<String>,
    /// Leave out the answers that the user gave in earlier loops.
    pub fresh: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct State {
    pub id: String,
    pub started: Timestamp,
    /// Counts the saves, so that an older copy can be told.
    pub serial: u64,
    /// `None` in a repository with no commit.
    pub baseline: Option<String>,
    pub review: Review,
    pub reviewers: Reviewers,
    pub checks: Vec<Check>,
    pub plan: Option<Plan>,
    /// Uncommitted changes that were there before the work, and are no part of it: each path by
    /// the digest of its change.
    pub left_out: BTreeMap<String, String>,
    /// What git was told to hide before the work, or has been noted since.
    #[serde(default)]
    pub hidden: BTreeSet<String>,
    /// The session that armed the loop. With none, the stops of every session count.
    pub author: Option<String>,
    /// The session whose stop a hook works on. If no hook does, one was killed.
    pub stopping: Option<String>,
    pub spend: Spend,
    /// What the latest verdicts rest on.
    pub saw: Option<Saw>,
    /// What the user should know about how far the result can be trusted.
    pub notes: Vec<String>,
}

/// The session that runs this process, if its host says.
pub(crate) fn session_of_this_shell() -> Option<String> {
    Host::of_this_shell()?.session_of_this_shell()
}

/// Whether the host names a session, and it is not the `known` one.
pub(crate) fn is_another(session: &str, known: &str) -> bool {
    !session.is_empty() && session != known
}

/// What the reviewer has cost.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Spend {
    pub calls: usize,
    pub unpriced: usize,
    pub usd: Decimal,
}

impl Spend {
    pub fn add(&mut self, call: &Call) {
        self.calls += 1;
        self.unpriced += usize::from(call.reply.cost_usd.is_none());
        self.usd = self.usd.saturating_add(call.reply.cost_usd.unwrap_or_default());
    }
}

impl State {
    /// Freezes the baseline, the settings and the reviewer, as seen from `folder`.
    pub fn new(
        repo: &Repo,
        folder: &Path,
        task: &str,
        setup: &Setup,
        earlier: Option<&Self>,
    ) -> Result<Self, Error> {
        let project = Project::find_from(folder)?;
        let project_folder = project.as_ref().map_or(folder, |project| &project.dir);
        let settings = project.as_ref().map(|it| load_settings(&it.dir.join(Project::FILE)));
        let settings = settings.transpose()?.unwrap_or_default();
        let mut reviewers = match (&setup.reviewer, &settings.reviewer) {
            (Some(name), _) => Reviewers::named(name, project.as_ref(), folder)?,
            (None, Some(name)) => Reviewers::named(name, project.as_ref(), project_folder)?,
            (None, None) => Reviewers::installed(&repo.root)?,
        };
        if let Some(host) = Host::of_this_shell() {
            reviewers.choose_for(host, std::env::var("PI_MODEL").ok().as_deref());
        }
        let declared = settings.checks.iter().flatten().map(|it| (it.clone(), project_folder));
        let typed = setup.checks.iter().map(|line| (CheckCommand::Line(line.clone()), folder));
        let check = |(command, folder): (CheckCommand, &Path)| match command.to_string() {
            written if written.trim().is_empty() => {
                Err(Error::usage("a check is empty", "give it a command"))
            }
            written if redact(&written) == written => Ok(Check {
                command,
                folder: folder.strip_prefix(&repo.root).unwrap_or(folder).into(),
            }),
            _ => Err(Error::usage("a check holds a key", "let it read the key from a variable")),
        };
        // Fails here, and not at the first stop, if git cannot use the repository.
        WorkTree(repo).line(&["rev-parse", "--git-dir"])?;
        let ledger = earlier.filter(|_| !setup.fresh).map(Self::users_answers).unwrap_or_default();
        let started = Timestamp::now();
        Ok(Self {
            id: digest(&format!("{started} {}", std::process::id()))[..12].to_owned(),
            started,
            serial: 0,
            baseline: WorkTree(repo).head(),
            review: Review {
                task: redact(task),
                machine: Machine::new(rules_of(&settings), ledger),
            },
            reviewers,
            checks: declared.chain(typed).map(check).collect::<Result<_, _>>()?,
            plan: None,
            left_out: BTreeMap::new(),
            hidden: BTreeSet::new(),
            author: session_of_this_shell(),
            stopping: None,
            spend: Spend::default(),
            saw: None,
            notes: Vec::new(),
        })
    }

    /// A judge's rulings are about one change, but these outlast it.
    pub fn users_answers(&self) -> Vec<Settled> {
        self.review.machine.ledger().iter().filter(|it| it.answer.is_some()).cloned().collect()
    }

    /// Whether stops are reviewed.
    pub fn is_armed(&self) -> bool {
        !self.review.machine.has_ended() && self.plan.as_ref().is_none_or(Plan::has_begun)
    }

    /// Whether `review run` makes the stops, for an agent that it starts.
    pub fn is_driven(&self) -> bool {
        self.author.as_deref() == Some(OWN_SESSION)
    }

    /// The change that is under review, as it is now.
    pub fn change(&self, repo: &Repo) -> Result<Change, Error> {
        let mut change = WorkTree(repo).change(self.baseline.as_deref())?;
        change.files.retain(|file| self.covers(file));
        Ok(change)
    }

    /// What a reviewer of `change` may read. A plan's checklist and uncommitted prose that is no
    /// part of the change could hold the author's arguments.
    pub fn readable(&self, repo: &Repo, change: &Change) -> Result<Files, Error> {
        let changed = BTreeSet::from_iter(change.files.iter().flat_map(|file| &file.paths));
        let aside = self.left_out.values().filter(|path| is_prose(path) && !changed.contains(path));
        let aside = BTreeSet::from_iter(aside.chain(self.plan.as_ref().map(|plan| &plan.file)));
        let paths = WorkTree(repo).paths()?.into_iter().filter(|path| !aside.contains(path));
        Ok(Files::new(&repo.root, paths, change))
    }

    /// Leaves these files out of the work for as long as they stay as they are.
    pub fn leave_out(&mut self, files: Vec<FileChange>) {
        let named = |mut file: FileChange| Some((file.digest, file.paths.pop()?));
        self.left_out = files.into_iter().filter_map(named).collect();
    }

    /// Notes the files that have been hidden from git since the work began.
    pub fn note_hidden(&mut self, change: &Change) {
        let new = Vec::from_iter(change.hidden.difference(&self.hidden).cloned());
        if !new.is_empty() {
            self.note(format!("hidden from git, and so not reviewed: {}", some_of(&new)));
            self.hidden.extend(new);
        }
    }

    /// Whether a file's change is part of the work.
    pub fn covers(&self, file: &FileChange) -> bool {
        !self.left_out.contains_key(&file.digest)
            && !self.plan.as_ref().is_some_and(|plan| plan.is_checklist(file))
    }

    /// Whether a stop comes from another session than the author's. One with no id does not.
    pub fn is_another_session(&self, session: &str) -> bool {
        self.author.as_ref().is_some_and(|author| {
            is_another(session, author) && session_of_this_shell().as_ref() != Some(author)
        })
    }

    /// Whether the latest decision is about the change as it is now.
    pub fn is_current(&self, change: &Change) -> bool {
        let machine = &self.review.machine;
        change.shape(machine.rules()).digest == machine.change().digest
    }

    pub fn note(&mut self, note: impl Into<String>) {
        let note = note.into();
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }
}
