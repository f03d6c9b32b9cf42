//! Shares what is costly to compile among the tasks of a suite, which often all have the same
//! pattern or schema.

use std::sync::{Arc, Mutex, PoisonError};

const KEPT: usize = 64;

/// The values that were last compiled, with their sources.
pub(super) struct Cache<T>(Mutex<Vec<(String, Arc<T>)>>);

impl<T> Cache<T> {
    pub const fn new() -> Self {
        Self(Mutex::new(Vec::new()))
    }

    pub fn get<E>(
        &self,
        source: &str,
        compile: impl FnOnce() -> Result<T, E>,
    ) -> Result<Arc<T>, E> {
        let kept = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, known)) = kept().iter().find(|(known, _)| known == source) {
            return Ok(Arc::clone(known));
        }
        let compiled = Arc::new(compile()?);
        let mut kept = kept();
        kept.truncate(KEPT - 1);
        kept.insert(0, (source.to_owned(), Arc::clone(&compiled)));
        Ok(compiled)
    }
}
