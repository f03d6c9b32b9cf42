//! The JSONL format: a line for each reply. The lines wait in a file, as they may not fit in memory.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Seek, Write};
use std::sync::{Arc, Mutex, PoisonError};

use pi_eval_core::{Outcome, Passage, Reply, ToolCall, Turn, Use};
use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;
use serde::Serialize;

use super::Graded;
use crate::json::{SCHEMA_VERSION, write_value};

const BUFFER_BYTES: usize = 1 << 16;

/// A result's replies, one on each line.
#[derive(Debug, Clone)]
pub struct Lines(Arc<Mutex<File>>);

/// What a line tells besides the reply itself.
#[derive(Debug)]
pub struct Line<'a> {
    /// Whose reply it is.
    pub config: &'a str,
    /// Its task, repetition and grade.
    pub graded: &'a Graded,
    /// The task's category.
    pub category: Option<&'a str>,
    /// What was asked.
    pub prompt: Option<&'a str>,
    /// The key.
    pub expected: Option<&'a str>,
    /// What the reply cost.
    pub cost_usd: Option<Decimal>,
}

/// Every line has every field, with one type, so that a reader can infer a table from the first few.
#[derive(Serialize)]
struct Head<'a> {
    schema_version: u32,
    id: &'a str,
    config: &'a str,
    rep: usize,
    category: Option<&'a str>,
    prompt: Option<&'a str>,
    expected: Option<&'a str>,
    extracted: Option<&'a str>,
    passed: Option<bool>,
    score: Option<f64>,
    outcome: Option<Outcome>,
    detail: &'a str,
    oracle_output: Option<&'a str>,
    cost_usd: Option<f64>,
}

#[derive(Default, Serialize)]
struct Tail<'a> {
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    reasoning_tokens: Option<u64>,
    latency_ms: Option<u64>,
    model: Option<&'a str>,
    reply: Option<&'a str>,
    said: Option<&'a str>,
    turns: &'a [Turn],
    tool_calls: Option<&'a [ToolCall]>,
    passages: Option<&'a [Passage]>,
    uses: &'a [Use],
}

fn tail(reply: Option<&Reply>) -> io::Result<Vec<u8>> {
    let tail = reply.map(|reply| Tail {
        input_tokens: reply.usage.map(|usage| usage.total_input()),
        output_tokens: reply.usage.map(|usage| usage.output),
        reasoning_tokens: reply.usage.and_then(|usage| usage.reasoning),
        latency_ms: reply.latency_ms,
        model: reply.model.as_deref(),
        reply: Some(&reply.text),
        said: reply.work.as_ref().map(|work| &*work.said),
        turns: &reply.turns,
        tool_calls: reply.tool_calls.as_deref(),
        passages: reply.passages.as_deref(),
        uses: &reply.uses,
    });
    let mut json = Vec::new();
    write_value(&tail.unwrap_or_default(), &mut json)?;
    json.push(b'\n');
    Ok(json)
}

/// Replies that are read in any order, on any thread, and set aside until their lines are written.
#[derive(Debug)]
pub struct Shelf(Mutex<io::Result<(BufWriter<File>, u64)>>);

impl Default for Shelf {
    fn default() -> Self {
        Self(Mutex::new(scratch_file().map(|file| (file, 0))))
    }
}

impl Shelf {
    /// Returns the reply's place. Any error is kept for [`LineWriter::add_shelved`].
    pub fn put(&self, reply: &Reply) -> u64 {
        let json = tail(Some(reply));
        let mut shelf = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let Ok((file, end)) = &mut *shelf else { return 0 };
        match json.and_then(|json| file.write_all(&json).map(|()| json.len() as u64)) {
            Ok(length) => std::mem::replace(end, *end + length),
            Err(error) => {
                *shelf = Err(error);
                0
            }
        }
    }
}

/// The start of each line. These come first, so that the grades need not be in memory while the replies are read.
#[derive(Debug)]
pub struct Heads(BufWriter<File>);

impl Heads {
    /// None yet.
    pub fn new() -> io::Result<Self> {
        scratch_file().map(Self)
    }

    /// Starts the next line.
    pub fn add(&mut self, line: &Line) -> io::Result<()> {
        let &Line { config, graded, category, prompt, expected, cost_usd } = line;
        let head = Head {
            schema_version: SCHEMA_VERSION,
            id: &graded.id,
            config,
            rep: graded.rep,
            category,
            prompt,
            expected,
            extracted: graded.extracted.as_deref(),
            passed: graded.passed,
            score: graded.score,
            outcome: graded.outcome,
            detail: &graded.detail,
            oracle_output: graded.oracle_output.as_deref(),
            cost_usd: cost_usd.and_then(|cost| cost.to_f64()),
        };
        write_value(&head, &mut self.0)?;
        self.0.write_all(b"\n")
    }

    /// Goes on to the replies, which must come in the same order.
    pub fn finish(self) -> io::Result<LineWriter> {
        let mut heads = self.0.into_inner()?;
        heads.rewind()?;
        Ok(LineWriter {
            heads: BufReader::with_capacity(BUFFER_BYTES, heads),
            head: Vec::new(),
            out: scratch_file()?,
        })
    }
}

/// Makes [`Lines`], by ending each of the [`Heads`] with its reply.
#[derive(Debug)]
pub struct LineWriter {
    heads: BufReader<File>,
    head: Vec<u8>,
    out: BufWriter<File>,
}

impl LineWriter {
    /// Ends the next line.
    pub fn add(&mut self, reply: &Reply) -> io::Result<()> {
        self.join(&tail(Some(reply))?)
    }

    /// Ends a line for each place on the shelf, or lack of one.
    pub fn add_shelved(
        &mut self,
        shelf: Shelf,
        mut places: impl Iterator<Item = Option<u64>>,
    ) -> io::Result<()> {
        let (file, end) = shelf.0.into_inner().unwrap_or_else(PoisonError::into_inner)?;
        let (mut reader, mut at, mut json) = (BufReader::new(file.into_inner()?), end, Vec::new());
        places.try_for_each(|place| {
            let Some(place) = place else { return self.join(&tail(None)?) };
            json.clear();
            reader.seek_relative(place.cast_signed() - at.cast_signed())?;
            at = place + reader.read_until(b'\n', &mut json)? as u64;
            self.join(&json)
        })
    }

    /// Ends the file.
    pub fn finish(self) -> io::Result<Lines> {
        Ok(Lines(Arc::new(Mutex::new(self.out.into_inner()?))))
    }

    /// Writes two JSON objects as one.
    fn join(&mut self, tail: &[u8]) -> io::Result<()> {
        self.head.clear();
        self.heads.read_until(b'\n', &mut self.head)?;
        let halves = self.head.strip_suffix(b"}\n").zip(tail.strip_prefix(b"{"));
        let (head, tail) = halves.ok_or(io::ErrorKind::UnexpectedEof)?;
        [head, b",", tail].into_iter().try_for_each(|part| self.out.write_all(part))
    }
}

fn scratch_file() -> io::Result<BufWriter<File>> {
    Ok(BufWriter::with_capacity(BUFFER_BYTES, tempfile::tempfile()?))
}

impl Lines {
    pub(crate) fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let mut file = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        file.rewind()?;
        io::copy(&mut *file, out).map(drop)
    }
}
