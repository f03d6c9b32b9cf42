//! How pi-eval starts programs.
//!
//! A [`Group`] is a program and all that it starts, none of which outlives pi-eval. The `async`
//! feature adds `Process`, which is the same for Tokio.
//!
//! A [`Tree`] is a folder's contents, and a [`WorkingCopy`] is one written out for a program to
//! change. A [`Sandbox`] shows that program only a [`View`] of the machine.

#![warn(missing_docs)]

mod bubblewrap;
mod commits;
mod copy;
pub mod git;
mod group;
mod imports;
mod installed;
mod limits;
mod machine;
mod mirrors;
mod parallel;
mod patch;
#[cfg(feature = "async")]
mod piped;
mod private;
mod sandbox;
mod seatbelt;
mod setup;
mod toolchains;
mod tree;
mod view;
mod watchdog;

pub use commits::Commits;
pub use copy::{Diff, WorkingCopy};
pub use group::Group;
pub use imports::of as imports_of;
pub use limits::{Ending, Limits, Ran};
pub use machine::tools_digest;
pub use patch::{PatchError, is_patch};
#[cfg(feature = "async")]
pub use piped::{Conversation, Output, Process, last_words};
pub use private::PrivateFolder;
pub use sandbox::{Sandbox, Unavailable, opt_out};
pub use toolchains::search_path;
pub use tree::Tree;
pub use view::View;
