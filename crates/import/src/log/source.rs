//! A log's file, which can be read more than once and by several threads.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use pi_eval_core::Diagnostic;
use pi_eval_core::file::{decode, unreadable};

use crate::limits::MAX_FILE_BYTES;
use crate::stream::Stream;

const BUFFER_BYTES: usize = 16 << 10;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Each clone has a place of its own in the file.
#[derive(Clone)]
pub(super) struct Source {
    file: Arc<Mutex<File>>,
    place: u64,
}

impl Source {
    /// A pipe is copied to a temporary file, and so is UTF-16, as UTF-8.
    pub fn open(path: &Path) -> Result<Self, Diagnostic> {
        let mut file = File::open(path).map_err(unreadable)?;
        if !file.metadata().map_err(unreadable)?.is_file() {
            let mut piped = file.take(MAX_FILE_BYTES + 1);
            file = temporary(|copy| io::copy(&mut piped, copy).map(drop))?;
        }
        if file.metadata().map_err(unreadable)?.len() > MAX_FILE_BYTES {
            return Err(Diagnostic::too_large(MAX_FILE_BYTES, "bytes"));
        }
        let of = |file| Self { file: Arc::new(Mutex::new(file)), place: 0 };
        let source = of(file);
        if !source.starts_with(b"\xff\xfe")? && !source.starts_with(b"\xfe\xff")? {
            return Ok(source);
        }
        let text = source.text()?;
        temporary(|copy| copy.write_all(text.as_bytes())).map(of)
    }

    pub fn starts_with(&self, bytes: &[u8]) -> Result<bool, Diagnostic> {
        Ok(BufReader::new(self.clone()).fill_buf().map_err(unreadable)?.starts_with(bytes))
    }

    /// Its JSON, from the start.
    pub fn stream(&self) -> Result<Stream<impl BufRead + use<>>, Diagnostic> {
        let mark = if self.starts_with(BYTE_ORDER_MARK)? { BYTE_ORDER_MARK.len() } else { 0 };
        let source = Self { place: mark as u64, ..self.clone() };
        Ok(Stream::new(BufReader::with_capacity(BUFFER_BYTES, source)))
    }

    /// All of it.
    pub fn text(&self) -> Result<String, Diagnostic> {
        let mut bytes = Vec::new();
        self.clone().read_to_end(&mut bytes).map_err(unreadable)?;
        Ok(decode(&bytes)?.into_owned())
    }

    fn at_its_place<T>(&mut self, act: impl FnOnce(&mut File) -> io::Result<T>) -> io::Result<T> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(self.place))?;
        act(&mut file)
    }
}

fn temporary(fill: impl FnOnce(&mut File) -> io::Result<()>) -> Result<File, Diagnostic> {
    let mut file = tempfile::tempfile().map_err(unreadable)?;
    fill(&mut file).map(|()| file).map_err(unreadable)
}

impl Read for Source {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.at_its_place(|file| file.read(buffer))?;
        self.place += count as u64;
        Ok(count)
    }
}

impl Seek for Source {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.place = self.at_its_place(|file| file.seek(to))?;
        Ok(self.place)
    }

    fn stream_position(&mut self) -> io::Result<u64> {
        Ok(self.place)
    }
}
