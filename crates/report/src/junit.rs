//! The JUnit format.

use std::io::{self, Write};

use askama::Template;
use pi_eval_core::{Diagnostic, Severity};
use pi_eval_stats::{Decision, Standing};

use crate::text::faults;
use crate::words::{self, standing};
use crate::{
    Attempt, CompareReport, Content, Failure, GateOutcome, Pair, Report, RunReport, Status,
    TaskDetail, inert,
};

const FAILURE: Option<&str> = Some("failure");
const ERROR: Option<&str> = Some("error");
const SKIPPED: Option<&str> = Some("skipped");

#[derive(Template)]
#[template(path = "junit.xml")]
struct Suites(Vec<Suite>);

struct Suite {
    name: String,
    cases: Vec<Case>,
}

#[derive(Default)]
struct Case {
    name: String,
    /// The element that says why it did not pass.
    fault: Option<&'static str>,
    message: String,
    body: String,
    latency_ms: Option<u32>,
}

pub(crate) fn write(report: &impl Report, out: &mut impl Write) -> io::Result<()> {
    let whole = || Suite::new("pi-eval", [result(report)]);
    let suites = match report.content() {
        Content::Page | Content::History(_) | Content::Replies(_) => vec![whole()],
        Content::Comparison(report) => {
            let pairs = report.pairs.iter().zip(1..).map(|(pair, b)| tasks(report, pair, b));
            [whole(), gates(&report.gates)].into_iter().chain(pairs).collect()
        }
        Content::Run(report) => vec![gates(&report.gates), replies(report)],
        Content::Validation(report) => vec![whole(), problems(&report.problems)],
        Content::Failure(failure) => vec![whole(), problems(&failure.problems), refusals(failure)],
    };
    Suites(suites.into_iter().filter(|suite| !suite.cases.is_empty()).collect()).write_into(out)?;
    out.write_all(b"\n")
}

/// Passes exactly when the exit code is 0.
fn result(report: &impl Report) -> Case {
    let fault = match report.status() {
        Status::Done => None,
        Status::Failed | Status::Refused | Status::Undecided => FAILURE,
        Status::BadInput | Status::Incomplete => ERROR,
    };
    let page = report.page();
    let message = page.gist().to_owned();
    Case { name: "result".to_owned(), fault, message, body: page.finish(), latency_ms: None }
}

fn gates(gates: &[GateOutcome]) -> Suite {
    Suite::new("gates", gates.iter().map(gate))
}

fn gate(gate: &GateOutcome) -> Case {
    let fault = match gate.decision {
        Decision::Shown => None,
        Decision::Refuted | Decision::Undecided => FAILURE,
        Decision::MissingReplies => ERROR,
    };
    Case { name: gate.claim.clone(), fault, message: gate.sentence(), ..Case::default() }
}

/// One task is no evidence, so none fails: the gates decide.
fn tasks(report: &CompareReport, pair: &Pair, b: usize) -> Suite {
    let case = |(task, &found): (&TaskDetail, &Standing)| {
        let counted = matches!(found, Standing::Win | Standing::Loss | Standing::Tie);
        let said = |(name, side): (&String, usize)| {
            let attempts = task.sides.get(side).into_iter().flatten();
            let reasons = Vec::from_iter(attempts.map(|it| Some(it.graded.detail.clone())));
            let (result, reasons) = (standing(found, side == 0), words::answers(&reasons, 400));
            format!("{} ({result}): {reasons}\n", inert::line(name))
        };
        let sides = [(&pair.a.name, 0), (&pair.b.name, b)];
        Case {
            name: task.id.clone(),
            fault: SKIPPED.filter(|_| !counted),
            message: standing(found, true).to_owned(),
            body: if found == Standing::Tie { String::new() } else { sides.map(said).concat() },
            latency_ms: None,
        }
    };
    Suite::new(&pair.title(), report.detail.iter().zip(&pair.comparison.standings).map(case))
}

fn replies(report: &RunReport) -> Suite {
    let attempts = report.detail.iter().flat_map(|task| task.sides.iter().flatten());
    let times = attempts.map(|it: &Attempt| it.latency_ms).chain(std::iter::repeat(None));
    let cases = report.results.iter().zip(times).map(|(result, latency_ms)| Case {
        name: result.id.clone() + &report.rep_label(result),
        fault: result.passed.map_or(ERROR, |passed| FAILURE.filter(|_| !passed)),
        message: result.detail.clone(),
        body: String::new(),
        latency_ms,
    });
    Suite::new(&report.config.name, cases)
}

fn problems(problems: &[Diagnostic]) -> Suite {
    let case = |problem: &Diagnostic| {
        let (name, body) = faults::problem(problem);
        let fault = FAILURE.filter(|_| problem.severity != Severity::Warning);
        Case { name, fault, message: problem.message.clone(), body, latency_ms: None }
    };
    Suite::new("problems", problems.iter().map(case))
}

fn refusals(failure: &Failure) -> Suite {
    let cases = failure.refusals.iter().map(|failed| {
        let (name, body) = faults::refusal(failed);
        Case { name, fault: FAILURE, message: failed.1.found.clone(), body, latency_ms: None }
    });
    Suite::new("preflight", cases)
}

impl Suites {
    fn total(&self) -> usize {
        self.0.iter().map(|suite| suite.cases.len()).sum()
    }

    fn count(&self, fault: &str) -> usize {
        self.0.iter().map(|suite| suite.count(fault)).sum()
    }
}

impl Suite {
    fn new(name: &str, cases: impl IntoIterator<Item = Case>) -> Self {
        let fit = |case: Case| Case {
            name: xml(&case.name),
            message: xml(&case.message),
            body: Vec::from_iter(case.body.lines().map(xml)).join("\n"),
            ..case
        };
        Self { name: xml(name), cases: cases.into_iter().map(fit).collect() }
    }

    fn count(&self, fault: &str) -> usize {
        self.cases.iter().filter(|case| case.fault == Some(fault)).count()
    }
}

/// XML cannot hold these two characters or most controls, even as references.
fn xml(line: &str) -> String {
    inert::line(line).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
