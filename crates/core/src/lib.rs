//! What every stage of pi-eval speaks: errors, messages, replies, evidence, templates and the redactor.

#![warn(missing_docs)]

mod diagnostic;
mod error;
pub mod evidence;
pub mod file;
pub mod grade;
mod image;
mod message;
mod outcome;
mod reply;
pub mod secrets;
mod status;
pub mod stored;
mod template;
pub mod text;
mod thinking;
mod transcript;
mod usage;
mod uses;

pub use diagnostic::{Diagnostic, LoadError, Severity};
pub use error::{Error, Refusal};
pub use grade::{Grade, GraderError};
pub use image::Image;
pub use message::{Message, Role, Tool, ToolCall};
pub use outcome::Outcome;
pub use reply::{FirstGrade, Reply, Work};
pub use status::Status;
pub use template::{Placeholder, Template};
pub use thinking::Thinking;
pub use transcript::{Passage, Spoken, ToolResult, ToolUse, Turn};
pub use usage::{Spend, Tab, Usage};
pub use uses::{Aid, Use};

/// A regular expression that is part of the program. It is compiled on first use.
#[macro_export]
macro_rules! pattern {
    ($(#[$doc:meta])* $name:ident: $kind:ty = $source:expr) => {
        $(#[$doc])*
        static $name: std::sync::LazyLock<$kind> =
            std::sync::LazyLock::new(|| <$kind>::new($source).expect("a built-in pattern"));
    };
}

/// Several of [`pattern!`], and a test that compiles each. It can stand once in a module.
#[macro_export]
macro_rules! patterns {
    ($($(#[$doc:meta])* $name:ident: $kind:ty = $source:expr;)+) => {
        $($crate::pattern!($(#[$doc])* $name: $kind = $source);)+

        #[test]
        fn every_pattern_compiles() {
            $(std::sync::LazyLock::force(&$name);)+
        }
    };
}
