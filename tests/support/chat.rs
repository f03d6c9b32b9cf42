//! Scripted models behind the Chat API.

use serde_json::{Value, json};

use super::server::{Request, Response, Server};

const LEVELS: [&str; 7] = ["none", "minimal", "low", "medium", "high", "xhigh", "max"];

/// A reply, to be adjusted and then streamed.
#[derive(Clone)]
pub struct Chat {
    pub model: String,
    pub text: String,
    pub finish: &'static str,
    pub reasoning_tokens: Option<u64>,
    pub input_tokens: u64,
    /// More fields for the last delta.
    pub delta: Value,
}

impl Chat {
    /// The right answer from the model that was asked for: 100 tokens in, 20 out, no reasoning.
    pub fn right(request: &Request) -> Self {
        Self {
            model: request.body["model"].as_str().unwrap_or_default().to_owned(),
            text: request
                .sum()
                .map_or("OK".to_owned(), |(_, sum)| format!("Add the columns.\nANSWER: {sum}")),
            finish: "stop",
            reasoning_tokens: Some(0),
            input_tokens: 100,
            delta: json!({}),
        }
    }

    pub fn stream(self) -> Response {
        let Self { model, text, finish, reasoning_tokens, input_tokens, delta } = self;
        let chunk = |delta: Value, finish: Value| {
            json!({"model": model, "choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}).to_string()
        };
        let usage = json!({
            "prompt_tokens": input_tokens,
            "completion_tokens": 20 + reasoning_tokens.unwrap_or(0),
            "completion_tokens_details": {"reasoning_tokens": reasoning_tokens},
        });
        let pieces =
            text.split_inclusive('\n').map(|piece| chunk(json!({"content": piece}), Value::Null));
        let usage = json!({"model": model, "choices": [], "usage": usage}).to_string();
        Response::events(pieces.chain([chunk(delta, finish.into()), usage, "[DONE]".to_owned()]))
    }
}

pub fn error(status: u16, code: &str, message: &str) -> Response {
    Response::json(status, json!({"error": {"message": message, "type": code, "code": code}}))
}

/// A Chat server. Any other route gets a 404.
pub fn serve(script: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Server {
    Server::start(move |request| match request.path.ends_with("/chat/completions") {
        true => script(request),
        false => error(404, "not_found", "no such route"),
    })
}

/// A server on which the model's name chooses its behaviour.
pub fn models() -> Server {
    serve(behave)
}

/// - `good` is right, never reasons and takes any level; `weak` is also wrong on every fourth task.
/// - `thinks` always reasons; `mute` gives no sign either way.
/// - `honest` reasons when asked and rejects a nonsense level; `deaf` rejects nonsense and never
///   reasons; `secretive` rejects nonsense and gives no sign; `adaptive` reasons only on probes.
/// - `cut` runs into the token cap on every fifth task.
pub fn behave(request: &Request) -> Response {
    let mut chat = Chat::right(request);
    let (model, task) = (chat.model.clone(), request.sum().map(|(task, _)| task));
    let level = request.body["reasoning_effort"].as_str().unwrap_or("none");
    if ["honest", "deaf", "secretive", "adaptive"].contains(&&*model) && !LEVELS.contains(&level) {
        return error(400, "invalid_request_error", "Invalid reasoning_effort");
    }
    match (&*model, task) {
        ("weak", Some(task)) if task % 4 == 0 => chat.text = "ANSWER: 7".to_owned(),
        ("cut", Some(task)) if task % 5 == 0 => {
            (chat.text, chat.finish) = ("Add the".to_owned(), "length")
        }
        ("thinks", _) | ("adaptive", None) => chat.reasoning_tokens = Some(80),
        ("honest", _) if level != "none" => chat.reasoning_tokens = Some(80),
        ("mute" | "secretive", _) => chat.reasoning_tokens = None,
        ("good" | "weak" | "cut" | "honest" | "deaf" | "adaptive", _) => {}
        _ => return error(404, "model_not_found", "No such model"),
    }
    chat.stream()
}
