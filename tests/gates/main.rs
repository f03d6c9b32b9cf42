//! The gates, through the real binary, real git and the real agent CLIs.
#![cfg(unix)]

#[path = "../support/mod.rs"]
mod support;

mod approval;
mod closed;
mod doctor;
mod git;
mod install;
mod model;
mod project;
mod real;
mod review;
mod spellings;
mod tui;
