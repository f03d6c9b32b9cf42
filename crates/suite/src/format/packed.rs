//! Compressed files, which are read as what they hold.

use std::borrow::Cow;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use pi_eval_core::Diagnostic;

use super::damaged;
use crate::limits::MAX_FILE_BYTES;

type Unpacker = fn(&[u8]) -> io::Result<Box<dyn Read + '_>>;

const UNPACKERS: [(&str, Unpacker); 4] = [
    ("gz", |bytes| Ok(Box::new(flate2::bufread::MultiGzDecoder::new(bytes)))),
    ("zst", |bytes| Ok(Box::new(zstd::Decoder::with_buffer(bytes)?))),
    ("bz2", |bytes| Ok(Box::new(bzip2::bufread::MultiBzDecoder::new(bytes)))),
    ("xz", |bytes| Ok(Box::new(lzma_rust2::XzReader::new(bytes, true)))),
];

fn unpacker(path: &Path) -> Option<(&'static str, Unpacker)> {
    let extension = path.extension()?;
    UNPACKERS.into_iter().find(|(name, _)| extension.eq_ignore_ascii_case(name))
}

/// The name that a file has once it is unpacked.
pub(crate) fn plain_name(path: &Path) -> PathBuf {
    if unpacker(path).is_some() { path.with_extension("") } else { path.to_owned() }
}

/// What a file holds.
pub(super) fn contents<'b>(path: &Path, bytes: &'b [u8]) -> Result<Cow<'b, [u8]>, Diagnostic> {
    if bytes.starts_with(b"version https://git-lfs.github.com/spec/") {
        let remedy =
            "install Git LFS and run `git lfs pull` in its repository, or download the file itself";
        return Err(Diagnostic::new(
            "format",
            "this is a Git LFS pointer, and not the data",
            remedy,
        ));
    }
    let Some((name, unpack)) = unpacker(path) else { return Ok(bytes.into()) };
    let mut plain = Vec::new();
    unpack(bytes)
        .and_then(|reader| reader.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut plain))
        .map_err(|error| damaged(name, error))?;
    if plain.len() > MAX_FILE_BYTES {
        return Err(Diagnostic::too_large(MAX_FILE_BYTES, "bytes when unpacked"));
    }
    Ok(plain.into())
}
