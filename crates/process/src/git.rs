//! Runs git, and finds a repository without it.
//!
//! Git stays in this process's group, unlike other programs: a commit may ask at the terminal, and
//! the user's hooks may leave programs running.

use std::ffi::OsStr;
use std::fs;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

const MAX_STDERR_BYTES: u64 = 2000;

/// One call of git.
#[derive(Debug)]
#[must_use]
pub struct Git {
    command: Command,
    input: Option<Vec<u8>>,
    max_bytes: u64,
}

/// Why a call of git gave no output.
#[derive(Debug, thiserror::Error)]
pub enum GitError {
    /// It could not be started, or not be read from.
    #[error("git cannot be run: {0}")]
    Io(#[from] io::Error),
    /// It failed, with this on standard error.
    #[error("git failed: {0}")]
    Failed(String),
    /// It printed as much as [`Git::max_bytes`] allows.
    #[error("git printed too much")]
    TooLarge,
}

impl Git {
    /// Git in `folder`, with the user's environment and configuration.
    pub fn new(folder: &Path) -> Self {
        let mut command = Command::new("git");
        command.current_dir(folder);
        Self { command, input: None, max_bytes: u64::MAX }
    }

    /// Git in `folder`, with no configuration but the repository's, and no variable but `PATH`.
    pub fn isolated(folder: &Path) -> Self {
        let mut git = Self::new(folder);
        git.command.env_clear().envs(crate::search_path().map(|path| ("PATH", path)));
        git.env("GIT_CONFIG_NOSYSTEM", "1")
    }

    /// Adds arguments.
    pub fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(arguments);
        self
    }

    /// Sets a variable.
    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Unsets variables.
    pub fn env_remove(mut self, names: &[&str]) -> Self {
        for name in names {
            self.command.env_remove(name);
        }
        self
    }

    /// Gives it standard input, which is otherwise empty.
    pub fn input(self, bytes: &[u8]) -> Self {
        Self { input: Some(bytes.to_vec()), ..self }
    }

    /// Makes output of this size an error.
    pub fn max_bytes(self, max_bytes: u64) -> Self {
        Self { max_bytes, ..self }
    }

    /// Runs it, and returns its standard output.
    pub fn bytes(mut self) -> Result<Vec<u8>, GitError> {
        self.command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
        if let Some(input) = &self.input {
            let mut stdin = tempfile::tempfile()?;
            stdin.write_all(input).and_then(|()| stdin.rewind())?;
            self.command.stdin(stdin);
        }
        // A pipe would stay open for as long as any program that a hook leaves running.
        let stderr = tempfile::tempfile().ok();
        if let Some(file) = &stderr {
            self.command.stderr(file.try_clone()?);
        }
        let mut child = self.command.spawn()?;
        let mut output = Vec::new();
        if let Some(stdout) = child.stdout.take() {
            stdout.take(self.max_bytes).read_to_end(&mut output)?;
        }
        let status = child.wait()?;
        if output.len() as u64 == self.max_bytes {
            return Err(GitError::TooLarge);
        } else if status.success() {
            return Ok(output);
        }
        let mut message = Vec::new();
        if let Some(mut file) = stderr {
            file.rewind().and_then(|()| file.take(MAX_STDERR_BYTES).read_to_end(&mut message))?;
        }
        Err(GitError::Failed(String::from_utf8_lossy(&message).trim().to_owned()))
    }

    /// The same, as text.
    pub fn text(self) -> Result<String, GitError> {
        Ok(String::from_utf8_lossy(&self.bytes()?).into_owned())
    }
}

/// A git repository's folders.
#[derive(Debug, Clone, PartialEq)]
pub struct Repo {
    /// The top of the working tree.
    pub root: PathBuf,
    /// Git's folder for this working tree.
    pub git_dir: PathBuf,
    /// Git's folder that all of the repository's working trees share.
    pub common_dir: PathBuf,
}

impl Repo {
    /// The repository that holds the absolute path `folder`.
    pub fn find(folder: &Path) -> Option<Self> {
        folder.ancestors().find_map(Self::at)
    }

    fn at(root: &Path) -> Option<Self> {
        let entry = root.join(".git");
        let root = root.to_owned();
        if entry.metadata().ok()?.is_dir() {
            return Some(Self { root, common_dir: entry.clone(), git_dir: entry });
        }
        let follow = |from: &Path, link: &str| from.join(link.trim()).canonicalize().ok();
        let git_dir = follow(&root, fs::read_to_string(entry).ok()?.strip_prefix("gitdir:")?)?;
        let link = fs::read_to_string(git_dir.join("commondir")).unwrap_or_default();
        Some(Self { root, common_dir: follow(&git_dir, &link)?, git_dir })
    }

    /// The top of the main working tree, if this is a linked one.
    pub fn main_root(&self) -> Option<&Path> {
        let is_linked = self.git_dir != self.common_dir && self.common_dir.ends_with(".git");
        self.common_dir.parent().filter(|_| is_linked)
    }
}
