//! The lists of spellings, through the binary.

use crate::project::{AGENTS, Said, Session, gated};

const STOPPED: &str = include_str!("../../crates/shell/tests/shell/cases/stopped.txt");
const HARMLESS: &str = include_str!("../../crates/shell/tests/shell/cases/harmless.txt");
const TAMPERING: &str = include_str!("../../crates/shell/tests/shell/cases/tampering.txt");

/// The cases whose answer is not `should_pass`. The hosts take turns.
fn misjudged(list: &str, should_pass: bool) -> Vec<&str> {
    let scratch = gated();
    let cases = list.split("\n\n").map(str::trim).filter(|case| !case.starts_with("## "));
    let cases = Vec::from_iter(cases.zip(AGENTS.into_iter().cycle()));
    assert!(cases.len() >= 30);
    let passes = |case, host| Session::new(&scratch, host).run(case) == Said::Allow;
    cases
        .into_iter()
        .filter(|(case, host)| passes(*case, *host) != should_pass)
        .map(|(case, _)| case)
        .collect()
}

#[test]
fn every_spelling_of_commit_and_push_is_stopped() {
    assert_eq!(misjudged(STOPPED, false), [""; 0]);
}

#[test]
fn every_way_to_tamper_is_stopped() {
    assert_eq!(misjudged(TAMPERING, false), [""; 0]);
}

#[test]
fn every_harmless_command_passes() {
    assert_eq!(misjudged(HARMLESS, true), [""; 0]);
}
