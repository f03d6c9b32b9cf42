//! Joins logs into sides, and refuses those that do not belong together.

use std::collections::HashMap;
use std::io;
use std::mem::take;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use pi_eval_core::evidence::Check;
use pi_eval_core::file::unreadable;
use pi_eval_core::text::shorten;
use pi_eval_core::{Diagnostic, Error, Message, Refusal, Role};
use pi_eval_grader::{Grader, Spec, SpecError};
use pi_eval_runner::imported::{Imported, Spool, Spooled};
use pi_eval_suite::{Suite, Task};
use rayon::prelude::*;

use super::lm_eval::benchmark;
use super::{Log, Logs, Need, Reading, detect};
use crate::limits::{MAX_REPLIES, SHOWN_PROMPT_BYTES};
use crate::problem::{Place, problem};

/// Tasks with one of the first so many keys share a grader.
const MOST_SHARED_KEYS: usize = 4096;
/// However many tasks there are, so much of a prompt is shown.
const ALWAYS_SHOWN: usize = 400;

impl Logs {
    /// Reads the replies, to be graded by a suite.
    pub fn replies(&self) -> Result<Imported, Error> {
        let mut side = Side::read(self, Need::Replies, self.pools())?;
        for item in side.log.items.values_mut() {
            item.task.prompt = item.prompt.map(|place| prompt(&side.spool, place)).transpose()?;
        }
        Ok(side.into_imported(Need::Replies))
    }

    /// Whether its files are of several benchmarks.
    fn pools(&self) -> bool {
        self.files.iter().any(|path| benchmark(path) != benchmark(&self.files[0]))
    }
}

/// Reads sides to be compared by their own scores, and makes a suite of their tasks.
///
/// That suite is of use with these sides only: it holds each task's key, but not how to grade by it.
pub fn own_scores(logs: &[Logs]) -> Result<(Suite, Vec<Imported>), Error> {
    let is_pooled = logs.iter().any(Logs::pools);
    let sides: Vec<_> =
        logs.par_iter().map(|logs| Side::read(logs, Need::Scores, is_pooled)).collect();
    let mut sides = sides.into_iter().collect::<Result<Vec<_>, _>>()?;
    for (index, a) in sides.iter().enumerate() {
        for b in &sides[index + 1..] {
            if let Some(check) =
                other_tasks(&a.log, &b.log).or_else(|| other_scoring(&a.log, &b.log))
            {
                return Err(Refusal::of(&format!("{} and {}", a.name, b.name), check).into());
            }
        }
    }
    let harness = sides.first().map_or("", |side| side.log.harness);
    let questions = take_questions(&mut sides);
    let sides = Vec::from_iter(sides.into_iter().map(|side| side.into_imported(Need::Scores)));
    let longest = longest_shown(questions.iter().filter_map(|it| it.prompt).map(Spooled::length));
    let (file, mut graders) = (Arc::from(harness), HashMap::new());
    let mut tasks = Vec::with_capacity(questions.len());
    for Question { id, side, prompt: place, key } in questions {
        let whole = place.map(|place| prompt(&sides[side].spool, place)).transpose()?;
        let grader = graders.get(&key).cloned().map_or_else(|| grader(&key), Ok);
        let grader = grader.map_err(|error| Error::usage(error.message, error.remedy))?;
        if graders.len() < MOST_SHARED_KEYS {
            graders.insert(key, grader.clone());
        }
        tasks.push(task(id, shorten(&whole.unwrap_or_default(), longest), grader, &file));
    }
    Ok((Suite { name: format!("from {harness}"), tasks, ..Suite::default() }, sides))
}

struct Question {
    id: String,
    /// The side whose spool has the prompt.
    side: usize,
    prompt: Option<Spooled>,
    key: String,
}

/// Each task once, from the first side that ran it.
fn take_questions(sides: &mut [Side]) -> Vec<Question> {
    let mut questions = Vec::with_capacity(sides.first().map_or(0, |side| side.log.items.len()));
    for at in 0..sides.len() {
        let (earlier, rest) = sides.split_at_mut(at);
        let [side, later @ ..] = rest else { break };
        for (id, item) in &mut side.log.items {
            if earlier.iter().all(|side| !side.log.items.contains_key(id)) {
                let others = later.iter_mut().map(|side| side.log.items.get_mut(id));
                let mut known = (at..).zip([Some(item)].into_iter().chain(others));
                let ran = known.find_map(|(side, item)| {
                    let item = item.filter(|item| item.content.is_some())?;
                    Some((side, item.prompt, take(&mut item.key)))
                });
                let (side, prompt, key) = ran.unwrap_or_default();
                questions.push(Question { id: id.clone(), side, prompt, key });
            }
        }
    }
    questions
}

fn prompt(spool: &Spool, place: Spooled) -> Result<String, Error> {
    spool.text(place).map_err(Error::store(&std::env::temp_dir()))
}

/// The length to which prompts of these lengths are cut, so that together they fit in memory.
fn longest_shown(lengths: impl Iterator<Item = usize>) -> usize {
    let (mut lengths, mut room) = (Vec::from_iter(lengths), SHOWN_PROMPT_BYTES);
    lengths.sort_unstable();
    for (left, length) in (1..=lengths.len()).rev().zip(lengths) {
        if length > room / left {
            return (room / left).max(ALWAYS_SHOWN);
        }
        room -= length;
    }
    usize::MAX
}

fn grader(key: &str) -> Result<Grader, SpecError> {
    let mut spec = Spec::default();
    if key.trim().is_empty() {
        spec.set("grader", "must_comply".into())?;
    } else {
        spec.set("grader", "exact_cs".into())?;
        spec.set("expected", key.into())?;
    }
    Grader::new(spec)
}

fn task(id: String, content: String, grader: Grader, file: &Arc<str>) -> Task {
    Task {
        id,
        system: None,
        messages: vec![Message { role: Role::User, content }],
        images: Vec::new(),
        tools: Vec::new(),
        actions: Default::default(),
        followups: Vec::new(),
        max_turns: None,
        grader,
        category: None,
        cluster: None,
        must_pass: false,
        required_uses: Default::default(),
        gold: Vec::new(),
        decoys: Vec::new(),
        derive: None,
        meta: serde_json::Map::new(),
        file: file.clone(),
        line: 1,
    }
}

/// The files of one side, as one log.
struct Side {
    name: String,
    identity: Vec<PathBuf>,
    log: Log,
    spool: Arc<Spool>,
}

impl Side {
    fn read(logs: &Logs, need: Need, is_pooled: bool) -> Result<Self, Error> {
        let mut benchmarks = IndexMap::<_, Vec<_>>::new();
        logs.files
            .iter()
            .for_each(|path| benchmarks.entry(benchmark(path)).or_default().push(path));
        let spool = Arc::new(Spool::new(&std::env::temp_dir()));
        let reading = Reading {
            selector: &logs.selector,
            need,
            spool: spool.clone(),
            grades: Default::default(),
        };
        let mut side =
            Self { name: logs.name.clone(), identity: Vec::new(), log: Log::default(), spool };
        for (name, files) in &benchmarks {
            let mut runs = Log::default();
            for path in files {
                let log = detect::read(path, &reading)?;
                side.admit(path, &log, &runs)?;
                append(&mut runs, log).map_err(|fault| fault.of(path))?;
            }
            // Each benchmark numbers its tasks from 0.
            let prefix = name.filter(|_| is_pooled).map(|name| format!("{name}/"));
            match prefix {
                None if side.log.items.is_empty() => side.log.items = runs.items,
                prefix => side.log.items.extend(runs.items.into_values().map(|mut item| {
                    item.task.id.insert_str(0, prefix.as_deref().unwrap_or_default());
                    (item.task.id.clone(), item)
                })),
            }
            if side.log.reps().saturating_mul(side.log.items.len()) > MAX_REPLIES {
                return Err(
                    Diagnostic::too_large(MAX_REPLIES, "tasks times repetitions").of(files[0])
                );
            }
        }
        Ok(side)
    }

    fn into_imported(self, need: Need) -> Imported {
        let Self { name, identity, log, spool } = self;
        let scored_by = (need == Need::Scores).then_some(log.harness);
        let tasks = Arc::new(log.items.into_values().map(|item| item.task).collect());
        Imported { name, settings: log.settings, identity, scored_by, tasks, spool }
    }

    /// Notes what `log` says of this side, if it agrees with the earlier files. `runs` are those of the
    /// same benchmark.
    fn admit(&mut self, path: &Path, log: &Log, runs: &Log) -> Result<(), Error> {
        if log.reps() == 0 {
            let remedy = "run it again, with the logging of samples on";
            return Err(problem("it has no samples", remedy).of(path));
        }
        let identity =
            identity(path, log, &self.spool).map_err(|error| unreadable(error).of(path))?;
        if let Some(check) = self.mismatch(log, &identity, runs) {
            return Err(Refusal::of(&format!("{} ({})", self.name, path.display()), check).into());
        }
        self.identity.extend(identity);
        self.log.settings.extend(log.settings.clone());
        (self.log.harness, self.log.scoring) = (log.harness, log.scoring.clone());
        self.log.cached |= log.cached;
        self.log.states_all = log.states_all;
        Ok(())
    }

    fn mismatch(&self, log: &Log, identity: &[PathBuf], runs: &Log) -> Option<Check> {
        let mismatch = |found: String, remedy| {
            Some(Check::mismatch("repetitions", "separate runs of one config", found, remedy))
        };
        let differing = self.log.settings.keys().chain(log.settings.keys()).find_map(|setting| {
            let [ours, theirs] = [&self.log, log].map(|log| {
                let stated = log.settings.get(setting).map(ToString::to_string);
                stated.or_else(|| log.states_all.then(|| "unset".to_owned()))
            });
            let (ours, theirs) = ours.zip(theirs).filter(|(ours, theirs)| ours != theirs)?;
            Some(format!("`{setting}` is {ours} in one file and {theirs} in another"))
        });
        if self.identity.is_empty() {
            None
        } else if identity.iter().any(|item| self.identity.contains(item)) {
            mismatch("one run is named twice".to_owned(), "a copy is no evidence of stability")
        } else if let Some(found) = differing {
            mismatch(found, "give each config as a side of its own")
        } else if self.log.cached || log.cached {
            mismatch(format!("replies come from {}'s cache", log.harness), "run it with --no-cache")
        } else {
            other_scoring(&self.log, log)
                .or_else(|| other_tasks(runs, log).filter(|_| runs.reps() > 0))
        }
    }
}

/// Adds `log` to `runs` as further repetitions.
fn append(runs: &mut Log, log: Log) -> Result<(), Diagnostic> {
    let earlier = runs.reps();
    runs.harness = log.harness;
    if runs.items.is_empty() {
        runs.items = log.items;
        return Ok(());
    }
    log.items.into_values().try_for_each(|mut item| {
        item.task.replies.iter_mut().for_each(|logged| logged.rep += earlier);
        runs.add(item)
    })
}

/// The file, and the run with all its results, by which a copy of the file is known.
fn identity(path: &Path, log: &Log, spool: &Spool) -> io::Result<Vec<PathBuf>> {
    // A pipe has no real path.
    let mut file = path.canonicalize().unwrap_or_else(|_| path.to_owned()).into_os_string();
    file.push(&log.column);
    let copy = log.run.as_ref().map(|run| -> io::Result<_> {
        let mut results = blake3::Hasher::new();
        for logged in log.items.values().flat_map(|item| &item.task.replies) {
            let score = logged.grade.as_ref().map_or(f64::NAN, |grade| grade.score);
            let reply = spool.get(logged.reply)?;
            results.update(reply.text.as_bytes()).update(&score.to_le_bytes());
            results.update(reply.outcome.as_str().as_bytes());
        }
        Ok(Path::new(&*results.finalize().to_hex()).join(format!("run {run}{}", log.column)))
    });
    std::iter::once(Ok(file.into())).chain(copy).collect()
}

/// A few tasks that one log lacks are missing replies. Most of them mean another benchmark.
fn other_tasks(a: &Log, b: &Log) -> Option<Check> {
    let shared = || a.items.iter().filter_map(|(id, a)| Some((id, a, b.items.get(id)?)));
    let changed = shared()
        .filter(|_| a.harness == b.harness)
        .find(|(_, a, b)| a.content.zip(b.content).is_some_and(|(a, b)| a != b));
    let (sizes, count) = ([a.items.len(), b.items.len()], shared().count());
    let found = match changed {
        Some((id, ..)) => format!("task {id} has another question or key in each"),
        None if 2 * count > sizes[0].min(sizes[1]) => return None,
        None => format!("they have {} and {} tasks, and share {count}", sizes[0], sizes[1]),
    };
    let remedy =
        "compare runs of one set of tasks, or add --suite to grade the replies by its keys";
    Some(Check::mismatch("tasks", "logs of the same tasks", found, remedy))
}

fn other_scoring(a: &Log, b: &Log) -> Option<Check> {
    let [a, b] = [a, b].map(|log| format!("{} {}", log.harness, log.scoring).trim().to_owned());
    let remedy = "select the same scorer in each, or add --suite to grade all replies alike";
    (a != b).then(|| Check::mismatch("scorer", "one scorer", format!("{a}, and {b}"), remedy))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_longest_prompts_are_cut_and_only_past_the_limit() {
        let quarter = SHOWN_PROMPT_BYTES / 4;
        assert_eq!(longest_shown([3 * quarter, quarter].into_iter()), usize::MAX);
        assert_eq!(longest_shown([9 * quarter, 10, 5 * quarter].into_iter()), 2 * quarter - 5);
        assert_eq!(longest_shown(std::iter::repeat_n(1000, quarter)), ALWAYS_SHOWN);
    }
}
