//! The sentences and tables of each result, which every format shares.

pub(crate) mod answer;
pub(crate) mod audit;
pub(crate) mod breakdown;
pub(crate) mod changes;
pub(crate) mod compare;
pub(crate) mod cost;
pub(crate) mod faults;
pub(crate) mod gates;
pub(crate) mod history;
pub(crate) mod notes;
mod opening;
mod plan;
pub(crate) mod preflight;
mod ranking;
pub(crate) mod replies;
mod run;
mod simple;
pub(crate) mod terms;
mod uses;
pub(crate) mod verdict;
pub mod words;
