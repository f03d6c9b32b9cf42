//! What loading and validation report.

use std::fmt;

use serde::Serialize;

use crate::display::inert;

/// The most problems that a [`LoadError`] prints. It holds them all.
const PRINTED_PROBLEMS: usize = 50;

/// How much a problem matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// The task or the file is wrong, and must not be run.
    Error,
    /// Nothing shows that the task's grader tells right from wrong.
    Unproven,
    /// A weakness that may be intended.
    Warning,
}

impl Severity {
    /// The name used in output.
    pub fn as_str(self) -> &'static str {
        match self {
            Severity::Error => "error",
            Severity::Unproven => "unproven",
            Severity::Warning => "warning",
        }
    }
}

/// One finding, with its place and what to do about it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Problem {
    /// The id of the task concerned, if there is one.
    pub task: Option<String>,
    /// The stable name of the check, such as `gold` or `syntax`.
    pub check: &'static str,
    /// How much it matters.
    pub severity: Severity,
    /// What is wrong.
    pub message: String,
    /// What to do.
    pub remedy: String,
    /// The file, as the user named it.
    pub file: String,
    /// The line, or the row of a sheet or a Parquet file, counted from 1.
    pub line: Option<usize>,
}

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}", inert(&self.file))?;
        if let Some(line) = self.line {
            write!(out, ":{line}")?;
        }
        write!(out, ": {}[{}]: ", self.severity.as_str(), self.check)?;
        if let Some(task) = &self.task {
            write!(out, "task `{}`: ", inert(task))?;
        }
        write!(out, "{}\n  help: {}", inert(&self.message), inert(&self.remedy))
    }
}

/// Input that is malformed or cannot be read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoadError {
    /// Every problem found, in file order.
    pub problems: Vec<Problem>,
}

impl fmt::Display for LoadError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mut lines: Vec<String> =
            self.problems.iter().take(PRINTED_PROBLEMS).map(Problem::to_string).collect();
        if self.problems.len() > PRINTED_PROBLEMS {
            lines.push(format!("and {} more problems", self.problems.len() - PRINTED_PROBLEMS));
        }
        out.write_str(&lines.join("\n"))
    }
}

impl std::error::Error for LoadError {}

/// A problem whose file and task are not yet attached.
#[derive(Clone, Debug)]
pub(crate) struct Fault {
    check: &'static str,
    severity: Severity,
    message: String,
    remedy: String,
    line: Option<usize>,
}

impl Fault {
    pub(crate) fn new(
        check: &'static str,
        message: impl Into<String>,
        remedy: impl Into<String>,
    ) -> Fault {
        Fault {
            check,
            severity: Severity::Error,
            message: message.into(),
            remedy: remedy.into(),
            line: None,
        }
    }

    pub(crate) fn too_deep() -> Fault {
        let message = format!("this nests more than {} deep", crate::limits::MAX_DEPTH);
        Fault::new("limit", message, "flatten it")
    }

    pub(crate) fn too_large(limit: usize, of: &str) -> Fault {
        Fault::new(
            "limit",
            format!("this has more than {limit} {of}"),
            "split it, or leave out what is not needed",
        )
    }

    /// Places the fault, unless it has a more exact place already.
    pub(crate) fn at(self, line: usize) -> Fault {
        Fault { line: self.line.or(Some(line)), ..self }
    }

    pub(crate) fn severity(self, severity: Severity) -> Fault {
        Fault { severity, ..self }
    }

    pub(crate) fn message(&self) -> &str {
        &self.message
    }

    pub(crate) fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    pub(crate) fn warning(self) -> Fault {
        self.severity(Severity::Warning)
    }

    pub(crate) fn problem(self, file: &str, task: Option<&str>) -> Problem {
        let Fault { check, severity, message, remedy, line } = self;
        Problem {
            task: task.map(str::to_owned),
            check,
            severity,
            message,
            remedy,
            file: file.to_owned(),
            line,
        }
    }

    pub(crate) fn load_error(self, file: &str) -> LoadError {
        LoadError { problems: vec![self.problem(file, None)] }
    }
}
