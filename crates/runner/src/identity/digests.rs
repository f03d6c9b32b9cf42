//! Digests of files' contents.

use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};

/// Reading a larger file takes long enough for its digest to be kept.
const LARGE: u64 = 32 << 20;

pub(super) fn of_bytes(bytes: &[u8]) -> String {
    short(blake3::hash(bytes))
}

/// The digest of a file of any size, such as a model's weights. A large one is read only once for
/// each time that it is written.
pub(crate) fn of_large_file(path: &Path) -> io::Result<String> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    let kept = cache().filter(|_| metadata.len() > LARGE).zip(version(path, &metadata));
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

fn short(hash: blake3::Hash) -> String {
    hash.to_hex()[..16].to_owned()
}

fn cache() -> Option<PathBuf> {
    let named = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|it| it.is_absolute());
    Some(named.or_else(|| Some(std::env::home_dir()?.join(".cache")))?.join("pi-eval/digests"))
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
