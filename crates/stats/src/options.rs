use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::error::{Error, one_per_task};
use crate::gate::Gate;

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

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Rule {
    type Err = Error;

    fn from_str(text: &str) -> Result<Rule, Error> {
        let named = |rule: &Rule| rule.name().eq_ignore_ascii_case(text.trim());
        Rule::ALL.into_iter().find(named).ok_or_else(|| Error::UnknownRule(text.to_owned()))
    }
}

/// One side of a comparison. Differences are A minus B.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    /// The first config.
    A,
    /// The config that it is compared with.
    B,
}

impl Side {
    pub(crate) const BOTH: [Side; 2] = [Side::A, Side::B];

    /// The opposite side.
    pub fn other(self) -> Side {
        match self {
            Side::A => Side::B,
            Side::B => Side::A,
        }
    }

    /// Turns A minus B into this side minus the other.
    pub(crate) fn lead(self, difference: f64) -> f64 {
        match self {
            Side::A => difference,
            Side::B => -difference,
        }
    }
}

/// How to compare.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Options {
    /// Which tasks count, and which test decides.
    pub rule: Rule,
    /// What a winner needs besides that test.
    pub backing: Backing,
    /// A label per task. Tasks with one label share a source, and are one piece of evidence.
    pub clusters: Option<Vec<u32>>,
    /// Allows `equivalent` when the whole interval is within this distance of zero.
    pub margin: Option<f64>,
    /// Reads only the replies that [`frugal_next`](crate::frugal_next) asks for. Other cells may hold anything.
    /// It turns the combined rule into the strict one.
    pub frugal: bool,
    /// Claims to decide besides the verdict.
    pub gates: Vec<Gate>,
    /// Reads tasks in this order, from [`stop_order`](crate::stop_order), until a [`Monitor`](crate::Monitor) stops.
    /// Later tasks may hold anything.
    pub stop_early: Option<Vec<usize>>,
}

impl Options {
    pub(crate) fn rule_in_force(&self) -> Rule {
        self.rule.in_force(self.frugal)
    }

    /// Checks the options for a suite of this size, so that a caller can refuse before it buys replies.
    pub fn check(&self, tasks: usize) -> Result<(), Error> {
        if self.frugal && self.rule_in_force() != Rule::Strict {
            return Err(Error::FrugalRule(self.rule));
        }
        let mut margins = self.gates.iter().filter_map(Gate::margin).chain(self.margin);
        if let Some(value) = margins.find(|margin| !(0.0..1.0).contains(margin)) {
            return Err(Error::NotAFraction { name: "the margin", value });
        }
        if let Some(clusters) = &self.clusters {
            one_per_task("the list of clusters", tasks, clusters.len())?;
        }
        self.stop_early.as_ref().map_or(Ok(()), |order| self.check_order(order, tasks))
    }

    fn check_order(&self, order: &[usize], tasks: usize) -> Result<(), Error> {
        let mut sorted = order.to_vec();
        sorted.sort_unstable();
        if !sorted.into_iter().eq(0..tasks) {
            return Err(Error::BadOrder);
        }
        let mut labels: Vec<usize> = self.units(order).map(|unit| self.cluster(unit[0])).collect();
        labels.sort_unstable();
        if labels.windows(2).any(|pair| pair[0] == pair[1]) { Err(Error::BadOrder) } else { Ok(()) }
    }

    /// The order in which tasks are read. It keeps each cluster together.
    pub(crate) fn order(&self, tasks: usize) -> Vec<usize> {
        self.stop_early.clone().unwrap_or_else(|| {
            let mut order: Vec<usize> = (0..tasks).collect();
            order.sort_by_key(|&task| self.cluster(task));
            order
        })
    }

    /// Splits an order into independent units: clusters, or else single tasks.
    pub(crate) fn units<'a>(&self, order: &'a [usize]) -> impl Iterator<Item = &'a [usize]> {
        order.chunk_by(|&one, &next| self.cluster(one) == self.cluster(next))
    }

    fn cluster(&self, task: usize) -> usize {
        self.clusters.as_ref().map_or(task, |labels| labels[task] as usize)
    }
}
