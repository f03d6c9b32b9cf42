//! The event loop on which calls are made.

use pi_eval_core::Error;
use tokio::runtime::{Builder, Runtime};

/// A runtime for calls. One thread serves thousands of streams, and costs least.
///
/// Open back ends outside it, because an agent needs a runtime of its own to open.
pub fn runtime() -> Result<Runtime, Error> {
    let runtime = Builder::new_current_thread().enable_all().build();
    runtime.map_err(|error| Error::stopped(error, "raise the limit on open files"))
}
