//! Config and project files, and what of a config shapes its replies.
//!
//! Each back end declares its own settings as a type, out of the groups of [`keys`] and fields of its
//! own. What may be written, the schema and the [`identity`] all follow from that type.

#![warn(missing_docs)]

mod config;
pub mod digests;
mod expand;
mod file;
mod gate;
pub mod identity;
pub mod keys;
mod label;
mod price;
mod project;
mod read;
mod review;

pub use config::Config;
pub use expand::allow_shorthands;
pub use file::{PROJECT_FILE, TomlSource};
pub use gate::GateSettings;
pub use label::{Label, without_version};
pub use price::{Price, Rate};
pub use project::Project;
pub use read::{AnySettings, keys_by_backend};
pub use review::{CheckCommand, ReviewSettings};

/// The store's folder, unless another is named.
pub const DEFAULT_STORE: &str = ".pi-eval";
