//! The sentences and tables of each result, which every format shares.

pub(crate) mod audit;
pub(crate) mod breakdown;
mod compare;
pub(crate) mod faults;
pub(crate) mod gates;
pub(crate) mod notes;
mod plan;
pub(crate) mod preflight;
mod run;
mod simple;
pub(crate) mod verdict;
pub mod words;
