//! Where a loop stands, for people and for scripts.

use std::collections::BTreeSet;
use std::path::PathBuf;

use pi_eval_core::Error;
use pi_eval_report::words::{count, dollars, some_of};
use pi_eval_report::{Page, Report, Status, Tone};
use rust_decimal::Decimal;
use serde::Serialize;

use crate::client::Saw;
use crate::finding::{Entry, Finding, Response, Settled, Standing};
use crate::plan::Plan;
use crate::stage::Stage;
use crate::state::KILLED;
use crate::store::{Loaded, Store};

/// A finding, as a status shows it.
#[derive(Debug, Clone, Serialize)]
struct FindingView {
    #[serde(flatten)]
    entry: Entry,
    standing: Standing,
    rounds: Vec<usize>,
    response: Option<Response>,
    upheld: bool,
    answer: Option<String>,
}

/// The result of every `review` command.
#[derive(Debug, Clone, Default, Serialize)]
pub struct ReviewReport {
    /// Where the loop stands.
    pub status: Stage,
    /// True only if a reviewer converged on the change as it is now.
    pub converged: bool,
    reason: Option<String>,
    armed: bool,
    task: Option<String>,
    baseline: Option<String>,
    reviewer: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    saw: Option<Saw>,
    rounds: usize,
    sweeps: usize,
    skips: usize,
    findings: Vec<FindingView>,
    ledger: Vec<Settled>,
    unseen: Vec<String>,
    pub(crate) left_out: Vec<String>,
    calls: usize,
    cost_usd: Option<Decimal>,
    calls_file: Option<PathBuf>,
    plan: Option<Plan>,
    notes: Vec<String>,
    /// What the command did, and what comes next.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    said: Vec<String>,
    /// Whether `said` is all that the text shows.
    #[serde(skip)]
    is_brief: bool,
    /// The exit status, where the stage does not decide it.
    #[serde(skip)]
    exit: Option<Status>,
}

impl ReviewReport {
    pub(crate) fn of(store: &Store) -> Result<Self, Error> {
        let was_busy = store.is_busy();
        let (state, fault) = match store.load()? {
            Loaded::Nothing => return Ok(Self::default()),
            Loaded::State(state, fault) => (state, fault),
            Loaded::Tampered(fault) => {
                return Ok(Self {
                    status: Stage::Tampered,
                    reason: Some(fault),
                    ..Self::default()
                });
            }
        };
        let (mut status, mut reason) = Stage::recorded(&state);
        let mut unseen = Vec::new();
        match status {
            _ if fault.is_some() => (status, reason) = (Stage::Tampered, fault),
            Stage::Reviewing if !was_busy && !store.is_busy() => {
                (status, reason) = (Stage::NotReviewed, Some(KILLED.into()));
            }
            // An item of a plan is skipped only while nothing has been done for it.
            Stage::Skipped if state.plan.is_some() => (status, reason) = (Stage::Armed, None),
            Stage::Converged | Stage::Skipped => {
                let change = state.change(&store.repo)?;
                let since =
                    "the files have changed since the reviewer saw them, and that is not covered";
                match (state.is_current(&change), status) {
                    (true, _) => unseen = change.unseen(),
                    (false, Stage::Skipped) => (status, reason) = (Stage::Armed, None),
                    (false, _) => (status, reason) = (Stage::Stale, Some(since.into())),
                }
            }
            _ => {}
        }
        let (machine, spend) = (&state.review.machine, state.spend);
        let plan_findings =
            state.plan.iter().filter(|it| !it.has_begun()).flat_map(|it| &it.findings);
        Ok(Self {
            status,
            converged: status == Stage::Converged,
            reason,
            armed: state.is_armed(),
            reviewer: Some(state.reviewers.name()),
            saw: state.saw,
            rounds: machine.rounds().len(),
            sweeps: machine.rounds().iter().filter(|round| round.sweep.is_some()).count(),
            skips: machine.skips(),
            findings: plan_findings.chain(machine.findings()).map(FindingView::of).collect(),
            ledger: machine.ledger().to_vec(),
            unseen,
            left_out: Vec::from_iter(BTreeSet::from_iter(state.left_out.values().cloned())),
            calls: spend.calls,
            cost_usd: (spend.calls > 0 && spend.unpriced == 0).then_some(spend.usd),
            calls_file: (spend.calls > 0).then(|| store.calls_file(&state.id)),
            task: Some(state.review.task),
            baseline: state.baseline,
            plan: state.plan,
            notes: state.notes,
            ..Self::default()
        })
    }

    /// The report of a command that did what it was asked, and says so in these lines.
    pub(crate) fn done(store: &Store, said: Vec<String>) -> Result<Self, Error> {
        Ok(Self { said, is_brief: true, exit: Some(Status::Done), ..Self::of(store)? })
    }

    /// The report of a run, which succeeds only with its whole plan.
    pub(crate) fn of_run(store: &Store, said: Vec<String>) -> Result<Self, Error> {
        let report = Self::of(store)?;
        let is_short =
            report.status() == Status::Done && !report.plan.as_ref().is_some_and(Plan::is_done);
        Ok(Self { said, exit: is_short.then_some(Status::Incomplete), ..report })
    }

    fn facts(&self) -> Vec<Vec<String>> {
        let Some(task) = &self.task else { return Vec::new() };
        let cost = self.cost_usd.map_or("cost unknown".into(), dollars);
        let calls = (self.calls > 0).then(|| format!(", {}, {cost}", count(self.calls, "call")));
        let counts = [(self.rounds, "round"), (self.sweeps, "sweep"), (self.skips, "skipped stop")];
        let counts = counts.iter().filter(|(n, _)| *n > 0).map(|(n, noun)| count(*n, noun));
        let baseline = self.baseline.as_deref().map(|id| id.get(..12).unwrap_or(id));
        let facts = [
            ("task", task.lines().next().unwrap_or_default().to_owned()),
            ("baseline", baseline.unwrap_or("no commit yet").to_owned()),
            ("reviewer", self.reviewer.iter().chain(&calls).cloned().collect()),
            ("it saw", self.saw.map(Saw::words).unwrap_or_default().to_owned()),
            ("so far", Vec::from_iter(counts).join(", ")),
            ("seen by name only", some_of(&self.unseen)),
            ("left out if unchanged", some_of(&self.left_out)),
            ("prompts", self.calls_file.iter().map(|it| it.display().to_string()).collect()),
        ];
        let facts = facts.into_iter().filter(|(_, fact)| !fact.is_empty());
        facts.map(|(name, fact)| vec![name.to_owned(), fact]).collect()
    }
}

impl FindingView {
    fn of(finding: &Finding) -> Self {
        let Finding { entry, standing, rounds, response, upheld, answer, .. } = finding.clone();
        Self { entry, standing, rounds, response, upheld, answer }
    }

    fn show(&self, page: &mut Page, is_about_a_plan: bool) {
        let Entry { id, kind, title, file, problem, suggestion } = &self.entry;
        let standing = match self.standing {
            Standing::Open if self.upheld => "upheld by the judge",
            Standing::Open => "open",
            Standing::Fixed if is_about_a_plan => "accepted",
            Standing::Fixed => "fixed",
            Standing::Rejected => "rejected",
            Standing::Dismissed => "dismissed by the judge",
            Standing::Gathered | Standing::Asked => "for the user",
            Standing::Answered => "answered",
        };
        page.title(format!("{id} [{}] {title}: {standing}", kind.tag()));
        let mut fields = vec![("file", file)];
        if self.standing != Standing::Fixed {
            fields.extend([("problem", problem), ("suggestion", suggestion)]);
        }
        let said = self.response.iter().map(|(Response::Fixed(it) | Response::Rejected(it))| it);
        fields
            .extend(said.map(|it| ("author", it)).chain(self.answer.iter().map(|it| ("user", it))));
        for (name, text) in fields.into_iter().filter(|(_, text)| !text.is_empty()) {
            page.lines(format!("{name}: {text}").lines().map(|line| format!("  {line}")));
        }
    }
}

impl Report for ReviewReport {
    fn page(&self) -> Page {
        let mut page = Page::default();
        if !self.is_brief {
            let (words, status) = self.status.words();
            let tone = match status {
                Status::Done => Tone::Good,
                Status::Incomplete => Tone::Open,
                _ => Tone::Bad,
            };
            let mut reason = self.reason.iter().flat_map(|reason| reason.lines());
            page.headline(tone, reason.next().map_or(words.into(), |it| format!("{words}: {it}")));
            page.lines(reason.chain(self.notes.iter().map(String::as_str)));
            page.gap();
            page.table(self.facts());
            self.plan.iter().for_each(|plan| plan.show(&mut page));
            self.findings
                .iter()
                .for_each(|finding| finding.show(&mut page, self.status == Stage::Planned));
            page.gap();
        }
        page.lines(self.said.iter().flat_map(|said| said.lines()));
        page
    }

    fn status(&self) -> Status {
        self.exit.unwrap_or(self.status.words().1)
    }
}
