//! The run's limit on calls in flight, and its stop.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use pi_eval_core::Error;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio_util::sync::CancellationToken;

use crate::Concurrency;
use crate::pace::{FIRST_WAVE, MOST_CALLS, Server};

/// The open files to ask the system for, and those kept for all but connections.
const WANTED_FILES: u64 = 16_384;
const OTHER_FILES: usize = 128;

/// Once it is closed, no call starts.
pub(crate) struct Gate {
    concurrency: Concurrency,
    /// For the calls that no server paces.
    places: Semaphore,
    /// By origin.
    servers: Mutex<HashMap<String, Arc<Server>>>,
    closed: CancellationToken,
}

impl Gate {
    pub fn new(concurrency: Concurrency) -> Self {
        let places = Semaphore::new(concurrency.fixed());
        Self { concurrency, places, servers: Mutex::default(), closed: CancellationToken::new() }
    }

    pub fn concurrency(&self) -> Concurrency {
        self.concurrency
    }

    /// The calls that may be in flight now.
    pub fn width(&self) -> usize {
        let paced = || self.servers().values().map(|server| server.width()).sum::<usize>();
        self.concurrency.fixed() + if self.concurrency == Concurrency::Auto { paced() } else { 0 }
    }

    pub fn server(&self, origin: String) -> Arc<Server> {
        self.servers().entry(origin).or_insert_with(|| Arc::new(Server::new())).clone()
    }

    /// The most calls to one server for which there are file descriptors. Each side keeps
    /// connections of its own.
    pub fn most_connections(&self) -> usize {
        static FILES: OnceLock<u64> = OnceLock::new();
        let files = FILES.get_or_init(|| rlimit::increase_nofile_limit(WANTED_FILES).unwrap_or(0));
        let sides: usize = self.servers().values().map(|server| server.lanes()).sum();
        let spare = usize::try_from(*files).unwrap_or(usize::MAX).saturating_sub(OTHER_FILES);
        (spare / sides.max(1)).clamp(FIRST_WAVE, MOST_CALLS)
    }

    pub fn close(&self) {
        self.closed.cancel();
    }

    pub fn is_closed(&self) -> bool {
        self.closed.is_cancelled()
    }

    pub async fn enter(&self) -> Option<SemaphorePermit<'_>> {
        self.places.acquire().await.ok()
    }

    /// Waits for `future`, but not past the closing of the gate.
    pub async fn unless_closed<T>(&self, future: impl Future<Output = T>) -> Result<T, Error> {
        tokio::select! {
            // Closing comes first, so that nothing is reserved and then thrown away.
            biased;
            () = self.closed.cancelled() => Err(Error::stopped("the run has stopped", "")),
            done = future => Ok(done),
        }
    }

    fn servers(&self) -> MutexGuard<'_, HashMap<String, Arc<Server>>> {
        self.servers.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
