//! How a run is carried out. None of this shapes a reply.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use pi_eval_backends::Config;
use pi_eval_suite::Task;
use rust_decimal::Decimal;
use tokio_util::sync::CancellationToken;

use crate::digest::Digest;
use crate::pace::FIRST_WAVE;

/// The most repetitions of a task.
pub const MAX_REPS: usize = 1000;
/// The most calls in flight.
pub const MAX_CONCURRENCY: usize = 10_000;

/// Settings of a run.
#[derive(Debug, Clone)]
pub struct Options {
    /// The store's folder.
    pub store: PathBuf,
    /// How many calls may be in flight.
    pub concurrency: Concurrency,
    /// Start each live config's run afresh, and reuse nothing.
    pub fresh: bool,
    /// The most to spend, in USD.
    pub budget: Option<Decimal>,
    /// Send tasks through the providers' batch services, which are slower and cheaper.
    pub batch: bool,
    /// Collect only this part of the suite.
    pub shard: Option<Shard>,
    /// Use only replies that were collected under this same text, and never start them afresh.
    pub purpose: Option<String>,
    /// Leave the store as it is. Replies cannot then be collected.
    pub read_only: bool,
    /// Take each config's newest run as it stands, even if a new command would start it afresh.
    pub as_stored: bool,
    /// Files that an agent must not see and that shape no reply, such as reports, besides the store
    /// and those that the tasks name.
    pub hidden: Vec<PathBuf>,
    /// Stops the run from outside.
    pub interrupt: Interrupt,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            store: PathBuf::from(pi_eval_config::DEFAULT_STORE),
            concurrency: Concurrency::Auto,
            fresh: false,
            budget: None,
            batch: false,
            shard: None,
            purpose: None,
            read_only: false,
            as_stored: false,
            hidden: Vec::new(),
            interrupt: Interrupt::default(),
        }
    }
}

impl Options {
    /// The config for these tasks. If any has a workspace, its agent gets coding tools and a sandbox,
    /// which hides the tasks' files and the store. [`Runner`](crate::Runner) does this itself.
    pub fn fit(&self, config: Config, tasks: &[Task]) -> Config {
        let workspaces = || tasks.iter().filter_map(Task::workspace);
        let named =
            workspaces().flat_map(|it| it.answers.iter().chain(&it.folder).chain(&it.history));
        let named = named.chain(&self.hidden).chain([&self.store]).map(|path| &**path);
        let files = tasks.chunk_by(|a, b| a.file == b.file).map(|it| Path::new(&*it[0].file));
        let hidden = BTreeSet::from_iter(named.chain(files)).into_iter().map(Path::to_owned);
        config.for_suite(hidden.collect(), workspaces().next().is_some())
    }
}

/// How many calls may be in flight.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Concurrency {
    /// For a model API, as many as its server takes without queueing or refusing them. All other
    /// back ends share eight.
    Auto,
    /// At most this many, over all sides.
    Fixed(usize),
}

impl Concurrency {
    /// The limit where none is learnt, which is also the first wave where one is.
    pub fn fixed(self) -> usize {
        match self {
            Self::Auto => FIRST_WAVE,
            Self::Fixed(calls) => calls.clamp(1, MAX_CONCURRENCY),
        }
    }
}

impl FromStr for Concurrency {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let calls = text.parse().ok().filter(|calls| (1..=MAX_CONCURRENCY).contains(calls));
        let auto = text.eq_ignore_ascii_case("auto").then_some(Self::Auto);
        (calls.map(Self::Fixed).or(auto))
            .ok_or_else(|| format!("expected auto, or a number from 1 to {MAX_CONCURRENCY}"))
    }
}

/// One of several parts of a suite. A task's part follows from its prompt alone.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Shard {
    pub(crate) index: u32,
    pub(crate) count: u32,
}

impl Shard {
    pub(crate) fn holds(self, prompt: Digest) -> bool {
        prompt.0 % u128::from(self.count) + 1 == u128::from(self.index)
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.split_once('/')
            .and_then(|(index, count)| {
                Some(Self { index: index.parse().ok()?, count: count.parse().ok()? })
            })
            .filter(|shard| (1..=shard.count).contains(&shard.index))
            .ok_or("expected i/n with i from 1 to n, such as 2/3")
    }
}

/// A handle for stopping a run from another thread, such as a Ctrl-C handler's.
#[derive(Debug, Clone, Default)]
pub struct Interrupt {
    requested: CancellationToken,
    heeded: Arc<AtomicBool>,
}

impl Interrupt {
    /// Abandons the calls in flight. Returns false if there are none, and so nothing to tidy up.
    pub fn request(&self) -> bool {
        // Read first: once cancelled, the work may end and clear this at any moment.
        let is_heeded = self.heeded.swap(false, SeqCst);
        self.requested.cancel();
        is_heeded
    }

    /// The output of `work`, or `None` if it was interrupted.
    pub(crate) async fn guard<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        self.heeded.store(true, SeqCst);
        let output = self.requested.run_until_cancelled(work).await;
        self.heeded.store(false, SeqCst);
        output
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_that_ends_at_once_still_counts_as_interrupted() {
        let runtime = pi_eval_backends::system::runtime().unwrap();
        for _ in 0..2000 {
            let (interrupt, mut handler) = (Interrupt::default(), None);
            let handle = interrupt.clone();
            runtime.block_on(interrupt.guard(async {
                handler = Some(std::thread::spawn(move || handle.request()));
                std::future::pending::<()>().await
            }));
            assert!(handler.unwrap().join().unwrap());
        }
    }
}
