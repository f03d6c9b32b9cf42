//! The model gate.

use pi_eval_core::Diagnostic;
use pi_eval_core::secrets::{Scope, redact};
use pi_eval_hooks::{Answer, Decision, Event, Host, variable};

use crate::phrase::override_reason;
use crate::role::{Opening, is_allowed};
use crate::{Handler, process, state, unreadable};

/// Headless, Claude Code names its model only after the first reply. A full id on its command
/// line tells sooner; an alias could stand for any version.
pub fn at_launch(event: &Event) -> Option<String> {
    let is_own =
        event.host == Host::ClaudeCode && event.host.session_of_this_shell()? == event.session;
    let words = process::arguments(variable("CLAUDE_PID").filter(|_| is_own)?.parse().ok()?);
    let named = words.windows(2).rev().find_map(|pair| match pair[0].as_str() {
        "--model" => Some(pair[1].as_str()),
        _ => pair[1].strip_prefix("--model="),
    });
    named.filter(|model| model.starts_with("claude-")).map(str::to_owned)
}

impl Handler<'_> {
    /// Notes the roles that a prompt declares, and halts it if the model is known to be wrong.
    pub(crate) fn declare_roles(&mut self, prompt: &str) -> Answer {
        let opening = Opening::of(prompt);
        let known = self.session.policy.roles.keys();
        let roles = Vec::from_iter(known.filter(|role| opening.declares(role)).cloned());
        let fault = self.project.fault.as_ref().filter(|_| opening.may_declare_any());
        let excuse = override_reason(prompt).map(|it| redact(it, Scope::Document).to_string());
        self.session.turn.excuse.clone_from(&excuse);
        if roles.is_empty() && fault.is_none() {
            return Answer::allow();
        }
        if let Some(reason) = excuse {
            return self.overridden(&roles, self.session.model.as_deref(), &reason);
        }
        if let Some(fault) = fault {
            return Answer::block(unreadable("a prompt that may declare a role", fault));
        }
        self.session.turn.roles = roles;
        let is_named_later = match self.event.host {
            Host::ClaudeCode => self.session.model.is_none(),
            Host::GeminiCli => self.event.model.is_none(),
            _ => false,
        };
        if is_named_later { Answer::allow() } else { self.check_model() }
    }

    pub(crate) fn overridden(&self, roles: &[String], model: Option<&str>, reason: &str) -> Answer {
        let model = model.unwrap_or("a model not yet named");
        let detail = format!("{} on {model}: {reason}", roles.join(", "));
        let log = self.project.dir.join(state::LOG);
        match state::log(
            &self.project.dir,
            self.event.host,
            &self.event.session,
            "override",
            &detail,
        ) {
            Ok(()) => Answer::allow().with_notice(format!(
                "pi-eval: model gate overridden; logged in {}",
                log.display()
            )),
            Err(error) => {
                Answer::block(unreadable("the override", format!("{}: {error}", log.display())))
            }
        }
    }

    /// Halts the turn unless its model may hold each of its roles.
    pub(crate) fn check_model(&self) -> Answer {
        let remedy =
            "switch the model, or add the line `OVERRIDE MODEL GATE — reason` to the prompt.";
        self.misfit(&self.session.turn.roles, self.session.model.as_deref(), is_allowed, remedy)
            .map_or_else(Answer::allow, |reason| Decision::Halt(reason).into())
    }

    /// Why `model` may not hold one of `roles`, if so. That is logged.
    pub(crate) fn misfit(
        &self,
        roles: &[String],
        model: Option<&str>,
        fits: fn(&str, &[String]) -> bool,
        remedy: &str,
    ) -> Option<String> {
        let (role, allowed) = self.unfit_role(roles, model, fits)?;
        let model = model.unwrap_or("a model that the host does not name");
        self.log("halted", &format!("{role} on {model}"));
        let allowed = allowed.join(" or ");
        let message = format!(
            "pi-eval model gate: halted, since the role `{role}` needs {allowed} and {model} is running."
        );
        Some(Diagnostic::new("model", message, remedy).to_string())
    }

    pub(crate) fn unfit_role(
        &self,
        roles: &[String],
        model: Option<&str>,
        fits: fn(&str, &[String]) -> bool,
    ) -> Option<(&String, &Vec<String>)> {
        let mut known = self.session.policy.roles.iter();
        known.find(|(role, allowed)| {
            roles.contains(role) && !model.is_some_and(|it| fits(it, allowed))
        })
    }
}
