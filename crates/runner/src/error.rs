//! What can stop a run.

use std::fmt;
use std::path::{Path, PathBuf};

use pi_eval_suite::{LoadError, inert};

use crate::preflight::Check;

/// Why the runner could not do what was asked.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file is unreadable or malformed.
    #[error(transparent)]
    Input(#[from] LoadError),
    /// The request itself is wrong: an unknown name, a missing key, a flag that cannot work.
    #[error("{}", inert_lines(.0))]
    Usage(String),
    /// The run would not be what its label says.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// Replies could not be had now, though they may be later.
    #[error("{}", inert_lines(.0))]
    Stopped(String),
    /// The store could not be read or written.
    #[error("{}: {source}\n  remedy: check the free space and permissions there, then run the same command again; saved replies are kept", path.display())]
    Store {
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        source: std::io::Error,
    },
}

impl Error {
    /// A usage error with its remedy.
    pub fn usage(message: impl fmt::Display, remedy: impl fmt::Display) -> Self {
        Self::Usage(format!("{message}\n  remedy: {remedy}"))
    }

    /// A stop with its remedy.
    pub fn stopped(message: impl fmt::Display, remedy: impl fmt::Display) -> Self {
        Self::Stopped(format!("{message}\n  remedy: {remedy}"))
    }

    /// What went wrong, without the remedy.
    pub fn first_line(&self) -> String {
        self.to_string().lines().next().unwrap_or_default().to_owned()
    }

    pub(crate) fn store(path: &Path) -> impl FnOnce(std::io::Error) -> Self {
        move |source| Self::Store { path: path.to_owned(), source }
    }
}

/// Server messages end up in errors, so only our own line breaks may reach the terminal.
fn inert_lines(text: &str) -> String {
    text.lines().map(inert).collect::<Vec<_>>().join("\n")
}

/// The checks that failed, each with the name of its side.
#[derive(Debug, Clone, thiserror::Error)]
pub struct Refusal {
    /// Pairs of a side's name (or two sides' names) and a failed check.
    pub failed: Vec<(String, Check)>,
}

impl Refusal {
    /// A refusal over one check.
    pub fn of(side: &str, check: Check) -> Self {
        Self { failed: vec![(side.to_owned(), check)] }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, (side, check)) in self.failed.iter().enumerate() {
            let gap = if index == 0 { "" } else { "\n" };
            writeln!(f, "{gap}{}: {} ({})", inert(side), check.setting, check.evidence)?;
            writeln!(f, "  asked:  {}", inert(&check.asked))?;
            write!(f, "  found:  {}", inert(&check.found))?;
            if let Some(remedy) = &check.remedy {
                write!(f, "\n  remedy: {}", inert(remedy))?;
            }
        }
        Ok(())
    }
}
