//! A debate as a back end: its reply is its final answer, and its cost is that of all its turns.

use std::path::PathBuf;

use pi_eval_core::evidence::{Attestation, Check, Resolved};
use pi_eval_core::{Error, Outcome, Reply, Tab, secrets};
use pi_eval_runner::backend::{self, Backend, BoxFuture, Failure};
use pi_eval_runner::config::{Config, Settings};
use pi_eval_runner::{Caller, Composite, Estimate, Exchange, Line, Request};
use pi_eval_suite::Task;
use rust_decimal::Decimal;
use serde_json::{Value, json};

use crate::catalog::{PERSONAS, STYLES};
use crate::engine::{Debate, EventSink, Goal, Halt, MOST_LOOKUPS, Participants, drive, preflight};
use crate::folder::digest;
use crate::record::Record;
use crate::setup::{Connect, Format, RuleError, Rules};
use crate::text::sources::{Source, SourceIndex};

/// Raised when the engine's prompts or rules change, so that older debates are not reused.
const ENGINE: u32 = 3;
/// For estimates: the bytes of a prompt beside its topic, turns and sources.
const OTHER_PROMPT_BYTES: usize = 12_000;

/// What a debate's config is made of.
pub struct Parts {
    /// The speakers' configs, and then the moderator's.
    pub configs: Vec<Config>,
    /// The style, persona and source files.
    pub files: Vec<PathBuf>,
    /// A digest of the style and the personas, built-in ones included.
    pub digest: String,
    speakers: usize,
    format: Format,
    sources: Vec<Source>,
}

/// Reads all that a `backend = "debate"` config names.
pub fn parts(config: &Config) -> Result<Parts, Error> {
    backend::reject_foreign_keys(config)?;
    let Settings::Debate(settings) = config.settings.clone() else {
        return Err(config.invalid("backend", "this is no debate", "write backend = \"debate\""));
    };
    let dir = config.path("");
    let names = settings.speakers.ok_or_else(|| config.lacks("speakers", r#"["one", "other"]"#))?;
    let speakers = names.iter().map(|name| config.referenced("speakers", name));
    let moderator = settings.moderator.iter().map(|name| config.referenced("moderator", name));
    let configs = speakers.chain(moderator).collect::<Result<Vec<_>, _>>()?;
    let speakers = names.len();
    let rules = Rules {
        style: settings.style,
        rounds: settings.rounds,
        personas: settings.personas.unwrap_or_default(),
        sources: settings.sources.unwrap_or_default(),
    };
    let (format, sources) =
        rules.load(speakers, &dir).map_err(|RuleError { key, error }| match error {
            Error::Usage(it) => config.invalid(key, it.message, it.remedy),
            error => error,
        })?;
    let style = rules.style.iter().filter_map(|name| STYLES.file(name, &dir));
    let personas = rules.personas.iter().filter_map(|name| PERSONAS.file(name, &dir));
    let files = style.chain(personas).chain(rules.sources.iter().map(|path| dir.join(path)));
    Ok(Parts {
        configs,
        speakers,
        files: files.collect(),
        digest: digest(&format),
        format,
        sources,
    })
}

/// The back end for a debate's parts. Its speakers are opened on `exchange`.
pub fn backend(
    parts: Parts,
    exchange: &Exchange,
    connect: Connect,
) -> Result<Box<dyn Composite>, Error> {
    let Parts { configs, speakers, digest: rules, format, sources, .. } = parts;
    let voices = configs.iter().map(|config| connect(exchange, config));
    let voices = voices.collect::<Result<Vec<_>, _>>()?;
    // Letters, so that renaming a config changes no prompt.
    let names = Vec::from_iter(('A'..='Z').take(speakers).map(String::from));
    let settings = |line: &Line| json!(line.resolved());
    let mut resolved = Resolved::from([
        ("backend".to_owned(), "debate".into()),
        ("style".to_owned(), format!("{} ({rules}, engine {ENGINE})", format.style.name).into()),
        ("rounds".to_owned(), format.style.rounds.into()),
        ("speakers".to_owned(), Value::from_iter(voices[..speakers].iter().map(settings))),
    ]);
    resolved.extend(voices.get(speakers).map(|line| ("moderator".to_owned(), settings(line))));
    resolved.extend((!sources.is_empty()).then(|| ("sources".to_owned(), digest(&sources).into())));
    Ok(Box::new(Debater { voices, names, format, library: SourceIndex::new(&sources), resolved }))
}

struct Debater {
    /// By seat.
    voices: Vec<Line>,
    /// The speakers'.
    names: Vec<String>,
    format: Format,
    library: SourceIndex,
    resolved: Resolved,
}

impl EventSink for Tab {
    fn count_reply(&mut self, seat: usize, reply: &Reply) {
        self.add(seat, reply);
    }
}

impl Debater {
    fn moderator(&self) -> Option<String> {
        (self.voices.len() > self.names.len()).then(|| "Moderator".to_owned())
    }

    async fn answer(&self, request: &Request) -> Result<Reply, Failure> {
        let mut setup = self.format.for_topic(request.prompt(), &self.names, self.moderator());
        setup.is_task = true;
        let record = Record::new(setup.style.rounds, None);
        let mut debate = Debate::new(&setup, &self.library, Vec::new(), record);
        let participants =
            Participants { lines: &self.voices, task: Some(request), ..Participants::default() };
        let mut tab = Tab::default();
        let reply = match drive(&mut debate, &participants, &mut tab, Goal::Finish).await {
            Ok(()) => {
                let text = debate.record.conclusion().map_or("", |turn| &turn.text);
                // No grader saw it before a credential was taken out.
                Reply { redacted: text.contains(secrets::MARK).then(Vec::new), ..Reply::text(text) }
            }
            // Never `truncated` or `filtered`, which a suite may grade.
            Err(Halt::Turn(why)) => Reply::failed(Outcome::Error, why),
            Err(Halt::Run(error)) => return Err(error.into()),
        };
        Ok(tab.charged_to(reply))
    }

    /// The most calls that each seat can get.
    fn most_calls(&self) -> Vec<usize> {
        let (style, seats) = (&self.format.style, self.names.len());
        let reports = style.report_every.map_or(0, |every| style.rounds.div_ceil(every));
        let mut calls = vec![reports; seats];
        match self.moderator() {
            Some(_) => calls.push(style.rounds),
            None => calls[0] += 1,
        }
        for (round, phase) in
            (1..=style.rounds).flat_map(|n| style.phases.iter().map(move |p| (n, p)))
        {
            let each = if phase.private { 1 + MOST_LOOKUPS } else { 1 };
            phase.seats(round, seats).for_each(|seat| calls[seat] += each);
        }
        calls
    }
}

impl Backend for Debater {
    fn resolved(&self) -> Resolved {
        self.resolved.clone()
    }

    fn call<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply, Failure>> {
        Box::pin(self.answer(request))
    }

    fn attest<'a>(&'a self, _: &'a Caller) -> BoxFuture<'a, Result<Attestation, Error>> {
        Box::pin(async {
            let mut checks = Vec::new();
            let names = self.names.iter().cloned().chain(self.moderator());
            for (name, attestation) in names.zip(preflight(&self.voices).await?) {
                checks.extend(attestation.checks_of(&name));
            }
            Ok(Attestation { checks, ..Attestation::default() })
        })
    }

    fn cannot_send(&self, task: &Task) -> Option<Check> {
        let remedy = "use tasks with one prompt and no tools";
        backend::needs_more_than_a_prompt(task, "a debate takes one prompt as its topic", remedy)
    }
}

impl Composite for Debater {
    fn lines(&self) -> &[Line] {
        &self.voices
    }

    fn lines_mut(&mut self) -> &mut [Line] {
        &mut self.voices
    }

    fn estimate(&self, request: &Request) -> Estimate {
        let style = &self.format.style;
        let sources = if self.library.is_empty() { 0 } else { style.source_room() };
        let turns = style.context_chars * if style.report_every.is_some() { 2 } else { 1 };
        let longest =
            request.prompt().repeat(2) + &" ".repeat(4 * (turns + sources) + OTHER_PROMPT_BYTES);
        let mut sum = Estimate { calls: 0, input_usd: None, worst_case_usd: Some(Decimal::ZERO) };
        for (line, calls) in self.voices.iter().zip(self.most_calls()) {
            let each = line.estimate(&line.request(&longest));
            sum.calls += calls * each.calls;
            let worst = each.worst_case_usd.and_then(|usd| usd.checked_mul(calls.into()));
            sum.worst_case_usd = sum.worst_case_usd.zip(worst).and_then(|(a, b)| a.checked_add(b));
        }
        sum
    }
}
