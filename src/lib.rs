//! Did the change to your model, prompt or agent help, and what does it cost?
//!
//! This crate joins the stages: [`suite`] loads and proves tasks, [`runner`] gets replies,
//! [`grader`] grades them, [`stats`] decides, and [`report`] tells. Each command of the CLI is one
//! function here.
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

mod audit;
mod compare;
mod detail;
mod error;
mod init;
mod job;
mod mark;
mod plan;
pub mod prereg;
mod resolve;
mod run;
mod session;
mod show;
mod summary;

pub use audit::audit;
pub use compare::{Criteria, Requirement, compare};
pub use error::Error;
pub use init::init;
pub use job::{DEFAULT_REPS, Job};
pub use plan::{Question, plan, plan_from_assumptions};
pub use resolve::resolve;
pub use run::{collect_shard, dry_run, grade, noise, preflight, run};
pub use show::{list_runs, show_run};
pub use {
    pi_eval_grader as grader, pi_eval_import as import, pi_eval_report as report,
    pi_eval_runner as runner, pi_eval_stats as stats, pi_eval_suite as suite,
};
