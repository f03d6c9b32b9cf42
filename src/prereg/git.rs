//! What git's history says of a lock and its log. Nothing here changes a repository.

use pi_eval_process::git::Git;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::digest::unix_lines;

/// The commit that brought a lock in.
#[derive(Debug, Clone, Serialize)]
pub struct Commit {
    /// Its id.
    pub id: String,
    /// Its date, as its committer's clock gave it.
    pub at: jiff::Timestamp,
}

/// The top of the repository that holds `dir`. `None` if there is none, or no git.
pub(super) fn root(dir: &Path) -> Option<PathBuf> {
    let up = git(dir, &["rev-parse", "--show-cdup"], None)?;
    dir.join(up.trim_end()).canonicalize().ok()
}

/// A file's text in a commit.
pub(super) fn text_in(commit: &str, file: &Path) -> Option<String> {
    let object = format!("{commit}:./{}", file.file_name()?.to_str()?);
    git(file.parent()?, &["cat-file", "blob", "--end-of-options", &object], None)
}

/// The last commit that added or changed a file.
pub(super) fn last_commit(file: &Path) -> Option<Commit> {
    let line = log(file, &["-1", "--diff-filter=AM", "--format=%H %cI"])?;
    let (id, at) = line.trim().split_once(' ')?;
    Some(Commit { id: id.to_owned(), at: at.parse().ok()? })
}

/// Every line of JSON that a commit ever added to a file.
pub(super) fn records_ever_in(file: &Path) -> Vec<String> {
    let patches =
        ["--full-history", "--format=", "-U0", "--text", "--no-ext-diff", "--no-textconv"];
    let patches = log(file, &patches).unwrap_or_default();
    let added = patches.lines().filter_map(|line| line.strip_prefix('+'));
    added.filter(|line| line.starts_with('{')).map(str::to_owned).collect()
}

fn log(file: &Path, options: &[&str]) -> Option<String> {
    let plain = ["log", "--no-color", "--no-show-signature", "--no-follow", "--no-renames"];
    git(file.parent()?, &[&plain, options, &["--"]].concat(), file.file_name())
}

fn git(dir: &Path, arguments: &[&str], file: Option<&OsStr>) -> Option<String> {
    let git = Git::new(dir).args(["--literal-pathspecs"]).args(arguments).args(file);
    Some(unix_lines(&String::from_utf8_lossy(&git.bytes().ok()?)))
}
