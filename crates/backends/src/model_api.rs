//! What lets the runner call a model API at its server's own pace.

use std::time::Duration;

use futures_util::future::BoxFuture;
use pi_eval_core::Reply;

use crate::{Failure, Request};

/// A model on a server that takes many calls at once.
pub trait ModelApi: Send + Sync {
    /// The server's scheme, host and port. All models there share one pace.
    fn origin(&self) -> String;

    /// What the server does with calls that it has no room for.
    fn queueing(&self) -> Queueing;

    /// As [`Backend::call`](crate::Backend::call), but under a watch that keeps time in a queue off its limits.
    fn call<'a>(
        &'a self,
        request: &'a Request,
        watch: &'a dyn Watch,
    ) -> BoxFuture<'a, Result<Reply, Failure>>;
}

/// How a call tells of its progress, and learns when it has taken too long.
pub trait Watch: Sync {
    /// Notes that the reply has begun.
    fn answering(&self);

    /// Takes the rate limits that a response states.
    fn hear(&self, buckets: &dyn Fn() -> Vec<Bucket>);

    /// Waits until the server has had this call for `limit`, not counting time behind our other calls.
    fn outlast(&self, limit: Duration) -> BoxFuture<'_, ()>;
}

/// What is known beforehand of how a server treats more calls than it can work on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Queueing {
    /// It turns them away, as the vendors' services do.
    Never,
    /// It has slots and a silent queue, and a reply streams exactly while it holds a slot.
    Visibly,
    /// Only the times of its replies can tell.
    Unknown,
}

/// What a rate limit counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Unit {
    Requests,
    Tokens,
    InputTokens,
    OutputTokens,
}

/// One rate limit, as it stood when a call arrived.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Bucket {
    /// What it counts.
    pub unit: Unit,
    /// How much it holds.
    pub size: f64,
    /// How much of that is left.
    pub left: f64,
    /// When it is full again.
    pub full_in: Duration,
}
