//! What every stage of pi-eval speaks: errors, messages, replies, evidence, templates and the redactor.

#![warn(missing_docs)]

mod diagnostic;
mod error;
pub mod evidence;
pub mod file;
pub mod grade;
mod message;
mod outcome;
pub mod secrets;
mod status;
mod template;
pub mod text;

pub use diagnostic::{Diagnostic, LoadError, Severity};
pub use error::{Error, Refusal};
pub use grade::{Grade, GraderError};
pub use message::{Message, Role, Tool, ToolCall};
pub use outcome::Outcome;
pub use status::Status;
pub use template::Template;

/// A regular expression that is part of the program. It is compiled on first use.
#[macro_export]
macro_rules! pattern {
    ($name:ident: $kind:ty = $source:expr) => {
        static $name: std::sync::LazyLock<$kind> =
            std::sync::LazyLock::new(|| <$kind>::new($source).expect("a built-in pattern"));
    };
}
