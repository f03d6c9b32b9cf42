//! Says which gated acts a shell command line would perform, without running it.
//!
//! The line is parsed as bash and then walked as a shell would run it. Values that the line fixes
//! are followed; all others are carried along as holes in the text (see `text`).

#![warn(missing_docs)]

mod braces;
mod builtins;
mod expand;
mod files;
mod folders;
mod git;
mod limits;
mod options;
mod parse;
mod places;
mod programs;
mod state;
mod syntax;
mod text;
mod walk;
mod walker;

use std::path::{Path, PathBuf};

pub use files::is_guarded;
pub use folders::real_path;
pub use limits::{MAX_BYTES, MAX_DEPTH};
use walker::Walker;

/// The hooks that the gate has in git. `--no-verify` skips `pre-commit`, but neither of the first
/// two. `pre-rebase` refuses before the working tree has changed.
pub const GIT_HOOKS: [&str; 4] =
    ["prepare-commit-msg", "reference-transaction", "pre-rebase", "pre-push"];

/// One thing that a command line would do and that the gate cares about.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Act {
    /// What sort of act it is.
    pub kind: Kind,
    /// How often it may happen.
    pub times: Times,
    /// The folder that the line names for it, if that can be told. It need not exist.
    pub folder: Option<PathBuf>,
    /// The command, such as `git commit`; for `Tamper` and `Unknown`, a sentence with the remedy.
    pub what: String,
    /// What it would land on, where the line leaves no doubt.
    pub target: Option<Target>,
}

/// What an act lands on.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Target {
    /// Its own repository and those that the line ties to it, each by the real path of its top. The
    /// line may have yet to make them.
    Repositories(Vec<PathBuf>),
    /// A file of the gate, and all the text that it would then hold.
    File(PathBuf, String),
}

/// What a command line shows.
#[derive(Debug, Default)]
pub struct Reading {
    /// Its gated acts, in order.
    pub acts: Vec<Act>,
    /// Whether it starts a program, such as `make`, that may run git out of sight.
    pub is_opaque: bool,
}

/// The sorts of act.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Makes a commit.
    Commit,
    /// Publishes commits.
    Push,
    /// Changes or speaks for the gate itself.
    Tamper,
    /// May be any of these, but the line does not show it.
    Unknown,
}

/// How often an act may happen when the line runs once.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Times {
    /// At most once.
    Once,
    /// Any number of times: in a loop, a trap, or under a program such as `xargs`.
    Many,
}

/// The gated acts of `command` when run in `folder`, in order. None means that it is harmless.
///
/// Starts no process. Reads only files that the line runs or passes on, and git's configuration
/// when a subcommand is not one of git's own.
pub fn acts(command: &str, folder: &Path) -> Vec<Act> {
    read(command, folder).acts
}

/// Like [`acts`], with what else the line shows.
pub fn read(command: &str, folder: &Path) -> Reading {
    Walker::new(folder, command.len()).finish(|walker| walker.script(command, ""))
}

/// Like [`acts`], for a program and its arguments that no shell has to split.
pub fn acts_of_words(argv: &[String], folder: &Path) -> Vec<Act> {
    let bytes = argv.iter().map(String::len).sum();
    Walker::new(folder, bytes).finish(|walker| walker.program(argv, "")).acts
}
