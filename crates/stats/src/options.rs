use std::str::FromStr;

use crate::error::{Error, one_per_task};
use crate::gate::Gate;
use crate::rule::{Backing, Rule};

impl FromStr for Rule {
    type Err = Error;

    fn from_str(text: &str) -> Result<Rule, Error> {
        let named = |rule: &Rule| rule.name().eq_ignore_ascii_case(text.trim());
        Rule::ALL.into_iter().find(named).ok_or_else(|| Error::UnknownRule(text.to_owned()))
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
