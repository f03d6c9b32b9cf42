//! All that differs between the agent hosts while a hook runs.

mod read;
mod write;

pub use self::read::{event, is_stop};
pub use self::write::{answer, notice};

/// The argument that marks the stop hook, which must let the user go whatever breaks.
pub const STOP: &str = "stop";
