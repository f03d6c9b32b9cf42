//! What a host reports and what it is told, in no host's format.

use std::path::PathBuf;

use serde_json::{Map, Value};

use crate::{Edit, Host};

/// One thing that happens in an agent's session.
#[derive(Debug, Clone, PartialEq)]
pub struct Event {
    /// Who reports it.
    pub host: Host,
    /// The host's id for the session; empty if it gave none.
    pub session: String,
    /// The host's id for the turn, where it has one.
    pub turn: Option<String>,
    /// The session's working folder, as an absolute path. It may lie below the project's.
    pub folder: PathBuf,
    /// The session's own model, where the event names it.
    pub model: Option<String>,
    /// The subagent that it comes from, where the host says.
    pub subagent: Option<Subagent>,
    /// The host's record of the session.
    pub transcript: Option<PathBuf>,
    /// All the input of a call of Gemini CLI's shell, whose command an answer can replace.
    pub shell_input: Option<Map<String, Value>>,
    /// What happens.
    pub kind: EventKind,
}

/// What happens in an [`Event`].
#[derive(Debug, Clone, PartialEq)]
pub enum EventKind {
    /// A session starts or resumes.
    Start,
    /// A prompt is about to reach the model.
    Prompt {
        /// Its text.
        text: String,
        /// Whether the host vouches that a person typed it.
        typed: bool,
    },
    /// A request is about to go to the model.
    Request {
        /// The first message of its conversation.
        opening: String,
    },
    /// The model calls a tool.
    Tool(Tool),
    /// The agent is about to end its turn.
    Stop {
        /// Whether a hook has already kept this turn going.
        continued: bool,
    },
    /// A subagent is given this prompt.
    SubagentPrompt(String),
    /// A subagent has given its answer.
    SubagentStop,
    /// Anything else.
    Other,
}

/// A call of a tool.
#[derive(Debug, Clone, PartialEq)]
pub enum Tool {
    /// A command line, and the folder that it starts in.
    Shell(String, PathBuf),
    /// A change to these files.
    Write(Vec<(PathBuf, Edit)>),
    /// Work for subagents.
    Delegate(Vec<Delegation>),
    /// Any other tool.
    Other,
}

/// A subagent at work.
#[derive(Debug, Clone, PartialEq)]
pub struct Subagent {
    /// The host's id for it.
    pub id: String,
    /// The name of its type.
    pub kind: String,
    /// Its own model, where the event names it.
    pub model: Option<String>,
}

/// Work that an agent hands to a subagent.
#[derive(Debug, Clone, PartialEq)]
pub struct Delegation {
    /// What the subagent is told.
    pub prompt: String,
    /// What the work is called.
    pub task_name: Option<String>,
    pub(crate) agent: Option<String>,
    pub(crate) model: Option<String>,
}

/// What a hook tells its host.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Answer {
    /// What the host must do.
    pub decision: Decision,
    /// A line for the operator, which never reaches the model.
    pub notice: Option<String>,
    /// The command line to run in place of an allowed call's own, given [`Event::shell_input`].
    pub command: Option<String>,
}

/// What a host must do about an [`Event`].
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Decision {
    /// Go on.
    #[default]
    Allow,
    /// Refuse, for this reason. A refused stop keeps the agent working, with the reason as its
    /// next input.
    Block(String),
    /// Put this question to the operator, in the host's own dialog.
    Ask(String),
    /// End the turn, for this reason.
    Halt(String),
}

impl Answer {
    /// Lets the event go on, in silence.
    pub fn allow() -> Self {
        Self::default()
    }

    /// Refuses the event.
    pub fn block(reason: impl Into<String>) -> Self {
        Decision::Block(reason.into()).into()
    }

    /// Adds a line for the operator.
    #[must_use]
    pub fn with_notice(mut self, line: impl Into<String>) -> Self {
        let line = line.into();
        self.notice = Some(self.notice.map_or(line.clone(), |first| format!("{first}\n{line}")));
        self
    }
}

impl From<Decision> for Answer {
    fn from(decision: Decision) -> Self {
        Self { decision, notice: None, command: None }
    }
}
