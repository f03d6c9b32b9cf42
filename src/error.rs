//! Why a command gave no result.

use std::fmt::Display;

use pi_eval_core::secrets::{Scope, redact};
use pi_eval_report::{Failure, Status};
use pi_eval_runner as runner;
use pi_eval_suite::LoadError;

/// Why a command gave no result.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// From reading a file, checking a config, calling a model or using the store.
    #[error(transparent)]
    Runner(#[from] runner::Error),
    /// Tasks fail their own proofs, so their grades would mean nothing.
    #[error("the suite has faulty tasks, so no model was called\n{0}")]
    FaultyTasks(LoadError),
    /// The statistics that were asked for cannot be computed.
    #[error(transparent)]
    Stats(#[from] pi_eval_stats::Error),
}

impl Error {
    /// A usage error with its remedy.
    pub fn usage(message: impl Display, remedy: impl Display) -> Self {
        runner::Error::usage(message, remedy).into()
    }

    /// The exit status for this error.
    pub fn status(&self) -> Status {
        match self {
            Self::Runner(runner::Error::Refused(_)) | Self::FaultyTasks(_) => Status::Refused,
            Self::Runner(runner::Error::Stopped(_) | runner::Error::Store { .. }) => {
                Status::Incomplete
            }
            Self::Runner(_) | Self::Stats(_) => Status::BadInput,
        }
    }
}

impl From<LoadError> for Error {
    fn from(error: LoadError) -> Self {
        Self::Runner(error.into())
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = error.status();
        let word = if status == Status::Refused { "refused" } else { "error" };
        let mut failure =
            Self { status, error: format!("{word}: {error}"), problems: vec![], refusals: vec![] };
        match error {
            Error::Runner(runner::Error::Input(input)) => {
                failure.error = input.to_string();
                failure.problems = input.problems;
            }
            Error::FaultyTasks(faults) => failure.problems = faults.problems,
            Error::Runner(runner::Error::Refused(refusal)) => failure.refusals = refusal.failed,
            _ => {}
        }
        let said = failure.problems.iter_mut().flat_map(|it| [&mut it.message, &mut it.remedy]);
        for text in said.chain([&mut failure.error]) {
            *text = redact(text, Scope::Document).into_owned();
        }
        failure
    }
}
