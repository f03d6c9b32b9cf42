//! The log of attempts: JSON Lines, only ever added to.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Write};

use jiff::Timestamp;
use pi_eval_runner::{Event, Listener};
use serde::{Deserialize, Serialize};

use super::digest::Digests;
use super::judge::Finding;
use super::place::Place;
use super::{digest, file_error, git, refuse};
use crate::Error;

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Line {
    version: u32,
    /// Of the rest of the line.
    digest: String,
    attempt: usize,
    at: Timestamp,
    #[serde(flatten)]
    step: Step,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "step", rename_all = "snake_case")]
pub(super) enum Step {
    /// Written before anything is checked or called.
    Started {
        lock: String,
        pi_eval: String,
    },
    /// Written at the first reply, so that even a killed attempt is known to have drawn. It names the
    /// store by its path from the plan, if that is in the repository.
    Drawing {
        store: Option<String>,
    },
    Ended(Box<End>),
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct End {
    /// How it ended, in words.
    pub outcome: String,
    /// The lock's replies, if this attempt could have added to them.
    pub seal: Option<Seal>,
    /// Set for the one attempt that judged the predictions.
    pub finding: Option<Finding>,
}

pub(super) struct Attempt {
    pub started: Timestamp,
    pub lock: String,
    pub pi_eval: String,
    pub drew: bool,
    pub store: Option<String>,
    /// `None` if it is under way, or was killed.
    pub end: Option<End>,
}

impl Attempt {
    pub fn seal(&self) -> Option<&Seal> {
        self.end.as_ref()?.seal.as_ref()
    }

    pub fn finding(&self) -> Option<&Finding> {
        self.end.as_ref()?.finding.as_ref()
    }
}

/// Every attempt at a plan, under any of its locks.
#[derive(Default)]
pub(super) struct Log {
    pub attempts: Vec<Attempt>,
}

impl Log {
    pub fn read(place: &Place) -> Result<Self, Error> {
        let path = place.log_file();
        let text = match std::fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            text => text.map_err(file_error(&path))?,
        };
        Self::parse(place, &String::from_utf8_lossy(&text))
    }

    fn parse(place: &Place, text: &str) -> Result<Self, Error> {
        let name = place.show(&place.log_file());
        let damaged = |found: String| {
            let remedy = "restore the log, from git if it is committed";
            refuse(place, "attempts", "the log of every attempt", found, remedy)
        };
        let mut log = Self::default();
        for (text, number) in text.lines().zip(1..).filter(|(text, _)| !text.trim().is_empty()) {
            let json = serde_json::from_str::<serde_json::Value>(text).unwrap_or_default();
            if json["version"].as_u64() > Some(VERSION.into()) {
                let message = format!("{name}:{number} has version {}", json["version"]);
                return Err(Error::usage(message, "upgrade pi-eval"));
            }
            let line = Line::deserialize(json).ok().filter(|l| digest::is_signed(text, &l.digest));
            let line = line.ok_or_else(|| damaged(format!("{name}:{number} has been edited")))?;
            let gap = || damaged(format!("lines before {name}:{number} are gone or out of order"));
            log.add(line).ok_or_else(gap)?;
        }
        let present = HashSet::<&str>::from_iter(text.lines());
        if git::records_ever_in(&place.log_file()).iter().any(|line| !present.contains(&**line)) {
            return Err(damaged(format!("{name} lacks lines that were committed to it")));
        }
        Ok(log)
    }

    /// `None` if the line does not follow from those before it.
    fn add(&mut self, line: Line) -> Option<()> {
        match line.step {
            Step::Started { lock, pi_eval } => {
                let (started, drew) = (line.at, false);
                self.attempts.push(Attempt {
                    started,
                    lock,
                    pi_eval,
                    drew,
                    store: None,
                    end: None,
                });
            }
            Step::Drawing { store } => {
                let attempt = self.attempts.last_mut()?;
                (attempt.drew, attempt.store) = (true, store);
            }
            Step::Ended(end) => self.attempts.last_mut()?.end = Some(*end),
        }
        (line.attempt == self.attempts.len()).then_some(())
    }

    pub fn under(&self, lock: &str) -> Vec<&Attempt> {
        self.attempts.iter().filter(|attempt| attempt.lock == lock).collect()
    }
}

/// Writes one attempt. While it lives, no other attempt at the plan can start.
pub(super) struct Writer<'a> {
    place: &'a Place,
    file: File,
    attempt: usize,
}

impl<'a> Writer<'a> {
    /// Waits for its turn, and returns the attempts so far as well.
    pub fn open(place: &'a Place, listener: Listener) -> Result<(Self, Log), Error> {
        let path = place.log_file();
        let open = || -> io::Result<_> {
            let mut file = File::options().create(true).read(true).append(true).open(&path)?;
            if file.try_lock().is_err() {
                listener(Event::Notice("waiting for another process that is running this plan"));
                file.lock()?;
            }
            let mut text = Vec::new();
            io::copy(&mut file, &mut text)?;
            // An editor may have dropped the last line break.
            if text.last().is_some_and(|last| *last != b'\n') {
                file.write_all(b"\n")?;
            }
            Ok((file, text))
        };
        let (file, text) = open().map_err(file_error(&path))?;
        let log = Log::parse(place, &String::from_utf8_lossy(&text))?;
        Ok((Self { place, file, attempt: log.attempts.len() + 1 }, log))
    }

    pub fn write(&self, step: Step) -> Result<(), Error> {
        let (digest, at) = (digest::UNSIGNED.to_owned(), Timestamp::now());
        let line = Line { version: VERSION, digest, attempt: self.attempt, at, step };
        let write = || {
            (&self.file)
                .write_all((digest::sign(&serde_json::to_string(&line)?) + "\n").as_bytes())?;
            self.file.sync_data()
        };
        write().map_err(file_error(&self.place.log_file()))
    }
}

/// What a store held for a lock when an attempt ended.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Seal {
    /// Failed calls do not count: to make them again is no second draw.
    pub replies: usize,
    /// By path in the store.
    pub files: Digests,
}
