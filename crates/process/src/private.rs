//! A temporary folder that only this user can enter.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use crate::watchdog::Watched;

/// Removed when dropped, or if pi-eval is killed. Links in it are removed, never followed.
#[derive(Debug)]
pub struct PrivateFolder {
    path: PathBuf,
    _watched: Watched,
}

impl PrivateFolder {
    /// Makes one, with these folders in it.
    pub fn with(folders: &[&str]) -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let around = if cfg!(unix) { env::temp_dir().canonicalize()? } else { env::temp_dir() };
        let path = builder.prefix("pi-eval-").tempdir_in(around)?.keep();
        let private = Self { _watched: Watched::folder(&path), path };
        folders.iter().try_for_each(|name| fs::create_dir(private.path.join(name)))?;
        Ok(private)
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for PrivateFolder {
    fn drop(&mut self) {
        remove(&self.path);
    }
}

/// Removes a folder, if it can.
pub(crate) fn remove(folder: &Path) {
    if fs::remove_dir_all(folder).is_err() {
        #[cfg(unix)]
        unlock(folder);
        let _ = fs::remove_dir_all(folder);
    }
}

/// Some tools, such as Go's, leave folders that their owner may not change.
#[cfg(unix)]
fn unlock(root: &Path) {
    let mut folders = vec![root.to_owned()];
    while let Some(folder) = folders.pop() {
        let _ = fs::set_permissions(&folder, std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        let below = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        folders.extend(below.map(|entry| entry.path()));
    }
}
