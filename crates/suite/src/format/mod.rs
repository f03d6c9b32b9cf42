//! File formats. Each reader turns bytes into [`Node`]s and knows nothing of tasks.

mod delimited;
pub(crate) mod json;
mod packed;
#[cfg(feature = "parquet")]
mod parquet;
pub(crate) mod table;
mod toml;
mod xlsx;
mod yaml;

use std::cell::Cell;
use std::collections::HashMap;
use std::panic;
use std::path::Path;
use std::sync::Once;

use pi_eval_core::Diagnostic;
use pi_eval_core::file::{decode, unix_lines};

pub(crate) use self::packed::plain_name;
use self::table::Headings;
use crate::node::Node;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Json,
    JsonLines,
    Yaml,
    Toml,
    Delimited,
    Xlsx,
    Parquet,
}

/// How a file holds its values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Layout {
    /// Maps and lists of any shape.
    #[default]
    Documents,
    /// One map for each row, with lists and numbers typed into cells as text.
    Cells { semicolons: bool },
    /// One map for each row, with typed values.
    #[cfg(feature = "parquet")]
    Columns,
}

/// The names of the classes that a column numbers from 0, under its slug.
pub(crate) type Classes = HashMap<String, Vec<String>>;

/// What was read from a file, or from one sheet of it.
#[derive(Default)]
pub(crate) struct Contents<'a> {
    /// The sheet's name, in a workbook with several.
    pub(crate) sheet: Option<String>,
    pub(crate) layout: Layout,
    pub(crate) nodes: Vec<Node<'a>>,
    pub(crate) classes: Classes,
    pub(crate) faults: Vec<Diagnostic>,
}

impl Contents<'_> {
    /// The name of the file, with the sheet's.
    pub(crate) fn label(&self, file: &str) -> String {
        self.sheet.as_ref().map_or_else(|| file.to_owned(), |sheet| format!("{file}[{sheet}]"))
    }
}

impl Format {
    /// The format of a file found in a folder.
    pub(crate) fn by_extension(path: &Path) -> Option<Format> {
        match plain_name(path).extension()?.to_ascii_lowercase().to_str()? {
            "json" => Some(Format::Json),
            "jsonl" | "ndjson" => Some(Format::JsonLines),
            "yaml" | "yml" => Some(Format::Yaml),
            "toml" => Some(Format::Toml),
            "csv" | "tsv" => Some(Format::Delimited),
            "xlsx" | "xlsm" => Some(Format::Xlsx),
            "parquet" => Some(Format::Parquet),
            _ => None,
        }
    }

    /// The format of a file that the user named. A pipe has no extension, and Excel's tab-separated export is `.txt`.
    fn of_named(path: &Path) -> Result<Format, Diagnostic> {
        match plain_name(path).extension() {
            None => Ok(Format::Json),
            Some(extension) if extension.eq_ignore_ascii_case("txt") => Ok(Format::Delimited),
            Some(extension) => Format::by_extension(path).ok_or_else(|| {
                let message = format!("`.{}` is not a known format", extension.display());
                Diagnostic::new(
                    "format",
                    message,
                    "unpack it, or save it as .json, .jsonl, .yaml, .toml, .csv, .tsv, .xlsx or .parquet",
                )
            }),
        }
    }

    pub(crate) fn can_include(self) -> bool {
        matches!(self, Format::Json | Format::Yaml | Format::Toml)
    }

    /// Parses the `bytes` of the file at `path`, and lends the result, which borrows from the decoded text, to `consume`.
    pub(crate) fn read(
        path: &Path,
        bytes: &[u8],
        headings: &Headings,
        mut consume: impl FnMut(Contents),
    ) -> Result<(), Diagnostic> {
        let format = Format::of_named(path)?;
        let bytes = &*packed::contents(path, bytes)?;
        let edited_text = || decode(bytes).map(unix_lines);
        match format {
            Format::Json => consume(json::documents(&decode(bytes)?)?),
            // Some data sets keep JSON Lines in `.txt` files.
            Format::Delimited if bytes.starts_with(b"{\"") => {
                consume(json::lines(&edited_text()?)?)
            }
            Format::JsonLines => consume(json::lines(&edited_text()?)?),
            Format::Yaml => consume(yaml::documents(&edited_text()?)?),
            Format::Toml => consume(toml::document(&edited_text()?)?),
            Format::Delimited => consume(delimited::table(&edited_text()?, headings)?),
            Format::Xlsx => catching_panics("xlsx", || xlsx::sheets(bytes, headings))?
                .into_iter()
                .for_each(consume),
            #[cfg(feature = "parquet")]
            Format::Parquet => consume(catching_panics("Parquet", || parquet::table(bytes))?),
            #[cfg(not(feature = "parquet"))]
            Format::Parquet => {
                return Err(Diagnostic::new(
                    "format",
                    "this build cannot read Parquet",
                    "build with the `parquet` feature",
                ));
            }
        }
        Ok(())
    }
}

/// The rows or the documents of a file in any of a suite's formats, as they are.
pub fn records(path: &Path) -> Result<Vec<serde_json::Value>, Diagnostic> {
    let (bytes, mut records) = (pi_eval_core::file::read_bytes(path)?, Vec::new());
    let headings = Headings { is_known: &|_| true, remedy: "give each column a heading" };
    let mut faults = Vec::new();
    Format::read(path, &bytes, &headings, |mut contents| {
        records.extend(contents.nodes.iter().flat_map(Node::items).map(Node::json));
        faults.append(&mut contents.faults);
    })?;
    faults
        .into_iter()
        .find(|it| it.severity == pi_eval_core::Severity::Error)
        .map_or(Ok(records), Err)
}

fn damaged(format: &str, cause: impl std::fmt::Display) -> Diagnostic {
    let remedy = format!(
        "check that the file is whole, has no password and is really {format}, or export it as CSV"
    );
    Diagnostic::new("syntax", format!("cannot read it as {format}: {cause}"), remedy)
}

/// The libraries for binary formats panic on some damaged files. Those panics, and no others, go unprinted.
fn catching_panics<T>(
    format: &str,
    read: impl FnOnce() -> Result<T, Diagnostic>,
) -> Result<T, Diagnostic> {
    thread_local!(static IS_READING: Cell<bool> = const { Cell::new(false) });
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let print = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !IS_READING.get() {
                print(info);
            }
        }));
    });
    IS_READING.set(true);
    let outcome = panic::catch_unwind(panic::AssertUnwindSafe(read));
    IS_READING.set(false);
    outcome.unwrap_or_else(|_| {
        Err(damaged(format, "it is damaged, or uses a feature that is not supported"))
    })
}
