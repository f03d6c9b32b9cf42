//! Processes and their parents, to tell one git command from the next.

use serde::{Deserialize, Serialize};

/// A process. Ids are reused, so its start is part of its name.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Process {
    id: u32,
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
