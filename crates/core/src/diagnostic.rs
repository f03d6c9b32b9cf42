//! What is wrong, where, and what to do about it.

use std::fmt::{self, Display};

use serde::Serialize;

use crate::text::inert;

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
pub struct Diagnostic {
    /// The id of the task concerned, if there is one.
    pub task: Option<Box<str>>,
    /// The stable name of the check, such as `gold` or `syntax`.
    #[serde(rename = "check")]
    pub code: &'static str,
    /// How much it matters.
    pub severity: Severity,
    /// What is wrong.
    pub message: String,
    /// What to do. Empty where the message says so.
    pub remedy: String,
    /// The file, as the user named it.
    pub file: Option<Box<str>>,
    /// The line, or the row of a sheet or a Parquet file, counted from 1.
    pub line: Option<usize>,
}

impl Diagnostic {
    /// An error that has no place yet.
    pub fn new(code: &'static str, message: impl Display, remedy: impl Display) -> Self {
        let (message, remedy) = (message.to_string(), remedy.to_string());
        Self {
            task: None,
            code,
            severity: Severity::Error,
            message,
            remedy,
            file: None,
            line: None,
        }
    }

    /// The error for input that has more than `limit` `of` something.
    pub fn too_large(limit: impl Display, of: &str) -> Self {
        let remedy = "split it, or leave out what is not needed";
        Self::new("limit", format!("this has more than {limit} {of}"), remedy)
    }

    /// Places it at a line, unless it has a more exact one already.
    #[must_use]
    pub fn at(self, line: usize) -> Self {
        Self { line: self.line.or(Some(line)), ..self }
    }

    /// Places it in a file.
    #[must_use]
    pub fn in_file(self, file: impl Display) -> Self {
        Self { file: Some(file.to_string().into()), ..self }
    }

    /// Names the task concerned.
    #[must_use]
    pub fn for_task(self, id: Option<&str>) -> Self {
        Self { task: id.map(Box::from), ..self }
    }

    /// Says how much it matters.
    #[must_use]
    pub fn severity(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }

    /// Makes it a warning.
    #[must_use]
    pub fn warning(self) -> Self {
        self.severity(Severity::Warning)
    }

    /// Whether it keeps a task or a file from being used.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

impl Display for Diagnostic {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Some(file) = &self.file else {
            // Servers' messages end up here, so only line breaks may reach the terminal.
            let lines = |text: &str| Vec::from_iter(text.lines().map(inert)).join("\n");
            out.write_str(&lines(&self.message))?;
            return match self.remedy.as_str() {
                "" => Ok(()),
                remedy => write!(out, "\n  remedy: {}", lines(remedy)),
            };
        };
        write!(out, "{}", inert(file))?;
        if let Some(line) = self.line {
            write!(out, ":{line}")?;
        }
        write!(out, ": {}[{}]: ", self.severity.as_str(), self.code)?;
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
    pub problems: Vec<Diagnostic>,
}

impl Display for LoadError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mut lines: Vec<String> =
            self.problems.iter().take(PRINTED_PROBLEMS).map(Diagnostic::to_string).collect();
        if self.problems.len() > PRINTED_PROBLEMS {
            lines.push(format!("and {} more problems", self.problems.len() - PRINTED_PROBLEMS));
        }
        out.write_str(&lines.join("\n"))
    }
}

impl std::error::Error for LoadError {}

impl From<Diagnostic> for LoadError {
    fn from(problem: Diagnostic) -> Self {
        Self { problems: vec![problem] }
    }
}
