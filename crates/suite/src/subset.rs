//! Chooses some of a suite's tasks.

use std::collections::{BTreeSet, HashSet};

use pi_eval_core::Diagnostic;
use pi_eval_core::text::{excerpt, quoted, suggest};
use rayon::prelude::*;
use twox_hash::XxHash64;
use wildmatch::WildMatch;

use crate::build::id_from_prompt;
use crate::node::{Entry, Node, value_of};

use crate::task::Task;

/// Which tasks are wanted. A task must meet every part that is set.
#[derive(Clone, Debug, Default)]
pub struct Subset {
    /// Those in any of these categories, in any letter case.
    pub categories: Vec<String>,
    /// Those whose id fits any of these patterns, in which `*` is any text and `?` any letter.
    pub ids: Vec<String>,
    /// Those that a run failed.
    pub failed_in: Option<Failures>,
    /// At most this many of them, apart from the rest of a cluster. A larger limit includes them.
    pub limit: Option<usize>,
}

/// The tasks that one run failed.
#[derive(Clone, Debug)]
pub struct Failures {
    /// The run's name.
    pub run: String,
    /// Its id, if it is in a store.
    pub run_id: Option<String>,
    /// Their ids.
    pub ids: HashSet<String>,
}

/// How a suite's tasks were chosen from more.
#[derive(Clone, Debug)]
pub struct Chosen {
    /// How many there were.
    pub from: usize,
    /// The flags that chose them.
    pub by: String,
    /// The run whose failures they are. Chance alone would beat it on them.
    pub failed_in: Option<Failures>,
}

impl Subset {
    /// Keeps the tasks that are wanted, and says how they were chosen if any part is set.
    pub(crate) fn apply(&self, tasks: &mut Vec<Task>) -> Result<Option<Chosen>, Diagnostic> {
        let (by, from) = (self.flags(), tasks.len());
        if by.is_empty() {
            return Ok(None);
        }
        let patterns = Vec::from_iter(self.ids.iter().map(|pattern| WildMatch::new(pattern)));
        self.check_each_part_finds(tasks, &patterns)?;
        tasks.retain(|task| {
            (self.categories.is_empty() || self.categories.iter().any(|it| is_in(task, it)))
                && (patterns.is_empty() || patterns.iter().any(|it| it.matches(&task.id)))
                && self.failed_in.as_ref().is_none_or(|failed| failed.ids.contains(&task.id))
        });
        if tasks.is_empty() {
            let message = format!("none of the {from} tasks is left by {by}");
            return Err(Diagnostic::new("empty", message, "choose more widely"));
        }
        if let Some(limit) = self.limit {
            keep_first(tasks, limit);
        }

        Ok(Some(Chosen { from, by, failed_in: self.failed_in.clone() }))
    }

    /// Whether any part is set.
    pub fn chooses(&self) -> bool {
        !self.flags().is_empty()
    }

    fn flags(&self) -> String {
        let categories = self.categories.iter().map(|it| format!("--category {it}"));
        let flags = categories
            .chain(self.ids.iter().map(|it| format!("--task {it}")))
            .chain(self.failed_in.iter().map(|it| format!("--failed-in {}", it.run)))
            .chain(self.limit.map(|it| format!("--limit {it}")));
        Vec::from_iter(flags).join(" ")
    }

    fn check_each_part_finds(
        &self,
        tasks: &[Task],
        patterns: &[WildMatch],
    ) -> Result<(), Diagnostic> {
        if let Some(absent) =
            self.categories.iter().find(|it| !tasks.iter().any(|task| is_in(task, it)))
        {
            let known =
                BTreeSet::from_iter(tasks.iter().filter_map(|task| task.category.as_deref()));
            let remedy = match suggest(absent, known.iter().copied()) {
                Some(nearest) => format!("did you mean `{nearest}`?"),
                None if known.is_empty() => {
                    "name their column with --column category=HEADING".to_owned()
                }
                None => format!("use one of {}", quoted(known.into_iter().take(20))),
            };
            return Err(Diagnostic::new(
                "empty",
                format!("no task is in the category `{}`", excerpt(absent)),
                remedy,
            ));
        }
        let mut patterns = self.ids.iter().zip(patterns);
        let Some((absent, _)) =
            patterns.find(|(_, it)| !tasks.iter().any(|task| it.matches(&task.id)))
        else {
            return Ok(());
        };
        let remedy = format!(
            "ids are such as {}; `*` stands for any text",
            quoted(tasks.iter().take(3).map(|it| &*it.id))
        );
        Err(Diagnostic::new("empty", format!("no task's id fits `{}`", excerpt(absent)), remedy))
    }

    /// The limit, if nothing else chooses, so that rows can be passed over before they are made into tasks.
    pub(crate) fn sole_limit(&self) -> Option<usize> {
        self.limit.filter(|_| {
            self.categories.is_empty() && self.ids.is_empty() && self.failed_in.is_none()
        })
    }
}

fn is_in(task: &Task, category: &str) -> bool {
    task.category.as_ref().is_some_and(|own| own.to_lowercase() == category.trim().to_lowercase())
}

/// A place in the order that limits follow.
fn hash(text: &str) -> u64 {
    XxHash64::oneshot(0, text.trim().as_bytes())
}

/// A made id stands for the prompt, which a row shows without the work of making the id.
fn rank(task: &Task) -> u64 {
    let is_made = || task.id.starts_with(&id_from_prompt(task));
    hash(
        task.cluster.as_deref().unwrap_or_else(|| if is_made() { task.prompt() } else { &task.id }),
    )
}

/// The [`rank`] of the task that these entries will make, where that is plain.
pub(crate) fn rank_of(entries: &[Entry], defaults: &[Entry]) -> Option<u64> {
    let text = |entries, key| {
        value_of(entries, key).and_then(Node::scalar).filter(|it| !it.trim().is_empty())
    };
    let id = text(entries, "id");
    // An id that was written down may be one that was made.
    let may_be_made = |id: &str| {
        id.split('-')
            .rev()
            .take(2)
            .any(|part| part.len() == 8 && part.bytes().all(|it| it.is_ascii_hexdigit()))
    };
    match text(entries, "cluster").or(text(defaults, "cluster")) {
        Some(cluster) => Some(hash(cluster)),
        None if id.is_some_and(may_be_made) => None,
        None => id.or(text(entries, "prompt")).map(hash),
    }
}

/// The highest rank that can be among the first `limit` tasks.
pub(crate) fn last_rank(ranks: &[Option<u64>], limit: usize) -> u64 {
    let mut least = BTreeSet::new();
    for &rank in ranks.iter().flatten() {
        if (least.len() < limit || least.last().is_some_and(|last| rank < *last))
            && least.insert(rank)
            && least.len() > limit
        {
            least.pop_last();
        }
    }
    least.last().copied().unwrap_or(u64::MAX)
}

fn keep_first(tasks: &mut Vec<Task>, limit: usize) {
    let mut order: Vec<_> =
        tasks.par_iter().enumerate().map(|(index, task)| (rank(task), &task.id, index)).collect();
    order.par_sort_unstable();
    let last = limit.checked_sub(1).and_then(|last| tasks[order.get(last)?.2].cluster.as_ref());
    let mut is_kept = vec![false; tasks.len()];
    for (place, (.., index)) in order.into_iter().enumerate() {
        is_kept[index] = place < limit || (last.is_some() && tasks[index].cluster.as_ref() == last);
    }
    let mut is_kept = is_kept.into_iter();
    tasks.retain(|_| is_kept.next() == Some(true));
}
