//! A reply, as every back end reports it and the store keeps it.

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

use crate::{Outcome, Passage, Spoken, Tab, Thinking, ToolCall, Turn, Usage, Use};

/// One reply, with the evidence of how it was made. `None` always means "not reported".
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reply {
    /// How the call ended.
    pub outcome: Outcome,
    /// What the model said; for a workspace task, the diff of what it did.
    pub text: String,
    /// Set if the text is a diff.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub work: Option<Work>,
    /// Set if a credential was taken out of the text or the tool calls, with the grades from before.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub redacted: Option<Vec<FirstGrade>>,
    /// The tools that it called; `None` where the back end cannot show them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool_calls: Option<Vec<ToolCall>>,
    /// All that followed the prompt, the last turn included. Empty if that was one plain reply.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub turns: Vec<Turn>,
    /// Whether it was still calling tools after `max_turns`, which fails the task.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub out_of_turns: bool,
    /// Each skill and MCP tool that the agent had, used or not.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub uses: Vec<Use>,
    /// What an application retrieved, best first; `None` where it does not say.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub passages: Option<Vec<Passage>>,
    /// Set by a back end if the request says that more may follow. It is never stored.
    #[serde(skip)]
    pub spoken: Option<Box<Spoken>>,
    /// The provider's own word for why the reply ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stop_reason: Option<String>,
    /// What went wrong, for an error or a timeout.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// The model that the server says answered.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// The thinking level that the server or runtime says it used.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub thinking: Option<Thinking>,
    /// Whether the model reasoned before it answered.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reasoned: Option<bool>,
    /// The service tier that was used.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tier: Option<String>,
    /// Token counts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    /// What the reply cost when it was bought.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost_usd: Option<Decimal>,
    /// For a composite back end, what each of its lines used, so that each keeps its own price.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<Tab>,
    /// From sending the request to the end of the reply.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub latency_ms: Option<u64>,
    /// When the reply arrived, in seconds since 1970.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at: Option<i64>,
}

/// How a grader graded a reply before a credential was taken out of it. It quotes none of the reply.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FirstGrade {
    /// A digest of the grader's settings.
    pub grader: String,
    /// Whether it passed.
    pub passed: bool,
    /// Its score.
    pub score: f64,
    /// Whether no answer was found.
    pub no_answer: bool,
}

/// What goes with a diff.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Work {
    /// The agent's last words, which are not graded.
    pub said: String,
    /// Whether a key was taken out of the diff, which is then not quite what the agent wrote.
    pub redacted: bool,
    /// How its review loop ended, if it had one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub review: Option<String>,
}

impl Reply {
    /// A finished reply of which only the text is known.
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// A call that gave no reply.
    pub fn failed(outcome: Outcome, error: impl Into<String>) -> Self {
        Self { outcome, error: Some(error.into()), ..Self::default() }
    }

    /// Draws the conclusions that are the same for every back end: whether the model reasoned,
    /// and whether a normal stop said anything.
    #[must_use]
    pub fn settled(mut self) -> Self {
        if self.work.is_some() {
            return self;
        }
        let (thought, said) = split_inline_thought(&self.text);
        // Some servers fill in zeros when they do not count.
        let is_counted = |usage: &Usage| {
            usage.total_input() > 0 || usage.output > 0 || usage.reasoning > Some(0)
        };
        self.usage = self.usage.filter(|usage| is_counted(usage) || self.text.is_empty());
        let counted = self.usage.and_then(|usage| usage.reasoning).map(|tokens| tokens > 0);
        let inline = thought.map(|thought| !thought.trim().is_empty());
        self.reasoned = self.reasoned.max(counted).max(inline);
        let called_tools =
            self.out_of_turns || self.tool_calls.as_ref().is_some_and(|calls| !calls.is_empty());
        if self.outcome == Outcome::Answered && said.trim().is_empty() && !called_tools {
            self.outcome = Outcome::Empty;
        }
        self
    }
}

impl Tab {
    /// Adds one call, made on the back end's line with this index.
    pub fn add(&mut self, line: usize, reply: &Reply) {
        let call =
            Self { cost_usd: reply.cost_usd, usage: reply.usage, parts: reply.parts.clone() };
        self.add_totals(&call);
        self.part(line).merge(&call);
    }

    /// Adds one call of a back end that has no lines.
    pub fn add_call(&mut self, reply: &Reply) {
        self.add_totals(&Self { cost_usd: reply.cost_usd, usage: reply.usage, parts: Vec::new() });
    }

    /// The reply, bearing the cost of all the calls.
    pub fn charged_to(self, reply: Reply) -> Reply {
        Reply { cost_usd: self.cost_usd, usage: self.usage, parts: self.parts, ..reply }
    }
}

/// A server with no reasoning parser leaves the model's `<think>` block at the head of the text, with
/// no opening tag if the chat template wrote that.
fn split_inline_thought(text: &str) -> (Option<&str>, &str) {
    match text.trim_start().strip_prefix("<think>") {
        Some(rest) => {
            let (thought, said) = rest.split_once("</think>").unwrap_or((rest, ""));
            (Some(thought), said)
        }
        None => {
            match memchr::memmem::find(text.as_bytes(), b"</think>").map(|at| text.split_at(at)) {
                // A reply can also speak of the tag.
                Some((thought, rest))
                    if !thought.ends_with(['`', '"', '\'']) && !thought.contains("<think>") =>
                {
                    // With nothing after the tag, what stands before it is all that the model said.
                    let said = Some(&rest["</think>".len()..]).filter(|it| !it.trim().is_empty());
                    (Some(thought), said.unwrap_or(thought))
                }
                _ => (None, text),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reply_that_only_thinks_is_empty() {
        for text in ["", " \n", "<think>6 * 7</think>\n", "<think>never closed"] {
            assert_eq!(Reply::text(text).settled().outcome, Outcome::Empty, "{text:?}");
        }
        for text in ["<think>6 * 7</think>42", "It is 42.\n</think>"] {
            assert_eq!(Reply::text(text).settled().outcome, Outcome::Answered, "{text:?}");
        }
    }

    #[test]
    fn an_absent_reasoning_count_is_not_a_zero() {
        let reasoned = |reasoning, text| {
            let usage = Some(Usage { output: 9, reasoning, ..Usage::default() });
            Reply { usage, ..Reply::text(text) }.settled().reasoned
        };
        assert_eq!(reasoned(None, "42"), None);
        assert_eq!(reasoned(None, "<think>\n\n</think>42"), Some(false));
        assert_eq!(reasoned(Some(0), "<think>6 * 7</think>42"), Some(true));
        assert_eq!(reasoned(Some(9), "42"), Some(true));
    }
}
