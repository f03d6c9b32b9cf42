//! Google's Gemini API: `generateContent`.

use pi_eval_core::{Image, Outcome, Reply, Role, Spoken, ToolCall, ToolResult, ToolUse, Usage};
use reqwest::RequestBuilder;
use reqwest::header::HeaderMap;
use serde::Deserialize;
use serde_json::{Value, json};

use super::plan::{Plan, Think};
use super::provider::Provider;
use super::transport::EventSink;
use super::wire::{self, Borrowed, Decoder, NONSENSE_BUDGET, Wire, set};
use super::{errors, tier};
use crate::{Failure, FailureKind, Request};

pub(super) struct Gemini;

/// The model's path, whether or not the config names its collection.
pub(super) fn resource(plan: &Plan) -> String {
    let named = ["models/", "tunedModels/"].iter().any(|start| plan.model.starts_with(start));
    if named { plan.model.clone() } else { format!("models/{}", plan.model) }
}

impl Wire for Gemini {
    fn route(&self, plan: &Plan) -> String {
        format!("{}:streamGenerateContent?alt=sse", resource(plan))
    }

    fn body(&self, plan: &Plan, _: &Provider, request: &Request) -> Value {
        let mut config = json!({});
        set(&mut config, "thinkingConfig", plan.think.map(|think| thinking(think, request)));
        set(&mut config, "maxOutputTokens", request.cap(plan.max_tokens));
        let mut body = json!({"generationConfig": config});
        let turns = request.pictured().map(|(turn, images)| {
            let picture = |it: &Image| json!({"inlineData": {"mimeType": it.media_type(), "data": it.base64()}});
            let parts = images.iter().map(picture).chain([json!({"text": turn.content})]);
            content(if turn.role == Role::User { "user" } else { "model" }, parts)
        });
        let steps = wire::steps(request, results, |text| content("user", [json!({"text": text})]));
        body["contents"] = turns.chain(steps).collect();
        let system = request.system.as_ref().map(|text| json!({"parts": [{"text": text}]}));
        set(&mut body, "systemInstruction", system);
        let is_default = |tier: &&str| [tier::STANDARD, tier::AUTO].contains(tier);
        set(&mut body, "serviceTier", plan.tier.as_deref().filter(|tier| !is_default(tier)));
        if !request.tools.is_empty() {
            // `parameters` would take only a part of JSON Schema.
            let functions = request.tools.iter().map(|tool| {
                let mut defined =
                    json!({"name": tool.name, "parametersJsonSchema": tool.parameters});
                set(&mut defined, "description", tool.description.as_deref());
                defined
            });
            body["tools"] = json!([{"functionDeclarations": functions.collect::<Value>()}]);
        }
        body
    }

    fn decoder(&self) -> Box<dyn Decoder> {
        Box::<GeminiDecoder>::default()
    }

    fn authorize(&self, request: RequestBuilder, _: &Plan, key: Option<String>) -> RequestBuilder {
        wire::with_key(request, "x-goog-api-key", key)
    }
}

fn content(role: &str, parts: impl IntoIterator<Item = Value>) -> Value {
    let mut content = json!({"role": role});
    content["parts"] = parts.into_iter().collect();
    content
}

/// All the results of a turn go in one message.
fn results(all: &[ToolResult]) -> Vec<Value> {
    let part = |it: &ToolResult| {
        let field = if it.is_error { "error" } else { "output" };
        let mut response = json!({"name": it.name, "response": {field: it.text}});
        set(&mut response, "id", Some(&*it.id).filter(|id| !id.is_empty()));
        json!({"functionResponse": response})
    };
    vec![content("user", all.iter().map(part))]
}

fn thinking(think: Think, request: &Request) -> Value {
    match think {
        Think::Level(_) if request.nonsense_level => {
            json!({"thinkingLevel": Request::NONSENSE_LEVEL})
        }
        Think::Level(level) => json!({"thinkingLevel": level.as_str().to_ascii_uppercase()}),
        _ if request.nonsense_level => json!({"thinkingBudget": NONSENSE_BUDGET}),
        Think::Budget(tokens) => json!({"thinkingBudget": tokens}),
        Think::Off | Think::BetweenTools => json!({"thinkingBudget": 0}),
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Chunk<'a> {
    candidates: Option<Vec<Candidate>>,
    #[serde(borrow)]
    model_version: Option<Borrowed<'a>>,
    usage_metadata: Option<Counts>,
    #[serde(default)]
    prompt_feedback: Value,
    error: Option<Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Candidate {
    index: Option<usize>,
    content: Option<Content>,
    finish_reason: Option<String>,
}

#[derive(Deserialize)]
struct Content {
    parts: Option<Vec<Part>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Part {
    text: Option<String>,
    thought: Option<bool>,
    function_call: Option<Call>,
}

#[derive(Deserialize)]
struct Call {
    name: Option<String>,
    args: Option<Value>,
}

/// A count of 0 is left out.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Counts {
    prompt_token_count: Option<u64>,
    cached_content_token_count: Option<u64>,
    tool_use_prompt_token_count: Option<u64>,
    candidates_token_count: Option<u64>,
    thoughts_token_count: Option<u64>,
    total_token_count: Option<u64>,
    service_tier: Option<String>,
    traffic_type: Option<String>,
}

impl Counts {
    fn usage(&self) -> Option<Usage> {
        let tools = self.tool_use_prompt_token_count.unwrap_or(0);
        let input = self.prompt_token_count?.saturating_add(tools);
        let cache_read = self.cached_content_token_count.unwrap_or(0);
        let said = self.candidates_token_count.unwrap_or(0);
        // Thoughts are usually counted apart from the answer, but not always; the total tells.
        let by_total = self.total_token_count.map(|total| total.saturating_sub(input).max(said));
        let by_total = by_total.filter(|output| Some(*output) >= self.thoughts_token_count);
        let by_parts = said.saturating_add(self.thoughts_token_count.unwrap_or(0));
        Some(Usage {
            input: input.saturating_sub(cache_read),
            cache_read,
            output: by_total.unwrap_or(by_parts),
            reasoning: self.thoughts_token_count.or(by_total.map(|output| output - said)),
            ..Usage::default()
        })
    }
}

#[derive(Default)]
struct GeminiDecoder {
    reply: Reply,
    blocked: bool,
    closed: bool,
}

impl GeminiDecoder {
    fn add(&mut self, chunk: Chunk) -> Result<(), Failure> {
        if let Some(error) = &chunk.error {
            return Err(errors::from_event(error));
        }
        wire::keep_last(&mut self.reply.model, chunk.model_version);
        if let Some(reason) = chunk.prompt_feedback["blockReason"].as_str() {
            (self.blocked, self.reply.stop_reason) = (true, Some(reason.to_owned()));
        }
        let mut candidates = chunk.candidates.into_iter().flatten();
        if let Some(candidate) = candidates.find(|candidate| candidate.index.unwrap_or(0) == 0) {
            let reason = candidate.finish_reason.filter(|reason| !reason.is_empty());
            self.reply.stop_reason = reason.or(self.reply.stop_reason.take());
            let parts = candidate.content.and_then(|content| content.parts);
            parts.into_iter().flatten().for_each(|part| self.add_part(part));
        }
        if let Some(counts) = chunk.usage_metadata {
            self.reply.usage = counts.usage().or(self.reply.usage);
            self.reply.tier =
                counts.service_tier.or(counts.traffic_type).or(self.reply.tier.take());
            self.closed = self.reply.stop_reason.is_some();
        }
        Ok(())
    }

    fn add_part(&mut self, part: Part) {
        if part.thought == Some(true) {
            self.reply.reasoned = Some(true);
        } else {
            self.reply.text.extend(part.text);
        }
        if let Some(Call { name, args }) = part.function_call {
            let (name, arguments) = (name.unwrap_or_default(), args.unwrap_or_else(|| json!({})));
            let calls = self.reply.tool_calls.get_or_insert_default();
            calls.push(ToolCall { name, arguments, error: None });
        }
    }
}

impl EventSink for GeminiDecoder {
    fn accept(&mut self, data: &str) -> Result<(), Failure> {
        match data.trim() {
            "[DONE]" => Ok(()),
            // A server that does not send events sends the same chunks as one list.
            list if list.starts_with('[') => {
                wire::parse::<Vec<Chunk>>(list)?.into_iter().try_for_each(|chunk| self.add(chunk))
            }
            chunk => self.add(wire::parse(chunk)?),
        }
    }

    fn is_closed(&self) -> bool {
        self.closed
    }

    fn begin(&mut self, headers: &HeaderMap) {
        let tier = headers.get("x-gemini-service-tier").and_then(|tier| tier.to_str().ok());
        self.reply.tier = tier.map(str::to_owned);
    }
}

impl Decoder for GeminiDecoder {
    fn finish(self: Box<Self>) -> Result<Reply, Failure> {
        let mut reply = self.reply;
        let reason = reply.stop_reason.as_deref().ok_or_else(wire::cut_stream)?;
        let failed = |kind| Err(wire::bad_stop(kind, reason, reply.usage));
        reply.outcome = match reason {
            _ if self.blocked => Outcome::Filtered,
            "STOP" => Outcome::Answered,
            "MAX_TOKENS" | "CONTINUATION" => Outcome::Truncated,
            "SAFETY" | "RECITATION" | "LANGUAGE" | "BLOCKLIST" | "PROHIBITED_CONTENT" | "SPII"
            | "ESCALATION" | "MODEL_ARMOR" => Outcome::Filtered,
            _ if reason.starts_with("IMAGE_") => Outcome::Filtered,
            "PUP_LIMITED_DISABLED" => return failed(FailureKind::Misconfigured),
            _ => return failed(FailureKind::Rejected),
        };
        reply.tool_calls.get_or_insert_default();
        Ok(reply)
    }

    fn spoken(&self, events: &[Value], _: usize) -> Spoken {
        let candidates = events.iter().filter_map(|event| event["candidates"].as_array()).flatten();
        let first = candidates.filter(|candidate| candidate["index"].as_u64().unwrap_or(0) == 0);
        let parts = first.filter_map(|it| it["content"]["parts"].as_array()).flatten();
        // A signature must stay in its own part, even an empty one, so no two are joined.
        let parts = Vec::from_iter(parts.filter(|part| **part != json!({"text": ""})).cloned());
        let calls = parts.iter().map(|part| &part["functionCall"]).filter(|it| it.is_object()).map(
            |call| {
                let [id, name] = ["id", "name"].map(|field| wire::text_at(call, field));
                let arguments = Some(call["args"].clone()).filter(|it| !it.is_null());
                ToolUse { id, name, arguments: arguments.unwrap_or_else(|| json!({})) }
            },
        );
        Spoken { calls: calls.collect(), native: vec![content("model", parts)] }
    }
}
