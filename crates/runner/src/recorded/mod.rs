//! The `recorded` back end: one file of answers for each repetition.

mod export;
mod meta;
mod single;

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use pi_eval_backends::{Config, Observed, RecordedSettings, Settings, reject_foreign_keys};
use pi_eval_config::Label;
use pi_eval_core::evidence::{Check, Evidence, Resolved};
use pi_eval_core::{Error, Refusal, Reply};
use pi_eval_suite::{Answers, Task};
use rayon::prelude::*;
use rust_decimal::Decimal;

use self::meta::{Meta, TaskMeta};
use crate::MAX_REPS;
use crate::digest::Digest;
use crate::price::Pricing;
use crate::prompts::Prompts;
use crate::table::{Entry, Table};
pub(crate) use export::write;
pub use single::Recording;

/// One file of answers, which can be read while its suite is still loading.
pub struct AnswerFile {
    pub(crate) config: Config,
    pub(crate) answers: Answers,
}

impl AnswerFile {
    /// Reads the file.
    pub fn load(path: &Path) -> Result<Self, Error> {
        let settings =
            RecordedSettings { answers: Some(vec![path.to_owned()]), ..Default::default() };
        let config = Config::new(path.display().to_string(), Settings::Recorded(settings));
        Ok(Self { config, answers: Answers::load(path)? })
    }
}

pub(crate) struct Recorded {
    /// The first file's answers, if they have been read already.
    loaded: Option<Answers>,
    name: String,
    files: Vec<(PathBuf, Meta)>,
    /// The files' real paths, so that two spellings of one are seen to be the same.
    pub identity: Vec<PathBuf>,
    /// What the config says.
    claimed: Resolved,
    /// That, and what the first file says.
    pub settings: Resolved,
    pricing: Pricing,
}

impl Recorded {
    pub fn open(config: &Config, loaded: Option<Answers>) -> Result<Self, Error> {
        reject_foreign_keys(config)?;
        let own = match &config.settings {
            Settings::Recorded(own) => own.clone(),
            _ => RecordedSettings::default(),
        };
        let written = own.answers.as_deref().unwrap_or_default();
        if !(1..=MAX_REPS).contains(&written.len()) {
            let example = format!(r#"["r1.json", "r2.json"], with 1 to {MAX_REPS} files"#);
            return Err(config.lacks("answers", &example));
        }
        let (mut files, mut identity) = (Vec::new(), Vec::new());
        for path in written.iter().map(|written| config.path(written)) {
            // A pipe has no real path, but can be read.
            let real = path.canonicalize().or_else(|_| path.metadata().map(|_| path.clone()));
            let real = real.map_err(|error| {
                let message = format!("cannot read {}: {error}", path.display());
                config.invalid("answers", message, "paths in a config are relative to its file")
            })?;
            if identity.contains(&real) {
                let found = format!("{} is named twice", path.display());
                let remedy = "name each recording once: a copy is no evidence of stability";
                let check = Check::mismatch("answers", "separate repetitions", found, remedy);
                return Err(Refusal::of(&config.name, check).into());
            }
            identity.push(real);
            let meta = Meta::load(&path)?;
            files.push((path, meta));
        }
        let mut claimed = config.with(own.clone()).identity();
        claimed.extend(
            own.claims.tools.as_ref().map(|tools| ("tools".to_owned(), serde_json::json!(tools))),
        );
        let mut settings = claimed.clone();
        let first = &files[0].1;
        settings.extend(first.settings.clone().into_iter().filter(|(key, _)| key != "backend"));
        settings.extend(first.stated());
        let settings = crate::conceal::masked(settings);
        let (name, pricing) = (config.name.clone(), Pricing::of(config));
        Ok(Self { loaded, name, files, identity, claimed, settings, pricing })
    }

    /// The stored runs that these files were made from.
    pub fn stamps(&self) -> impl Iterator<Item = String> {
        self.metas().filter_map(|meta| meta.run.clone())
    }

    /// The model that the config asked for when these were recorded, or that its own config names.
    pub fn model_asked_for(&self) -> Option<String> {
        let first = &self.files[0].1;
        let asked = first.settings.get("model").or(self.claimed.get("model"));
        asked.and_then(|it| it.as_str()).map(str::to_owned).or(first.model_requested.clone())
    }

    pub fn weights(&self) -> Option<serde_json::Value> {
        self.files[0].1.weights.clone()
    }

    /// Fills `table` with up to `reps` repetitions.
    pub fn read<T: Send>(
        &mut self,
        prompts: &Prompts,
        reps: usize,
        table: &mut Table<T>,
        observed: &mut Observed,
        map: &(impl Fn(usize, &Reply) -> T + Sync),
    ) -> Result<(), Error> {
        let (tasks, was_stored) = (prompts.tasks, self.stamps().next().is_some());
        let digests = if was_stored { prompts.digests() } else { &[] };
        for (path, meta) in self.files.iter().take(reps).skip(table.reps()) {
            let answers = self.loaded.take().map_or_else(|| Answers::load(path), Ok)?;
            let notes: HashMap<_, _> = meta.tasks.iter().map(|note| (&*note.id, note)).collect();
            let refuse = |found: String| {
                let remedy = "use the suite that it was recorded for, or record it again";
                let found = format!("{}: {found}", path.display());
                let check = Check::mismatch("prompts", "replies to this suite", found, remedy);
                Error::from(Refusal::of(&self.name, check))
            };
            let changed = |task: &&Task| {
                notes.get(&*task.id).is_some_and(|note| {
                    note.prompt.is_some_and(|recorded| recorded != Digest::of(task))
                        || note.with_columns.is_some_and(|recorded| recorded != prompts.hash(task))
                })
            };
            if let Some(task) = tasks.iter().find(changed) {
                return Err(refuse(format!(
                    "task {} had another prompt when it was recorded",
                    task.id
                )));
            }
            let entry = |(index, task): (usize, &Task)| {
                let note = notes.get(&*task.id).copied();
                let mut reply = reply_for(&answers, &task.id, note, task.workspace().is_some())?;
                prompts.concealer.conceal(&mut reply, [index]);
                // Tasks with one prompt shared a reply, which was paid for once.
                let is_twin =
                    digests.get(index).is_some_and(|it| prompts.first(*it) != Some(index));
                let cost =
                    self.pricing.cost(&reply).map(|it| if is_twin { Decimal::ZERO } else { it });
                let entry = Entry::new(&reply, cost, map(index, &reply));
                Some((entry, reply.reasoned.filter(|_| reply.outcome.is_final())))
            };
            let (entries, reasoned): (Vec<_>, Vec<_>) = tasks
                .par_iter()
                .enumerate()
                .with_min_len((tasks.len() / 256).clamp(1, 64))
                .map(|task| entry(task).unzip())
                .unzip();
            if !tasks.is_empty()
                && !answers.is_empty()
                && tasks.iter().all(|t| answers.get(&t.id).is_none())
            {
                let first = &tasks[0].id;
                return Err(refuse(format!(
                    "none of its ids is a task of the suite, such as `{first}`"
                )));
            }
            if tasks.is_empty() {
                let replies = notes
                    .iter()
                    .filter_map(|(id, note)| reply_for(&answers, id, Some(note), false));
                let replies = replies.filter(|reply| reply.outcome.is_final());
                replies.for_each(|reply| observed.see_reasoning(reply.reasoned));
            }
            reasoned.into_iter().for_each(|reasoned| observed.see_reasoning(reasoned.flatten()));
            table.push_rep(entries);
            // Freeing a large file's replies takes as long as writing their grades.
            rayon::spawn(move || drop(answers));
        }
        Ok(())
    }

    /// What the files say of how they were made.
    pub fn testimony(&self) -> Observed {
        let mut observed = Observed::default();
        observed.models.extend(self.metas().filter_map(|meta| meta.model.clone()));
        observed.levels.extend(self.metas().filter_map(|meta| meta.thinking_level));
        observed
    }

    /// The label to hold the replies to: the config's, or else the one that they were recorded under.
    pub fn label(&self, config: &Config) -> Label {
        let mut label = Label::of(&config.settings.claims());
        // A bare alias such as `sonnet` is no claim about the name that answers.
        let requested = self.metas().find_map(|meta| meta.model_requested.clone());
        label.model = label.model.or(requested.filter(|name| name.contains(char::is_numeric)));
        label.thinking = label.thinking.or(self.metas().find_map(|meta| meta.thinking_level));
        label
    }

    /// The evidence for each claim of the label. Every file must vouch for it.
    pub fn checks(&self, label: &Label) -> Vec<Check> {
        let is_claimed = |check: &Check| {
            check.evidence != Evidence::Unverified || self.claimed.contains_key(&check.setting)
        };
        let says = |setting: &str, meta: &Meta| match setting {
            "model" => meta.model.clone(),
            "thinking" => meta.thinking_level.map(|level| level.to_string()),
            _ => meta.tools_observed.as_ref().map(|tools| {
                Label::list(&Vec::from_iter(BTreeSet::from_iter(tools.iter().cloned())))
            }),
        };
        let weigh = |claim: Check| {
            let said: Option<BTreeSet<_>> = self.metas().map(|m| says(&claim.setting, m)).collect();
            let Some(said) = said else { return claim };
            let found = Vec::from_iter(said).join(" and ");
            match &*claim.setting {
                "tools" if found != claim.asked => {
                    Check::mismatch("tools", claim.asked, found, "set `tools` to what was recorded")
                }
                setting => Check::passed(setting, claim.asked, Evidence::Resolved, found),
            }
        };
        let claims = label.unverifiable("not every recording has a .meta.json that states it");
        claims.into_iter().map(weigh).filter(is_claimed).collect()
    }

    /// The settings that were taken on trust when the replies were collected.
    pub fn taken_on_trust(&self) -> Vec<Check> {
        let settings: BTreeSet<_> = self.metas().flat_map(|meta| &meta.unverified).collect();
        let check = |setting: &String| {
            let asked = self.settings.get(setting).and_then(|value| value.as_str());
            let found = "it was recorded with allow_unverified";
            Check::passed(setting, asked.unwrap_or_default(), Evidence::Unverified, found)
        };
        settings.into_iter().map(check).collect()
    }

    fn metas(&self) -> impl Iterator<Item = &Meta> {
        self.files.iter().map(|(_, meta)| meta)
    }
}

fn reply_for(answers: &Answers, id: &str, note: Option<&TaskMeta>, is_diff: bool) -> Option<Reply> {
    let answer = answers.get(id);
    let mut reply = answer.map_or_else(Reply::default, |answer| Reply {
        tool_calls: answer.tool_calls.clone(),
        passages: answer.passages.clone(),
        work: is_diff.then(Default::default),
        ..Reply::text(answer.text.as_str())
    });
    if let Some(note) = note {
        note.describe(&mut reply);
    }
    (answer.is_some() || reply.outcome != pi_eval_core::Outcome::Answered).then(|| reply.settled())
}
