//! What goes into a grader: a model's reply, or one that is made up to prove it.

use pi_eval_core::{Passage, ToolCall};

/// A reply to grade.
#[derive(Clone, Copy, Debug, Default)]
pub struct Response<'a> {
    /// What the model wrote.
    pub text: &'a str,
    /// The tools that it called. `None` is a recorded text answer, for which the task's
    /// `tool_calls` stand in.
    pub tool_calls: Option<&'a [ToolCall]>,
    /// What its application retrieved, best first. `None` if it does not say.
    pub passages: Option<&'a [Passage]>,
    /// Whether the provider blocked the reply.
    pub filtered: bool,
}

impl<'a> Response<'a> {
    /// A reply of which only the text is known.
    pub fn text(text: &'a str) -> Self {
        Self { text, ..Self::default() }
    }
}

/// A made-up reply with which to test a grader.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Example {
    /// The reply's text.
    pub text: String,
    /// The reply's tool calls.
    pub tool_calls: Vec<ToolCall>,
    /// What was retrieved for it.
    pub passages: Vec<Passage>,
}

impl Example {
    /// The example as a reply to grade.
    pub fn response(&self) -> Response<'_> {
        let (tool_calls, passages) = (Some(&*self.tool_calls), Some(&*self.passages));
        Response { text: &self.text, tool_calls, passages, filtered: false }
    }

    /// A reply with no tool calls.
    pub fn saying(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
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
