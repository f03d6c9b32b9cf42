//! What every stage of pi-eval shares: how a call ends, and the one redactor.

#![warn(missing_docs)]

mod outcome;
pub mod secrets;

pub use outcome::Outcome;

/// A regular expression that is part of the program. It is compiled on first use.
#[macro_export]
macro_rules! pattern {
    ($name:ident: $kind:ty = $source:expr) => {
        static $name: std::sync::LazyLock<$kind> =
            std::sync::LazyLock::new(|| <$kind>::new($source).expect("a built-in pattern"));
    };
}
