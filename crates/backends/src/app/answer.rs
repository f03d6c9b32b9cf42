//! A reply as an application states it.

use pi_eval_core::{Outcome, Passage, Reply, Thinking, ToolCall, ToolUse, Usage};
use rust_decimal::Decimal;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::api::chat;
use crate::failure::excerpt;
use crate::{Failure, FailureKind, Request};

/// A misspelt field could hide a cut reply or its cost, so none is passed over.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `text`")]
pub(super) struct Answer {
    text: Option<String>,
    tool_calls: Option<Vec<Call>>,
    passages: Option<Vec<Passage>>,
    #[serde(alias = "finish_reason")]
    stop_reason: Option<String>,
    usage: Option<Tokens>,
    model: Option<String>,
    thinking: Option<Thinking>,
    #[serde(alias = "cost")]
    cost_usd: Option<Decimal>,
    error: Option<String>,
    #[serde(rename = "meta")]
    _meta: Option<IgnoredAny>,
}

/// A tool call and its id, in our form or in that of the Chat API.
#[derive(Deserialize)]
#[serde(try_from = "Value")]
struct Call(Option<String>, ToolCall);

impl TryFrom<Value> for Call {
    type Error = serde_json::Error;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        let call = ToolCall::deserialize(value.get("function").unwrap_or(&value))?;
        Ok(Self(value["id"].as_str().map(str::to_owned), call))
    }
}

impl Call {
    fn awaiting(&self, made_id: String) -> ToolUse {
        let Self(id, ToolCall { name, arguments, .. }) = self;
        let arguments = match arguments {
            Value::Null => Value::Object(Default::default()),
            Value::String(text) => serde_json::from_str(text).unwrap_or_else(|_| arguments.clone()),
            other => other.clone(),
        };
        ToolUse { id: id.clone().unwrap_or(made_id), name: name.clone(), arguments }
    }
}

/// Token counts, under our names or those that model APIs use.
#[derive(Deserialize)]
struct Tokens {
    #[serde(alias = "input_tokens", alias = "prompt_tokens")]
    input: u64,
    #[serde(alias = "output_tokens", alias = "completion_tokens")]
    output: u64,
    #[serde(alias = "cache_read_input_tokens")]
    cache_read: Option<u64>,
    #[serde(alias = "cache_creation_input_tokens")]
    cache_write: Option<u64>,
    #[serde(alias = "reasoning_tokens")]
    reasoning: Option<u64>,
}

impl Answer {
    /// The reply, unless the application reports an error or an ending that cannot be scored.
    pub fn into_reply(self, request: &Request) -> Result<Reply, Failure> {
        let usage = self.usage.map(|tokens| Usage {
            input: tokens.input,
            output: tokens.output,
            cache_read: tokens.cache_read.unwrap_or(0),
            cache_write: tokens.cache_write.unwrap_or(0),
            cache_write_long: 0,
            reasoning: tokens.reasoning,
        });
        let rejected = |why: String| Failure::new(FailureKind::Rejected, why).billed(usage);
        if let Some(error) = self.error {
            return Err(rejected(format!("the application reported: {}", excerpt(&error))));
        }
        if self.cost_usd.is_some_and(|cost| cost < Decimal::ZERO) {
            return Err(rejected("the reply's `cost_usd` is negative".to_owned()));
        }
        let reason = self.stop_reason.as_deref().unwrap_or("stop");
        let outcome =
            Outcome::of_stop_reason(reason).filter(|it| it.is_final()).ok_or_else(|| {
                let known = "use stop, tool_calls, length or content_filter";
                rejected(format!("the stop reason `{}` is unknown: {known}", excerpt(reason)))
            })?;
        if outcome == Outcome::Answered && self.text.is_none() && self.tool_calls.is_none() {
            return Err(rejected("the reply has no `text`".to_owned()));
        }
        let text = self.text.unwrap_or_default();
        let spoken = request.may_go_on.then(|| {
            // Calls beside a finished answer are those that the application made by itself.
            let waits = text.trim().is_empty()
                || ["tool", "function"].iter().any(|it| reason.to_lowercase().contains(it));
            let calls = self.tool_calls.iter().flatten().filter(|_| waits).enumerate();
            let calls =
                calls.map(|(at, call)| call.awaiting(chat::made_id(request.steps.len(), at)));
            chat::spoken(&text, calls.collect()).into()
        });
        Ok(Reply {
            outcome,
            tool_calls: self.tool_calls.map(|calls| calls.into_iter().map(|call| call.1).collect()),
            passages: self.passages,
            spoken,
            stop_reason: self.stop_reason,
            model: self.model,
            thinking: self.thinking,
            usage,
            cost_usd: self.cost_usd,
            ..Reply::text(text)
        })
    }
}
