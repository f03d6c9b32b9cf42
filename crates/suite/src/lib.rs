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

mod answers;
mod build;
mod builtin;
mod conversation;
mod display;
mod document;
pub mod expr;
mod format;
mod keys;
pub mod limits;
mod load;
mod node;
mod pool;
mod problem;
mod rows;
mod schema;
mod suite;
mod task;
mod text;
mod validate;
mod workspace;

pub use answers::{Answer, Answers};
pub use builtin::built_in_names;
pub use display::inert;
pub use keys::suggest;
pub use problem::{LoadError, Problem, Severity};
pub use rows::Template;
pub use schema::schema;
pub use suite::{LoadOptions, Suite};
pub use task::{Message, Role, Task, Tool};
pub use text::read_text;
pub use validate::{prove, validate};
