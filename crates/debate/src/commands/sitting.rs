//! One process's time with a debate's folder.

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
use crate::engine::{Cast, Debate, Goal, Halt, Keeper, drive, is_over_budget};
use crate::folder::{Folder, Journal, Memory, Place, go_on};
use crate::record::{Digests, Event, Finding, Record, Spent};
use crate::text::reading::Tool;
use crate::text::sources::Library;
use crate::view::{self, Summary, Synthesis};

pub(super) struct Speakers {
    pub exchange: Exchange,
    pub voices: Vec<Line>,
    /// What was spent before this exchange was opened.
    pub before: Spent,
}

pub(super) struct Sitting<'a> {
    folder: &'a Folder,
    debate: Debate<'a>,
    desk: Desk<'a>,
    runtime: &'a Runtime,
    /// What each speaker's config was when it last spoke.
    digests: Vec<Digests>,
}

struct Desk<'a> {
    journal: Journal<'a>,
    host: Host<'a>,
    spent: Spent,
}

struct Clerk<'a, 'b>(&'b mut Desk<'a>, Option<&'b Speakers>);

impl Keeper for Clerk<'_, '_> {
    fn keep(&mut self, debate: &Debate, event: &Event) -> Result<(), Error> {
        let Self(desk, speakers) = self;
        desk.spent = speakers.map_or(desk.spent, |it| it.before.plus(it.exchange.spend()));
        let page = view::entry(debate.setup, event);
        desk.journal.add(event, desk.spent, page.as_ref())?;
        page.iter().for_each(desk.host.watch);
        match event {
            Event::Notified { id, error: Some(error) } => {
                (desk.host.warn)(&format!("{id} was not sent, and `resume` tries again: {error}"));
            }
            Event::Finding(Finding { error: Some(error), .. }) => {
                (desk.host.warn)(&format!("a research call failed: {error}"));
            }
            _ => {}
        }
        Ok(())
    }

    fn inbox(&mut self, heard: usize) -> Result<Vec<Event>, Error> {
        self.0.journal.inbox(heard)
    }
}

impl<'a> Sitting<'a> {
    /// `None` if another process has the debate.
    pub fn take(
        folder: &'a Folder,
        library: &'a Library,
        runtime: &'a Runtime,
        host: Host<'a>,
    ) -> Result<Option<Self>, Error> {
        let Some((journal, history)) = folder.take()? else { return Ok(None) };
        let header = &folder.header;
        let search = header.commands.search.as_ref().map(|_| Tool::Search);
        let outside = search.into_iter().chain(header.memory.as_ref().map(|_| Tool::Memory));
        let mut debate =
            Debate::new(&header.setup, library, outside.collect(), folder.blank_record());
        let mut digests = Vec::from_iter(header.configs.iter().map(|place| place.digests.clone()));
        for event in history.events {
            if let Event::Changed { seat, digests: now, .. } = &event {
                digests[*seat].clone_from(now);
            }
            debate.apply(event);
        }
        let desk = Desk { journal, host, spent: history.spent };
        let mut sitting = Self { folder, debate, desk, runtime, digests };
        for message in sitting.desk.journal.inbox(sitting.record().heard)? {
            sitting.add(message, None)?;
        }
        Ok(Some(sitting))
    }

    pub fn record(&self) -> &Record {
        &self.debate.record
    }

    pub fn add(&mut self, event: Event, speakers: Option<&Speakers>) -> Result<(), Error> {
        self.debate.record_event(&mut Clerk(&mut self.desk, speakers), event)
    }

    /// Opens the speakers again, with what is left of the budget, and checks that they are the same.
    pub fn recall(
        &mut self,
        budget: Option<Decimal>,
        allow_changed: bool,
    ) -> Result<Speakers, Error> {
        let before = self.desk.spent;
        let left = budget.map(|budget| budget.saturating_sub(before.known_usd).max(Decimal::ZERO));
        let mut speakers =
            Speakers { exchange: Exchange::new(CONCURRENCY, left), voices: vec![], before };
        let mut changes = Vec::new();
        for (seat, place) in self.folder.header.configs.iter().enumerate() {
            let config = place.load()?;
            let line = (self.desk.host.connect)(&speakers.exchange, &config)?;
            let (then, digests) = (&self.digests[seat], Place::of(&config, &line).digests);
            let keys = BTreeSet::from_iter(then.keys().chain(digests.keys())).into_iter();
            let settings =
                Vec::from_iter(keys.filter(|key| then.get(*key) != digests.get(*key)).cloned());
            if !settings.is_empty() {
                allow_changed.then_some(()).ok_or_else(|| changed(&config.name, &settings))?;
                changes.push(Event::Changed { seat, digests, settings });
            }
            speakers.voices.push(line);
        }
        if let Err(error) =
            self.runtime.block_on(try_join_all(speakers.voices.iter().map(Line::preflight)))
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
        Ok(Summary::of(self.folder, self.record(), self.desk.spent, false))
    }

    pub fn drive(&mut self, speakers: Option<&Speakers>, goal: Goal) -> Result<(), Error> {
        let (header, dir) = (&self.folder.header, &self.folder.dir);
        let ([search, notify], memory) = (header.commands.open()?, Memory::of(header));
        let cast = Cast {
            voices: speakers.map_or(&[], |speakers| &speakers.voices),
            search: search.as_ref(),
            notify: notify.as_ref(),
            memory: memory.as_ref(),
            task: None,
        };
        let mut clerk = Clerk(&mut self.desk, speakers);
        let error = match self.runtime.block_on(drive(&mut self.debate, &cast, &mut clerk, goal)) {
            Ok(()) => return Ok(()),
            Err(Halt::Turn(why)) => Error::stopped(why, format!("mend that, then {}", go_on(dir))),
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
            (self.desk.host.warn)(&format!(
                "the personas will not remember this: {}",
                error.first_line()
            ));
        }
        self.add(Event::End { stop }, speakers)
    }

    pub fn write_synthesis(&self) -> Result<Synthesis, Error> {
        let synthesis = Synthesis::of(self.debate.setup, self.record(), self.desk.spent);
        for (name, format) in [("synthesis.md", Format::Markdown), ("synthesis.html", Format::Html)]
        {
            let mut bytes = Vec::new();
            synthesis.write(format, &mut bytes).map_err(|error| Error::stopped(error, ""))?;
            self.folder.write(name, &bytes)?;
        }
        Ok(synthesis)
    }
}

/// The runner's errors advise running the same command again, and know only this sitting's budget.
pub(super) fn explained(error: Error, budget: Option<Decimal>, dir: Option<&Path>) -> Error {
    match (budget.filter(|_| is_over_budget(&error)), dir, &error) {
        (Some(budget), _, _) => {
            let (what, remedy) = match matches!(error, Error::UnknownCost(_)) {
                true => (
                    "cannot be kept: a call's cost is unknown",
                    "give each speaker a `price`".to_owned(),
                ),
                false => (
                    "is reached: the next call could pass it",
                    dir.map_or("start again".to_owned(), go_on) + " with a higher --budget",
                ),
            };
            Error::stopped(format!("the budget of ${budget} {what}"), remedy)
        }
        (
            _,
            Some(dir),
            Error::Stopped(_) | Error::OverBudget(_) | Error::UnknownCost(_) | Error::Usage(_),
        ) => Error::stopped(error.first_line(), format!("mend that, then {}", go_on(dir))),
        _ => error,
    }
}

fn changed(name: &str, settings: &[String]) -> Refusal {
    let found = format!("it has changed in: {}", settings.join(", "));
    let remedy = "undo the change, or resume with --allow-changed, which the transcript then shows";
    Refusal::of(name, Check::mismatch("config", "the one that began the debate", found, remedy))
}
