//! What the runner, and the crates that build on it, ask of the operating system.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use atomic_write_file::AtomicWriteFile;
use tokio::runtime::{Builder, Runtime};

use crate::Error;

/// A runtime for calls. One thread serves thousands of streams, and costs least.
///
/// Open [`Line`](crate::Line)s outside it, because an agent back end needs a runtime of its own to open.
pub fn runtime() -> Result<Runtime, Error> {
    let runtime = Builder::new_current_thread().enable_all().build();
    runtime.map_err(|error| Error::stopped(error, "raise the limit on open files"))
}

/// Writes a file whole or not at all, and makes its folder if need be.
pub fn replace_file(path: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mut file = AtomicWriteFile::open(path)?;
    fill(file.as_file_mut())?;
    file.commit()
}
