//! Other harnesses' logs, promptfoo configs and the pi package.
//!
//! The files in `logs/` were written by Inspect 0.3.299, lm-eval 0.4.13 and promptfoo 0.126.0, then
//! trimmed. They ask six sums, `t0` to `t5`. `good` gets all right. `rough` gets `t1` wrong, is cut off
//! on `t2`, says nothing on `t3` and fails with an error on `t4`; `blank` is the same, less the error.

#[path = "../support/mod.rs"]
mod support;

mod config;
mod inspect;
mod lm_eval;
mod original;
mod outside;
mod pi_package;
mod promptfoo;
mod sides;

use std::fs;

use serde_json::Value;

use self::support::{Scratch, sums};

/// A folder with every log in it, and a suite of their tasks that no project names.
fn with_logs() -> Scratch {
    let scratch = Scratch::new();
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/import/logs")).unwrap() {
        let entry = entry.unwrap();
        fs::copy(entry.path(), scratch.path("").join(entry.file_name())).unwrap();
    }
    scratch.write("sums.jsonl", &sums(6));
    scratch
}

/// Writes the file `from` as `to`, with a text replaced that must be in it.
#[track_caller]
fn edit(scratch: &Scratch, [from, to]: [&str; 2], old: &str, new: &str) {
    let text = scratch.read(from);
    assert!(text.contains(old), "{from} has no {old}");
    scratch.write(to, &text.replace(old, new));
}

/// Writes the file `from` as `to`, less the lines that have any of `texts`.
fn without(scratch: &Scratch, [from, to]: [&str; 2], texts: &[&str]) {
    let text = scratch.read(from);
    let kept = text.lines().filter(|line| !texts.iter().any(|text| line.contains(text)));
    scratch.write(to, &Vec::from_iter(kept).join("\n").replace(",\n]", "\n]"));
}

/// A character for each result of a run: `1` passed, `0` failed, `-` absent, and for a reply that has
/// no grade `t` truncated, `_` empty, `e` error, `z` timeout or `?` answered.
fn marks(run: &Value) -> String {
    let mark = |result: &Value| match (result["passed"].as_bool(), result["outcome"].as_str()) {
        (Some(passed), _) => char::from(b'0' + u8::from(passed)),
        (_, Some("truncated")) => 't',
        (_, Some("empty")) => '_',
        (_, Some("error")) => 'e',
        (_, Some("timeout")) => 'z',
        (_, Some(_)) => '?',
        (_, None) => '-',
    };
    run["results"].as_array().unwrap().iter().map(mark).collect()
}

/// The marks that `pi-eval run` gives these arguments.
#[track_caller]
fn run(scratch: &Scratch, arguments: &str) -> String {
    let ran = scratch.run(&format!("run {arguments} --format json"));
    assert!([0, 4].contains(&ran.code), "{}", ran.stderr);
    marks(&ran.json())
}

/// Wins, losses and ties.
fn tally(comparison: &Value) -> [u64; 3] {
    ["wins", "losses", "ties"].map(|field| comparison[field].as_u64().unwrap())
}
