//! A turn goes back to each API as it came, with its results in that API's form.

use serde_json::{Value, json};

use crate::mock::{APIS, Answer, Api, stored};
use crate::support::server::{Request, Response};

/// A turn that thinks, and then makes two calls, of which the second is to no tool.
fn calling(api: Api) -> Response {
    let chat = |delta: Value, finish: Value| json!({"model": "m", "choices": [{"delta": delta, "finish_reason": finish}]});
    let detail = |text, signature: Value| json!({"reasoning_content": text, "reasoning_details": [{"type": "reasoning.text", "index": 0, "text": text, "signature": signature}]});
    let block = |index, block| json!({"type": "content_block_start", "index": index, "content_block": block});
    let delta =
        |index, delta| json!({"type": "content_block_delta", "index": index, "delta": delta});
    let parts =
        |parts: Value| json!({"candidates": [{"content": {"role": "model", "parts": parts}}]});
    Response::events(match api {
        Api::Chat => vec![
            chat(detail("Look ", Value::Null), Value::Null),
            chat(detail("it up.", json!("SIGNED")), Value::Null),
            chat(
                json!({"tool_calls": [{"index": 0, "id": "a", "extra_content": {"google": {"thought_signature": "G"}}, "function": {"name": "stock", "arguments": "{ \"item\": "}}]}),
                Value::Null,
            ),
            chat(
                json!({"tool_calls": [{"index": 0, "function": {"arguments": "\"tea\"}"}}, {"index": 1, "function": {"name": "price"}}]}),
                json!("tool_calls"),
            ),
            json!({"usage": {"prompt_tokens": 100, "completion_tokens": 20}}),
        ],
        Api::Responses => {
            let items = [
                json!({"type": "reasoning", "id": "rs", "summary": [], "encrypted_content": "SEALED"}),
                json!({"type": "function_call", "id": "f1", "call_id": "a", "name": "stock", "arguments": "{ \"item\": \"tea\"}"}),
                json!({"type": "function_call", "id": "f2", "call_id": "b", "name": "price", "arguments": "{}"}),
            ];
            let mut output = json!(items);
            output[0]["encrypted_content"] = Value::Null;
            let response = json!({"model": "m", "status": "completed", "output": output, "usage": {"input_tokens": 100, "output_tokens": 20}});
            let done = items.map(|item| json!({"type": "response.output_item.done", "item": item}));
            done.into_iter()
                .chain([json!({"type": "response.completed", "response": response})])
                .collect()
        }
        Api::Anthropic => vec![
            json!({"type": "message_start", "message": {"model": "m", "content": [], "usage": {"input_tokens": 100}}}),
            block(0, json!({"type": "thinking", "thinking": "", "signature": ""})),
            delta(0, json!({"type": "thinking_delta", "thinking": "Look "})),
            delta(0, json!({"type": "thinking_delta", "thinking": "it up."})),
            delta(0, json!({"type": "signature_delta", "signature": "SIGNED"})),
            block(1, json!({"type": "redacted_thinking", "data": "SEALED"})),
            block(2, json!({"type": "text", "text": ""})),
            block(3, json!({"type": "tool_use", "id": "a", "name": "stock", "input": {}})),
            delta(3, json!({"type": "input_json_delta", "partial_json": "{\"item\": "})),
            delta(3, json!({"type": "input_json_delta", "partial_json": "\"tea\"}"})),
            block(4, json!({"type": "tool_use", "id": "b", "name": "price", "input": {}})),
            json!({"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": {"output_tokens": 20}}),
            json!({"type": "message_stop"}),
        ],
        Api::Gemini => vec![
            parts(json!([{"text": "Look it up.", "thought": true}])),
            parts(
                json!([{"functionCall": {"id": "a", "name": "stock", "args": {"item": "tea"}}, "thoughtSignature": "SIGNED"}, {"functionCall": {"name": "price"}}]),
            ),
            json!({"modelVersion": "m", "candidates": [{"content": {"parts": [{"text": ""}]}, "finishReason": "STOP"}], "usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 20}}),
        ],
    })
}

pub fn turns(request: &Request) -> &Value {
    ["messages", "input", "contents"].iter().find_map(|key| request.body.get(key)).unwrap()
}

#[test]
fn signed_thoughts_and_calls_go_back_whole_and_every_turn_is_kept_and_priced() {
    for api in APIS {
        let server = api.serve(move |request| match request.text.contains("31 boxes") {
            false if request.text.contains("stock") => calling(api),
            _ => Answer { text: "There are 31.".into(), ..api.right(request) }.stream(),
        });
        let scratch = api.project(&server, 0, "m", "price = { input = '1000', output = '5000' }");
        let task = json!({
            "prompt": "How much tea?", "followups": ["Are you sure?"],
            "tools": [{"name": "stock", "result": "31 boxes"}],
            "grader": "all",
            "graders": [{"grader": "number", "expected": 31}, {"grader": "trajectory", "expected_steps": ["stock"]}],
        });
        let report = scratch.write("suite.jsonl", &task.to_string()).json("run it --reps 1", 0);
        assert_eq!((&report["passed"], &report["spend"]["calls"]), (&json!(1), &json!(5)));
        let (last, reply) = (server.requests().pop().unwrap(), stored(&scratch).remove(0));
        assert_eq!((&reply["cost_usd"], &reply["usage"]["output"]), (&json!("0.6"), &json!(60)));
        assert!(!last.text.contains("\"result\""), "a tool's definition gives its result away");
        let seen = json!({"sent": turns(&last), "include": last.body["include"], "kept": reply["turns"], "graded": reply["tool_calls"]});
        insta::with_settings!({snapshot_path => "../snapshots", prepend_module_to_snapshot => false, omit_expression => true}, {
            insta::assert_snapshot!(format!("replay-{}", api.backend()), format!("{seen:#}"));
        });
    }
}

#[test]
fn a_model_with_no_reasoning_to_seal_is_asked_again_without() {
    let api = Api::Responses;
    let server = api.serve(move |request| match request.body["include"].is_null() {
        true => api.right(request).stream(),
        false => api.error(
            400,
            "invalid_request_error",
            "Encrypted content is not supported with this model.",
        ),
    });
    let scratch = api.project(&server, 0, "m", "");
    let task = json!({"prompt": "Hello.", "followups": "What is 1000 + 2?", "grader": "number", "expected": 1002});
    assert_eq!(
        scratch.write("suite.jsonl", &task.to_string()).json("run it --reps 1", 0)["passed"],
        1
    );
}
