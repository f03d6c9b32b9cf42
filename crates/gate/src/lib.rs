//! The git gate and the model gate, written once for every host.

#![warn(missing_docs)]

mod approval;
mod author;
mod git;
mod model;
mod operator;
mod phrase;
mod policy;
mod process;
mod role;
mod state;
mod terminal;
mod tool;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use pi_eval_hooks::{Answer, Decision, Event, EventKind, Host};
use pi_eval_shell::Act;

pub use self::git::on_git_hook;
pub use self::git::{Permit, commit_permit, commit_permit_in};
pub use self::operator::{Overview, approve, overview, summary};
pub use self::phrase::Grant;
pub use self::policy::Site;
pub use self::state::Entry;
use self::state::{Approval, Session, Standing, State, Turn};

/// One event, with all that is known about its project and session.
struct Call<'a> {
    event: &'a Event,
    site: &'a Site,
    state: &'a mut State,
    session: Session,
}

/// What the gates say to an event, whose folder is in the project `own`.
pub fn on_event(event: &Event, own: Option<Site>) -> Answer {
    let acts = match &event.kind {
        EventKind::Tool(tool) => tool::acts(tool),
        _ => Vec::new(),
    };
    let mut others = tool::other_sites(&acts, event, own.as_ref());
    if let Some(fault) = others.iter().find_map(|site| site.fault.as_ref()) {
        return Answer::block(unreadable(&tool::describe(&acts), fault));
    }
    others.retain(|site| site.policy.git);
    let Some(site) = own.or_else(|| others.pop()) else { return Answer::allow() };
    let judge = |call: &mut Call| call.judge(&acts, !others.is_empty());
    let answer = state::update(&site.dir, |state| Call::run(event, &site, state, judge));
    let answer = answer.unwrap_or_else(|error| {
        let remedy = "check the free space and permissions there";
        let fault = Some(format!("{}: {error}\n  remedy: {remedy}", site.dir.display()));
        Call::run(event, &Site { fault, ..site }, &mut State::default(), judge)
    });
    if answer.decision == Decision::Allow {
        others.iter().for_each(|site| tool::leave_passes(site, event, &acts));
    }
    answer
}

/// Ends the turn with its approval, unless its stop was refused.
pub fn after_stop(event: &Event, site: &Site, decision: &Decision) {
    let end = |call: &mut Call| match decision {
        Decision::Block(reason) => call.session.turn.echo = Some(hash(reason)),
        _ => call.state.end_turn(&mut call.session),
    };
    // State that cannot be written cannot be spent either.
    let _ = state::update(&site.dir, |state| Call::run(event, site, state, end));
}

fn hash(text: &str) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(text.trim())
}

/// The refusal of a gate that cannot read its own files.
fn unreadable(what: &str, fault: &str) -> String {
    format!("pi-eval: {what} is blocked until the operator mends this:\n{fault}")
}

impl Call<'_> {
    fn run<T>(
        event: &Event,
        site: &Site,
        state: &mut State,
        work: impl FnOnce(&mut Call) -> T,
    ) -> T {
        let known = state.take_session(event.host, &event.session);
        let mut session = known.unwrap_or_else(|| Session {
            host: event.host,
            id: event.session.clone(),
            policy: site.policy.clone(),
            model: None,
            used: Vec::new(),
            turn: Turn::default(),
        });
        let pinned = std::mem::replace(&mut session.policy, site.policy.clone());
        if event.kind != EventKind::Start {
            session.policy.join(&pinned);
        }
        // These always name the model if the host knows it, so an older name must not stand in.
        let names_model = match event.kind {
            EventKind::Start | EventKind::Request => true,
            EventKind::Prompt { .. } => event.host != Host::ClaudeCode,
            _ => false,
        };
        if names_model || event.model.is_some() {
            session.model.clone_from(&event.model);
        }
        let mut call = Call { event, site, state, session };
        let result = work(&mut call);
        call.state.put_session(call.session);
        result
    }

    fn judge(&mut self, acts: &[Act], is_gated_elsewhere: bool) -> Answer {
        let answer = match &self.event.kind {
            EventKind::Start => self.start(),
            EventKind::Prompt { text, typed } => self.prompt(text, *typed),
            EventKind::Request => self.check_model(),
            // A stop may commit an item of a plan.
            EventKind::Stop { .. } => {
                self.drop_earlier_approval();
                self.check_model()
            }
            EventKind::Tool(_) => match self.check_model() {
                halt if halt.decision != Decision::Allow => halt,
                _ => self.check_acts(acts, is_gated_elsewhere),
            },
            EventKind::Other => Answer::allow(),
        };
        match (&self.site.fault, &self.event.kind) {
            (Some(fault), EventKind::Start | EventKind::Prompt { .. }) => {
                answer.with_notice(unreadable("every commit, push and judgment role", fault))
            }
            _ => answer,
        }
    }

    fn start(&mut self) -> Answer {
        self.state.end_turn(&mut self.session);
        self.session.model = self.session.model.take().or_else(|| model::at_launch(self.event));
        if !self.session.policy.is_armed() {
            return Answer::allow();
        }
        let version = env!("CARGO_PKG_VERSION");
        Answer::allow().with_notice(format!("pi-eval {version}: {}", summary(&self.session.policy)))
    }

    fn prompt(&mut self, text: &str, typed: bool) -> Answer {
        if self.session.turn.echo.take().is_some_and(|reason| reason == hash(text)) {
            return Answer::allow();
        }
        self.state.end_turn(&mut self.session);
        self.session.turn.id.clone_from(&self.event.turn);
        let answer = self.declare_roles(text);
        let claim = Grant::given_by(text).map(|grant| Approval {
            standing: if typed { Standing::Proven } else { Standing::Claimed },
            transcript: self.event.transcript.clone(),
            ..Approval::proven(grant)
        });
        let is_near_miss =
            claim.is_none() && self.session.policy.git && Grant::is_mentioned_in(text);
        self.session.turn.approval = claim;
        if answer.decision != Decision::Allow {
            self.state.end_turn(&mut self.session);
        } else if self.session.turn.approval.is_none() && !text.is_empty() {
            self.session.turn.approval = self.state.take_waiting();
        }
        match is_near_miss {
            true => answer.with_notice("pi-eval: this approves nothing. To approve, open the prompt with the phrase, in capitals, on a line of its own."),
            false => answer,
        }
    }

    /// A failure to log changes no decision.
    fn log(&self, outcome: &str, detail: &str) {
        let _ = state::log(&self.site.dir, self.event.host, &self.event.session, outcome, detail);
    }
}
