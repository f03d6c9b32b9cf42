//! What a task's tool does when the model calls it.

use std::sync::Arc;

use pi_eval_core::{Diagnostic, Error, ToolUse};
use pi_eval_grader::{Program, Spec};
use pi_eval_process::Sandbox;

use crate::digest::Digest;
use crate::node::Node;
use crate::programs::tool::ToolProgram;
use crate::trees::Trees;

const COMMAND_SECONDS: f64 = 30.0;

/// A tool's `result` or `command`.
#[derive(Clone, Debug)]
pub struct Action(Kind);

#[derive(Clone, Debug)]
enum Kind {
    Text(Arc<str>),
    Command(Arc<ToolProgram>),
}

/// The same as it is written, before any file is looked for.
pub(crate) enum Written {
    Text(Arc<str>),
    Command { program: Program, inputs: Option<Vec<String>> },
}

impl Written {
    /// The keys of a tool that it reads.
    pub(crate) const KEYS: [&str; 5] = ["result", "command", "timeout", "memory", "inputs"];

    pub(crate) fn of(tool: &Node) -> Result<Option<Self>, Diagnostic> {
        let fault = |message, remedy| Diagnostic::new("tools", message, remedy).at(tool.line);
        let settings = Self::KEYS[1..].iter().filter_map(|key| Some((*key, tool.get(key)?)));
        match (tool.get("result"), settings.clone().next()) {
            (None, None) => Ok(None),
            (Some(result), None) => Ok(Some(Self::Text(result.spelled().into()))),
            (Some(_), Some((key, _))) => {
                Err(fault(format!("a tool has both `result` and `{key}`"), "keep one".to_owned()))
            }
            (None, Some(_)) => {
                let mut spec = Spec::default();
                let program = (spec.set("grader", "command".into()))
                    .and_then(|()| {
                        let mut settings = settings.filter(|(key, _)| *key != "inputs");
                        settings.try_for_each(|(key, value)| spec.set(key, value.json()))
                    })
                    .and_then(|()| Program::new(&spec, COMMAND_SECONDS));
                let program = program.map_err(|error| match tool.get("command") {
                    Some(_) => fault(error.message, error.remedy),
                    None => fault("a tool has no `command`".into(), "add it".into()),
                })?;
                let paths = |list: &Node| {
                    list.items().iter().map(|it| it.text("inputs").map(str::to_owned)).collect()
                };
                let inputs = tool.get("inputs").map(paths).transpose()?;
                Ok(Some(Self::Command { program, inputs }))
            }
        }
    }

    /// `place` is the folder and the file of the task; `trees` is `None` if it may read no file.
    pub(crate) fn settle(
        self,
        place: (&std::path::Path, &str),
        trees: Option<&Trees>,
    ) -> Result<Action, Diagnostic> {
        Ok(Action(match (self, trees) {
            (Self::Text(text), _) => Kind::Text(text),
            (Self::Command { program, inputs }, Some(trees)) => {
                Kind::Command(ToolProgram::new(program, inputs.as_deref(), place, trees)?.into())
            }
            (Self::Command { .. }, None) => {
                let message = "a tool has a `command`, but this suite did not come from a file";
                return Err(Diagnostic::new("tools", message, "save the suite, and name its file"));
            }
        }))
    }
}

impl Action {
    /// The text that it always returns, unless it is a program.
    pub fn text(&self) -> Option<&str> {
        if let Kind::Text(text) = &self.0 { Some(text) } else { None }
    }

    /// Refuses if it needs a sandbox, and there is none.
    pub fn require_sandbox(&self) -> Result<(), Error> {
        self.text().is_none().then(Sandbox::find).transpose()?;
        Ok(())
    }

    /// The result, or why the call failed, once a program has ended. The outer error means that the
    /// tool itself is broken.
    pub fn run(&self, call: &ToolUse) -> Result<Result<String, String>, Error> {
        match &self.0 {
            Kind::Text(text) => Ok(Ok(text.to_string())),
            Kind::Command(program) => program.run(call),
        }
    }

    pub(crate) fn add_to(&self, digest: &mut Digest) {
        match &self.0 {
            Kind::Text(text) => digest.add("result", &**text),
            Kind::Command(program) => digest.add("command", program.digest),
        }
    }
}
