//! Gets replies, and proves where they came from: configs, back ends, preflight, scheduling, the
//! store and prices. It emits [`Event`]s and never prints. Start at [`Runner`].

#![warn(missing_docs)]

pub mod backend;
pub mod batch;
mod call;
mod collect;
mod conceal;
pub mod config;
mod direct;
mod event;
mod folder;
mod framing;
mod identity;
mod options;
mod pace;
mod placeholders;
pub mod preflight;
pub mod price;
mod prompts;
mod recorded;
mod reply;
mod request;
mod runner;
mod side;
mod store;
pub mod system;
mod table;

pub use call::{Caller, Spend};
pub use collect::Cell;
pub use conceal::FirstGrade;
pub use direct::{Exchange, Line};

pub use event::{Event, Listener};
pub use folder::{Folder, Tree, WorkingCopy};
pub use identity::files_read_by;
pub use options::{Concurrency, Interrupt, MAX_CONCURRENCY, MAX_REPS, Options, Shard};
pub use pi_eval_core::{Error, Outcome, Refusal};
pub use recorded::AnswerFile;
pub use reply::{Reply, Usage, Work};
pub use request::Request;
pub use runner::{Estimate, Runner};
pub use side::{Source, imported};
pub use store::{Damaged, Merged, Run, Store, StoredReply};
pub use table::{Entry, Table};
