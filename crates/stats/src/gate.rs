//! Claims that a CI job can require.

use serde::{Deserialize, Serialize};

use crate::side::Side;

/// A claim about one side.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(tag = "require", rename_all = "snake_case")]
pub enum Gate {
    /// Refuted when the verdict names the other side. Any other verdict passes, so it is never undecided.
    NotBeaten {
        /// The side that must not lose.
        side: Side,
    },
    /// Shown when the verdict names this side, and refuted when it names the other.
    Better {
        /// The side that must win.
        side: Side,
    },
    /// Shown when the interval rules out a drop as large as the margin, or when this side wins. Refuted when the
    /// whole interval is a larger drop.
    NotWorse {
        /// The side that must keep up.
        side: Side,
        /// The drop in mean score that is too much.
        margin: f64,
    },
}

impl Gate {
    /// The side that the claim is about.
    pub fn side(self) -> Side {
        let (Gate::NotBeaten { side } | Gate::Better { side } | Gate::NotWorse { side, .. }) = self;
        side
    }

    pub(crate) fn margin(&self) -> Option<f64> {
        match *self {
            Gate::NotBeaten { .. } | Gate::Better { .. } => None,
            Gate::NotWorse { margin, .. } => Some(margin),
        }
    }

    /// Decides the gate from two oracles: whether a side wins, and whether its lead is shown to exceed a value.
    pub(crate) fn decide(
        self,
        wins: impl Fn(Side) -> bool,
        leads: impl Fn(Side, f64) -> bool,
    ) -> Option<Decision> {
        let (shown, refuted) = match self {
            Gate::NotBeaten { side } | Gate::Better { side } => (wins(side), wins(side.other())),
            Gate::NotWorse { side, margin } => {
                (wins(side) || leads(side, -margin), leads(side.other(), margin))
            }
        };
        shown.then_some(Decision::Shown).or(refuted.then_some(Decision::Refuted))
    }
}

/// What the data say about a gate.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    /// The claim is shown, however any missing replies would have scored.
    Shown,
    /// The claim is shown false, however any missing replies would have scored.
    Refuted,
    /// The data cannot decide it, and no missing reply could change that.
    Undecided,
    /// Missing replies could decide it.
    MissingReplies,
}

/// A gate with its decision.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct GateResult {
    /// What was required.
    #[serde(flatten)]
    pub gate: Gate,
    /// What the data say.
    pub decision: Decision,
}
