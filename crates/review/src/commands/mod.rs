//! One function for each `review` command. Each takes an absolute folder in the repository.

mod plan;
mod run;

use std::path::Path;

use pi_eval_core::Error;
use pi_eval_hooks::Host;
use pi_eval_hooks::install::is_hook_file;
use pi_eval_report::words::count;

pub use self::plan::plan;
pub use self::run::run;
use crate::finding::{Response, Standing};
use crate::machine::Decision;
use crate::secrets::redact;
use crate::stage::Stage;
use crate::state::{CANCELLED_BY_AGENT, Setup, State, session_of_this_shell};
use crate::status::ReviewReport;
use crate::store::{Loaded, Store};

const NOT_ARMED: &str = "No loop is armed here.";

/// Freezes the baseline, the settings and the reviewer, and arms the loop.
pub fn start(folder: &Path, task: &str, setup: &Setup) -> Result<ReviewReport, Error> {
    let task = text(task, "the task", "say what the work is for, as the reviewer is told no more")?;
    let store = Store::nearest(folder)?;
    let mut state = new_loop(&store, folder, &task, setup)?;
    // A change that git cannot give now is reported at the stop.
    let uncommitted = state.change(&store.repo).unwrap_or_default();
    state.hidden = uncommitted.hidden;
    let (hook_files, work): (Vec<_>, Vec<_>) = uncommitted
        .files
        .into_iter()
        .partition(|file| file.paths.iter().all(|path| is_hook_file(path.as_ref())));
    state.leave_out(hook_files);
    store.lock()?.save(&mut state)?;
    let baseline = state.baseline.as_deref().and_then(|id| id.get(..12)).unwrap_or("no commit");
    let mut said = vec![
        format!(
            "The review loop is armed: baseline {baseline}, reviewer {}.",
            state.reviewers.name()
        ),
        "The change is reviewed each time the agent stops.".into(),
    ];
    if !work.is_empty() {
        let files = count(work.len(), "file");
        said.push(format!("Uncommitted changes to {files} are already part of it."));
    }
    said.extend(state.reviewers.taken_keys());
    said.extend(state.reviewers.missing_key().into_iter().chain(missing_hook(&store)));
    ReviewReport::done(&store, said)
}

/// Records the author's answer to a finding, of the loop or of a plan that has not begun.
pub fn respond(folder: &Path, id: &str, response: Response) -> Result<ReviewReport, Error> {
    let response = match response {
        Response::Fixed(what) => Response::Fixed(text(&what, "--fixed", "say what you changed")?),
        Response::Rejected(why) => Response::Rejected(text(&why, "--rejected", "give the reason")?),
    };
    update(folder, |state| {
        if let Some(plan) = state.plan.as_mut().filter(|plan| !plan.has_begun()) {
            return plan.respond(id, response);
        }
        let machine = &mut state.review.machine;
        let finding = machine.respond(id, response)?;
        let verb = if finding.standing == Standing::Fixed { "fixed" } else { "rejected" };
        let recorded = format!("{} is recorded as {verb}.", finding.entry.id);
        Ok(match Vec::from_iter(machine.open().map(|it| it.entry.id.as_str())) {
            open if open.is_empty() => {
                format!("{recorded} All are answered: the next stop goes on.")
            }
            open => format!("{recorded} Still to answer: {}", open.join(", ")),
        })
    })
}

/// Records the user's answer to a design question.
pub fn answer(folder: &Path, id: &str, answer: &str) -> Result<ReviewReport, Error> {
    let answer = text(answer, "the answer", "say what you decide")?;
    update(folder, |state| {
        let machine = &mut state.review.machine;
        let through_agent = Host::of_this_shell().is_some();
        if through_agent && machine.decision() == Some(&Decision::Ask) {
            let message = "the user has not had a turn since these questions were raised";
            return Err(Error::usage(message, "put them to the user, and stop"));
        }
        let id = machine.answer(id, answer)?.entry.id.clone();
        let next = match machine.questions().count() {
            0 if machine.has_ended() => String::new(),
            0 => " The next stop goes on with the review.".into(),
            left => format!(" {} left.", count(left, "question")),
        };
        if through_agent {
            state.note(format!("the answer to {id} was recorded from an agent's shell"));
        }
        Ok(format!("The answer to {id} is in the ledger.{next}"))
    })
}

/// Hands an armed loop to the session that runs this, or else to every one that stops.
pub fn resume(folder: &Path) -> Result<ReviewReport, Error> {
    update(folder, |state| {
        if !state.is_armed() {
            return Err(Error::usage("no loop is armed", "`pi-eval review status` says why"));
        }
        state.author = session_of_this_shell();
        Ok(format!("The loop goes on at the next stop. Its task: {}", state.review.task))
    })
}

/// Where the loop stands, checked against its seals and against the files as they are now.
pub fn status(folder: &Path) -> Result<ReviewReport, Error> {
    ReviewReport::of(&Store::in_use(folder)?)
}

/// Ends the loop or the plan, whatever state it is in. A round in progress is abandoned.
pub fn cancel(folder: &Path) -> Result<ReviewReport, Error> {
    let store = Store::in_use(folder)?;
    let said =
        if store.was_ever_used() || store.is_marked() { cancel_loop(&store)? } else { NOT_ARMED };
    ReviewReport::done(&store, vec![said.into()])
}

fn cancel_loop(store: &Store) -> Result<&'static str, Error> {
    let files = store.lock()?;
    // The mark brings the next stop here once more, to tell the user.
    let by_agent = Host::of_this_shell().is_some();
    let Ok(mut state) = files.state() else {
        files.clear()?;
        store.mark(by_agent)?;
        return Ok("The loop's files could not be trusted, and are removed. Nothing was reviewed.");
    };
    let had_a_plan = state.plan.take_if(|plan| !plan.is_done()).is_some();
    if state.review.machine.has_ended() && !had_a_plan {
        return Ok(NOT_ARMED);
    }
    state.review.machine.cancel();
    state.stopping = None;
    if by_agent {
        state.note(CANCELLED_BY_AGENT);
    }
    files.save(&mut state)?;
    store.mark(by_agent)?;
    Ok("The review is cancelled.")
}

fn update(
    folder: &Path,
    change: impl FnOnce(&mut State) -> Result<String, Error>,
) -> Result<ReviewReport, Error> {
    let store = Store::in_use(folder)?;
    let said = store.between_stops(|state| {
        // A session that answers for the loop has taken it over.
        if state.author.is_some() && !state.is_driven() {
            state.author = session_of_this_shell().or(state.author.take());
        }
        change(state)
    })?;
    ReviewReport::done(&store, vec![said])
}

/// A new loop, to take the place of any earlier one. One that is under way must be cancelled first,
/// or starting again would shed its findings and move its baseline.
fn new_loop(store: &Store, folder: &Path, task: &str, setup: &Setup) -> Result<State, Error> {
    let stage = ReviewReport::of(store).map_or(Stage::NotReviewed, |report| report.status);
    let earlier = match store.load() {
        Ok(Loaded::State(state, _)) => Some(*state),
        _ => None,
    };
    earlier.iter().try_for_each(|state| ensure_idle(state, stage))?;
    let mut state = State::new(&store.repo, folder, task, setup, earlier.as_ref())?;
    // While the mark stands, the next stop would have told the user of the earlier loop.
    if store.is_marked() && stage != Stage::Skipped && Host::of_this_shell().is_some() {
        let (was, _) = stage.words();
        state.note(format!("an agent started this loop in place of one that was {was}"));
    }
    Ok(state)
}

fn ensure_idle(state: &State, stage: Stage) -> Result<(), Error> {
    let is_idle = matches!(stage, Stage::Skipped | Stage::NotReviewed | Stage::Tampered);
    let under_way = match &state.plan {
        Some(plan) if !plan.is_done() => "a plan",
        _ if state.is_armed() && !is_idle => "a review",
        _ => return Ok(()),
    };
    let task = state.review.task.lines().next().unwrap_or_default();
    let remedy = "finish it, or end it with `pi-eval review cancel`";
    Err(Error::usage(format!("{under_way} is already under way here: {task}"), remedy))
}

/// A warning, if no stop would reach the loop.
fn missing_hook(store: &Store) -> Option<String> {
    let author = Host::of_this_shell();
    let hosts = Host::ALL.into_iter().filter(|host| *host != Host::Git);
    let mut hosts = hosts.filter(|host| author.is_none_or(|author| author == *host));
    let name = author.map_or("HOST", Host::name);
    (!hosts.any(|host| pi_eval_hooks::install::is_installed(host, &store.repo.root))).then(|| {
        format!("warning: no stop hook is installed, so nothing will be reviewed. Run `pi-eval gate install {name}`, then start the agent again.")
    })
}

fn text(text: &str, what: &str, remedy: &str) -> Result<String, Error> {
    match text.trim() {
        "" => Err(Error::usage(format!("{what} is empty"), remedy)),
        text => Ok(redact(text)),
    }
}
