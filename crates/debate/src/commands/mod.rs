//! One function for each command.

mod session;

use std::path::{Path, PathBuf};

use pi_eval_core::Error;
use pi_eval_core::evidence::{Check, Evidence};
use pi_eval_core::secrets::{Scope, redact};
use pi_eval_report::Page;
use pi_eval_runner::config::Config;
use pi_eval_runner::system::runtime;
use pi_eval_runner::{Exchange, Line};
use rust_decimal::Decimal;

use self::session::{Session, Speakers, explained};
use crate::engine::{Goal, preflight};
use crate::folder::{Commands, ConfigRef, Folder, Header, History, VERSION, digest};
use crate::language::Language;
use crate::record::{Event, Record, Spent};
use crate::setup::{Connect, Rules, Setup, checked_rounds, distinct_names};
use crate::summary::Summary;
use crate::view::{Synthesis, Transcript};

const LONGEST_TOPIC: usize = 20_000;
const LONGEST_REMARK: usize = 4_000;
/// Long sources raise a style's rounds to this at most; more is the user's to ask for.
const MOST_ROUNDS_UNASKED: usize = 50;
/// Enough for every speaker's research at once.
const CONCURRENCY: usize = 64;

/// What a debate needs from the program that runs it.
#[derive(Clone, Copy)]
pub struct Host<'a> {
    /// Opens the speakers.
    pub connect: Connect<'a>,
    /// Sees each part of the transcript as it is saved.
    pub watch: &'a dyn Fn(&Page),
    /// Hears of what went wrong beside the debate, such as a notify command.
    pub warn: &'a dyn Fn(&str),
}

/// A debate to start.
#[derive(Debug, Clone)]
pub struct NewDebate {
    /// What to debate.
    pub topic: String,
    /// The speakers. To be resumed, each must come from a file or a shorthand.
    pub speakers: Vec<Config>,
    /// A config with no side, which steers between rounds and writes the conclusion.
    pub moderator: Option<Config>,
    /// A name or a tag, such as `Korean` or `ko`. The default is the topic's language.
    pub language: Option<String>,
    /// How to debate.
    pub rules: Rules,
    /// A folder that is new or empty.
    pub out: PathBuf,
    /// The most to spend, in USD, over all resumes.
    pub budget: Option<Decimal>,
    /// A program that reads a query and prints what it finds.
    pub search: Option<Vec<String>>,
    /// A program that reads each report, and the synthesis.
    pub notify: Option<Vec<String>>,
    /// A program that reads a JSON list of texts and prints their vectors, to find circling by meaning.
    pub embed: Option<Vec<String>>,
    /// The seconds that each of those three may take.
    pub command_timeout: f64,
    /// The folder of the personas' memories.
    pub memory: Option<PathBuf>,
}

/// What changes when a debate goes on.
#[derive(Debug, Clone, Copy, Default)]
pub struct Resume {
    /// A new round limit. One beyond the rounds so far reopens a debate that has ended.
    pub rounds: Option<usize>,
    /// A new budget for the whole debate.
    pub budget: Option<Decimal>,
    /// Take speakers whose configs have changed, and say so in the transcript.
    pub allow_changed: bool,
}

/// Examines the speakers, then runs a debate until it ends or a turn fails.
///
/// This and the other commands block: from async code, use them on a thread of their own.
pub fn start(new: NewDebate, host: Host) -> Result<Summary, Error> {
    let (mut header, runtime) = (new.header()?, runtime()?);
    let exchange = Exchange::new(CONCURRENCY, new.budget);
    let configs = new.configs();
    let lines = configs.iter().map(|config| (host.connect)(&exchange, config));
    let lines: Vec<Line> = lines.collect::<Result<_, _>>()?;
    let attestations =
        runtime.block_on(preflight(&lines)).map_err(|error| explained(error, new.budget, None))?;
    for (seat, attestation) in attestations.into_iter().enumerate() {
        let name = header.setup.name(seat).to_owned();
        let unverified = attestation.checks.iter().filter(|it| it.evidence == Evidence::Unverified);
        let claim = |check: &Check| format!("{name}: {} {}", check.setting, check.asked);
        header.setup.on_trust.extend(unverified.map(claim));
    }
    header.configs =
        configs.iter().zip(&lines).map(|(config, line)| ConfigRef::of(config, line)).collect();
    header.spent = header.spent.plus(exchange.spend());
    let folder = Folder::create(&new.out, header)?;
    let library = folder.library();
    let mut session =
        Session::take(&folder, &library, &runtime, host)?.ok_or_else(|| busy(&folder))?;
    (host.watch)(&crate::view::opening(&folder.header.setup));
    cautions(&folder.header.setup, library.chars_from(0)).for_each(|it| (host.warn)(&it));
    session.run(Some(Speakers { exchange, lines, before: Spent::default() }))
}

/// What a new debate will do that its user may not expect.
fn cautions(setup: &Setup, source_chars: usize) -> impl Iterator<Item = String> {
    let (rounds, needed) = (setup.style.rounds, setup.style.rounds_to_read(source_chars));
    let reading = if needed > rounds {
        Some(format!(
            "the sources take {needed} rounds to work through, and the limit is {rounds}; \
             `resume --rounds {needed}` reads the rest"
        ))
    } else {
        (needed == rounds && rounds > 1)
            .then(|| format!("the sources take all {rounds} rounds to work through"))
    };
    let headings = match &setup.language {
        Some(Language::Other(name)) => {
            Some(format!("speakers are asked for {name}, but headings are in English"))
        }
        _ => None,
    };
    reading.into_iter().chain(headings)
}

impl NewDebate {
    /// By seat.
    fn configs(&self) -> Vec<Config> {
        self.speakers.iter().chain(&self.moderator).cloned().collect()
    }

    /// All of the header that needs no call, checked.
    fn header(&self) -> Result<Header, Error> {
        let topic = checked_text("topic", &self.topic, LONGEST_TOPIC)?;
        let (format, sources) =
            self.rules.load(self.speakers.len(), Path::new("")).map_err(|it| it.error)?;
        Folder::check_free(&self.out)?;
        let dir =
            std::env::current_dir().map_err(|e| Error::usage(e, "start from another folder"))?;
        let memory = self.memory.as_ref().map(|memory| dir.join(memory));
        let [search, notify, embed] = [&self.search, &self.notify, &self.embed].map(Clone::clone);
        let commands = Commands { search, notify, embed, timeout: self.command_timeout, dir };
        commands.open()?;
        let mut names = distinct_names(&self.configs());
        let moderator = self.moderator.as_ref().and_then(|_| names.pop());
        let mut setup = format.for_topic(&topic, &names, moderator);
        let language = self.language.as_deref().map(Language::named).transpose()?;
        setup.language = language.or_else(|| Language::of_topic(&topic));
        setup.passages = sources.iter().map(|it| it.passages().len()).reduce(|a, b| a + b);
        if self.rules.rounds.is_none() {
            let chars = sources.iter().map(|source| source.text.chars().count()).sum();
            let needed = setup.style.rounds_to_read(chars).min(MOST_ROUNDS_UNASKED);
            setup.style.rounds = setup.style.rounds.max(needed);
        }
        setup.sources = sources.iter().map(|source| source.name.clone()).collect();
        let now = jiff::Timestamp::now();
        let id = format!(
            "{}-{}",
            now.strftime("%Y%m%d-%H%M%S"),
            &digest(&(now, std::process::id()))[..6]
        );
        let (configs, budget, spent) = (Vec::new(), self.budget, Spent::default());
        Ok(Header {
            version: VERSION,
            id,
            setup,
            configs,
            commands,
            memory,
            budget,
            spent,
            sources,
        })
    }
}

/// Goes on with a debate that was killed, paused or stopped by hand, and sends what is unsent.
pub fn resume(dir: &Path, resume: Resume, host: Host) -> Result<Summary, Error> {
    let Resume { rounds, budget, allow_changed } = resume;
    let rounds = rounds.map(checked_rounds).transpose()?;
    let (folder, runtime) = (Folder::open(dir)?, runtime()?);
    let library = folder.library();
    let mut session =
        Session::take(&folder, &library, &runtime, host)?.ok_or_else(|| busy(&folder))?;
    let record = session.record();
    if record.ended && !record.is_stopped_by_hand() && rounds <= Some(record.rounds.len()) {
        return session.run(None);
    }
    let speakers = session.reopen_speakers(budget.or(record.budget), allow_changed)?;
    session.add(Event::Resume { rounds, budget }, Some(&speakers))?;
    session.run(Some(speakers))
}

/// Writes the synthesis of what has been said, and asks for a conclusion if there is none. While
/// the debate runs, it is made from the record alone and is not saved.
pub fn synthesize(dir: &Path, host: Host) -> Result<Synthesis, Error> {
    let (folder, runtime) = (Folder::open(dir)?, runtime()?);
    let library = folder.library();
    let Some(mut session) = Session::take(&folder, &library, &runtime, host)? else {
        let (record, spent) = folder.replay()?;
        return Ok(Synthesis::of(&folder.header.setup, &record, spent));
    };
    let record = session.record();
    let mut concluded = Ok(());
    if record.conclusion().is_none() && record.speech().next().is_some() {
        let speakers = session.reopen_speakers(record.budget, false);
        concluded = speakers.and_then(|speakers| session.drive(Some(&speakers), Goal::Conclude));
    }
    let synthesis = session.write_synthesis()?;
    concluded.map(|()| synthesis)
}

/// Adds the user's words, which the next turns see.
pub fn say(dir: &Path, text: &str, host: Host) -> Result<Summary, Error> {
    let text = checked_text("remark", text, LONGEST_REMARK)?;
    let summary = moderate(dir, &Event::Say { text }, host)?;
    if summary.has_ended() {
        (host.warn)("the debate has ended, so this is heard only if `resume` reopens it");
    }
    Ok(summary)
}

/// Ends a debate once the turns in flight are saved. It starts no further call.
pub fn stop(dir: &Path, host: Host) -> Result<Summary, Error> {
    let summary = moderate(dir, &Event::Stop, host)?;
    if !summary.has_ended() {
        (host.warn)("the debate will stop once the turns in flight have ended");
    }
    Ok(summary)
}

fn moderate(dir: &Path, message: &Event, host: Host) -> Result<Summary, Error> {
    let folder = Folder::open(dir)?;
    folder.post(message)?;
    if let Some(mut session) = Session::take(&folder, &Default::default(), &runtime()?, host)?
        && session.record().is_stopped_by_hand()
    {
        session.end(None)?;
    }
    status(dir)
}

/// Where a debate stands.
pub fn status(dir: &Path) -> Result<Summary, Error> {
    let folder = Folder::open(dir)?;
    let is_running = folder.is_running();
    let (record, spent) = folder.replay()?;
    Ok(Summary::of(&folder, &record, spent, is_running))
}

/// All that has been said in public.
pub fn transcript(dir: &Path) -> Result<Transcript, Error> {
    Folder::open(dir)?.transcript()
}

impl Folder {
    fn transcript(&self) -> Result<Transcript, Error> {
        let History { events, spent } = self.history()?;
        Ok(Transcript::of(&self.header.setup, self.blank_record(), events, spent))
    }

    fn replay(&self) -> Result<(Record, Spent), Error> {
        let (history, mut record) = (self.history()?, self.blank_record());
        history.events.into_iter().for_each(|event| record.apply(event));
        Ok((record, history.spent))
    }

    fn library(&self) -> crate::text::sources::SourceIndex {
        crate::text::sources::SourceIndex::new(&self.header.sources)
    }
}

fn busy(folder: &Folder) -> Error {
    let message = format!("the debate in {} is already running", folder.dir.display());
    Error::usage(
        message,
        "follow it with `pi-eval debate status`, or end it with `pi-eval debate stop`",
    )
}

fn checked_text(what: &str, text: &str, longest: usize) -> Result<String, Error> {
    match text.trim().chars().count() {
        0 => Err(Error::usage(format!("the {what} is empty"), "write it in quotes")),
        length if length > longest => {
            let message = format!("the {what} is over {longest} characters");
            Err(Error::usage(message, "shorten it; long texts belong in --source"))
        }
        _ => Ok(redact(text.trim(), Scope::Reply).into_owned()),
    }
}
