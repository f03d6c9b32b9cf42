//! Reads the files of a git repository's commits, with no checkout.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use pi_eval_core::file::cache_folder;

use crate::Tree;
use crate::git::{Git, GitError, Repo};
use crate::tree::{Entry, MAX_BYTES, MAX_FILES, Mode, names_clutter, path_of};

/// One repository. What its commits have in common is read and held once.
#[derive(Debug)]
pub struct Commits {
    git_dir: PathBuf,
    /// Where to fetch a commit that is not here yet.
    remote: Option<String>,
    blobs: HashMap<String, Entry>,
}

impl Commits {
    /// Whether this is the address of a repository, and not a folder.
    pub fn is_address(written: &str) -> bool {
        ["https://", "http://", "ssh://", "git://", "file://", "git@"]
            .iter()
            .any(|it| written.starts_with(it))
    }

    /// The repository, bare or not, whose top is `folder`.
    pub fn in_folder(folder: &Path) -> io::Result<Self> {
        let folder = folder.canonicalize()?;
        let git_dir = match Repo::find(&folder).filter(|repo| repo.root == folder) {
            Some(repo) => repo.git_dir,
            None if folder.join("objects").is_dir() => folder,
            None => return Err(io::Error::other("it is not the top of a git repository")),
        };
        Ok(Self { git_dir, remote: None, blobs: HashMap::new() })
    }

    /// The repository at an address. Each commit is fetched once, into the user's cache.
    pub fn at_address(address: &str) -> io::Result<Self> {
        let cache =
            cache_folder("repositories").ok_or_else(|| io::Error::other("HOME is not set"))?;
        let git_dir = cache.join(&blake3::hash(address.as_bytes()).to_hex()[..32]);
        if !git_dir.join("objects").is_dir() {
            fs::create_dir_all(&git_dir)?;
            let init = Git::isolated(&git_dir).args(["init", "--quiet", "--bare", "--template="]);
            init.bytes().map_err(io::Error::other)?;
        }
        Ok(Self { git_dir, remote: Some(address.to_owned()), blobs: HashMap::new() })
    }

    /// Where its history is, which no agent may see.
    pub fn history(&self) -> PathBuf {
        // That of a linked working tree is two folders up.
        let shared = fs::read_to_string(self.git_dir.join("commondir")).unwrap_or_default();
        self.git_dir.join(shared.trim()).canonicalize().unwrap_or_else(|_| self.git_dir.clone())
    }

    fn git(&self) -> Git {
        Git::new(&self.git_dir).env("GIT_DIR", &self.git_dir).env("GIT_TERMINAL_PROMPT", "0")
    }

    /// The id of the commit that `name` means.
    fn find(&self, name: &str) -> Result<String, GitError> {
        let verify = |name: &str| {
            let commit = format!("{name}^{{commit}}");
            self.git().args(["rev-parse", "--verify", "--end-of-options", &commit]).text()
        };
        let Some(remote) = &self.remote else { return verify(name) };
        let kept = format!("refs/kept/{}", blake3::hash(name.as_bytes()).to_hex());
        verify(&kept).or_else(|_| {
            let fetch = ["fetch", "--quiet", "--no-tags", "--depth=1", "--", remote];
            self.git().args(fetch).args([format!("{name}:{kept}")]).bytes()?;
            verify(&kept)
        })
    }

    /// The files of a commit. A submodule is an empty folder.
    pub fn tree(&mut self, commit: &str) -> io::Result<Tree> {
        let id = self.find(commit).map_err(io::Error::other)?;
        let listing = self.git().args(["ls-tree", "-r", "-l", "-z", "--full-tree", id.trim()]);
        let listing = listing.bytes().map_err(io::Error::other)?;
        let listed = Vec::from_iter(listing.split(|byte| *byte == 0).filter_map(Listed::read));
        if listed.len() > MAX_FILES || listed.iter().map(|it| it.size).sum::<u64>() > MAX_BYTES {
            let limits = format!("it has over {MAX_FILES} files or {} GiB", MAX_BYTES >> 30);
            return Err(io::Error::other(limits));
        }
        let is_new = |it: &&Listed| it.mode != Mode::EmptyFolder && !self.blobs.contains_key(it.id);
        self.read_blobs(listed.iter().filter(is_new).map(|it| it.id).collect())?;
        let mut files = BTreeMap::new();
        for Listed { path, mode, id, .. } in listed {
            let mut entry = self.blobs.get(id).cloned().unwrap_or_else(|| Entry::new(mode, &[]));
            entry.mode = mode;
            files.insert(path, entry);
        }
        Ok(Tree { files, is_repository: true, ..Tree::default() })
    }

    fn read_blobs(&mut self, ids: BTreeSet<&str>) -> io::Result<()> {
        let asked = String::from_iter(ids.iter().flat_map(|id| [*id, "\n"]));
        let batch = self.git().args(["cat-file", "--batch=%(objectsize)"]).input(asked.as_bytes());
        let batch = batch.bytes().map_err(io::Error::other)?;
        let mut rest = &batch[..];
        for id in ids {
            let blob = memchr::memchr(b'\n', rest).and_then(|end| {
                let size = str::from_utf8(&rest[..end]).ok()?.parse().ok()?;
                rest[end + 1..].split_at_checked(size)
            });
            let (blob, after) = blob.ok_or_else(|| io::Error::other(format!("git lacks {id}")))?;
            self.blobs.insert(id.to_owned(), Entry::new(Mode::File, blob));
            rest = after.get(1..).unwrap_or_default();
        }
        Ok(())
    }
}

/// A line of `git ls-tree`.
struct Listed<'a> {
    path: PathBuf,
    mode: Mode,
    id: &'a str,
    size: u64,
}

impl<'a> Listed<'a> {
    /// `None` for what a folder's tree would not hold either, or no checkout would write.
    fn read(line: &'a [u8]) -> Option<Self> {
        let (about, name) = line.split_at(memchr::memchr(b'\t', line)?);
        let (mut about, path) =
            (str::from_utf8(about).ok()?.split_whitespace(), path_of(&name[1..]));
        let mode = match about.next()? {
            "100755" => Mode::Executable,
            "120000" => Mode::Link,
            "160000" => Mode::EmptyFolder,
            _ => Mode::File,
        };
        let (id, size) = (about.nth(1)?, about.next()?.parse().unwrap_or(0));
        let is_plain =
            |part: Component| matches!(part, Component::Normal(name) if !names_clutter(name));
        let is_kept = path.components().all(is_plain);
        is_kept.then_some(Self { path, mode, id, size })
    }
}
