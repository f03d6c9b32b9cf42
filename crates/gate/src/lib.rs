//! The git gate and the model gate, written once for every host.

#![warn(missing_docs)]

mod agents;
mod approval;
mod author;
mod gemini;
mod git;
mod model;
mod operator;
mod phrase;
mod process;
mod project;
mod role;
mod scratch;
mod state;
mod subagent;
mod terminal;
mod tool;

use std::fmt::Display;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use pi_eval_core::Diagnostic;
use pi_eval_hooks::{Answer, Decision, Event, EventKind, Host, Tool, install};
use pi_eval_shell::{Act, Reading};

pub use self::git::{Permit, commit_permit, on_git_hook};
pub use self::operator::{Overview, approve, overview, summary};
pub use self::phrase::Grant;
pub use self::project::GatedProject;
pub use self::state::Entry;
use self::state::{Approval, ApprovalStatus, Session, State, Turn};

const NO_GIT_HOOKS: &str = "pi-eval: this clone lacks git's hooks, so a commit inside a program such \
    as make is not stopped. Run `pi-eval gate install git`.";

/// One event, with all that is known about its project and session.
struct Handler<'a> {
    event: &'a Event,
    project: &'a GatedProject,
    state: &'a mut State,
    session: Session,
}

/// What the gates say to an event, whose folder is in the project `own`.
pub fn on_event(event: &Event, own: Option<GatedProject>) -> Answer {
    let Reading { acts, is_opaque } = match &event.kind {
        EventKind::Tool(tool) => tool::read(tool, own.as_ref()),
        _ => Reading::default(),
    };
    let mut others = tool::other_projects(&acts, event, own.as_ref());
    if let Some(fault) = others.iter().find_map(|project| project.fault.as_ref()) {
        return Answer::block(unreadable(&tool::describe(&acts), fault));
    }
    others.retain(|project| project.policy.git);
    let Some(project) = own.or_else(|| others.pop()) else { return Answer::allow() };
    let judge = |handler: &mut Handler| {
        let answer = handler.judge(&acts, !others.is_empty());
        let may_run_git = answer.decision == Decision::Allow && (is_opaque || !acts.is_empty());
        if may_run_git && handler.session.policy.git {
            handler.before_program(answer)
        } else {
            answer
        }
    };
    let answer = state::update(&project.dir, |state| Handler::run(event, &project, state, judge));
    let answer = answer.unwrap_or_else(|error| {
        let remedy = "check the free space and permissions there";
        let message = format!("{}: {error}", project.dir.display());
        let fault = Some(Diagnostic::new("state", message, remedy).into());
        Handler::run(event, &GatedProject { fault, ..project }, &mut State::default(), judge)
    });
    if answer.decision == Decision::Allow {
        others.iter().for_each(|project| tool::leave_passes(project, event, &acts));
    }
    answer
}

/// Ends the turn with its approval, unless its stop was refused.
pub fn after_stop(event: &Event, project: &GatedProject, decision: &Decision) {
    let end = |handler: &mut Handler| match decision {
        Decision::Block(reason) => handler.session.turn.echo = Some(hash(reason)),
        _ => handler.state.end_turn(&mut handler.session),
    };
    // State that cannot be written cannot be spent either.
    let _ = state::update(&project.dir, |state| Handler::run(event, project, state, end));
}

fn hash(text: &str) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(text.trim())
}

/// The refusal of a gate that cannot read its own files.
fn unreadable(what: &str, fault: impl Display) -> String {
    format!("pi-eval: {what} is blocked until the operator mends this:\n{fault}")
}

impl Handler<'_> {
    fn run<T>(
        event: &Event,
        project: &GatedProject,
        state: &mut State,
        work: impl FnOnce(&mut Handler) -> T,
    ) -> T {
        let known = state.take_session(event.host, &event.session);
        let mut session = known.unwrap_or_else(|| Session {
            host: event.host,
            id: event.session.clone(),
            policy: project.policy.clone(),
            model: None,
            used: Vec::new(),
            subagents: Vec::new(),
            has_command_list: None,
            turn: Turn::default(),
        });
        let pinned = std::mem::replace(&mut session.policy, project.policy.clone());
        if event.kind != EventKind::Start {
            session.policy.join(&pinned);
        }
        // These always name the model if the host knows it, so an older name must not stand in.
        let names_model = match event.kind {
            EventKind::Start | EventKind::Request { .. } => true,
            EventKind::Prompt { .. } => event.host != Host::ClaudeCode,
            _ => false,
        };
        if names_model || event.model.is_some() {
            session.model.clone_from(&event.model);
        }
        let mut handler = Handler { event, project, state, session };
        let result = work(&mut handler);
        handler.state.put_session(handler.session);
        result
    }

    fn judge(&mut self, acts: &[Act], is_gated_elsewhere: bool) -> Answer {
        let answer = match &self.event.kind {
            EventKind::Start => self.start(),
            EventKind::Prompt { text, typed } => self.prompt(text, *typed),
            EventKind::Request { opening } => self.check_request(opening),
            EventKind::SubagentPrompt(_) | EventKind::SubagentStop => self.check_subagent(),
            // A stop may commit an item of a plan.
            EventKind::Stop { .. } => {
                self.drop_earlier_approval();
                self.check_model()
            }
            EventKind::Tool(tool) => match self.check_caller(tool) {
                halt if halt != Answer::allow() => halt,
                _ => self.check_acts(acts, is_gated_elsewhere),
            },
            EventKind::Other => Answer::allow(),
        };
        match (&self.project.fault, &self.event.kind) {
            (Some(fault), EventKind::Start | EventKind::Prompt { .. }) => {
                answer.with_notice(unreadable("every commit, push and judgment role", fault))
            }
            _ => answer,
        }
    }

    /// What the model gate says about whoever calls `tool`, and about the subagents that it starts.
    fn check_caller(&mut self, tool: &Tool) -> Answer {
        let answer = match self.event.subagent {
            Some(_) => self.check_subagent(),
            // It names no caller, and has checked the model of each request.
            None if self.event.host == Host::GeminiCli && !self.session.subagents.is_empty() => {
                Answer::allow()
            }
            None => self.check_model(),
        };
        match tool {
            Tool::Delegate(work) if answer.decision == Decision::Allow => self.delegate(work),
            _ => answer,
        }
    }

    /// Readies git's hooks for an allowed command that may run git.
    fn before_program(&mut self, answer: Answer) -> Answer {
        self.state.begin_work(&mut self.session);
        match &self.event.kind {
            EventKind::Tool(Tool::Shell(line, _))
                if self.event.shell_input.is_some() && !self.has_command_list() =>
            {
                gemini::with_git_hooks(self.project, line)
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
        let banner = format!("pi-eval {version}: {}", summary(&self.session.policy));
        let Event { host, folder, .. } = self.event;
        self.session.has_command_list = None;
        let gap = match host {
            _ if !self.session.policy.git => None,
            Host::GeminiCli => self.gemini_gap(),
            _ => install::lacks_git_hooks(*host, folder).then_some(NO_GIT_HOOKS),
        };
        [&banner[..]].into_iter().chain(gap).fold(Answer::allow(), Answer::with_notice)
    }

    fn prompt(&mut self, text: &str, typed: bool) -> Answer {
        if self.session.turn.echo.take().is_some_and(|reason| reason == hash(text)) {
            return Answer::allow();
        }
        self.state.end_turn(&mut self.session);
        self.session.turn.id.clone_from(&self.event.turn);
        let answer = self.declare_roles(text);
        let claim = Grant::given_by(text).map(|grant| Approval {
            status: if typed { ApprovalStatus::Proven } else { ApprovalStatus::Claimed },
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
        let _ =
            state::log(&self.project.dir, self.event.host, &self.event.session, outcome, detail);
    }
}
