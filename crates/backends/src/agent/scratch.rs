//! A private folder for one agent process: its home, its workspace and its temporary files.

use std::path::{Path, PathBuf};
use std::{fs, io};

use pi_eval_core::secrets;
use pi_eval_process::PrivateFolder;

/// Removed when dropped. Links in it are removed, never followed.
pub(crate) struct Scratch {
    root: PrivateFolder,
    /// The user's files that the process reads its secrets from.
    logins: Vec<PathBuf>,
}

impl Scratch {
    pub fn new() -> io::Result<Self> {
        Ok(Self { root: PrivateFolder::with(&["home", "work", "tmp"])?, logins: Vec::new() })
    }

    pub fn root(&self) -> &Path {
        self.root.path()
    }

    /// Stands in for the folder in which the runtime keeps the user's settings.
    pub fn home(&self) -> PathBuf {
        self.root().join("home")
    }

    pub fn workspace(&self) -> PathBuf {
        self.root().join("work")
    }

    pub fn temporary(&self) -> PathBuf {
        self.root().join("tmp")
    }

    /// Writes a file below the root, and returns its path.
    pub fn write(&self, name: &str, contents: &str) -> io::Result<PathBuf> {
        let path = self.root().join(name);
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::write(&path, contents)?;
        Ok(path)
    }

    /// Links one of the user's files, if it exists, into `folder`. A copy would be a second store
    /// of its secrets, and a token refreshed in the copy would leave the user's own spent.
    pub fn link(&mut self, file: PathBuf, folder: &Path) -> io::Result<()> {
        if let Some(name) = file.file_name().filter(|_| file.exists()) {
            #[cfg(unix)]
            std::os::unix::fs::symlink(&file, folder.join(name))?;
            #[cfg(not(unix))]
            fs::hard_link(&file, folder.join(name))?;
            self.guard(file);
        }
        Ok(())
    }

    /// Keeps the secrets in this file out of all that is stored or shown.
    pub fn guard(&mut self, login: PathBuf) {
        self.logins.push(login);
        self.learn_logins();
    }

    pub fn logins(&self) -> &[PathBuf] {
        &self.logins
    }

    /// A file that the process wrote, unless it has put a link, a pipe or something huge there.
    pub fn read(&self, name: impl AsRef<Path>) -> Option<Vec<u8>> {
        const LARGEST: u64 = 1 << 30;
        let path = self.root().join(name);
        path.symlink_metadata().ok().filter(|it| it.is_file() && it.len() <= LARGEST)?;
        fs::read(path).ok()
    }

    /// The lines of the first `.jsonl` file below `folder`, where a CLI keeps its session.
    pub fn session(&self, folder: &str) -> Vec<serde_json::Value> {
        let walk = walkdir::WalkDir::new(self.root().join(folder)).follow_root_links(false);
        let mut files = walk.max_depth(4).sort_by_file_name().into_iter().flatten();
        let file = files.find(|it| it.path().extension().is_some_and(|it| it == "jsonl"));
        let bytes = file.and_then(|file| self.read(file.path())).unwrap_or_default();
        super::events::parse(&String::from_utf8_lossy(&bytes))
    }

    /// Reads the login files again, since a call may have refreshed them. A server's error can quote
    /// a token, and a model with tools can read one.
    pub fn learn_logins(&self) {
        for text in self.logins.iter().filter_map(|file| fs::read_to_string(file).ok()) {
            secrets::learn_from_login(&serde_json::from_str(&text).unwrap_or_default());
        }
    }

    /// Removes what a task left in the workspace. The folder stays: a process is running in it.
    pub fn empty_workspace(&self) -> io::Result<()> {
        for entry in fs::read_dir(self.workspace())? {
            let entry = entry?;
            let remove =
                if entry.file_type()?.is_dir() { fs::remove_dir_all } else { fs::remove_file };
            remove(entry.path())?;
        }
        Ok(())
    }
}
