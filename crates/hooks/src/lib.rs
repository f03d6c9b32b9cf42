//! Gates and a review loop for coding agents.

#![warn(missing_docs)]

mod event;
mod host;
pub mod review;
pub mod shell;
pub mod stop;

pub use self::event::{Answer, Decision, Event, EventKind, Tool};
pub use self::host::Host;
