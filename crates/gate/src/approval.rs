//! How an approval is proven and spent, for a host's hooks and git's alike.

use pi_eval_hooks::Host;

use crate::author::{Author, PromptQuery};
use crate::phrase::Grant;
use crate::state::{Approval, ApprovalStatus, Session, State, now};

/// How long an approval from the terminal waits for a turn, and a pass for git.
pub const WAIT_MINUTES: i64 = 15;
/// A turn whose end no hook saw, as after a crash, is over after this long.
const TURN_HOURS: i64 = 12;
const MAX_USED_RECORDS: usize = 16;

/// Why a turn may not commit.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Denial {
    NoApproval,
    Spent,
    /// `APPROVE COMMIT` does not cover a command that may commit or push more than once.
    TooMany,
    Unproven,
    /// Unproven, in a host that can ask.
    Unconfirmed,
}

impl Denial {
    /// The denial, with what the operator can do about it.
    pub fn explain(self, what: &str, host: Option<Host>) -> String {
        let why = match self {
            Self::NoApproval => "it needs the operator's approval in this turn",
            Self::Spent => "this turn's approval has been spent on another command",
            Self::TooMany => "the approval covers one git command, and this could run more",
            Self::Unproven | Self::Unconfirmed => "nothing shows that a person typed the approval",
        };
        let remedy = match (host, self) {
            (None, _) => {
                "run it in a terminal and answer the question, or first run `pi-eval gate approve` in one"
            }
            (_, Self::TooMany) => {
                "run one git command, or the operator can type `APPROVE CHECKPOINT`"
            }
            _ => {
                "stop and ask the operator, who can type `APPROVE COMMIT` (one command) or `APPROVE CHECKPOINT` \
                 (the turn) in an interactive session, or run `pi-eval gate approve` in a terminal of their own"
            }
        };
        // Claude Code shows the operator only the first line.
        format!("pi-eval git gate: {what} is blocked: {why}. Remedy: {remedy}.")
    }
}

pub fn is_fresh(at: i64) -> bool {
    (0..=WAIT_MINUTES * 60).contains(&now().saturating_sub(at))
}

impl Approval {
    pub fn proven(grant: Grant) -> Self {
        Self { grant, status: ApprovalStatus::Proven, at: now(), transcript: None }
    }
}

impl State {
    /// The approval from the terminal, for the turn that takes it.
    pub fn take_waiting(&mut self) -> Option<Approval> {
        self.waiting
            .take()
            .filter(|(_, at)| is_fresh(*at))
            .map(|(grant, _)| Approval::proven(grant))
    }

    /// Spends the approval of the session's turn, or else one from the terminal.
    pub fn spend(&mut self, session: &mut Session, is_single: bool) -> Result<(), Denial> {
        session.spend(is_single).or_else(|denial| {
            session.turn.approval = Some(self.take_waiting().ok_or(denial)?);
            session.spend(is_single)
        })
    }

    pub fn end_turn(&mut self, session: &mut Session) {
        // Left uncounted, the record of a typed approval would vouch for a later copy of it.
        let _ = session.prove();
        self.end_work(session);
        session.turn = Default::default();
        self.passes.retain(|pass| is_fresh(pass.at) && !session.is(pass.host, &pass.session));
    }
}

impl Session {
    pub fn is(&self, host: Host, id: &str) -> bool {
        self.host == host && self.id == id
    }

    fn spend(&mut self, is_single: bool) -> Result<(), Denial> {
        self.prove()?;
        let is_live = |it: &&mut Approval| now().saturating_sub(it.at) < TURN_HOURS * 3600;
        let approval = self.turn.approval.as_mut().filter(is_live).ok_or(Denial::NoApproval)?;
        match (approval.status, approval.grant) {
            (ApprovalStatus::Spent, _) => return Err(Denial::Spent),
            (_, Grant::Commit) if !is_single => return Err(Denial::TooMany),
            (_, Grant::Commit) => approval.status = ApprovalStatus::Spent,
            (_, Grant::Checkpoint) => {}
        }
        Ok(())
    }

    /// Looks for the author of a claimed approval. Hosts write their record after the prompt's event.
    fn prove(&mut self) -> Result<(), Denial> {
        let claim = self.turn.approval.as_mut().filter(|it| it.status == ApprovalStatus::Claimed);
        let Some(claim) = claim else { return Ok(()) };
        let query = PromptQuery {
            host: self.host,
            session: &self.id,
            turn: self.turn.id.as_deref(),
            transcript: claim.transcript.as_deref(),
            at: claim.at,
            is_text: &|text| Grant::given_by(text) == Some(claim.grant),
            used: &self.used,
        };
        match query.author() {
            Author::Person(record) => self.used.push(record),
            Author::Ask => return Err(Denial::Unconfirmed),
            Author::Unproven => return Err(Denial::Unproven),
        }
        claim.status = ApprovalStatus::Proven;
        self.used.drain(..self.used.len().saturating_sub(MAX_USED_RECORDS));
        Ok(())
    }
}
