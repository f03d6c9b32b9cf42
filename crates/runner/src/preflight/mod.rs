//! Evidence that a config runs as its label says, and that two configs really differ.

mod label;
mod observed;
mod pair;
mod probe;

pub use label::Label;
pub(crate) use observed::Observed;
pub use pair::Difference;
pub(crate) use pair::{Identity, are_two_snapshots, differences, refuse_sameness};
pub use pi_eval_core::evidence::{Attestation, Check, Evidence};
pub use probe::Probe;
pub(crate) use probe::REASONS;
use serde::Serialize;

use crate::backend::Resolved;

/// The evidence for one side.
#[derive(Debug, Clone, Default, Serialize)]
pub struct SideEvidence {
    /// The side's name.
    pub name: String,
    /// Whether its replies come from files of answers.
    pub recorded: bool,
    /// The stored run that holds its replies, if any does.
    pub run: Option<String>,
    #[serde(skip)]
    pub(crate) stamp: Option<String>,
    /// The model that its config named.
    #[serde(skip)]
    pub(crate) asked: Option<String>,
    /// The model that answered, unless the config declares it under `served_as`.
    #[serde(skip)]
    pub(crate) served: Option<String>,
    /// What identifies the weights, on a server of the user's own.
    #[serde(skip)]
    pub(crate) weights: Option<serde_json::Value>,
    /// All that shapes its replies.
    pub settings: Resolved,
    /// Its checks.
    pub checks: Vec<Check>,
}

/// The evidence for all sides of a run that was not refused.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Preflight {
    /// Each side's evidence.
    pub sides: Vec<SideEvidence>,
    /// The settings in which the sides differ.
    pub differences: Vec<Difference>,
}
