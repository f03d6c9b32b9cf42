//! Files as bytes and text, and errors that name them.

use std::borrow::Cow;
use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use pi_eval_core::{Diagnostic, Error};

use crate::limits::MAX_FILE_BYTES;

/// What is wrong with a file, before its name is attached.
#[derive(Debug)]
pub(crate) struct Fault {
    pub message: String,
    remedy: String,
    line: Option<usize>,
}

impl Fault {
    pub fn new(message: impl Display, remedy: impl Display) -> Self {
        Self { message: message.to_string(), remedy: remedy.to_string(), line: None }
    }

    pub fn too_large(limit: impl Display, of: &str) -> Self {
        Self::new(format!("this has more than {limit} {of}"), "split it into smaller ones")
    }

    pub fn at(self, line: usize) -> Self {
        Self { line: Some(line), ..self }
    }

    /// Says which part of the file is meant.
    pub fn within(self, part: impl Display) -> Self {
        Self { message: format!("{part}: {}", self.message), line: None, ..self }
    }

    /// Says that this is about another file, which the one being read refers to.
    pub fn inside(self, path: &Path) -> Self {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        self.within(format!("{}{line}", path.display()))
    }

    pub fn of(self, path: &Path) -> Error {
        let Self { message, remedy, line } = self;
        Diagnostic { line, ..Diagnostic::new("import", message, remedy).in_file(path.display()) }
            .into()
    }
}

pub(crate) fn read(path: &Path) -> Result<Vec<u8>, Fault> {
    let unreadable = |error| {
        Fault::new(format!("cannot read it: {error}"), "check the path and its permissions")
    };
    let file = File::open(path).map_err(unreadable)?;
    let size = file.metadata().map_err(unreadable)?.len();
    let mut bytes = Vec::new();
    if size <= MAX_FILE_BYTES {
        bytes.reserve_exact(size as usize);
        // A pipe has no size to check beforehand.
        file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    }
    if size.max(bytes.len() as u64) > MAX_FILE_BYTES {
        return Err(Fault::too_large(MAX_FILE_BYTES, "bytes"));
    }
    Ok(bytes)
}

/// UTF-8, or UTF-16 with a byte-order mark.
pub(crate) fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Fault> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text),
        (_, encoding, true) => Err(Fault::new(
            format!("the text is not valid {}", encoding.name()),
            "save it as UTF-8",
        )),
    }
}
