//! The files of replies, each appended to by one process.

use std::borrow::Cow;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use pi_eval_core::{Error, Reply};
use serde::{Deserialize, Serialize};

use super::file_names;
use crate::MAX_REPS;
use crate::digest::Digest;

/// A saved reply survives a killed process at once, and a power cut after at most this long.
const SYNC_EVERY: Duration = Duration::from_secs(2);

/// One line. The digest comes first, so that a reader can pass over a line without parsing it.
#[derive(Serialize, Deserialize)]
pub(crate) struct Record<'a> {
    pub prompt: Digest,
    /// From 1.
    pub rep: usize,
    #[serde(borrow)]
    pub task: Cow<'a, str>,
    pub reply: Reply,
}

impl<'a> Record<'a> {
    pub(super) fn parse(line: &'a [u8]) -> Option<Self> {
        let record: Self = serde_json::from_str(std::str::from_utf8(line).ok()?).ok()?;
        (1..=MAX_REPS).contains(&record.rep).then_some(record)
    }
}

/// The names of a run's files of replies, oldest first.
pub(super) fn segments(dir: &Path) -> Result<Vec<String>, Error> {
    let mut names = file_names(dir)?;
    names.retain(|name| name.starts_with("replies-") && name.ends_with(".jsonl"));
    Ok(names)
}

/// When the first of a run's files of replies was begun.
pub(super) fn first_written(dir: &Path) -> Option<Timestamp> {
    let first = segments(dir).ok()?.into_iter().next()?;
    let time =
        DateTime::strptime("replies-%Y%m%dT%H%M%S", first.get(.."replies-20270101T120000".len())?);
    Some(time.ok()?.to_zoned(TimeZone::UTC).ok()?.timestamp())
}

/// Appends to a file of its own.
pub(crate) struct Writer {
    path: PathBuf,
    file: File,
    line: Vec<u8>,
    synced: Instant,
}

impl Writer {
    pub(super) fn create(dir: &Path) -> Result<Self, Error> {
        let now = Timestamp::now().strftime("%Y%m%dT%H%M%S%3f");
        let path = dir.join(format!("replies-{now}-{:08x}.jsonl", fastrand::u32(..)));
        let file = File::create_new(&path).map_err(Error::store(&path))?;
        Ok(Self { path, file, line: Vec::new(), synced: Instant::now() })
    }

    /// After an error the file may end in a torn line, so the writer must not be used again.
    pub fn append(&mut self, record: &Record) -> Result<(), Error> {
        self.line.clear();
        let mut write = || {
            serde_json::to_writer(&mut self.line, record)?;
            self.line.push(b'\n');
            self.file.write_all(&self.line)
        };
        write().map_err(Error::store(&self.path))?;
        if self.synced.elapsed() > SYNC_EVERY { self.sync() } else { Ok(()) }
    }

    /// Keeps its replies on the disk, but out of every result.
    pub fn set_aside(self) -> Result<(), Error> {
        let aside = self.path.with_extension("mixed");
        std::fs::rename(&self.path, aside).map_err(Error::store(&self.path))
    }

    pub fn sync(&mut self) -> Result<(), Error> {
        self.synced = Instant::now();
        self.file.sync_data().map_err(Error::store(&self.path))
    }
}
