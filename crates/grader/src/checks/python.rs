//! `tests`: the reply's Python code passes the task's tests.

use pi_eval_core::{Grade, GraderError};

use super::programs::runner_of;
use super::{Check, Reply};
use crate::code::code_in;
use crate::program::{Allowance, PythonTrial};
use crate::response::{Example, Examples};
use crate::spec::{Spec, SpecError};

const SECONDS: f64 = 10.0;
const INDENT: &str = "    ";

#[derive(Debug)]
pub(super) struct Tests {
    tests: String,
    starter: String,
    entry_point: Option<String>,
    allowance: Allowance,
}

impl Tests {
    pub fn new(spec: &Spec) -> Result<Self, SpecError> {
        let tests = spec.list("tests").join("\n");
        if tests.trim().is_empty() {
            return Err(spec.missing("tests"));
        }
        Ok(Self {
            tests,
            starter: spec.text("starter").unwrap_or_default().trim_end().to_owned(),
            entry_point: spec.text("entry_point").map(|name| name.trim().to_owned()),
            allowance: Allowance::new(spec, SECONDS)?,
        })
    }

    /// Whether the code is the body of the function that `starter` leaves open.
    fn is_a_body(&self, code: &str) -> bool {
        let defines = |name: &str, line: &str| {
            let rest = line
                .trim_start_matches("async ")
                .trim_start_matches("def ")
                .trim_start_matches("class ");
            let after = rest.strip_prefix(name).map(str::trim_start);
            after.is_some_and(|after| {
                after.starts_with('=') || (rest != line && after.starts_with(['(', ':', '[']))
            })
        };
        let name = self.entry_point.as_deref().filter(|_| !self.starter.is_empty());
        name.is_some_and(|name| !code.lines().any(|line| defines(name, line)))
    }

    /// What may be meant, likeliest first: each a list of pieces that are run in turn.
    fn readings(&self, code: &str) -> Vec<Vec<String>> {
        let starter = &self.starter;
        let margin = code
            .lines()
            .find(|line| !line.trim().is_empty())
            .map_or("", |first| &first[..first.len() - first.trim_start().len()]);
        let flush = String::from_iter(
            code.split_inclusive('\n').map(|line| line.strip_prefix(margin).unwrap_or(line)),
        );
        if !self.is_a_body(&flush) {
            let closing = if starter.ends_with(':') { "\n    pass" } else { "" };
            let before = format!("{starter}{closing}");
            return vec![vec![before.clone(), code.to_owned()], vec![before, flush]];
        }
        let indented =
            String::from_iter(flush.split_inclusive('\n').map(|line| format!("{INDENT}{line}")));
        // A reply that was trimmed has lost the indent of its first line only.
        let restored = format!("{INDENT}{}", code.trim_start());
        let as_written = Some(code.to_owned()).filter(|_| !margin.is_empty());
        as_written
            .into_iter()
            .chain([indented, restored])
            .map(|body| vec![format!("{starter}\n{body}")])
            .collect()
    }
}

impl Check for Tests {
    fn grade(&self, reply: &Reply<'_>) -> Result<Grade, GraderError> {
        let code = code_in(reply.text);
        if code.trim().is_empty() {
            return Ok(Grade::unanswered("the reply has no code"));
        }
        runner_of(reply)?.test(&PythonTrial {
            readings: self.readings(&code),
            tests: &self.tests,
            allowance: self.allowance,
        })
    }

    fn examples(&self) -> Examples {
        let decoys = ["pass", "raise SystemExit(0)"].map(Example::saying);
        Examples { decoys: decoys.into(), ..Examples::default() }
    }

    fn runs_programs(&self) -> bool {
        true
    }
}
