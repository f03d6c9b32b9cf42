//! The loop as a pure state machine: events go in, and the next step comes out.

mod answers;
mod signals;

use serde::{Deserialize, Serialize};

pub use self::signals::{Decision, Input, Shape, Step};
use crate::finding::{Entry, Finding, Kind, Settled, Standing};
use crate::rules::Rules;

/// So many stops in a row with no review end the loop, so that a broken reviewer is not waited for
/// at every turn.
const MAX_FAILED_STOPS: usize = 3;
const ROUNDS_THAT_CALL_FOR_A_SWEEP: usize = 3;

/// One review, and its sweep if it had one.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Round {
    /// The reviewer's count of findings.
    pub findings: usize,
    /// The sweep's count of findings.
    pub sweep: Option<usize>,
    /// Whether a finding came back from an earlier round.
    pub repeated: bool,
}

/// What the machine waits to hear.
#[derive(Debug, Clone, Default, PartialEq)]
enum Awaiting {
    #[default]
    Stop,
    Checks,
    Review,
    Match(Vec<Entry>),
    Ruling(usize),
    Sweep,
}

/// The state of one loop.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Machine {
    rules: Rules,
    rounds: Vec<Round>,
    findings: Vec<Finding>,
    ledger: Vec<Settled>,
    skips: usize,
    /// The change that the latest decision is about.
    change: Shape,
    decision: Option<Decision>,
    ended: bool,
    needs_sweep: bool,
    reminders: usize,
    lapses: usize,
    #[serde(skip)]
    awaiting: Awaiting,
}

impl Machine {
    /// An armed loop. `ledger` holds the questions that were settled before it.
    pub fn new(rules: Rules, ledger: Vec<Settled>) -> Self {
        Self { rules, ledger, ..Self::default() }
    }

    /// Takes in an input, and says what must happen next.
    pub fn hear(&mut self, input: Input) -> Step {
        if let Some(decision) = self.decision.clone().filter(|_| self.ended) {
            return Step::Decided(decision);
        }
        match (std::mem::take(&mut self.awaiting), input) {
            (_, Input::Stop(change)) => self.stop(change),
            (_, Input::Broke(reason)) => self.lapse(reason),
            (Awaiting::Checks, Input::ChecksPassed(change)) => {
                self.needs_sweep |= change.risky;
                self.change = change;
                self.go_on()
            }
            (Awaiting::Checks, Input::ChecksFailed(output)) => {
                self.remind(Decision::ChecksFailed(output), "the checks kept failing")
            }
            (Awaiting::Review, Input::Reviewed(entries)) => self.reviewed(entries),
            (Awaiting::Match(entries), Input::Matched(pairs)) => self.admit(entries, &pairs),
            (Awaiting::Ruling(index), Input::Ruled(upheld)) => self.ruled(index, upheld),
            (Awaiting::Sweep, Input::Swept(entries)) => {
                self.update_round(|round| round.sweep = Some(entries.len()));
                self.raise(entries)
            }
            _ => self.lapse("the steps of a round came out of order".into()),
        }
    }

    fn stop(&mut self, change: Shape) -> Step {
        self.change = change;
        if self.open().next().is_some() {
            return self.remind(Decision::Findings, "the author left findings unanswered");
        }
        for finding in &mut self.findings {
            if finding.is_stalemate() && finding.entry.kind == Kind::Design {
                finding.standing = Standing::Gathered;
            }
        }
        if self.has(Standing::Asked) {
            return self.decide(Decision::Waiting);
        }
        if self.is_too_small() && !self.has(Standing::Gathered) {
            self.skips += 1;
            return self.decide(Decision::Skipped);
        }
        self.needs_no_round().unwrap_or_else(|| self.wait(Awaiting::Checks, Step::Check))
    }

    /// Once a reviewer has seen the change, shrinking it does not end the argument.
    fn is_too_small(&self) -> bool {
        let Shape { lines, paths, risky, uncounted, .. } = self.change;
        let is_small = lines <= self.rules.skip_lines && paths <= self.rules.skip_paths;
        paths == 0 || is_small && !risky && !uncounted && self.rounds.is_empty()
    }

    fn go_on(&mut self) -> Step {
        if let Some(index) = self.findings.iter().position(Finding::is_stalemate)
            && self.may_extend()
        {
            let step = Step::Judge(self.findings[index].entry.clone());
            return self.wait(Awaiting::Ruling(index), step);
        }
        if self.open().next().is_some() {
            (self.reminders, self.lapses) = (0, 0);
            return self.decide(Decision::Findings);
        }
        self.needs_no_round().unwrap_or_else(|| self.wait(Awaiting::Review, Step::Review))
    }

    /// Questions are held back while the last round left anything else to look at again.
    fn needs_no_round(&mut self) -> Option<Step> {
        let is_live = |finding: &Finding| !finding.is_pending() && !finding.is_settled();
        if self.has(Standing::Gathered) && !(self.latest().any(is_live) && self.may_extend()) {
            let gathered = self.findings.iter_mut().filter(|finding| finding.is_pending());
            gathered.for_each(|finding| finding.standing = Standing::Asked);
            return Some(self.decide(Decision::Ask));
        }
        let reason = format!("the cap was reached, after {} rounds", self.rounds.len());
        (!self.may_extend()).then(|| self.end(Decision::NotConverged(reason)))
    }

    fn may_extend(&self) -> bool {
        let is_productive = self.latest().all(|finding| finding.standing == Standing::Fixed)
            && !self.rounds.last().is_some_and(|round| round.repeated)
            && !self.findings.iter().any(Finding::is_pending);
        let done = self.rounds.len();
        done < self.rules.rounds || done < self.rules.max_rounds && is_productive
    }

    fn reviewed(&mut self, entries: Vec<Entry>) -> Step {
        self.rounds.push(Round { findings: entries.len(), ..Round::default() });
        self.needs_sweep |= self.rounds.len() >= ROUNDS_THAT_CALL_FOR_A_SWEEP;
        match entries.is_empty() {
            true if self.has(Standing::Gathered) => self.go_on(),
            true if self.needs_sweep => self.wait(Awaiting::Sweep, Step::Sweep),
            true => self.end(Decision::Converged),
            false => self.raise(entries),
        }
    }

    /// Asks the matcher only if a new title shares its file with a finding that is not raised again.
    fn raise(&mut self, entries: Vec<Entry>) -> Step {
        let numbered = numbered(&entries, self.rounds.len());
        let names = Vec::from_iter(entries.iter().map(Entry::name));
        let is_absent = |finding: &&Finding| !finding.names.iter().any(|name| names.contains(name));
        let absent = self.findings.iter().filter(is_absent).map(|finding| finding.entry.clone());
        let mut earlier = Vec::from_iter(absent);
        let mut new = Vec::from_iter(numbered.into_iter().filter(|it| self.named(it).is_none()));
        new.retain(|entry| earlier.iter().any(|other| other.path() == entry.path()));
        earlier.retain(|entry| new.iter().any(|other| other.path() == entry.path()));
        match new.is_empty() {
            true => self.admit(entries, &[]),
            false => self.wait(Awaiting::Match(entries), Step::Match { new, earlier }),
        }
    }

    fn admit(&mut self, entries: Vec<Entry>, pairs: &[(String, String)]) -> Step {
        let round = self.rounds.len();
        let is_sweep = self.rounds.last().is_some_and(|round| round.sweep.is_some());
        for (entry, written) in numbered(&entries, round).into_iter().zip(entries) {
            self.needs_sweep |= entry.kind == Kind::Design;
            let index = match self.named(&entry).or_else(|| self.joined(&entry, pairs)) {
                // A sweep is not given the ledger, so it cannot know what is settled.
                Some(index) if is_sweep && self.findings[index].is_settled() => continue,
                Some(index) => {
                    self.findings[index].raise_again(entry, round);
                    index
                }
                None => {
                    self.findings.push(Finding::new(entry, round));
                    self.findings.len() - 1
                }
            };
            self.findings[index].other_ids.push(written.id);
        }
        let repeated = self.latest().any(|finding| finding.rounds.len() > 1);
        self.update_round(|round| round.repeated = repeated);
        match is_sweep && self.open().next().is_none() {
            true => self.end(Decision::Converged),
            false => self.go_on(),
        }
    }

    fn named(&self, entry: &Entry) -> Option<usize> {
        let name = entry.name();
        self.findings.iter().position(|finding| finding.names.contains(&name))
    }

    fn joined(&self, entry: &Entry, pairs: &[(String, String)]) -> Option<usize> {
        let (_, earlier) = pairs.iter().find(|(new, _)| *new == entry.id)?;
        self.findings.iter().position(|finding| {
            finding.entry.id == *earlier
                && finding.entry.path() == entry.path()
                && !finding.was_raised_in(self.rounds.len())
        })
    }

    fn ruled(&mut self, index: usize, upheld: bool) -> Step {
        let finding = &mut self.findings[index];
        finding.upheld = upheld;
        finding.standing = if upheld { Standing::Open } else { Standing::Dismissed };
        self.ledger.extend((!upheld).then(|| Settled::of(finding)));
        self.go_on()
    }

    fn remind(&mut self, decision: Decision, otherwise: &str) -> Step {
        self.reminders += 1;
        match self.reminders <= self.rules.reminders {
            true => self.decide(decision),
            false => self.end(Decision::NotConverged(otherwise.into())),
        }
    }

    fn lapse(&mut self, reason: String) -> Step {
        self.lapses += 1;
        self.ended = self.lapses >= MAX_FAILED_STOPS;
        self.decide(Decision::NotReviewed(reason))
    }

    fn wait(&mut self, awaiting: Awaiting, step: Step) -> Step {
        self.awaiting = awaiting;
        step
    }

    fn decide(&mut self, decision: Decision) -> Step {
        self.decision = Some(decision.clone());
        Step::Decided(decision)
    }

    fn end(&mut self, decision: Decision) -> Step {
        self.ended = true;
        self.decide(decision)
    }

    fn update_round(&mut self, update: impl FnMut(&mut Round)) {
        self.rounds.last_mut().into_iter().for_each(update);
    }

    fn has(&self, standing: Standing) -> bool {
        self.findings.iter().any(|finding| finding.standing == standing)
    }

    fn latest(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.was_raised_in(self.rounds.len()))
    }
}

/// The entries with ids that no other round has. The reviewer's own are kept if they all fit.
fn numbered(entries: &[Entry], round: usize) -> Vec<Entry> {
    let prefix = format!("F{round}-");
    let ids = std::collections::BTreeSet::from_iter(entries.iter().map(|entry| &entry.id));
    let fit = ids.len() == entries.len() && ids.iter().all(|id| id.starts_with(&prefix));
    let number = |(at, entry): (usize, &Entry)| Entry {
        id: if fit { entry.id.clone() } else { format!("{prefix}{}", at + 1) },
        ..entry.clone()
    };
    entries.iter().enumerate().map(number).collect()
}
