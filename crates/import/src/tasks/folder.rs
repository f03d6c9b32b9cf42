//! Writes a folder of workspace tasks, and keeps those that can be proven.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Component, Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use pi_eval_core::text::clip;
use pi_eval_core::{Diagnostic, Error};
use pi_eval_process::{Sandbox, Tree};
use pi_eval_suite::{LoadOptions, Suite, prove};
use rayon::prelude::*;
use toml::{Table, Value};

use super::{Made, Making, SEE_THE_MANUAL, Skipped, cannot_write, nothing_made};

const SUITE: &str = "suite.toml";
/// A real project's tests may have to compile it first.
const SECONDS: i64 = 600;
const MEBIBYTES: i64 = 8192;
/// These stay with each task even where all agree.
const OWN_KEYS: [&str; 4] = ["id", "prompt", "commit", "meta"];

/// The cache's folder for each set-up that ran, and whether a proven task needs it. They are large.
type Setups = Mutex<HashMap<PathBuf, bool>>;

/// One commit, row or folder of the source.
pub(super) trait Candidate: Sync {
    /// What these are called.
    const NOUN: &str;
    /// What to do if none gives a task.
    const REMEDY: &str = SEE_THE_MANUAL;

    /// Its task's id, which also names the task's folder.
    fn id(&self) -> String;

    /// Writes `oracle` and `gold.patch` in `folder`. The error says why it gives no task.
    fn draft(&self, folder: &Path) -> Result<Draft, String>;

    /// Why it is skipped, given what its proof found.
    fn explain(fault: &Diagnostic) -> String;
}

pub(super) struct Draft {
    pub keys: Table,
    /// More keys, such as a `setup`. The first set with which the task is proven is kept.
    pub attempts: Vec<Table>,
    /// The settings that the task does without.
    pub left_out: Vec<Skipped>,
}

pub(super) fn make<C: Candidate>(candidates: &[C], making: Making) -> Result<Made, Error> {
    Sandbox::find()?;
    let out = making.out.unwrap_or(Path::new("tasks"));
    if fs::read_dir(out).is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(cannot_write(out, "it is not empty"));
    }
    fs::create_dir_all(out).map_err(|error| cannot_write(out, error))?;
    let (ids, done) = (distinct_ids(candidates), AtomicUsize::new(0));
    let setups = Setups::default();
    let one = |(candidate, id): (&C, &String)| {
        let folder = out.join(id);
        let task = candidate.draft(&folder).and_then(|draft| {
            let proven = proven::<C>(&draft, id, out, &setups);
            let ending = proven.as_ref().map_or_else(|why| clip(why, 200), |_| "proven".to_owned());
            (making.progress)(&format!(
                "({} of {}) {id}: {ending}",
                done.load(Relaxed) + 1,
                ids.len()
            ));
            proven.map(|task| (task, draft.left_out))
        });
        done.fetch_add(1, Relaxed);
        task.inspect_err(|_| drop(fs::remove_dir_all(&folder)))
    };
    let results: Vec<_> = candidates.par_iter().zip(&ids).with_max_len(1).map(one).collect();
    let setups = setups.into_inner().unwrap_or_else(PoisonError::into_inner);
    setups
        .iter()
        .filter(|(_, is_needed)| !**is_needed)
        .for_each(|(it, _)| drop(fs::remove_dir_all(it)));
    let (mut tasks, mut made, mut skipped) = (Vec::new(), Vec::new(), Vec::new());
    for (result, what) in results.into_iter().zip(ids) {
        match result {
            Ok((task, left_out)) => {
                let of_task = |it: Skipped| Skipped { what: format!("{what}, {}", it.what), ..it };
                skipped.extend(left_out.into_iter().map(of_task));
                tasks.push(task);
                made.push(what);
            }
            Err(why) => skipped.push(Skipped { what, why: clip(&why, 400) }),
        }
    }
    if tasks.is_empty() {
        let _ = fs::remove_dir(out);
        return Err(nothing_made(C::NOUN, &skipped, C::REMEDY));
    }
    let file = out.join(SUITE);
    fs::write(&file, as_toml(tasks)).map_err(|error| cannot_write(&file, error))?;
    let (file, read) = (file.display().to_string(), candidates.len());
    Ok(Made { file, source: C::NOUN, read, tasks: made, skipped })
}

/// Each is safe as a folder's name.
fn distinct_ids(candidates: &[impl Candidate]) -> Vec<String> {
    let mut seen = HashSet::new();
    let distinct = |(number, id): (usize, String)| {
        let safe = id.chars().map(|it| if it.is_alphanumeric() || it == '_' { it } else { '-' });
        let id = String::from_iter(safe.take(60));
        let is_free = !id.is_empty() && seen.insert(id.to_lowercase());
        if is_free { id } else { format!("{id}.{number}") }
    };
    (1..).zip(candidates.iter().map(Candidate::id)).map(distinct).collect()
}

fn proven<C: Candidate>(
    Draft { keys, attempts, .. }: &Draft,
    id: &str,
    out: &Path,
    setups: &Setups,
) -> Result<Table, String> {
    let (trial, mut why) = (out.join(format!(".{id}.toml")), String::new());
    for attempt in attempts {
        let mut task = table([
            ("id", id.into()),
            ("oracle", "{id}/oracle".into()),
            ("gold", "{id}/gold.patch".into()),
            ("timeout", SECONDS.into()),
            ("memory", MEBIBYTES.into()),
        ]);
        task.extend(keys.clone().into_iter().chain(attempt.clone()));
        fs::write(&trial, as_toml(vec![task.clone()])).map_err(|error| error.to_string())?;
        let faults = Suite::load(&trial, &LoadOptions::default()).map_or_else(
            |it| it.problems,
            |suite| {
                let faults = prove(&suite);
                if let Some(folder) =
                    suite.tasks[0].workspace().and_then(|it| it.start.setup_folder())
                {
                    *setups
                        .lock()
                        .unwrap_or_else(PoisonError::into_inner)
                        .entry(folder)
                        .or_default() |= faults.is_empty();
                }
                faults
            },
        );
        let _ = fs::remove_file(&trial);
        match faults.first() {
            None => return Ok(task),
            Some(fault) => why = C::explain(fault),
        }
    }
    Err(why)
}

/// What all tasks share goes under `defaults`, to be changed in one place.
fn as_toml(mut tasks: Vec<Table>) -> String {
    let mut defaults = tasks[0].clone();
    defaults.retain(|key, value| {
        !OWN_KEYS.contains(&key) && tasks.iter().all(|it| it.get(key) == Some(value))
    });
    tasks.iter_mut().for_each(|task| task.retain(|key, _| !defaults.contains_key(key)));
    let tasks = tasks.into_iter().map(|task| table([("tasks", vec![task].into())]));
    let parts = [table([("defaults", defaults.into())])].into_iter().chain(tasks);
    Vec::from_iter(parts.map(|part| part.to_string())).join("\n")
}

pub(super) fn table<const N: usize>(entries: [(&str, Value); N]) -> Table {
    entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}

/// Writes these `files` of `tree` as a task's oracle, and its gold patch.
pub(super) fn write_answers(
    folder: &Path,
    tree: &Tree,
    files: &[&PathBuf],
    gold: &[u8],
) -> Result<(), String> {
    let mut oracle = Tree::default();
    files.iter().for_each(|file| oracle.take_from(tree, file));
    let written = oracle
        .write(&folder.join("oracle"))
        .and_then(|()| fs::write(folder.join("gold.patch"), gold));
    written.map_err(|error| format!("its files cannot be written: {error}"))
}

/// The way to the real path `target` from the folder that holds a task's `folder`.
pub(super) fn way_to(target: &Path, folder: &Path) -> String {
    let from = folder.parent().and_then(|out| out.canonicalize().ok()).unwrap_or_default();
    let shared = from.components().zip(target.components()).take_while(|(a, b)| a == b).count();
    let up = from.components().skip(shared).map(|_| Component::ParentDir);
    let way = PathBuf::from_iter(up.chain(target.components().skip(shared)));
    // With only the root in common, the two will not be moved together.
    let way = if shared > 1 { &way } else { target };
    Some(way.display().to_string()).filter(|it| !it.is_empty()).unwrap_or_else(|| ".".to_owned())
}
