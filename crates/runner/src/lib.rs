//! Gets replies, and proves where they came from: preflight, pace, retries, the budget, prices and
//! the store. It emits [`Event`]s and never prints. Start at [`Runner`].

#![warn(missing_docs)]

mod batch;
mod call;
mod collect;
mod conceal;
mod digest;
mod event;
mod exchange;
mod framing;
mod identity;
mod options;
mod pace;
mod placeholders;
pub mod preflight;
mod price;
mod prompts;
mod recorded;
mod runner;
mod shots;
mod side;
mod spool;
mod store;
mod table;

pub use call::{Composite, DEFAULT_MAX_TURNS, Estimate, Line};
pub use collect::Cell;
pub use conceal::grade_as_it_arrived;
pub use event::{Event, Listener};
pub use exchange::Exchange;
pub use identity::files_read_by;
pub use options::{Concurrency, Interrupt, MAX_CONCURRENCY, MAX_REPS, Options, Shard};
pub use pi_eval_backends::{self as backend, Caller, Folder, Request, Toolbox, system};
pub use pi_eval_core::{Error, Outcome, Refusal, Reply, Spend, ToolUse, Usage, Work};
pub use recorded::AnswerFile;
pub use runner::Runner;
pub use side::{Source, imported};
pub use store::{Run, Store};
pub use table::{Entry, Table};

/// Configs and project files, for the built-in back ends.
pub mod config {
    pub use pi_eval_backends::{Config, Project, Settings, bare_cli, config_or_cli};
    pub use pi_eval_config::{Price, keys};
    pub use pi_eval_core::Thinking;
}
pub use placeholders::{check_left_columns, named_columns};
