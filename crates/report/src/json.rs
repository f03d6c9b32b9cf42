//! The JSON format.

use std::borrow::Cow;
use std::io::{self, Write};

use pi_eval_core::text::inert;
use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

use crate::inert::LOG_COMMANDS;

/// Raised when a field is removed or changes its meaning. New fields do not raise it.
pub(crate) const SCHEMA_VERSION: u32 = 1;

#[derive(Serialize)]
struct Envelope<'a, T> {
    schema_version: u32,
    #[serde(flatten)]
    report: &'a T,
}

pub(crate) fn write(report: &impl Serialize, out: &mut impl Write) -> io::Result<()> {
    write_value(&Envelope { schema_version: SCHEMA_VERSION, report }, out)?;
    out.write_all(b"\n")
}

/// Writes JSON that is also safe in a terminal, a CI log and a `<script>` element.
pub(crate) fn write_value(value: &impl Serialize, out: &mut impl Write) -> io::Result<()> {
    Ok(value.serialize(&mut Serializer::with_formatter(out, Inert))?)
}

/// Escapes more than JSON requires. A parser reads the same strings.
struct Inert;

impl Formatter for Inert {
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        let mut written = 0;
        if text.bytes().any(|byte| matches!(byte, b'<' | b'#' | 0x7f..)) {
            for (at, letter) in text.char_indices().filter(|&(at, c)| is_active(c, &text[at..])) {
                write!(out, "{}\\u{:04x}", &text[written..at], u32::from(letter))?;
                written = at + letter.len_utf8();
            }
        }
        out.write_all(&text.as_bytes()[written..])
    }
}

/// `rest` starts with `letter`.
fn is_active(letter: char, rest: &str) -> bool {
    match letter {
        '<' => true,
        '#' => LOG_COMMANDS.iter().any(|command| rest.starts_with(command)),
        ' '..='~' => false,
        _ => matches!(inert(&rest[..letter.len_utf8()]), Cow::Owned(_)),
    }
}
