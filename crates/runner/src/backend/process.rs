//! Child processes that end when we let go of them, their own children included.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};

use process_wrap::tokio::{ChildWrapper, CommandWrap, KillOnDrop};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStdin, ChildStdout, Command};
use tokio::task::JoinHandle;

use super::failure::excerpt;
use super::{Failure, FailureKind};
use crate::config::Config;

/// The most that a child may write on one stream, or in one line of a conversation.
const LARGEST_OUTPUT: u64 = 64 << 20;

/// A config's `command`.
pub(super) struct Program {
    pub path: PathBuf,
    pub arguments: Vec<String>,
    /// The config's folder.
    pub dir: PathBuf,
}

impl Program {
    /// A name with a slash is relative to the config; a bare name is looked up in `PATH`.
    pub fn new(config: &Config, name: &str, arguments: &[String]) -> Self {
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
        let process = Process::spawn(command, scratch).map_err(|e| self.cannot_start(&e))?;
        let output = process.communicate(input.as_bytes()).await;
        output.map_err(|error| self.failure(FailureKind::Rejected, format!("failed: {error}")))
    }
}

/// A running child with piped streams. Dropping it kills its whole process group.
pub(super) struct Process {
    child: Box<dyn ChildWrapper>,
    #[cfg(unix)]
    is_agent: bool,
    #[cfg(unix)]
    _watched: Option<pi_eval_process::Watched>,
}

/// What a child left behind.
pub(super) struct Output {
    pub status: ExitStatus,
    pub stdout: String,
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
        let mut command = CommandWrap::from(command);
        command.wrap(KillOnDrop);
        #[cfg(unix)]
        command.wrap(process_wrap::tokio::ProcessGroup::leader());
        #[cfg(windows)]
        command.wrap(process_wrap::tokio::JobObject);
        let child = command.spawn()?;
        Ok(Self {
            #[cfg(unix)]
            is_agent: scratch.is_some(),
            #[cfg(unix)]
            _watched: child.id().map(|group| pi_eval_process::Watched::new(group, scratch)),
            child,
        })
    }

    /// Gives the child its input, and waits for it to end.
    async fn communicate(mut self, input: &[u8]) -> io::Result<Output> {
        let child = &mut self.child;
        let (stdin, stdout, stderr) =
            (child.stdin().take(), child.stdout().take(), child.stderr().take());
        let feed = async {
            if let Some(mut stdin) = stdin {
                // A child may answer without reading its input; its exit status tells the rest.
                let _ = stdin.write_all(input).await;
            }
            Ok(())
        };
        let exit = async {
            let status = child.inner_mut().wait().await;
            // Anything that it left running would hold the pipes open.
            let _ = child.start_kill();
            status
        };
        let ((), stdout, stderr, status) =
            tokio::try_join!(feed, read_all(stdout), read_all(stderr), exit)?;
        Ok(Output { status, stdout, stderr })
    }

    /// Keeps the child running, to be spoken to line by line.
    pub fn converse(mut self) -> io::Result<Conversation> {
        let streams = self.child.stdin().take().zip(self.child.stdout().take());
        let (stdin, stdout) = streams.ok_or(io::ErrorKind::BrokenPipe)?;
        let stderr = tokio::spawn(read_all(self.child.stderr().take()));
        Ok(Conversation { process: self, stdin, stdout: BufReader::new(stdout), stderr })
    }

    /// Agents put their tools in process groups of their own, and end those when asked to stop.
    #[cfg(unix)]
    fn ask_to_stop(&mut self) {
        use std::time::{Duration, Instant};
        const SIGTERM: i32 = 15;
        let deadline = Instant::now() + Duration::from_secs(1);
        let _ = self.child.signal(SIGTERM);
        while matches!(self.child.inner_mut().try_wait(), Ok(None)) && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        #[cfg(unix)]
        if self.is_agent {
            self.ask_to_stop();
        }
        // Fails only when the group is already gone.
        let _ = self.child.start_kill();
    }
}

/// A child that reads and writes lines.
pub(super) struct Conversation {
    process: Process,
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
        let Self { mut process, stdin, mut stdout, .. } = self;
        drop(stdin);
        let ended = async {
            let _ = tokio::io::copy(&mut stdout, &mut tokio::io::sink()).await;
            process.child.inner_mut().wait().await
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
        let _ = self.process.child.start_kill();
        Err((&mut self.stderr).await.ok().and_then(Result::ok).unwrap_or_default())
    }
}

/// The last line of `stderr`, after a colon. A traceback ends with its cause.
pub(super) fn last_words(stderr: &str) -> String {
    let cause = stderr.lines().rfind(|line| !line.trim().is_empty());
    cause.map(|line| format!(": {}", excerpt(line))).unwrap_or_default()
}

async fn read_all(stream: Option<impl AsyncRead + Unpin>) -> io::Result<String> {
    let mut bytes = Vec::new();
    if let Some(stream) = stream {
        stream.take(LARGEST_OUTPUT + 1).read_to_end(&mut bytes).await?;
    }
    if bytes.len() as u64 > LARGEST_OUTPUT {
        return Err(io::Error::other("it wrote more than 64 MiB"));
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
