//! Suites of tasks: reading them in any format, fingerprinting them, and proving their graders.
//!
//! ```
//! use std::path::Path;
//! use pi_eval_suite::{LoadOptions, Suite, prove};
//!
//! let suite = Suite::load(Path::new("starter"), &LoadOptions::default())?;
//! assert!(prove(&suite).is_empty());
//! # Ok::<(), pi_eval_suite::LoadError>(())
//! ```

mod action;
mod answers;
mod build;
mod builtin;
mod conversation;
mod digest;
mod document;
pub mod expr;
mod folder;
mod foreign;
mod format;
mod images;
mod keys;
mod labels;
pub mod limits;
mod load;
mod node;
mod own_grader;
mod pool;
mod programs;
mod records;
mod required_uses;
mod rows;
mod schema;
mod subset;
mod suite;
mod task;
mod trees;
mod validate;
mod workspace;

pub use action::Action;
pub use answers::{Answer, Answers};
pub use builtin::built_in_names;
pub use format::records;
pub use images::Picture;
pub use labels::Labels;
pub use load::LoadOptions;
pub use own_grader::{OwnCheck, OwnGrader};
pub use pi_eval_core::{Diagnostic, LoadError, Message, Role, Severity, Tool};
pub use programs::in_sandbox;
pub use programs::oracle::{Workspace, is_test_file};
pub use required_uses::RequiredUses;
pub use rows::key_as_field;
pub use rows::layout::ColumnChoice;
pub use schema::schema;
pub use subset::{Chosen, Failures, Subset};
pub use suite::Suite;
pub use task::Task;
pub use validate::{prove, validate};
