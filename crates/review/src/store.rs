//! The loop's files: locked, written atomically, and sealed so that a change to them shows.
//!
//! They are in the working tree, since a sandboxed agent must be able to respond and may not write
//! to `.git`. A note of the last save, in the git folder, outlives their deletion and dates them.

use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use pi_eval_core::Error;
use pi_eval_core::file::hide_from_git;
use pi_eval_process::git::Repo;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::client::Call;
use crate::machine::{Decision, Input};
use crate::sealed::{self, VERSION, unwritable};
use crate::stage::Stage;
use crate::state::{KILLED, State};

const FOLDER: &str = ".pi-eval/review";
const STATE: &str = "state.json";
const RESULT: &str = "result.json";
const LAST_SAVE: &str = "pi-eval-review.json";
const ARMED: &str = "pi-eval-review.armed";

/// The files of one working tree's loop.
pub(crate) struct Store {
    pub repo: Repo,
    folder: PathBuf,
}

/// What the files hold.
pub(crate) enum Loaded {
    Nothing,
    /// With what was done to the other files, if anything.
    State(Box<State>, Option<String>),
    /// The state itself cannot be trusted, for this reason.
    Tampered(String),
}

/// The latest save that could reach the git folder.
#[derive(Serialize, Deserialize)]
struct LastSave {
    id: String,
    started: Timestamp,
    serial: u64,
}

/// The files, locked against other processes.
pub(crate) struct LockedStore<'a> {
    store: &'a Store,
    _lock: Option<File>,
}

impl Store {
    pub fn of(repo: Repo) -> Self {
        Self { folder: repo.root.join(FOLDER), repo }
    }

    /// The store of the working tree that holds `folder`, then those of the trees around it: an
    /// agent that steps into a submodule has not left its loop. A linked worktree stands alone.
    pub fn around(folder: &Path) -> impl Iterator<Item = Self> {
        let outer = |repo: &Repo| {
            Repo::find(repo.root.parent().filter(|_| repo.git_dir == repo.common_dir)?)
        };
        std::iter::successors(Repo::find(folder), outer).map(Self::of)
    }

    /// The store of the working tree that holds `folder`.
    pub fn nearest(folder: &Path) -> Result<Self, Error> {
        Self::around(folder).next().ok_or_else(|| {
            let message = format!("{} is in no git repository", folder.display());
            Error::usage(message, "run this in one, or make one with `git init`")
        })
    }

    /// The nearest store that has held a loop, or else the nearest of all.
    pub fn in_use(folder: &Path) -> Result<Self, Error> {
        Self::around(folder).find(Self::was_ever_used).map_or_else(|| Self::nearest(folder), Ok)
    }

    /// Changes the state, unless a hook is deciding a stop.
    pub fn between_stops<T>(
        &self,
        change: impl FnOnce(&mut State) -> Result<T, Error>,
    ) -> Result<T, Error> {
        if !self.was_ever_used() {
            let remedy = "run `pi-eval review start \"TASK\"` or `pi-eval review plan SPEC`";
            return Err(Error::usage("no review was started here", remedy));
        }
        let files = self.lock()?;
        let mut state = files.state()?;
        if state.stopping.take().is_some() {
            if self.is_busy() {
                return Err(round_in_progress());
            }
            state.review.machine.hear(Input::Broke(KILLED.into()));
        }
        let output = change(&mut state)?;
        files.save(&mut state)?;
        Ok(output)
    }

    /// Whether a stop must look any further. Either mark is enough.
    pub fn is_marked(&self) -> bool {
        self.marks().iter().any(|mark| mark.exists())
    }

    pub fn was_ever_used(&self) -> bool {
        let files =
            [self.folder.join(STATE), self.result_file(), self.repo.git_dir.join(LAST_SAVE)];
        files.iter().any(|file| file.exists())
    }

    fn marks(&self) -> [PathBuf; 2] {
        [self.folder.join("armed"), self.repo.git_dir.join(ARMED)]
    }

    /// Sets or clears the marks. The one in the git folder may be out of a sandbox's reach.
    pub fn mark(&self, is_armed: bool) -> Result<(), Error> {
        let set = |mark: &Path| match mark.exists() {
            exists if exists == is_armed => Ok(()),
            true => fs::remove_file(mark),
            false => fs::write(mark, ""),
        };
        let [own, in_git] = self.marks();
        let _ = set(&in_git);
        set(&own).map_err(unwritable(&own))
    }

    pub fn result_file(&self) -> PathBuf {
        self.folder.join(RESULT)
    }

    pub fn calls_file(&self, id: &str) -> PathBuf {
        self.folder.join(format!("calls-{id}.jsonl"))
    }

    /// Waits for the lock on the files, which is only ever held for a moment.
    pub fn lock(&self) -> Result<LockedStore<'_>, Error> {
        let file = self.lock_file("state.lock")?;
        file.lock().map_err(unwritable(&self.folder))?;
        Ok(LockedStore { store: self, _lock: Some(file) })
    }

    /// Reads the files, and makes none.
    pub fn load(&self) -> Result<Loaded, Error> {
        let lock = File::open(self.folder.join("state.lock")).ok();
        LockedStore { store: self, _lock: lock.filter(|file| file.lock_shared().is_ok()) }.load()
    }

    /// The lock that is held for a whole stop, unless another process has it.
    pub fn try_lock_stop(&self) -> Result<Option<File>, Error> {
        let file = self.lock_file("stop.lock")?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(unwritable(&self.folder)(error)),
        }
    }

    /// Whether a living process works on a stop.
    pub fn is_busy(&self) -> bool {
        File::open(self.folder.join("stop.lock")).is_ok_and(|file| file.try_lock_shared().is_err())
    }

    fn lock_file(&self, name: &str) -> Result<File, Error> {
        let open = || {
            hide_from_git(&self.folder)?;
            File::options().create(true).append(true).open(self.folder.join(name))
        };
        open().map_err(unwritable(&self.folder))
    }

    /// Adds a call to the record of loop `id`.
    pub fn record(&self, id: &str, call: &Call) -> Result<(), Error> {
        let Call { role, prompt, reply } = call;
        let line = json!({"version": VERSION, "role": role, "prompt": prompt, "reply": reply});
        let path = self.calls_file(id);
        let file = File::options().create(true).append(true).open(&path);
        file.and_then(|mut file| file.write_all(format!("{line}\n").as_bytes()))
            .map_err(unwritable(&path))
    }
}

impl LockedStore<'_> {
    pub fn load(&self) -> Result<Loaded, Error> {
        let store = self.store;
        if !store.was_ever_used() && !store.is_marked() {
            return Ok(Loaded::Nothing);
        }
        let state: State = match sealed::read(&store.folder.join(STATE))? {
            Ok(state) => state,
            Err(fault) => return Ok(Loaded::Tampered(fault)),
        };
        if let Some(fault) = self.against_last_save(&state)? {
            return Ok(Loaded::Tampered(fault));
        }
        let fault = match sealed::read::<Value>(&store.result_file())? {
            Err(fault) => Some(fault),
            // The result is written first, so a kill can leave it one save ahead.
            Ok(result) => {
                let is_ours = result["id"] == *state.id
                    && [state.serial, state.serial + 1].iter().any(|it| result["serial"] == *it);
                (!is_ours).then(|| format!("{RESULT} was replaced by another"))
            }
        };
        let disarmed = state.is_armed() && !store.is_marked();
        let fault = fault.or(disarmed.then(|| "the loop was disarmed by hand".to_owned()));
        Ok(Loaded::State(Box::new(state), fault))
    }

    /// The hook marks each stop in the git folder before any reviewer is asked, so a convergence that
    /// has no such mark is a copy from elsewhere.
    fn against_last_save(&self, state: &State) -> Result<Option<String>, Error> {
        let path = self.store.repo.git_dir.join(LAST_SAVE);
        let is_converged = state.review.machine.decision() == Some(&Decision::Converged);
        let is_replaced = match sealed::read::<LastSave>(&path)? {
            Err(fault) => return Ok(Some(fault).filter(|_| is_converged || path.exists())),
            Ok(last_save) if last_save.id == state.id => state.serial < last_save.serial,
            Ok(last_save) => is_converged || state.started < last_save.started,
        };
        Ok(is_replaced.then(|| format!("{STATE} was replaced by an older or a foreign one")))
    }

    /// The state, if there is one that can be trusted. A changed result becomes a note in it, unless
    /// the loop has ended: saving would then make that result look sound again.
    pub fn state(&self) -> Result<State, Error> {
        let remedy = "start a loop with `pi-eval review start \"TASK\"`";
        match self.load()? {
            Loaded::Nothing => Err(Error::usage("no review was started here", remedy)),
            Loaded::Tampered(fault) => Err(Error::usage(fault, remedy)),
            Loaded::State(state, Some(fault)) if state.review.machine.has_ended() => {
                Err(Error::usage(fault, remedy))
            }
            Loaded::State(mut state, fault) => {
                fault.into_iter().for_each(|fault| state.note(format!("while it ran, {fault}")));
                Ok(*state)
            }
        }
    }

    pub fn save(&self, state: &mut State) -> Result<(), Error> {
        let store = self.store;
        state.serial += 1;
        let (stage, reason) = Stage::recorded(state);
        let machine = &state.review.machine;
        let result = json!({
            "id": state.id, "serial": state.serial, "status": stage, "reason": reason,
            "rounds": machine.rounds().len(), "skips": machine.skips(),
            "baseline": state.baseline, "change": machine.change(), "notes": state.notes,
        });
        sealed::write(&store.result_file(), &result)?;
        sealed::write(&store.folder.join(STATE), state)?;
        store.mark(state.is_armed())?;
        let last_save =
            LastSave { id: state.id.clone(), started: state.started, serial: state.serial };
        // Only the hook needs to succeed here; the agent's own commands may be in a sandbox.
        let noted = sealed::write(&store.repo.git_dir.join(LAST_SAVE), &last_save);
        noted.or_else(|error| if state.stopping.is_some() { Err(error) } else { Ok(()) })
    }

    /// Forgets a loop whose state cannot be trusted.
    pub fn clear(&self) -> Result<(), Error> {
        let store = self.store;
        let files =
            [store.folder.join(STATE), store.result_file(), store.repo.git_dir.join(LAST_SAVE)];
        for file in files.iter().filter(|file| file.exists()) {
            fs::remove_file(file).map_err(unwritable(file))?;
        }
        store.mark(false)
    }
}

pub(crate) fn round_in_progress() -> Error {
    Error::stopped("a round is in progress", "try again when it has ended")
}
