//! Loaded is not used: how often each skill and MCP tool was invoked.

use std::collections::BTreeMap;

use pi_eval_core::Aid;

use super::answer::{Answer, Question};
use super::words::{clip, count, percent, some_of};
use crate::{Page, SideSummary, UseShare};

/// More than this are left to the table.
const IN_A_SENTENCE: usize = 3;

impl Answer {
    /// Says how often each side used what it had, and before all else what it never used.
    #[must_use]
    pub fn with_uses(mut self, sides: &[&SideSummary]) -> Self {
        self.warnings.extend(sides.iter().flat_map(|side| never_used(side)));
        let sentences = Vec::from_iter(sides.iter().filter_map(|side| most_used(side)));
        let at =
            self.points.iter().position(|(it, _)| [Question::Cost, Question::Next].contains(it));
        if !sentences.is_empty() {
            self.points
                .insert(at.unwrap_or(self.points.len()), (Question::Used, sentences.join("; ")));
        }
        self
    }
}

fn named(share: &UseShare) -> String {
    let kind = if share.kind == Aid::Skill { "skill" } else { "MCP tool" };
    format!("{kind} {}", clip(&share.name, 64))
}

fn how_often(share: &UseShare) -> String {
    let rate = percent(share.used as f64 / share.replies as f64);
    format!("{} of {} ({rate})", share.used, count(share.replies, "reply"))
}

/// A server counts as used if any of its tools is.
fn never_used(side: &SideSummary) -> Option<String> {
    let mut wholes = BTreeMap::<_, usize>::new();
    for UseShare { kind, name, used, .. } in &side.uses {
        let whole = match kind {
            Aid::Skill => format!("the skill {}", clip(name, 64)),
            Aid::McpTool => format!("the MCP server {}", clip(name.split('.').next()?, 64)),
        };
        *wholes.entry(whole).or_default() += used;
    }
    let unused =
        Vec::from_iter(wholes.into_iter().filter(|(_, used)| *used == 0).map(|(it, _)| it));
    let replies = count(side.uses.first().filter(|_| !unused.is_empty())?.replies, "reply");
    Some(format!(
        "{} never used {} in {replies}: what follows says nothing of using {}",
        side.name,
        some_of(&unused),
        if unused.len() == 1 { "it" } else { "them" },
    ))
}

fn most_used(side: &SideSummary) -> Option<String> {
    let mut used = Vec::from_iter(side.uses.iter().filter(|share| share.used > 0));
    used.sort_by_key(|share| std::cmp::Reverse(share.used));
    let told =
        used.iter().take(IN_A_SENTENCE).map(|it| format!("the {} in {}", named(it), how_often(it)));
    let more =
        (used.len() > IN_A_SENTENCE).then(|| format!("and {} more", used.len() - IN_A_SENTENCE));
    let told = Vec::from_iter(told.chain(more)).join(", ");
    (!used.is_empty()).then(|| format!("{} used {told}", side.name))
}

/// The whole table, for each side that has more than its sentence tells.
pub(super) fn add(page: &mut Page, sides: &[&SideSummary]) {
    for side in sides.iter().filter(|side| side.uses.len() > 1) {
        page.whole_section(format!("What {} used", side.name), &[], &side.uses, |share| {
            vec![named(share), if share.used > 0 { how_often(share) } else { "never".to_owned() }]
        });
        page.gap();
    }
}
