//! The rules by which a winner is named.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Which tasks count, and which test decides.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rule {
    /// The tests of `Strict` and of `Permutation`, either of which can decide. Tasks are classed as under `Strict`.
    #[default]
    Combined,
    /// A task counts when each side scored the same on all its repetitions. Sign test.
    Strict,
    /// A task counts when the mean scores are equal or differ by at least 0.5. Sign test.
    Rate,
    /// Every task counts. Sign-flip test on the mean scores.
    Permutation,
}

impl Rule {
    /// Every rule, the default first.
    pub const ALL: [Rule; 4] = [Rule::Combined, Rule::Strict, Rule::Rate, Rule::Permutation];

    /// The name that users type.
    pub fn name(self) -> &'static str {
        match self {
            Rule::Combined => "combined",
            Rule::Strict => "strict",
            Rule::Rate => "rate",
            Rule::Permutation => "permutation",
        }
    }

    /// The rule that decides. Frugal mode leaves no test over all repetitions, so it makes the combined rule strict.
    pub fn in_force(self, frugal: bool) -> Rule {
        if frugal && self == Rule::Combined { Rule::Strict } else { self }
    }

    /// The tests that can name a winner. The first is the one whose counts and `p` are reported.
    pub fn tests(self) -> &'static [Test] {
        match self {
            Rule::Combined => &[Test::SignTest, Test::AllTasks],
            Rule::Strict | Rule::Rate => &[Test::SignTest],
            Rule::Permutation => &[Test::AllTasks],
        }
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A paired test.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Test {
    /// Wins against losses, without the tasks that the rule discards.
    SignTest,
    /// The sign-flip test on every task's difference in mean score.
    AllTasks,
}

/// What a winner needs besides a significant test.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Backing {
    /// The interval excludes zero. Frugal runs of unclustered pass/fail tasks use `Confirmation` instead, as their
    /// interval rests on one repetition.
    #[default]
    Interval,
    /// A one-sided test over all tasks agrees. This can miss rare, heavy losses, which partial credit and clusters
    /// allow. Locks of version 1 fixed it as part of their rule.
    Confirmation,
}
