//! Evidence that a config runs as its label says.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::secrets::{Scope, redact};

/// All that shapes a back end's replies, by setting. It keys the store and is shown to users, so it
/// never holds a secret.
pub type Resolved = BTreeMap<String, Value>;

/// How strong the evidence for a setting is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Evidence {
    /// The runtime says what it will use.
    Resolved,
    /// It was seen in replies.
    Observed,
    /// The server takes the setting and rejects nonsense in its place.
    Accepted,
    /// It is sent; no evidence is needed.
    Sent,
    /// Nothing shows it either way. Refuses the run, unless the config allows it.
    Unverified,
    /// Something else runs. Always refuses the run.
    Mismatch,
}

impl Display for Evidence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// What was asked for one setting, and what was found.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Check {
    /// The setting, such as `model`.
    pub setting: String,
    /// What the config says.
    pub asked: String,
    /// What the evidence shows.
    pub found: String,
    /// How strong that is.
    pub evidence: Evidence,
    /// What to do, if the check refuses the run.
    pub remedy: Option<String>,
}

impl Check {
    /// A check that passes on this evidence.
    pub fn passed(
        setting: &str,
        asked: impl Display,
        evidence: Evidence,
        found: impl Display,
    ) -> Self {
        let [asked, found] = [asked.to_string(), found.to_string()]
            .map(|text| redact(&text, Scope::Document).into_owned());
        Self { setting: setting.to_owned(), asked, found, evidence, remedy: None }
    }

    /// A contradiction.
    pub fn mismatch(
        setting: &str,
        asked: impl Display,
        found: impl Display,
        remedy: impl Display,
    ) -> Self {
        let remedy = Some(redact(&remedy.to_string(), Scope::Document).into_owned());
        Self { remedy, ..Self::passed(setting, asked, Evidence::Mismatch, found) }
    }

    /// A setting for which there is no evidence.
    pub fn unverified(setting: &str, asked: impl Display, found: impl Display) -> Self {
        let place = if setting == "images" { "tasks" } else { "config" };
        let remedy = Some(format!(
            "remove `{setting}` from the {place}, or set allow_unverified = true to run on trust, \
             which every report then shows"
        ));
        Self { remedy, ..Self::passed(setting, asked, Evidence::Unverified, found) }
    }

    /// Whether this keeps the run from going ahead.
    pub fn refuses(&self, allow_unverified: bool) -> bool {
        self.evidence == Evidence::Mismatch
            || (self.evidence == Evidence::Unverified && !allow_unverified)
    }
}

/// A back end's evidence for one config.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Attestation {
    /// One check for each of `model`, `thinking` and `tools` that the config sets, and any others.
    pub checks: Vec<Check>,
    /// What settings come to in practice, where two spellings can mean one thing. These replace the
    /// resolved settings when two sides are tested for being the same.
    pub effective: Resolved,
}

impl Attestation {
    /// Its checks, as those of the part called `name`.
    pub fn checks_of(self, name: &str) -> impl Iterator<Item = Check> {
        let named = move |it: Check| Check { setting: format!("{name}: {}", it.setting), ..it };
        self.checks.into_iter().map(named)
    }
}

/// The evidence for one side.
#[derive(Debug, Clone, Default, Serialize)]
pub struct SideEvidence {
    /// The side's name.
    pub name: String,
    /// Whether its replies come from files of answers.
    pub recorded: bool,
    /// The stored run that holds its replies, if any does.
    pub run: Option<String>,
    /// Tells that run from all others, in any store.
    #[serde(skip)]
    pub stamp: Option<String>,
    /// The model that its config named.
    #[serde(skip)]
    pub asked: Option<String>,
    /// The model that answered, unless the config declares it under `served_as`.
    #[serde(skip)]
    pub served: Option<String>,
    /// What identifies the weights, on a server of the user's own.
    #[serde(skip)]
    pub weights: Option<Value>,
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

/// A setting that is not the same on all sides.
#[derive(Debug, Clone, Serialize)]
pub struct Difference {
    /// The setting.
    pub setting: String,
    /// Its value on each side; null where it is unset.
    pub values: Vec<Value>,
}
