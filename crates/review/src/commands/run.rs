//! `review run`: takes a plan's items through the loop, with or without an agent of its own.

use std::io::{Seek, Write};
use std::path::Path;

use pi_eval_config::CheckCommand;
use pi_eval_core::Error;
use pi_eval_hooks::Host;
use pi_eval_report::words::some_of;

use super::missing_hook;
use crate::advance::{advance, is_gated};
use crate::checks::process;
use crate::hook::Stop;
use crate::machine::Decision;
use crate::state::{OWN_SESSION, session_of_this_shell};
use crate::status::ReviewReport;
use crate::store::{Store, round_in_progress};

/// Starts the plan's work, or goes on with it.
///
/// With no `agent`, it says what to do, and the stop hook takes the items from there. An `agent` is
/// a line for the shell: it gets each item and each block on standard input, and its exit is a stop.
pub fn run(folder: &Path, agent: Option<&str>) -> Result<ReviewReport, Error> {
    let store = Store::in_use(folder)?;
    let is_gated = is_gated(&store);
    let hand_to = |author| {
        store.between_stops(|state| {
            state.author = author;
            state.plan.iter_mut().for_each(|plan| plan.is_gated = is_gated);
            Ok(())
        })
    };
    hand_to(session_of_this_shell())?;
    let turn = store.try_lock_stop()?.ok_or_else(round_in_progress)?;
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
