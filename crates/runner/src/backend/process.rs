//! Child processes that end when we let go of them, their own children included.

use std::io;
use std::process::{ExitStatus, Stdio};

use process_wrap::tokio::{ChildWrapper, CommandWrap, KillOnDrop};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;

/// The most that a child may write on one stream.
const LARGEST_OUTPUT: u64 = 64 << 20;

/// A running child with piped streams. Dropping it kills its whole process group.
pub(super) struct Process(Box<dyn ChildWrapper>);

/// What a child left behind.
pub(super) struct Output {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Process {
    pub fn spawn(mut command: Command) -> io::Result<Self> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut command = CommandWrap::from(command);
        command.wrap(KillOnDrop);
        #[cfg(unix)]
        command.wrap(process_wrap::tokio::ProcessGroup::leader());
        // Covers the case that nothing else can: pi-eval itself is killed.
        #[cfg(target_os = "linux")]
        command.wrap(process_wrap::tokio::PropagateThreadDeath::default());
        #[cfg(windows)]
        command.wrap(process_wrap::tokio::JobObject);
        Ok(Self(command.spawn()?))
    }

    /// Gives the child its input, and waits for it to end.
    pub async fn communicate(mut self, input: &[u8]) -> io::Result<Output> {
        let (stdin, stdout, stderr) =
            (self.0.stdin().take(), self.0.stdout().take(), self.0.stderr().take());
        let feed = async {
            if let Some(mut stdin) = stdin {
                // A child may answer without reading its input; its exit status tells the rest.
                let _ = stdin.write_all(input).await;
            }
            Ok(())
        };
        let exit = async {
            let status = self.0.inner_mut().wait().await;
            // Anything that it left running would hold the pipes open.
            let _ = self.0.start_kill();
            status
        };
        let ((), stdout, stderr, status) =
            tokio::try_join!(feed, read_all(stdout), read_all(stderr), exit)?;
        Ok(Output { status, stdout, stderr })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Fails only when the group is already gone.
        let _ = self.0.start_kill();
    }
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
