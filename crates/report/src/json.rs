//! The JSON format.

use std::io::{self, Write};

use serde::Serialize;

/// Raised when a field is removed or changes its meaning. New fields do not raise it.
const SCHEMA_VERSION: u32 = 1;

#[derive(Serialize)]
struct Envelope<'a, T> {
    schema_version: u32,
    #[serde(flatten)]
    report: &'a T,
}

pub(crate) fn write(report: &impl Serialize, out: &mut impl Write) -> io::Result<()> {
    serde_json::to_writer(&mut *out, &Envelope { schema_version: SCHEMA_VERSION, report })?;
    out.write_all(b"\n")
}
