//! Reads what other harnesses wrote: their logs as sides of a comparison, and their configs and tasks
//! as suites. It also makes tasks of a repository's commits.

#![warn(missing_docs)]

mod config;
mod json;
pub mod limits;
mod log;
mod problem;
mod stream;
mod tasks;
mod test_ids;

pub use config::{Conversion, LeftOut, convert};
pub use log::{Logs, own_scores};
pub use tasks::{Made, Making, Skipped, from_commits, from_harness};
