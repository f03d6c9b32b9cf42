//! One scripted reply in the shape of each API.

use serde_json::{Value, json};

use crate::support::Scratch;
use crate::support::server::{Request, Response, Server};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Api {
    Chat,
    Responses,
    Anthropic,
    Gemini,
}

pub const APIS: [Api; 4] = [Api::Chat, Api::Responses, Api::Anthropic, Api::Gemini];

/// 100 tokens in, of which 40 are cached, and 20 out besides any reasoning.
#[derive(Clone)]
pub struct Answer {
    pub api: Api,
    pub model: String,
    pub text: String,
    pub stop: &'static str,
    pub reasoning: u64,
    pub tier: Option<&'static str>,
    pub call: Option<(&'static str, Value)>,
    pub input: u64,
}

impl Api {
    pub fn backend(self) -> &'static str {
        ["openai", "openai-responses", "anthropic", "gemini"][self as usize]
    }

    pub fn vendor(self) -> &'static str {
        ["openai", "openai", "anthropic", "gemini"][self as usize]
    }

    pub fn is_call(self, request: &Request) -> bool {
        let ends = ["/chat/completions", "/responses", "/messages", "Content?alt=sse"];
        request.path.ends_with(ends[self as usize])
    }

    /// A server of this API. Any other route gets a 404.
    pub fn serve(self, script: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Server {
        Server::start(move |request| if self.is_call(request) { script(request) } else { absent() })
    }

    /// A server that reasons when asked to, and rejects a nonsense level.
    pub fn honest(self) -> Server {
        self.serve(move |request| self.behave(request))
    }

    pub fn behave(self, request: &Request) -> Response {
        let has = |words: &[&str]| words.iter().any(|word| request.text.contains(word));
        if has(&["no-such-level", ":-7"]) {
            return self.error(400, "invalid_request_error", "Unknown level");
        }
        let thinks = has(&["effort", "budget_tokens", "thinkingLevel", "thinkingBudget"])
            && !has(&["\"none\"", "\"thinkingBudget\":0"]);
        Answer { reasoning: if thinks { 80 } else { 0 }, ..self.right(request) }.stream()
    }

    /// The right answer from the model that was asked for. Longer requests have no more tokens.
    pub fn right(self, request: &Request) -> Answer {
        let in_path = request.path.rsplit('/').next().and_then(|last| last.split(':').next());
        let model = request.body["model"].as_str().or(in_path).unwrap();
        Answer {
            api: self,
            model: model.trim_start_matches("models/").to_owned(),
            text: request.sum().map_or("OK".to_owned(), |(_, sum)| format!("Add.\nANSWER: {sum}")),
            stop: ["stop", "completed", "end_turn", "STOP"][self as usize],
            reasoning: 0,
            tier: None,
            call: None,
            input: 100,
        }
    }

    pub fn error(self, status: u16, code: &str, message: &str) -> Response {
        Response::json(status, self.error_body(status, code, message))
    }

    pub fn error_body(self, status: u16, code: &str, message: &str) -> Value {
        match self {
            Api::Anthropic => json!({"type": "error", "error": {"type": code, "message": message}}),
            Api::Gemini => json!({"error": {"code": status, "status": code, "message": message}}),
            _ => json!({"error": {"type": code, "code": code, "message": message}}),
        }
    }

    pub fn config(self, server: &Server, model: &str, more: &str) -> String {
        let (backend, url) = (self.backend(), &server.url);
        format!("backend = '{backend}'\nbase_url = '{url}/v1'\nmodel = '{model}'\n{more}")
    }

    /// A project of sums with one config, `it`.
    pub fn project(self, server: &Server, tasks: usize, model: &str, more: &str) -> Scratch {
        let scratch = Scratch::with_sums(tasks);
        scratch.config("it", &self.config(server, model, more));
        scratch
    }
}

pub fn absent() -> Response {
    Response::json(404, json!({"error": "no such route"}))
}

/// The replies in the default store, in the order saved.
pub fn stored(scratch: &Scratch) -> Vec<Value> {
    let records = scratch.store_text();
    let records = records.lines().filter(|line| line.starts_with(r#"{"prompt""#));
    records.map(|line| serde_json::from_str::<Value>(line).unwrap()["reply"].take()).collect()
}

pub fn outcomes(report: &Value) -> Vec<&str> {
    report["results"].as_array().unwrap().iter().map(|r| r["outcome"].as_str().unwrap()).collect()
}

impl Answer {
    pub fn stream(&self) -> Response {
        Response::events(self.events())
    }

    pub fn events(&self) -> Vec<String> {
        let (whole, pieces) = (self.whole(), self.text.split_inclusive('\n'));
        let events = match self.api {
            Api::Chat => return self.chat_events(&whole),
            Api::Anthropic => self.anthropic_events(&whole),
            Api::Responses => {
                let kind = format!("response.{}", whole["status"].as_str().unwrap());
                let deltas =
                    pieces.map(|t| json!({"type": "response.output_text.delta", "delta": t}));
                deltas.chain([json!({"type": kind, "response": whole})]).collect()
            }
            Api::Gemini => {
                let mut last = whole.clone();
                last["candidates"][0]["content"]["parts"][0]["text"] = "".into();
                let piece = |text| {
                    let candidate = json!({"content": {"parts": [{"text": text}]}});
                    json!({"candidates": [candidate], "usageMetadata": {"promptTokenCount": 100}})
                };
                pieces.map(piece).chain([last]).collect()
            }
        };
        events.iter().map(Value::to_string).collect()
    }

    fn chat_events(&self, whole: &Value) -> Vec<String> {
        let chunk = |delta: Value, finish: Option<&str>| {
            let choices = json!([{"index": 0, "delta": delta, "finish_reason": finish}]);
            json!({"model": self.model, "service_tier": self.tier, "choices": choices})
        };
        let text = self.text.split_inclusive('\n').map(|piece| json!({"content": piece}));
        let function = |function| json!({"tool_calls": [{"index": 0, "function": function}]});
        let calls = self.call.iter().flat_map(|(name, arguments)| {
            let pieces = halves(arguments).map(|half| json!({"arguments": half}));
            [json!({"name": name})].into_iter().chain(pieces).map(function)
        });
        let end = [chunk(json!({}), Some(self.stop)), json!({"usage": whole["usage"]})];
        let events = text.chain(calls).map(|delta| chunk(delta, None)).chain(end);
        events.map(|event| event.to_string()).chain(["[DONE]".to_owned()]).collect()
    }

    fn anthropic_events(&self, whole: &Value) -> Vec<Value> {
        let mut start = json!({"model": self.model, "content": [], "usage": whole["usage"]});
        start["usage"]["output_tokens"] = 1.into();
        let mut events = vec![json!({"type": "message_start", "message": start})];
        for (index, block) in whole["content"].as_array().unwrap().iter().enumerate() {
            let (empty, deltas) = match block["type"].as_str().unwrap() {
                "text" => (json!({"type": "text", "text": ""}), vec![json!({"text": self.text})]),
                "tool_use" => (
                    json!({"type": "tool_use", "name": block["name"], "input": {}}),
                    halves(&block["input"]).map(|half| json!({"partial_json": half})).to_vec(),
                ),
                _ => (block.clone(), vec![json!({"type": "signature_delta", "signature": "x"})]),
            };
            let delta =
                |delta| json!({"type": "content_block_delta", "index": index, "delta": delta});
            events.push(
                json!({"type": "content_block_start", "index": index, "content_block": empty}),
            );
            events.extend(deltas.into_iter().map(delta).chain([json!({"type": "ping"})]));
        }
        let usage = json!({"output_tokens": whole["usage"]["output_tokens"]});
        events.push(
            json!({"type": "message_delta", "delta": {"stop_reason": self.stop}, "usage": usage}),
        );
        events.push(json!({"type": "message_stop"}));
        events
    }

    /// The reply as one object, as in a batch.
    pub fn whole(&self) -> Value {
        let Self { model, text, stop, reasoning, tier, input, .. } = self;
        let (output, call) = (20 + reasoning, self.call.iter());
        match self.api {
            Api::Chat => json!({
                "model": model, "service_tier": tier,
                "choices": [{"message": {"content": text}, "finish_reason": stop}],
                "usage": {
                    "prompt_tokens": input, "prompt_tokens_details": {"cached_tokens": 40},
                    "completion_tokens": output,
                    "completion_tokens_details": {"reasoning_tokens": reasoning},
                },
            }),
            Api::Responses => {
                let message = |phase, text| json!({"type": "message", "phase": phase, "content": [{"type": "output_text", "text": text}]});
                let calls = call.map(|(name, arguments)| {
                    json!({"type": "function_call", "name": name, "arguments": arguments.to_string()})
                });
                let said = [message("commentary", "Perhaps 7."), message("final_answer", text)];
                let done = *stop == "completed";
                json!({
                    "model": model, "service_tier": tier, "error": null,
                    "status": if done { "completed" } else { "incomplete" },
                    "incomplete_details": (!done).then(|| json!({"reason": stop})),
                    "output": Value::from_iter(said.into_iter().chain(calls)),
                    "usage": {
                        "input_tokens": input, "input_tokens_details": {"cached_tokens": 40},
                        "output_tokens": output,
                        "output_tokens_details": {"reasoning_tokens": reasoning},
                    },
                })
            }
            Api::Anthropic => {
                let thought = (*reasoning > 0).then(|| json!({"type": "thinking", "thinking": ""}));
                let calls = call
                    .map(|(name, input)| json!({"type": "tool_use", "name": name, "input": input}));
                let blocks = thought.into_iter().chain([json!({"type": "text", "text": text})]);
                json!({
                    "type": "message", "model": model, "stop_reason": stop,
                    "content": Value::from_iter(blocks.chain(calls)),
                    "usage": {
                        "input_tokens": input - 40, "cache_read_input_tokens": 40,
                        "output_tokens": output, "service_tier": tier,
                    },
                })
            }
            Api::Gemini => {
                let calls =
                    call.map(|(name, args)| json!({"functionCall": {"name": name, "args": args}}));
                let parts = Value::from_iter([json!({"text": text})].into_iter().chain(calls));
                json!({
                    "modelVersion": model,
                    "candidates": [{"content": {"parts": parts}, "finishReason": stop}],
                    "usageMetadata": {
                        "promptTokenCount": input, "cachedContentTokenCount": 40,
                        "candidatesTokenCount": 20, "totalTokenCount": input + output,
                        "thoughtsTokenCount": (*reasoning > 0).then_some(reasoning),
                        "serviceTier": tier,
                    },
                })
            }
        }
    }
}

fn halves(arguments: &Value) -> [String; 2] {
    let mut first = arguments.to_string();
    let second = first.split_off(first.len() / 2);
    [first, second]
}
