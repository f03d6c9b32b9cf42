//! `regex`: Python-style patterns, with a limit on the work that a search may do.

use std::cell::Cell;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use pi_eval_core::grade::excerpt;
use pi_eval_core::{Grade, GraderError};

use super::recent::Recent;
use super::{Check, Reply};
use crate::spec::{Spec, SpecError};

const BACKTRACK_LIMIT: usize = 1_000_000;
/// One step of backtracking can scan the whole reply, so on a longer reply the search also has a
/// time limit.
const LONG_REPLY: usize = 2_000;
const TIME_LIMIT: Duration = Duration::from_millis(800);

#[derive(Debug)]
pub(super) struct Pattern {
    source: String,
    engine: Arc<Engine>,
}

#[derive(Debug)]
enum Engine {
    /// Takes linear time, and so needs no limit.
    Linear(regex::Regex),
    /// For look-around and back-references.
    Backtracking(fancy_regex::Regex),
}

impl Engine {
    fn new(source: &str) -> Result<Self, String> {
        if let Ok(regex) = regex::RegexBuilder::new(source)
            .case_insensitive(true)
            .dot_matches_new_line(true)
            .build()
        {
            return Ok(Self::Linear(regex));
        }
        let mut builder = fancy_regex::RegexBuilder::new(source);
        builder.case_insensitive(true).dot_matches_new_line(true).backtrack_limit(BACKTRACK_LIMIT);
        builder.build().map(Self::Backtracking).map_err(|error| error.to_string())
    }

    /// The start of the first match.
    fn search(&self, text: &str) -> Result<Option<String>, String> {
        let find = |text: &str| match self {
            Self::Linear(regex) => Ok(regex.find(text).map(|found| excerpt(found.as_str()))),
            Self::Backtracking(regex) => Ok(regex
                .find(text)
                .map_err(|error| error.to_string())?
                .map(|found| excerpt(found.as_str()))),
        };
        // Python's `$` also matches before a final line break.
        match (find(text), text.strip_suffix('\n')) {
            (Ok(None), Some(line)) => find(line),
            (found, _) => found,
        }
    }
}

impl Pattern {
    pub fn new(spec: &Spec) -> Result<Self, SpecError> {
        static COMPILED: Recent<Engine> = Recent::new();
        let source = spec
            .text("pattern")
            .filter(|text| !text.is_empty())
            .ok_or_else(|| spec.missing("pattern"))?;
        let engine = COMPILED.get(source, || Engine::new(source)).map_err(|error| {
            let remedy = "put a backslash before each bracket or symbol that is meant literally";
            SpecError::new(
                "pattern",
                format!("`pattern` is not a regular expression: {error}"),
                remedy,
            )
        })?;
        Ok(Self { source: excerpt(source), engine })
    }

    fn search(&self, text: &str) -> Result<Option<String>, String> {
        if text.len() <= LONG_REPLY || matches!(*self.engine, Engine::Linear(_)) {
            return self.engine.search(text);
        }
        let searcher = SEARCHER.take().map_or_else(Searcher::start, Ok)?;
        // If this fails, so does the wait.
        let _ = searcher.work.send((Arc::clone(&self.engine), text.to_owned()));
        let late = |_| format!("no result in {} ms", TIME_LIMIT.as_millis());
        let found = searcher.found.recv_timeout(TIME_LIMIT).map_err(late)?;
        SEARCHER.set(Some(searcher));
        found
    }
}

thread_local! {
    /// Kept between searches, as starting a thread costs more than most of them.
    static SEARCHER: Cell<Option<Searcher>> = const { Cell::new(None) };
}

/// A thread that can be left behind in a search that takes too long.
struct Searcher {
    work: mpsc::Sender<(Arc<Engine>, String)>,
    found: mpsc::Receiver<Result<Option<String>, String>>,
}

impl Searcher {
    fn start() -> Result<Self, String> {
        let (work, searches) = mpsc::channel::<(Arc<Engine>, String)>();
        let (results, found) = mpsc::channel();
        let serve = move || {
            searches.iter().try_for_each(|(engine, text)| results.send(engine.search(&text)))
        };
        std::thread::Builder::new().spawn(serve).map_err(|error| error.to_string())?;
        Ok(Self { work, found })
    }
}

impl Check for Pattern {
    fn grade(&self, reply: &Reply<'_>) -> Result<Grade, GraderError> {
        match self.search(reply.text) {
            Ok(Some(found)) => Ok(Grade::new(true, "matches the pattern").showing(&found)),
            Ok(None) => Ok(Grade::new(false, format!("does not match {}", self.source))),
            Err(error) => Err(GraderError::new(format!(
                "the search for {} was given up ({error}); remove nested repetition or \
                 look-around from the pattern",
                self.source
            ))),
        }
    }
}
