//! The text format.

mod audit;
mod compare;
mod notes;
pub(crate) mod page;
mod plan;
mod preflight;
mod run;
mod simple;
mod verdict;
pub mod words;
