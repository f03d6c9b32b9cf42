//! The review loop and plans, through the real binary.
#![cfg(unix)]

#[path = "../support/mod.rs"]
mod support;

mod changes;
mod faults;
mod hosts;
mod plans;
mod rounds;
mod setup;
mod site;
