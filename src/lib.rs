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
mod audit;
#[cfg(feature = "run")]
mod clusters;
#[cfg(feature = "run")]
mod compare;
#[cfg(feature = "run")]
mod composite;
#[cfg(feature = "run")]
mod detail;
#[cfg(feature = "run")]
mod init;
#[cfg(feature = "run")]
mod job;
#[cfg(feature = "run")]
mod mark;
#[cfg(feature = "run")]
mod plan;
#[cfg(feature = "run")]
pub mod prereg;
#[cfg(feature = "run")]
mod resolve;
#[cfg(feature = "run")]
mod run;
#[cfg(feature = "run")]
mod session;
#[cfg(feature = "run")]
mod show;
#[cfg(feature = "run")]
mod summary;

pub use pi_eval_core::{Diagnostic, Error};
#[cfg(feature = "run")]
pub use {
    audit::audit,
    compare::{Criteria, Requirement, compare},
    composite::connect,
    init::init,
    job::{DEFAULT_REPS, Job},
    pi_eval_debate as debate, pi_eval_gate as gate, pi_eval_hooks as hooks,
    pi_eval_import as import, pi_eval_report as report, pi_eval_review as review,
    pi_eval_runner as runner,
    plan::{Question, plan, plan_from_assumptions},
    resolve::resolve,
    run::{collect_shard, dry_run, grade, noise, preflight, run},
    session::require_sandbox,
    show::{list_runs, show_run},
};
pub use {
    pi_eval_grader as grader, pi_eval_process as sandbox, pi_eval_stats as stats,
    pi_eval_suite as suite,
};
