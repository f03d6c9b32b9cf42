//! A config's program, and its failures.

use std::io;
use std::path::{Path, PathBuf};

use pi_eval_config::Config;
pub(super) use pi_eval_process::{Conversation, Output, Process, last_words};
use tokio::process::Command;

use crate::{Failure, FailureKind};

/// A config's `command`.
#[derive(Debug, Clone)]
pub(super) struct Program {
    pub path: PathBuf,
    pub arguments: Vec<String>,
    /// The config's folder.
    pub dir: PathBuf,
}

impl Program {
    /// A name with a slash is relative to the config; a bare name is looked up in `PATH`.
    pub fn new<S>(config: &Config<S>, name: &str, arguments: &[String]) -> Self {
        let dir = std::path::absolute(config.dir()).unwrap_or_else(|_| config.dir().to_owned());
        let is_path = Path::new(name).components().count() > 1;
        let path = if is_path { dir.join(name) } else { PathBuf::from(name) };
        Self { path, arguments: arguments.to_vec(), dir }
    }

    /// Gives the full path of each argument that names a file beside the config, and returns them.
    pub fn spell_out_files(&mut self) -> Vec<PathBuf> {
        let mut files = Vec::new();
        for word in &mut self.arguments {
            let start = word.find('=').filter(|_| word.starts_with('-')).map_or(0, |at| at + 1);
            let file = self.dir.join(&word[start..]);
            if file.is_file() {
                word.replace_range(start.., &file.to_string_lossy());
                files.push(file);
            }
        }
        files
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.path);
        command.args(&self.arguments);
        command
    }

    pub fn failure(&self, kind: FailureKind, what: impl std::fmt::Display) -> Failure {
        Failure::new(kind, format!("`{}` {what}", self.path.display()))
    }

    pub fn cannot_start(&self, error: &io::Error) -> Failure {
        self.failure(FailureKind::Misconfigured, format!("cannot be started: {error}"))
    }

    /// Gives up on `work` when the time is over.
    pub async fn within<T>(
        &self,
        limit: std::time::Duration,
        work: impl Future<Output = Result<T, Failure>>,
    ) -> Result<T, Failure> {
        tokio::time::timeout(limit, work).await.unwrap_or_else(|_| {
            Err(self.failure(FailureKind::TimedOut, format!("ran over {limit:?}")).billed(None))
        })
    }

    /// Runs `command` to its end. `scratch` is as for [`Process::spawn`].
    pub async fn run(
        &self,
        command: Command,
        scratch: Option<&Path>,
        input: &str,
    ) -> Result<Output, Failure> {
        self.run_into(command, scratch, input, &mut Vec::new()).await
    }

    /// The same. If it is abandoned, `heard` has what the program had printed.
    pub async fn run_into(
        &self,
        command: Command,
        scratch: Option<&Path>,
        input: &str,
        heard: &mut Vec<u8>,
    ) -> Result<Output, Failure> {
        let process = Process::spawn(command, scratch).map_err(|e| self.cannot_start(&e))?;
        let output = process.communicate_into(input.as_bytes(), heard).await;
        output.map_err(|error| self.failure(FailureKind::Rejected, format!("failed: {error}")))
    }
}
