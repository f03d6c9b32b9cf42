//! Replies that another harness collected.

mod matching;

use std::path::PathBuf;
use std::sync::Arc;

use pi_eval_core::evidence::{Check, Evidence, Resolved};
use pi_eval_core::{Error, Refusal, Reply};
use pi_eval_grader::Grade;
use pi_eval_suite::Task;
use rayon::prelude::*;

pub use crate::recorded::Recording;
use crate::{Entry, Table};

/// A side that was read from logs. Clones share its replies.
#[derive(Debug, Clone)]
pub struct Imported {
    /// The name that reports use.
    pub name: String,
    /// What the logs say of how the replies were made.
    pub settings: Resolved,
    /// Where the replies are from. Two sides that share an item are refused as the same.
    pub identity: Vec<PathBuf>,
    /// The harness whose scores stand. `None` if the replies are to be graded again.
    pub scored_by: Option<&'static str>,
    /// The tasks, each once.
    pub tasks: Arc<[LoggedTask]>,
}

/// A task in a log.
#[derive(Debug, Clone, Default)]
pub struct LoggedTask {
    /// Its id there.
    pub id: String,
    /// What was asked; `None` if the log does not say.
    pub prompt: Option<String>,
    /// The texts that the prompt was made from, one of which may be a suite's prompt.
    pub inputs: Vec<String>,
    /// Its replies.
    pub replies: Vec<Logged>,
}

/// A reply in a log.
#[derive(Debug, Clone, Default)]
pub struct Logged {
    /// The repetition, from 0.
    pub rep: usize,
    /// The reply.
    pub reply: Reply,
    /// The harness's own score, if it gave one.
    pub grade: Option<Grade>,
}

impl Imported {
    /// Puts the first `reps` repetitions in `table`, and returns how many of the log's tasks are not
    /// among `tasks`. Replies to other prompts than those of `tasks` are refused.
    pub fn read<T: Send>(
        &self,
        tasks: &[Task],
        reps: usize,
        table: &mut Table<T>,
        map: &(impl Fn(usize, &Logged) -> T + Sync),
    ) -> Result<usize, Error> {
        let sources = match self.scored_by {
            Some(_) => Ok(matching::by_id(&self.tasks, tasks)),
            None => matching::by_prompt(&self.tasks, tasks),
        };
        let sources = sources.map_err(|found| {
            let remedy = "use a suite with the log's prompts; with no --suite, logs are compared \
                          by their own scores";
            let check = Check::mismatch("prompts", "replies to this suite", found, remedy);
            Refusal::of(&self.name, check)
        })?;
        let entries = |(task, source): (usize, &Option<usize>)| {
            let replies = source.map_or(&[][..], |source| &self.tasks[source].replies);
            replies.iter().filter(|logged| logged.rep < reps).map(move |logged| {
                let entry = Entry::new(&logged.reply, logged.reply.cost_usd, map(task, logged));
                (task, logged.rep, entry)
            })
        };
        let entries: Vec<_> =
            sources.par_iter().enumerate().with_min_len(64).flat_map_iter(entries).collect();
        for (task, rep, entry) in entries {
            table.insert(task, rep, entry);
        }
        let mut unused = vec![true; self.tasks.len()];
        sources.into_iter().flatten().for_each(|source| unused[source] = false);
        Ok(unused.into_iter().filter(|unused| *unused).count())
    }

    pub(super) fn checks(&self) -> Vec<Check> {
        let stated = |setting| {
            let value = self.settings.get(setting)?.as_str()?;
            Some(Check::passed(setting, value, Evidence::Resolved, "the log states it"))
        };
        ["model", "thinking", "scorer"].into_iter().filter_map(stated).collect()
    }
}
