//! What a set-up installed: folders such as `.venv` and `node_modules`, which go with each copy and
//! stay out of its diff.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, io};

use memchr::memmem;
use walkdir::{DirEntry, WalkDir};

use crate::tree::{CACHE_TAG, Installed, at, is_clutter, is_made};
use crate::{Tree, parallel, toolchains};

/// A script or a list of paths is no larger.
const LARGEST_REWRITTEN: u64 = 1 << 20;
/// Folders in the set-up's home, and the variables through which tools find them.
const IN_THE_HOME: [(&str, &str); 3] =
    [(".cargo", "CARGO_HOME"), ("go/pkg/mod", "GOMODCACHE"), (".local/lib", "PYTHONUSERBASE")];

impl Installed {
    /// Finds what the set-up of `start` has left at `origin`.
    pub fn survey(start: &Tree, origin: PathBuf, home: PathBuf) -> io::Result<Self> {
        let mut walk = WalkDir::new(&origin).min_depth(1).sort_by_file_name().into_iter();
        let mut folders = Vec::new();
        while let Some(entry) = walk.next().transpose()? {
            let name = below(&origin, entry.path());
            let is_new = is_made(&entry) && !start.has(name);
            if entry.file_type().is_dir() && (is_new || is_clutter(&entry)) {
                walk.skip_current_dir();
                folders.extend((!is_clutter(&entry)).then(|| name.to_owned()));
            }
        }
        for folder in &folders {
            let _ = File::create_new(origin.join(folder).join(CACHE_TAG));
        }
        let (stamp, naming_the_origin) = (format!("{:?}", SystemTime::now()), BTreeSet::new());
        let mut installed = Self { origin, home, folders, naming_the_origin, stamp };
        let spelled = installed.origin.to_string_lossy().into_owned();
        let entries = installed.entries()?;
        let named = parallel::map(&entries, |entry| {
            let is_small =
                entry.file_type().is_file() && entry.metadata()?.len() <= LARGEST_REWRITTEN;
            let bytes = if is_small { fs::read(entry.path())? } else { Vec::new() };
            let names_it = memmem::find(&bytes, spelled.as_bytes()).is_some()
                && !bytes.contains(&0)
                && str::from_utf8(&bytes).is_ok();
            Ok(names_it.then(|| below(&installed.origin, entry.path()).to_owned()))
        })?;
        installed.naming_the_origin = named.into_iter().flatten().collect();
        Ok(installed)
    }

    /// Whether the folders are still in the cache.
    pub fn is_whole(&self) -> bool {
        self.origin.is_dir() && self.folders.iter().all(|it| self.origin.join(it).is_dir())
    }

    fn entries(&self) -> io::Result<Vec<DirEntry>> {
        let walks = self.folders.iter().flat_map(|it| WalkDir::new(self.origin.join(it)));
        walks.map(|entry| Ok(entry?)).collect()
    }

    /// Copies the folders, as if they had been installed in `copy`.
    pub fn copy_to(&self, copy: &Path) -> io::Result<()> {
        let (folders, files): (Vec<_>, Vec<_>) =
            self.entries()?.into_iter().partition(|entry| entry.file_type().is_dir());
        // A patch may have put a link or a file of its own in the way.
        for name in &self.folders {
            let mut places = name.ancestors().map(|above| copy.join(above));
            if places.any(|place| place.symlink_metadata().is_ok_and(|it| !it.is_dir())) {
                return Err(at(name)(io::Error::other("a file stands in place of this folder")));
            }
            let _ = fs::remove_dir_all(copy.join(name));
        }
        for folder in &folders {
            fs::create_dir_all(copy.join(below(&self.origin, folder.path())))?;
        }
        parallel::map(&files, |file| self.copy_one(file, copy).map_err(at(file.path()))).map(drop)
    }

    fn copy_one(&self, file: &DirEntry, copy: &Path) -> io::Result<()> {
        let name = below(&self.origin, file.path());
        #[cfg(unix)]
        if file.file_type().is_symlink() {
            let target = fs::read_link(file.path())?;
            let moved = target.strip_prefix(&self.origin).map(|rest| copy.join(rest));
            return std::os::unix::fs::symlink(moved.unwrap_or(target.clone()), copy.join(name));
        }
        if !file.file_type().is_file() {
            return Ok(());
        }
        let (mut new, metadata) = (File::create_new(copy.join(name))?, file.metadata()?);
        if self.naming_the_origin.contains(name) {
            let text = fs::read_to_string(file.path())?;
            let text = text.replace(&*self.origin.to_string_lossy(), &copy.to_string_lossy());
            io::Write::write_all(&mut new, text.as_bytes())?;
        } else {
            io::copy(&mut File::open(file.path())?, &mut new)?;
        }
        // Compilers go by these times to tell what they need not build again.
        new.set_modified(metadata.modified()?)?;
        new.set_permissions(metadata.permissions())
    }

    /// The variables by which programs in `copy` find what was installed.
    pub fn variables(&self, copy: &Path) -> BTreeMap<String, OsString> {
        let venv = self.folders.iter().find(|it| self.origin.join(it).join("pyvenv.cfg").exists());
        let node = self.folders.iter().find(|it| *it == Path::new("node_modules"));
        let programs =
            venv.map(|it| it.join("bin")).into_iter().chain(node.map(|it| it.join(".bin")));
        let homes = IN_THE_HOME.iter().filter(|(folder, _)| self.home.join(folder).is_dir());
        let homes = homes
            .map(|(folder, name)| (*name, self.home.join(folder.trim_end_matches("/lib")).into()));
        let venv = venv.map(|it| ("VIRTUAL_ENV", copy.join(it).into()));
        let all = homes.chain(venv).chain([("PATH", path_through(copy, programs))]);
        all.map(|(name, value)| (name.to_owned(), value)).collect()
    }
}

/// Our `PATH`, after these folders below `root`.
pub(crate) fn path_through(
    root: &Path,
    first: impl IntoIterator<Item = impl AsRef<Path>>,
) -> OsString {
    let first = first.into_iter().map(|folder| root.join(folder));
    env::join_paths(first.chain(toolchains::listed_in("PATH"))).unwrap_or_default()
}

fn below<'a>(root: &Path, path: &'a Path) -> &'a Path {
    path.strip_prefix(root).unwrap_or(path)
}
