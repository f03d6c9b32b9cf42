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
pub(crate) use self::quota::Quota;
pub(crate) use self::server::{Call, Server};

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
