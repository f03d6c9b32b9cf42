//! Work with the GIL released, in a way that survives `fork`.

use std::cell::RefCell;
use std::sync::{Arc, Mutex, PoisonError, RwLock, RwLockWriteGuard};

use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// As much as a program's main thread has.
const STACK_BYTES: usize = 8 << 20;

/// Held for reading by each grade. A child must not inherit a table that is half built, or its lock.
static GRADING: RwLock<()> = RwLock::new(());
/// With the id of the process that has its threads. It is locked only under the GIL, as `fork` is called.
static POOL: Mutex<Option<(u32, Arc<ThreadPool>)>> = Mutex::new(None);

thread_local!(static FORKING: RefCell<Option<RwLockWriteGuard<'static, ()>>> = const { RefCell::new(None) });

/// This process's threads. Rayon's own pool would be dead in a child.
pub(crate) fn pool(_gil: Python) -> PyResult<Arc<ThreadPool>> {
    let mut kept = POOL.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, pool)) = kept.as_ref().filter(|(owner, _)| *owner == std::process::id()) {
        return Ok(pool.clone());
    }
    let pool = new_pool()?;
    std::mem::forget(kept.replace((std::process::id(), pool.clone())));
    Ok(pool)
}

pub(crate) fn new_pool() -> PyResult<Arc<ThreadPool>> {
    let pool = ThreadPoolBuilder::new().stack_size(STACK_BYTES).build();
    pool.map(Arc::new).map_err(|error| PyOSError::new_err(error.to_string()))
}

/// Runs `work`, which must not call Python, while other threads run and no fork happens.
pub(crate) fn grading<T: Send>(py: Python, work: impl FnOnce() -> T + Send) -> T {
    py.detach(|| {
        let _no_fork = GRADING.read().unwrap_or_else(PoisonError::into_inner);
        work()
    })
}

/// Waits for the grades that other threads are in. They need no GIL to end.
#[pyfunction]
pub(crate) fn before_fork() {
    FORKING.set(Some(GRADING.write().unwrap_or_else(PoisonError::into_inner)));
}

#[pyfunction]
pub(crate) fn after_fork() {
    FORKING.take();
}
