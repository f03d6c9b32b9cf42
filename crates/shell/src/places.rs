//! Folders as the line would find them, to tell which repository a commit lands in.
//!
//! A `cd` that fails leaves the shell where it was, so only what is certain counts here.

use std::path::{Path, PathBuf};

use crate::folders::{Change, MAX_CHANGES, real_path};
use crate::options::Options;
use crate::state::Footing;
use crate::text::{fits, is_known};
use crate::walker::Walker;

const MAX_PATH_BYTES: usize = 1024;
/// These send git to another repository than its folder's.
const REDIRECTIONS: [&str; 2] = ["GIT_DIR", "GIT_COMMON_DIR"];

impl Walker {
    /// The real path that `path` is certain to name.
    pub(crate) fn place(&self, path: &str) -> Option<PathBuf> {
        let is_plain = path.len() <= MAX_PATH_BYTES && is_known(path) && !is_glob(path);
        let here = self.state.folder.as_ref().filter(|_| self.state.footing == Footing::Sure);
        let from = if path.starts_with('/') { Path::new("/") } else { here? };
        let real = is_plain.then(|| real_path(&self.locate(path)))?;
        // After a link, `..` means one folder to the shell and another to git.
        let turns_back = path.split('/').skip_while(|it| *it == "..").any(|it| it == "..");
        let is_direct = !path.contains("..") || !turns_back && real_path(from) == from;
        (is_direct || real == real_path(&from.join(path))).then_some(real)
    }

    /// The same, for a folder that is there.
    pub(crate) fn existing(&self, path: &str) -> Option<PathBuf> {
        self.place(path).filter(|real| self.folders.exists(real) && !self.folders.is_blurred(real))
    }

    pub(crate) fn is_folder(&self, path: &str) -> bool {
        self.folders.exists(&real_path(&self.locate(path)))
    }

    /// Notes a value that a variable only may have, in case it is used as a path.
    pub(crate) fn assume(&mut self, value: &str) {
        let is_temp = Path::new(value) == Path::new("/tmp");
        if (1..=MAX_PATH_BYTES).contains(&value.len()) && is_known(value) && !is_temp {
            self.folders.blur(&self.locate(value));
        }
    }

    /// The top of the repository that git is certain to work in.
    pub(crate) fn repository(&self) -> Option<PathBuf> {
        let here =
            self.place(".").filter(|here| self.folders.exists(here) && !self.is_redirected())?;
        let mut may_be_new = None;
        for top in here.ancestors() {
            let entry = top.join(".git");
            match self.folders.last_change(&entry) {
                _ if self.folders.is_blurred(&entry) => return None,
                Some(Change::Made) => return Some(top.to_owned()),
                None if entry.symlink_metadata().is_ok() => return Some(top.to_owned()),
                // A bare repository.
                _ if top.join("HEAD").exists() => return None,
                _ if self.folders.changes.contains(&(entry, Change::MaybeMade)) => {
                    may_be_new = may_be_new.or(Some(top));
                }
                _ => {}
            }
        }
        // With no repository above it, a commit lands there or nowhere.
        may_be_new.map(Path::to_owned)
    }

    pub(crate) fn is_redirected(&self) -> bool {
        REDIRECTIONS.iter().any(|name| self.state.inherited(name).is_some())
    }

    pub(crate) fn make(&mut self, folder: PathBuf) {
        let nearest = folder.ancestors().find(|part| part.symlink_metadata().is_ok());
        if nearest.is_some_and(Path::is_dir) {
            self.folders.note(folder, Change::Made);
        }
    }

    pub(crate) fn make_folders(&mut self, arguments: &[String]) {
        let options = Options::anywhere(arguments, "-m --mode");
        let is_new = |path: &String| options.has("-p --parents") || !self.is_folder(path);
        let is_new = options.operands.len() < MAX_CHANGES && options.operands.iter().all(is_new);
        for path in options.operands.iter().take(MAX_CHANGES) {
            let can_be_made = |folder: &PathBuf| {
                let has_parent = folder.parent().is_some_and(|parent| self.folders.exists(parent));
                // Only git makes a repository.
                (has_parent || options.has("-p --parents")) && !folder.iter().any(|it| it == ".git")
            };
            if let Some(folder) = self.place(path).filter(can_be_made) {
                self.make(folder);
            }
        }
        self.has_succeeded =
            is_new && options.operands.iter().all(|it| self.existing(it).is_some());
    }

    /// What `mktemp` prints. A new folder gets a name that stands in for the real one.
    pub(crate) fn make_temporary(&mut self, arguments: &[String]) -> Option<String> {
        let options = Options::anywhere(arguments, "-p --suffix");
        // On Linux it fails for a template with no XXX.
        let has_gap = options.operands.iter().all(|template| template.contains("XXX"));
        if !options.has("-d --directory") || options.has("-u --dry-run") || !has_gap {
            return None;
        }
        let temp = self.state.inherited("TMPDIR").unwrap_or_else(|| "/tmp".to_owned());
        let base = match options.value("-p --tmpdir") {
            Some(folder) if !folder.is_empty() => folder,
            None if !options.has("-t") && !options.operands.is_empty() => ".",
            _ => &temp,
        };
        let template = Path::new(base).join(options.operands.first().map_or("tmp", String::as_str));
        let parent = self.existing(template.parent()?.to_str()?)?;
        self.folders.temporaries += 1;
        let folder = parent.join(format!("tmp.made-by-mktemp-{}", self.folders.temporaries));
        let printed = format!("{}\n", folder.display());
        self.make(folder);
        self.has_succeeded = true;
        Some(printed)
    }

    pub(crate) fn remove_folder(&mut self, path: &str) {
        if path.len() > MAX_PATH_BYTES {
            return;
        }
        let located = self.locate(path);
        let is_plain = |part: &&Path| part.to_str().is_some_and(|it| is_known(it) && !is_glob(it));
        let Some(plain) = located.ancestors().find(is_plain) else { return };
        let change = if plain == located { Change::Removed } else { Change::MaybeEmptied };
        self.folders.note(real_path(plain), change);
        let name = path.rsplit('/').next().unwrap_or(path);
        if name.starts_with('.') && is_glob(name) && fits(name, ".git") != Some(false) {
            self.folders.note(real_path(plain).join(".git"), Change::Removed);
        }
    }

    /// Notes a program whose work the line does not show. As `make clean` does, it may remove
    /// folders of the project. In a stored script that is left to git's hooks.
    pub(crate) fn run_unseen(&mut self) {
        if !self.is_stored {
            self.altered.insert("/".into());
            self.folders.note(real_path(&self.start), Change::MaybeEmptied);
        }
    }
}

fn is_glob(path: &str) -> bool {
    path.contains(['*', '?'])
}
