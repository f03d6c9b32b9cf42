//! What is wrong with a file that is imported, and where.

use std::fmt::Display;
use std::path::Path;

use pi_eval_core::{Diagnostic, Error};

const CODE: &str = "import";

pub(crate) fn problem(message: impl Display, remedy: impl Display) -> Diagnostic {
    Diagnostic::new(CODE, message, remedy)
}

/// Places that only imports have.
pub(crate) trait Place {
    /// Says which part of the file is meant.
    fn within(self, part: impl Display) -> Diagnostic;

    /// Says that this is about another file, which the one being read refers to.
    fn inside(self, path: &Path) -> Diagnostic;

    /// The error of importing `path`.
    fn of(self, path: &Path) -> Error;
}

impl Place for Diagnostic {
    fn within(self, part: impl Display) -> Diagnostic {
        Self { message: format!("{part}: {}", self.message), line: None, ..self }
    }

    fn inside(self, path: &Path) -> Diagnostic {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        self.within(format!("{}{line}", path.display()))
    }

    fn of(self, path: &Path) -> Error {
        Self { code: CODE, ..self }.in_file(path.display()).into()
    }
}
