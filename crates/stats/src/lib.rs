//! Pure statistics for paired evaluations: scores give a verdict, an interval and a plan.
//!
//! Nothing here does I/O, starts a thread or draws a random number, so the same scores give the same bits.
//! `docs/statistics.md` has the methods, the reasons for them and their measured error rates.
//!
//! ```
//! use pi_eval_stats::{Options, Scores, Verdict, compare};
//!
//! let a = Scores::new(1, vec![Some(1.0); 6])?;
//! let b = Scores::new(1, vec![Some(0.0); 6])?;
//! let comparison = compare(&a, &b, &Options::default())?;
//! assert_eq!((comparison.verdict, comparison.p), (Verdict::ABetter, 0.03125));
//! # Ok::<(), pi_eval_stats::Error>(())
//! ```

#![warn(missing_docs)]

mod amounts;
mod betting;
mod compare;
mod comparison;
mod error;
mod evidence;
mod frugal;
mod gate;
mod holm;
mod interval;
mod method;
mod numeric;
mod options;
mod plan;
mod rank;
mod replies;
mod rule;
mod sample;
mod scores;
mod side;
mod sign_flip;
mod sign_test;
mod stopping;
mod task;
mod unit;

pub use amounts::{Amounts, compare_amounts};
pub use compare::{compare, compare_many};
pub use comparison::{Comparison, Reason, SignFlip, Stopping, Verdict};
pub use error::Error;
pub use frugal::frugal_next;
pub use gate::{Decision, Gate, GateResult};
pub use holm::holm;
pub use options::Options;
pub use plan::{
    Assumptions, Design, MAX_PLANNED_REPS, MAX_PLANNED_TASKS, MoreReps, POWER, Plan, Planner,
};
pub use rank::{Rank, rank};
pub use rule::{Backing, Rule, Test};
pub use scores::Scores;
pub use side::Side;
pub use sign_test::sign_test;
pub use stopping::{DEFAULT_SEED, Monitor, stop_order};
pub use task::Standing;

/// The chance of a false decision that every test allows. It is not an option.
pub const ALPHA: f64 = 0.05;
