//! Reads and replaces the files of a host.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use pi_eval_core::Diagnostic;
use pi_eval_core::file::replace_file;

/// A file's text, or None if there is no such file.
pub fn read(path: &Path) -> Result<Option<String>, Diagnostic> {
    match fs::read_to_string(path) {
        Err(error) if error.kind() == ErrorKind::NotFound && !path.is_symlink() => Ok(None),
        text => text.map(Some).map_err(failed(path)),
    }
}

/// Replaces a file in one step. It keeps its mode, and a link to it stays a link.
pub fn write(path: &Path, text: &str) -> Result<(), Diagnostic> {
    let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    replace_file(&target, |file| file.write_all(text.as_bytes())).map_err(failed(path))
}

/// Removes a file, and the folders up to `top` that this leaves empty.
pub fn remove(path: &Path, top: &Path) -> Result<(), Diagnostic> {
    fs::remove_file(path).map_err(failed(path))?;
    let folders = path.ancestors().skip(1).take_while(|folder| folder.starts_with(top));
    folders.map_while(|folder| fs::remove_dir(folder).ok()).for_each(drop);
    Ok(())
}

pub fn failed(path: &Path) -> impl Fn(io::Error) -> Diagnostic {
    move |error| {
        Diagnostic::new(
            "broken",
            format!("{}: {error}", path.display()),
            "check that file and its permissions",
        )
    }
}
