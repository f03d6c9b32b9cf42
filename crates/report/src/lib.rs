//! The results of pi-eval as data, and the formats that they are written in.

#![warn(missing_docs)]

mod json;
mod model;
mod status;
mod text;

use std::io::{self, Write};

pub use model::*;
pub use status::Status;
pub use text::page::Page;
pub use text::words;

/// A way to write a result.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Format {
    /// For a terminal.
    #[default]
    Text,
    /// One object with a `schema_version`.
    Json,
}

/// The result of a command.
pub trait Report: serde::Serialize {
    /// The result for a terminal. Text from users and models is made inert.
    fn text(&self) -> String;

    /// What the result means for the exit code.
    fn status(&self) -> Status {
        Status::Done
    }

    /// Writes the result in a format.
    fn write(&self, format: Format, out: &mut impl Write) -> io::Result<()>
    where
        Self: Sized,
    {
        match format {
            Format::Text => out.write_all(self.text().as_bytes()),
            Format::Json => json::write(self, out),
        }
    }
}
