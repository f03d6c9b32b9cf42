//! Runs a confined program within limits on time, memory, processes and output.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use crate::{Group, Sandbox, View};

const MAX_OUTPUT_BYTES: u64 = 64 << 20;
const KEPT_OUTPUT_BYTES: usize = 1 << 20;
const KEPT_ERROR_BYTES: u64 = 4 << 10;
const MAX_PROCESSES: usize = 512;
/// In blocks of 512 bytes, or 1,024 in some shells: at least 1 GiB.
const MAX_FILE_BLOCKS: u64 = 2 << 20;

/// What one run may use.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// By the clock.
    pub time: Duration,
    /// In all its processes together, in MiB.
    pub memory: u64,
}

/// How a run ended.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Ending {
    /// With this exit code, which is 128 more than a signal that ended it.
    Exited(i32),
    /// At this limit, such as `30 s`.
    Stopped(String),
}

/// What a run gave.
#[derive(Debug, Clone)]
pub struct Ran {
    /// How it ended.
    pub ending: Ending,
    /// The end of its standard output and standard error, together.
    pub output: String,
}

impl Sandbox {
    /// Runs `command` as [`confine`](Self::confine) would have it, and leaves none of its processes
    /// running. An error means that it never started.
    pub fn run(
        &self,
        command: &Command,
        view: View,
        private: &Path,
        input: &str,
        limits: Limits,
    ) -> io::Result<Ran> {
        Ok(self.run_after("exec 2>&1;", command, view, private, input, limits)?.0)
    }

    /// The same, but standard error is kept out of the output. Its end comes second.
    pub fn run_apart(
        &self,
        command: &Command,
        view: View,
        private: &Path,
        input: &str,
        limits: Limits,
    ) -> io::Result<(Ran, String)> {
        let (ran, mut errors) = self.run_after("", command, view, private, input, limits)?;
        let (mut end, size) = (Vec::new(), errors.metadata()?.len());
        errors.seek(io::SeekFrom::Start(size.saturating_sub(KEPT_ERROR_BYTES)))?;
        errors.take(KEPT_ERROR_BYTES).read_to_end(&mut end)?;
        Ok((ran, String::from_utf8_lossy(&end).trim().to_owned()))
    }

    fn run_after(
        &self,
        redirection: &str,
        command: &Command,
        view: View,
        private: &Path,
        input: &str,
        limits: Limits,
    ) -> io::Result<(Ran, File)> {
        // The kernel stops one large request at once, and `wait` adds up many small ones.
        // The empty line shows that the sandbox has started.
        let script = format!(
            "ulimit -c 0; ulimit -d {}; ulimit -f {MAX_FILE_BLOCKS}; {redirection} echo; exec \"$@\"",
            limits.memory.saturating_mul(2 << 10),
        );
        let wrapper = if cfg!(unix) { &["/bin/sh", "-c", &script, "sh"][..] } else { &[] };
        let mut command = self.confine_behind(wrapper, command, view, private)?;
        let (mut given, mut complaints) = (tempfile::tempfile()?, tempfile::tempfile()?);
        given.write_all(input.as_bytes())?;
        given.rewind()?;
        command.stdin(given).stdout(Stdio::piped()).stderr(complaints.try_clone()?);
        let mut group = Group::spawn(command)?;

        let output = Arc::new(Output::default());
        let (pipe, listener) = (group.stdout(), output.clone());
        let (done, closed) = std::sync::mpsc::channel::<()>();
        let reader = std::thread::Builder::new().spawn(move || {
            pipe.map(|mut pipe| io::copy(&mut pipe, &mut &*listener));
            drop(done);
        });
        let ending = reader.and_then(|_| wait(&mut group, &output, limits));
        drop(group);
        // With no sandbox, a process that left its group may hold the pipe for ever.
        let _ = closed.recv_timeout(Duration::from_secs(5));
        let ending = ending?;
        if cfg!(unix) && output.bytes.load(Relaxed) == 0 {
            return Err(never_started(&mut complaints));
        }
        let kept = output.kept.lock().unwrap_or_else(PoisonError::into_inner);
        Ok((Ran { ending, output: String::from_utf8_lossy(&kept).trim().to_owned() }, complaints))
    }
}

fn never_started(complaints: &mut File) -> io::Error {
    let mut said = String::new();
    let _ = complaints.rewind().and_then(|()| complaints.take(1000).read_to_string(&mut said));
    io::Error::other(format!("the sandbox did not start: {}", said.trim()))
}

#[derive(Default)]
struct Output {
    bytes: AtomicU64,
    kept: Mutex<Vec<u8>>,
}

impl Write for &Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.bytes.fetch_add(bytes.len() as u64, Relaxed);
        let mut kept = self.kept.lock().unwrap_or_else(PoisonError::into_inner);
        kept.extend(bytes);
        if kept.len() > 2 * KEPT_OUTPUT_BYTES {
            let excess = kept.len() - KEPT_OUTPUT_BYTES;
            kept.drain(..excess);
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn wait(group: &mut Group, output: &Output, limits: Limits) -> io::Result<Ending> {
    let ended = group.wait_unless(|id, age| {
        let (processes, kibibytes) = family(id);
        if age >= limits.time {
            Some(format!("{} s", limits.time.as_secs_f64()))
        } else if output.bytes.load(Relaxed) > MAX_OUTPUT_BYTES {
            Some(format!("{} MiB of output", MAX_OUTPUT_BYTES >> 20))
        } else if processes > MAX_PROCESSES {
            Some(format!("{MAX_PROCESSES} processes"))
        } else {
            (kibibytes >> 10 > limits.memory).then(|| format!("{} MiB of memory", limits.memory))
        }
    })?;
    Ok(ended.map_or_else(Ending::Stopped, |status| {
        #[cfg(unix)]
        let signal = std::os::unix::process::ExitStatusExt::signal(&status);
        #[cfg(not(unix))]
        let signal = None;
        Ending::Exited(status.code().unwrap_or(128 + signal.unwrap_or(0)))
    }))
}

/// The number of a process's descendants and the KiB that they hold, where `/proc` tells.
fn family(first: u32) -> (usize, u64) {
    let read = |path: &Path| fs::read_to_string(path).unwrap_or_default();
    let (mut members, mut seen, mut kibibytes) = (vec![first.to_string()], 0, 0);
    while let Some(id) = members.get(seen).filter(|_| members.len() <= MAX_PROCESSES) {
        let process = Path::new("/proc").join(id);
        let status = read(&process.join("status"));
        let held = status.lines().filter_map(|line| {
            let size = line.strip_prefix("RssAnon:").or(line.strip_prefix("RssShmem:"))?;
            size.trim_end_matches("kB").trim().parse::<u64>().ok()
        });
        kibibytes += held.sum::<u64>();
        for thread in fs::read_dir(process.join("task")).into_iter().flatten().flatten() {
            let children = read(&thread.path().join("children"));
            members.extend(children.split_whitespace().map(str::to_owned));
        }
        seen += 1;
    }
    (members.len(), kibibytes)
}
