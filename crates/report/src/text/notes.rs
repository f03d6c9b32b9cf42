//! What a reader must know to trust a result: gaps, reuse, spend and the evidence for the labels.

use pi_eval_core::Spend;
use pi_eval_core::evidence::{Evidence, Preflight, SideEvidence};

use super::changes;
use super::words::{clip, count, dollars, duration, moment, or_unknown, percent, some_of};
use crate::{Collection, Page, SideSummary, SuiteSummary};

pub(crate) fn sides_table(page: &mut Page, sides: &[&SideSummary]) {
    type Show<'a> = &'a dyn Fn(&SideSummary) -> Option<String>;
    let k = sides.iter().map(|side| side.pass_at_k.len()).max().unwrap_or(0);
    let at_k =
        |values: &[f64]| values.last().copied().filter(|_| k > 1 && values.len() == k).map(percent);
    let is_uneven = sides.iter().any(|side| side.graded != sides[0].graded);
    let columns: [(String, Show); 10] = [
        ("replies".into(), &|side| is_uneven.then(|| side.graded.to_string())),
        ("passed".into(), &|side| Some(or_unknown(side.pass_rate, percent))),
        ("score".into(), &|side| {
            side.mean_score.filter(|_| side.mean_score != side.pass_rate).map(percent)
        }),
        (format!("pass@{k}"), &|side| at_k(&side.pass_at_k)),
        (format!("pass^{k}"), &|side| at_k(&side.pass_all_k)),
        ("wrong".into(), &|side| Some(side.wrong.to_string())),
        ("no answer".into(), &|side| Some(side.no_answer.to_string())),
        ("noise floor".into(), &|side| side.noise_floor.map(|floor| format!("{floor:.2}"))),
        ("cost".into(), &|side| side.cost_usd.map(dollars)),
        ("median time".into(), &|side| side.latency_ms.map(duration)),
    ];
    let shown = columns.iter().filter(|(_, show)| sides.iter().any(|side| show(side).is_some()));
    let heading = Vec::from_iter([""].into_iter().chain(shown.clone().map(|(title, _)| &**title)));
    let row = |side: &&SideSummary| {
        let figures = shown.clone().map(|(_, show)| show(side).unwrap_or_else(|| "-".to_owned()));
        std::iter::once(side.name.clone()).chain(figures).collect()
    };
    page.headed_table(&heading, sides.iter().map(row));
}

/// The replies that a side lacks, and the tasks that it had to pass and did not.
pub(crate) fn gaps(side: &SideSummary, collection: Option<&Collection>) -> Vec<String> {
    let name = &side.name;
    let mut evidence = collection.iter().flat_map(|collection| &collection.preflight.sides);
    let can_be_asked = evidence.any(|evidence| evidence.name == *name && !evidence.recorded);
    let mut notes = Vec::new();
    if !side.missing.is_empty() {
        let kinds = Vec::from_iter(side.missing.iter().map(|(kind, n)| format!("{n} {kind}")));
        let missing = count(side.missing_count(), "reply");
        notes
            .push(format!("{name}: {missing} missing, not scored as wrong ({})", kinds.join(", ")));
    }
    notes.extend(
        side.first_error.as_ref().map(|error| format!("  first error: {}", clip(error, 400))),
    );
    if can_be_asked && side.missing.contains_key("truncated") {
        let remedy = "raise `max_tokens`, or declare truncated = \"fail\" in the suite if the cap is part of the contest";
        notes.push(format!("  {remedy}"));
    }
    if can_be_asked && ["error", "timeout"].iter().any(|kind| side.missing.contains_key(kind)) {
        notes.push("  a live config is asked for these again by the next run".to_owned());
    }
    notes.extend(side.tool_errors.as_ref().map(|errors| {
        let (replies, first) = (count(errors.replies, "reply"), clip(&errors.first, 400));
        format!(
            "{name}: a tool failed in {replies}, which may be no fault of the model; first {first}"
        )
    }));
    if side.tasks_left_out > 0 {
        let tasks = count(side.tasks_left_out, "task");
        notes.push(format!(
            "{name}: its rates leave out {tasks} that another side has no grade for"
        ));
    }
    if !side.must_pass_failed.is_empty() {
        notes.push(format!(
            "{name} failed tasks marked must_pass: {}",
            some_of(&side.must_pass_failed)
        ));
    }
    notes
}

/// Where the replies came from, and how far their labels are proven.
pub(crate) fn provenance(collection: &Collection, sides: &[&SideSummary]) -> Vec<String> {
    let mut notes = Vec::from_iter(borrowed_scores(collection));
    for (side, evidence) in sides.iter().zip(&collection.preflight.sides) {
        notes.extend(origin(side, evidence));
        notes.extend(on_trust(evidence));
    }
    notes.extend(several_changes(&collection.preflight));
    notes.extend(spend(&collection.spend));
    if collection.suite.unsandboxed {
        notes.push("UNSANDBOXED: the replies were graded with no sandbox".to_owned());
    }
    if collection.suite.unproven > 0 {
        let unproven = count(collection.suite.unproven, "task");
        notes.push(format!("{unproven} unproven: `pi-eval validate` shows what each lacks"));
    }
    notes
}

pub(crate) fn borrowed_scores(collection: &Collection) -> Option<String> {
    let harness = collection.suite.scored_by.as_ref()?;
    if harness == crate::CALLERS_OWN {
        return Some("These are your own scores: pi-eval has not proven their grader".to_owned());
    }
    Some(format!(
        "These are {harness}'s own scores, which nothing proves: add --suite to grade the replies again"
    ))
}

pub(crate) fn on_trust(side: &SideEvidence) -> impl Iterator<Item = String> {
    let unsandboxed = side.settings.get("sandbox").filter(|state| *state == "off").map(|_| {
        format!("UNSANDBOXED: {} ran with no sandbox, and could read the oracles", side.name)
    });
    let unverified = side.checks.iter().filter(|check| check.evidence == Evidence::Unverified);
    unsandboxed.into_iter().chain(unverified.map(|check| {
        format!(
            "UNVERIFIED: {} is taken on trust to have {} = {}",
            side.name, check.setting, check.asked
        )
    }))
}

fn origin(side: &SideSummary, evidence: &SideEvidence) -> Option<String> {
    let proven = [Evidence::Resolved, Evidence::Observed, Evidence::Accepted];
    let checks = evidence.checks.iter().filter(|check| proven.contains(&check.evidence));
    let mut parts = Vec::from_iter(evidence.recorded.then(|| "recorded replies".to_owned()));
    parts.extend(
        checks.map(|check| format!("{} {} ({})", check.setting, check.asked, check.evidence)),
    );
    if !evidence.recorded
        && evidence.settings.contains_key("model")
        && !evidence.settings.contains_key("thinking")
    {
        parts.push("thinking: server default".to_owned());
    }
    if side.reused > 0 {
        let since = side.oldest_reused.map(|at| format!(", the oldest from {}", moment(at)));
        parts.push(format!(
            "{} reused{}",
            count(side.reused, "stored reply"),
            since.unwrap_or_default()
        ));
    }
    (!parts.is_empty()).then(|| format!("{}: {}", side.name, parts.join("; ")))
}

pub(super) fn spend(spend: &Spend) -> Option<String> {
    let extras = [(spend.probes, "probe"), (spend.retries, "retry")];
    let extras =
        Vec::from_iter(extras.iter().filter(|(n, _)| *n > 0).map(|(n, noun)| count(*n, noun)));
    let extras =
        if extras.is_empty() { String::new() } else { format!(" (with {})", extras.join(" and ")) };
    let bound = if spend.unpriced > 0 { "at least " } else { "" };
    let cost =
        spend.usd.map(|usd| format!(" and spent {bound}{}", dollars(usd))).unwrap_or_default();
    (spend.calls > 0)
        .then(|| format!("This command made {}{extras}{cost}", count(spend.calls, "call")))
}

/// The suite and the size of the run.
pub(crate) fn extent(collection: &Collection, reps: usize) -> String {
    format!("{}, {}", collection.suite.described(), count(reps, "repetition"))
}

impl SuiteSummary {
    pub(crate) fn described(&self) -> String {
        let fingerprint: String = self.fingerprint.chars().take(12).collect();
        let chosen = self.chosen.as_ref().map(|it| format!(" of {}, chosen by {}", it.from, it.by));
        format!(
            "Suite {} ({fingerprint}): {}{}",
            self.name,
            count(self.tasks, "task"),
            chosen.unwrap_or_default()
        )
    }
}

pub(crate) fn stopped(page: &mut Page, collection: &Collection) {
    if let Some(stopped) = &collection.stopped {
        page.gap();
        page.lines(format!("Stopped: {stopped}").lines());
    }
}

/// Settings that only say where a model is reached, and so change along with it.
const ADDRESSES: [&str; 5] = ["backend", "base_url", "provider", "script", "runtime"];

/// The warning that a result cannot be put down to any one setting.
pub(crate) fn several_changes(preflight: &Preflight) -> Option<String> {
    let known = changes::known(preflight).into_iter().map(|difference| &*difference.setting);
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
