//! What the loop asks of git.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use pi_eval_core::Error;
use pi_eval_process::git::{Git, GitError, Repo};
use tempfile::TempDir;

use crate::change::Change;
use crate::secrets::redact;

const INDEX: &str = "index";
const LARGEST_OUTPUT: u64 = 64 << 20;
const DIFF: &str = "diff-index --patch --unified=8 --find-renames --full-index --no-ext-diff \
    --no-textconv --submodule=diff --ignore-submodules=none";
/// Once all that git sees is in the index, this lists what `info/exclude`, the user's own excludes
/// or a `.gitignore` that ignores itself keeps out.
const HIDDEN: &str = "ls-files -z --others --directory --no-empty-directory \
    --exclude-per-directory=.gitignore --exclude=!.gitignore --exclude=.pi-eval";
/// Keeps a command line short.
const MAX_NAMES: usize = 500;
const NOT_OUR_STATE: &str = ":(exclude,glob)**/.pi-eval/**";

/// A working tree, as git sees it.
#[derive(Clone, Copy)]
pub(crate) struct WorkTree<'a>(pub &'a Repo);

impl WorkTree<'_> {
    /// The commit that is checked out; `None` before the first.
    pub fn head(self) -> Option<String> {
        self.line(&["rev-parse", "--verify", "--quiet", "HEAD^{commit}"]).ok()
    }

    pub fn branch(self) -> Option<String> {
        self.line(&["symbolic-ref", "--short", "--quiet", "HEAD"]).ok()
    }

    pub fn line(self, arguments: &[&str]) -> Result<String, Error> {
        Ok(text(self.git().args(arguments))?.trim().to_owned())
    }

    /// How the working tree differs from `baseline`, new files included. It works on a copy of the
    /// index, and writes nothing to the repository.
    pub fn change(self, baseline: Option<&str>) -> Result<Change, Error> {
        let scratch = self.scratch()?;
        let index = scratch.path().join(INDEX);
        let objects = self.0.common_dir.join("objects");
        let alternates = scratch.path().join("info/alternates");
        fs::create_dir(scratch.path().join("info")).map_err(broken)?;
        fs::write(alternates, objects.as_os_str().as_encoded_bytes()).map_err(broken)?;
        let git = |words: &str| {
            let off = ["quotePath", "splitIndex", "fsmonitor", "safecrlf", "ignoreStat"];
            self.git()
                .env("GIT_INDEX_FILE", &index)
                .env("GIT_OBJECT_DIRECTORY", scratch.path())
                .args(off.iter().flat_map(|setting| ["-c".into(), format!("core.{setting}=false")]))
                .args(["-c", "core.hooksPath=/dev/null"])
                .args(words.split_whitespace())
        };
        let hidden = self.hidden_from_git(&run(git("ls-files -v -z"))?);
        for flag in ["assume-unchanged", "skip-worktree"].iter().filter(|_| !hidden.is_empty()) {
            run(git(&format!("update-index --no-{flag} -z --stdin")).input(&hidden))?;
        }
        run(git("add --all --intent-to-add"))?;
        let empty = self.line(&["hash-object", "-t", "tree", "--stdin"])?;
        let since = [baseline.unwrap_or(&empty), "--"];
        let mut change = Change::parse(&text(git(DIFF).args(since).args([".", NOT_OUR_STATE]))?);
        let is_cache = |path: &&str| self.0.root.join(path).join("CACHEDIR.TAG").exists();
        let hidden = text(git(HIDDEN))?;
        change.hidden =
            hidden.split_terminator('\0').filter(|it| !is_cache(it)).map(Into::into).collect();

        // The attribute `-diff` passes a text file off as binary. `--eol` goes by the contents.
        for paths in change.unseen().chunks(MAX_NAMES) {
            let marked = paths.iter().map(|path| format!(":(literal,attr:-diff){path}"));
            let marked = text(git("ls-files -z --eol --with-tree").args(since).args(marked))?;
            let texts = marked.split('\0').filter_map(|entry| entry.split_once('\t'));
            let texts = texts.filter(|(kind, _)| !kind.contains("w/-text")).map(|(_, path)| path);
            let texts = Vec::from_iter(texts);
            if !texts.is_empty() {
                let diff = git(DIFF).env("GIT_LITERAL_PATHSPECS", "1").args(["--text"]);
                // A deleted binary may be too large for that. These then stay known by name.
                if let Ok(diff) = text(diff.args(since).args(texts)) {
                    change.reveal(Change::parse(&diff));
                }
            }
        }
        Ok(change)
    }

    /// The paths of the files that git tracks or would add, those in nested repositories included.
    pub fn paths(self) -> Result<Vec<String>, Error> {
        let listing = "-c core.fsmonitor=false ls-files -z --cached --others --exclude-standard";
        let mut paths = Vec::new();
        for path in text(self.git().args(listing.split(' ')))?.split_terminator('\0') {
            let (path, inside) = (path.trim_end_matches('/'), self.0.root.join(path));
            let is_nested = !inside.is_symlink() && inside.join(".git").exists();
            match is_nested
                .then(|| Repo::find(&inside))
                .flatten()
                .filter(|it| it.root != self.0.root)
            {
                Some(nested) => {
                    let own = WorkTree(&nested).paths().unwrap_or_default();
                    paths.extend(own.iter().map(|own| format!("{path}/{own}")));
                }
                None => paths.push(path.to_owned()),
            }
        }
        Ok(paths)
    }

    /// The files that git was told not to look at. Those that a sparse checkout lacks stay hidden.
    fn hidden_from_git(self, listing: &[u8]) -> Vec<u8> {
        let is_hidden = |entry: &&[u8]| match entry {
            [b'S' | b's', _, path @ .., _] => {
                self.0.root.join(&*String::from_utf8_lossy(path)).exists()
            }
            _ => entry.starts_with(b"h "),
        };
        let entries = listing.split_inclusive(|byte| *byte == 0).filter(is_hidden);
        entries.flat_map(|entry| &entry[2..]).copied().collect()
    }

    /// Commits these paths as they are in the working tree, and nothing else that is staged. It works
    /// on a copy of the index: [`Self::stage`] must follow.
    pub fn commit(self, paths: &[String], message: &str) -> Result<(), Error> {
        if self.0.git_dir.join("MERGE_HEAD").exists() {
            return Err(Error::usage("a merge is in progress", "finish it or abort it"));
        }
        if let Some(path) = paths.iter().find(|path| path.contains(char::REPLACEMENT_CHARACTER)) {
            return Err(Error::usage(format!("the name {path} is not UTF-8"), "rename the file"));
        }
        let scratch = self.scratch()?;
        let git = || self.git().env("GIT_INDEX_FILE", scratch.path().join(INDEX));
        match self.head() {
            Some(head) => run(git().args(["read-tree", "--reset", &head]))?,
            None => run(git().args(["read-tree", "--empty"]))?,
        };
        stage(git(), paths)?;
        run(git().args(["commit", "--quiet", "--message", message])).map(drop)
    }

    /// Puts these paths in the index as they are in the working tree.
    pub fn stage(self, paths: &[String]) -> Result<(), Error> {
        stage(self.git(), paths)
    }

    /// A folder with a copy of the index.
    fn scratch(self) -> Result<TempDir, Error> {
        let scratch = tempfile::tempdir().map_err(broken)?;
        copy_index(&self.0.git_dir.join(INDEX), &scratch.path().join(INDEX)).map_err(broken)?;
        Ok(scratch)
    }

    fn git(self) -> Git {
        let inherited = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_LITERAL_PATHSPECS"];
        Git::new(&self.0.root).env_remove(&inherited).input(b"").max_bytes(LARGEST_OUTPUT)
    }
}

fn stage(git: Git, paths: &[String]) -> Result<(), Error> {
    let paths: String = paths.iter().map(|path| format!("{path}\0")).collect();
    let git = git.args(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"]);
    run(git.input(paths.as_bytes())).map(drop)
}

/// Git reads a file again if it is as new as the index, so the copy must keep the index's time.
fn copy_index(from: &Path, to: &Path) -> io::Result<()> {
    let mut source = match File::open(from) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
        source => source?,
    };
    let mut copy = File::create(to)?;
    io::copy(&mut source, &mut copy)?;
    copy.set_modified(source.metadata()?.modified()?)
}

fn run(git: Git) -> Result<Vec<u8>, Error> {
    let remedy = "put that right; files that git ignores are no part of a change";
    git.bytes().map_err(|error| match error {
        GitError::Io(error) => broken(error),
        GitError::Failed(_) => Error::usage(redact(&error.to_string()), remedy),
        GitError::TooLarge => Error::usage("the change is too large: over 64 MiB", remedy),
    })
}

fn text(git: Git) -> Result<String, Error> {
    Ok(String::from_utf8_lossy(&run(git)?).into_owned())
}

fn broken(error: io::Error) -> Error {
    let remedy = "check that git is on PATH and that TMPDIR can be written";
    Error::usage(GitError::Io(error), remedy)
}
