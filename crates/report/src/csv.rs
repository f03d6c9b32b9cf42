//! The CSV format: a row for each reply.

use std::borrow::Cow;
use std::io::{self, Write};

use pi_eval_core::Outcome;
use rust_decimal::Decimal;
use serde::Serialize;

use crate::words::standing;
use crate::{Attempt, CompareReport, Content, TaskDetail, inert};

const HEADING: &str = "id,category,config,rep,standing,outcome,passed,score,expected,extracted,\
                       detail,cost_usd,input_tokens,output_tokens,latency_ms\n";

#[derive(Serialize)]
struct Row<'a> {
    id: Cow<'a, str>,
    category: Option<Cow<'a, str>>,
    config: Cow<'a, str>,
    rep: usize,
    standing: Option<&'static str>,
    outcome: Option<Outcome>,
    passed: Option<bool>,
    score: Option<f64>,
    expected: Option<Cow<'a, str>>,
    extracted: Option<Cow<'a, str>>,
    detail: Cow<'a, str>,
    cost_usd: Option<Decimal>,
    input_tokens: Option<u32>,
    output_tokens: Option<u32>,
    latency_ms: Option<u32>,
}

/// A result with no grades, such as a failure, gives the heading alone.
pub(crate) fn write(content: Content, out: &mut impl Write) -> io::Result<()> {
    out.write_all(HEADING.as_bytes())?;
    let (configs, tasks, comparison) = match content {
        Content::Comparison(report) => (report.sides(), &report.detail, Some(report)),
        Content::Run(report) => (vec![&report.config], &report.detail, None),
        _ => return Ok(()),
    };
    let mut rows = csv::WriterBuilder::new().has_headers(false).from_writer(out);
    for (index, task) in tasks.iter().enumerate() {
        for (side, (config, attempts)) in configs.iter().zip(&task.sides).enumerate() {
            let standing = comparison.and_then(|report| standing_of(report, side, index));
            for attempt in attempts {
                rows.serialize(row(task, &config.name, standing, attempt)).map_err(cause)?;
            }
        }
    }
    rows.flush()
}

/// Keeps the kind of an I/O error, so that a closed pipe is known as one.
fn cause(error: csv::Error) -> io::Error {
    match error.kind() {
        csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
        _ => error.into(),
    }
}

/// The first config has one standing only if it has one rival.
fn standing_of(report: &CompareReport, side: usize, task: usize) -> Option<&'static str> {
    let pair = match (side, report.pairs.as_slice()) {
        (0, [only]) => only,
        (_, pairs) => pairs.get(side.checked_sub(1)?)?,
    };
    Some(standing(*pair.comparison.standings.get(task)?, side == 0))
}

fn row<'a>(
    task: &'a TaskDetail,
    config: &'a str,
    standing: Option<&'static str>,
    attempt: &'a Attempt,
) -> Row<'a> {
    let graded = &attempt.graded;
    Row {
        id: cell(&task.id),
        category: task.category.as_deref().map(cell),
        config: cell(config),
        rep: graded.rep,
        standing,
        outcome: graded.outcome,
        passed: graded.passed,
        score: graded.score,
        expected: task.expected.as_deref().map(cell),
        extracted: graded.extracted.as_deref().map(cell),
        detail: cell(&graded.detail),
        cost_usd: attempt.cost_usd,
        input_tokens: attempt.tokens.map(|[input, _]| input),
        output_tokens: attempt.tokens.map(|[_, output]| output),
        latency_ms: attempt.latency_ms,
    }
}

/// A spreadsheet runs a cell that starts like a formula, unless a quote comes first. Where the list
/// separator is a semicolon, a cell starts after each of those too.
fn cell(text: &str) -> Cow<'_, str> {
    let is_formula = |cell: &str| {
        cell.trim_start_matches([' ', '"']).starts_with(['=', '+', '-', '@'])
            && !cell.parse::<f64>().is_ok_and(f64::is_finite)
    };
    let text = inert::line(text);
    if !text.split(';').any(is_formula) {
        return text;
    }
    let quoted = |cell: &str| if is_formula(cell) { format!("'{cell}") } else { cell.to_owned() };
    Vec::from_iter(text.split(';').map(quoted)).join(";").into()
}
