//! Anthropic's Messages API.

use std::collections::BTreeMap;

use pi_eval_core::{Image, Outcome, Reply, Spoken, ToolCall, ToolResult, ToolUse, Usage};
use reqwest::RequestBuilder;
use serde::Deserialize;
use serde_json::{Value, json};

use super::plan::{Plan, Think};
use super::provider::Provider;
use super::transport::EventSink;
use super::wire::{self, Borrowed, Decoder, NONSENSE_BUDGET, Wire, set};
use super::{errors, tier};
use crate::{Failure, FailureKind, Request};

const VERSION: &str = "2026-10-21";
/// The last version that has sampling settings.
const VERSION_WITH_SAMPLING: &str = "2023-06-01";

pub(super) struct Messages;

impl Wire for Messages {
    fn route(&self, _: &Plan) -> String {
        "messages".to_owned()
    }

    fn body(&self, plan: &Plan, _: &Provider, request: &Request) -> Value {
        let mut body = json!({"model": plan.model, "stream": true});
        let turn = |(turn, images): (&pi_eval_core::Message, &[Image])| {
            let said = json!({"type": "text", "text": turn.content});
            let mut message = json!({"role": turn.role.as_str()});
            message["content"] = match images {
                [] => json!(turn.content),
                images => images.iter().map(picture).chain([said]).collect(),
            };
            message
        };
        let steps = wire::steps(request, results, |text| json!({"role": "user", "content": text}));
        body["messages"] = request.pictured().map(turn).chain(steps).collect();
        set(&mut body, "system", request.system.as_deref());
        set(&mut body, "max_tokens", request.cap(plan.max_tokens));
        let word = |word| if request.nonsense_level { Request::NONSENSE_LEVEL } else { word };
        let thinking = plan.think.map(|think| match think {
            Think::Off => json!({"type": word("disabled")}),
            Think::BetweenTools => json!({"type": word("between_tools")}),
            Think::Level(level) => {
                body["output_config"] = json!({"effort": word(level.as_str())});
                json!({"type": "adaptive"})
            }
            Think::Budget(tokens) => {
                let tokens = if request.nonsense_level { NONSENSE_BUDGET } else { tokens.into() };
                json!({"type": "enabled", "budget_tokens": tokens})
            }
        });
        set(&mut body, "thinking", thinking);
        match plan.tier.as_deref() {
            None => {}
            Some("fast") => body["speed"] = "fast".into(),
            Some(tier::STANDARD) => body["service_tier"] = "standard_only".into(),
            Some(_) => body["service_tier"] = "auto".into(),
        }
        if !request.tools.is_empty() {
            let tools = request.tools.iter().map(|tool| {
                let mut defined = json!({"name": tool.name, "input_schema": tool.parameters});
                set(&mut defined, "description", tool.description.as_deref());
                defined
            });
            body["tools"] = tools.collect();
        }
        body
    }

    fn decoder(&self) -> Box<dyn Decoder> {
        Box::<MessageDecoder>::default()
    }

    fn authorize(
        &self,
        request: RequestBuilder,
        plan: &Plan,
        key: Option<String>,
    ) -> RequestBuilder {
        let version = if plan.samples { VERSION_WITH_SAMPLING } else { VERSION };
        wire::with_key(request, "x-api-key", key).header("anthropic-version", version)
    }
}

fn picture(image: &Image) -> Value {
    let source =
        json!({"type": "base64", "media_type": image.media_type(), "data": image.base64()});
    json!({"type": "image", "source": source})
}

/// All the results of a turn go in one message.
fn results(all: &[ToolResult]) -> Vec<Value> {
    let block = |it: &ToolResult| {
        let mut block = json!({"type": "tool_result", "tool_use_id": it.id, "content": it.text});
        set(&mut block, "is_error", it.is_error.then_some(true));
        block
    };
    vec![json!({"role": "user", "content": Value::from_iter(all.iter().map(block))})]
}

#[derive(Deserialize)]
struct Event<'a> {
    #[serde(borrow, rename = "type")]
    kind: Option<Borrowed<'a>>,
    index: Option<usize>,
    message: Option<Message>,
    content_block: Option<Block>,
    delta: Option<Delta>,
    usage: Option<Counts>,
    error: Option<Value>,
}

#[derive(Deserialize)]
struct Message {
    model: Option<String>,
    content: Option<Vec<Block>>,
    stop_reason: Option<String>,
    usage: Option<Counts>,
}

#[derive(Deserialize)]
struct Block {
    #[serde(rename = "type")]
    kind: String,
    text: Option<String>,
    name: Option<String>,
    input: Option<Value>,
}

#[derive(Deserialize)]
struct Delta {
    text: Option<String>,
    partial_json: Option<String>,
    stop_reason: Option<String>,
}

/// `input_tokens` leaves out what was read from or written to the cache.
#[derive(Deserialize)]
struct Counts {
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
    #[serde(default)]
    cache_creation: Value,
    #[serde(default)]
    output_tokens_details: Value,
    service_tier: Option<String>,
    speed: Option<String>,
    inference_geo: Option<String>,
}

#[derive(Default)]
struct MessageDecoder {
    reply: Reply,
    /// Each tool call as its block began, and the arguments that have been streamed since.
    calls: BTreeMap<usize, (Block, String)>,
    closed: bool,
}

impl MessageDecoder {
    fn start(&mut self, message: Message) {
        (self.reply.model, self.reply.stop_reason) = (message.model, message.stop_reason);
        message.usage.into_iter().for_each(|counts| self.count(counts));
        for (index, block) in message.content.into_iter().flatten().enumerate() {
            self.open(index, block);
        }
    }

    fn open(&mut self, index: usize, block: Block) {
        match block.kind.as_str() {
            "text" => self.reply.text.extend(block.text),
            // Newer models leave out the text of their thinking, but never the block.
            "thinking" | "redacted_thinking" => self.reply.reasoned = Some(true),
            "tool_use" => drop(self.calls.insert(index, (block, String::new()))),
            _ => {}
        }
    }

    /// Later counts are totals so far, and replace the earlier ones.
    fn count(&mut self, counts: Counts) {
        let old = self.reply.usage.unwrap_or_default();
        let long = counts.cache_creation["ephemeral_1h_input_tokens"].as_u64();
        let long = long.unwrap_or(old.cache_write_long);
        let written = counts.cache_creation_input_tokens.map(|all| all.saturating_sub(long));
        let input = counts.input_tokens.filter(|tokens| *tokens > 0 || old.input == 0);
        self.reply.usage = input.or(self.reply.usage.map(|old| old.input)).map(|input| Usage {
            input,
            cache_read: counts.cache_read_input_tokens.unwrap_or(old.cache_read),
            cache_write: written.unwrap_or(old.cache_write),
            cache_write_long: long,
            output: counts.output_tokens.unwrap_or(old.output),
            reasoning: counts.output_tokens_details["thinking_tokens"].as_u64().or(old.reasoning),
        });
        if let Some(served) = counts.speed.filter(|speed| speed == "fast").or(counts.service_tier) {
            let regional = counts.inference_geo.is_some_and(|region| region == "us");
            self.reply.tier = Some(served + if regional { tier::REGIONAL } else { "" });
        }
    }
}

impl EventSink for MessageDecoder {
    fn accept(&mut self, data: &str) -> Result<(), Failure> {
        let event: Event = wire::parse(data)?;
        if let Some(error) = &event.error {
            return Err(errors::from_event(error));
        }
        let index = event.index.unwrap_or(0);
        match (event.kind.as_ref().map_or("message", |kind| &kind.0), event.delta) {
            ("message", _) => {
                self.start(wire::parse(data)?);
                self.closed = true;
            }
            ("message_start", _) => event.message.into_iter().for_each(|start| self.start(start)),
            ("content_block_start", _) => {
                event.content_block.into_iter().for_each(|block| self.open(index, block));
            }
            ("content_block_delta", Some(delta)) => {
                self.reply.text.extend(delta.text);
                if let Some((_, arguments)) = self.calls.get_mut(&index) {
                    arguments.extend(delta.partial_json);
                }
            }
            ("message_delta", delta) => {
                let reason = delta.and_then(|delta| delta.stop_reason);
                self.reply.stop_reason = reason.or(self.reply.stop_reason.take());
                event.usage.into_iter().for_each(|counts| self.count(counts));
            }
            ("message_stop", _) => self.closed = true,
            _ => {}
        }
        Ok(())
    }

    fn is_closed(&self) -> bool {
        self.closed
    }
}

impl Decoder for MessageDecoder {
    fn finish(self: Box<Self>) -> Result<Reply, Failure> {
        let Self { mut reply, calls, closed } = *self;
        let reason = reply.stop_reason.as_deref().filter(|_| closed);
        reply.outcome = match reason.ok_or_else(wire::cut_stream)? {
            "end_turn" | "stop_sequence" => Outcome::Answered,
            "tool_use" if !calls.is_empty() => Outcome::Answered,
            "max_tokens" | "model_context_window_exceeded" | "server_timeout" => Outcome::Truncated,
            "refusal" => Outcome::Filtered,
            reason => return Err(wire::bad_stop(FailureKind::Rejected, reason, reply.usage)),
        };
        let call = |(block, streamed): (Block, String)| {
            let name = block.name.unwrap_or_default();
            match block.input.filter(|_| streamed.is_empty()) {
                Some(arguments) => ToolCall { name, arguments, error: None },
                None => wire::tool_call(name, &streamed),
            }
        };
        reply.tool_calls = Some(calls.into_values().map(call).collect());
        reply.reasoned.get_or_insert(false);
        Ok(reply)
    }

    fn spoken(&self, events: &[Value], _: usize) -> Spoken {
        let mut blocks = BTreeMap::new();
        for event in events {
            let whole = event.get("message").unwrap_or(event)["content"].as_array();
            blocks.extend(whole.into_iter().flatten().cloned().enumerate());
            let (index, delta) = (event["index"].as_u64().unwrap_or(0) as usize, &event["delta"]);
            blocks.extend(event.get("content_block").map(|block| (index, block.clone())));
            let Some(block) = blocks.get_mut(&index).filter(|block| block.is_object()) else {
                continue;
            };
            for field in ["text", "thinking"] {
                delta[field].as_str().inspect(|piece| wire::append(&mut block[field], piece));
            }
            set(block, "signature", delta["signature"].as_str());
        }
        let mut calls = Vec::new();
        for (index, (_, streamed)) in &self.calls {
            let Some(block) = blocks.get_mut(index) else { continue };
            let [id, name] = ["id", "name"].map(|field| wire::text_at(block, field));
            let call = match block.get("input").filter(|_| streamed.is_empty()) {
                Some(arguments) => ToolUse { id, name, arguments: arguments.clone() },
                None => wire::tool_use(id, name, streamed),
            };
            block["input"] =
                Some(call.arguments.clone()).filter(Value::is_object).unwrap_or(json!({}));
            calls.push(call);
        }
        // The API rejects a text block with nothing in it, although it sends them.
        let is_blank =
            |it: &Value| it["type"] == "text" && wire::text_at(it, "text").trim().is_empty();
        let content = Value::from_iter(blocks.into_values().filter(|block| !is_blank(block)));
        Spoken { calls, native: vec![json!({"role": "assistant", "content": content})] }
    }
}
