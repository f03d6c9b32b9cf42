//! The text format.

mod audit;
mod compare;
mod notes;
mod page;
mod plan;
mod preflight;
mod run;
mod simple;
mod verdict;
mod words;
