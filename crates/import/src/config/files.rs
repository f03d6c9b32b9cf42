//! The files that a config refers to.

use std::path::{Path, PathBuf};

use pi_eval_core::file::{decode, read_up_to};
use pi_eval_core::{Diagnostic, Image};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::javascript::dumped;
use super::order::{self, InOrder};
use crate::json;
use crate::limits::{MAX_FILE_BYTES, MAX_YAML_NODES};
use crate::problem::{Place, problem};
use crate::stream::Stream;

pub(super) const SCHEME: &str = "file://";

/// Files that promptfoo runs or converts, where it reads any other as text.
const NOT_TEXT: [&str; 30] = [
    "js", "cjs", "mjs", "ts", "cts", "mts", "py", "rb", "sh", "pdf", "xlsx", "xls", "png", "jpg",
    "jpeg", "gif", "webp", "bmp", "tiff", "svg", "avif", "heic", "mp3", "wav", "m4a", "ogg",
    "flac", "mp4", "webm", "mov",
];

/// Paths are relative to the config's folder.
#[derive(Clone)]
pub(super) struct Files(PathBuf);

impl Files {
    pub fn beside(file: &Path) -> Self {
        Self(file.parent().unwrap_or(Path::new("")).to_owned())
    }

    /// The files that a reference or a pattern names; at least one.
    pub fn matching(&self, reference: &str) -> Result<Vec<PathBuf>, Diagnostic> {
        let written = reference.strip_prefix(SCHEME).unwrap_or(reference);
        let path = self.0.join(written);
        if path.is_file() {
            return Ok(vec![path]);
        }
        let pattern = Path::new(&glob::Pattern::escape(&self.0.to_string_lossy())).join(written);
        let found = glob::glob(&pattern.to_string_lossy()).into_iter().flatten().flatten();
        let found = Vec::from_iter(found.filter(|path| path.is_file()));
        if found.is_empty() {
            let remedy = "correct the path, which is relative to the config";
            return Err(problem(format!("there is no file {}", path.display()), remedy));
        }
        Ok(found)
    }

    /// The reference that names one of the files that were matched.
    pub fn reference_to(&self, path: &Path) -> String {
        format!("{SCHEME}{}", path.strip_prefix(&self.0).unwrap_or(path).display())
    }

    /// What a variable or an assertion's value holds, once a reference in it is followed.
    pub fn value(&self, reference: &str) -> Result<Value, Diagnostic> {
        if !is_readable(reference) {
            return Err(unreadable(reference));
        }
        let path = self.0.join(reference.strip_prefix(SCHEME).unwrap_or(reference));
        let read = match &*extension(&path) {
            "json" | "yaml" | "yml" => document_in_order(&path).map(|it| order::plain(&it)),
            _ => text(&path).map(|text| text.trim().into()),
        };
        read.map_err(|fault| fault.inside(&path))
    }

    /// What a variable holds that refers to a file: its text, YAML as JSON, or a picture's data URL.
    pub fn variable(&self, reference: &str) -> Result<String, Diagnostic> {
        let path = self.0.join(reference.strip_prefix(SCHEME).unwrap_or(reference));
        let read = match &*extension(&path) {
            "png" | "jpg" | "jpeg" | "gif" | "webp" => read_up_to(&path, Image::MAX_BYTES as u64)
                .and_then(Image::new)
                .map(|it| it.data_url()),
            _ if !is_readable(reference) => return Err(unreadable(reference)),
            "yaml" | "yml" => document_in_order(&path).map(|it| dumped(&order::for_template(&it))),
            _ => text(&path).map(|text| text.trim().to_owned()),
        };
        read.map_err(|fault| fault.inside(&path))
    }
}

fn unreadable(reference: &str) -> Diagnostic {
    problem(format!("{reference} is code, or is not text"), "inline it")
}

/// Whether a reference is to data in a local file. `tests.py:make` names a function.
pub(super) fn is_readable(reference: &str) -> bool {
    let local = reference.strip_prefix(SCHEME).unwrap_or(reference);
    let names_code =
        local.split([':', '#']).any(|part| NOT_TEXT.contains(&&*extension(part.as_ref())));
    !names_code
        && !local.contains("://")
        && !local.starts_with("package:")
        && !local.starts_with("exec:")
}

pub(super) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

pub(super) fn text(path: &Path) -> Result<String, Diagnostic> {
    Ok(decode(&read_up_to(path, MAX_FILE_BYTES)?)?.replace("\r\n", "\n"))
}

pub(super) fn document(path: &Path) -> Result<Value, Diagnostic> {
    let mut document = document_in_order(path)?;
    order::keep_in_variables(&mut document);
    Ok(document)
}

pub(super) fn document_in_order(path: &Path) -> Result<Value, Diagnostic> {
    let text = text(path)?;
    match &*extension(path) {
        "jsonl" => {
            Stream::new(text.as_bytes()).records(|InOrder(record)| Ok(record)).map(Value::Array)
        }
        "json" => json::parse(&text).map(|InOrder(document)| document),
        _ => yaml(&text).map(|InOrder(document)| document),
    }
}

pub(super) fn yaml<T: DeserializeOwned>(text: &str) -> Result<T, Diagnostic> {
    let options = serde_saphyr::options! {
        strict_booleans: true,
        with_snippet: false,
        budget: serde_saphyr::budget! {
            max_nodes: MAX_YAML_NODES,
            max_events: 2 * MAX_YAML_NODES,
            max_aliases: MAX_YAML_NODES,
            max_merge_keys: MAX_YAML_NODES,
            max_total_scalar_bytes: 1 << 30,
            enforce_alias_anchor_ratio: false,
        },
    };
    serde_saphyr::from_str_with_options(text, options).map_err(|error| {
        let fault = problem(format!("invalid YAML: {error}"), "correct it, as promptfoo needs too");
        error.location().into_iter().fold(fault, |fault, place| fault.at(place.line() as usize))
    })
}

/// What a `$ref` into the config points to, or else the value itself.
pub(super) fn dereferenced<'a>(value: &'a Value, config: &'a Value) -> &'a Value {
    let pointer = value["$ref"].as_str().and_then(|target| target.strip_prefix('#'));
    pointer.and_then(|pointer| config.pointer(pointer)).unwrap_or(value)
}
