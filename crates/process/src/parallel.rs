//! Work on many files, on all cores.

use std::io;

/// With fewer items than this, a thread costs more than it saves.
const ITEMS_PER_THREAD: usize = 200;

/// Maps `items` in order. The threads are our own: callers hold locks, and a pool that steals work
/// could pick up a job that waits for one of them.
pub(crate) fn map<'a, T: Sync, R: Send>(
    items: &'a [T],
    work: impl Fn(&'a T) -> io::Result<R> + Sync,
) -> io::Result<Vec<R>> {
    let each = |share: &'a [T]| share.iter().map(&work).collect::<io::Result<Vec<R>>>();
    if items.len() <= ITEMS_PER_THREAD {
        return each(items);
    }
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let shares = items.chunks(items.len().div_ceil(cores).max(ITEMS_PER_THREAD));
    std::thread::scope(|scope| {
        let start = |share| std::thread::Builder::new().spawn_scoped(scope, move || each(share));
        let mut all = Vec::with_capacity(items.len());
        for thread in shares.map(start).collect::<io::Result<Vec<_>>>()? {
            all.extend(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
        }
        Ok(all)
    })
}
