//! Folders as the line would find them, to tell which repository a commit lands in.
//!
//! A `cd` that fails leaves the shell where it was, so only what is certain counts here.

use std::path::{Path, PathBuf};

use crate::folders::{Change, MAX_CHANGES, real_path};
use crate::options::Options;
use crate::text::is_known;
use crate::walker::Walker;

const MAX_PATH_BYTES: usize = 1024;
/// These send git to another repository than its folder's.
const REDIRECTIONS: [&str; 2] = ["GIT_DIR", "GIT_COMMON_DIR"];

impl Walker {
    /// The real path that `path` is certain to name.
    pub(crate) fn place(&self, path: &str) -> Option<PathBuf> {
        let is_plain = path.len() <= MAX_PATH_BYTES && is_known(path) && !path.contains(['*', '?']);
        let here = self.state.folder.as_ref().filter(|_| !self.state.may_be_astray);
        let from = if path.starts_with('/') { Path::new("/") } else { here? };
        let real = is_plain.then(|| real_path(&self.locate(path)))?;
        // After a link, `..` means one folder to the shell and another to git.
        (!path.contains("..") || real == real_path(&from.join(path))).then_some(real)
    }

    pub(crate) fn can_enter(&self, path: &str) -> bool {
        let is_there =
            |real: PathBuf| self.folders.exists(&real) && !self.folders.is_blurred(&real);
        self.folders.changes.len() < MAX_CHANGES && self.place(path).is_some_and(is_there)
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
                _ if self.folders.changes.contains(&(entry, Change::MaybeMade)) => {
                    may_be_new = may_be_new.or(Some(top));
                }
                _ => {}
            }
        }
        // With no repository above it, a commit lands there or nowhere.
        may_be_new.map(Path::to_owned)
    }

    fn is_redirected(&self) -> bool {
        REDIRECTIONS.iter().any(|name| self.state.inherited(name).is_some())
    }

    fn make(&mut self, folder: PathBuf) {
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
                options.has("-p --parents")
                    || folder.parent().is_some_and(|parent| self.folders.exists(parent))
            };
            if let Some(folder) = self.place(path).filter(can_be_made) {
                self.make(folder);
            }
        }
        self.has_succeeded = is_new && options.operands.iter().all(|path| self.can_enter(path));
    }

    /// What `mktemp` prints. A new folder gets a name that stands in for the real one.
    pub(crate) fn make_temporary(&mut self, arguments: &[String]) -> Option<String> {
        let options = Options::anywhere(arguments, "-p --suffix");
        if !options.has("-d --directory") || options.has("-u --dry-run") {
            return None;
        }
        let temp = self.state.inherited("TMPDIR").unwrap_or_else(|| "/tmp".to_owned());
        let base = match options.value("-p --tmpdir") {
            Some(folder) if !folder.is_empty() => folder,
            None if !options.has("-t") && !options.operands.is_empty() => ".",
            _ => &temp,
        };
        let template = Path::new(base).join(options.operands.first().map_or("tmp", String::as_str));
        let parent =
            self.place(template.parent()?.to_str()?).filter(|it| self.folders.exists(it))?;
        self.folders.temporaries += 1;
        let folder = parent.join(format!("tmp.made-by-mktemp-{}", self.folders.temporaries));
        let printed = format!("{}\n", folder.display());
        self.make(folder);
        self.has_succeeded = true;
        Some(printed)
    }

    pub(crate) fn remove_folder(&mut self, path: &str) {
        if is_known(path) && path.len() <= MAX_PATH_BYTES {
            self.folders.note(real_path(&self.locate(path)), Change::Removed);
        }
    }

    pub(crate) fn init_repository(&mut self, arguments: &[String]) {
        const VALUED: &str =
            "-b --initial-branch --template --separate-git-dir --object-format --ref-format";
        let options = Options::anywhere(arguments, VALUED);
        let Some(top) = self.place(options.operands.first().map_or(".", String::as_str)) else {
            return;
        };
        if options.has("--separate-git-dir --bare") || self.is_redirected() {
            self.folders.blur(&top);
        } else {
            self.make(top.join(".git"));
        }
    }

    /// `git clone`, `worktree` and `submodule` tie a folder that they name to another repository.
    pub(crate) fn check_out_elsewhere(&mut self, operands: &[String]) {
        for path in operands.iter().take(MAX_CHANGES) {
            self.folders.blur(&self.locate(path));
        }
    }
}
