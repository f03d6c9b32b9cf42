//! OpenAI's Responses API.

use pi_eval_core::{Image, Message, Outcome, Reply, Spoken, Thinking, ToolResult};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::plan::Plan;
use super::provider::Provider;
use super::transport::EventSink;
use super::wire::{self, Borrowed, Decoder, OpenaiUsage, Wire, set};
use super::{errors, tier};
use crate::{Failure, FailureKind, Request};

/// Errors that mean a policy withheld the reply, so that asking again would not help.
const POLICY_ERRORS: [&str; 3] = ["invalid_prompt", "bio_policy", "misalignment_policy_violation"];

pub(super) struct Responses;

impl Wire for Responses {
    fn route(&self, _: &Plan) -> String {
        "responses".to_owned()
    }

    fn body(&self, plan: &Plan, _: &Provider, request: &Request) -> Value {
        let mut body = json!({"model": plan.model, "stream": true, "store": false});
        let turn = |(Message { role, content }, images): (&Message, &[Image])| {
            let picture = |it: &Image| json!({"type": "input_image", "image_url": it.data_url(), "detail": "auto"});
            let parts = || {
                images.iter().map(picture).chain([json!({"type": "input_text", "text": content})])
            };
            message(
                role.as_str(),
                if images.is_empty() { json!(content) } else { parts().collect() },
            )
        };
        let results = |all: &[ToolResult]| {
            let result = |it: &ToolResult| json!({"type": "function_call_output", "call_id": it.id, "output": it.text});
            all.iter().map(result).collect()
        };
        let steps = wire::steps(request, results, |text| message("user", text.into()));
        body["input"] = request.pictured().map(turn).chain(steps).collect();
        set(&mut body, "instructions", request.system.as_deref());
        set(&mut body, "reasoning", plan.effort(request).map(|effort| json!({"effort": effort})));
        set(&mut body, "max_output_tokens", request.cap(plan.max_tokens));
        set(&mut body, "service_tier", plan.tier.as_deref().map(tier::for_openai));
        if !request.tools.is_empty() {
            let function = |tool| {
                let mut function = json!(tool);
                function["type"] = "function".into();
                // Strict mode would repair the model's arguments, and hide its mistakes.
                function["strict"] = false.into();
                function
            };
            body["tools"] = request.tools.iter().map(function).collect();
        }
        body
    }

    fn decoder(&self) -> Box<dyn Decoder> {
        Box::<ResponsesDecoder>::default()
    }
}

/// The type is optional in the API, but llama.cpp needs it on the assistant's turns.
fn message(role: &str, content: Value) -> Value {
    let mut message = json!({"type": "message", "role": role});
    message["content"] = content;
    message
}

/// Nothing is stored on the server, so reasoning can go back only in this form.
pub(super) fn ask_for_sealed_reasoning(body: &mut Value) {
    let sealed = Value::from("reasoning.encrypted_content");
    match &mut body["include"] {
        Value::Array(wanted) => wanted.extend((!wanted.contains(&sealed)).then_some(sealed)),
        none => *none = json!([sealed]),
    }
}

#[derive(Deserialize)]
struct Event<'a> {
    #[serde(borrow, rename = "type")]
    kind: Option<Borrowed<'a>>,
    #[serde(borrow)]
    response: Option<&'a RawValue>,
    #[serde(borrow)]
    item: Option<&'a RawValue>,
    #[serde(borrow)]
    delta: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Response {
    status: Option<String>,
    model: Option<String>,
    service_tier: Option<String>,
    output: Option<Vec<Item>>,
    usage: Option<OpenaiUsage>,
    error: Option<Value>,
    #[serde(default)]
    incomplete_details: Value,
    #[serde(default)]
    reasoning: Value,
}

#[derive(Deserialize)]
struct Item {
    #[serde(rename = "type")]
    kind: String,
    status: Option<String>,
    phase: Option<String>,
    content: Option<Vec<Part>>,
    summary: Option<Vec<Part>>,
    name: Option<String>,
    #[serde(default)]
    arguments: Value,
}

#[derive(Deserialize)]
struct Part {
    text: Option<String>,
    refusal: Option<String>,
}

#[derive(Default)]
struct ResponsesDecoder {
    closing: Option<Response>,
    /// What was streamed, for servers whose closing event does not repeat it.
    items: Vec<Item>,
    text: String,
}

impl EventSink for ResponsesDecoder {
    fn accept(&mut self, data: &str) -> Result<(), Failure> {
        if data.trim() == "[DONE]" {
            return Ok(());
        }
        let event: Event = wire::parse(data)?;
        let json = |field: Option<_>| field.map_or("null", RawValue::get);
        match event.kind.as_ref().map(|kind| &*kind.0) {
            Some("response.output_text.delta") => {
                self.text.push_str(&wire::parse::<Borrowed>(json(event.delta))?.0);
            }
            Some("response.output_item.done") => self.items.push(wire::parse(json(event.item))?),
            Some(kind @ ("response.completed" | "response.incomplete" | "response.failed")) => {
                let closing = self.closing.insert(wire::parse(json(event.response))?);
                closing.status.get_or_insert_with(|| kind.replace("response.", ""));
            }
            Some("error") => {
                let event: Value = wire::parse(data)?;
                let error = event.get("error").unwrap_or(&event);
                self.closing = Some(wire::parse(&json!({"error": error}).to_string())?);
            }
            None => self.closing = Some(wire::parse(data)?),
            Some(_) => {}
        }
        Ok(())
    }

    fn is_closed(&self) -> bool {
        self.closing.is_some()
    }
}

impl Decoder for ResponsesDecoder {
    fn finish(self: Box<Self>) -> Result<Reply, Failure> {
        let mut response = self.closing.ok_or_else(wire::cut_stream)?;
        let mut reply = Reply {
            model: response.model.take(),
            tier: response.service_tier.take(),
            thinking: match response.reasoning["effort"].as_str() {
                Some("none") => Some(Thinking::Off),
                effort => effort.and_then(Thinking::named),
            },
            tool_calls: Some(Vec::new()),
            ..Reply::default()
        };
        response.usage.take().into_iter().for_each(|usage| usage.apply(&mut reply));
        let items = response.output.take().filter(|items| !items.is_empty()).unwrap_or(self.items);
        if items.is_empty() {
            reply.text = self.text;
        }
        items.into_iter().for_each(|item| add(item, &mut reply));
        conclude(&response, reply)
    }

    fn spoken(&self, events: &[Value], _: usize) -> Spoken {
        let done = events.iter().filter(|event| event["type"] == "response.output_item.done");
        let done = Vec::from_iter(done.map(|event| &event["item"]));
        let closing = events.last().map(|event| event.get("response").unwrap_or(event));
        let listed = closing.and_then(|it| it["output"].as_array()).map_or(&[][..], Vec::as_slice);
        // An item is whole, sealed reasoning included, in its own last event.
        let whole = |item: &Value| {
            let own = done.iter().find(|it| it["id"].is_string() && it["id"] == item["id"]);
            own.map_or(item, |own| own).clone()
        };
        let mut native: Vec<_> = match listed {
            [] => done.iter().copied().cloned().collect(),
            listed => listed.iter().map(whole).collect(),
        };
        if native.is_empty() {
            native.push(message("assistant", self.text.as_str().into()));
        }
        let calls = native.iter().filter(|item| item["type"] == "function_call").map(|item| {
            let [id, name, arguments] =
                ["call_id", "name", "arguments"].map(|it| wire::text_at(item, it));
            wire::tool_use(id, name, &arguments)
        });
        Spoken { calls: calls.collect(), native }
    }
}

fn add(item: Item, reply: &mut Reply) {
    if item.status.as_deref() == Some("incomplete") {
        reply.outcome = reply.outcome.max(Outcome::Truncated);
    }
    let parts = item.content.into_iter().chain(item.summary).flatten();
    match item.kind.as_str() {
        "message" if item.phase.as_deref() != Some("commentary") => {
            for Part { text, refusal } in parts {
                if refusal.as_ref().is_some_and(|refusal| !refusal.is_empty()) {
                    reply.outcome = Outcome::Filtered;
                }
                reply.text.extend(text.or(refusal));
            }
        }
        "reasoning" => {
            // An empty item beside a count of 0 is only a placeholder.
            let uncounted = reply.usage.is_none_or(|usage| usage.reasoning.is_none());
            if uncounted || parts.filter_map(|part| part.text).any(|text| !text.trim().is_empty()) {
                reply.reasoned = Some(true);
            }
        }
        "function_call" => {
            let arguments = item.arguments.as_str().unwrap_or_default();
            let call = wire::tool_call(item.name.unwrap_or_default(), arguments);
            reply.tool_calls.get_or_insert_default().push(call);
        }
        _ => {}
    }
}

fn conclude(response: &Response, mut reply: Reply) -> Result<Reply, Failure> {
    let reason = match &response.error {
        Some(error) => (error["code"].as_str().filter(|code| POLICY_ERRORS.contains(code)))
            .ok_or_else(|| errors::from_event(error).billed(reply.usage))?,
        None => (response.incomplete_details["reason"].as_str())
            .or(response.status.as_deref())
            .ok_or_else(wire::cut_stream)?,
    };
    reply.outcome = match reason {
        "completed" => reply.outcome,
        "incomplete" | "max_output_tokens" | "max_messages" => Outcome::Truncated,
        "reasoning_deadline_exceeded" | "steered" => Outcome::Truncated,
        _ if reason == "content_filter" || response.error.is_some() => Outcome::Filtered,
        "failed" | "cancelled" | "queued" | "in_progress" => {
            return Err(wire::bad_stop(FailureKind::Transient, reason, reply.usage));
        }
        _ => return Err(wire::bad_stop(FailureKind::Rejected, reason, reply.usage)),
    };
    reply.stop_reason = Some(reason.to_owned());
    Ok(reply)
}
