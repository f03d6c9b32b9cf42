//! Reads a run's files of replies, on all cores and in bounded memory.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use pi_eval_core::Error;
use rayon::prelude::*;

use super::index::{Index, IndexBuilder};
use super::segment::{Record, segments};
use crate::digest::Digest;

/// How much is read at once: a sixteenth of what has been read, within these bounds. Small blocks take
/// less memory, and large ones keep the cores busier.
const SMALLEST_BLOCK: u64 = 128 << 10;
const LARGEST_BLOCK: u64 = 1 << 20;

/// How far each of a run's files has been read.
#[derive(Default)]
pub(crate) struct Cursor {
    read: HashMap<String, Position>,
    /// Complete lines that could not be read, as `file:line`.
    pub damaged: Vec<String>,
    newest_file_first: bool,
}

#[derive(Default, Clone, Copy)]
struct Position {
    bytes: u64,
    lines: usize,
}

impl Cursor {
    /// One that reads the newest file first, or else the oldest.
    pub(super) fn new(newest_file_first: bool) -> Self {
        Self { newest_file_first, ..Self::default() }
    }

    /// Reads the records that are new since the last call. `map` runs on all cores, for the prompts
    /// that are `wanted`; `sink` gets its results in the order saved.
    pub fn read<T: Send>(
        &mut self,
        dir: &Path,
        wanted: &(impl Fn(Digest) -> bool + Sync),
        map: &(impl Fn(Record) -> Option<T> + Sync),
        sink: &mut impl FnMut(T),
    ) -> Result<(), Error> {
        self.read_listed(dir, None, wanted, map, sink)
    }

    /// The same, where the wanted prompts can be `listed`, so that a few are found in a large file
    /// without reading the rest of it.
    pub fn read_listed<T: Send>(
        &mut self,
        dir: &Path,
        listed: Option<&[Digest]>,
        wanted: &(impl Fn(Digest) -> bool + Sync),
        map: &(impl Fn(Record) -> Option<T> + Sync),
        sink: &mut impl FnMut(T),
    ) -> Result<(), Error> {
        let mut names = segments(dir)?;
        if self.newest_file_first {
            names.reverse();
        }
        for name in names {
            let path = dir.join(&name);
            let position = self.read.entry(name).or_default();
            let mut take = |lines: &[&[u8]], lines_before: usize| {
                let parse = |line: &&[u8]| match Digest::leading(line) {
                    Some(digest) if !wanted(digest) => Some(None),
                    _ if line.trim_ascii().is_empty() => Some(None),
                    _ => Record::parse(line).map(map),
                };
                // A few replies can take long, when each is graded by running tests.
                let share = (lines.len() / 256).clamp(1, 32);
                let results: Vec<_> = lines.par_iter().with_min_len(share).map(parse).collect();
                for (result, line) in results.into_iter().zip(lines_before + 1..) {
                    match result {
                        Some(mapped) => mapped.into_iter().for_each(&mut *sink),
                        None => self.damaged.push(format!("{}:{line}", path.display())),
                    }
                }
            };
            read_file(&path, listed, position, &mut take).map_err(Error::store(&path))?;
        }
        Ok(())
    }
}

/// Reads through the file's index if that helps, and leaves one behind if it would help later.
fn read_file(
    path: &Path,
    listed: Option<&[Digest]>,
    position: &mut Position,
    take: &mut impl FnMut(&[&[u8]], usize),
) -> io::Result<()> {
    let mut file = File::open(path)?;
    let size = file.metadata()?.len();
    let mut builder = None;
    if position.bytes == 0 {
        match Index::open(path, size) {
            None => builder = IndexBuilder::for_size(size),
            Some(index) => {
                if let Some(lines) = listed.and_then(|listed| index.lines(&file, listed)) {
                    take(&Vec::from_iter(lines.iter().map(Vec::as_slice)), 0);
                    *position = Position { bytes: index.bytes, lines: index.count as usize };
                }
            }
        }
    }
    file.seek(SeekFrom::Start(position.bytes))?;
    read_lines(&file, position, &mut |lines, start| {
        take(lines, start.lines);
        builder = builder.take().and_then(|builder| builder.with(lines, start.bytes));
    })?;
    if let Some(builder) = builder {
        builder.save(path, size, position.bytes);
    }
    Ok(())
}

/// Gives `take` the complete lines from `position` on, a block at a time. A last line with no line
/// break counts only if it is a whole record: otherwise it is torn, or still being written.
fn read_lines(
    file: &File,
    position: &mut Position,
    take: &mut impl FnMut(&[&[u8]], Position),
) -> io::Result<()> {
    let mut block = Vec::new();
    loop {
        let size =
            (position.bytes / 16).clamp(SMALLEST_BLOCK, LARGEST_BLOCK).max(block.len() as u64);
        let at_end = file.take(size).read_to_end(&mut block)? == 0;
        let mut start = 0;
        let mut lines: Vec<&[u8]> = memchr::memchr_iter(b'\n', &block)
            .map(|end| &block[std::mem::replace(&mut start, end + 1)..end])
            .collect();
        if at_end && Record::parse(&block).is_some() {
            lines.push(&block);
            start = block.len();
        }
        take(&lines, *position);
        position.lines += lines.len();
        position.bytes += start as u64;
        if at_end {
            return Ok(());
        }
        block.drain(..start);
    }
}
