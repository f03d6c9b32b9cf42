//! The contents of a folder, as a value.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use walkdir::{DirEntry, WalkDir};

use crate::parallel;

pub(crate) const MAX_FILES: usize = 200_000;
pub(crate) const MAX_BYTES: u64 = 4 << 30;

/// Marks a folder that is left out of a tree.
pub(crate) const CACHE_TAG: &str = "CACHEDIR.TAG";

/// What tools write by themselves. History is left out too, as it may hold the fix.
const CLUTTER: &str = ".git .hg .svn .jj .pi-eval .DS_Store __pycache__ .pytest_cache .mypy_cache \
    .ruff_cache .hypothesis .coverage";

/// Files by relative path, with their modes and contents.
#[derive(Debug, Clone, Default)]
pub struct Tree {
    pub(crate) files: BTreeMap<PathBuf, Entry>,
    /// Whether it was read from the top of a git repository.
    pub(crate) is_repository: bool,
    /// The variables of the programs that run in a copy, as written.
    pub(crate) env: BTreeMap<String, String>,
    /// What must run before it is used.
    pub(crate) setup: Option<Arc<Setup>>,
    /// What that has installed, once it has run.
    pub(crate) installed: Option<Arc<Installed>>,
}

#[derive(Debug)]
pub(crate) struct Setup {
    pub command: String,
    pub done: OnceLock<Result<Arc<Tree>, String>>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Installed {
    /// The folder in which the set-up ran.
    pub origin: PathBuf,
    /// Its home, which stays where it is, read-only.
    pub home: PathBuf,
    /// Relative to the origin.
    pub folders: Vec<PathBuf>,
    /// The text files in those that spell out the origin, as a virtual environment's scripts and an
    /// editable install do. Left so, they would have the tests run the code from before the fix.
    pub naming_the_origin: BTreeSet<PathBuf>,
    /// Tells this run of the set-up from another, which may have got other versions.
    pub stamp: String,
}

#[derive(Debug, Clone)]
pub(crate) struct Entry {
    pub mode: Mode,
    pub size: u64,
    pub hash: blake3::Hash,
    source: Source,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    File,
    Executable,
    Link,
    EmptyFolder,
}

#[derive(Debug, Clone)]
enum Source {
    /// With the time of its last change.
    Disk(Arc<Path>, Option<SystemTime>),
    Memory(Arc<[u8]>),
}

impl Tree {
    /// Reads a folder, less caches and history. Links are kept as links.
    pub fn read(folder: &Path) -> io::Result<Self> {
        let is_repository = folder.join(".git").exists();
        Ok(Self { is_repository, ..Self::walk(folder, WalkDir::new(folder).min_depth(1))? })
    }

    /// Reads what is in a folder, or one file under its own name. Links are followed.
    pub fn read_following_links(path: &Path) -> io::Result<Self> {
        let walk = WalkDir::new(path).follow_links(true);
        match path.parent().filter(|_| !path.is_dir()) {
            Some(folder) => Self::walk(folder, walk),
            None => Self::walk(path, walk.min_depth(1)),
        }
    }

    /// A tree of these paths and contents.
    pub fn of<'a>(files: impl IntoIterator<Item = (&'a Path, &'a [u8])>) -> Self {
        let entry = |(path, bytes): (&Path, _)| (path.to_owned(), Entry::new(Mode::File, bytes));
        Self { files: files.into_iter().map(entry).collect(), ..Self::default() }
    }

    fn walk(root: &Path, walk: WalkDir) -> io::Result<Self> {
        let mut found: Vec<DirEntry> = Vec::new();
        let is_kept =
            |entry: &DirEntry| entry.depth() == 0 || !is_clutter(entry) && !holds(entry, CACHE_TAG);
        for entry in walk.into_iter().filter_entry(is_kept) {
            let entry = entry?;
            // A folder that has something in it needs no entry of its own.
            found.pop_if(|last| entry.path().parent() == Some(last.path()));
            found.extend(Mode::is_kept(&entry).then_some(entry));
            if found.len() > MAX_FILES {
                return Err(io::Error::other(format!("it has more than {MAX_FILES} files")));
            }
        }
        let sized =
            parallel::map(&found, |entry| Ok((entry.path().to_owned(), entry.metadata()?)))?;
        if sized.iter().map(|(_, it)| it.len()).fold(0, u64::saturating_add) > MAX_BYTES {
            return Err(io::Error::other(format!("it holds more than {} GiB", MAX_BYTES >> 30)));
        }
        let files = parallel::map(&sized, |(path, metadata)| {
            let name = path.strip_prefix(root).unwrap_or(path).to_owned();
            Ok((name, Entry::read(path, metadata).map_err(at(path))?))
        })?;
        Ok(Self { files: files.into_iter().collect(), ..Self::default() })
    }

    /// Identifies the paths, modes and contents, and the set-up.
    pub fn digest(&self) -> [u8; 32] {
        let mut all = blake3::Hasher::new();
        for (path, entry) in &self.files {
            all.update(&bytes_of(path))
                .update(&[0, entry.mode as u8])
                .update(entry.hash.as_bytes());
        }
        let env = self.env.iter().flat_map(|(name, value)| [("name", name), ("value", value)]);
        let setup = self.setup.iter().map(|it| ("setup", &it.command));
        for part in env.chain(setup).chain(self.installed.iter().map(|it| ("run", &it.stamp))) {
            all.update(format!("\0{part:?}").as_bytes());
        }
        all.finalize().into()
    }

    /// The paths of its files, in order.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files.keys().map(|path| &**path)
    }

    /// Whether there is a file or a folder at `path`.
    pub fn has(&self, path: &Path) -> bool {
        self.at_or_below(path).next().is_some()
    }

    /// The contents of the file at `path`, if there is one that can be read.
    pub fn text(&self, path: &Path) -> Option<String> {
        Some(String::from_utf8_lossy(&self.files.get(path)?.bytes().ok()?).into_owned())
    }

    /// Whether some file holds these bytes.
    pub fn mentions(&self, text: &[u8]) -> bool {
        let has = |bytes: Cow<[u8]>| memchr::memmem::find(&bytes, text).is_some();
        self.files.values().any(|entry| entry.bytes().is_ok_and(has))
    }

    /// The paths at which the two differ.
    pub fn differences(&self, other: &Self) -> BTreeSet<PathBuf> {
        let state = |tree: &Self, path| tree.files.get::<Path>(path).map(|it| (it.mode, it.hash));
        let paths = self.paths().chain(other.paths());
        paths.filter(|path| state(self, path) != state(other, path)).map(Path::to_owned).collect()
    }

    /// Makes the file at `path` what it is in `source`, in place of whatever is in its way.
    pub fn take_from(&mut self, source: &Self, path: &Path) {
        let Some(entry) = source.files.get(path) else {
            self.files.remove(path);
            return;
        };
        let below = Vec::from_iter(self.at_or_below(path).map(Path::to_owned));
        for obstacle in path.ancestors().chain(below.iter().map(|path| &**path)) {
            self.files.remove(obstacle);
        }
        self.files.insert(path.to_owned(), entry.clone());
    }

    /// Takes out the file or folder at `path`.
    pub fn remove(&mut self, path: &Path) {
        self.files.retain(|other, _| !other.starts_with(path));
    }

    /// Lays `top` over this tree.
    pub fn cover_with(&mut self, top: &Self) {
        top.paths().for_each(|path| self.take_from(top, path));
    }

    pub(crate) fn at_or_below(&self, path: &Path) -> impl Iterator<Item = &Path> {
        let from = self.files.range(path.to_owned()..).map(|(path, _)| &**path);
        from.take_while(move |other| other.starts_with(path))
    }

    /// Writes it into an empty folder. Every folder is made first and nothing is replaced, so no
    /// write can go through a link.
    pub fn write(&self, root: &Path) -> io::Result<()> {
        let folders = BTreeSet::from_iter(self.paths().filter_map(Path::parent));
        folders.into_iter().try_for_each(|folder| fs::create_dir_all(root.join(folder)))?;
        let files = Vec::from_iter(&self.files);
        parallel::map(&files, |(path, entry)| entry.write(&root.join(path)).map_err(at(path)))?;
        Ok(())
    }
}

impl Mode {
    /// Pipes, sockets and devices have no contents, and reading one could hang.
    pub fn is_kept(entry: &DirEntry) -> bool {
        let kind = entry.file_type();
        kind.is_file() || kind.is_dir() || kind.is_symlink()
    }

    pub fn of(metadata: &Metadata) -> Self {
        match metadata {
            _ if metadata.is_dir() => Self::EmptyFolder,
            _ if metadata.is_symlink() => Self::Link,
            _ if is_executable(metadata) => Self::Executable,
            _ => Self::File,
        }
    }
}

impl Entry {
    pub fn new(mode: Mode, bytes: &[u8]) -> Self {
        let (size, hash) = (bytes.len() as u64, blake3::hash(bytes));
        Self { mode, size, hash, source: Source::Memory(bytes.into()) }
    }

    pub fn read(path: &Path, metadata: &Metadata) -> io::Result<Self> {
        Ok(match Mode::of(metadata) {
            Mode::EmptyFolder => Self::new(Mode::EmptyFolder, &[]),
            Mode::Link => Self::new(Mode::Link, &bytes_of(&fs::read_link(path)?)),
            mode => {
                let hash = blake3::Hasher::new().update_reader(File::open(path)?)?.finalize();
                let source = Source::Disk(path.into(), metadata.modified().ok());
                Self { mode, size: metadata.len(), hash, source }
            }
        })
    }

    pub fn bytes(&self) -> io::Result<Cow<'_, [u8]>> {
        match &self.source {
            Source::Memory(bytes) => Ok(Cow::Borrowed(bytes)),
            Source::Disk(path, modified) => {
                let mut bytes = Vec::new();
                io::copy(&mut self.open(path, *modified)?, &mut bytes)?;
                Ok(bytes.into())
            }
        }
    }

    /// Replies are filed under the contents that were first read, so no others may be used.
    fn open(&self, path: &Path, modified: Option<SystemTime>) -> io::Result<File> {
        let file = File::open(path)?;
        let now = file.metadata()?;
        match (now.len(), now.modified().ok()) == (self.size, modified) {
            true => Ok(file),
            false => Err(io::Error::other("it has changed since the suite was read")),
        }
    }

    fn write(&self, path: &Path) -> io::Result<()> {
        let mut options = File::options();
        options.write(true).create_new(true);
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(
            &mut options,
            if self.mode == Mode::Executable { 0o755 } else { 0o644 },
        );
        match (self.mode, &self.source) {
            (Mode::EmptyFolder, _) => fs::create_dir_all(path),
            #[cfg(unix)]
            (Mode::Link, _) => std::os::unix::fs::symlink(path_of(&self.bytes()?), path),
            (_, Source::Disk(source, modified)) if self.size > 1 << 16 => {
                io::copy(&mut self.open(source, *modified)?, &mut options.open(path)?).map(drop)
            }
            _ => options.open(path)?.write_all(&self.bytes()?),
        }
    }
}

pub(crate) fn is_clutter(entry: &DirEntry) -> bool {
    names_clutter(entry.file_name())
}

pub(crate) fn names_clutter(name: &std::ffi::OsStr) -> bool {
    CLUTTER.split_whitespace().any(|known| name == known)
}

/// Whether this is a folder that a package manager or a compiler fills.
pub(crate) fn is_made(entry: &DirEntry) -> bool {
    entry.file_name() == "node_modules"
        || [CACHE_TAG, "pyvenv.cfg"].iter().any(|sign| holds(entry, sign))
}

/// Whether this is a folder with such a name in it.
fn holds(entry: &DirEntry, name: &str) -> bool {
    entry.file_type().is_dir() && entry.path().join(name).symlink_metadata().is_ok()
}

/// Names the file in an error.
pub(crate) fn at(path: &Path) -> impl FnOnce(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}

#[cfg(unix)]
mod system {
    use std::os::unix::ffi::OsStrExt;
    use std::os::unix::fs::PermissionsExt;

    use super::{Metadata, Path, PathBuf};

    pub fn is_executable(metadata: &Metadata) -> bool {
        metadata.permissions().mode() & 0o100 != 0
    }

    pub fn bytes_of(path: &Path) -> Vec<u8> {
        path.as_os_str().as_bytes().to_owned()
    }

    pub fn path_of(bytes: &[u8]) -> PathBuf {
        std::ffi::OsStr::from_bytes(bytes).into()
    }
}

#[cfg(not(unix))]
mod system {
    use super::{Metadata, Path, PathBuf};

    pub fn is_executable(_: &Metadata) -> bool {
        false
    }

    pub fn bytes_of(path: &Path) -> Vec<u8> {
        path.to_string_lossy().replace('\\', "/").into_bytes()
    }

    pub fn path_of(bytes: &[u8]) -> PathBuf {
        String::from_utf8_lossy(bytes).into_owned().into()
    }
}

pub(crate) use system::{bytes_of, is_executable, path_of};
