//! The main job, through the real binary.

#[path = "../support/mod.rs"]
mod support;

mod bad_input;
mod compare;
mod decisions;
mod generated;
mod grades_in_detail;
mod grading;
mod outcomes;
mod pace;
mod preflight;
mod recorded;
mod store;
mod threads;
