//! Tasks for agents, from a repository's history and from other harnesses' files.

mod commits;
mod evals;
mod folder;
mod harbor;
mod setups;
mod swe_bench;

use std::path::Path;

use pi_eval_core::Error;
use serde::Serialize;

pub use self::commits::from_commits;

const SEE_THE_MANUAL: &str = "docs/tasks.md says what each source needs";

/// What was made of a source.
#[derive(Debug, Clone, Serialize)]
pub struct Made {
    /// The suite that was written.
    pub file: String,
    /// What the source is made of, such as `commit`.
    pub source: &'static str,
    /// How many of those were read.
    pub read: usize,
    /// The ids of the tasks.
    pub tasks: Vec<String>,
    /// All that the suite lacks.
    pub skipped: Vec<Skipped>,
}

/// Something of which no task, or no part of one, was made.
#[derive(Debug, Clone, Serialize)]
pub struct Skipped {
    /// What it is.
    pub what: String,
    /// Why.
    pub why: String,
}

/// How tasks are to be made.
#[derive(Clone, Copy)]
pub struct Making<'a> {
    /// What to write. It must not exist, unless as an empty folder.
    pub out: Option<&'a Path>,
    /// The repository, where the source does not say or is not to be fetched.
    pub repo: Option<&'a Path>,
    /// The command that prepares each workspace, in place of a guess.
    pub setup: Option<&'a str>,
    /// Hears of each task as it is proven, which can take minutes.
    pub progress: &'a (dyn Fn(&str) + Sync),
}

/// Makes a suite of a skill's `evals.json`, of Harbor's tasks or of SWE-bench's rows. `None` if
/// `path` is none of these.
pub fn from_harness(path: &Path, making: Making) -> Option<Result<Made, Error>> {
    if path.is_dir() || path.ends_with("task.toml") {
        let evals = ["evals/evals.json", "evals.json"].map(|name| path.join(name));
        return match evals.iter().find(|file| file.is_file()) {
            Some(file) => from_harness(file, making),
            None => Some(harbor::convert(path, making)),
        };
    }
    let records = pi_eval_suite::records(path).ok()?;
    match records.first()? {
        first if first.get("base_commit").is_some() => {
            Some(swe_bench::convert(path, &records, making))
        }
        first if first.get("evals").is_some() || first.get("should_trigger").is_some() => {
            Some(evals::convert(path, &records, making))
        }
        _ => None,
    }
}

fn nothing_made(source: &str, skipped: &[Skipped], remedy: &str) -> Error {
    // The rarer a reason, the more it tells.
    let mut skipped = Vec::from_iter(skipped);
    let mut counts = std::collections::HashMap::<&str, usize>::new();
    skipped.iter().for_each(|it| *counts.entry(&it.why).or_default() += 1);
    skipped.sort_by_key(|it| counts[&*it.why]);
    let lines =
        String::from_iter(skipped.iter().take(40).map(|it| format!("\n  {}: {}", it.what, it.why)));
    let more = skipped.len().checked_sub(41).map(|n| format!("\n  and {} more", n + 1));
    let message = format!("no {source} gives a task{lines}{}", more.unwrap_or_default());
    Error::usage(message, remedy)
}

fn cannot_write(path: &Path, why: impl std::fmt::Display) -> Error {
    Error::usage(
        format!("cannot write {}: {why}", path.display()),
        "name another place for the suite",
    )
}
