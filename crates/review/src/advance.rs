//! Moves a plan on: commits the item that has converged, and arms the loop for the next.

use pi_eval_core::Error;
use pi_eval_core::file::read_text;
use pi_eval_gate::{Permit, commit_permit, overview};
use pi_eval_hooks::Host;

use crate::change::FileChange;
use crate::driver::Review;
use crate::finding::{Entry, Standing};
use crate::machine::{Decision, Machine};
use crate::plan::{Plan, Spec, checklist};
use crate::rules::Rules;
use crate::state::State;
use crate::store::Store;
use crate::worktree::WorkTree;

const INSTRUCTION: &str = "Do this item and no other, then stop. Do not commit or edit the \
    checklist: both are done for you once the review converges.";

/// Commits the current item if it has converged, and arms the loop for the item that is due.
/// Returns what the author must do, or `None` if the plan is done. `hook` is the host and
/// session of the stop hook that calls this, if one does.
pub(crate) fn advance(store: &Store, hook: Option<(Host, &str)>) -> Result<Option<String>, Error> {
    // A commit runs the user's git hooks, which may ask for the status, so it holds no lock on it.
    let before = store.between_stops(|state| Ok(state.clone()))?;
    let no_plan =
        || Error::usage("there is no plan here", "make one with `pi-eval review plan SPEC`");
    let mut plan = before.plan.clone().ok_or_else(no_plan)?;
    if plan.is_done() {
        return Ok(None);
    }
    if WorkTree(&store.repo).branch().as_ref() != Some(&plan.branch) {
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
    store.between_stops(|state| {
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
pub(crate) fn is_gated(store: &Store) -> bool {
    overview(&store.repo.root).map_or(true, |overview| overview.gates.git)
}

/// Permission for one commit. An item cannot get it by turning the gate off.
fn permit(store: &Store, plan: &Plan, hook: Option<(Host, &str)>) -> Result<Permit, Error> {
    if plan.is_gated && !is_gated(store) {
        let message = "the git gate was turned off during the run";
        return Err(Error::usage(message, "check that you want that"));
    }
    commit_permit(&store.repo.root, hook)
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
        state.baseline = WorkTree(&store.repo).head();
        let mut uncommitted = WorkTree(&store.repo).change(state.baseline.as_deref())?;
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
    if let Some(background) =
        Some(Spec::read(spec).background().trim_end()).filter(|it| !it.is_empty())
    {
        task += &format!(
            " The rest of the spec holds for it too, and what that puts out of scope must not be built:\n\n{background}"
        );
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
    let git = WorkTree(&store.repo);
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
