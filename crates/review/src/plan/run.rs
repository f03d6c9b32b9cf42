//! `review run`: arms the loop for each item in turn, and commits those that converge.

use std::io::{Seek, Write};
use std::path::Path;

use pi_eval_core::Error;
use pi_eval_core::file::read_text;
use pi_eval_gate::{self as gate, Permit};
use pi_eval_hooks::Host;
use pi_eval_report::words::some_of;
use pi_eval_runner::config::CheckCommand;

use super::{Plan, checklist};
use crate::change::FileChange;
use crate::checks::process;
use crate::commands::{between_stops, in_use, missing_hook, round_in_progress};
use crate::driver::Review;
use crate::finding::{Entry, Standing};
use crate::git::Git;
use crate::hook::Stop;
use crate::machine::{Decision, Machine};
use crate::rules::Rules;
use crate::state::{State, session_of_this_shell};
use crate::status::ReviewReport;
use crate::store::Store;

/// Stands for the session of an agent that `review run` starts, whose own stops then pass.
const OWN_SESSION: &str = "pi-eval review run";
const INSTRUCTION: &str = "Do this item and no other, then stop. Do not commit or edit the \
    checklist: both are done for you once the review converges.";

/// Starts the plan's work, or goes on with it.
///
/// With no `agent`, it says what to do, and the stop hook takes the items from there. An `agent` is
/// a line for the shell: it gets each item and each block on standard input, and its exit is a stop.
pub fn run(folder: &Path, agent: Option<&str>) -> Result<ReviewReport, Error> {
    let store = in_use(folder)?;
    let is_gated = is_gated(&store);
    let hand_to = |author| {
        between_stops(&store, |state| {
            state.author = author;
            state.plan.iter_mut().for_each(|plan| plan.is_gated = is_gated);
            Ok(())
        })
    };
    hand_to(session_of_this_shell())?;
    let turn = store.try_take_turn()?.ok_or_else(round_in_progress)?;
    let work = advance(&store, None)?;
    drop(turn);
    let Some(work) = work else {
        return ReviewReport::done(&store, vec!["Every item of the plan is committed.".into()]);
    };
    let Some(agent) = agent else {
        let mut said = vec![work];
        let left_out = ReviewReport::of(&store)?.left_out;
        if !left_out.is_empty() {
            let names = some_of(&left_out);
            said.push(format!("Left out of the commits, unless an item changes them: {names}"));
        }
        if Host::of_this_shell().is_none() {
            said.push(
                "Give that to an agent in this folder, or let `--agent COMMAND` run one.".into(),
            );
        }
        said.extend(missing_hook(&store));
        return ReviewReport::done(&store, said);
    };
    hand_to(Some(OWN_SESSION.into()))?;
    let notice = drive(&store, agent, work);
    hand_to(None)?;
    ReviewReport::of_run(&store, Vec::from_iter(notice?))
}

/// Whether `review run` makes the stops, for an agent that it starts.
pub(crate) fn is_driven(state: &State) -> bool {
    state.author.as_deref() == Some(OWN_SESSION)
}

/// Runs the agent until a stop is let through. Returns what the user is told of that stop.
fn drive(store: &Store, agent: &str, mut prompt: String) -> Result<Option<String>, Error> {
    loop {
        let attempt = || {
            let mut input = tempfile::tempfile()?;
            input.write_all(prompt.as_bytes()).and_then(|()| input.rewind())?;
            let mut command = process(&CheckCommand::Line(agent.into()));
            command.current_dir(&store.repo.root).stdin(input).stdout(std::io::stderr()).status()
        };
        let remedy = "check its command, then run the same command again";
        match attempt().map_err(|error| Error::usage(format!("the agent: {error}"), remedy))? {
            status if status.success() => {}
            status => return Err(Error::stopped(format!("the agent ended with {status}"), remedy)),
        }
        let answer = Stop { store, session: OWN_SESSION, host: None, model: None }.answer();
        let pi_eval_hooks::Decision::Block(reason) = answer.decision else {
            return Ok(answer.notice);
        };
        let review = store.lock()?.state()?.review;
        prompt = match review.machine.decision() {
            Some(Decision::Ask) => return Ok(answer.notice),
            // Each run of the agent starts with no memory.
            Some(_) => {
                format!("{}\n\nThe work so far is in the working tree. {reason}", review.task)
            }
            None => reason,
        };
    }
}

/// Commits the current item if it has converged, and arms the loop for the item that is due.
/// Returns what the author must do, or `None` if the plan is done. `hook` is the host and
/// session of the stop hook that calls this, if one does.
pub(crate) fn advance(store: &Store, hook: Option<(Host, &str)>) -> Result<Option<String>, Error> {
    // A commit runs the user's git hooks, which may ask for the status, so it holds no lock on it.
    let before = between_stops(store, |state| Ok(state.clone()))?;
    let no_plan =
        || Error::usage("there is no plan here", "make one with `pi-eval review plan SPEC`");
    let mut plan = before.plan.clone().ok_or_else(no_plan)?;
    if plan.is_done() {
        return Ok(None);
    }
    if Git(&store.repo).branch().as_ref() != Some(&plan.branch) {
        let remedy = format!("run `git switch {}`", plan.branch);
        return Err(Error::usage("the plan's branch is not checked out", remedy));
    }
    let is_current = || before.change(&store.repo).map(|change| before.is_current(&change));
    let has_converged =
        before.review.machine.decision() == Some(&Decision::Converged) && is_current()?;
    match plan.current {
        None => begin(store, &mut plan)?,
        Some(item) if has_converged => {
            let _permit = permit(store, &plan, hook)?;
            // The permit may have waited for a person, and files may have changed meanwhile.
            if is_current()? {
                commit(store, &before, &mut plan, item)?;
            }
        }
        Some(_) => {}
    }
    between_stops(store, |state| {
        if state.id != before.id || state.plan.is_none() {
            return Err(no_plan());
        }
        let due = plan.items.iter().position(|item| !item.done);
        if let Some(item) = due.filter(|_| !state.is_armed()) {
            arm(store, state, &mut plan, item)?;
        }
        state.plan = Some(plan);
        Ok(due.map(|_| format!("{}\n\n{INSTRUCTION}", state.review.task)))
    })
}

/// A gate whose settings cannot be read counts as on.
fn is_gated(store: &Store) -> bool {
    gate::overview(&store.repo.root).map_or(true, |overview| overview.gates.git)
}

/// Leave for one commit. An item cannot get it by turning the gate off.
fn permit(store: &Store, plan: &Plan, hook: Option<(Host, &str)>) -> Result<Permit, Error> {
    if plan.is_gated && !is_gated(store) {
        let message = "the git gate was turned off during the run";
        return Err(Error::usage(message, "check that you want that"));
    }
    match hook {
        Some((host, session)) => gate::commit_permit_in(&store.repo.root, host, session),
        None => gate::commit_permit(&store.repo.root),
    }
}

/// Takes the checklist as it stands once its findings are answered. Later edits do not count.
fn begin(store: &Store, plan: &mut Plan) -> Result<(), Error> {
    let open = plan.open_ids();
    if !open.is_empty() {
        let remedy =
            "answer each with `pi-eval review respond ID --accepted` or `--rejected REASON`";
        return Err(Error::usage(format!("the plan's review has open findings: {open}"), remedy));
    }
    plan.items = checklist::boxed(&read_text(&store.repo.root.join(&plan.file))?);
    match plan.is_done() {
        true => Err(Error::usage(
            format!("{} has no item to do", plan.file),
            "add a line such as - [ ] Parse the input",
        )),
        false => Ok(()),
    }
}

fn arm(store: &Store, state: &mut State, plan: &mut Plan, item: usize) -> Result<(), Error> {
    // An item that is tried again keeps its baseline, and so all its earlier work.
    if plan.current.replace(item) != Some(item) {
        state.baseline = Git(&store.repo).head();
        let mut uncommitted = Git(&store.repo).change(state.baseline.as_deref())?;
        uncommitted.files.retain(|file| !plan.is_checklist(file));
        state.leave_out(uncommitted.files);
        state.hidden = uncommitted.hidden;
    }
    let Plan { items, spec, findings, .. } = &*plan;
    let mut task = format!(
        "Item {} of {}: {}\n\nIt is one step of a plan, whose other steps are no part of this change.",
        item + 1,
        items.len(),
        items[item].text,
    );
    if let Some(background) = Some(checklist::background(spec)).filter(|it| !it.is_empty()) {
        task += &format!(" The plan's background:\n\n{background}");
    }
    for Entry { title, suggestion, .. } in
        findings.iter().filter(|it| it.standing == Standing::Fixed).map(|it| &it.entry)
    {
        task += &format!("\n\nAlso agreed for the plan: {title}. {suggestion}");
    }
    // Only what converges is committed, so no item is too small to review.
    let rules = Rules { skip_lines: 0, skip_paths: 0, ..state.review.machine.rules().clone() };
    state.review = Review { task, machine: Machine::new(rules, state.users_answers()) };
    Ok(())
}

fn commit(store: &Store, state: &State, plan: &mut Plan, item: usize) -> Result<(), Error> {
    let git = Git(&store.repo);
    let unticked = plan.clone();
    plan.items[item].done = true;
    plan.write(&store.repo.root)?;
    let due_since = |commit: Option<&str>| {
        let is_due = |file: &FileChange| {
            file.paths.contains(&plan.file) || state.covers(file) && !file.adds_keys()
        };
        let files = git.change(commit)?.files.into_iter().filter(is_due);
        Ok(Vec::from_iter(files.flat_map(|file| file.paths)))
    };
    let committed = due_since(git.head().as_deref()).and_then(|paths| match paths.is_empty() {
        // A kill or a failure came between the commit and its record.
        true => git.stage(&due_since(state.baseline.as_deref())?),
        false => git.commit(&paths, plan.items[item].title()).and_then(|()| git.stage(&paths)),
    });
    committed.or_else(|error| unticked.write(&store.repo.root).and(Err(error)))
}
