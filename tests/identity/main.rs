//! A result rests on the replies that it names, and no credential leaks.

#![cfg(unix)]

#[path = "../support/mod.rs"]
mod support;

mod files;
mod histories;
mod keys;
mod leaks;
mod names;
mod programs;
mod redaction;
mod released;
mod samples;
mod servers;
