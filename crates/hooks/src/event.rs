//! What a host reports and what it is told, in no host's format.

use std::path::PathBuf;

use crate::Host;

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
    /// The running model, where the event names it.
    pub model: Option<String>,
    /// The host's record of the session.
    pub transcript: Option<PathBuf>,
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
    Request,
    /// The model calls a tool.
    Tool(Tool),
    /// The agent is about to end its turn.
    Stop {
        /// Whether a hook has already kept this turn going.
        continued: bool,
    },
    /// Anything else.
    Other,
}

/// A call of a tool.
#[derive(Debug, Clone, PartialEq)]
pub enum Tool {
    /// A command line, and the folder that it starts in.
    Shell(String, PathBuf),
    /// A change to these files.
    Write(Vec<PathBuf>),
    /// Any other tool.
    Other,
}

/// What a hook tells its host.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Answer {
    /// What the host must do.
    pub decision: Decision,
    /// A line for the operator, which never reaches the model.
    pub notice: Option<String>,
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
        Self { decision, notice: None }
    }
}
