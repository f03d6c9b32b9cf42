//! One scripted model behind the four APIs that the agent CLIs speak.

use serde_json::{Value, json};

use crate::support::chat::Chat;
use crate::support::server::{Request, Response, Server};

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

    /// The reply, in the API that `request` uses.
    pub fn answer(self, request: &Request) -> Response {
        match &request.path {
            path if path.contains("/messages") => named(self.messages()),
            path if path.contains("/responses") => named(self.responses()),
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
            let call =
                json!({"index": 0, "id": "call_1", "type": "function", "function": function});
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
                    json!({"type": "tool_use", "id": "toolu_1", "name": name, "input": {}}),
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
            "id": format!("msg_{stop}"), "type": "message", "role": "assistant", "model": self.model,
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
            Some((name, arguments)) => json!({
                "type": "function_call", "call_id": "call_1", "name": name,
                "arguments": arguments.to_string(),
            }),
            None => json!({
                "type": "message", "id": "msg_1", "role": "assistant",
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
