//! One side of a comparison: where its replies come from, and what they show about it.

mod fit;
pub mod imported;
mod live;
mod stored;

use std::sync::Arc;

use pi_eval_backends::{Backend, Config, Observed, SNAPSHOT, Settings, WEIGHTS};
use pi_eval_config::Label;
use pi_eval_core::evidence::{Check, Evidence, Resolved, SideEvidence};
use pi_eval_core::{Error, Refusal, Reply, Thinking};
use pi_eval_suite::{Action, Answers, Task};
use serde_json::Value;

use self::imported::Imported;
pub(crate) use self::live::{Baseline, Live};
use self::stored::Stored;
use crate::call::{AnyBackend, Client, Composite, Shared};
use crate::conceal::masked;
use crate::event::{Event, Listener};
use crate::preflight::Identity;
use crate::prompts::Prompts;
use crate::recorded::{AnswerFile, Recorded};
use crate::store::Run;
use crate::{Options, Table};

/// Where a side's replies come from.
pub enum Source {
    /// A config, live or recorded.
    Config(Config),
    /// One repetition that has been read already.
    Answers(Box<AnswerFile>),
    /// A run in a store, as it stands. No call is made for it.
    Stored(Run),
    /// Another harness's log.
    Imported(Imported),
    /// A back end of your own. The config gives its name, label, system prompt, template and price.
    Custom(Config, Box<dyn Backend>),
    /// The same, for one that calls other configs.
    Composite(Config, Box<dyn Composite>),
}

impl Source {
    /// The name that reports use.
    pub fn name(&self) -> String {
        match self {
            Self::Config(config) | Self::Custom(config, _) | Self::Composite(config, _) => {
                config.name.clone()
            }
            Self::Answers(file) => file.config.name.clone(),
            Self::Stored(run) => format!("{}@{}", run.name(), run.id()),
            Self::Imported(log) => log.name.clone(),
        }
    }
}

pub(crate) struct Side {
    pub name: String,
    kind: Kind,
    label: Label,
    /// The evidence in the replies that have been read.
    observed: Observed,
    /// Keeps a second reading from repeating a notice.
    was_read: bool,
}

enum Kind {
    Live(Box<Live>),
    Recorded(Box<Recorded>),
    Stored(Box<Stored>),
    Imported(Imported),
}

impl Side {
    pub fn new(
        source: Source,
        tasks: &[Task],
        options: &Options,
        shared: &Arc<Shared>,
    ) -> Result<Self, Error> {
        let name = source.name();
        let side =
            |kind, label, observed| Ok(Self { name, kind, label, observed, was_read: false });
        let (backend, config) = match source {
            Source::Stored(run) => {
                let label = run.info.label.clone();
                let stored = Stored::new(run.clone(), run.pricing);
                return side(Kind::Stored(Box::new(stored)), label, Observed::default());
            }
            Source::Imported(mut log) => {
                log.settings = masked(log.settings);
                return side(Kind::Imported(log), Label::default(), Observed::default());
            }
            Source::Answers(file) => return Self::recorded(&file.config, Some(file.answers)),
            Source::Config(config) if matches!(config.settings, Settings::Recorded(_)) => {
                return Self::recorded(&config, None);
            }
            Source::Config(config) => {
                let config = options.fit(config, tasks);
                (AnyBackend::Single(pi_eval_backends::build(&config)?), config)
            }
            Source::Custom(config, backend) => (AnyBackend::Single(backend), config),
            Source::Composite(config, backend) => (AnyBackend::Composite(backend), config),
        };
        let label = Label::of(&config.settings.claims());
        let tools = crate::framing::tools(&config);
        let unfit = |task: &Task| {
            let said = task.messages.iter().map(|it| &it.content).chain(&task.followups);
            let mut texts = task.system.iter().chain(said);
            let overruled =
                || texts.find_map(|it| label.overruled_by(it, || format!("task {}", task.id)));
            fit::misfit(&*backend, &tools, task).or_else(overruled)
        };
        let prompting = config.settings.prompting();
        let mut own = prompting.system.iter().chain(&prompting.template);
        let overruled = own.find_map(|text| label.overruled_by(text, || "the config".to_owned()));
        if let Some(check) = overruled.or_else(|| tasks.iter().find_map(unfit)) {
            return Err(Refusal::of(&config.name, check).into());
        }
        tasks
            .iter()
            .flat_map(|task| task.actions.values())
            .try_for_each(Action::require_sandbox)?;
        let client = Client::new(&config, backend, tasks, shared.clone())?;
        side(Kind::Live(Box::new(Live::new(client))), label, Observed::default())
    }

    fn recorded(config: &Config, loaded: Option<Answers>) -> Result<Self, Error> {
        let recorded = Recorded::open(config, loaded)?;
        let (label, observed) = (recorded.label(config), recorded.testimony());
        let kind = Kind::Recorded(Box::new(recorded));
        Ok(Self { name: config.name.clone(), kind, label, observed, was_read: false })
    }

    /// The columns that it adds to each prompt.
    pub fn columns(&self) -> Vec<String> {
        match &self.kind {
            Kind::Live(live) => crate::framing::columns(&live.resolved),
            Kind::Stored(stored) => crate::framing::columns(stored.run.settings()),
            Kind::Recorded(recorded) => crate::framing::columns(&recorded.settings),
            Kind::Imported(_) => Vec::new(),
        }
    }

    /// Whether its replies are, or once were, filed by prompt, so that one can answer several tasks.
    pub fn files_by_prompt(&self) -> bool {
        match &self.kind {
            Kind::Live(_) | Kind::Stored(_) => true,
            Kind::Recorded(recorded) => recorded.stamps().next().is_some(),
            Kind::Imported(_) => false,
        }
    }

    pub fn is_in_the_store(&self) -> bool {
        matches!(self.kind, Kind::Live(_) | Kind::Stored(_))
    }

    /// The model that it asks for and the one that answers, by its probes or else by its replies.
    pub fn models(&self) -> (Option<String>, Option<String>) {
        let probed = self.live().and_then(|live| live.facts.deployment.details.get(SNAPSHOT));
        let served = probed.and_then(Value::as_str).or(self.observed.snapshot(&self.label));
        let asked = match &self.kind {
            Kind::Recorded(recorded) => recorded.model_asked_for(),
            _ => self.label.model.clone(),
        };
        (asked, served.map(str::to_owned))
    }

    /// Forgets the replies that were read, as it has taken up another run.
    pub fn start_over(&mut self) {
        self.observed = Observed::default();
    }

    pub fn live(&self) -> Option<&Live> {
        match &self.kind {
            Kind::Live(live) => Some(live),
            _ => None,
        }
    }

    pub fn live_mut(&mut self) -> Option<&mut Live> {
        self.live_and_observed().map(|(live, _)| live)
    }

    pub fn live_and_observed(&mut self) -> Option<(&mut Live, &Observed)> {
        match &mut self.kind {
            Kind::Live(live) => Some((live, &self.observed)),
            _ => None,
        }
    }

    pub fn rewind(&mut self) {
        (self.observed.reasoned, self.observed.unreasoned) = (0, 0);
        self.observed.reviews.clear();
        match &mut self.kind {
            Kind::Live(live) => live.stored.iter_mut().for_each(Stored::rewind),
            Kind::Stored(stored) => stored.rewind(),
            Kind::Recorded(_) | Kind::Imported(_) => {}
        }
    }

    /// The stored runs whose replies this side holds without being live.
    pub fn baselines(&self) -> Vec<Baseline> {
        match &self.kind {
            Kind::Live(_) | Kind::Imported(_) => Vec::new(),
            Kind::Recorded(recorded) => {
                recorded.stamps().map(|stamp| Baseline { stamp, name: None }).collect()
            }
            Kind::Stored(stored) => {
                let name = Some(stored.run.name().to_owned());
                vec![Baseline { stamp: stored.run.stamp(), name }]
            }
        }
    }

    pub fn identity(&self) -> Identity<'_> {
        match &self.kind {
            Kind::Live(live) => Identity::Live {
                resolved: &live.resolved,
                effective: live.attestation().map(|attestation| {
                    let mut effective = attestation.effective.clone();
                    if self.observed.thinks_no_more_than_off(&self.label, &effective) {
                        effective.insert("thinking".to_owned(), Thinking::Off.as_str().into());
                    }
                    effective
                }),
            },
            Kind::Recorded(recorded) => Identity::Saved(&recorded.identity),
            Kind::Stored(stored) => Identity::Saved(&stored.identity),
            Kind::Imported(log) => Identity::Saved(&log.identity),
        }
    }

    pub fn read<T: Send>(
        &mut self,
        prompts: &Prompts,
        reps: usize,
        table: &mut Table<T>,
        map: &(impl Fn(usize, &Reply) -> T + Sync),
        listener: Listener,
    ) -> Result<(), Error> {
        let (stored, is_live) = match &mut self.kind {
            Kind::Recorded(recorded) => {
                return recorded.read(prompts, reps, table, &mut self.observed, map);
            }
            Kind::Imported(log) => {
                let map = |task, mut reply, _: Option<&_>| {
                    prompts.concealer.conceal(&mut reply, [task]);
                    map(task, &reply)
                };
                let unused = log.read(prompts.tasks, reps, table, &map)?;
                if unused > 0 && !std::mem::replace(&mut self.was_read, true) {
                    let (name, all) = (&self.name, log.tasks.len());
                    listener(Event::Notice(&format!(
                        "{name}: the suite lacks {unused} of the log's {all} tasks, which are left out"
                    )));
                }
                return Ok(());
            }
            Kind::Stored(stored) => (&mut **stored, false),
            Kind::Live(live) => match &mut live.stored {
                Some(stored) => (stored, true),
                None => return Ok(()),
            },
        };
        stored.read(prompts, reps, table, &mut self.observed, map)?;
        if let Some(notice) = stored.damage_notice() {
            listener(Event::Notice(&notice));
        }
        let mismatch = if is_live { None } else { stored.other_prompts(prompts, table)? };
        mismatch.map_or(Ok(()), |check| Err(Refusal::of(&self.name, check).into()))
    }

    /// This side's evidence so far, and the checks in it that refuse the run.
    pub fn evidence(&self) -> (SideEvidence, Vec<Check>) {
        let of_run = |run: &Run| run.info.attestation.clone().unwrap_or_default().checks;
        let (mut checks, settings, run) = match &self.kind {
            Kind::Live(live) => (
                live.attestation().map(|a| a.checks.clone()).unwrap_or_default(),
                &live.resolved,
                live.run(),
            ),
            Kind::Recorded(recorded) => (recorded.checks(&self.label), &recorded.settings, None),
            Kind::Stored(stored) => (of_run(&stored.run), stored.run.settings(), Some(&stored.run)),
            Kind::Imported(log) => (log.checks(), &log.settings, None),
        };
        self.observed.revise(&self.label, &mut checks);
        let allowed = self.label.allow_unverified;
        let refusing = checks.iter().filter(|check| check.refuses(allowed)).cloned().collect();
        match &self.kind {
            Kind::Recorded(recorded) => checks.extend(recorded.taken_on_trust()),
            _ => checks.extend(sent_settings(settings)),
        }
        let facts = run.and_then(|run| run.facts().ok()).unwrap_or_default();
        let details =
            self.live().map_or(&facts, |live| &live.facts).deployment.details.get(WEIGHTS);
        let weights = details.or(facts.deployment.details.get(WEIGHTS)).cloned();
        let (asked, served) = self.models();
        let evidence = SideEvidence {
            asked,
            served,
            weights: match &self.kind {
                Kind::Recorded(recorded) => recorded.weights(),
                _ => weights,
            },
            name: self.name.clone(),
            recorded: matches!(self.kind, Kind::Recorded(_) | Kind::Imported(_)),
            run: run.filter(|run| Run::is_at(run.dir())).map(Run::id),
            stamp: run.map(Run::stamp),
            settings: settings.clone(),
            checks,
        };
        (evidence, refusing)
    }
}

fn sent_settings(settings: &Resolved) -> impl Iterator<Item = Check> {
    ["temperature", "seed", "max_tokens"].into_iter().filter_map(|setting| {
        Some(Check::passed(setting, settings.get(setting)?, Evidence::Sent, "sent as written"))
    })
}
