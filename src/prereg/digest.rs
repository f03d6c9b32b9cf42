//! Digests that survive git's conversion of line endings.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use serde::Serialize;

/// Git takes a file for text, and may convert it, unless a NUL is among this many first bytes.
const SNIFFED_BYTES: usize = 8000;

/// Digests by the name of what they cover.
pub(super) type Digests = BTreeMap<String, String>;

/// Stands for a record's own digest while that is computed.
pub(super) const UNSIGNED: &str = "unsigned";

/// The BLAKE3 hash of a file, with CRLF read as LF if it is text.
pub(super) fn of_file(path: &Path) -> io::Result<String> {
    let mut reader = BufReader::with_capacity(SNIFFED_BYTES, File::open(path)?);
    let mut hasher = blake3::Hasher::new();
    if reader.fill_buf()?.contains(&0) {
        hasher.update_reader(&mut reader)?;
    }
    let mut line = Vec::new();
    while reader.read_until(b'\n', &mut line)? > 0 {
        match line.strip_suffix(b"\r\n") {
            Some(text) => hasher.update(text).update(b"\n"),
            None => hasher.update(&line),
        };
        line.clear();
    }
    Ok(hasher.finalize().to_string())
}

pub(super) fn of_text(text: &str) -> String {
    blake3::hash(unix_lines(text).as_bytes()).to_string()
}

pub(super) fn unix_lines(text: &str) -> String {
    text.replace("\r\n", "\n")
}

/// Puts a record's digest in the place of its first [`UNSIGNED`]. This shows up an edit by hand; it is
/// no defence against someone who recomputes it.
pub(super) fn sign(text: &str) -> String {
    text.replacen(UNSIGNED, &of_text(text), 1)
}

pub(super) fn is_signed(text: &str, digest: &str) -> bool {
    of_text(&text.replacen(digest, UNSIGNED, 1)) == digest
}

/// Enough of a digest or a commit's id for a reader.
pub(super) fn short(digest: &str) -> &str {
    digest.get(..12).unwrap_or(digest)
}

/// JSON of a value whose maps have text for keys, which cannot fail.
pub(super) fn json(value: &impl Serialize) -> serde_json::Value {
    serde_json::to_value(value).unwrap_or_default()
}

/// What differs between two sets of digests, in words.
pub(super) fn changes(then: &Digests, now: &Digests) -> Vec<String> {
    let altered = then.iter().filter_map(|(name, digest)| match now.get(name) {
        None => Some(format!("{name} is gone")),
        Some(present) => (present != digest).then(|| format!("{name} has changed")),
    });
    let added = now.keys().filter(|name| !then.contains_key(*name));
    altered.chain(added.map(|name| format!("{name} is new"))).collect()
}
