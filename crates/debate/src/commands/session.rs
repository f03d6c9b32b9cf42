//! One process's work on a debate: it holds the folder, and records each event there.

use std::collections::BTreeSet;
use std::path::Path;

use futures_util::future::try_join_all;
use pi_eval_core::evidence::Check;
use pi_eval_core::{Error, Refusal};
use pi_eval_report::{Format, Report};
use pi_eval_runner::{Exchange, Line};
use rust_decimal::Decimal;
use tokio::runtime::Runtime;

use super::{CONCURRENCY, Host};
use crate::engine::{Debate, EventSink, Goal, Halt, Participants, drive};
use crate::folder::{ConfigRef, Folder, Journal, Memory, resume_advice};
use crate::record::{Digests, Event, Finding, Record, Spent};
use crate::summary::Summary;
use crate::text::reading::Tool;
use crate::text::sources::SourceIndex;
use crate::view::{self, Synthesis};

pub(super) struct Speakers {
    pub exchange: Exchange,
    pub lines: Vec<Line>,
    /// What was spent before this exchange was opened.
    pub before: Spent,
}

pub(super) struct Session<'a> {
    folder: &'a Folder,
    debate: Debate<'a>,
    log: Log<'a>,
    runtime: &'a Runtime,
    /// What each speaker's config was when it last spoke.
    digests: Vec<Digests>,
}

/// Where a session's events go.
struct Log<'a> {
    journal: Journal<'a>,
    host: Host<'a>,
    spent: Spent,
}

/// A [`Log`], and the speakers whose spending it records.
struct Recorder<'a, 'b>(&'b mut Log<'a>, Option<&'b Speakers>);

impl EventSink for Recorder<'_, '_> {
    fn save(&mut self, debate: &Debate, event: &Event) -> Result<(), Error> {
        let Self(log, speakers) = self;
        log.spent = speakers.map_or(log.spent, |it| it.before.plus(it.exchange.spend()));
        let page = view::entry(debate.setup, event);
        log.journal.add(event, log.spent, page.as_ref())?;
        page.iter().for_each(log.host.watch);
        match event {
            Event::Notified { id, error: Some(error) } => {
                (log.host.warn)(&format!("{id} was not sent, and `resume` tries again: {error}"));
            }
            Event::Meanings { error: Some(error), .. } => {
                (log.host.warn)(&format!(
                    "--embed failed, so this round is judged by its words: {error}"
                ));
            }
            Event::Finding(Finding { error: Some(error), .. }) => {
                (log.host.warn)(&format!("a research call failed: {error}"));
            }
            _ => {}
        }
        Ok(())
    }

    fn inbox(&mut self, heard: usize) -> Result<Vec<Event>, Error> {
        self.0.journal.inbox(heard)
    }
}

impl<'a> Session<'a> {
    /// `None` if another process has the debate.
    pub fn take(
        folder: &'a Folder,
        library: &'a SourceIndex,
        runtime: &'a Runtime,
        host: Host<'a>,
    ) -> Result<Option<Self>, Error> {
        let Some((journal, history)) = folder.take()? else { return Ok(None) };
        let header = &folder.header;
        let search = header.commands.search.as_ref().map(|_| Tool::Search);
        let outside = search.into_iter().chain(header.memory.as_ref().map(|_| Tool::Memory));
        let mut debate =
            Debate::new(&header.setup, library, outside.collect(), folder.blank_record());
        debate.embeds = header.commands.embed.is_some();
        let mut digests = Vec::from_iter(header.configs.iter().map(|place| place.digests.clone()));
        for event in history.events {
            if let Event::Changed { seat, digests: now, .. } = &event {
                digests[*seat].clone_from(now);
            }
            debate.apply(event);
        }
        let log = Log { journal, host, spent: history.spent };
        let mut session = Self { folder, debate, log, runtime, digests };
        for message in session.log.journal.inbox(session.record().heard)? {
            session.add(message, None)?;
        }
        Ok(Some(session))
    }

    pub fn record(&self) -> &Record {
        &self.debate.record
    }

    pub fn add(&mut self, event: Event, speakers: Option<&Speakers>) -> Result<(), Error> {
        self.debate.record_event(&mut Recorder(&mut self.log, speakers), event)
    }

    /// Opens the speakers again, with what is left of the budget, and checks that they are the same.
    pub fn reopen_speakers(
        &mut self,
        budget: Option<Decimal>,
        allow_changed: bool,
    ) -> Result<Speakers, Error> {
        let before = self.log.spent;
        let left = budget.map(|budget| budget.saturating_sub(before.known_usd).max(Decimal::ZERO));
        let mut speakers =
            Speakers { exchange: Exchange::new(CONCURRENCY, left), lines: vec![], before };
        let mut changes = Vec::new();
        for (seat, place) in self.folder.header.configs.iter().enumerate() {
            let config = place.load()?;
            let line = (self.log.host.connect)(&speakers.exchange, &config)?;
            let (then, digests) = (&self.digests[seat], ConfigRef::of(&config, &line).digests);
            let keys = BTreeSet::from_iter(then.keys().chain(digests.keys())).into_iter();
            let settings =
                Vec::from_iter(keys.filter(|key| then.get(*key) != digests.get(*key)).cloned());
            if !settings.is_empty() {
                allow_changed.then_some(()).ok_or_else(|| changed(&config.name, &settings))?;
                changes.push(Event::Changed { seat, digests, settings });
            }
            speakers.lines.push(line);
        }
        if let Err(error) =
            self.runtime.block_on(try_join_all(speakers.lines.iter().map(Line::preflight)))
        {
            let error = explained(error, budget, Some(&self.folder.dir));
            return Err(self.pause(error, Some(&speakers)));
        }
        changes.into_iter().try_for_each(|change| self.add(change, Some(&speakers)))?;
        Ok(speakers)
    }

    /// Takes the debate to its end, and then sends the synthesis.
    pub fn run(&mut self, speakers: Option<Speakers>) -> Result<Summary, Error> {
        if speakers.is_some() {
            self.drive(speakers.as_ref(), Goal::Finish)?;
        }
        self.end(speakers.as_ref())?;
        self.drive(None, Goal::Notify)?;
        Ok(Summary::of(self.folder, self.record(), self.log.spent, false))
    }

    pub fn drive(&mut self, speakers: Option<&Speakers>, goal: Goal) -> Result<(), Error> {
        let (header, dir) = (&self.folder.header, &self.folder.dir);
        let ([search, notify, embed], memory) = (header.commands.open()?, Memory::of(header));
        let participants = Participants {
            lines: speakers.map_or(&[], |speakers| &speakers.lines),
            search: search.as_ref(),
            notify: notify.as_ref(),
            embed: embed.as_ref(),
            memory: memory.as_ref(),
            task: None,
        };
        let mut recorder = Recorder(&mut self.log, speakers);
        let error = match self.runtime.block_on(drive(
            &mut self.debate,
            &participants,
            &mut recorder,
            goal,
        )) {
            Ok(()) => return Ok(()),
            Err(Halt::Turn(why)) => resumable(&why, dir),
            Err(Halt::Run(error)) => explained(error, self.record().budget, Some(dir)),
        };
        Err(self.pause(error, speakers))
    }

    /// Notes why the debate cannot go on. If even that cannot be saved, the first cause is the one to tell.
    fn pause(&mut self, error: Error, speakers: Option<&Speakers>) -> Error {
        let _ = self.add(Event::Pause { error: error.first_line() }, speakers);
        error
    }

    /// The files come before the event, and writing them again changes nothing.
    pub fn end(&mut self, speakers: Option<&Speakers>) -> Result<(), Error> {
        let Some(stop) = self.record().stop().filter(|_| !self.record().ended) else {
            return Ok(());
        };
        self.write_synthesis()?;
        if let Some(memory) = Memory::of(&self.folder.header)
            && let Err(error) = memory.remember(self.debate.setup, self.record())
        {
            (self.log.host.warn)(&format!(
                "the personas will not remember this: {}",
                error.first_line()
            ));
        }
        self.add(Event::End { stop }, speakers)
    }

    pub fn write_synthesis(&self) -> Result<Synthesis, Error> {
        let synthesis = Synthesis::of(self.debate.setup, self.record(), self.log.spent);
        self.write("synthesis.md", &synthesis, Format::Markdown)?;
        self.write("synthesis.html", &synthesis, Format::Html)?;
        self.write("transcript.html", &self.folder.transcript()?, Format::Html)?;
        Ok(synthesis)
    }

    fn write(&self, name: &str, report: &impl Report, format: Format) -> Result<(), Error> {
        let mut bytes = Vec::new();
        report.write(format, &mut bytes).map_err(|error| Error::stopped(error, ""))?;
        self.folder.write(name, &bytes)
    }
}

/// The runner's errors advise running the same command again, and know only this session's budget.
pub(super) fn explained(error: Error, budget: Option<Decimal>, dir: Option<&Path>) -> Error {
    match (error, budget, dir) {
        (Error::UnknownCost(_), Some(budget), _) => {
            let message =
                format!("the budget of ${budget} cannot be kept: a call's cost is unknown");
            Error::stopped(message, "give each speaker a `price`")
        }
        (Error::OverBudget(_), Some(budget), _) => {
            let message =
                format!("the budget of ${budget} is reached: the next call could pass it");
            let again = dir.map_or("start again".to_owned(), resume_advice);
            Error::stopped(message, format!("{again} with a higher --budget"))
        }
        (
            Error::Stopped(it) | Error::OverBudget(it) | Error::UnknownCost(it) | Error::Usage(it),
            _,
            Some(dir),
        ) => resumable(it.message.lines().next().unwrap_or_default(), dir),
        (error, ..) => error,
    }
}

fn resumable(message: &str, dir: &Path) -> Error {
    Error::stopped(message, format!("mend that, then {}", resume_advice(dir)))
}

fn changed(name: &str, settings: &[String]) -> Refusal {
    let found = format!("it has changed in: {}", settings.join(", "));
    let remedy = "undo the change, or resume with --allow-changed, which the transcript then shows";
    Refusal::of(name, Check::mismatch("config", "the one that began the debate", found, remedy))
}
