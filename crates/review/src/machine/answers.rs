//! What the author and the user can do to a loop between stops, and what they can see of it. None
//! of it can make the loop converge.

use pi_eval_core::Error;

use super::{Decision, Machine, Round, Shape};
use crate::finding::{Finding, Response, Settled, Standing};
use crate::rules::Rules;

impl Machine {
    /// Records the author's answer to a finding of the latest round.
    pub fn respond(&mut self, id: &str, response: Response) -> Result<&Finding, Error> {
        if self.ended {
            return Err(Error::usage("the review has ended", "`pi-eval review status` says how"));
        }
        let round = self.rounds.len();
        let index = self.find(id, "finding", |finding| {
            let answerable = [Standing::Open, Standing::Fixed, Standing::Rejected];
            finding.was_raised_in(round) && answerable.contains(&finding.standing)
        })?;
        let finding = &mut self.findings[index];
        let standing = match response {
            Response::Fixed(_) => Standing::Fixed,
            Response::Rejected(_) if finding.upheld => {
                let message = format!("a judge upheld {id}, so it cannot be rejected again");
                return Err(Error::usage(message, "fix it, then respond with --fixed"));
            }
            Response::Rejected(_) => Standing::Rejected,
        };
        if finding.standing == Standing::Open {
            self.reminders = 0;
        }
        (finding.standing, finding.response) = (standing, Some(response));
        Ok(finding)
    }

    /// Records the user's answer to a design question, in the ledger.
    pub fn answer(&mut self, id: &str, answer: String) -> Result<&Finding, Error> {
        let index = self.find(id, "question", |finding| finding.standing == Standing::Asked)?;
        let finding = &mut self.findings[index];
        (finding.standing, finding.answer) = (Standing::Answered, Some(answer));
        self.ledger.push(Settled::of(finding));
        Ok(finding)
    }

    /// Ends the loop, unless it has ended.
    pub fn cancel(&mut self) {
        if !self.ended {
            self.end(Decision::Cancelled);
        }
    }

    fn find(&self, id: &str, noun: &str, fits: impl Fn(&Finding) -> bool) -> Result<usize, Error> {
        let fitting = || self.findings.iter().enumerate().filter(|(_, finding)| fits(finding));
        let is_it = |other: &String| other.eq_ignore_ascii_case(id.trim());
        let by_id = fitting().find(|(_, finding)| is_it(&finding.entry.id));
        let by_other_id = || {
            let known = fitting().filter(|(_, finding)| finding.other_ids.iter().any(is_it));
            known.min_by_key(|(_, finding)| finding.standing != Standing::Open)
        };
        by_id.or_else(by_other_id).map(|(index, _)| index).ok_or_else(|| {
            let remedy = match Vec::from_iter(fitting().map(|(_, it)| it.entry.id.as_str())) {
                ids if ids.is_empty() => "none does now; see `pi-eval review status`".to_owned(),
                ids => format!("use one of: {}", ids.join(", ")),
            };
            Error::usage(format!("no {noun} {id} waits for an answer"), remedy)
        })
    }

    /// The rules that it runs by.
    pub fn rules(&self) -> &Rules {
        &self.rules
    }

    /// The rounds so far.
    pub fn rounds(&self) -> &[Round] {
        &self.rounds
    }

    /// Every finding, in the order first raised.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// The findings that the author has yet to answer.
    pub fn open(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.standing == Standing::Open)
    }

    /// The design questions that the user has yet to answer.
    pub fn questions(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.standing == Standing::Asked)
    }

    /// The settled questions.
    pub fn ledger(&self) -> &[Settled] {
        &self.ledger
    }

    /// How many stops were skipped.
    pub fn skips(&self) -> usize {
        self.skips
    }

    /// How the latest stop was answered.
    pub fn decision(&self) -> Option<&Decision> {
        self.decision.as_ref()
    }

    /// The change that the latest decision is about.
    pub fn change(&self) -> &Shape {
        &self.change
    }

    /// Whether the latest decision is final.
    pub fn has_ended(&self) -> bool {
        self.ended
    }
}
