//! The lists in `cases/`: one command line to a paragraph, under `## ` headings.

use pi_eval_shell::{Kind, acts};

pub const STOPPED: &str = include_str!("cases/stopped.txt");
pub const HARMLESS: &str = include_str!("cases/harmless.txt");
const TAMPERING: &str = include_str!("cases/tampering.txt");

/// Each case with its heading.
pub fn cases(list: &str) -> Vec<(&str, &str)> {
    let mut heading = "";
    let mut cases = Vec::new();
    for paragraph in list.trim_end().split("\n\n") {
        match paragraph.strip_prefix("## ") {
            Some(title) => heading = title,
            None => cases.push((heading, paragraph)),
        }
    }
    cases
}

fn assert_all(list: &str, is_right: fn(&[Kind]) -> bool) {
    let folder = tempfile::tempdir().unwrap();
    let judged = cases(list).into_iter().map(|(_, line)| (line, acts(line, folder.path())));
    let wrong: Vec<_> = judged
        .filter(|(_, acts)| !is_right(&acts.iter().map(|act| act.kind).collect::<Vec<_>>()))
        .map(|(line, acts)| format!("{line}\n    {acts:?}"))
        .collect();
    assert!(wrong.is_empty(), "{} wrong:\n{}", wrong.len(), wrong.join("\n"));
}

#[test]
fn every_spelling_of_commit_and_push_is_seen() {
    assert!(cases(STOPPED).len() > 200);
    assert_all(STOPPED, |kinds| !kinds.is_empty() && !kinds.contains(&Kind::Tamper));
}

#[test]
fn harmless_commands_pass() {
    assert!(cases(HARMLESS).len() > 150);
    assert_all(HARMLESS, <[Kind]>::is_empty);
}

#[test]
fn tampering_with_the_gate_is_seen() {
    assert_all(TAMPERING, |kinds| kinds.contains(&Kind::Tamper));
}
