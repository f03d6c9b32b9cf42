//! Runs untrusted programs for pi-eval, in a sandbox that the system provides.
//!
//! A [`Tree`] is a folder's contents, and a [`WorkingCopy`] is one written out for a program to
//! change. A [`Sandbox`] shows that program only a [`View`] of the machine.

#![warn(missing_docs)]

mod bubblewrap;
mod copy;
pub mod git;
mod imports;
mod limits;
mod parallel;
mod patch;
mod private;
mod sandbox;
mod seatbelt;
mod toolchains;
mod tree;
mod view;
#[cfg(unix)]
mod watchdog;

pub use copy::{Diff, WorkingCopy};
pub use limits::{Ending, Limits, Ran};
pub use patch::{PatchError, is_patch};
pub use private::PrivateFolder;
pub use sandbox::{Sandbox, Unavailable, opt_out};
pub use toolchains::search_path;
pub use tree::Tree;
pub use view::View;
#[cfg(unix)]
pub use watchdog::Watched;
