//! Replies that wait in a file with no name, as they may not fit in memory.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use pi_eval_core::Reply;
use tempfile::SpooledTempFile;

/// No file is made for less.
const IN_MEMORY: usize = 8 << 20;

/// Takes replies, and gives each back by its place.
#[derive(Debug)]
pub struct Spool(Mutex<SpooledTempFile>);

/// Where a reply is in a [`Spool`].
#[derive(Debug, Clone, Copy)]
pub struct Spooled {
    start: u64,
    length: usize,
}

impl Spool {
    /// One whose file would be in this folder.
    pub fn new(dir: &Path) -> Self {
        Self(Mutex::new(tempfile::spooled_tempfile_in(IN_MEMORY, dir)))
    }

    /// Keeps a reply.
    pub fn add(&self, reply: &Reply) -> io::Result<Spooled> {
        let (json, mut file) = (serde_json::to_vec(reply)?, self.file());
        let start = file.seek(SeekFrom::End(0))?;
        file.write_all(&json).map(|()| Spooled { start, length: json.len() })
    }

    /// Reads it back.
    pub fn get(&self, Spooled { start, length }: Spooled) -> io::Result<Reply> {
        let (mut json, mut file) = (vec![0; length], self.file());
        file.seek(SeekFrom::Start(start))?;
        file.read_exact(&mut json)?;
        drop(file);
        Ok(serde_json::from_slice(&json)?)
    }

    fn file(&self) -> MutexGuard<'_, SpooledTempFile> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
