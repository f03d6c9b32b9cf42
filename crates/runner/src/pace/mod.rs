//! How many calls a model API gets at once, and how long each waited in its queue.
//!
//! [`queue`] works out what the server has shown, [`limit`] turns that into a number of calls, and
//! [`quota`] keeps within the rates that a vendor's headers state.

mod limit;
mod queue;
mod quota;
mod server;
#[cfg(test)]
mod tests;

use tokio::sync::Notify;
use tokio::time::Instant;

pub(crate) use self::limit::{FIRST_WAVE, MOST_CALLS};
pub(crate) use self::quota::{Bucket, Quota, Unit};
pub(crate) use self::server::{Call, Server};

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

/// Why something cannot go ahead yet.
pub(crate) enum Hold {
    /// A call must end first.
    UntilChanged,
    Until(Instant),
}

/// Tries `attempt` now, and again whenever what holds it back may have passed.
pub(crate) async fn wait_for<T>(
    changed: &Notify,
    mut attempt: impl FnMut(Instant) -> Result<T, Hold>,
) -> T {
    loop {
        let change = changed.notified();
        match attempt(Instant::now()) {
            Ok(done) => return done,
            Err(Hold::UntilChanged) => change.await,
            Err(Hold::Until(time)) => drop(tokio::time::timeout_at(time, change).await),
        }
    }
}
