//! Replies that another harness collected.

mod matching;

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use pi_eval_core::evidence::{Check, Evidence, Resolved};
use pi_eval_core::{Error, Refusal, Reply};
use pi_eval_grader::Grade;
use pi_eval_suite::Task;
use rayon::prelude::*;

pub use crate::recorded::Recording;
pub use crate::spool::{Spool, Spooled};
use crate::{Entry, Table};

const TASKS_AT_ONCE: usize = 8192;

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
    pub tasks: Arc<Vec<LoggedTask>>,
    /// Holds their replies.
    pub spool: Arc<Spool>,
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
#[derive(Debug, Clone)]
pub struct Logged {
    /// The repetition, from 0.
    pub rep: usize,
    /// Where the reply is.
    pub reply: Spooled,
    /// The harness's own score, if it gave one.
    /// Replies that were scored alike share one.
    pub grade: Option<Arc<Grade>>,
}

impl Imported {
    /// Puts the first `reps` repetitions in `table`, and returns how many of the log's tasks are not
    /// among `tasks`. Replies to other prompts than those of `tasks` are refused.
    pub fn read<T: Send>(
        &self,
        tasks: &[Task],
        reps: usize,
        table: &mut Table<T>,
        map: &(impl Fn(usize, Reply, Option<&Grade>) -> T + Sync),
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
                let reply = self.spool.get(logged.reply)?;
                let value = map(task, reply.clone(), logged.grade.as_deref());
                Ok((task, logged.rep, Entry::new(&reply, reply.cost_usd, value)))
            })
        };
        for (first, sources) in (0..).step_by(TASKS_AT_ONCE).zip(sources.chunks(TASKS_AT_ONCE)) {
            let numbered = (first..first + sources.len()).into_par_iter().zip(sources);
            let entries: io::Result<Vec<_>> =
                numbered.with_min_len(64).flat_map_iter(entries).collect();
            for (task, rep, entry) in entries.map_err(Error::store(&std::env::temp_dir()))? {
                table.insert(task, rep, entry);
            }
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
        ["model", "thinking", "effort", "scorer"].into_iter().filter_map(stated).collect()
    }
}
