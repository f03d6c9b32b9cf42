//! The record of a batch in its run's folder, kept from before it is sent until its replies are saved.

use std::io::ErrorKind;
use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp};
use pi_eval_core::Error;
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

use super::Listed;
use crate::digest::Digest;
use crate::store::{Run, file_names, read_json, write_json};

const VERSION: u32 = 1;
/// How far our clock may be ahead of the service's.
const CLOCK_SKEW: SignedDuration = SignedDuration::from_secs(60);
const FULL_LIST: usize = 100;

#[derive(Serialize, Deserialize)]
pub(super) struct Ticket {
    version: u32,
    /// Ours, and part of each request's id, so that no other batch's result can pass for one.
    pub tag: String,
    /// The service's; `None` until it has answered.
    pub id: Option<String>,
    started: Timestamp,
    pub items: Vec<Item>,
}

/// One request. The prompt names it, so its reply is kept even if the suite changes meanwhile.
#[derive(Serialize, Deserialize)]
pub(super) struct Item {
    pub prompt: Digest,
    /// From 1.
    pub rep: usize,
    pub task: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub worst_case: Option<Decimal>,
}

/// Whether a batch was started although its id never came back.
pub(super) enum Trace {
    Started(String),
    NeverStarted,
    Unclear,
}

impl Ticket {
    pub fn new() -> Self {
        let tag = format!("pi-eval-{:016x}", fastrand::u64(..));
        Self { version: VERSION, tag, id: None, started: Timestamp::now(), items: Vec::new() }
    }

    /// The batches of this run whose replies are not yet saved.
    pub fn pending(run: &Run) -> Result<Vec<Self>, Error> {
        #[derive(Deserialize)]
        struct Head {
            version: u32,
        }
        let load = |name: String| {
            let path = run.dir().join(name);
            match read_json::<Head>(&path)?.version {
                ..=VERSION => read_json(&path),
                newer => Err(Error::usage(
                    format!("{} has version {newer}", path.display()),
                    format!("upgrade pi-eval: this one reads version {VERSION}"),
                )),
            }
        };
        let is_ticket = |name: &String| name.starts_with("batch-") && name.ends_with(".json");
        file_names(run.dir())?.into_iter().filter(is_ticket).map(load).collect()
    }

    pub fn request_id(&self, index: usize) -> String {
        format!("{}-{index}", self.tag)
    }

    pub fn path(&self, run: &Run) -> PathBuf {
        run.dir().join(format!("batch-{}.json", self.tag))
    }

    /// Notes that the batch is about to be started.
    pub fn begin(&mut self, run: &Run) -> Result<(), Error> {
        self.started = Timestamp::now();
        run.save()?;
        self.save(run)
    }

    pub fn save(&self, run: &Run) -> Result<(), Error> {
        write_json(&self.path(run), self)
    }

    pub fn remove(&self, run: &Run) -> Result<(), Error> {
        let path = self.path(run);
        match std::fs::remove_file(&path) {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(Error::store(&path)(error)),
            _ => Ok(()),
        }
    }

    /// Looks for this batch in the service's list: by its tag, or else by its size and time.
    pub fn trace(&self, list: &[Listed], others: &[String]) -> Trace {
        let is_recent = |batch: &Listed| {
            batch.started.is_none_or(|at| self.started.duration_since(at) <= CLOCK_SKEW)
        };
        let could_be = |batch: &&Listed| match &batch.tag {
            Some(tag) => *tag == self.tag,
            None => {
                let same_size = batch.requests.is_none_or(|size| size == self.items.len() as u64);
                same_size && is_recent(batch) && !others.contains(&batch.id)
            }
        };
        match Vec::from_iter(list.iter().filter(could_be))[..] {
            [only] => Trace::Started(only.id.clone()),
            [] if list.len() < FULL_LIST || !list.iter().all(is_recent) => Trace::NeverStarted,
            _ => Trace::Unclear,
        }
    }
}
