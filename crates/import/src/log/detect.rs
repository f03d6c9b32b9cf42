//! Tells by its content which harness wrote a file, and reads it.

use std::path::Path;

use pi_eval_core::{Diagnostic, Error};

use super::source::Source;
use super::{Log, Reading, inspect, lm_eval, original, promptfoo};
use crate::problem::{Place, problem};

#[derive(Clone, Copy)]
enum Kind {
    Inspect,
    LmEval,
    LmEvalTotals,
    Promptfoo,
    PromptfooRows,
    Original,
}

pub(super) fn read(path: &Path, reading: &Reading) -> Result<Log, Error> {
    let named = |fault: Diagnostic| fault.of(path);
    let source = Source::open(path).map_err(named)?;
    if source.starts_with(b"PK").map_err(named)? {
        return inspect::archive(source, reading).map_err(named);
    }
    let log = match kind(&source).ok().flatten() {
        Some(Kind::Inspect) => inspect::document(&source, reading),
        Some(Kind::LmEval) => lm_eval::samples(path, &source, reading),
        Some(Kind::Promptfoo) => promptfoo::document(&source, reading),
        Some(Kind::PromptfooRows) => promptfoo::rows(&source, reading),
        Some(Kind::Original) => {
            return original::graded(path, &source.text().map_err(named)?, reading);
        }
        Some(Kind::LmEvalTotals) => Err(problem(
            "this has lm-eval's totals, and no result for each task",
            "name the samples file that `lm-eval --log_samples` writes beside it",
        )),
        None => Err(problem(
            "this is no config, and no log of Inspect, lm-eval, promptfoo or the original pi-eval",
            format!(
                "to use a file of answers, write a config with backend = \"recorded\" and \
                 answers = [{path:?}]"
            ),
        )),
    };
    log.map_err(named)
}

/// Reads only as far as the first telling key, so that a damaged file is still known.
fn kind(source: &Source) -> Result<Option<Kind>, Diagnostic> {
    let mut stream = source.stream()?;
    stream.takes(b'[')?;
    while let Some(key) = stream.key()? {
        return Ok(Some(match &*key {
            "eval" => Kind::Inspect,
            "doc_id" => Kind::LmEval,
            "n-shot" => Kind::LmEvalTotals,
            "evalId" | "shareableUrl" => Kind::Promptfoo,
            "promptIdx" | "testIdx" => Kind::PromptfooRows,
            "suite_hash" => Kind::Original,
            _ => {
                stream.skip()?;
                continue;
            }
        }));
    }
    Ok(None)
}
