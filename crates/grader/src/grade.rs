//! What goes into a grader and what comes out.

use pi_eval_core::ToolCall;
use pi_eval_core::text::truncate;
use serde::Serialize;

const EXCERPT_CHARS: usize = 200;

/// A reply to grade.
#[derive(Clone, Copy, Debug, Default)]
pub struct Response<'a> {
    /// What the model wrote.
    pub text: &'a str,
    /// The tools that it called. `None` is a recorded text answer, for which the task's
    /// `tool_calls` stand in.
    pub tool_calls: Option<&'a [ToolCall]>,
    /// Whether the provider blocked the reply.
    pub filtered: bool,
}

impl<'a> Response<'a> {
    /// A reply of which only the text is known.
    pub fn text(text: &'a str) -> Self {
        Self { text, ..Self::default() }
    }
}

/// The verdict on one reply.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Grade {
    /// Whether the reply is right.
    pub passed: bool,
    /// From 0 to 1; only `grounding`, `trajectory` and custom graders give values in between.
    pub score: f64,
    /// What the grader took as the answer, cut to 200 characters.
    pub extracted: Option<String>,
    /// Why it passed or failed.
    pub detail: String,
    /// It failed because no answer was found, rather than a wrong one.
    pub no_answer: bool,
}

impl Grade {
    /// A right answer, with a score of 1.
    pub fn pass(detail: impl Into<String>) -> Self {
        Self::new(true, detail)
    }

    /// A wrong answer, with a score of 0.
    pub fn fail(detail: impl Into<String>) -> Self {
        Self::new(false, detail)
    }

    pub(crate) fn new(passed: bool, detail: impl Into<String>) -> Self {
        Self {
            passed,
            score: f64::from(u8::from(passed)),
            extracted: None,
            detail: detail.into(),
            no_answer: false,
        }
    }

    /// A reply in which no answer was found, with a score of 0.
    pub fn unanswered(detail: impl Into<String>) -> Self {
        Self { no_answer: true, ..Self::new(false, detail) }
    }

    /// The grade for an answer that was set against a key.
    pub(crate) fn compared(
        passed: bool,
        found: &(impl ToString + ?Sized),
        key: &(impl ToString + ?Sized),
    ) -> Self {
        let found = shortened(found.to_string());
        let detail = match passed {
            true => "matches the key".to_owned(),
            false => ["expected ", &shortened(key.to_string()), ", found ", &found].concat(),
        };
        Self { extracted: Some(found), ..Self::new(passed, detail) }
    }

    pub(crate) fn showing(self, extracted: &str) -> Self {
        Self { extracted: Some(excerpt(extracted)), ..self }
    }
}

/// The grader itself failed. This is never a wrong answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct GraderError {
    /// What went wrong, and what to do.
    pub message: String,
}

impl GraderError {
    /// An error that says what went wrong, and what to do.
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into() }
    }
}

/// A made-up reply with which to test a grader.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Example {
    /// The reply's text.
    pub text: String,
    /// The reply's tool calls.
    pub tool_calls: Vec<ToolCall>,
}

impl Example {
    /// The example as a reply to grade.
    pub fn response(&self) -> Response<'_> {
        Response { text: &self.text, tool_calls: Some(&self.tool_calls), filtered: false }
    }

    pub(crate) fn saying(text: impl Into<String>) -> Self {
        Self { text: text.into(), tool_calls: Vec::new() }
    }
}

/// Replies made from a grader's own settings, to prove it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Examples {
    /// A reply that must pass.
    pub gold: Option<Example>,
    /// Replies that must fail.
    pub decoys: Vec<Example>,
    /// The next values at the key's precision. If one passes, the tolerance admits it.
    pub neighbours: Vec<Example>,
    /// The gold answer with working before it, where that ought to pass.
    pub narrated: Option<Example>,
}

impl Examples {
    pub(crate) fn of<T: Into<String>>(
        gold: impl Into<String>,
        decoys: impl IntoIterator<Item = T>,
    ) -> Self {
        let decoys = decoys.into_iter().map(Example::saying).collect();
        Self { gold: Some(Example::saying(gold)), decoys, ..Self::default() }
    }

    /// Adds the gold answer again, on a line of its own after some working.
    pub(crate) fn with_narration(self) -> Self {
        let Some(gold) = self.gold.clone() else { return self };
        self.narrating(&gold.text)
    }

    /// Adds `answer` on a line of its own after some working.
    pub(crate) fn narrating(self, answer: &str) -> Self {
        const WORKING: &str =
            "Let me work through this in 3 steps, and then check the result twice.";
        Self { narrated: Some(Example::saying(format!("{WORKING}\n\n{answer}"))), ..self }
    }
}

fn shortened(text: String) -> String {
    if text.len() <= EXCERPT_CHARS { text } else { excerpt(&text) }
}

/// The start of a text, short enough for a message.
pub(crate) fn excerpt(text: &str) -> String {
    truncate(text, EXCERPT_CHARS).into_owned()
}
