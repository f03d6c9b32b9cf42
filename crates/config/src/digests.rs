//! Digests of files' contents.

use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use pi_eval_core::file::cache_folder;
use walkdir::{DirEntry, WalkDir};

/// Reading a larger file takes long enough for its digest to be kept.
const LARGE: u64 = 32 << 20;
/// Folders that tools rewrite by themselves, which would make every run look like a new one.
const IGNORED: [&str; 3] = [".git", crate::DEFAULT_STORE, "__pycache__"];

/// The digest of these bytes.
pub fn of_bytes(bytes: &[u8]) -> String {
    short(blake3::hash(bytes))
}

/// The digest of a file of any size, such as a model's weights. A large one is read only once for
/// each time that it is written.
pub fn of_large_file(path: &Path) -> io::Result<String> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    let kept =
        cache_folder("digests").filter(|_| metadata.len() > LARGE).zip(version(path, &metadata));
    let kept = kept.map(|(cache, version)| cache.join(version));
    if let Some(digest) = kept.as_ref().and_then(|kept| fs::read_to_string(kept).ok()) {
        return Ok(digest);
    }
    let digest = short(blake3::Hasher::new().update_reader(file)?.finalize());
    // A cache that cannot be written only makes the next run slower.
    let write = |kept: PathBuf| {
        pi_eval_core::file::replace_file(&kept, |file| {
            io::Write::write_all(file, digest.as_bytes())
        })
    };
    let _ = kept.map(write);
    Ok(digest)
}

/// A digest of a file's contents, or of the names and contents of all files below a folder.
pub fn of_path(root: &Path) -> io::Result<String> {
    of_path_without(root, &[])
}

/// The same, less what is at these paths below it.
pub fn of_path_without(root: &Path, left_out: &[PathBuf]) -> io::Result<String> {
    let is_left_out = |path: &Path| left_out.iter().any(|it| path == root.join(it));
    let mut all = blake3::Hasher::new();
    let walk = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
    let is_ignored = |it: &DirEntry| IGNORED.iter().any(|name| it.file_name() == *name);
    for entry in
        walk.filter_entry(|it| it.depth() == 0 || !is_ignored(it) && !is_left_out(it.path()))
    {
        let entry = entry?;
        if entry.file_type().is_file() {
            let name = entry.path().strip_prefix(root).unwrap_or(entry.path());
            all.update(
                blake3::hash(name.to_string_lossy().replace('\\', "/").as_bytes()).as_bytes(),
            );
            let mut contents = blake3::Hasher::new();
            contents.update_reader(File::open(entry.path())?)?;
            all.update(contents.finalize().as_bytes());
        }
    }
    Ok(short(all.finalize()))
}

fn short(hash: blake3::Hash) -> String {
    hash.to_hex()[..16].to_owned()
}

/// Changes whenever the file is written. A copy can keep the time of modification, but not `ctime`.
fn version(path: &Path, metadata: &Metadata) -> Option<String> {
    #[cfg(unix)]
    let changed = {
        use std::os::unix::fs::MetadataExt;
        (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
    };
    #[cfg(not(unix))]
    let changed = metadata.created().ok();
    let version = (path.canonicalize().ok()?, metadata.len(), metadata.modified().ok()?, changed);
    Some(of_bytes(format!("{version:?}").as_bytes()))
}
