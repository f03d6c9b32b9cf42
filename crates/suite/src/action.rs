//! What a task's tool does when the model calls it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use pi_eval_core::Diagnostic;
use pi_eval_grader::{Program, Spec};

use crate::node::Node;
use crate::task::Digest;

const COMMAND_SECONDS: f64 = 30.0;

/// A tool's `result` or `command`.
#[derive(Clone, Debug)]
pub struct Action(Kind);

#[derive(Clone, Debug)]
enum Kind {
    Text(Arc<str>),
    Command { program: Arc<Program>, dir: PathBuf },
}

impl Action {
    /// The keys of a tool that it reads.
    pub(crate) const KEYS: [&str; 4] = ["result", "command", "timeout", "memory"];

    pub(crate) fn of(tool: &Node) -> Result<Option<Self>, Diagnostic> {
        let fault = |message, remedy| Diagnostic::new("tools", message, remedy).at(tool.line);
        let settings = Self::KEYS[1..].iter().filter_map(|key| Some((*key, tool.get(key)?)));
        match (tool.get("result"), settings.clone().next()) {
            (None, None) => Ok(None),
            (Some(result), None) => Ok(Some(Self(Kind::Text(result.spelled().into())))),
            (Some(_), Some((key, _))) => {
                Err(fault(format!("a tool has both `result` and `{key}`"), "keep one".to_owned()))
            }
            (None, Some(_)) => {
                let mut spec = Spec::default();
                let program = settings
                    .into_iter()
                    .try_for_each(|(key, value)| spec.set(key, value.json()))
                    .and_then(|()| Program::new(&spec, COMMAND_SECONDS));
                let program = program.map_err(|error| fault(error.message, error.remedy))?.into();
                Ok(Some(Self(Kind::Command { program, dir: PathBuf::new() })))
            }
        }
    }

    /// Says where a command runs.
    pub(crate) fn place(&mut self, folder: &Path) {
        if let Kind::Command { dir, .. } = &mut self.0 {
            *dir = folder.into();
        }
    }

    /// The text that it always returns, unless it is a program.
    pub fn text(&self) -> Option<&str> {
        if let Kind::Text(text) = &self.0 { Some(text) } else { None }
    }

    pub(crate) fn add_to(&self, digest: &mut Digest) {
        match &self.0 {
            Kind::Text(text) => digest.add("result", &**text),
            Kind::Command { program, .. } => {
                digest.add("command", &program.name);
                program.arguments.iter().for_each(|word| digest.add("argument", word));
            }
        }
    }
}
