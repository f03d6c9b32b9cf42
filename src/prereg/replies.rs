//! A lock's own replies: finding them, sealing them, and reading them with no call.

use std::path::{Path, PathBuf};

use pi_eval_core::Reply;
use pi_eval_core::evidence::{Attestation, Resolved};
use pi_eval_report::words::some_of;
use pi_eval_runner::backend::{Backend, BoxFuture, Failure, FailureKind};
use pi_eval_runner::config::Config;
use pi_eval_runner::{self as runner, Caller, Request, Run, Source, Store};

use super::digest;
use super::lock::{AMEND, Lock};
use super::log::{Attempt, Seal};
use super::place::Place;
use super::{file_error, refuse};
use crate::Error;

pub(super) struct Replies {
    store: PathBuf,
    runs: Vec<Run>,
}

impl Replies {
    pub fn find(store: &Path, lock: &Lock) -> Result<Self, Error> {
        let (mut runs, purpose) = (Store::open(store)?.runs()?, lock.purpose());
        runs.retain(|run| run.is_for(&purpose));
        Ok(Self { store: store.to_owned(), runs })
    }

    pub fn seal(&self) -> Result<Seal, Error> {
        let mut seal = Seal::default();
        for run in &self.runs {
            seal.replies += drawn(run)?;
            for entry in std::fs::read_dir(run.dir()).map_err(file_error(run.dir()))? {
                let path = entry.map_err(file_error(run.dir()))?.path();
                let name = path.file_name().unwrap_or_default().to_string_lossy();
                if name == "run.json" || name.ends_with(".jsonl") {
                    let digest = digest::of_file(&path).map_err(file_error(&path))?;
                    seal.files.insert(format!("runs/{}/{name}", run.id()), digest);
                }
            }
        }
        Ok(if seal.replies == 0 { Seal::default() } else { seal })
    }

    /// Refuses unless these are all the replies that the `attempts` drew, and no others.
    pub fn verify(&self, place: &Place, attempts: &[&Attempt]) -> Result<(), Error> {
        let last_sealed = attempts.iter().rposition(|attempt| attempt.seal().is_some());
        let sealed =
            last_sealed.and_then(|last| attempts[last].seal()).cloned().unwrap_or_default();
        let later = &attempts[last_sealed.map_or(0, |last| last + 1)..];
        let drew_unsealed = later.iter().any(|attempt| attempt.drew);
        let mut now = self.seal()?;
        let is_judged = attempts.iter().any(|attempt| attempt.finding().is_some());
        if !is_judged && later.iter().any(|attempt| attempt.drew || attempt.end.is_none()) {
            // A killed attempt leaves files that nothing has sealed yet.
            now.files.retain(|name, _| sealed.files.contains_key(name));
        }
        let (changes, store) = (digest::changes(&sealed.files, &now.files), self.store.display());
        let found = match () {
            () if now.replies == 0 && (sealed.replies > 0 || drew_unsealed) => {
                format!("{store} has none of them, and to ask again would be a second draw")
            }
            () if !changes.is_empty() && sealed.replies == 0 => {
                format!(
                    "{store} has replies for this lock, but the log has no attempt that drew them"
                )
            }
            () if !changes.is_empty() => format!("in {store}, {}", some_of(&changes)),
            () if drew_unsealed && now.replies <= sealed.replies => {
                format!("{store} lacks the replies of an attempt that was cut short")
            }
            () => return Ok(()),
        };
        let remedy = format!(
            "name their store with --store, or restore it and the log; if they are lost, {AMEND}"
        );
        Err(refuse(place, "replies", "the replies that the logged attempts drew", found, remedy))
    }

    /// Whether this config has had any reply.
    pub fn has_any(&self, config: &Config) -> Result<bool, Error> {
        Ok(self.run_of(config).map(drawn).transpose()?.is_some_and(|count| count > 0))
    }

    /// Sides that read these replies, and can reach no server.
    pub fn offline(&self, configs: &[Config]) -> Result<Vec<Source>, Error> {
        let side = |config: &Config| {
            let backend = Offline { name: config.name.clone(), run: self.run_of(config).cloned() };
            Ok(Source::Custom(crate::pipeline::composite::as_whole(config)?, Box::new(backend)))
        };
        configs.iter().map(side).collect()
    }

    fn run_of(&self, config: &Config) -> Option<&Run> {
        self.runs.iter().rfind(|run| run.name() == config.name)
    }
}

fn drawn(run: &Run) -> Result<usize, Error> {
    Ok(run.replies(None)?.iter().filter(|stored| stored.reply.outcome.is_final()).count())
}

/// Takes on a stored run's settings and evidence, and so finds its replies whatever a config would
/// resolve to today.
struct Offline {
    name: String,
    run: Option<Run>,
}

impl Backend for Offline {
    fn works_in_folders(&self) -> bool {
        true
    }

    fn resolved(&self) -> Resolved {
        let unrun = || Resolved::from([("name".to_owned(), self.name.clone().into())]);
        self.run.as_ref().map_or_else(unrun, |run| run.settings().clone())
    }

    fn call<'a>(&'a self, _: &'a Request) -> BoxFuture<'a, Result<Reply, Failure>> {
        Box::pin(async {
            Err(Failure::new(FailureKind::Misconfigured, "no call may be made".to_owned()))
        })
    }

    fn attest<'a>(&'a self, _: &'a Caller) -> BoxFuture<'a, Result<Attestation, runner::Error>> {
        let stored = self.run.as_ref().and_then(Run::attestation).cloned();
        Box::pin(async { Ok(stored.unwrap_or_default()) })
    }
}
