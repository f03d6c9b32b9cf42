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

impl Spooled {
    /// How many bytes are there.
    pub fn length(self) -> usize {
        self.length
    }
}

impl Spool {
    /// One whose file would be in this folder.
    pub fn new(dir: &Path) -> Self {
        Self(Mutex::new(tempfile::spooled_tempfile_in(IN_MEMORY, dir)))
    }

    /// Keeps a reply.
    pub fn add(&self, reply: &Reply) -> io::Result<Spooled> {
        self.add_bytes(&serde_json::to_vec(reply)?)
    }

    /// Reads it back.
    pub fn get(&self, place: Spooled) -> io::Result<Reply> {
        Ok(serde_json::from_slice(&self.bytes(place)?)?)
    }

    /// Keeps a text.
    pub fn add_text(&self, text: &str) -> io::Result<Spooled> {
        self.add_bytes(text.as_bytes())
    }

    /// Reads it back.
    pub fn text(&self, place: Spooled) -> io::Result<String> {
        String::from_utf8(self.bytes(place)?).map_err(io::Error::other)
    }

    fn add_bytes(&self, bytes: &[u8]) -> io::Result<Spooled> {
        let mut file = self.file();
        let start = file.seek(SeekFrom::End(0))?;
        file.write_all(bytes).map(|()| Spooled { start, length: bytes.len() })
    }

    fn bytes(&self, Spooled { start, length }: Spooled) -> io::Result<Vec<u8>> {
        let (mut bytes, mut file) = (vec![0; length], self.file());
        file.seek(SeekFrom::Start(start))?;
        file.read_exact(&mut bytes).map(|()| bytes)
    }

    fn file(&self) -> MutexGuard<'_, SpooledTempFile> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
