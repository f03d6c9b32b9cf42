//! Requirements on named configs, which make a comparison a CI job.

use pi_eval_report::GateOutcome;
use pi_eval_runner::Cell;
use pi_eval_stats::{Comparison, Gate, Side};

use super::Criteria;
use crate::Error;
use crate::pipeline::mark::grade_at;
use crate::pipeline::session::Session;
use crate::pipeline::summary::View;

/// A claim about the config with this name. The first config must meet it against each of the
/// others; any other, against the first. It must also pass every task marked `must_pass`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Requirement {
    /// The verdict does not name its rival.
    NotBeaten(String),
    /// It is better.
    Better(String),
    /// It is not worse by as much as the margin.
    NotWorse(String),
}

/// Each requirement, with the index of its side.
#[derive(Default)]
pub(super) struct Gates(Vec<(usize, Gate)>);

impl Gates {
    pub fn new(criteria: &Criteria, names: &[String]) -> Result<Self, Error> {
        let gate = |requirement: &Requirement| {
            let (Requirement::NotBeaten(name)
            | Requirement::Better(name)
            | Requirement::NotWorse(name)) = requirement;
            let index = side_named(name, names)?;
            let side = if index == 0 { Side::A } else { Side::B };
            match (requirement, criteria.margin) {
                (Requirement::NotBeaten(_), _) => Ok((index, Gate::NotBeaten { side })),
                (Requirement::Better(_), _) => Ok((index, Gate::Better { side })),
                (Requirement::NotWorse(_), Some(margin)) => {
                    Ok((index, Gate::NotWorse { side, margin }))
                }
                (Requirement::NotWorse(_), None) => Err(Error::usage(
                    "--require-not-worse needs a margin: no data can show a loss of exactly nothing",
                    "add the drop that would be too much, such as --margin 0.03",
                )),
            }
        };
        criteria.requirements.iter().map(gate).collect::<Result<_, _>>().map(Self)
    }

    pub fn for_stats(&self) -> Vec<Gate> {
        self.0.iter().map(|(_, gate)| *gate).collect()
    }

    /// Every reply of a gated side to a task that it must pass. No way of saving calls skips these.
    pub fn required_cells(&self, session: &Session) -> Vec<Cell> {
        self.sides().into_iter().flat_map(|side| must_pass_cells(session, side)).collect()
    }

    pub fn outcomes(&self, session: &Session, comparisons: &[Comparison]) -> Vec<GateOutcome> {
        let mut outcomes = Vec::new();
        for (number, &(side, _)) in self.0.iter().enumerate() {
            for other in (1..session.names.len()).filter(|other| side == 0 || side == *other) {
                let (comparison, names) =
                    (&comparisons[other - 1], [0, other].map(|side| &*session.names[side]));
                outcomes.push(GateOutcome::of_comparison(
                    comparison.gates[number],
                    comparison,
                    names,
                ));
            }
        }
        outcomes
            .extend(self.sides().into_iter().filter_map(|side| must_pass_outcome(session, side)));
        outcomes
    }

    fn sides(&self) -> std::collections::BTreeSet<usize> {
        self.0.iter().map(|(side, _)| *side).collect()
    }
}

fn side_named(name: &str, names: &[String]) -> Result<usize, Error> {
    let mut matches = names.iter().enumerate().filter(|(_, known)| *known == name);
    match (matches.next(), matches.next()) {
        (Some((index, _)), None) => Ok(index),
        _ => {
            let message =
                format!("`{name}` does not name exactly one of the configs being compared");
            Err(Error::usage(message, format!("use one of: {}", names.join(", "))))
        }
    }
}

fn must_pass_cells(session: &Session, side: usize) -> impl Iterator<Item = Cell> {
    let tasks = session.suite.tasks.iter().enumerate().filter(|(_, task)| task.must_pass);
    tasks.flat_map(move |(task, _)| (0..session.reps).map(move |rep| Cell { side, task, rep }))
}

fn must_pass_outcome(session: &Session, side: usize) -> Option<GateOutcome> {
    must_pass_cells(session, side).next()?;
    let lacks = |cell: &Cell| grade_at(&session.sheets[side], cell.task, cell.rep).is_none();
    let missing = must_pass_cells(session, side).filter(lacks).count();
    let failed = View::whole(session, side).must_pass_failed();
    Some(GateOutcome::of_must_pass(&session.names[side], &failed, missing))
}
