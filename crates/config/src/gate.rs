//! The `[gate]` table of a project file.

use std::collections::BTreeMap;

use pi_eval_core::LoadError;
use serde::{Deserialize, Serialize};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::TomlSource;

/// Gates on what a coding agent may do without a person.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default)]
#[schemars(deny_unknown_fields)]
pub struct GateSettings {
    /// Whether a commit or a push needs the operator's approval.
    pub git: bool,
    /// Judgment roles, each with the models that may hold it. `*` stands for any text.
    pub roles: BTreeMap<String, Vec<String>>,
}

impl GateSettings {
    pub(crate) fn of(source: &TomlSource, project: &DeTable) -> Result<Self, LoadError> {
        let Some(gate) = project.get("gate") else { return Ok(Self::default()) };
        let wrong = |value: &Spanned<DeValue>, message: &str, remedy: &str| {
            source.error(Some(value.span()), message, remedy)
        };
        let gate = (gate.get_ref().as_table()).ok_or_else(|| {
            wrong(gate, "`gate` must be a table", "write [gate], then git = true")
        })?;
        let example = "write [gate.roles], then a line such as reviewer = [\"claude-opus-*\"]";
        source.reject_unknown_keys(gate, &["git", "roles"]).map_err(|mut error| {
            for problem in &mut error.problems {
                problem.remedy = format!("{} (for the model gate, {example})", problem.remedy);
            }
            error
        })?;
        let mut settings = Self::default();
        if let Some(git) = gate.get("git") {
            settings.git = (git.get_ref().as_bool()).ok_or_else(|| {
                wrong(git, "`git` must be true or false", "write it with no quotes")
            })?;
        }
        let Some(roles) = gate.get("roles") else { return Ok(settings) };
        let roles = (roles.get_ref().as_table())
            .ok_or_else(|| wrong(roles, "`roles` must be a table", example))?;
        for (role, models) in roles {
            let names =
                names(models.get_ref()).filter(|_| role.get_ref().contains(char::is_alphanumeric));
            let names = names.ok_or_else(|| {
                wrong(models, "a role needs a name and a list of models", example)
            })?;
            settings.roles.insert(role.get_ref().to_string(), names);
        }
        Ok(settings)
    }

    /// Whether any gate is on.
    pub fn is_armed(&self) -> bool {
        self.git || !self.roles.is_empty()
    }

    /// Adds the gates of `other`, whose models stand where both name a role.
    pub fn join(&mut self, other: &Self) {
        self.git |= other.git;
        self.roles.extend(other.roles.clone());
    }
}

fn names(list: &DeValue) -> Option<Vec<String>> {
    let name = |item: &Spanned<DeValue>| item.get_ref().as_str().map(str::to_owned);
    list.as_array().filter(|items| !items.is_empty())?.iter().map(name).collect()
}
