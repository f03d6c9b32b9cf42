//! `record.jsonl`, and the transcript that grows with it.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::time::{Duration, Instant};

use pi_eval_core::Error;
use pi_eval_report::Page;
use serde::{Deserialize, Serialize};

use super::{Folder, History, INBOX, RECORD, TRANSCRIPT, damaged, unwritable};
use crate::record::{Event, Kind, Spent};
use crate::view;

/// `status` and `say` hold the lock for a moment, which must not pass for a running debate.
const LOCK_WAIT: Duration = Duration::from_millis(300);

#[derive(Serialize, Deserialize)]
struct Entry<E> {
    #[serde(flatten)]
    event: E,
    spent: Spent,
}

/// The right to add to a debate. One process has it at a time, and loses it however it ends.
pub(crate) struct Journal<'a> {
    folder: &'a Folder,
    record: File,
    transcript: File,
    inbox_bytes: u64,
}

impl Folder {
    pub fn history(&self) -> Result<History, Error> {
        Ok(self.read()?.0)
    }

    /// The history, and the length of the whole lines that hold it.
    fn read(&self) -> Result<(History, u64), Error> {
        let path = self.dir.join(RECORD);
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            read => read.map_err(|error| damaged(&path, error))?,
        };
        let (mut history, mut length) = (History { events: vec![], spent: self.header.spent }, 0);
        let lines =
            bytes.split_inclusive(|byte| *byte == b'\n').filter(|line| line.ends_with(b"\n"));
        let mut rounds = 0;
        for (number, line) in (1..).zip(lines) {
            let at_line = |why: String| damaged(&path, format!("line {number}: {why}"));
            let Entry { event, spent } =
                serde_json::from_slice(line).map_err(|e| at_line(e.to_string()))?;
            if !self.can_follow(&event, rounds) {
                return Err(at_line("it does not follow from the lines before".to_owned()));
            }
            rounds += usize::from(matches!(event, Event::Round(_)));
            history.events.push(event);
            (history.spent, length) = (spent, length + line.len() as u64);
        }
        Ok((history, length))
    }

    fn can_follow(&self, event: &Event, rounds: usize) -> bool {
        let seats = self.header.setup.names().count();
        match event {
            Event::Turn(turn) => {
                let is_in_round = matches!(turn.slot.kind, Kind::Speech | Kind::Research);
                let seats = if is_in_round { self.header.setup.speakers.len() } else { seats };
                turn.slot.seat < seats && (rounds.max(1)..=rounds + 1).contains(&turn.slot.round)
            }
            Event::Finding(finding) => finding.seat < seats,
            Event::Changed { seat, .. } => *seat < seats,
            Event::Round(round) => round.round == rounds + 1,
            _ => true,
        }
    }

    pub fn is_running(&self) -> bool {
        let file = File::open(self.dir.join(RECORD));
        file.is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// Takes the debate over and mends what a kill left; `None` if another process has it.
    pub fn take(&self) -> Result<Option<(Journal<'_>, History)>, Error> {
        let path = self.dir.join(RECORD);
        let append = |name| File::options().create(true).append(true).open(self.dir.join(name));
        let (record, began) = (append(RECORD).map_err(unwritable(&path))?, Instant::now());
        while let Err(error) = record.try_lock() {
            match error {
                TryLockError::Error(error) => return Err(unwritable(&path)(error)),
                TryLockError::WouldBlock if began.elapsed() > LOCK_WAIT => return Ok(None),
                TryLockError::WouldBlock => std::thread::sleep(LOCK_WAIT / 30),
            }
        }
        let (history, length) = self.read()?;
        let cut = File::options().write(true).open(&path).and_then(|file| file.set_len(length));
        cut.map_err(unwritable(&path))?;
        let setup = &self.header.setup;
        let entries = history.events.iter().filter_map(|event| view::entry(setup, event));
        let text = entries.fold(view::opening(setup).markdown(), |text, page| text + &part(&page));
        self.write(TRANSCRIPT, text.as_bytes())?;
        let transcript = append(TRANSCRIPT).map_err(unwritable(&self.dir.join(TRANSCRIPT)))?;
        Ok(Some((Journal { folder: self, record, transcript, inbox_bytes: 0 }, history)))
    }
}

impl Journal<'_> {
    /// Saves an event, and then its part of the transcript.
    pub fn add(&mut self, event: &Event, spent: Spent, shown: Option<&Page>) -> Result<(), Error> {
        let mut write = || -> io::Result<()> {
            self.record
                .write_all((serde_json::to_string(&Entry { event, spent })? + "\n").as_bytes())?;
            self.record.sync_data()?;
            self.transcript.write_all(shown.map(part).unwrap_or_default().as_bytes())
        };
        write().map_err(unwritable(&self.folder.dir))
    }

    /// The user's messages after the first `heard`.
    pub fn inbox(&mut self, heard: usize) -> Result<Vec<Event>, Error> {
        let path = self.folder.dir.join(INBOX);
        if fs::metadata(&path).map_or(0, |file| file.len()) <= self.inbox_bytes {
            return Ok(Vec::new());
        }
        let bytes = fs::read(&path).map_err(|error| damaged(&path, error))?;
        self.inbox_bytes = bytes.len() as u64;
        let lines = bytes.split(|byte| *byte == b'\n');
        let messages = lines.filter_map(|line| serde_json::from_slice(line).ok());
        Ok(messages
            .filter(|it| matches!(it, Event::Say { .. } | Event::Stop))
            .skip(heard)
            .collect())
    }
}

fn part(page: &Page) -> String {
    format!("\n{}", page.markdown())
}
