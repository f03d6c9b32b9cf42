//! Gets replies, and proves where they came from: configs, back ends, preflight, scheduling, the
//! store and prices. It emits [`Event`]s and never prints. Start at [`Runner`].

#![warn(missing_docs)]

pub mod backend;
pub mod batch;
mod call;
mod collect;
pub mod config;
mod direct;
mod error;
mod event;
mod folder;
mod framing;
mod options;
mod pace;
pub mod preflight;
pub mod price;
mod prompts;
mod recorded;
mod reply;
mod request;
mod runner;
mod secrets;
mod side;
mod store;
pub mod system;
mod table;

pub use call::{Caller, Spend};
pub use collect::Cell;
pub use direct::{Exchange, Line};
pub use error::{Error, Refusal};
pub use event::{Event, Listener};
pub use folder::{Folder, Tree, WorkingCopy};
pub use options::{Concurrency, Interrupt, MAX_CONCURRENCY, MAX_REPS, Options, Shard};
pub use recorded::{AnswerFile, record};
pub use reply::{Outcome, Reply, Usage, Work};
pub use request::Request;
pub use runner::{Estimate, Runner};
pub use secrets::redact_keys;
pub use side::{Source, imported};
pub use store::{Merged, Run, Store, StoredReply};
pub use table::{Entry, Table};
