//! A debate's folder.
//!
//! `debate.json` is written once. `record.jsonl` gains a line for each event, and a line counts only
//! if it is whole. The other files are made from those two, so a kill cannot leave them wrong for good.

mod header;
mod journal;
mod memory;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use pi_eval_core::Error;
use pi_eval_core::file::replace_file;
use serde::Serialize;

pub(crate) use self::header::{Commands, ConfigRef, Header};
pub(crate) use self::journal::Journal;
pub(crate) use self::memory::Memory;
use crate::record::{Event, Record, Spent};

const HEADER: &str = "debate.json";
const RECORD: &str = "record.jsonl";
const INBOX: &str = "inbox.jsonl";
const TRANSCRIPT: &str = "transcript.md";
const UNFINISHED: &str = ".debate-";
/// Version 1 has no moderator, language or place in the sources, and reads as it is.
pub(crate) const VERSION: u32 = 2;

pub(crate) struct Folder {
    pub dir: PathBuf,
    pub header: Header,
}

/// The events so far.
pub(crate) struct History {
    pub events: Vec<Event>,
    pub spent: Spent,
}

impl Folder {
    /// Refuses a folder that holds anything, except what a killed start left.
    pub fn check_free(dir: &Path) -> Result<(), Error> {
        let is_ours =
            |entry: &fs::DirEntry| entry.file_name().to_string_lossy().starts_with(UNFINISHED);
        match fs::read_dir(dir).map(|entries| entries.flatten().all(|entry| is_ours(&entry))) {
            Ok(true) => Ok(()),
            Ok(false) => Err(taken(dir)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            Err(error) => {
                Err(Error::usage(format!("{}: {error}", dir.display()), "give --out a new folder"))
            }
        }
    }

    pub fn create(dir: &Path, header: Header) -> Result<Self, Error> {
        let write = || -> io::Result<()> {
            fs::create_dir_all(dir)?;
            let mut file = tempfile::Builder::new().prefix(UNFINISHED).tempfile_in(dir)?;
            file.write_all(&serde_json::to_vec_pretty(&header)?)?;
            file.as_file().sync_all()?;
            Ok(file.persist_noclobber(dir.join(HEADER)).map(drop)?)
        };
        match write() {
            Ok(()) => Ok(Self { dir: dir.to_owned(), header }),
            Err(_) if dir.join(HEADER).exists() => Err(taken(dir)),
            Err(error) => Err(unwritable(dir)(error)),
        }
    }

    pub fn open(dir: &Path) -> Result<Self, Error> {
        let path = dir.join(HEADER);
        let bytes = fs::read(&path).map_err(|error| {
            let message = format!("there is no debate in {}: {error}", dir.display());
            Error::usage(message, "give the folder that `pi-eval debate` wrote")
        })?;
        Ok(Self {
            dir: dir.to_owned(),
            header: Header::parse(&bytes).map_err(|why| damaged(&path, why))?,
        })
    }

    pub fn blank_record(&self) -> Record {
        Record::new(self.header.setup.style.rounds, self.header.budget)
    }

    /// Leaves a message for whichever process has the debate, now or later.
    pub fn post(&self, message: &Event) -> Result<(), Error> {
        let path = self.dir.join(INBOX);
        let write = || -> io::Result<()> {
            let mut file = File::options().create(true).append(true).open(&path)?;
            // The first line break closes any line that a killed writer left open.
            file.write_all(format!("\n{}\n", serde_json::to_string(message)?).as_bytes())?;
            file.sync_data()
        };
        write().map_err(unwritable(&path))
    }

    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<(), Error> {
        replace(&self.dir.join(name), bytes)
    }
}

fn replace(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let write = || replace_file(path, |file| file.write_all(bytes));
    let is_current = fs::read(path).is_ok_and(|old| old == bytes);
    if is_current { Ok(()) } else { write().map_err(unwritable(path)) }
}

pub(crate) fn digest(value: &impl Serialize) -> String {
    blake3::hash(&serde_json::to_vec(value).unwrap_or_default()).to_hex()[..16].to_owned()
}

/// It can be pasted into a shell.
pub(crate) fn resume_command(dir: &Path) -> String {
    let dir = dir.to_string_lossy();
    format!("pi-eval debate resume {}", shlex::try_quote(&dir).unwrap_or_default())
}

pub(crate) fn resume_advice(dir: &Path) -> String {
    format!("run `{}`", resume_command(dir))
}

fn taken(dir: &Path) -> Error {
    let remedy = match dir.join(HEADER).exists() {
        true => {
            format!("give --out a new folder, or {}", resume_advice(dir))
        }
        false => "give --out a new folder".to_owned(),
    };
    Error::usage(format!("{} is not empty, and is never overwritten", dir.display()), remedy)
}

fn damaged(path: &Path, why: impl std::fmt::Display) -> Error {
    let remedy = "restore the file, or use the version of pi-eval that wrote it";
    Error::usage(format!("{}: cannot read this debate: {why}", path.display()), remedy)
}

fn unwritable(path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |error| {
        let remedy = "check the free space and permissions there; saved turns are kept";
        Error::stopped(format!("{}: {error}", path.display()), remedy)
    }
}
