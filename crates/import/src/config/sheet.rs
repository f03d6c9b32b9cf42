//! Tests in a CSV file: a column for each variable, and `__expected` columns for assertions.

use pi_eval_core::{Diagnostic, patterns};
use regex::Regex;
use serde_json::{Value, json};

use crate::problem::problem;

/// What a cell may start with to name a kind of assertion. Any other cell is a text to equal.
const KINDS: &str = "agent-rubric answer-relevance bleu classifier contains contains-all contains-any \
    contains-html contains-json contains-sql contains-xml context-faithfulness context-recall \
    context-relevance conversation-relevance cost equals factuality finish-reason g-eval gleu guardrails \
    icontains icontains-all icontains-any is-html is-json is-refusal is-sql is-valid-function-call \
    is-valid-openai-function-call is-valid-openai-tools-call is-xml javascript latency levenshtein \
    llm-rubric meteor model-graded-closedqa model-graded-factuality moderation perplexity \
    perplexity-score pi python regex rouge-l rouge-n rouge-s ruby search-rubric similar skill-used \
    starts-with tool-call-f1 trace-error-spans trace-span-count trace-span-duration webhook word-count";

patterns! {
    TYPED: Regex = r"(?s)^((?:not-)?([a-z0-9-]+))(?:\([0-9.]+\))?(?::(.*))?$";
    ITEM: Regex = r#"(?s)"((?:[^"\\]|\\.|"")*)"|[^,\s][^,]*"#;
    ESCAPE: Regex = r#"\\(["\\])|"(")"#;
}

pub(super) fn tests(text: &str) -> Result<Vec<Value>, Diagnostic> {
    let first = text.lines().next().unwrap_or_default();
    let delimiter = b",;\t".iter().find(|byte| first.as_bytes().contains(byte)).unwrap_or(&b',');
    let mut reader =
        csv::ReaderBuilder::new().delimiter(*delimiter).flexible(true).from_reader(text.as_bytes());
    let invalid = |error: csv::Error| problem(error, "save it as CSV");
    let headings = reader.headers().map_err(invalid)?.clone();
    let mut tests = Vec::new();
    for row in reader.records() {
        let row = row.map_err(invalid)?;
        if row.iter().all(|cell| cell.trim().is_empty()) {
            continue;
        }
        if row.len() != headings.len() {
            let message =
                format!("this row has {} cells, and the first has {}", row.len(), headings.len());
            let remedy = "start with the row of headings, and quote any cell that has a comma";
            return Err(
                problem(message, remedy).at(row.position().map_or(1, |at| at.line() as usize))
            );
        }
        tests.push(test(headings.iter().map(str::trim).zip(&row)));
    }
    Ok(tests)
}

fn test<'a>(cells: impl Iterator<Item = (&'a str, &'a str)>) -> Value {
    let (mut test, mut assertions) = (json!({"vars": {}}), Vec::new());
    for (heading, cell) in cells {
        match heading.strip_prefix("__") {
            None => test["vars"][heading] = cell.into(),
            Some(_) if cell.trim().is_empty() => {}
            Some(name) if name.starts_with("expected") => assertions.push(assertion(cell.trim())),
            Some(name @ ("prefix" | "suffix")) => test["options"][name] = cell.into(),
            Some(name @ ("description" | "providerOutput")) => test[name] = cell.into(),
            Some("threshold") => test["threshold"] = cell.trim().parse::<f64>().ok().into(),
            Some(name) => {
                if let Some(key) = name.strip_prefix("metadata:") {
                    test["metadata"][key.trim_end_matches("[]")] = cell.into();
                }
            }
        }
    }
    test["assert"] = assertions.into();
    test
}

fn assertion(cell: &str) -> Value {
    let Some(parts) = TYPED.captures(cell) else { return json!({"type": "equals", "value": cell}) };
    let value = parts.get(3).map(|value| value.as_str().trim());
    let kind = match (&parts[1], value) {
        ("fn" | "eval", Some(_)) => "javascript",
        ("grade", Some(_)) => "llm-rubric",
        ("trajectory", Some(step)) if step.starts_with(['t', 's', 'g']) => "trajectory",
        (kind, _) if KINDS.split(' ').any(|known| known == &parts[2]) => kind,
        _ => return json!({"type": "equals", "value": cell}),
    };
    json!({"type": kind, "value": value})
}

/// The items of `a, b, "c, d"`.
pub(super) fn listed(text: &str) -> Vec<String> {
    let item = |found: regex::Captures| match found.get(1) {
        Some(quoted) => ESCAPE.replace_all(quoted.as_str(), "$1$2").into_owned(),
        None => found[0].trim().to_owned(),
    };
    ITEM.captures_iter(text).map(item).collect()
}
