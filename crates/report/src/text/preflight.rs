//! `preflight` as a page.

use pi_eval_core::evidence::{Check, Evidence};
use pi_eval_runner::preflight::{Difference, Preflight};

use super::notes;
use super::words::{clip, setting};
use crate::{Page, PreflightReport, Report, Tone};

/// Settings that only say where a model is reached, and so change along with it.
const ADDRESSES: [&str; 5] = ["backend", "base_url", "provider", "script", "runtime"];

impl Report for PreflightReport {
    fn page(&self) -> Page {
        let mut page = Page::default();
        evidence(&mut page, &self.preflight);
        page.lines(several_changes(&self.preflight));
        page.lines(notes::spend(&self.spend));
        page
    }
}

/// Each side's checks, and how the sides differ.
pub(crate) fn evidence(page: &mut Page, preflight: &Preflight) {
    let sides = &preflight.sides;
    for side in sides {
        let on_trust = side.checks.iter().any(|check| check.evidence == Evidence::Unverified);
        let (tone, finding) = match (side.checks.is_empty(), on_trust) {
            (true, _) => (
                Tone::Plain,
                "claims no model, thinking level or tools, so there is nothing to verify",
            ),
            (_, true) => (Tone::Open, "runs on trust, by allow_unverified"),
            _ => (Tone::Good, "runs as labelled"),
        };
        page.headline(tone, format!("{}: {finding}", side.name));
        page.table(side.checks.iter().map(|check: &Check| {
            vec![
                check.setting.clone(),
                clip(&check.asked, 48),
                check.evidence.to_string(),
                check.found.clone(),
            ]
        }));
        page.gap();
    }
    let heading = Vec::from_iter(std::iter::once("").chain(sides.iter().map(|side| &*side.name)));
    page.section("How they differ", &heading, &preflight.differences, |difference| {
        let values = difference.values.iter().map(|value| match value {
            serde_json::Value::Null if difference.setting == "thinking" => {
                "server default".to_owned()
            }
            value => setting(value),
        });
        std::iter::once(difference.setting.clone()).chain(values).collect()
    });
}

/// The warning that a result cannot be put down to any one setting.
pub(crate) fn several_changes(preflight: &Preflight) -> Option<String> {
    // What a recording does not state is unknown, not different.
    let is_known = |difference: &&Difference| {
        let mut values = difference.values.iter().zip(&preflight.sides);
        !values.any(|(value, side)| value.is_null() && side.recorded)
    };
    let known =
        preflight.differences.iter().filter(is_known).map(|difference| &*difference.setting);
    let (addresses, mut changes): (Vec<_>, Vec<_>) =
        known.partition(|setting| ADDRESSES.contains(setting));
    if !changes.iter().any(|setting| ["model", "command", "inputs"].contains(setting)) {
        changes.extend(addresses.first());
    }
    (changes.len() > 1).then(|| {
        format!(
            "More than one thing differs ({}), so the result cannot be put down to any one of them",
            changes.join(", ")
        )
    })
}
