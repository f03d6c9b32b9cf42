//! The append-only store of replies.
//!
//! ```text
//! manifest.json                  the format and its version
//! runs/KEY-N/run.json            the resolved config; KEY is its hash, N counts its runs
//! runs/KEY-N/facts.json          what stood behind that config
//! runs/KEY-N/names.json          when it was last run under each name
//! runs/KEY-N/replies-*.jsonl     one file for each process that wrote, one reply on each line
//! locks/                         who is collecting now
//! ```
//!
//! No two processes append to one file, so a torn line is always a last line, and joining stores
//! is copying files.

mod cursor;
mod index;
mod merge;
mod names;
mod run;
mod segment;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use pi_eval_core::Error;
use pi_eval_core::evidence::Resolved;
use pi_eval_core::file::hide_from_git;
use pi_eval_core::secrets::is_mask_of;
use pi_eval_core::stored::Damaged;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::Shard;
use crate::conceal::masked;
pub(crate) use cursor::Cursor;
pub use run::Run;
pub(crate) use run::{RunInfo, Start, key};
pub(crate) use segment::{Record, Writer};

const FORMAT: &str = "pi-eval-store";
const VERSION: u32 = 2;

#[derive(Serialize, Deserialize)]
struct Manifest {
    format: String,
    version: u32,
}

/// A folder of stored runs.
#[derive(Debug, Clone)]
pub struct Store {
    root: PathBuf,
}

fn unreadable(run: &Damaged) -> Error {
    Error::usage(
        &run.fault,
        "restore the file from a copy, delete that run's folder, or use --fresh",
    )
}

impl Store {
    /// Opens the store in `root`. Nothing is created until there is something to save.
    pub fn open(root: &Path) -> Result<Self, Error> {
        let store = Self { root: root.to_owned() };
        if store.exists() {
            let manifest: Manifest = read_json(&store.manifest())?;
            if manifest.format != FORMAT || manifest.version > VERSION {
                let Manifest { format, version } = manifest;
                let message = format!("{} is {format} version {version}", root.display());
                let remedy = format!("upgrade pi-eval: this one reads {FORMAT} version {VERSION}");
                return Err(Error::usage(message, remedy));
            }
        }
        Ok(store)
    }

    /// Whether anything has been saved here.
    pub fn exists(&self) -> bool {
        self.manifest().exists()
    }

    /// Whether `dir` is a store's folder.
    pub fn is_at(dir: &Path) -> bool {
        crate::identity::is_a_store(dir)
    }

    /// Every run that can be read, oldest first.
    pub fn runs(&self) -> Result<Vec<Run>, Error> {
        Ok(self.survey()?.0)
    }

    /// The same, and the runs that cannot be read.
    pub fn survey(&self) -> Result<(Vec<Run>, Vec<Damaged>), Error> {
        self.load("")
    }

    /// The run that `reference` names: its id, a start of its id, or `@NAME` for the one that the
    /// config with that name last ran with, other than as a trial against such a baseline.
    pub fn find(&self, reference: &str) -> Result<Option<Run>, Error> {
        const SHORTEST_PREFIX: usize = 6;
        if let Some(name) = reference.strip_prefix('@') {
            return self.last_used_as(name);
        }
        let mut ids = if reference.len() < SHORTEST_PREFIX { vec![] } else { self.ids(reference)? };
        if ids.iter().any(|id| id == reference) {
            ids.retain(|id| id == reference);
        }
        match ids.as_slice() {
            [] => Ok(None),
            [id] => Run::load(&self.run_dir(id)).map(Some),
            _ => {
                let message = format!("`{reference}` starts the ids of several runs");
                Err(Error::usage(message, format!("name one of {}", ids.join(", "))))
            }
        }
    }

    fn last_used_as(&self, name: &str) -> Result<Option<Run>, Error> {
        let (runs, damaged) = self.survey()?;
        let used = runs.into_iter().filter_map(|run| Some((run.last_used_as(name)?, run)));
        let last = used.max_by_key(|(time, _)| *time);
        // An older run must not stand in for one that may have had the name since.
        let may_be_later = |damaged: &&Damaged| {
            let noted = names::noted_in(&self.run_dir(&damaged.id));
            let begun =
                segment::first_written(&self.run_dir(&damaged.id)).filter(|_| noted.is_empty());
            noted.get(name).copied().or(begun) > last.as_ref().map(|(time, _)| *time)
        };
        damaged.iter().find(may_be_later).map_or(Ok(()), |damaged| Err(unreadable(damaged)))?;
        Ok(last.map(|(_, run)| run.called(name)))
    }

    /// The runs of the config with this key, oldest first.
    pub(crate) fn runs_of(&self, key: &str) -> Result<Vec<Run>, Error> {
        let (runs, damaged) = self.load(key)?;
        let number = |id: &str| run::split_id(id).map(|(_, number)| number);
        let last = runs.iter().map(|run| number(&run.id())).max().flatten();
        let is_newest = |damaged: &&Damaged| number(&damaged.id) > last;
        damaged.iter().find(is_newest).map_or(Ok(runs), |damaged| Err(unreadable(damaged)))
    }

    /// The runs of version 1 with these settings, which it masked by other rules.
    pub(crate) fn masked_otherwise(
        &self,
        plain: &Resolved,
        purpose: Option<&str>,
    ) -> Result<Vec<Run>, Error> {
        let (mut runs, ours) = (self.runs()?, masked(plain.clone()));
        runs.retain(|run| {
            let is_same =
                || *run.settings() == ours || is_mask_of(&json!(run.info.resolved), &json!(plain));
            run.info.start == Start::Unknown && run.is_under(purpose) && is_same()
        });
        Ok(runs)
    }

    /// A run that is not yet saved.
    pub(crate) fn new_run(&self, key: &str, info: RunInfo) -> Result<Run, Error> {
        let ids = self.ids(key)?;
        let last = ids.iter().filter_map(|id| Some(run::split_id(id)?.1)).max().unwrap_or(0);
        Ok(Run::new(self.run_dir(&format!("{key}-{}", last.saturating_add(1))), info))
    }

    fn load(&self, prefix: &str) -> Result<(Vec<Run>, Vec<Damaged>), Error> {
        let (mut runs, mut damaged) = (Vec::new(), Vec::new());
        for id in self.ids(prefix)? {
            match Run::load(&self.run_dir(&id)) {
                Ok(run) => runs.push(run),
                Err(error) => damaged.push(Damaged { id, fault: error.first_line() }),
            }
        }
        runs.sort_by_key(Run::started);
        Ok((runs, damaged))
    }

    /// Takes the right to collect replies for a config, so that no reply is bought twice. Different
    /// shards may hold it together. `on_wait` is called before waiting for another process.
    pub(crate) fn lock(
        &self,
        key: &str,
        shard: Option<Shard>,
        on_wait: &dyn Fn(),
    ) -> Result<Vec<File>, Error> {
        self.create()?;
        let dir = self.root.join("locks");
        let take = |name: String, shared: bool| -> io::Result<File> {
            fs::create_dir_all(&dir)?;
            let file = File::options().create(true).read(true).append(true).open(dir.join(name))?;
            if (if shared { file.try_lock_shared() } else { file.try_lock() }).is_err() {
                on_wait();
                if shared { file.lock_shared() } else { file.lock() }?;
            }
            Ok(file)
        };
        let whole = take(key.to_owned(), shard.is_some());
        let part =
            shard.map(|Shard { index, count }| take(format!("{key}.{index}-{count}"), false));
        [whole].into_iter().chain(part).collect::<io::Result<_>>().map_err(Error::store(&dir))
    }

    fn create(&self) -> Result<(), Error> {
        if self.exists() && read_json::<Manifest>(&self.manifest())?.version == VERSION {
            return Ok(());
        }
        // A folder that the user named may hold files of their own.
        if !self.exists() && self.root.ends_with(pi_eval_config::DEFAULT_STORE) {
            hide_from_git(&self.root).map_err(Error::store(&self.root))?;
        }
        write_json(&self.manifest(), &Manifest { format: FORMAT.to_owned(), version: VERSION })
    }

    fn manifest(&self) -> PathBuf {
        self.root.join("manifest.json")
    }

    fn run_dir(&self, id: &str) -> PathBuf {
        self.root.join("runs").join(id)
    }

    fn ids(&self, prefix: &str) -> Result<Vec<String>, Error> {
        let mut ids = file_names(&self.root.join("runs"))?;
        ids.retain(|id| id.starts_with(prefix) && Run::is_at(&self.run_dir(id)));
        Ok(ids)
    }
}

/// The names in a folder, sorted; none if it does not exist.
pub(crate) fn file_names(dir: &Path) -> Result<Vec<String>, Error> {
    let names = match fs::read_dir(dir) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.and_then(|entries| {
            entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
        }),
    };
    let mut names: Vec<String> = names.map_err(Error::store(dir))?;
    names.sort();
    Ok(names)
}

pub(crate) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T, Error> {
    serde_json::from_slice(&fs::read(path).map_err(Error::store(path))?).map_err(|error| {
        let remedy = "restore the file from a copy, or name another folder with --store";
        Error::usage(format!("{}:{}: {error}", path.display(), error.line()), remedy)
    })
}

pub(crate) fn write_json(path: &Path, value: &impl Serialize) -> Result<(), Error> {
    replace_file(path, |file| {
        let mut json = serde_json::to_vec_pretty(value)?;
        json.push(b'\n');
        file.write_all(&json)
    })
}

/// Writes a file whole or not at all.
fn replace_file(path: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> Result<(), Error> {
    pi_eval_core::file::replace_file(path, fill).map_err(Error::store(path))
}
