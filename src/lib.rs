//! Did the change to your model, prompt or agent help, and what does it cost?
//!
//! This crate joins the stages: [`suite`] loads and proves tasks, [`runner`] gets replies,
//! [`grader`] grades them, [`stats`] decides, and [`report`] tells. Each command of the CLI is one
//! function here. Without the default features, only `grader`, `sandbox`, `stats` and `suite` remain,
//! and with them no network stack.
//!
//! ```no_run
//! use pi_eval::report::Report;
//! use pi_eval::runner::{Source, config::Config};
//! use pi_eval::suite::{LoadOptions, Suite};
//! use pi_eval::{Criteria, Job};
//!
//! let suite = Suite::load("suite.toml".as_ref(), &LoadOptions::default())?;
//! let sides = vec![
//!     Source::Config(Config::load("new.toml".as_ref())?),
//!     Source::Config(Config::load("old.toml".as_ref())?),
//! ];
//! let report = pi_eval::compare(Job::new(&suite, sides), &Criteria::default())?;
//! print!("{}", report.text());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![warn(missing_docs)]

#[cfg(feature = "run")]
mod pipeline;
#[cfg(feature = "prereg")]
pub mod prereg;

pub use pi_eval_core::{Diagnostic, Error};
#[cfg(feature = "debate")]
pub use pi_eval_debate as debate;
#[cfg(feature = "review")]
pub use pi_eval_review as review;
#[cfg(feature = "gate")]
pub use {pi_eval_gate as gate, pi_eval_hooks as hooks};
pub use {
    pi_eval_grader as grader, pi_eval_process as sandbox, pi_eval_stats as stats,
    pi_eval_suite as suite,
};
#[cfg(feature = "run")]
pub use {
    pi_eval_import as import, pi_eval_report as report, pi_eval_runner as runner, pipeline::*,
};
