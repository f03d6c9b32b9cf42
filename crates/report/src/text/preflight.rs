//! `preflight` as a page.

use pi_eval_core::evidence::{Check, Evidence, Preflight};

use super::notes;
use super::words::{clip, setting};
use crate::{Page, PreflightReport, Report, Tone};

impl Report for PreflightReport {
    fn page(&self) -> Page {
        let mut page = Page::default();
        evidence(&mut page, &self.preflight);
        page.lines(notes::several_changes(&self.preflight));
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
