//! What the loop asks of git.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use pi_eval_core::Error;
use pi_eval_process::git::Repo;
use tempfile::TempDir;

use crate::change::Change;

const INDEX: &str = "index";
const LARGEST_OUTPUT: u64 = 64 << 20;
const DIFF: &str = "diff-index --patch --unified=8 --find-renames --full-index --no-ext-diff \
    --no-textconv --submodule=diff --ignore-submodules=none";
/// Once all that git sees is in the index, this lists what `info/exclude`, the user's own excludes
/// or a `.gitignore` that ignores itself keeps out.
const HIDDEN: &str = "ls-files -z --others --directory --no-empty-directory \
    --exclude-per-directory=.gitignore --exclude=!.gitignore --exclude=.pi-eval";
/// Keeps a command line short.
const MOST_NAMES: usize = 500;
const NOT_OUR_STATE: &str = ":(exclude,glob)**/.pi-eval/**";

/// Git, in one working tree.
#[derive(Clone, Copy)]
pub(crate) struct Git<'a>(pub &'a Repo);

impl Git<'_> {
    /// The commit that is checked out; `None` before the first.
    pub fn head(self) -> Option<String> {
        self.line(&["rev-parse", "--verify", "--quiet", "HEAD^{commit}"]).ok()
    }

    pub fn branch(self) -> Option<String> {
        self.line(&["symbolic-ref", "--short", "--quiet", "HEAD"]).ok()
    }

    pub fn line(self, arguments: &[&str]) -> Result<String, Error> {
        Ok(String::from_utf8_lossy(&run(self.command().args(arguments), b"")?).trim().to_owned())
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
            let mut git = self.command();
            git.env("GIT_INDEX_FILE", &index).env("GIT_OBJECT_DIRECTORY", scratch.path());
            for setting in ["quotePath", "splitIndex", "fsmonitor", "safecrlf", "ignoreStat"] {
                git.arg("-c").arg(format!("core.{setting}=false"));
            }
            git.args(["-c", "core.hooksPath=/dev/null"]).args(words.split_whitespace());
            git
        };
        let hidden = self.hidden_from_git(&run(&mut git("ls-files -v -z"), b"")?);
        for flag in ["assume-unchanged", "skip-worktree"].iter().filter(|_| !hidden.is_empty()) {
            run(&mut git(&format!("update-index --no-{flag} -z --stdin")), &hidden)?;
        }
        run(&mut git("add --all --intent-to-add"), b"")?;
        let empty = self.line(&["hash-object", "-t", "tree", "--stdin"])?;
        let text = |git: &mut Command| {
            Ok::<_, Error>(String::from_utf8_lossy(&run(git, b"")?).into_owned())
        };
        let since = [baseline.unwrap_or(&empty), "--"];
        let mut change = Change::parse(&text(git(DIFF).args(since).args([".", NOT_OUR_STATE]))?);
        let is_cache = |path: &&str| self.0.root.join(path).join("CACHEDIR.TAG").exists();
        let hidden = text(&mut git(HIDDEN))?;
        change.hidden =
            hidden.split_terminator('\0').filter(|it| !is_cache(it)).map(Into::into).collect();

        // The attribute `-diff` passes a text file off as binary.
        let unseen = change.unseen();
        if !unseen.is_empty() {
            let marked = text(git("ls-files -z --with-tree").args(since).arg(":(attr:-diff)"))?;
            let marked = BTreeSet::from_iter(marked.split('\0'));
            let marked =
                Vec::from_iter(unseen.iter().filter(|path| marked.contains(path.as_str())));
            for paths in marked.chunks(MOST_NAMES) {
                let mut diff = git(DIFF);
                diff.env("GIT_ATTR_SOURCE", &empty).env("GIT_LITERAL_PATHSPECS", "1");
                change.reveal(Change::parse(&text(diff.args(since).args(paths))?));
            }
        }
        Ok(change)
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
        let git = || {
            let mut git = self.command();
            git.env("GIT_INDEX_FILE", scratch.path().join(INDEX));
            git
        };
        match self.head() {
            Some(head) => run(git().args(["read-tree", "--reset", &head]), b"")?,
            None => run(git().args(["read-tree", "--empty"]), b"")?,
        };
        stage(git(), paths)?;
        run(git().args(["commit", "--quiet", "--message", message]), b"").map(drop)
    }

    /// Puts these paths in the index as they are in the working tree.
    pub fn stage(self, paths: &[String]) -> Result<(), Error> {
        stage(self.command(), paths)
    }

    /// A folder with a copy of the index.
    fn scratch(self) -> Result<TempDir, Error> {
        let scratch = tempfile::tempdir().map_err(broken)?;
        copy_index(&self.0.git_dir.join(INDEX), &scratch.path().join(INDEX)).map_err(broken)?;
        Ok(scratch)
    }

    fn command(self) -> Command {
        let mut git = Command::new("git");
        for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_LITERAL_PATHSPECS"] {
            git.env_remove(name);
        }
        git.current_dir(&self.0.root);
        git
    }
}

fn stage(mut git: Command, paths: &[String]) -> Result<(), Error> {
    let paths: String = paths.iter().map(|path| format!("{path}\0")).collect();
    git.args(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"]);
    run(&mut git, paths.as_bytes()).map(drop)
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

fn run(git: &mut Command, input: &[u8]) -> Result<Vec<u8>, Error> {
    let mut attempt = || -> io::Result<Result<Vec<u8>, String>> {
        let (mut stdin, mut stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
        stdin.write_all(input).and_then(|()| stdin.rewind())?;
        let mut child =
            git.stdin(stdin).stdout(Stdio::piped()).stderr(stderr.try_clone()?).spawn()?;
        let mut output = Vec::new();
        if let Some(stdout) = child.stdout.take() {
            stdout.take(LARGEST_OUTPUT).read_to_end(&mut output)?;
        }
        let status = child.wait()?;
        let mut said = Vec::new();
        stderr.rewind().and_then(|()| stderr.take(2000).read_to_end(&mut said))?;
        Ok(match output.len() as u64 {
            LARGEST_OUTPUT => Err("the change is too large: over 64 MiB".into()),
            _ if status.success() => Ok(output),
            _ => Err(format!("git failed: {}", String::from_utf8_lossy(&said).trim())),
        })
    };
    let remedy = "put that right; files that git ignores are no part of a change";
    attempt().map_err(broken)?.map_err(|said| Error::usage(crate::secrets::redact(&said), remedy))
}

fn broken(error: io::Error) -> Error {
    let remedy = "check that git is on PATH and that TMPDIR can be written";
    Error::usage(format!("git cannot be run: {error}"), remedy)
}
