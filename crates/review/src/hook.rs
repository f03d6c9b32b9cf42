//! The stop hook: the only place where a repository's loop can converge.

use std::fs::File;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::time::{Duration, Instant};

use pi_eval_core::Error;
use pi_eval_hooks::{Answer, Event, Host};
use pi_eval_report::words::some_of;
use pi_eval_runner::system::runtime;

use crate::advance::advance;
use crate::change::Change;
use crate::client::{Call, Client};
use crate::machine::{Decision, Input, Step};
use crate::message::{notice, to_author, to_user};
use crate::reviewer::on_path;
use crate::state::{CANCELLED_BY_AGENT, KILLED, State, is_another};
use crate::store::{Loaded, LockedStore, Store};

const POLL: Duration = Duration::from_millis(100);
const IDLE_ITEM: &str = "the plan waits, since nothing was done for this item. To drop the item, \
    run `pi-eval review cancel`, tick it, and plan again from the checklist.";
const DIFF_ONLY: &str = "at least once, the reviewer failed with tools and saw only the diff";
const TO_GO_ON: &str = "To go on, run `pi-eval review run` in your own terminal, or have the agent \
    run it in a turn that may commit.";

/// Answers an agent that wants to stop. With no loop armed, it only looks for two files.
pub fn on_stop(event: &Event) -> Answer {
    let Some(store) = Store::around(&event.folder).find(Store::is_marked) else {
        return Answer::allow();
    };
    let model = event.model.as_deref();
    Stop { store: &store, session: &event.session, host: Some(event.host), model }.answer()
}

/// Lets go an agent whose stop event cannot be read, and records that in the loop around `folder`.
pub fn on_unreadable_stop(folder: &Path) -> Answer {
    match Store::around(folder).find(Store::is_marked) {
        Some(store) => give_up(&store, None, "the host's stop event cannot be read"),
        None => Answer::allow(),
    }
}

/// One attempt to stop.
pub(crate) struct Stop<'a> {
    pub store: &'a Store,
    pub session: &'a str,
    pub host: Option<Host>,
    pub model: Option<&'a str>,
}

impl Stop<'_> {
    /// Whatever breaks, the user is let go and told that there was no review.
    pub fn answer(&self) -> Answer {
        let (_turn, state) = match guarded(|| self.begin_stop()) {
            Ok(Ok(taken)) => taken,
            Ok(Err(answer)) => return answer,
            Err(reason) => return give_up(self.store, None, &reason),
        };
        let id = state.id.clone();
        guarded(|| self.settle(state))
            .unwrap_or_else(|reason| give_up(self.store, Some(&id), &reason))
    }

    fn settle(&self, mut state: State) -> Result<Answer, Error> {
        let is_edited = self.decide(&mut state)?;
        let files = self.store.lock()?;
        let mut saved = still_armed(&files, &state.id)?;
        (saved.hidden, saved.saw) = (state.hidden, state.saw);
        state.notes.into_iter().for_each(|note| saved.note(note));
        if is_edited {
            saved.note("the reviewer's program was edited after the loop began");
        }
        (saved.review, saved.stopping) = (state.review, None);
        files.save(&mut saved)?;
        drop(files);
        self.report(&saved)
    }

    /// Waits for any other hook to finish, and marks the stop as begun. The error is the answer to
    /// a stop that needs no decision.
    fn begin_stop(&self) -> Result<Result<(File, State), Answer>, Error> {
        let (began, mut has_waited) = (Instant::now(), false);
        loop {
            let files = self.store.lock()?;
            if let Some(answer) = self.without_a_loop(files.load()?)? {
                return Ok(Err(answer));
            }
            let mut state = files.state()?;
            if let Some(answer) = self.for_another_session(&files, &mut state)? {
                return Ok(Err(answer));
            }
            let machine = &mut state.review.machine;
            let Some(turn) = self.store.try_lock_stop()? else {
                if began.elapsed().as_secs() > machine.rules().timeout + 60 {
                    return Ok(Err(allow_with_notice(
                        "not reviewed yet: another hook is still at work",
                    )));
                }
                has_waited |= state.stopping.is_some();
                drop(files);
                std::thread::sleep(POLL);
                continue;
            };
            if state.stopping.is_some() {
                machine.hear(Input::Broke(KILLED.into()));
            } else if has_waited {
                // The other hook has just decided this same stop.
                let reason = to_author(machine, &program());
                return Ok(Err(reason.map_or_else(Answer::allow, Answer::block)));
            }
            state.stopping = (!machine.has_ended()).then(|| self.session.into());
            if let Some(host) = self.host {
                state.reviewers.choose_for(host, self.model);
            }
            files.save(&mut state)?;
            return Ok(match state.is_armed() {
                true => Ok((turn, state)),
                false => Err(allow_with_notice(&format!("not reviewed: {KILLED}"))),
            });
        }
    }

    /// The answer to a session that the loop does not hold.
    fn for_another_session(
        &self,
        files: &LockedStore,
        state: &mut State,
    ) -> Result<Option<Answer>, Error> {
        // It may be an agent that the reviewer or a check runs, and would wait for itself.
        let stopping = state.stopping.as_ref().filter(|it| is_another(self.session, it));
        if stopping.is_some() && self.store.is_busy() {
            return Ok(Some(allow_with_notice(
                "not reviewed yet: another session's stop is under review",
            )));
        }
        if !state.is_another_session(self.session) {
            return Ok(None);
        }
        if !state.is_driven() {
            state.note("another session than the author's stopped with no review");
            files.save(state)?;
        }
        let remedy = "`pi-eval review resume` hands it over";
        Ok(Some(allow_with_notice(&format!(
            "not reviewed: the loop belongs to another session; {remedy}"
        ))))
    }

    fn without_a_loop(&self, loaded: Loaded) -> Result<Option<Answer>, Error> {
        let answer = match loaded {
            Loaded::State(state, _) if state.is_armed() => return Ok(None),
            Loaded::State(state, _) if state.notes.iter().any(|it| it == CANCELLED_BY_AGENT) => {
                allow_with_notice(&format!("not reviewed: {CANCELLED_BY_AGENT}"))
            }
            Loaded::Tampered(fault) => allow_with_notice(&format!("not reviewed: {fault}")),
            Loaded::State(..) | Loaded::Nothing => Answer::allow(),
        };
        self.store.mark(false)?;
        Ok(Some(answer))
    }

    /// Takes the machine to a decision. Returns whether the reviewer's program had been edited.
    fn decide(&self, state: &mut State) -> Result<bool, Error> {
        let rules = state.review.machine.rules().clone();
        let deadline = Instant::now() + Duration::from_secs(rules.timeout);
        let mut change = state.change(&self.store.repo)?;
        state.note_hidden(&change);
        let mut step = state.review.machine.hear(Input::Stop(change.shape(&rules)));
        if step == Step::Check && !state.checks.is_empty() {
            let checks =
                self.unless_cancelled(&state.id, check(state, &self.store.repo.root, deadline));
            let input = match runtime()?.block_on(checks)? {
                Some(failure) => failure,
                // A check may write files, as a formatter does.
                None => {
                    change = state.change(&self.store.repo)?;
                    Input::ChecksPassed(change.shape(&rules))
                }
            };
            step = state.review.machine.hear(input);
        }
        match step {
            Step::Decided(_) => Ok(false),
            step => self.ask_reviewer(state, step, &change, deadline),
        }
    }

    fn ask_reviewer(
        &self,
        state: &mut State,
        step: Step,
        change: &Change,
        deadline: Instant,
    ) -> Result<bool, Error> {
        let runtime = runtime()?;
        let (line, is_edited) = state.reviewers.open()?;
        let files = line.borrows_tools().then(|| state.readable(&self.store.repo, change));
        let (store, id, mut recorded) = (self.store, &state.id, Ok(()));
        let mut record = |call: Call| {
            let kept = record_call(store, id, &call);
            recorded = std::mem::replace(&mut recorded, Ok(())).and(kept);
        };
        let time = deadline.saturating_duration_since(Instant::now());
        let mut client = Client::new(&line, files.transpose()?, time, &mut record);
        runtime.block_on(
            self.unless_cancelled(id, state.review.run_steps(step, change, &mut client)),
        )?;
        let (saw, tools_fault) = (client.saw, client.tools_fault);
        state.saw = saw.or(state.saw);
        let is_noted = state.notes.iter().any(|note| note.starts_with(DIFF_ONLY));
        if let Some(fault) = tools_fault.filter(|_| !is_noted) {
            state.note(format!("{DIFF_ONLY}: {fault}"));
        }
        recorded.map(|()| is_edited)
    }

    /// The output of `work`, or an error as soon as the loop is no longer armed.
    async fn unless_cancelled<T>(
        &self,
        id: &str,
        work: impl Future<Output = T>,
    ) -> Result<T, Error> {
        let mut work = std::pin::pin!(work);
        loop {
            if let Ok(output) = tokio::time::timeout(3 * POLL, &mut work).await {
                return Ok(output);
            }
            still_armed(&self.store.lock()?, id)?;
        }
    }

    fn report(&self, state: &State) -> Result<Answer, Error> {
        let machine = &state.review.machine;
        let mut lines = Vec::from_iter(to_user(machine));
        let reason = match machine.decision() {
            Some(Decision::Converged) => self.after_convergence(state, &mut lines)?,
            Some(Decision::Skipped) => {
                lines.extend(state.notes.iter().cloned());
                lines.extend(state.plan.as_ref().map(|_| IDLE_ITEM.to_owned()));
                None
            }
            _ => to_author(machine, &program()),
        };
        let answer = reason.map_or_else(Answer::allow, Answer::block);
        Ok(if lines.is_empty() { answer } else { answer.with_notice(notice(&lines.join("\n"))) })
    }

    /// Adds what the user must know to `lines`. Returns a plan's next item, if one is due.
    fn after_convergence(
        &self,
        state: &State,
        lines: &mut Vec<String>,
    ) -> Result<Option<String>, Error> {
        let change = state.change(&self.store.repo)?;
        let unseen = Some(change.unseen()).filter(|names| !names.is_empty());
        lines.extend(state.notes.iter().cloned());
        lines.extend(unseen.map(|names| format!("seen by name only: {}", some_of(&names))));
        if !state.is_current(&change) {
            lines.push("the files changed during the review, which does not cover that".into());
        } else if state.plan.is_some() {
            match advance(self.store, self.host.map(|host| (host, self.session))) {
                Ok(Some(next)) => return Ok(Some(next)),
                Ok(None) => lines.push("every item of the plan is committed".into()),
                Err(error) => lines.push(format!("the item is not committed: {error}\n{TO_GO_ON}")),
            }
        }
        Ok(None)
    }
}

/// Records that there was no review. `id` is the loop whose stop this process was deciding, if any.
fn give_up(store: &Store, id: Option<&str>, reason: &str) -> Answer {
    // If this fails too, the state still says that no stop has converged.
    let _ = store.lock().and_then(|files| {
        let mut state = files.state()?;
        if state.is_armed() && id.map_or_else(|| !store.is_busy(), |id| id == state.id) {
            state.review.machine.hear(Input::Broke(reason.into()));
            state.stopping = None;
            files.save(&mut state)?;
        }
        Ok(())
    });
    allow_with_notice(&format!("not reviewed: {reason}"))
}

fn guarded<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<T, String> {
    let done = catch_unwind(AssertUnwindSafe(work)).map_err(|_| "the hook panicked")?;
    done.map_err(|error| error.to_string())
}

fn still_armed(files: &LockedStore, id: &str) -> Result<State, Error> {
    let state = Some(files.state()?).filter(|state| state.id == id && state.is_armed());
    state.ok_or_else(|| Error::usage("the loop was cancelled during the round", ""))
}

/// Records a call at once, so that a kill later in the round does not hide what it cost.
fn record_call(store: &Store, id: &str, call: &Call) -> Result<(), Error> {
    let files = store.lock()?;
    store.record(id, call)?;
    let mut state = files.state()?;
    if state.id == id {
        state.spend.add(call);
        files.save(&mut state)?;
    }
    Ok(())
}

/// What the machine must hear if the checks do not all pass.
async fn check(state: &State, root: &Path, deadline: Instant) -> Option<Input> {
    for check in &state.checks {
        let broke =
            |what: &str| Some(Input::Broke(format!("the check `{}` {what}", check.command)));
        match tokio::time::timeout_at(deadline.into(), check.failure(root)).await {
            Ok(Ok(None)) => {}
            Ok(Ok(Some(output))) => return Some(Input::ChecksFailed(output)),
            Ok(Err(error)) => return broke(&format!("cannot be run: {error}")),
            Err(_) => return broke("ran over the stop's `timeout`"),
        }
    }
    None
}

fn allow_with_notice(line: &str) -> Answer {
    Answer::allow().with_notice(notice(line))
}

/// How an agent's shell can run this program.
fn program() -> String {
    let own = std::env::current_exe().ok().filter(|_| on_path("pi-eval").is_none());
    let quoted = own.and_then(|path| Some(shlex::try_quote(path.to_str()?).ok()?.into_owned()));
    quoted.unwrap_or_else(|| "pi-eval".into())
}
