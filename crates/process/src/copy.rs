//! A tree that is written out for a program to change, and the diff of what it changed.

use std::collections::HashSet;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pi_eval_core::secrets::{Scope, redact_bytes};
use walkdir::{DirEntry, WalkDir};

use crate::git::Git;
use crate::patch::{self, MAX_FILE_BYTES, Version};
use crate::tree::{Entry, MAX_FILES, Mode, at, is_clutter, is_made};
use crate::{PrivateFolder, Tree, View, parallel, toolchains};

const MAX_DIFF_BYTES: usize = 16 << 20;

/// A fresh copy of a tree, which is removed when dropped.
#[derive(Debug)]
pub struct WorkingCopy {
    start: Arc<Tree>,
    path: PathBuf,
    _around: PrivateFolder,
}

/// What changed in a copy.
#[derive(Debug, Default)]
pub struct Diff {
    /// In git's format; empty if nothing changed.
    pub text: String,
    /// Whether a secret was taken out, so that the text is not quite what was written.
    pub is_redacted: bool,
}

impl WorkingCopy {
    /// Writes `start`, once it is [prepared](Tree::prepared), to a new temporary folder.
    pub fn new(start: Arc<Tree>) -> io::Result<Self> {
        let (start, around) = (start.prepared()?, PrivateFolder::with(&["work"])?);
        let path = around.path().join("work");
        start.write(&path)?;
        start.installed.iter().try_for_each(|installed| installed.copy_to(&path))?;
        Ok(Self { start, path, _around: around })
    }

    /// The folder.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The files that it began with.
    pub fn start(&self) -> &Tree {
        &self.start
    }

    /// The variables for a program that runs here.
    pub fn variables(&self) -> Vec<(String, OsString)> {
        let installed = self.start.installed.iter().flat_map(|it| it.variables(&self.path));
        self.start.variables(&self.path, installed.collect())
    }

    /// The program that `name` means with those variables, if that is not what it means to us.
    pub fn program(&self, name: &str) -> Option<PathBuf> {
        let (_, path) = self.variables().into_iter().find(|(name, _)| name == "PATH")?;
        let mut places = std::env::split_paths(&path).map(|it| self.path.join(it).join(name));
        places.find(|it| toolchains::can_run(it)).filter(|_| !name.contains('/'))
    }

    /// Shows what the set-up put outside the copy.
    pub fn show_packages(&self, view: &mut View) {
        self.start.installed.iter().for_each(|installed| view.read(&installed.home));
    }

    /// Gives the copy of a repository a history of one commit, if git is installed. Call it before
    /// anything untrusted has run there.
    pub fn begin_history(&self) {
        begin_history(&self.start, &self.path);
    }

    /// All that has changed since the start, less the known credentials that the start does not hold.
    /// No program is run and no link is followed.
    pub fn diff(&self) -> io::Result<Diff> {
        let found = self.found()?;
        let names = HashSet::<&Path>::from_iter(found.iter().map(|entry| self.name(entry)));
        let changes = parallel::map(&found, |it| self.change(it).map_err(at(self.name(it))))?;
        let is_gone = |(path, entry): &(&PathBuf, &Entry)| {
            entry.mode != Mode::EmptyFolder && !names.contains(path.as_path())
        };
        let gone = self.start.files.iter().filter(is_gone).map(|(path, _)| (&**path, None));
        let changed = changes.into_iter().flatten().map(|(path, entry)| (path, Some(entry)));
        let mut changes = Vec::from_iter(gone.chain(changed));
        changes.sort_by_key(|(path, _)| *path);

        let (mut text, mut is_redacted) = (String::new(), false);
        let mut scrub = |bytes: &mut Vec<u8>| {
            let is_part_of_the_task = |value: &str| self.start.mentions(value.as_bytes());
            if let Some(clean) = redact_bytes(bytes, Scope::Files, is_part_of_the_task) {
                (*bytes, is_redacted) = (clean, true);
            }
        };
        for (path, new) in changes {
            let old = self.start.files.get(path).filter(|old| old.mode != Mode::EmptyFolder);
            let old = old.map(Version::of).transpose().map_err(at(path))?;
            let mut new = new.as_ref().map(Version::of).transpose().map_err(at(path))?;
            new.iter_mut().for_each(|new| scrub(&mut new.bytes));
            let mut name = crate::tree::bytes_of(path);
            scrub(&mut name);
            patch::write(&mut text, &name, old.as_ref(), new.as_ref())?;
            if text.len() > MAX_DIFF_BYTES {
                let limit = MAX_DIFF_BYTES >> 20;
                return Err(at(path)(io::Error::other(format!("the diff passes {limit} MiB"))));
            }
        }
        Ok(Diff { text, is_redacted })
    }

    fn name<'a>(&self, entry: &'a DirEntry) -> &'a Path {
        entry.path().strip_prefix(&self.path).unwrap_or(entry.path())
    }

    /// The files and links in the copy, less caches and newly installed packages.
    fn found(&self) -> io::Result<Vec<DirEntry>> {
        let is_kept = |entry: &DirEntry| {
            !is_clutter(entry) && (!is_made(entry) || self.start.has(self.name(entry)))
        };
        let walk = WalkDir::new(&self.path).follow_root_links(false).min_depth(1);
        let mut found = Vec::new();
        for (count, entry) in walk.into_iter().filter_entry(is_kept).enumerate() {
            if count > 2 * MAX_FILES {
                return Err(io::Error::other(format!("it has over {} files", 2 * MAX_FILES)));
            }
            found.extend(Some(entry?).filter(|it| Mode::is_kept(it) && !it.file_type().is_dir()));
        }
        Ok(found)
    }

    fn change<'a>(&self, found: &'a DirEntry) -> io::Result<Option<(&'a Path, Entry)>> {
        let (name, metadata) = (self.name(found), found.metadata()?);
        let old = self.start.files.get(name);
        if metadata.len() > MAX_FILE_BYTES && old.is_none_or(|old| old.size != metadata.len()) {
            return Err(patch::too_large());
        }
        let new = Entry::read(found.path(), &metadata)?;
        let is_same = old.is_some_and(|old| (old.mode, old.hash) == (new.mode, new.hash));
        Ok((!is_same).then_some((name, new)))
    }
}

pub(crate) fn begin_history(start: &Tree, folder: &Path) {
    const STEPS: [&str; 4] = [
        "config user.name agent",
        "config user.email agent@localhost",
        "-c core.looseCompression=0 add --all",
        "-c gc.auto=0 -c maintenance.auto=false commit --quiet --allow-empty --message=Start",
    ];
    let run = |step: &&str| Git::isolated(folder).args(step.split(' ')).bytes().is_ok();
    if !start.is_repository || !run(&"init --quiet --template=") {
        return;
    }
    let installed = start.installed.iter().flat_map(|installed| &installed.folders);
    let ignored = String::from_iter(installed.map(|it| format!("/{}/\n", it.display())));
    let info = folder.join(".git/info");
    let _ = std::fs::create_dir(&info).and_then(|()| std::fs::write(info.join("exclude"), ignored));
    let _ = STEPS.iter().all(run);
}
