//! OpenAI's Chat Completions API.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use super::batch::{self, BatchApi};
use super::plan::Plan;
use super::provider::{Provider, Switch};
use super::transport::EventSink;
use super::wire::{self, Api, Borrowed, Decoder, OpenaiUsage, set};
use super::{errors, tier};
use crate::backend::{Failure, FailureKind};
use crate::{Outcome, Reply, Request};

pub(super) struct Chat;

impl Api for Chat {
    fn route(&self, _: &Plan) -> String {
        "chat/completions".to_owned()
    }

    fn body(&self, plan: &Plan, provider: &Provider, request: &Request) -> Value {
        let system = request.system.iter().map(|text| json!({"role": "system", "content": text}));
        let turns = request.messages.iter();
        let turns = turns.map(|turn| json!({"role": turn.role.as_str(), "content": turn.content}));
        let mut body = json!({
            "model": plan.model,
            "stream": true,
            "stream_options": {"include_usage": true},
        });
        body["messages"] = system.chain(turns).collect();
        match (plan.effort(request), provider.switch) {
            (None, _) => {}
            (Some(effort), Switch::Nested) => body["reasoning"] = json!({"effort": effort}),
            (Some("none"), Switch::Type) => body["thinking"] = json!({"type": "disabled"}),
            (Some(effort), switch) => {
                body["reasoning_effort"] = effort.into();
                if switch == Switch::Type {
                    body["thinking"] = json!({"type": "enabled"});
                }
            }
        }
        set(&mut body, provider.cap_field, request.cap(plan.max_tokens));
        set(&mut body, "temperature", plan.temperature);
        set(&mut body, "seed", plan.seed(request));
        set(&mut body, "service_tier", plan.tier.as_deref().map(tier::for_openai));
        if !request.tools.is_empty() {
            let tools = request.tools.iter();
            body["tools"] =
                tools.map(|tool| json!({"type": "function", "function": tool})).collect();
        }
        body
    }

    fn decoder(&self) -> Box<dyn Decoder> {
        Box::<ChatDecoder>::default()
    }

    fn batch(&self) -> &'static dyn BatchApi {
        &batch::Openai { endpoint: "/v1/chat/completions" }
    }
}

#[derive(Deserialize)]
struct Chunk<'a> {
    #[serde(borrow)]
    model: Option<Borrowed<'a>>,
    choices: Option<Vec<Choice>>,
    usage: Option<OpenaiUsage>,
    #[serde(borrow)]
    service_tier: Option<Borrowed<'a>>,
    error: Option<Value>,
}

#[derive(Deserialize)]
struct Choice {
    index: Option<usize>,
    delta: Option<Delta>,
    message: Option<Delta>,
    finish_reason: Option<String>,
    /// The upstream's own word, from a gateway that has put it into the API's few.
    native_finish_reason: Option<String>,
    error: Option<Value>,
}

#[derive(Deserialize)]
struct Delta {
    content: Option<Content>,
    refusal: Option<String>,
    reasoning: Option<String>,
    reasoning_content: Option<String>,
    tool_calls: Option<Vec<CallPiece>>,
    function_call: Option<Function>,
}

/// Text, or the typed parts that some compatible servers send.
#[derive(Deserialize)]
#[serde(untagged)]
enum Content {
    Text(String),
    Parts(Vec<Value>),
}

#[derive(Deserialize)]
struct CallPiece {
    index: Option<usize>,
    function: Option<Function>,
}

#[derive(Deserialize)]
struct Function {
    name: Option<String>,
    arguments: Option<Value>,
}

#[derive(Default)]
struct ChatDecoder {
    reply: Reply,
    refusal: String,
    native_reason: Option<String>,
    /// The name and the arguments so far of each tool call.
    calls: BTreeMap<usize, (String, String)>,
    /// Whether the message came in one piece, which needs no closing signal.
    whole: bool,
    closed: bool,
}

impl ChatDecoder {
    fn add(&mut self, delta: Delta) {
        match delta.content {
            Some(Content::Text(text)) => self.reply.text.push_str(&text),
            Some(Content::Parts(parts)) => parts.iter().for_each(|part| self.add_part(part)),
            None => {}
        }
        self.refusal.extend(delta.refusal);
        let thoughts = [delta.reasoning, delta.reasoning_content];
        if thoughts.iter().flatten().any(|thought| !thought.trim().is_empty()) {
            self.reply.reasoned = Some(true);
        }
        let legacy = CallPiece { index: Some(0), function: delta.function_call };
        for piece in delta.tool_calls.into_iter().flatten().chain([legacy]) {
            let Some(function) = piece.function else { continue };
            let named = function.name.filter(|name| !name.is_empty());
            // Without an index, a name opens a new call and all else continues the last one.
            let implied = self.calls.len().saturating_sub(usize::from(named.is_none()));
            let (name, arguments) = self.calls.entry(piece.index.unwrap_or(implied)).or_default();
            name.extend(named.filter(|named| named != name));
            match function.arguments {
                Some(Value::String(text)) => arguments.push_str(&text),
                other => arguments.extend(other.map(|value| value.to_string())),
            }
        }
    }

    fn add_part(&mut self, part: &Value) {
        match part["type"].as_str() {
            Some("thinking") => self.reply.reasoned = Some(true),
            Some("text") => self.reply.text.extend(part["text"].as_str()),
            _ => {}
        }
    }
}

impl EventSink for ChatDecoder {
    fn accept(&mut self, data: &str) -> Result<(), Failure> {
        if data.trim() == "[DONE]" {
            self.closed = true;
            return Ok(());
        }
        let chunk: Chunk = wire::parse(data)?;
        let counted = chunk.usage.is_some();
        chunk.usage.into_iter().for_each(|usage| usage.apply(&mut self.reply));
        let mut choices = chunk.choices.into_iter().flatten();
        let choice = choices.find(|choice| choice.index.unwrap_or(0) == 0);
        if let Some(error) = chunk.error.as_ref().or(choice.as_ref().and_then(|c| c.error.as_ref()))
        {
            return Err(errors::from_event(error).billed(self.reply.usage.filter(|_| counted)));
        }
        wire::keep_last(&mut self.reply.model, chunk.model);
        wire::keep_last(&mut self.reply.tier, chunk.service_tier);
        if let Some(choice) = choice {
            let reason = choice.finish_reason.filter(|reason| !reason.is_empty());
            self.reply.stop_reason = reason.or(self.reply.stop_reason.take());
            self.native_reason = choice.native_finish_reason.or(self.native_reason.take());
            self.whole |= choice.delta.is_none() && choice.message.is_some();
            choice.delta.or(choice.message).into_iter().for_each(|delta| self.add(delta));
        }
        Ok(())
    }

    fn is_closed(&self) -> bool {
        self.closed
    }
}

impl Decoder for ChatDecoder {
    fn finish(self: Box<Self>) -> Result<Reply, Failure> {
        let Self { mut reply, refusal, native_reason, calls, whole, closed } = *self;
        // Some servers leave out `[DONE]`; the counts, which come last, then close the stream.
        let ended = closed || whole || reply.usage.is_some();
        let reason = reply.stop_reason.as_deref().filter(|_| ended).ok_or_else(wire::cut_stream)?;
        let hidden = native_reason.as_deref().filter(|native| reason == "stop" && is_fault(native));
        reply.outcome = match hidden.unwrap_or(reason) {
            "content_filter" => Outcome::Filtered,
            "stop" if !refusal.is_empty() => Outcome::Filtered,
            "stop" => Outcome::Answered,
            "tool_calls" | "function_call" if !calls.is_empty() => Outcome::Answered,
            "length" | "repetition" => Outcome::Truncated,
            reason @ ("error" | "abort" | "aborted" | "insufficient_system_resource") => {
                return Err(wire::bad_stop(FailureKind::Transient, reason, reply.usage));
            }
            reason => return Err(wire::bad_stop(FailureKind::Rejected, reason, reply.usage)),
        };
        reply.text.push_str(&refusal);
        let calls = calls.into_values().map(|(name, arguments)| wire::tool_call(name, &arguments));
        reply.tool_calls = Some(calls.collect());
        Ok(reply)
    }
}

fn is_fault(native_reason: &str) -> bool {
    let reason = native_reason.to_ascii_lowercase();
    reason == "other" || ["error", "malformed", "abort"].iter().any(|word| reason.contains(word))
}
