//! What the author and the user are told.

use pi_eval_core::text::inert;
use pi_eval_report::words::count;

use crate::finding::{Finding, Response, Standing};
use crate::machine::{Decision, Machine};

/// Codex passes on only about 10 kB of a reason.
const LONGEST_LIST: usize = 7000;

/// Why the author is sent back; `None` if it may stop. `program` is how its shell runs pi-eval.
pub fn to_author(machine: &Machine, program: &str) -> Option<String> {
    let reason = match machine.decision()? {
        Decision::Findings => format!(
            "An independent review has {} for you to answer before you stop. Check each against the code: a reviewer can be wrong.\n\n{}\n\
            Answer each with one of these commands, then stop again:\n  \
            {program} review respond ID --fixed \"what you changed\"\n  \
            {program} review respond ID --rejected \"why it does not hold\"",
            count(machine.open().count(), "finding"),
            list(machine.open(), program),
        ),
        Decision::ChecksFailed(output) => {
            format!("A check must pass before the review. Fix this, then stop again.\n\n{output}")
        }
        Decision::Ask => format!(
            "You and the reviewer disagree on design, so the user decides. Put these questions to the user, with both sides, and stop. Do not answer them yourself.\n\n{}\n\
            Once the user has answered, record each answer in the user's own words:\n  \
            {program} review answer ID \"the answer\"",
            list(machine.questions(), program),
        ),
        _ => return None,
    };
    Some(inert_lines(&reason))
}

/// What the user is told of the latest stop, if anything.
pub(crate) fn to_user(machine: &Machine) -> Option<String> {
    let rounds = count(machine.rounds().len(), "round");
    let how = "Answer with `pi-eval review answer ID \"...\"`, or tell the agent.";
    Some(match machine.decision()? {
        Decision::Findings | Decision::ChecksFailed(_) => return None,
        Decision::Skipped => format!("skipped: {}", size(machine)),
        Decision::Ask => {
            format!("design questions for you.\n{}{how}", list(machine.questions(), "pi-eval"))
        }
        Decision::Waiting => {
            let ids = Vec::from_iter(machine.questions().map(|it| it.entry.id.as_str())).join(", ");
            format!(
                "waiting for your answer to {ids}; `pi-eval review status` shows what was asked"
            )
        }
        Decision::NotReviewed(reason) => format!("not reviewed: {reason}"),
        Decision::Converged => {
            let rejected = machine.findings().iter().filter(|it| it.standing == Standing::Rejected);
            match rejected.count() {
                0 => format!("converged after {rounds}"),
                some => format!(
                    "converged after {rounds}; the author rejected {}",
                    count(some, "finding")
                ),
            }
        }
        Decision::NotConverged(reason) => format!("not converged: {reason}"),
        Decision::Cancelled => "cancelled".into(),
    })
}

/// A line for the user's terminal.
pub(crate) fn notice(text: &str) -> String {
    format!("pi-eval review: {}", inert_lines(text))
}

/// Hosts show both kinds of message in a terminal.
fn inert_lines(text: &str) -> String {
    Vec::from_iter(text.replace('\t', "    ").lines().map(inert)).join("\n")
}

pub(crate) fn size(machine: &Machine) -> String {
    let change = machine.change();
    format!("{} in {}", count(change.lines, "line"), count(change.paths, "path"))
}

/// The findings in full while there is room, and the ids of the rest.
fn list<'a>(findings: impl Iterator<Item = &'a Finding>, program: &str) -> String {
    let (mut text, mut rest) = (String::new(), Vec::new());
    for finding in findings {
        let entry = entry(finding);
        match text.len() + entry.len() <= LONGEST_LIST {
            true => text += &format!("{}{entry}", if text.is_empty() { "" } else { "\n" }),
            false => rest.push(finding.entry.id.as_str()),
        }
    }
    if !rest.is_empty() {
        text += &format!("\n`{program} review status` shows these too: {}\n", rest.join(", "));
    }
    text
}

/// A finding, with what has been decided about it.
pub(crate) fn entry(finding: &Finding) -> String {
    let mut entry = finding.entry.written();
    if finding.upheld {
        entry += "A judge upheld this finding. It must be fixed.\n";
    }
    if let Some(Response::Rejected(reason)) =
        finding.response.as_ref().filter(|_| finding.is_pending())
    {
        entry += &format!("The author's side: {reason}\n");
    }
    entry.extend(finding.answer.iter().map(|answer| format!("The user decided: {answer}\n")));
    entry
}
