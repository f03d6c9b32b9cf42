//! Stored runs as a record of the past, read against a suite that may have changed since.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::{Mutex, PoisonError};

use pi_eval_backends::Observed;
use pi_eval_core::evidence::{Difference, SideEvidence};
use pi_eval_core::stored::{Coverage, StoredReply};
use pi_eval_core::{Error, Reply};
use pi_eval_suite::Task;
use rayon::prelude::*;

use super::Stored;
use crate::digest::Digest;
use crate::framing::columns;
use crate::preflight::differences;
use crate::prompts::Prompts;
use crate::store::{Cursor, Run};
use crate::{MAX_REPS, Table};

/// When one of these changes, so do the facts behind it.
const DESTINATION: [&str; 3] = ["backend", "base_url", "model"];

impl Run {
    /// Reads the replies that each of `runs` has to these tasks, on all cores. `map` gets each reply
    /// with its task's index, and `keep` each run's table.
    pub fn read_all<T: Send, K: Send>(
        runs: &[Self],
        tasks: &[Task],
        map: &(impl Fn(usize, &Reply) -> T + Sync),
        keep: &(impl Fn(Table<T>, Coverage) -> K + Sync),
    ) -> Result<Vec<K>, Error> {
        let kinds = BTreeSet::from_iter(runs.iter().map(|run| columns(run.settings())));
        let indexes = Prompts::for_sides(tasks, kinds.iter().cloned());
        let prompts: HashMap<_, &Prompts> =
            kinds.iter().zip(indexes.iter().map(|it| &**it)).collect();
        for prompts in prompts.values() {
            prompts.digests();
        }
        let read = |run: &Self| {
            let prompts = prompts[&columns(run.settings())];
            let (mut stored, mut table) =
                (Stored::new(run.clone(), run.pricing.clone()), Table::new(tasks.len()));
            stored.read(prompts, MAX_REPS, &mut table, &mut Observed::default(), map)?;
            let coverage = Coverage {
                other_prompts: run.other_prompts(prompts)?,
                damage: stored.damage_notice(),
            };
            Ok(keep(table, coverage))
        };
        runs.par_iter().map(read).collect()
    }

    /// For each of its `replies`, the index of the task that has the same prompt.
    pub fn tasks_of(&self, replies: &[StoredReply], tasks: &[Task]) -> Vec<Option<usize>> {
        let prompts = &Prompts::for_sides(tasks, [columns(self.settings())].into_iter())[0];
        replies.iter().map(|reply| prompts.first(Digest(reply.prompt))).collect()
    }

    /// Whether a config with this name began it, or has used its replies.
    pub fn has_had_the_name(&self, name: &str) -> bool {
        self.name() == name || self.last_used_as(name).is_some()
    }

    /// The settings that differ, each with its earlier value first, and what else changed, in words.
    pub fn changes_since(&self, earlier: &Self) -> (Vec<Difference>, Option<String>) {
        let side = |run: &Self| SideEvidence {
            settings: run.settings().clone(),
            ..SideEvidence::default()
        };
        let settings = differences(&[earlier, self].map(side));
        let has_moved = settings.iter().any(|it| DESTINATION.contains(&&*it.setting));
        let facts = || self.facts().ok()?.change_since(&earlier.facts().ok()?);
        (settings, if has_moved { None } else { facts() })
    }

    fn other_prompts(&self, prompts: &Prompts) -> Result<usize, Error> {
        let others = Mutex::new(HashSet::new());
        // No line is wanted, so none is parsed.
        let note = |digest| {
            if prompts.first(digest).is_none() {
                others.lock().unwrap_or_else(PoisonError::into_inner).insert(digest);
            }
            false
        };
        Cursor::default().read(self.dir(), &note, &|_| None, &mut |()| {})?;
        Ok(others.into_inner().unwrap_or_else(PoisonError::into_inner).len())
    }
}
