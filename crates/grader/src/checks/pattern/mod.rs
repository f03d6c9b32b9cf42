//! `regex`: Python-style patterns, with a limit on the work that a search may do.

mod backtracking;

use std::sync::Arc;

use pi_eval_core::grade::excerpt;
use pi_eval_core::{Grade, GraderError};

use self::backtracking::Backtracking;
use super::cache::Cache;
use super::{Check, Reply};
use crate::spec::{Spec, SpecError};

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
    Backtracking(Backtracking),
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
        Backtracking::new(source).map(Self::Backtracking).map_err(|error| error.to_string())
    }

    /// The start of the first match.
    fn search(&self, text: &str) -> Result<Option<String>, String> {
        let find = |text: &str| match self {
            Self::Linear(regex) => Ok(regex.find(text).map(|found| excerpt(found.as_str()))),
            Self::Backtracking(regex) => Ok(regex.find(text)?.map(excerpt)),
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
        static COMPILED: Cache<Engine> = Cache::new();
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
}

impl Check for Pattern {
    fn grade(&self, reply: &Reply<'_>) -> Result<Grade, GraderError> {
        match self.engine.search(reply.text) {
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
