//! Tells by its content which harness wrote a file, and reads it.

use std::fmt;
use std::path::Path;

use pi_eval_core::file::{decode, read_up_to};
use pi_eval_core::{Diagnostic, Error};
use serde::Deserializer;
use serde::de::{IgnoredAny, MapAccess, Visitor};

use super::selector::Selector;
use super::{Log, Need, inspect, lm_eval, original, promptfoo};
use crate::json;
use crate::limits::MAX_FILE_BYTES;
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

pub(super) fn read(path: &Path, selector: &Selector, need: Need) -> Result<Log, Error> {
    let named = |fault: Diagnostic| fault.of(path);
    let bytes = read_up_to(path, MAX_FILE_BYTES).map_err(named)?;
    if bytes.starts_with(b"PK") {
        return inspect::archive(&bytes, selector, need).map_err(named);
    }
    let text = decode(&bytes).map_err(named)?;
    let log = match kind(&text).or_else(|| kind(&json::standard(&text))) {
        Some(Kind::Inspect) => inspect::document(&text, selector, need),
        Some(Kind::LmEval) => lm_eval::samples(path, &text, selector, need),
        Some(Kind::Promptfoo) => promptfoo::document(&text, selector, need),
        Some(Kind::PromptfooRows) => promptfoo::rows(&text, selector, need),
        Some(Kind::Original) => return original::graded(path, &text, selector, need),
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
fn kind(text: &str) -> Option<Kind> {
    let mut kind = None;
    let first = text.trim_start().trim_start_matches('[');
    let _ = serde_json::Deserializer::from_str(first).deserialize_map(Keys(&mut kind));
    kind
}

struct Keys<'a>(&'a mut Option<Kind>);

impl<'de> Visitor<'de> for Keys<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            *self.0 = match &*key {
                "eval" => Some(Kind::Inspect),
                "doc_id" => Some(Kind::LmEval),
                "n-shot" => Some(Kind::LmEvalTotals),
                "evalId" | "shareableUrl" => Some(Kind::Promptfoo),
                "promptIdx" | "testIdx" => Some(Kind::PromptfooRows),
                "suite_hash" => Some(Kind::Original),
                _ => None,
            };
            if self.0.is_some() {
                break;
            }
            map.next_value::<IgnoredAny>()?;
        }
        Ok(())
    }
}
