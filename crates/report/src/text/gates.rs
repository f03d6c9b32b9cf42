//! Gates in sentences: what was required, what was found, and what to do next.

use pi_eval_stats::{Comparison, Decision, Gate, GateResult, Side};

use super::answer::{Answer, Question, lead_and_range};
use super::words::{count, percent, size, some_of};
use crate::{GateOutcome, Page, RunReport, Tone};

const GET_MISSING: &str =
    "Run the same command again, after any remedy that is given for the missing replies";
const MEND_LOSSES: &str =
    "Look at the tasks that it lost and mend them; if the drop is intended, renew the baseline";
const ADD_TASKS: &str = "Add tasks, or use --fail-if-worse to fail only when a drop is shown";

impl GateOutcome {
    /// A gate on one side of a comparison. `names` are A's and B's.
    pub fn of_comparison(result: GateResult, c: &Comparison, names: [&str; 2]) -> Self {
        let GateResult { gate, decision } = result;
        let (name, rival) = (names[gate.side() as usize], names[gate.side().other() as usize]);
        let lead = lead(c, gate.side());
        let figures = lead.map(|lead| format!(". It is {}", lead_and_range(lead, "")));
        let figures = figures.unwrap_or_default();
        let claim = match gate {
            Gate::NotBeaten { .. } => format!("{name} is not found worse than {rival}"),
            Gate::Better { .. } => format!("{name} is better than {rival}"),
            Gate::NotWorse { margin, .. } => {
                format!("{name} is not worse than {rival} by {margin} or more")
            }
        };
        let found = match (gate, decision) {
            (_, Decision::MissingReplies) => {
                let missing = count(c.missing, "missing reply");
                format!("how {name} stands against {rival} depends on {missing}")
            }
            (Gate::NotWorse { margin, .. }, Decision::Refuted) => {
                format!("{name} is worse than {rival} by more than {}{figures}", size(margin))
            }
            (_, Decision::Refuted) => format!("{name} is worse than {rival}{figures}"),
            (_, Decision::Shown) if c.verdict.winner() == Some(gate.side()) => {
                format!("{name} is better than {rival}{figures}")
            }
            (Gate::NotWorse { margin, .. }, Decision::Shown) => {
                format!("{name} is less than {} behind {rival}, if at all{figures}", size(margin))
            }
            (Gate::NotWorse { margin, .. }, _) => format!(
                "it is neither shown nor ruled out that {name} is {} or more behind {rival}{figures}",
                size(margin)
            ),
            (Gate::Better { .. }, _) => {
                format!("{name} is not shown to be better than {rival}{figures}")
            }
            (Gate::NotBeaten { .. }, _) => {
                let unseen = size(lead.map_or(1.0, |[_, low, _]| (-low).max(0.0)));
                format!(
                    "{name} was not found worse than {rival}. This run could have missed a drop of up to {unseen}"
                )
            }
        };
        Self::new(claim, decision, found, MEND_LOSSES)
    }

    /// The tasks that a gated config must pass: those that it `failed`, and its replies to them that are `missing`.
    pub fn of_must_pass(name: &str, failed: &[String], missing: usize) -> Self {
        let claim = format!("{name} passes every task marked must_pass");
        let (decision, found) = match (failed, missing) {
            ([], 0) => (Decision::Shown, claim.clone()),
            ([], _) => {
                let missing = count(missing, "reply");
                (
                    Decision::MissingReplies,
                    format!("{name} lacks {missing} to tasks marked must_pass"),
                )
            }
            _ => (
                Decision::Refuted,
                format!("{name} failed tasks marked must_pass: {}", some_of(failed)),
            ),
        };
        Self::new(claim, decision, found, "Mend them, or take the mark off")
    }

    fn new(claim: String, decision: Decision, found: String, on_failure: &str) -> Self {
        let next = match decision {
            Decision::Shown => None,
            Decision::Refuted => Some(on_failure),
            Decision::Undecided => Some(ADD_TASKS),
            Decision::MissingReplies => Some(GET_MISSING),
        };
        Self { claim, decision, found, next: next.map(str::to_owned) }
    }

    pub(crate) fn sentence(&self) -> String {
        let next = self.next.as_ref().map(|next| format!(" {next}.")).unwrap_or_default();
        format!("{}: {}.{next}", self.outcome().1, self.found)
    }

    pub(crate) fn answer(&self) -> Answer {
        let (tone, outcome) = self.outcome();
        Answer::new(tone, outcome.to_owned(), None)
            .with(Question::Required, self.claim.clone())
            .with(Question::Found, self.found.clone())
            .with(Question::Next, self.next.clone())
    }

    fn outcome(&self) -> (Tone, &'static str) {
        match self.decision {
            Decision::Shown => (Tone::Good, "Gate passed"),
            Decision::Refuted => (Tone::Bad, "Gate failed"),
            Decision::Undecided => (Tone::Open, "Gate undecided"),
            Decision::MissingReplies => (Tone::Open, "Gate waits on missing replies"),
        }
    }
}

impl RunReport {
    /// Makes the result a gate that fails if less than the share `least` of the replies pass.
    #[must_use]
    pub fn requiring_pass_rate(mut self, least: f64) -> Self {
        let (name, required, n) = (&self.config.name, percent(least), self.n);
        // One division, so that 27 of 30 and a typed 0.9 round to the same number.
        let rate = |passed: usize| passed as f64 / n as f64;
        let (low, high) = (self.passed, self.passed + self.missing);
        let (decision, bound, passed, how) = match (rate(low) >= least, rate(high) >= least) {
            (true, _) => (Decision::Shown, "at least ", low, "which meets"),
            (_, false) => (Decision::Refuted, "at most ", high, "which is below"),
            _ => (Decision::MissingReplies, "at least ", low, "and could still reach"),
        };
        let (bound, share) = (if low == high { "" } else { bound }, percent(rate(passed)));
        let found = format!(
            "{name} passed {bound}{passed} of {n} ({share}), {how} the required {required}"
        );
        let claim = format!("{name} passes at least {required}");
        let on_failure = "Look at the tasks that it failed and mend them, or lower --min-pass-rate";
        self.gates.push(GateOutcome::new(claim, decision, found, on_failure));
        self
    }
}

/// This side's mean score minus the other's, and the ends of its interval.
pub(super) fn lead(c: &Comparison, side: Side) -> Option<[f64; 3]> {
    let (difference, [low, high]) = (c.difference?, c.interval?);
    Some(if side == Side::A { [difference, low, high] } else { [-difference, -high, -low] })
}

/// One that holds must not be the first word on a job that fails.
pub(crate) fn worst_first(gates: &[GateOutcome]) -> impl Iterator<Item = &GateOutcome> {
    let (held, others): (Vec<_>, Vec<_>) =
        gates.iter().partition(|it| it.decision == Decision::Shown);
    others.into_iter().chain(held)
}

pub(crate) fn add(page: &mut Page, gates: &[GateOutcome]) {
    worst_first(gates).for_each(|gate| page.headline(gate.outcome().0, gate.sentence()));
}
