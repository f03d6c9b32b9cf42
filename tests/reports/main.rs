//! The formats, the files that they go to, and the CI examples, through the real binary.

#[path = "../support/mod.rs"]
mod support;

mod browser;
#[cfg(unix)]
mod ci;
mod formats;
mod history;
mod inert;
mod opening;
mod outputs;
mod ranking;
mod read;
mod replies;
mod terminal;
