//! The lock file.

use jiff::Timestamp;
use pi_eval_core::file::read_text;
use pi_eval_report::words::some_of;
use pi_eval_stats::{Backing, Rule};
use serde::{Deserialize, Serialize};

use super::git::{self, Commit};
use super::inventory::Inventory;
use super::place::Place;
use super::prediction::Prediction;
use super::study::Study;
use super::{PI_EVAL, digest, refuse};
use crate::Error;

const FORMAT: &str = "pi-eval-lock";
const VERSION: u32 = 2;
pub(super) const AMEND: &str = "amend the plan with `pi-eval prereg lock --reason TEXT`";

/// What was fixed before any reply existed.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Lock {
    format: String,
    version: u32,
    /// The digest of the rest of the lock.
    pub id: String,
    /// When it was made, by its maker's clock.
    pub locked_at: Timestamp,
    /// The version that made it.
    pub pi_eval: String,
    /// The plan's question.
    pub question: String,
    /// The plan's predictions.
    pub predictions: Vec<Prediction>,
    /// The rule that decides, whether or not the plan states it. Version 1 does not record it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule: Option<Rule>,
    #[serde(flatten)]
    pub(super) covers: Inventory,
    /// The locks that this one replaces, oldest first.
    pub amends: Vec<Amended>,
}

/// A lock that a later one replaced.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Amended {
    /// Its id.
    pub id: String,
    /// When it was made.
    pub locked_at: Timestamp,
    /// Its question.
    pub question: String,
    /// Its predictions.
    pub predictions: Vec<Prediction>,
    /// Whether any reply had been collected for it when it was replaced.
    pub results_seen: bool,
    /// What its replacement changed.
    pub changes: Vec<String>,
    /// Why, if its author said.
    pub reason: Option<String>,
}

impl Lock {
    pub(super) fn new(study: &Study, covers: Inventory, amends: Vec<Amended>) -> Self {
        Self {
            format: FORMAT.to_owned(),
            version: VERSION,
            id: digest::UNSIGNED.to_owned(),
            locked_at: Timestamp::now(),
            pi_eval: PI_EVAL.to_owned(),
            question: study.plan.written.question.clone(),
            predictions: study.plan.predictions(),
            rule: Some(study.criteria.rule),
            covers,
            amends,
        }
    }

    pub(super) fn text(&self) -> String {
        digest::sign(&(serde_json::to_string_pretty(self).unwrap_or_default() + "\n"))
    }

    pub(super) fn read(place: &Place) -> Result<Self, Error> {
        let file = place.lock_file();
        if !file.exists() {
            read_text(&place.typed)?;
            let found = format!("there is no {}", place.show(&file));
            let remedy = "lock the plan with `pi-eval prereg lock`, and commit the lock";
            return Err(refuse(place, "lock", "a locked plan", found, remedy));
        }
        Self::parse(place, &read_text(&file)?)
    }

    pub(super) fn parse(place: &Place, text: &str) -> Result<Self, Error> {
        let name = place.show(&place.lock_file());
        let json = serde_json::from_str::<serde_json::Value>(text).unwrap_or_default();
        if json["version"].as_u64() > Some(VERSION.into()) {
            let remedy = format!("upgrade pi-eval: this one reads version {VERSION}");
            return Err(Error::usage(format!("{name} has version {}", json["version"]), remedy));
        }
        let intact = Self::deserialize(json).ok().filter(|lock| digest::is_signed(text, &lock.id));
        intact.ok_or_else(|| {
            let remedy = "restore it from git, or delete it and lock the plan again";
            let found = format!("{name} has been edited");
            refuse(place, "lock", "the lock as it was written", found, remedy)
        })
    }

    /// The commit that holds the lock as it now stands.
    pub(super) fn commit(place: &Place) -> Result<Commit, Error> {
        let file = place.lock_file();
        let (name, text) = (place.show(&file), digest::unix_lines(&read_text(&file)?));
        let found = match (git::text_in("HEAD", &file), git::last_commit(&file)) {
            (Some(committed), Some(commit)) if committed == text => return Ok(commit),
            (Some(_), _) => format!("{name} is not the lock that is committed"),
            (None, _) if place.root.is_some() => format!("{name} is not committed"),
            (None, _) => format!("{name} is not in a git repository, or git cannot be run"),
        };
        let remedy = "commit it, with the plan and its files, before any reply is collected";
        Err(refuse(place, "lock", "a committed lock", found, remedy))
    }

    /// The study, if all that was locked is as it was.
    pub(super) fn verify(&self, place: &Place) -> Result<Study, Error> {
        let broken = |found: String| {
            let asked = format!("all as it was in lock {}", digest::short(&self.id));
            refuse(place, "lock", asked, found, format!("undo the change, or {AMEND}"))
        };
        let unchanged = |changes: Vec<_>| {
            if changes.is_empty() { Ok(()) } else { Err(broken(some_of(&changes))) }
        };
        let unloadable = |error: Error| {
            let error = error.to_string();
            let cause =
                error.lines().find(|line| line.starts_with("  found:")).or(error.lines().next());
            broken(format!("what it names no longer loads: {}", cause.unwrap_or_default().trim()))
        };
        unchanged(self.covers.changed_files(place))?;
        let mut study = Study::load(place).map_err(unloadable)?;
        (study.criteria.rule, study.criteria.backing) = self.rule_for(&study);
        let now = Inventory::take(place, &study, Some(&self.covers)).map_err(unloadable)?;
        unchanged(self.covers.changes(&now)).map(|()| study)
    }

    /// The rule as it stood at the time. Under version 1 the default was strict, and a winner needed a
    /// confirmation in place of an interval.
    pub(super) fn rule_for(&self, study: &Study) -> (Rule, Backing) {
        match (self.rule, &study.plan.written.rule) {
            (Some(rule), _) => (rule, Backing::Interval),
            (None, Some(_)) => (study.criteria.rule, Backing::Confirmation),
            (None, None) => (Rule::Strict, Backing::Confirmation),
        }
    }

    /// The text that the store keeps this lock's replies under.
    pub(super) fn purpose(&self) -> String {
        format!("prereg {}", self.id)
    }
}
