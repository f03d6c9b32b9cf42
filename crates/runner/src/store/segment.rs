//! The files of replies: appended by one process, read on all cores.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rayon::prelude::*;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Run, file_names};
use crate::{Error, MAX_REPS, Reply};

/// How much is read at once. It bounds memory, whatever the size of the file.
const BLOCK: u64 = 2 << 20;
/// A saved reply survives a killed process at once, and a power cut after at most this long.
const SYNC_EVERY: Duration = Duration::from_secs(2);

/// The digest of a task's prompt, written as 32 hex digits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Digest(pub u128);

impl Digest {
    pub fn of(task: &pi_eval_suite::Task) -> Self {
        Self(u128::from_be_bytes(task.prompt_digest()))
    }

    fn parse(hex: &str) -> Option<Self> {
        u128::from_str_radix(hex, 16).ok().map(Self)
    }
}

impl Serialize for Digest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{:032x}", self.0))
    }
}

impl<'de> Deserialize<'de> for Digest {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::parse(<&str>::deserialize(deserializer)?)
            .ok_or_else(|| serde::de::Error::custom("expected 32 hex digits"))
    }
}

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

/// The names of a run's files of replies, oldest first.
pub(super) fn segments(dir: &Path) -> Result<Vec<String>, Error> {
    let mut names = file_names(dir)?;
    names.retain(|name| name.starts_with("replies-") && name.ends_with(".jsonl"));
    Ok(names)
}

/// Appends to a file of its own.
pub(crate) struct Writer {
    path: PathBuf,
    file: File,
    line: Vec<u8>,
    synced: Instant,
}

impl Writer {
    pub fn create(run: &Run) -> Result<Self, Error> {
        run.save()?;
        let now = jiff::Timestamp::now().strftime("%Y%m%dT%H%M%S%3f");
        let path = run.dir().join(format!("replies-{now}-{:08x}.jsonl", fastrand::u32(..)));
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

    pub fn sync(&mut self) -> Result<(), Error> {
        self.synced = Instant::now();
        self.file.sync_data().map_err(Error::store(&self.path))
    }
}

/// How far each of a run's files has been read.
#[derive(Default)]
pub(crate) struct Cursor {
    read: HashMap<String, Position>,
    /// Complete lines that could not be read, as `file:line`.
    pub damaged: Vec<String>,
}

#[derive(Default)]
struct Position {
    bytes: u64,
    lines: usize,
}

impl Cursor {
    /// Reads the records that are new since the last call. `map` runs on all cores, for the prompts
    /// that are `wanted`; `sink` gets its results in the order saved.
    pub fn read<T: Send>(
        &mut self,
        run: &Run,
        wanted: &(impl Fn(Digest) -> bool + Sync),
        map: &(impl Fn(Record) -> Option<T> + Sync),
        sink: &mut impl FnMut(T),
    ) -> Result<(), Error> {
        for name in segments(run.dir())? {
            let path = run.dir().join(&name);
            let position = self.read.entry(name).or_default();
            let mut take = |lines: &[&[u8]], lines_before: usize| {
                let parse = |line: &&[u8]| match leading_digest(line) {
                    Some(digest) if !wanted(digest) => Some(None),
                    _ if line.trim_ascii().is_empty() => Some(None),
                    _ => parse_record(line).map(map),
                };
                let results: Vec<_> = lines.par_iter().with_min_len(32).map(parse).collect();
                for (index, result) in results.into_iter().enumerate() {
                    match result {
                        Some(mapped) => mapped.into_iter().for_each(&mut *sink),
                        None => {
                            let line = lines_before + index + 1;
                            self.damaged.push(format!("{}:{line}", path.display()));
                        }
                    }
                }
            };
            read_lines(&path, position, &mut take).map_err(Error::store(&path))?;
        }
        Ok(())
    }
}

fn parse_record(line: &[u8]) -> Option<Record<'_>> {
    let record: Record = serde_json::from_str(std::str::from_utf8(line).ok()?).ok()?;
    (1..=MAX_REPS).contains(&record.rep).then_some(record)
}

fn leading_digest(line: &[u8]) -> Option<Digest> {
    let hex = line.strip_prefix(br#"{"prompt":""#)?.get(..32)?;
    Digest::parse(std::str::from_utf8(hex).ok()?)
}

/// Gives `take` the complete lines after `position`, a block at a time. A last line with no line
/// break counts only if it is a whole record: otherwise it is torn, or still being written.
fn read_lines(
    path: &Path,
    position: &mut Position,
    take: &mut impl FnMut(&[&[u8]], usize),
) -> io::Result<()> {
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(position.bytes))?;
    let mut block = Vec::new();
    loop {
        let size = BLOCK.max(block.len() as u64);
        let at_end = (&mut file).take(size).read_to_end(&mut block)? == 0;
        let mut start = 0;
        let mut lines: Vec<&[u8]> = memchr::memchr_iter(b'\n', &block)
            .map(|end| &block[std::mem::replace(&mut start, end + 1)..end])
            .collect();
        if at_end && parse_record(&block).is_some() {
            lines.push(&block);
            start = block.len();
        }
        if !lines.is_empty() {
            take(&lines, position.lines);
        }
        position.lines += lines.len();
        position.bytes += start as u64;
        if at_end {
            return Ok(());
        }
        block.drain(..start);
    }
}
