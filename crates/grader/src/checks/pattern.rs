//! `regex`: Python-style patterns, with a limit on the work that a search may do.

use fancy_regex::{Regex, RegexBuilder};

use super::{Check, Reply};
use crate::grade::{Grade, GraderError, excerpt};
use crate::spec::{Spec, SpecError};

const BACKTRACK_LIMIT: usize = 1_000_000;

#[derive(Debug)]
pub(super) struct Pattern {
    source: String,
    regex: Regex,
}

impl Pattern {
    pub fn new(spec: &Spec) -> Result<Self, SpecError> {
        let source = spec
            .text("pattern")
            .filter(|text| !text.is_empty())
            .ok_or_else(|| spec.missing("pattern"))?;
        let regex =
            RegexBuilder::new(&format!("(?is){source}")).backtrack_limit(BACKTRACK_LIMIT).build();
        let regex = regex.map_err(|error| {
            let remedy = "put a backslash before each bracket or symbol that is meant literally";
            SpecError::new(
                "pattern",
                format!("`pattern` is not a regular expression: {error}"),
                remedy,
            )
        })?;
        Ok(Self { source: excerpt(source), regex })
    }
}

impl Check for Pattern {
    fn grade(&self, reply: &Reply<'_>) -> Result<Grade, GraderError> {
        // Python's `$` also matches before a final line break.
        for text in [Some(reply.text), reply.text.strip_suffix('\n')].into_iter().flatten() {
            let found = self.regex.find(text).map_err(|error| {
                GraderError::new(format!(
                    "the pattern {} gave up ({error}); simplify it",
                    self.source
                ))
            })?;
            if let Some(found) = found {
                return Ok(Grade::new(true, "matches the pattern").showing(found.as_str()));
            }
        }
        Ok(Grade::new(false, format!("does not match {}", self.source)))
    }
}
