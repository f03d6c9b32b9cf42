//! Why a command gave no result.

use std::fmt::{self, Display};
use std::path::Path;

use crate::evidence::Check;
use crate::text::inert;
use crate::{Diagnostic, LoadError, Status};

/// Why a command gave no result. The variant decides the exit code.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file is unreadable or malformed.
    #[error(transparent)]
    Input(#[from] LoadError),
    /// The request itself is wrong: an unknown name, a missing key, a flag that cannot work.
    #[error("{0}")]
    Usage(Box<Diagnostic>),
    /// Tasks fail their own proofs, so their grades would mean nothing.
    #[error("the suite has faulty tasks, so no model was called\n{0}")]
    FaultyTasks(LoadError),
    /// The run would not be what its label says.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// Replies could not be had now, though they may be later.
    #[error("{0}")]
    Stopped(Box<Diagnostic>),
    /// The budget allows no more calls.
    #[error("{0}")]
    OverBudget(Box<Diagnostic>),
    /// The budget cannot be kept, as a call had no known cost and no bound.
    #[error("{0}")]
    UnknownCost(Box<Diagnostic>),
    /// The store could not be read or written.
    #[error("{0}")]
    Store(Box<Diagnostic>),
}

impl Error {
    /// A usage error with its remedy.
    pub fn usage(message: impl Display, remedy: impl Display) -> Self {
        Self::Usage(Diagnostic::new("usage", message, remedy).into())
    }

    /// A stop with its remedy.
    pub fn stopped(message: impl Display, remedy: impl Display) -> Self {
        Self::Stopped(Diagnostic::new("stopped", message, remedy).into())
    }

    /// A stop at the budget, with its remedy.
    pub fn over_budget(message: impl Display, remedy: impl Display) -> Self {
        Self::OverBudget(Diagnostic::new("budget", message, remedy).into())
    }

    /// Turns what the system said of this part of the store into an error.
    pub fn store(path: &Path) -> impl FnOnce(std::io::Error) -> Self {
        let remedy = "check the free space and permissions there, then run the same command again; \
            saved replies are kept";
        move |said| {
            Self::Store(
                Diagnostic::new("store", format!("{}: {said}", path.display()), remedy).into(),
            )
        }
    }

    /// The exit status.
    pub fn status(&self) -> Status {
        match self {
            Self::Input(_) | Self::Usage(_) => Status::BadInput,
            Self::FaultyTasks(_) | Self::Refused(_) => Status::Refused,
            Self::Stopped(_) | Self::OverBudget(_) | Self::UnknownCost(_) | Self::Store(_) => {
                Status::Incomplete
            }
        }
    }

    /// Whether calls had to end early, which leaves the replies so far fit to report.
    pub fn is_a_stop(&self) -> bool {
        matches!(self, Self::Stopped(_) | Self::OverBudget(_) | Self::UnknownCost(_))
    }

    /// What went wrong, on one line and without the remedy.
    pub fn first_line(&self) -> String {
        self.to_string().lines().next().unwrap_or_default().to_owned()
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        match diagnostic.file {
            Some(_) => Self::Input(diagnostic.into()),
            None => Self::Usage(diagnostic.into()),
        }
    }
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

impl Display for Refusal {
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
