//! Gates and a review loop for coding agents.

#![warn(missing_docs)]

mod adapter;
mod event;
pub mod gate;
pub mod hook;
mod host;
pub mod install;
pub mod repo;
pub mod review;
pub mod shell;

pub use self::event::{Answer, Decision, Event, EventKind, Tool};
pub use self::host::Host;
