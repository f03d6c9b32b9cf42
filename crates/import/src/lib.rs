//! Reads what other harnesses wrote: their logs as sides of a comparison, and a promptfoo config as
//! a suite.

#![warn(missing_docs)]

mod config;
mod json;
pub mod limits;
mod log;
mod problem;
mod stream;
mod test_ids;

pub use config::{Conversion, LeftOut, convert};
pub use log::{Logs, own_scores};
