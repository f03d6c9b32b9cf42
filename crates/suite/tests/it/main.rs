//! Tests of what users of the crate see.

mod answers;
mod benchmarks;
mod binary_formats;
mod built_in;
#[cfg(unix)]
mod command;
mod expr;
mod files;
mod formats;
mod published;
mod robustness;
mod tables;
mod util;
mod validate;
