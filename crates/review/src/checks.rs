//! The user's own commands, which must pass before a reviewer is paid.

use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use pi_eval_config::CheckCommand;
use pi_eval_process::Process;
use serde::{Deserialize, Serialize};

use crate::secrets::redact;

/// A failure's cause is usually at the end of its output.
const KEPT_BYTES: u64 = 5000;

/// The process that a command stands for.
pub(crate) fn process(command: &CheckCommand) -> Command {
    let shell = if cfg!(windows) { ["cmd", "/C"] } else { ["sh", "-c"] };
    let words = match command {
        CheckCommand::Line(line) => vec![shell[0], shell[1], line],
        CheckCommand::Words(words) => words.iter().map(String::as_str).collect(),
    };
    let mut process = Command::new(words.first().unwrap_or(&""));
    process.args(words.iter().skip(1));
    process
}

/// A command, and the folder that it runs in.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Check {
    pub command: CheckCommand,
    /// From the top of the working tree, which may be moved or copied.
    pub folder: PathBuf,
}

impl Check {
    /// What the author must be told, if the check fails.
    pub async fn failure(&self, root: &Path) -> io::Result<Option<String>> {
        let mut output = tempfile::tempfile()?;
        let mut command = process(&self.command);
        command.current_dir(root.join(&self.folder)).stdin(Stdio::null());
        command.stdout(output.try_clone()?).stderr(output.try_clone()?);
        let status = Process::status(command.into()).await?;
        if status.success() {
            return Ok(None);
        }
        // More is read than is kept, so that no key is cut in two before it can be recognised.
        output.seek(SeekFrom::Start(output.metadata()?.len().saturating_sub(2 * KEPT_BYTES)))?;
        let mut end = Vec::new();
        output.take(2 * KEPT_BYTES).read_to_end(&mut end)?;
        let end = redact(&String::from_utf8_lossy(&end));
        let end = &end[end.ceil_char_boundary(end.len().saturating_sub(KEPT_BYTES as usize))..];
        Ok(Some(format!("`{}` ended with {status}\n{}", self.command, end.trim_end())))
    }
}
