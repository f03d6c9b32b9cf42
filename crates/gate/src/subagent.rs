//! The model gate for subagents: when work is handed over, and again once their model is named.

use pi_eval_hooks::{Answer, Decision, Definition, Delegation, EventKind};

use crate::role::{Opening, is_allowed, may_be_allowed, position_in};
use crate::state::Assignment;
use crate::{Handler, hash, unreadable};

const MAX_ASSIGNMENTS: usize = 32;
const REMEDY: &str = "give this work to a subagent on an allowed model, or ask the operator, whose own \
    prompt can override the gate.";
const TOO_LATE: &str = "a subagent has answered on that model; do not rely on what it said.";

impl Handler<'_> {
    /// Refuses to hand over a role if the subagent's model is known to be wrong.
    pub(crate) fn delegate(&mut self, work: &[Delegation]) -> Answer {
        let (host, folder) = (self.event.host, &self.event.folder);
        let parents = match &self.event.subagent {
            Some(parent) => parent.model.clone(),
            None => self.session.model.clone(),
        };
        let (mut answer, mut assignments) = (Answer::allow(), Vec::new());
        for task in work {
            if let Some(fault) = &self.project.fault
                && Opening::of(&task.prompt).may_declare_any()
            {
                return Answer::block(unreadable("a prompt that may declare a role", fault));
            } else if self.session.policy.roles.is_empty() {
                continue;
            }
            let kind = task.kind(host);
            let definition = Definition::find(host, kind, folder);
            let model = task.model(host, folder, definition.as_ref(), parents.as_deref());
            let mut roles = self.roles_of(kind, definition.as_ref(), &task.prompt);
            let name = task.task_name.as_deref().unwrap_or_default();
            let known = self.session.policy.roles.keys();
            roles.extend(known.filter(|role| position_in(name, role) == Some(0)).cloned());
            if let Some(reason) = self.session.turn.excuse.as_ref().filter(|_| !roles.is_empty()) {
                answer = self.overridden(&std::mem::take(&mut roles), model.as_deref(), reason);
            } else if model.is_some()
                && let Some(reason) = self.misfit(&roles, model.as_deref(), may_be_allowed, REMEDY)
            {
                return Answer::block(reason);
            }
            let opening = task.prompt.lines().find(|line| !line.trim().is_empty()).map(hash);
            assignments.push(Assignment { kind: kind.to_owned(), roles, opening, agent: None });
        }
        assignments.into_iter().for_each(|assignment| self.assign(assignment));
        answer
    }

    fn assign(&mut self, assignment: Assignment) {
        let all = &mut self.session.subagents;
        all.drain(..all.len().saturating_sub(MAX_ASSIGNMENTS - 1));
        all.push(assignment);
    }

    /// The roles that a subagent has by the name of its type, its definition or its prompt.
    fn roles_of(&self, kind: &str, definition: Option<&Definition>, prompt: &str) -> Vec<String> {
        let instructions = definition.map_or("", |it| &it.instructions);
        let openings = [prompt, instructions].map(Opening::of);
        let has = |role: &&String| {
            position_in(kind, role).is_some() || openings.iter().any(|it| it.declares(role))
        };
        self.session.policy.roles.keys().filter(has).cloned().collect()
    }

    /// For the events that name a subagent and its model.
    pub(crate) fn check_subagent(&mut self) -> Answer {
        let is_armed = !self.session.policy.roles.is_empty();
        let Some(agent) = self.event.subagent.as_ref().filter(|_| is_armed) else {
            return Answer::allow();
        };
        let model = agent.model.as_deref();
        // No event ties a subagent to the call that started it. Of the open calls for its type, one
        // that its model fits is taken to be its own.
        let all = self.session.subagents.iter().enumerate();
        let own = all.filter(|(_, it)| {
            it.agent.as_ref().map_or(it.kind == agent.kind, |id| *id == agent.id)
        });
        let own = own.min_by_key(|(_, it)| {
            let is_unfit = self.unfit_role(&it.roles, model, is_allowed).is_some();
            (it.agent.is_none(), is_unfit, it.roles.is_empty())
        });
        let mut assignment = match own.map(|(index, _)| index) {
            Some(index) => self.session.subagents.remove(index),
            None => {
                let definition = Definition::find(self.event.host, &agent.kind, &self.event.folder);
                let roles = self.roles_of(&agent.kind, definition.as_ref(), "");
                Assignment { kind: agent.kind.clone(), roles, opening: None, agent: None }
            }
        };
        if let EventKind::SubagentPrompt(text) = &self.event.kind
            && self.session.turn.excuse.is_none()
        {
            assignment.roles.extend(self.roles_of("", None, text));
            assignment.roles.dedup();
        }
        let is_over = self.event.kind == EventKind::SubagentStop;
        let remedy = if is_over { TOO_LATE } else { REMEDY };
        let misfit = self.misfit(&assignment.roles, model, is_allowed, remedy);
        self.assign(Assignment { agent: Some(agent.id.clone()), ..assignment });
        match misfit {
            Some(reason) if is_over => Decision::Halt(reason).into(),
            Some(reason) => Answer::block(reason),
            None => Answer::allow(),
        }
    }

    /// Gemini CLI does not say whose request it is, but a subagent's opens with its prompt.
    pub(crate) fn check_request(&self, opening: &str) -> Answer {
        let lines = Vec::from_iter(opening.lines().map(hash));
        let is_its = |it: &&Assignment| it.opening.is_some_and(|first| lines.contains(&first));
        let is_main = opening.starts_with("<session_context>");
        match self.session.subagents.iter().rfind(is_its).filter(|_| !is_main) {
            Some(its) => self
                .misfit(&its.roles, self.event.model.as_deref(), is_allowed, REMEDY)
                .map_or_else(Answer::allow, Answer::block),
            None => self.check_model(),
        }
    }
}
