//! The bookkeeping of a walk: the acts found, the limits, and the scopes that commands run in.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::folders::Folders;
use crate::limits::{Limit, MAX_BYTES, MAX_DEPTH};
use crate::parse::{Fault, parse};
use crate::state::{GitSetting, State};
use crate::syntax::Command;
use crate::text::{derived_from, is_among, names_git};
use crate::{Act, Kind, Reading, Target, Times};

/// The work allowed for any line, in bytes handled, and for each byte of it besides.
const BASE_FUEL: usize = 32 << 20;
const FUEL_PER_BYTE: usize = 12;
/// What one step costs besides its bytes.
pub(crate) const STEP: usize = 256;
/// One more act than this changes no decision.
const MAX_ACTS: usize = 256;

/// By default, what a command prints.
pub(crate) type Walked<T = String> = Result<T, Limit>;

#[derive(Default)]
pub(crate) struct Walker {
    pub acts: Vec<Act>,
    pub state: State,
    /// Where the line starts, which stands in for a folder that cannot be told.
    pub start: PathBuf,
    /// The files that the line has written so far.
    pub written: HashMap<PathBuf, String>,
    /// The copies and links that the line has made, and their sources.
    pub copies: HashMap<PathBuf, String>,
    /// The gate's files that the line has read.
    pub was_read: HashSet<PathBuf>,
    /// What has changed in ways that the line does not show. The root stands for any file.
    pub altered: HashSet<PathBuf>,
    pub folders: Folders,
    /// The repositories that the line has cloned.
    pub origins: Vec<PathBuf>,
    /// Where the remotes lead that it has added.
    pub remotes: Vec<PathBuf>,
    /// The names of the variables that an inner shell gets.
    pub exported: HashSet<String>,
    /// The names that the current function has made local.
    pub locals: HashSet<String>,
    /// What the line has told git, in order.
    pub git_settings: Vec<GitSetting>,
    /// `>(command)` substitutions that wait for the file named to be written.
    pub sinks: Vec<(String, Rc<Command>)>,
    pub traps: Vec<String>,
    /// Whether anything reads what the current command prints.
    pub is_captured: bool,
    /// Whether the current command comes from a file that the line did not write.
    pub is_stored: bool,
    pub is_opaque: bool,
    /// Whether the last command is known to have succeeded.
    pub has_succeeded: bool,
    /// How many times `return` has been met.
    pub returns: usize,
    repeats: bool,
    /// The functions, aliases and scripts being run, and whether each has called itself.
    running: Vec<(String, bool)>,
    depth: usize,
    fuel: usize,
}

impl Walker {
    pub fn new(folder: &Path, bytes: usize) -> Self {
        let state = State { folder: Some(folder.to_owned()), ..State::default() };
        let fuel = BASE_FUEL + FUEL_PER_BYTE * bytes.min(MAX_BYTES);
        Self { state, start: folder.to_owned(), fuel, ..Self::default() }
    }

    pub fn finish(mut self, walk: impl FnOnce(&mut Self) -> Walked) -> Reading {
        let walked = walk(&mut self).and_then(|_| {
            let traps = std::mem::take(&mut self.traps);
            traps.iter().try_for_each(|trap| self.deferred_script(trap).map(drop))
        });
        if let Err(limit) = walked {
            let excess = match limit {
                Limit::Size => format!("is longer than {} MiB", MAX_BYTES >> 20),
                Limit::Depth => format!("nests more than {MAX_DEPTH} levels deep"),
                Limit::Work => "has too many steps to follow".to_owned(),
            };
            self.record_unknown(format!("The command {excess}. Split it into simpler commands."));
        }
        Reading { acts: self.acts, is_opaque: self.is_opaque }
    }

    pub fn record(&mut self, kind: Kind, what: String) {
        self.record_on(None, kind, what);
    }

    pub fn record_on(&mut self, target: Option<Target>, kind: Kind, what: String) {
        let times = if self.repeats { Times::Many } else { Times::Once };
        let mut act = Act { kind, times, folder: self.state.folder.clone(), what, target };
        let is_counted = times == Times::Once && matches!(kind, Kind::Commit | Kind::Push);
        let is_new = if self.acts.len() < MAX_ACTS {
            is_counted || !self.acts.contains(&act)
        } else {
            // An act with a target may be let off, so it cannot stand for one that is left out.
            act.target = None;
            self.acts.iter().all(|known| known.kind != kind || known.target.is_some())
        };
        if is_new {
            self.acts.push(act);
        }
    }

    pub fn record_unknown(&mut self, reason: String) {
        self.record(Kind::Unknown, reason);
    }

    pub fn spend(&mut self, work: usize) -> Walked<()> {
        self.fuel = self.fuel.checked_sub(work).ok_or(Limit::Work)?;
        Ok(())
    }

    /// Parses `source` and walks it in the current shell.
    pub fn script(&mut self, source: &str, input: &str) -> Walked {
        if source.len() > MAX_BYTES {
            return Err(Limit::Size);
        }
        self.spend(STEP + 2 * source.len())?;
        let source = source.replace('\0', "");
        let (commands, fault) = parse(&source);
        let output = self.command(&commands, input)?;
        match fault {
            Some(Fault::Past(limit)) => return Err(limit),
            Some(Fault::Syntax(problem)) if hints_at_an_act(&source) => {
                self.record_unknown(format!(
                    "The command is not valid bash: {problem}. Correct it, or run git on its own."
                ))
            }
            _ => {}
        }
        Ok(output)
    }

    /// Walks `source` in a shell of its own.
    pub fn inner_script(&mut self, source: &str, input: &str) -> Walked {
        self.in_subshell(|walker| walker.script(source, input))
    }

    /// Walks `source`, which something else will run at times of its own choosing.
    pub fn deferred_script(&mut self, source: &str) -> Walked {
        let (acts, changes) = (self.acts.len(), self.folders.mark());
        let walked = self.repeatedly(|walker| walker.inner_script(source, ""));
        self.folders.undo(changes);
        self.forget_targets(acts);
        walked
    }

    /// For the acts from number `first` on, which may happen elsewhere than they were walked.
    pub fn forget_targets(&mut self, first: usize) {
        self.acts.iter_mut().skip(first).for_each(|act| act.target = None);
    }

    /// Walks a script that was on disk before. Such scripts are large and full of unknowns, and
    /// git's own hooks stand behind the gate for them, so only what they plainly do counts.
    pub fn stored_script(&mut self, source: &str, input: &str) -> String {
        self.is_opaque = true;
        let reserve = self.fuel / 2;
        self.fuel -= reserve;
        let was_stored = std::mem::replace(&mut self.is_stored, true);
        let walked = self.certain_only(|walker| walker.script(source, input));
        self.is_stored = was_stored;
        self.fuel += reserve;
        walked.unwrap_or_else(|_| derived_from([source]))
    }

    pub fn nested<T>(&mut self, walk: impl FnOnce(&mut Self) -> Walked<T>) -> Walked<T> {
        self.spend(STEP + 32 * self.state.size())?;
        // One level of the source is a few levels of the walk.
        if self.depth >= 3 * MAX_DEPTH {
            return Err(Limit::Depth);
        }
        self.depth += 1;
        let walked = walk(self);
        self.depth -= 1;
        walked
    }

    /// In another process, whose variables and folder end with it.
    pub fn in_subshell<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        let state = self.state.clone();
        let walked = walk(self);
        self.state = state;
        walked
    }

    /// In a branch that may not be taken.
    pub fn in_branch<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        let (state, changes) = (self.state.clone(), self.folders.mark());
        let walked = walk(self);
        self.leave_branch(&state, changes);
        walked
    }

    /// In a function. What it assigns may be local to it, and it may return before its end.
    pub fn in_function<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        let (mut state, changes, returns) = (self.state.clone(), self.folders.mark(), self.returns);
        let outer = std::mem::take(&mut self.locals);
        let walked = walk(self);
        let locals = std::mem::replace(&mut self.locals, outer);
        self.state.doubt(|name| locals.contains(name));
        if std::mem::replace(&mut self.returns, returns) > returns {
            self.leave_branch(&state, changes);
        } else {
            state.folder.clone_from(&self.state.folder);
            self.state.merge(&state);
        }
        walked
    }

    fn leave_branch(&mut self, before: &State, changes: usize) {
        self.state.merge(before);
        self.folders.doubt(changes);
        self.has_succeeded = false;
        if !Rc::ptr_eq(&self.state.variables, &before.variables) {
            self.state.doubt(|name| !before.variables.contains_key(name));
        }
    }

    pub fn repeatedly<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        let repeated = std::mem::replace(&mut self.repeats, true);
        let (acts, folder) = (self.acts.len(), self.state.folder.clone());
        let walked = walk(self);
        // The next round starts where this one ended.
        if self.state.folder != folder {
            self.forget_targets(acts);
        }
        self.repeats = repeated;
        walked
    }

    pub fn capturing<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        let was_captured = std::mem::replace(&mut self.is_captured, true);
        let walked = walk(self);
        self.is_captured = was_captured;
        walked
    }

    /// Keeps only the acts that are certain, for words that may not be a command at all.
    pub fn certain_only<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.acts.len();
        let walked = walk(self);
        let found = self.acts.split_off(before);
        self.acts.extend(found.into_iter().filter(|act| act.kind != Kind::Unknown));
        walked
    }

    pub fn is_running(&self, name: &str) -> bool {
        self.running.iter().any(|(running, _)| running == name)
    }

    /// Walks the body of `name`. If that calls itself, its acts are those of a loop.
    pub fn call(&mut self, name: &str, walk: impl FnOnce(&mut Self) -> Walked) -> Walked {
        let mut calls = self.running.iter_mut().filter(|(running, _)| running == name);
        // The second call is still followed, as variables may have changed.
        if let (Some(first), Some(_)) = (calls.next(), calls.next()) {
            first.1 = true;
            return Ok(String::new());
        }
        let before = self.acts.len();
        self.running.push((name.to_owned(), false));
        let walked = walk(self);
        if self.running.pop().is_some_and(|(_, recurses)| recurses) {
            self.acts[before..].iter_mut().for_each(|act| act.times = Times::Many);
        }
        walked
    }
}

/// For text that cannot be parsed, which may be another shell's and mostly is a typing slip.
fn hints_at_an_act(source: &str) -> bool {
    let unquoted = source.replace(['\\', '\'', '"'], "");
    let words = Vec::from_iter(unquoted.split_whitespace());
    let is_read =
        |at: usize| words[at] == "git" && words.get(at + 1).is_some_and(|it| only_reads(it));
    (0..words.len()).any(|at| names_git(words[at]) && !is_read(at))
        || ["commit", "push", "pi-eval", "hooks"].iter().any(|hint| unquoted.contains(hint))
}

/// Whether a subcommand of git is harmless whatever its arguments are.
fn only_reads(name: &str) -> bool {
    is_among(name, "status diff log show grep blame ls-files rev-parse rev-list describe shortlog")
}
