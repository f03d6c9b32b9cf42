//! The gates, through the real binary, real git and the real agent CLIs.
#![cfg(unix)]

#[path = "../support/mod.rs"]
mod support;

mod approval;
mod clones;
mod closed;
mod doctor;
mod edits;
mod git;
mod install;
mod model;
mod project;
mod real;
mod real_work;
mod review;
mod scratch;
mod spellings;
mod subagents;
mod tui;
