//! One scripted model behind the four APIs that the agent CLIs speak.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use serde_json::{Value, json};

use super::chat::Chat;
use super::server::{Request, Response, Server};

/// What the model does with one request: 100 tokens in, 20 out.
pub struct Turn {
    pub model: String,
    pub text: String,
    pub is_cut: bool,
    pub reasons: bool,
    /// A tool to call in place of the text, and its arguments.
    pub call: Option<(&'static str, Value)>,
}

impl Turn {
    /// The right answer, from the model that was asked for.
    pub fn right(request: &Request) -> Self {
        let in_path = request.path.rsplit('/').next().and_then(|last| last.split(':').next());
        Self {
            model: request.body["model"].as_str().or(in_path).unwrap().to_owned(),
            text: Chat::right(request).text,
            is_cut: false,
            reasons: false,
            call: None,
        }
    }

    /// Calls the shell tool of whichever CLI sent `request`.
    pub fn shell(&mut self, request: &Request, command: &str) {
        self.call = Some(match &request.path {
            path if path.contains("/messages") => ("Bash", json!({"command": command})),
            path if path.contains("/responses") => {
                ("exec_command", json!({"cmd": command, "login": false, "yield_time_ms": 30_000}))
            }
            path if path.contains("/models/") => ("run_shell_command", json!({"command": command})),
            _ => ("bash", json!({"command": command})),
        });
    }

    /// The reply, in the API that `request` uses.
    pub fn answer(self, request: &Request) -> Response {
        match &request.path {
            path if path.contains("/messages") => named(self.messages()),
            path if path.contains("/responses") => named(self.responses()),
            path if path.contains(":generateContent") => Response::json(200, self.gemini()),
            path if path.contains("/models/") => Response::events([self.gemini()]),
            _ => self.chat(request),
        }
    }

    fn chat(self, request: &Request) -> Response {
        let mut chat = Chat { model: self.model, text: self.text, ..Chat::right(request) };
        chat.finish = if self.is_cut { "length" } else { "stop" };
        if self.reasons {
            chat.delta = json!({"reasoning_content": "Carry the one."});
        }
        if let Some((name, arguments)) = self.call {
            let function = json!({"name": name, "arguments": arguments.to_string()});
            let call = json!({"index": 0, "id": fresh_id("call"), "type": "function", "function": function});
            (chat.text, chat.finish) = (String::new(), "tool_calls");
            chat.delta = json!({"tool_calls": [call]});
        }
        chat.stream()
    }

    fn messages(self) -> Vec<Value> {
        let thought = (
            json!({"type": "thinking", "thinking": "", "signature": "s"}),
            json!({"type": "thinking_delta", "thinking": "Carry the one."}),
        );
        let (stop, said) = match self.call {
            Some((name, input)) => (
                "tool_use",
                (
                    json!({"type": "tool_use", "id": fresh_id("toolu"), "name": name, "input": {}}),
                    json!({"type": "input_json_delta", "partial_json": input.to_string()}),
                ),
            ),
            None => (
                if self.is_cut { "max_tokens" } else { "end_turn" },
                (
                    json!({"type": "text", "text": ""}),
                    json!({"type": "text_delta", "text": self.text}),
                ),
            ),
        };
        let mut events = vec![json!({"type": "message_start", "message": {
            "id": fresh_id("msg"), "type": "message", "role": "assistant", "model": self.model,
            "content": [], "usage": {"input_tokens": 100, "output_tokens": 1},
        }})];
        let blocks = self.reasons.then_some(thought).into_iter().chain([said]);
        for (index, (block, delta)) in blocks.enumerate() {
            events.extend([
                json!({"type": "content_block_start", "index": index, "content_block": block}),
                json!({"type": "content_block_delta", "index": index, "delta": delta}),
                json!({"type": "content_block_stop", "index": index}),
            ]);
        }
        let (delta, usage) = (json!({"stop_reason": stop}), json!({"output_tokens": 20}));
        events.push(json!({"type": "message_delta", "delta": delta, "usage": usage}));
        events.push(json!({"type": "message_stop"}));
        events
    }

    fn responses(self) -> Vec<Value> {
        let item = match self.call {
            Some((name, arguments)) => {
                let mut call = json!({
                    "type": "function_call", "call_id": fresh_id("call"), "name": name,
                    "arguments": arguments.to_string(),
                });
                if let Some((namespace, name)) = name.split_once('.') {
                    (call["namespace"], call["name"]) = (namespace.into(), name.into());
                }
                call
            }
            None => json!({
                "type": "message", "id": fresh_id("msg"), "role": "assistant",
                "content": [{"type": "output_text", "text": self.text}],
            }),
        };
        let status = if self.is_cut { "incomplete" } else { "completed" };
        let response = json!({
            "id": "resp_1", "model": self.model, "status": status,
            "incomplete_details": self.is_cut.then(|| json!({"reason": "max_output_tokens"})),
            "usage": {
                "input_tokens": 100, "output_tokens": 20, "total_tokens": 120,
                "output_tokens_details": {"reasoning_tokens": 5 * u8::from(self.reasons)},
            },
        });
        vec![
            json!({"type": "response.created", "response": {"id": "resp_1"}}),
            json!({"type": "response.output_item.added", "output_index": 0, "item": item}),
            json!({"type": "response.output_item.done", "output_index": 0, "item": item}),
            json!({"type": format!("response.{status}"), "response": response}),
        ]
    }

    fn gemini(self) -> Value {
        let part = match self.call {
            Some((name, args)) => json!({"functionCall": {"name": name, "args": args}}),
            None => json!({"text": self.text}),
        };
        let thoughts = 5 * u8::from(self.reasons);
        json!({
            "modelVersion": self.model,
            "candidates": [{
                "content": {"role": "model", "parts": [part]},
                "finishReason": if self.is_cut { "MAX_TOKENS" } else { "STOP" },
            }],
            "usageMetadata": {
                "promptTokenCount": 100, "candidatesTokenCount": 20 - thoughts,
                "thoughtsTokenCount": thoughts, "totalTokenCount": 120,
            },
        })
    }
}

/// A CLI drops or merges messages and calls whose ids it has seen.
fn fresh_id(kind: &str) -> String {
    static NEXT: AtomicUsize = AtomicUsize::new(1);
    format!("{kind}_{}", NEXT.fetch_add(1, Relaxed))
}

/// What the model is answering, in any of the four APIs: all that came after it last spoke.
#[derive(Debug, PartialEq)]
pub enum Heard {
    /// A prompt or a hook's message, with whatever the CLI adds to it.
    Prompt(String),
    /// A tool's result, as the JSON that carries it.
    ToolResult(String),
}

impl Request {
    pub fn heard(&self) -> Heard {
        let turns = ["messages", "input", "contents"].iter().find_map(|k| self.body[k].as_array());
        let is_own = |turn: &&Value| {
            turn["role"] == "assistant"
                || turn["role"] == "model"
                || turn["type"] == "function_call"
        };
        let mut new = Vec::from_iter(turns.into_iter().flatten().rev().take_while(|t| !is_own(t)));
        new.reverse();
        let parts = |turn: &Value| match turn["content"].as_array().or(turn["parts"].as_array()) {
            Some(parts) => parts.clone(),
            None => vec![json!({"text": turn["content"]})],
        };
        let is_result = |turn: &&Value| {
            let holds = |p: &Value| p["type"] == "tool_result" || p["functionResponse"].is_object();
            turn["role"] == "tool"
                || turn["type"] == "function_call_output"
                || parts(turn).iter().any(holds)
        };
        if new.iter().any(is_result) {
            return Heard::ToolResult(json!(new).to_string());
        }
        let parts = new.into_iter().flat_map(parts);
        let texts = parts.filter_map(|part| part["text"].as_str().map(str::to_owned));
        Heard::Prompt(Vec::from_iter(texts).join("\n"))
    }
}

fn named(events: Vec<Value>) -> Response {
    let event =
        |data: &Value| format!("event: {}\ndata: {data}\n\n", data["type"].as_str().unwrap());
    Response::new(200, "text/event-stream", events.iter().map(event).collect())
}

/// A server whose right answers are changed by `adjust`.
pub fn serve(adjust: impl Fn(&Request, &mut Turn) + Send + Sync + 'static) -> Server {
    Server::start(move |request| {
        let mut turn = Turn::right(request);
        adjust(request, &mut turn);
        turn.answer(request)
    })
}

/// A server that reasons, and rejects a level that does not exist.
pub fn honest() -> Server {
    Server::start(|request| match request.text.contains("no-such-level") {
        true => error(400, "no such level"),
        false => Turn { reasons: true, ..Turn::right(request) }.answer(request),
    })
}

pub fn error(status: u16, message: &str) -> Response {
    let error = json!({"type": "invalid_request_error", "code": status, "message": message});
    Response::json(status, json!({"type": "error", "error": error}))
}
