//! What the runner, and the crates that build on it, ask of the operating system.

use tokio::runtime::{Builder, Runtime};

use crate::Error;

/// A runtime for calls. One thread serves thousands of streams, and costs least.
///
/// Open [`Line`](crate::Line)s outside it, because an agent back end needs a runtime of its own to open.
pub fn runtime() -> Result<Runtime, Error> {
    let runtime = Builder::new_current_thread().enable_all().build();
    runtime.map_err(|error| Error::stopped(error, "raise the limit on open files"))
}
