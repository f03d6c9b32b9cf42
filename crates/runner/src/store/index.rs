//! A cache beside a large file of replies, which finds a few prompts without reading the rest.
//!
//! It is pairs of big-endian 64-bit numbers: the format and the file's size; the bytes that are
//! indexed and the number of lines; then, sorted, the start of each line's digest and its offset.
//! Nothing depends on it: one that is absent, stale or wrong means that the file is read whole.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::segment::Record;
use crate::digest::Digest;

const FORMAT: u64 = u64::from_be_bytes(*b"pi-idx01");
const HEADER_PAIRS: u64 = 2;
/// A smaller file is read whole in about the time that it takes to look a suite up.
const SMALLEST_INDEXED: u64 = 1 << 20;
/// Looking one prompt up costs about as much as passing over this many lines.
const LINES_PER_LOOKUP: u64 = 64;

pub(super) struct Index {
    file: File,
    /// How much of the file of replies it covers: all but a torn last line.
    pub bytes: u64,
    pub count: u64,
}

impl Index {
    /// The index of the file at `replies`, if it was made when that file had this `size`.
    pub fn open(replies: &Path, size: u64) -> Option<Self> {
        let file = File::open(path_for(replies)).ok()?;
        let (heading, [bytes, count]) = (pair(&file, 0)?, pair(&file, 1)?);
        let is_whole = file.metadata().ok()?.len() / 16 == count.checked_add(HEADER_PAIRS)?;
        (heading == [FORMAT, size] && is_whole).then_some(Self { file, bytes, count })
    }

    /// The lines for these prompts, in the order saved; `None` if the file is better read whole.
    pub fn lines(&self, replies: &File, prompts: &[Digest]) -> Option<Vec<Vec<u8>>> {
        if prompts.len() as u64 * LINES_PER_LOOKUP > self.count {
            return None;
        }
        let mut places = Vec::new();
        for key in prompts.iter().copied().map(key) {
            let entries = (self.first_from(key)?..self.count).map(|entry| self.entry(entry));
            for entry in entries.take_while(|entry| entry.is_none_or(|[found, _]| found == key)) {
                places.push((entry?[1], key));
            }
        }
        places.sort_unstable();
        places.dedup();
        let mut reader = BufReader::with_capacity(2048, replies);
        let line = |(offset, expected)| {
            let mut line = Vec::new();
            reader
                .seek(SeekFrom::Start(offset))
                .and_then(|_| reader.read_until(b'\n', &mut line))
                .ok()?;
            (key(Record::parse(&line)?.prompt) == expected).then_some(line)
        };
        places.into_iter().map(line).collect()
    }

    /// The first entry whose key is not below `key`.
    fn first_from(&self, key: u64) -> Option<u64> {
        let (mut low, mut high) = (0, self.count);
        while low < high {
            let middle = low.midpoint(high);
            if self.entry(middle)?[0] < key { low = middle + 1 } else { high = middle }
        }
        Some(low)
    }

    fn entry(&self, entry: u64) -> Option<[u64; 2]> {
        pair(&self.file, HEADER_PAIRS + entry)
    }
}

/// Gathers an index while a file is read from its start.
pub(super) struct IndexBuilder(Vec<[u64; 2]>);

impl IndexBuilder {
    pub fn for_size(size: u64) -> Option<Self> {
        (size >= SMALLEST_INDEXED).then(|| Self(Vec::new()))
    }

    /// Adds the lines that begin at `offset`. A line with no digest ends the attempt, so that its
    /// file keeps being read whole, and the damage keeps being reported.
    pub fn with(mut self, lines: &[&[u8]], mut offset: u64) -> Option<Self> {
        for line in lines {
            self.0.push([key(Digest::leading(line)?), offset]);
            offset += line.len() as u64 + 1;
        }
        Some(self)
    }

    pub fn save(mut self, replies: &Path, size: u64, bytes: u64) {
        self.0.par_sort_unstable();
        let header = [[FORMAT, size], [bytes, self.0.len() as u64]];
        let numbers = header.iter().chain(&self.0).flatten();
        let contents = Vec::from_iter(numbers.flat_map(|number| number.to_be_bytes()));
        // A store that cannot be written is only slower to read.
        let _ = super::replace_file(&path_for(replies), |file| file.write_all(&contents));
    }
}

fn path_for(replies: &Path) -> PathBuf {
    replies.with_extension("index")
}

fn key(digest: Digest) -> u64 {
    (digest.0 >> 64) as u64
}

fn pair(mut file: &File, number: u64) -> Option<[u64; 2]> {
    let mut bytes = [[0; 8]; 2];
    file.seek(SeekFrom::Start(16 * number))
        .and_then(|_| file.read_exact(bytes.as_flattened_mut()))
        .ok()?;
    Some(bytes.map(u64::from_be_bytes))
}
