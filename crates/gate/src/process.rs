//! Processes and their parents, to tell one git command from the next and to see who started it.

use std::collections::HashMap;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// A process. Ids are reused, so its start is part of its name.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Process {
    pub id: u32,
    started: String,
}

/// The process with this id, then its parent, and so on.
pub fn ancestors(id: u32) -> Vec<Process> {
    const MAX_DEPTH: usize = 64;
    let look_up =
        |id| parent_and_start(id).map(|(parent, started)| (Process { id, started }, parent));
    let line = std::iter::successors(look_up(id), |(_, parent)| look_up(*parent));
    line.take(MAX_DEPTH).map(|(process, _)| process).collect()
}

#[cfg(target_os = "linux")]
fn parent_and_start(id: u32) -> Option<(u32, String)> {
    let stat = std::fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
    // Fields 4 and 22 of proc_pid_stat(5), counted from the end of the name, which is field 2.
    let mut fields = stat.rsplit_once(')')?.1.split_whitespace();
    Some((fields.nth(1)?.parse().ok()?, fields.nth(17)?.to_owned()))
}

/// The words that started the process.
#[cfg(target_os = "linux")]
pub fn arguments(id: u32) -> Vec<String> {
    let line = std::fs::read(format!("/proc/{id}/cmdline")).unwrap_or_default();
    String::from_utf8_lossy(&line).split('\0').map(str::to_owned).collect()
}

/// The variables that the process was started with. Only Linux tells.
pub fn variables(id: u32) -> HashMap<String, String> {
    let block = std::fs::read(format!("/proc/{id}/environ")).unwrap_or_default();
    let block = String::from_utf8_lossy(&block);
    let pairs = block.split('\0').filter_map(|pair| pair.split_once('='));
    pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).collect()
}

/// Its working folder. Only Linux tells.
pub fn folder(id: u32) -> Option<PathBuf> {
    std::fs::read_link(format!("/proc/{id}/cwd")).ok()
}

/// Whether its standard input is known to be no terminal.
pub fn reads_no_terminal(id: u32) -> bool {
    let input = std::fs::read_link(format!("/proc/{id}/fd/0"));
    input.is_ok_and(|it| {
        !["/dev/pts", "/dev/tty"].iter().any(|tty| it.to_string_lossy().starts_with(tty))
    })
}

/// When it began, in milliseconds since 1970.
pub fn started_at(process: &Process) -> Option<i64> {
    Some(Timestamp::now().as_millisecond() - age(process)?)
}

#[cfg(target_os = "linux")]
fn age(process: &Process) -> Option<i64> {
    let uptime = std::fs::read_to_string("/proc/uptime").ok()?;
    let seconds: f64 = uptime.split_whitespace().next()?.parse().ok()?;
    // `/proc` counts in hundredths of a second.
    Some((seconds * 1000.0) as i64 - process.started.parse::<i64>().ok()? * 10)
}

#[cfg(not(target_os = "linux"))]
fn age(process: &Process) -> Option<i64> {
    let elapsed = ps(process.id, "etime=")?;
    let parts = elapsed.trim().rsplit([':', '-']).zip([1, 60, 3600, 86_400]);
    parts.map(|(part, seconds)| Some(part.parse::<i64>().ok()? * seconds * 1000)).sum()
}

#[cfg(not(target_os = "linux"))]
fn parent_and_start(id: u32) -> Option<(u32, String)> {
    let line = ps(id, "ppid=,lstart=")?;
    let (parent, started) = line.trim().split_once(' ')?;
    Some((parent.parse().ok()?, started.to_owned()))
}

/// The words that started the process.
#[cfg(not(target_os = "linux"))]
pub fn arguments(id: u32) -> Vec<String> {
    ps(id, "args=").unwrap_or_default().split_whitespace().map(str::to_owned).collect()
}

#[cfg(not(target_os = "linux"))]
fn ps(id: u32, columns: &str) -> Option<String> {
    let mut ps = std::process::Command::new("ps");
    for column in columns.split(',') {
        ps.args(["-o", column]);
    }
    String::from_utf8(ps.args(["-p", &id.to_string()]).output().ok()?.stdout).ok()
}
