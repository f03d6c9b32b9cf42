//! The one way to start a program: in a process group of its own, which ends when we let go of it.
//!
//! There the program misses Ctrl-C, so the watchdog is told of the group.

use std::io;
use std::process::{ChildStdin, ChildStdout, Command, ExitStatus};
use std::time::{Duration, Instant};

use crate::watchdog::Watched;

const LONGEST_PAUSE: Duration = Duration::from_millis(20);

/// `process_wrap` has the same items for each runtime, and no trait over them.
macro_rules! in_own_group {
    ($runtime:ident, $command:expr) => {{
        let mut command = process_wrap::$runtime::CommandWrap::from($command);
        #[cfg(unix)]
        command.wrap(process_wrap::$runtime::ProcessGroup::leader());
        #[cfg(windows)]
        command.wrap(process_wrap::$runtime::JobObject);
        command
    }};
}

/// A running program and all that it starts. Dropping it kills them.
#[derive(Debug)]
pub struct Group {
    child: Box<dyn process_wrap::std::ChildWrapper>,
    started: Instant,
    _watched: Watched,
}

impl Group {
    /// Starts `command`, with the streams that were set on it.
    pub fn spawn(command: Command) -> io::Result<Self> {
        let child = in_own_group!(std, command).spawn()?;
        Ok(Self { _watched: Watched::new(child.id(), None), started: Instant::now(), child })
    }

    /// Takes the program's input, if that is piped.
    pub fn stdin(&mut self) -> Option<ChildStdin> {
        self.child.stdin().take()
    }

    /// Takes the program's output, if that is piped.
    pub fn stdout(&mut self) -> Option<ChildStdout> {
        self.child.stdout().take()
    }

    /// How the program ended, or `None` if it still runs at `limit` after its start.
    pub fn wait_for(&mut self, limit: Duration) -> io::Result<Option<ExitStatus>> {
        Ok(self.wait_unless(|_, age| (age >= limit).then_some(()))?.ok())
    }

    /// How the program ended, or the first reason to stop waiting that its id and age give.
    pub(crate) fn wait_unless<T>(
        &mut self,
        reason: impl Fn(u32, Duration) -> Option<T>,
    ) -> io::Result<Result<ExitStatus, T>> {
        loop {
            if let Some(status) = self.child.inner_mut().try_wait()? {
                return Ok(Ok(status));
            }
            let age = self.started.elapsed();
            if let Some(reason) = reason(self.child.id(), age) {
                return Ok(Err(reason));
            }
            std::thread::sleep((age / 8).clamp(Duration::from_millis(1), LONGEST_PAUSE));
        }
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        // These fail only when the group is already gone.
        let _ = self.child.start_kill();
        let _ = self.child.wait();
    }
}

/// A [`Group`] that is awaited.
#[cfg(feature = "async")]
#[derive(Debug)]
pub(crate) struct AsyncGroup {
    pub child: Box<dyn process_wrap::tokio::ChildWrapper>,
    is_agent: bool,
    _watched: Option<Watched>,
}

#[cfg(feature = "async")]
impl AsyncGroup {
    pub fn spawn(
        command: tokio::process::Command,
        scratch: Option<&std::path::Path>,
    ) -> io::Result<Self> {
        let child = in_own_group!(tokio, command).wrap(process_wrap::tokio::KillOnDrop).spawn()?;
        let _watched = child.id().map(|group| Watched::new(group, scratch));
        Ok(Self { child, is_agent: scratch.is_some(), _watched })
    }

    /// Waits for the program, and kills what it left running, which would hold its pipes open.
    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        let status = self.child.inner_mut().wait().await;
        self.kill();
        status
    }

    pub fn kill(&mut self) {
        // Fails only when the group is already gone.
        let _ = self.child.start_kill();
    }

    /// Agents put their tools in process groups of their own, and end those when asked to stop.
    fn ask_to_stop(&mut self) {
        #[cfg(unix)]
        {
            const SIGTERM: i32 = 15;
            let deadline = Instant::now() + Duration::from_secs(1);
            let _ = self.child.signal(SIGTERM);
            while matches!(self.child.inner_mut().try_wait(), Ok(None)) && Instant::now() < deadline
            {
                std::thread::sleep(Duration::from_millis(1));
            }
        }
    }
}

#[cfg(feature = "async")]
impl Drop for AsyncGroup {
    fn drop(&mut self) {
        if self.is_agent {
            self.ask_to_stop();
        }
        self.kill();
    }
}
