//! Agent CLIs, commands and HTTP applications as back ends, through the real binary.

#![cfg(unix)]

#[path = "../support/mod.rs"]
mod support;

mod children;
mod command;
mod http;
mod real;
mod replayed;

use serde_json::Value;
use support::Scratch;

/// The stored replies, in the order of their arrival.
fn replies(scratch: &Scratch) -> Vec<Value> {
    let stored = scratch.store_text();
    let records = stored.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    records
        .filter(|record| record["task"].is_string())
        .map(|record| record["reply"].clone())
        .collect()
}

/// The grade of the first side's evidence for `setting`, in a preflight report.
fn evidence<'a>(report: &'a Value, setting: &str) -> &'a Value {
    let checks = report["sides"][0]["checks"].as_array().unwrap();
    &checks.iter().find(|check| check["setting"] == setting).unwrap()["evidence"]
}
