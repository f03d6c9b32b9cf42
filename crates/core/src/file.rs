//! Files as bytes, bytes as text, and offsets as lines.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

use crate::{Diagnostic, LoadError};

/// The size of one file, and of what a compressed file unpacks to.
pub const MAX_FILE_BYTES: usize = 1 << 30;

/// Reads a text file: UTF-8, or UTF-16 with a byte-order mark.
pub fn read_text(path: &Path) -> Result<String, LoadError> {
    let text = read_bytes(path).and_then(|bytes| decode(&bytes).map(Cow::into_owned));
    text.map_err(|fault| fault.in_file(path.display()).into())
}

/// Reads a file of up to [`MAX_FILE_BYTES`].
pub fn read_bytes(path: &Path) -> Result<Vec<u8>, Diagnostic> {
    read_up_to(path, MAX_FILE_BYTES as u64)
}

/// Reads a file of up to `limit` bytes.
pub fn read_up_to(path: &Path, limit: u64) -> Result<Vec<u8>, Diagnostic> {
    let file = File::open(path).map_err(unreadable)?;
    let size = file.metadata().map_err(unreadable)?.len();
    let mut bytes = Vec::new();
    if size <= limit {
        bytes.reserve_exact(size as usize);
        // A pipe has no size to check beforehand.
        file.take(limit + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    }
    if size.max(bytes.len() as u64) > limit {
        Err(Diagnostic::too_large(limit, "bytes"))
    } else {
        Ok(bytes)
    }
}

/// The error for a file that the system would not read.
pub fn unreadable(error: io::Error) -> Diagnostic {
    Diagnostic::new(
        "read",
        format!("cannot read it: {error}"),
        "check the path and its permissions",
    )
}

/// UTF-8, or UTF-16 with a byte-order mark.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Diagnostic> {
    let (text, encoding, malformed) = encoding_rs::UTF_8.decode(bytes);
    if !malformed {
        return Ok(text);
    }
    let line = Lines::of(&text).at(text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0));
    let message = format!("the text is not valid {}", encoding.name());
    Err(Diagnostic::new("encoding", message, "save the file as UTF-8 (in Excel: \"CSV UTF-8\")")
        .at(line))
}

/// The text with every line ending in `\n`, so that a prompt does not depend on the editor that saved it.
pub fn unix_lines(text: Cow<'_, str>) -> Cow<'_, str> {
    if text.contains('\r') {
        Cow::Owned(text.replace("\r\n", "\n").replace('\r', "\n"))
    } else {
        text
    }
}

/// The offsets of a text's line breaks.
pub struct Lines(Vec<usize>);

impl Lines {
    /// Finds them.
    pub fn of(text: &str) -> Lines {
        Lines(memchr::memchr_iter(b'\n', text.as_bytes()).collect())
    }

    /// The line, counted from 1, that holds a byte.
    pub fn at(&self, offset: usize) -> usize {
        1 + self.0.partition_point(|&line_break| line_break < offset)
    }
}

/// A folder in the user's cache, for what can always be made again. It may not exist yet.
pub fn cache_folder(name: &str) -> Option<PathBuf> {
    let named = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|it| it.is_absolute());
    Some(named.or_else(|| Some(std::env::home_dir()?.join(".cache")))?.join("pi-eval").join(name))
}

/// Writes a file whole or not at all, and makes its folder if need be.
pub fn replace_file(path: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mut file = AtomicWriteFile::open(path)?;
    fill(file.as_file_mut())?;
    file.commit()
}

/// Makes a folder that git ignores, unless it has rules of its own.
pub fn hide_from_git(folder: &Path) -> io::Result<()> {
    let rules = folder.join(".gitignore");
    if rules.exists() {
        return Ok(());
    }
    fs::create_dir_all(folder)?;
    fs::write(rules, "*\n")
}
