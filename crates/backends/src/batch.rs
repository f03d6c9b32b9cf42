//! What a back end must offer for its requests to be sent in batches.

use jiff::Timestamp;
use pi_eval_core::Reply;

use crate::{BoxFuture, Failure, Request};

/// A provider's batch service. The runner retries each step, and checks and prices each reply.
pub trait BatchService: Send + Sync {
    /// The most that one batch may hold.
    fn limits(&self) -> Limits;

    /// One request, as it stands in a batch.
    fn entry(&self, id: &str, request: &Request) -> String;

    /// Makes entries into the input of [`start`](Self::start). It costs nothing to repeat.
    fn prepare<'a>(&'a self, entries: &'a [String]) -> BoxFuture<'a, Result<String, Failure>>;

    /// Starts a batch, marked with `tag` if the service allows it, and returns its id.
    fn start<'a>(&'a self, tag: &'a str, input: &'a str) -> BoxFuture<'a, Result<String, Failure>>;

    /// The hundred newest batches.
    fn list(&self) -> BoxFuture<'_, Result<Vec<Listed>, Failure>>;

    /// The batch's results, once it has ended.
    fn poll<'a>(&'a self, id: &'a str) -> BoxFuture<'a, Result<Option<Ended>, Failure>>;
}

/// The most that one batch may hold.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// Entries.
    pub requests: usize,
    /// Bytes of entries, with one more for each.
    pub bytes: usize,
}

/// A batch in the service's list.
#[derive(Debug, Clone)]
pub struct Listed {
    /// The service's name for it.
    pub id: String,
    /// What it was marked with; `None` where the service has no marks.
    pub tag: Option<String>,
    /// How many requests it holds.
    pub requests: Option<u64>,
    /// When it was started.
    pub started: Option<Timestamp>,
}

/// A batch that has ended, well or not.
#[derive(Debug, Clone)]
pub struct Ended {
    /// The service's words for how it ended.
    pub state: String,
    /// The results by their requests' ids, in any order. Some may be missing.
    pub results: Vec<(String, Result<Reply, Failure>)>,
}
