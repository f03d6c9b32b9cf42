//! The names that a run has been used under, which is what `@NAME` goes by.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::Path;

use jiff::Timestamp;
use pi_eval_core::Error;

use super::Run;

const NAMES: &str = "names.json";

impl Run {
    /// When a config with this name last ran with this run's replies.
    pub(crate) fn last_used_as(&self, name: &str) -> Option<Timestamp> {
        self.uses().remove(name)
    }

    /// Notes that the config with this name runs with these replies now.
    pub(crate) fn note_use(&self, name: &str) -> Result<(), Error> {
        self.add_uses(BTreeMap::from([(name.to_owned(), Timestamp::now())]))
    }

    pub(super) fn add_uses(&self, more: BTreeMap<String, Timestamp>) -> Result<(), Error> {
        let mut uses = self.uses();
        for (name, time) in more {
            uses.entry(name).and_modify(|last| *last = time.max(*last)).or_insert(time);
        }
        // Not flushed: every command writes it, and without it the run still has its first name.
        let write = || {
            let mut file = tempfile::Builder::new();
            #[cfg(unix)]
            file.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
            let mut file = file.tempfile_in(self.dir())?;
            file.write_all((serde_json::to_string_pretty(&uses)? + "\n").as_bytes())?;
            Ok(file.persist(self.dir().join(NAMES)).map(drop)?)
        };
        write().map_err(Error::store(self.dir()))
    }

    pub(super) fn uses(&self) -> BTreeMap<String, Timestamp> {
        let mut uses = noted_in(self.dir());
        if !self.info.trial {
            uses.entry(self.info.name.clone()).or_insert(self.info.started);
        }
        uses
    }
}

pub(super) fn noted_in(dir: &Path) -> BTreeMap<String, Timestamp> {
    serde_json::from_slice(&fs::read(dir.join(NAMES)).unwrap_or_default()).unwrap_or_default()
}
