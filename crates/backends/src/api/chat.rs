//! OpenAI's Chat Completions API.

use pi_eval_core::{Image, Message, Outcome, Reply, Spoken, ToolResult, ToolUse};
use serde::Deserialize;
use serde_json::{Value, json};

use super::plan::Plan;
use super::provider::{Provider, Switch};
use super::transport::EventSink;
use super::wire::{self, Borrowed, Decoder, OpenaiUsage, Wire, set};
use super::{errors, tier};
use crate::{Failure, FailureKind, Request};

pub(super) struct Chat;

impl Wire for Chat {
    fn route(&self, _: &Plan) -> String {
        "chat/completions".to_owned()
    }

    fn body(&self, plan: &Plan, provider: &Provider, request: &Request) -> Value {
        let system = request.system.iter().map(|text| json!({"role": "system", "content": text}));
        let mut body = json!({
            "model": plan.model,
            "stream": true,
            "stream_options": {"include_usage": true},
        });
        body["messages"] = system.chain(messages(request)).collect();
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
}

/// The conversation, less the system prompt. Applications get it in this form too.
pub(crate) fn messages(request: &Request) -> impl Iterator<Item = Value> {
    let message = |(Message { role, content }, images): (&Message, &[Image])| {
        let picture =
            |it: &Image| json!({"type": "image_url", "image_url": {"url": it.data_url()}});
        let parts = || images.iter().map(picture).chain([json!({"type": "text", "text": content})]);
        let mut message = json!({"role": role.as_str()});
        message["content"] = if images.is_empty() { json!(content) } else { parts().collect() };
        message
    };
    let results = |all: &[ToolResult]| {
        let result =
            |it: &ToolResult| json!({"role": "tool", "tool_call_id": it.id, "content": it.text});
        all.iter().map(result).collect()
    };
    let user = |text: &str| json!({"role": "user", "content": text});
    request.pictured().map(message).chain(wire::steps(request, results, user))
}

/// A turn of which only the text and the calls are known.
pub(crate) fn spoken(text: &str, calls: Vec<ToolUse>) -> Spoken {
    let written = |call: &ToolUse| {
        let arguments =
            call.arguments.as_str().map_or_else(|| call.arguments.to_string(), str::to_owned);
        let function = json!({"name": call.name, "arguments": arguments});
        json!({"id": call.id, "type": "function", "function": function})
    };
    let mut message = json!({"role": "assistant", "content": text});
    set(
        &mut message,
        "tool_calls",
        (!calls.is_empty()).then(|| Value::from_iter(calls.iter().map(written))),
    );
    Spoken { calls, native: vec![message] }
}

/// An id for a call that came with none. Mistral's templates take only nine letters and digits.
pub(crate) fn made_id(step: usize, call: usize) -> String {
    format!("c{step:04}{call:04}")
}

/// Adds a piece of OpenRouter's `reasoning_details`, whose texts are streamed like any other.
fn add_detail(details: &mut Vec<Value>, piece: &Value) {
    let text =
        ["text", "summary"].into_iter().find(|it| piece["type"] == format!("reasoning.{it}"));
    let goes_on = |last: &&mut Value| {
        let is_signed = last["signature"].as_str().is_some_and(|it| !it.is_empty());
        !is_signed && ["type", "index"].iter().all(|field| last[field] == piece[field])
    };
    let Some((last, text)) = details.last_mut().filter(goes_on).zip(text) else {
        return details.push(piece.clone());
    };
    for (field, value) in piece.as_object().into_iter().flatten().filter(|it| !it.1.is_null()) {
        match value.as_str().filter(|_| field == text) {
            Some(more) => wire::append(&mut last[field], more),
            None => last[field] = value.clone(),
        }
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
    reasoning_details: Option<Vec<Value>>,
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
    id: Option<String>,
    function: Option<Function>,
    extra_content: Option<Value>,
}

#[derive(Deserialize)]
struct Function {
    name: Option<String>,
    arguments: Option<Value>,
}

/// A tool call, as far as it has come.
#[derive(Default)]
struct Call {
    index: Option<usize>,
    id: Option<String>,
    name: String,
    arguments: String,
    /// Where Gemini puts its signed thought.
    extra_content: Option<Value>,
}

#[derive(Default)]
struct ChatDecoder {
    reply: Reply,
    refusal: String,
    native_reason: Option<String>,
    calls: Vec<Call>,
    /// Whether it needs no closing signal, as when the message came in one piece.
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
        let shows_thought = |detail: &Value| {
            let has = |field| detail[field].as_str().is_some_and(|it: &str| !it.trim().is_empty());
            ["text", "summary", "data"].into_iter().any(has)
        };
        if thoughts.iter().flatten().any(|thought| !thought.trim().is_empty())
            || delta.reasoning_details.iter().flatten().any(shows_thought)
        {
            self.reply.reasoned = Some(true);
        }
        let legacy = CallPiece {
            index: Some(0),
            id: None,
            function: delta.function_call,
            extra_content: None,
        };
        delta.tool_calls.into_iter().flatten().chain([legacy]).for_each(|it| self.add_call(it));
    }

    fn add_call(&mut self, CallPiece { index, id, function, extra_content }: CallPiece) {
        let Some(function) = function else { return };
        let [id, name] = [id, function.name].map(|it| it.filter(|text| !text.is_empty()));
        let arguments = match function.arguments {
            Some(Value::String(text)) => text,
            other => other.map(|value| value.to_string()).unwrap_or_default(),
        };
        // Some servers give every call the index 0, or none.
        let is_another = |call: &Call| match id.as_ref().zip(call.id.as_ref()) {
            _ if name.is_none() => false,
            Some((new, old)) => new != old,
            None if index.is_none() => true,
            None => {
                !arguments.is_empty()
                    && call.arguments.ends_with('}')
                    && serde_json::from_str::<Value>(&call.arguments).is_ok()
            }
        };
        let by_id = self
            .calls
            .iter()
            .rposition(|call| id.is_some() && call.id == id && call.index == index);
        let last = by_id
            .or_else(|| self.calls.iter().rposition(|call| index.is_none() || call.index == index));
        let at = last.filter(|&at| !is_another(&self.calls[at])).unwrap_or_else(|| {
            self.calls.push(Call { index, id, ..Call::default() });
            self.calls.len() - 1
        });
        let call = &mut self.calls[at];
        call.name.extend(name.filter(|name| *name != call.name));
        call.arguments.push_str(&arguments);
        call.extra_content = extra_content.or(call.extra_content.take());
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
        let error = chunk.error.as_ref().or(choice.as_ref().and_then(|c| c.error.as_ref()));
        // OpenRouter can follow a cut with an error that only repeats it.
        let was_cut = self.reply.stop_reason.as_deref() == Some("length");
        self.whole |= was_cut && error.is_some();
        if let Some(error) = error.filter(|_| !was_cut) {
            return Err(errors::from_event(error).billed(self.reply.usage.filter(|_| counted)));
        }
        wire::keep_last(&mut self.reply.model, chunk.model);
        wire::keep_last(&mut self.reply.tier, chunk.service_tier);
        if let Some(choice) = choice.filter(|_| !was_cut) {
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
        let Self { mut reply, refusal, native_reason, mut calls, whole, closed } = *self;
        // Some servers leave out `[DONE]`; the counts, which come last, then close the stream.
        let ended = closed || whole || reply.usage.is_some();
        // Others give no reason, and then nothing less than the closing signal will do.
        let unstated = (closed || whole).then_some("stop");
        let reason = reply.stop_reason.as_deref().filter(|_| ended).or(unstated);
        let reason = reason.ok_or_else(wire::cut_stream)?;
        let hidden = native_reason.as_deref().filter(|native| reason == "stop" && is_fault(native));
        let reason = hidden.unwrap_or(reason);
        let lacks_its_calls = calls.is_empty() && ["tool_calls", "function_call"].contains(&reason);
        reply.outcome = match Outcome::of_stop_reason(reason).filter(|_| !lacks_its_calls) {
            Some(Outcome::Answered) if !refusal.is_empty() => Outcome::Filtered,
            Some(outcome) if outcome.is_final() => outcome,
            Some(_) => return Err(wire::bad_stop(FailureKind::Transient, reason, reply.usage)),
            None => return Err(wire::bad_stop(FailureKind::Rejected, reason, reply.usage)),
        };
        reply.text.push_str(&refusal);
        calls.sort_by_key(|call| call.index);
        let calls = calls.into_iter().map(|call| wire::tool_call(call.name, &call.arguments));
        reply.tool_calls = Some(calls.collect());
        Ok(reply)
    }

    fn spoken(&self, events: &[Value], step: usize) -> Spoken {
        let mut calls = Vec::from_iter(&self.calls);
        calls.sort_by_key(|call| call.index);
        let used = calls.iter().enumerate().map(|(at, call)| {
            let id = call.id.clone().unwrap_or_else(|| made_id(step, at));
            wire::tool_use(id, call.name.clone(), &call.arguments)
        });
        let mut spoken = spoken(&self.reply.text, used.collect());
        let message = &mut spoken.native[0];
        for (at, call) in calls.into_iter().enumerate() {
            let written = &mut message["tool_calls"][at];
            set(written, "extra_content", call.extra_content.clone());
            set(
                &mut written["function"],
                "arguments",
                Some(&*call.arguments).filter(|it| !it.trim().is_empty()),
            );
        }
        let choices = events.iter().filter_map(|event| event["choices"].as_array()).flatten();
        let first = choices.filter(|choice| choice["index"].as_u64().unwrap_or(0) == 0);
        let (mut details, mut thoughts) = (Vec::new(), Vec::new());
        for delta in
            first.map(|it| if it["delta"].is_null() { &it["message"] } else { &it["delta"] })
        {
            for field in ["reasoning_content", "reasoning"] {
                delta[field].as_str().inspect(|piece| wire::append(&mut message[field], piece));
            }
            set(
                message,
                "extra_content",
                Some(delta["extra_content"].clone()).filter(Value::is_object),
            );
            let list = |field| delta[field].as_array().into_iter().flatten();
            list("reasoning_details").for_each(|piece| add_detail(&mut details, piece));
            thoughts.extend(list("content").filter(|part| part["type"] == "thinking").cloned());
        }
        set(message, "reasoning_details", Some(details).filter(|it| !it.is_empty()));
        if !thoughts.is_empty() {
            let said = Some(&self.reply.text).filter(|text| !text.is_empty());
            thoughts.extend(said.map(|text| json!({"type": "text", "text": text})));
            message["content"] = thoughts.into();
        }
        spoken
    }
}

fn is_fault(native_reason: &str) -> bool {
    let reason = native_reason.to_ascii_lowercase();
    reason == "other" || ["error", "malformed", "abort"].iter().any(|word| reason.contains(word))
}
