//! All that differs between the agent hosts while a hook runs.

mod read;
pub(crate) mod typed;
mod write;

pub(crate) use self::read::{event, is_stop};
pub(crate) use self::write::{answer, notice};
