//! Fingerprints of the files that shape a back end's replies.

use std::io;
use std::path::{Path, PathBuf};

use serde_json::Value;
use walkdir::WalkDir;

use crate::Error;
use crate::config::Config;

/// Folders that tools rewrite by themselves, which would make every run look like a new one.
const IGNORED: [&str; 3] = [".git", ".pi-eval", "__pycache__"];

/// A digest of each of the config's `inputs`; `None` if it lists none.
pub(super) fn digest_inputs(config: &Config) -> Result<Option<Value>, Error> {
    config.settings.inputs.as_ref().map(|paths| digest_list(config, "inputs", paths)).transpose()
}

/// A digest of each of the `paths` that the config lists under `key`.
pub(super) fn digest_list(config: &Config, key: &str, paths: &[PathBuf]) -> Result<Value, Error> {
    let digests = paths.iter().map(|written| {
        let path = config.path(written);
        let digest = digest_path(&path).map_err(|error| {
            let message = format!("cannot read the input {}: {error}", path.display());
            config.invalid(key, message, "paths are relative to the config's file")
        })?;
        Ok((written.display().to_string(), Value::from(digest)))
    });
    Ok(Value::Object(digests.collect::<Result<_, Error>>()?))
}

/// A digest of a file's contents, or of the names and contents of all files below a folder.
pub(crate) fn digest_path(root: &Path) -> io::Result<String> {
    let mut all = blake3::Hasher::new();
    let walk = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
    for entry in
        walk.filter_entry(|e| e.depth() == 0 || !IGNORED.iter().any(|n| e.file_name() == *n))
    {
        let entry = entry?;
        if entry.file_type().is_file() {
            let name = entry.path().strip_prefix(root).unwrap_or(entry.path());
            all.update(
                blake3::hash(name.to_string_lossy().replace('\\', "/").as_bytes()).as_bytes(),
            );
            let mut contents = blake3::Hasher::new();
            contents.update_reader(std::fs::File::open(entry.path())?)?;
            all.update(contents.finalize().as_bytes());
        }
    }
    Ok(all.finalize().to_hex()[..16].to_owned())
}
