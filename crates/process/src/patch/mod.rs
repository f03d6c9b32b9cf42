//! Patches: written in git's format, and read as `git diff`, `diff -u` and people write them.

mod apply;
mod binary;
mod names;
mod read;
mod write;

use std::io;

pub(crate) use write::write;

use crate::tree::{Entry, Mode};

/// The largest file that a patch may change.
pub(crate) const MAX_FILE_BYTES: u64 = 64 << 20;

/// Why a patch cannot be applied.
#[derive(Debug, thiserror::Error)]
pub enum PatchError {
    /// The patch is at fault.
    #[error("{0}")]
    Unfit(String),
    /// The tree's files cannot be read.
    #[error(transparent)]
    Unreadable(#[from] io::Error),
}

/// Whether this text has the heading of a patch in it.
pub fn is_patch(text: &str) -> bool {
    text.lines().any(|line| line.starts_with("diff --git ") || line.starts_with("+++ "))
}

/// One state of a file.
pub(crate) struct Version {
    mode: Mode,
    pub bytes: Vec<u8>,
}

impl Version {
    pub fn of(entry: &Entry) -> io::Result<Self> {
        if entry.size > MAX_FILE_BYTES {
            return Err(too_large());
        }
        Ok(Self { mode: entry.mode, bytes: entry.bytes()?.into_owned() })
    }
}

pub(crate) fn too_large() -> io::Error {
    io::Error::other(format!("a changed file may have at most {} MiB", MAX_FILE_BYTES >> 20))
}

const MODES: [(Mode, &str); 3] =
    [(Mode::File, "100644"), (Mode::Executable, "100755"), (Mode::Link, "120000")];
