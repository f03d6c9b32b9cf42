//! One function for each command, and the steps that they share.

mod audit;
mod breakdown;
mod clusters;
pub(crate) mod compare;
pub(crate) mod composite;
mod detail;
mod failures;
mod history;
mod init;
mod job;
mod lines;
pub(crate) mod mark;
mod plan;
mod resolve;
mod run;
mod scores;
pub(crate) mod session;
mod setup;
mod show;
pub(crate) mod summary;

pub use self::audit::audit;
pub use self::compare::{Criteria, Requirement, compare};
pub use self::composite::connect;
pub use self::failures::failures;
pub use self::history::history;
pub use self::init::{example, init};
pub use self::job::{DEFAULT_REPS, Job};
pub use self::plan::{Question, plan, plan_from_assumptions};
pub use self::resolve::resolve;
pub use self::run::{check_grades, collect_shard, dry_run, grade, noise, preflight, run};
pub use self::scores::{ScoreSheets, compare_scores};
pub use self::session::require_sandbox;
pub use self::setup::{Setup, SuiteRequest};
pub use self::show::{list_runs, show_run, show_run_as_lines, show_run_with_tests};
