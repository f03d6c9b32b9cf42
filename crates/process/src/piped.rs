//! Programs that are awaited, and spoken to through pipes.

use std::io;
use std::path::Path;
use std::process::{ExitStatus, Stdio};

use pi_eval_core::secrets::{Scope, redact};
use pi_eval_core::text::clip;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStdin, ChildStdout, Command};
use tokio::task::JoinHandle;

use crate::group::AsyncGroup;

/// The most that a child may write on one stream, or in one line of a conversation.
const LARGEST_OUTPUT: u64 = 64 << 20;
const LAST_WORDS_CHARS: usize = 400;

/// A running child with piped streams. Dropping it kills its whole process group.
pub struct Process(AsyncGroup);

/// What a child left behind.
pub struct Output {
    /// How it ended.
    pub status: ExitStatus,
    /// Its standard output.
    pub stdout: String,
    /// Its standard error.
    pub stderr: String,
}

impl Output {
    /// How the child ended, and the last thing that it said about it.
    pub fn ending(&self) -> String {
        format!("ended with {}{}", self.status, last_words(&self.stderr))
    }
}

impl Process {
    /// An agent has a `scratch` folder, which is removed even if pi-eval is killed.
    pub fn spawn(mut command: Command, scratch: Option<&Path>) -> io::Result<Self> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        AsyncGroup::spawn(command, scratch).map(Self)
    }

    /// Runs `command` to its end, with the streams that were set on it, and leaves nothing running.
    pub async fn status(command: Command) -> io::Result<ExitStatus> {
        AsyncGroup::spawn(command, None)?.wait().await
    }

    /// Gives the child its input, and waits for it to end.
    pub async fn communicate(self, input: &[u8]) -> io::Result<Output> {
        self.communicate_into(input, &mut Vec::new()).await
    }

    /// The same. If it is abandoned, `heard` has the standard output so far.
    pub async fn communicate_into(
        mut self,
        input: &[u8],
        heard: &mut Vec<u8>,
    ) -> io::Result<Output> {
        let child = &mut self.0.child;
        let (stdin, stdout, stderr) =
            (child.stdin().take(), child.stdout().take(), child.stderr().take());
        let feed = async {
            if let Some(mut stdin) = stdin {
                // A child may answer without reading its input; its exit status tells the rest.
                let _ = stdin.write_all(input).await;
            }
            Ok(())
        };
        let ((), stdout, stderr, status) =
            tokio::try_join!(feed, read_into(stdout, heard), read_all(stderr), self.0.wait())?;
        Ok(Output { status, stdout, stderr })
    }

    /// Keeps the child running, to be spoken to line by line.
    pub fn converse(self) -> io::Result<Conversation> {
        let Self(mut group) = self;
        let streams = group.child.stdin().take().zip(group.child.stdout().take());
        let (stdin, stdout) = streams.ok_or(io::ErrorKind::BrokenPipe)?;
        let stderr = tokio::spawn(read_all(group.child.stderr().take()));
        Ok(Conversation { group, stdin, stdout: BufReader::new(stdout), stderr })
    }
}

/// A child that reads and writes lines.
pub struct Conversation {
    group: AsyncGroup,
    stdin: ChildStdin,
    stdout: BufReader<ChildStdout>,
    stderr: JoinHandle<io::Result<String>>,
}

impl Conversation {
    /// A child that no longer reads is found out by [`Conversation::hear`].
    pub async fn say(&mut self, line: &str) {
        let _ = self.stdin.write_all(format!("{line}\n").as_bytes()).await;
    }

    /// Closes the child's input, and gives it a moment to end along with all that it started.
    pub async fn end(self) {
        let Self { mut group, stdin, mut stdout, .. } = self;
        drop(stdin);
        let ended = async {
            let _ = tokio::io::copy(&mut stdout, &mut tokio::io::sink()).await;
            group.child.inner_mut().wait().await
        };
        let _ = tokio::time::timeout(std::time::Duration::from_secs(5), ended).await;
    }

    /// The next line. If there is none, the error is all that the child wrote on standard error,
    /// and the conversation must be dropped.
    pub async fn hear(&mut self) -> Result<String, String> {
        let mut line = Vec::new();
        let read = (&mut self.stdout).take(LARGEST_OUTPUT).read_until(b'\n', &mut line).await;
        if read.is_ok() && line.ends_with(b"\n") {
            return Ok(String::from_utf8_lossy(&line).into_owned());
        }
        self.group.kill();
        Err((&mut self.stderr).await.ok().and_then(Result::ok).unwrap_or_default())
    }
}

/// The last line of `stderr`, after a colon. A traceback ends with its cause.
pub fn last_words(stderr: &str) -> String {
    let cause = stderr.lines().rfind(|line| !line.trim().is_empty());
    // Redacted first, as part of a credential would not be known for one.
    let quote = |line| format!(": {}", clip(&redact(line, Scope::Message), LAST_WORDS_CHARS));
    cause.map(quote).unwrap_or_default()
}

async fn read_all(stream: Option<impl AsyncRead + Unpin>) -> io::Result<String> {
    read_into(stream, &mut Vec::new()).await
}

async fn read_into(
    stream: Option<impl AsyncRead + Unpin>,
    bytes: &mut Vec<u8>,
) -> io::Result<String> {
    if let Some(stream) = stream {
        stream.take(LARGEST_OUTPUT + 1).read_to_end(bytes).await?;
    }
    if bytes.len() as u64 > LARGEST_OUTPUT {
        return Err(io::Error::other("it wrote more than 64 MiB"));
    }
    Ok(String::from_utf8_lossy(&std::mem::take(bytes)).into_owned())
}
