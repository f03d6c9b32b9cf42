//! The hooks of coding agents and of git: what a host reports, what it is told, and installing them.
//!
//! The gates and the review loop build on this, and so know no host's format.

#![warn(missing_docs)]

pub mod adapter;
mod edit;
mod event;
mod host;
pub mod install;
mod subagent;

pub use self::edit::{Edit, Replacement};
pub use self::event::{Answer, Decision, Delegation, Event, EventKind, Subagent, Tool};
pub use self::host::{Host, variable};
pub use self::subagent::Definition;
