//! `command` and `oracle`: a program decides.

use pi_eval_core::{Grade, GraderError};

use super::{Check, Reply, threshold};
use crate::program::{CommandRunner, Oracle, Program};
use crate::response::Examples;
use crate::spec::{Spec, SpecError};

const COMMAND_SECONDS: f64 = 30.0;

#[derive(Debug)]
pub(super) struct Command {
    program: Program,
    expected: Option<String>,
    threshold: f64,
}

impl Command {
    pub fn new(spec: &Spec) -> Result<Self, SpecError> {
        let expected = spec.expected().map(str::to_owned);
        Ok(Self {
            program: Program::new(spec, COMMAND_SECONDS)?,
            expected,
            threshold: threshold(spec, 1.0)?,
        })
    }
}

pub(super) fn runner_of<'r>(reply: &Reply<'r>) -> Result<&'r dyn CommandRunner, GraderError> {
    let unable = "this grader runs a program; pass it through `suite::in_sandbox`";
    reply.runner.ok_or_else(|| GraderError::new(unable))
}

impl Check for Command {
    fn grade(&self, reply: &Reply<'_>) -> Result<Grade, GraderError> {
        let grade = runner_of(reply)?.grade(&self.program, reply.text, self.expected.as_deref())?;
        Ok(Grade { passed: grade.passed && grade.score >= self.threshold, ..grade })
    }

    fn runs_programs(&self) -> bool {
        true
    }
}

impl<T: Oracle> Check for T {
    fn grade(&self, reply: &Reply<'_>) -> Result<Grade, GraderError> {
        Oracle::grade(self, reply.text)
    }

    fn examples(&self) -> Examples {
        Oracle::examples(self)
    }

    fn runs_programs(&self) -> bool {
        true
    }

    fn as_oracle(&self) -> Option<&dyn Oracle> {
        Some(self)
    }
}
