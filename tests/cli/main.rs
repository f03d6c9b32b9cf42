//! The main job, through the real binary.

#[path = "../support/mod.rs"]
mod support;

mod preflight;
