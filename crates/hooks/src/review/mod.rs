//! A review loop that an agent cannot skip: a second model reviews the change at each stop.
//!
//! [`Machine`] holds the rules and does no I/O. [`Review`] asks a reviewer what the machine needs
//! to know. The rest ties those to a repository, a stop hook and the `review` commands.

mod change;
mod driver;
mod finding;
mod machine;
mod message;
mod panel;
mod prompt;
mod reply;
mod rules;
mod secrets;

pub use self::change::Change;
pub use self::driver::Review;
pub use self::finding::{Entry, Finding, Kind, Response, Settled, Standing};
pub use self::machine::{Decision, Input, Machine, Round, Shape, Step};
pub use self::message::to_author;
pub use self::panel::{Call, Panel};
pub use self::prompt::Role;
pub use self::rules::Rules;
