//! Pre-registration, through the real binary and scratch git repositories.

#[path = "../support/mod.rs"]
mod support;

mod amending;
mod checking;
mod locking;
mod repo;
mod running;
mod study;
