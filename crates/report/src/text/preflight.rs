//! `preflight` as a page.

use pi_eval_core::evidence::{Check, Evidence, Preflight};

use super::words::clip;
use super::{changes, notes};
use crate::{Page, PreflightReport, Report, Tone};

impl Report for PreflightReport {
    fn page(&self) -> Page {
        let mut page = Page::default();
        evidence(&mut page, &self.preflight);
        let names = Vec::from_iter(self.preflight.sides.iter().map(|side| &*side.name));
        let differences = Vec::from_iter(&self.preflight.differences);
        changes::add(&mut page, "How they differ", &differences, &names, 0);
        page.lines(notes::several_changes(&self.preflight));
        page.lines(notes::spend(&self.spend));
        page
    }
}

/// Each side's checks.
pub(crate) fn evidence(page: &mut Page, preflight: &Preflight) {
    for side in &preflight.sides {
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
}
