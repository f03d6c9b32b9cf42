//! What a command works on.

use pi_eval_runner::{Listener, Options, Source};
use pi_eval_suite::Suite;

use crate::Error;

/// The repetitions of each task, unless they are given or the replies are recorded.
pub const DEFAULT_REPS: usize = 3;

/// A suite, the sides to put through it, and how.
pub struct Job<'a> {
    /// The tasks.
    pub suite: &'a Suite,
    /// Where each side's replies come from.
    pub sides: Vec<Source>,
    /// The repetitions of each task. `None` is [`DEFAULT_REPS`], or all that are recorded.
    pub reps: Option<usize>,
    /// The store, the concurrency, the budget and so on.
    pub options: Options,
    /// Hears of progress.
    pub listener: Listener<'a>,
}

impl<'a> Job<'a> {
    /// A job with the default settings, which reports no progress.
    pub fn new(suite: &'a Suite, sides: Vec<Source>) -> Self {
        Self { suite, sides, reps: None, options: Options::default(), listener: &|_| {} }
    }

    /// A result over one shard would pass for a result over the suite.
    pub(crate) fn require_whole_suite(&self) -> Result<(), Error> {
        let remedy = "collect each with `collect_shard`, merge the stores, then run with no shard";
        self.options.shard.map_or(Ok(()), |_| Err(Error::usage("a shard gives no result", remedy)))
    }

    /// The same job, for looking at the replies that it has.
    pub(crate) fn looking_back(self) -> Self {
        Self { options: Options { as_stored: true, ..self.options }, ..self }.read_only()
    }

    /// The same job, but one that makes no task call and leaves the store as it is.
    pub(crate) fn read_only(self) -> Self {
        Self { options: Options { read_only: true, ..self.options }, ..self }
    }
}
