//! Debates between models: one engine, with styles and personas as data.
//!
//! [`start`] runs a debate in a folder, which the other functions then take. [`backend`] makes a
//! debate answer tasks, so that it can be compared with a single model.

#![warn(missing_docs)]

mod as_backend;
mod catalog;
mod commands;
mod engine;
mod folder;
mod language;
mod persona;
mod record;
mod setup;
mod style;
mod summary;
mod text;
mod view;

pub use as_backend::{Parts, backend, parts};
pub use catalog::built_in;
pub use commands::{
    Host, NewDebate, Resume, resume, say, start, status, stop, synthesize, transcript,
};
pub use setup::{Connect, Rules};
pub use style::MAX_ROUNDS;
pub use summary::Summary;
pub use view::{Synthesis, Transcript};
