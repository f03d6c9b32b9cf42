//! OpenAI's Chat Completions API.

use std::borrow::Cow;
use std::collections::BTreeMap;

use pi_eval_grader::ToolCall;
use serde::Deserialize;
use serde_json::{Value, json};

use super::provider::{Provider, Switch};
use super::transport::EventSink;
use super::{Api, Decoder, errors};
use crate::backend::{Failure, FailureKind};
use crate::config::{Settings, Thinking};
use crate::{Outcome, Reply, Request, Usage};

pub(super) struct Chat;

impl Api for Chat {
    fn route(&self, _settings: &Settings) -> String {
        "chat/completions".to_owned()
    }

    fn body(&self, settings: &Settings, provider: &Provider, request: &Request) -> Value {
        let system = request.system.iter().map(|text| json!({"role": "system", "content": text}));
        let turns = request.messages.iter();
        let turns = turns.map(|turn| json!({"role": turn.role.as_str(), "content": turn.content}));
        let mut body = json!({
            "model": settings.model,
            "stream": true,
            "stream_options": {"include_usage": true},
        });
        body["messages"] = system.chain(turns).collect();
        if let Some(level) = settings.thinking {
            body["reasoning_effort"] = match level {
                _ if request.nonsense_level => super::NONSENSE_LEVEL,
                Thinking::Off => "none",
                level => level.as_str(),
            }
            .into();
            if provider.switch == Switch::Template {
                body["chat_template_kwargs"] = json!({"enable_thinking": level != Thinking::Off});
            }
        }
        if let Some(cap) = request.cap(settings.max_tokens) {
            body[provider.cap_field] = cap.into();
        }
        if let Some(temperature) = settings.temperature {
            body["temperature"] = temperature.into();
        }
        if let Some(seed) = settings.seed {
            body["seed"] = seed.wrapping_add(request.rep as i64).into();
        }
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
}

#[derive(Deserialize)]
struct Chunk<'a> {
    #[serde(borrow)]
    model: Option<Borrowed<'a>>,
    choices: Option<Vec<Choice>>,
    usage: Option<ChatUsage>,
    #[serde(borrow)]
    service_tier: Option<Borrowed<'a>>,
    error: Option<Value>,
}

/// Text that every chunk repeats, and that is not worth copying each time.
#[derive(Deserialize)]
struct Borrowed<'a>(#[serde(borrow)] Cow<'a, str>);

#[derive(Deserialize)]
struct Choice {
    #[serde(alias = "message")]
    delta: Option<Delta>,
    finish_reason: Option<String>,
}

#[derive(Deserialize)]
struct Delta {
    content: Option<String>,
    refusal: Option<String>,
    reasoning: Option<String>,
    reasoning_content: Option<String>,
    tool_calls: Option<Vec<CallPiece>>,
}

#[derive(Deserialize)]
struct CallPiece {
    index: Option<usize>,
    function: Option<Function>,
}

#[derive(Deserialize)]
struct Function {
    name: Option<String>,
    arguments: Option<String>,
}

#[derive(Deserialize)]
struct ChatUsage {
    prompt_tokens: Option<u64>,
    completion_tokens: Option<u64>,
    prompt_tokens_details: Option<InputDetails>,
    completion_tokens_details: Option<OutputDetails>,
}

#[derive(Deserialize, Default)]
struct InputDetails {
    cached_tokens: Option<u64>,
    cache_write_tokens: Option<u64>,
}

#[derive(Deserialize)]
struct OutputDetails {
    reasoning_tokens: Option<u64>,
}

impl ChatUsage {
    fn into_usage(self) -> Option<Usage> {
        let details = self.prompt_tokens_details.unwrap_or_default();
        let cache_read = details.cached_tokens.unwrap_or(0);
        let cache_write = details.cache_write_tokens.unwrap_or(0);
        Some(Usage {
            input: self.prompt_tokens?.saturating_sub(cache_read).saturating_sub(cache_write),
            cache_read,
            cache_write,
            cache_write_long: 0,
            output: self.completion_tokens?,
            reasoning: self.completion_tokens_details.and_then(|details| details.reasoning_tokens),
        })
    }
}

#[derive(Default)]
struct ChatDecoder {
    reply: Reply,
    refusal: String,
    /// The name and the arguments so far of each tool call.
    calls: BTreeMap<usize, (String, String)>,
    closed: bool,
}

impl ChatDecoder {
    fn add(&mut self, delta: Delta) {
        self.reply.text.extend(delta.content);
        self.refusal.extend(delta.refusal);
        let thoughts = [delta.reasoning, delta.reasoning_content];
        if thoughts.iter().flatten().any(|thought| !thought.trim().is_empty()) {
            self.reply.reasoned = Some(true);
        }
        for piece in delta.tool_calls.into_iter().flatten() {
            let Some(function) = piece.function else { continue };
            // Without an index, a name opens a new call and all else continues the last one.
            let implied = self.calls.len().saturating_sub(usize::from(function.name.is_none()));
            let (name, arguments) = self.calls.entry(piece.index.unwrap_or(implied)).or_default();
            name.extend(function.name);
            arguments.extend(function.arguments);
        }
    }
}

impl EventSink for ChatDecoder {
    fn accept(&mut self, data: &str) -> Result<(), Failure> {
        if data.trim() == "[DONE]" {
            self.closed = true;
            return Ok(());
        }
        let chunk: Chunk = serde_json::from_str(data).map_err(|e| errors::malformed(data, &e))?;
        self.reply.usage = chunk.usage.and_then(ChatUsage::into_usage).or(self.reply.usage);
        if let Some(error) = &chunk.error {
            return Err(errors::from_event(error).billed(self.reply.usage));
        }
        for (kept, seen) in
            [(&mut self.reply.model, chunk.model), (&mut self.reply.tier, chunk.service_tier)]
        {
            if let Some(Borrowed(seen)) = seen
                && !seen.is_empty()
                && kept.as_deref() != Some(&seen)
            {
                *kept = Some(seen.into_owned());
            }
        }
        if let Some(choice) = chunk.choices.into_iter().flatten().next() {
            let reason = choice.finish_reason.filter(|reason| !reason.is_empty());
            self.reply.stop_reason = reason.or(self.reply.stop_reason.take());
            if let Some(delta) = choice.delta {
                self.add(delta);
            }
        }
        Ok(())
    }

    fn is_closed(&self) -> bool {
        self.closed
    }
}

impl Decoder for ChatDecoder {
    fn finish(self: Box<Self>) -> Result<Reply, Failure> {
        let Self { mut reply, refusal, calls, .. } = *self;
        let failure = |kind, message: String| Failure::new(kind, message).billed(reply.usage);
        reply.outcome = match reply.stop_reason.as_deref() {
            Some("content_filter") => Outcome::Filtered,
            Some("stop") if !refusal.is_empty() => Outcome::Filtered,
            Some("stop" | "tool_calls" | "function_call") => Outcome::Answered,
            Some("length" | "repetition") => Outcome::Truncated,
            Some(reason @ ("error" | "abort" | "aborted" | "insufficient_system_resource")) => {
                return Err(failure(FailureKind::Transient, format!("the reply ended: {reason}")));
            }
            Some(reason) => {
                return Err(failure(
                    FailureKind::Rejected,
                    format!("unknown stop reason {reason}"),
                ));
            }
            None => return Err(failure(FailureKind::Transient, super::CUT_STREAM.to_owned())),
        };
        reply.text.push_str(&refusal);
        let calls = calls.into_values().map(|(name, arguments)| tool_call(name, &arguments));
        reply.tool_calls = Some(calls.collect());
        Ok(reply)
    }
}

/// A call whose arguments came as JSON text, which a model can get wrong.
pub(super) fn tool_call(name: String, arguments: &str) -> ToolCall {
    match serde_json::from_str(if arguments.trim().is_empty() { "{}" } else { arguments }) {
        Ok(arguments) => ToolCall { name, arguments, error: None },
        Err(error) => {
            let error = Some(format!("the arguments are not JSON: {error}"));
            ToolCall { name, arguments: arguments.into(), error }
        }
    }
}
