//! The folder in which an agent does a workspace task.

use std::sync::Arc;

pub use pi_eval_process::{Tree, WorkingCopy};

use crate::{Failure, FailureKind};

/// Where a request's agent works. The reply's text is the diff of all that has changed there.
///
/// For several turns in one copy, [`open`](Self::open) a task's folder once, and send each turn with
/// [`Folder::Shared`].
#[derive(Debug, Clone)]
pub enum Folder {
    /// In a new copy of these files, for each attempt.
    Fresh(Arc<Tree>),
    /// In a copy that the caller keeps.
    Shared(Arc<WorkingCopy>),
}

impl Folder {
    /// The copy to work in.
    pub async fn open(&self) -> Result<Arc<WorkingCopy>, Failure> {
        let start = match self {
            Self::Shared(copy) => return Ok(copy.clone()),
            Self::Fresh(start) => start.clone(),
        };
        let copy = off_the_loop(|| WorkingCopy::new(start).inspect(WorkingCopy::begin_history));
        copy.await.map(Arc::new).map_err(|error| {
            Failure::new(FailureKind::Misconfigured, format!("cannot copy the workspace: {error}"))
        })
    }
}

/// Work on many files would hold up the other calls.
pub(crate) async fn off_the_loop<T: Send + 'static>(
    work: impl FnOnce() -> std::io::Result<T> + Send + 'static,
) -> std::io::Result<T> {
    tokio::task::spawn_blocking(work).await?
}
