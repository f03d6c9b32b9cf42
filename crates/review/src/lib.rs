//! A review loop that an agent cannot skip: a second model reviews the change at each stop.
//!
//! [`Machine`] holds the rules and does no I/O. The driver asks a reviewer what the machine needs
//! to know. The rest ties those to a repository, a stop hook and the `review` commands.

#![warn(missing_docs)]

mod advance;
mod as_backend;
mod change;
mod checks;
mod client;
mod commands;
mod driver;
mod finding;
mod hook;
mod machine;
mod message;
mod plan;
mod prompt;
mod reading;
mod reply;
mod reviewer;
mod rules;
mod sealed;
mod secrets;
mod settings;
mod stage;
mod state;
mod status;
mod store;
mod worktree;

pub use self::as_backend::Parts;
pub use self::change::Change;
pub use self::commands::{answer, cancel, plan, respond, resume, run, start, status};
pub use self::finding::{Entry, Finding, Kind, Response, Settled, Standing};
pub use self::hook::{on_stop, on_unreadable_stop};
pub use self::machine::{Decision, Input, Machine, Round, Shape, Step};
pub use self::rules::Rules;
pub use self::stage::Stage;
pub use self::state::Setup;
pub use self::status::ReviewReport;
