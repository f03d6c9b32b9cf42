//! Each API's requests, streams and stop reasons.

use serde_json::{Value, json};

use crate::mock::{APIS, Answer, Api, absent, outcomes, stored};
use crate::support::Scratch;
use crate::support::server::{Response, Server};

#[test]
fn each_api_tells_thinking_from_none_and_counts_the_same_tokens() {
    for api in APIS {
        let server = api.honest();
        let scratch = api.project(&server, 3, "m", "thinking = 'high'");
        scratch.config("off", &api.config(&server, "m", "thinking = 'off'"));
        scratch.config("low", &api.config(&server, "m", "thinking = 'low'"));
        assert_eq!(scratch.json("run it --reps 1", 0)["passed"], 3);
        let reply = &stored(&scratch)[0];
        let counts = ["input", "cache_read", "output"].map(|kind| reply["usage"][kind].clone());
        assert_eq!(counts, [60, 40, 100], "{api:?}");
        assert_eq!((&reply["reasoned"], &reply["model"]), (&json!(true), &json!("m")), "{api:?}");
        scratch.run("compare it off low --reps 1").exits(0);
        assert_eq!(server.task_calls(), 9, "{api:?}");
    }
}

#[test]
fn each_api_is_held_to_the_level_and_the_model() {
    for api in APIS {
        let thinks =
            api.serve(move |request| Answer { reasoning: 9, ..api.right(request) }.stream());
        let scratch = api.project(&thinks, 1, "m", "thinking = 'off'");
        scratch.run("run it").exits(3).says("the model reasoned");
        let deaf = api.serve(move |request| api.right(request).stream());
        let scratch = api.project(&deaf, 1, "m", "thinking = 'high'");
        scratch.run("run it").exits(3).says("ignores the level");
        let other = api.serve(move |r| Answer { model: "n".into(), ..api.right(r) }.stream());
        api.project(&other, 1, "m", "").run("run it").exits(3).says("n answered");
    }
}

#[test]
fn turns_and_tools_go_out_and_tool_calls_come_back() {
    let schema = json!({"type": "object", "properties": {"city": {"type": "string"}}});
    let task = json!({
        "id": "weather", "system": "Be brief.", "grader": "tool_call", "tool": "forecast",
        "messages": [
            {"role": "user", "content": "Hi."},
            {"role": "assistant", "content": "Hello."},
            {"role": "user", "content": "Weather?"},
        ],
        "tools": [{"name": "forecast", "description": "Tomorrow's.", "parameters": schema}],
    });
    let gemini_tool = "/tools/0/functionDeclarations/0/parametersJsonSchema";
    for (api, stop, system, turn, role, tool) in [
        (
            Api::Chat,
            "tool_calls",
            "/messages/0/content",
            "/messages/2",
            "assistant",
            "/tools/0/function/parameters",
        ),
        (
            Api::Responses,
            "completed",
            "/instructions",
            "/input/1",
            "assistant",
            "/tools/0/parameters",
        ),
        (
            Api::Anthropic,
            "tool_use",
            "/system",
            "/messages/1",
            "assistant",
            "/tools/0/input_schema",
        ),
        (
            Api::Gemini,
            "STOP",
            "/systemInstruction/parts/0/text",
            "/contents/1",
            "model",
            gemini_tool,
        ),
    ] {
        let server = api.serve(move |request| match request.body.get("tools") {
            Some(_) => {
                let call = Some(("forecast", json!({"city": "Oslo"})));
                Answer { text: String::new(), stop, call, ..api.right(request) }.stream()
            }
            None => api.right(request).stream(),
        });
        let scratch = api.project(&server, 0, "m", "");
        scratch.write("suite.jsonl", &task.to_string()).run("run it --reps 1").exits(0);
        let sent = server.requests().pop().unwrap().body;
        assert_eq!(sent.pointer(system).unwrap(), "Be brief.");
        assert_eq!(sent.pointer(turn).unwrap()["role"], role);
        assert!(sent.pointer(turn).unwrap().to_string().contains("Hello."));
        assert_eq!(sent.pointer(tool), Some(&schema));
        let reply = &stored(&scratch)[0];
        assert_eq!(reply["outcome"], "answered");
        assert_eq!(reply["tool_calls"][0]["name"], "forecast");
        assert_eq!(reply["tool_calls"][0]["arguments"], json!({"city": "Oslo"}), "{api:?}");
    }
}

#[test]
fn only_a_known_stop_reason_is_graded() {
    let cases: [(Api, &[(&str, &str)]); 4] = [
        (
            Api::Chat,
            &[
                ("length", "truncated"),
                ("repetition", "truncated"),
                ("content_filter", "filtered"),
                ("tool_calls", "error"),
                ("new", "error"),
            ],
        ),
        (
            Api::Responses,
            &[
                ("max_output_tokens", "truncated"),
                ("steered", "truncated"),
                ("content_filter", "filtered"),
                ("new", "error"),
            ],
        ),
        (
            Api::Anthropic,
            &[
                ("stop_sequence", "answered"),
                ("max_tokens", "truncated"),
                ("model_context_window_exceeded", "truncated"),
                ("refusal", "filtered"),
                ("pause_turn", "error"),
                ("new", "error"),
            ],
        ),
        (
            Api::Gemini,
            &[
                ("MAX_TOKENS", "truncated"),
                ("CONTINUATION", "truncated"),
                ("RECITATION", "filtered"),
                ("IMAGE_SAFETY", "filtered"),
                ("MALFORMED_FUNCTION_CALL", "error"),
                ("OTHER", "error"),
            ],
        ),
    ];
    for (api, stops) in cases {
        let server = api.serve(move |request| match request.sum() {
            Some((task, _)) => Answer { stop: stops[task].0, ..api.right(request) }.stream(),
            None => api.right(request).stream(),
        });
        let report = api.project(&server, stops.len(), "m", "").json("run it --reps 1", 4);
        assert_eq!(outcomes(&report), Vec::from_iter(stops.iter().map(|stop| stop.1)), "{api:?}");
        assert_eq!(server.task_calls(), stops.len());
    }
}

#[test]
fn a_refusal_in_any_form_is_filtered() {
    let refusal = json!([{"type": "message", "content": [{"type": "refusal", "refusal": "No."}]}]);
    let policy = json!({"code": "bio_policy", "message": "No."});
    for (api, event) in [
        (Api::Chat, json!({"choices": [{"message": {"refusal": "No."}, "finish_reason": "stop"}]})),
        (Api::Responses, json!({"type": "response.completed", "response": {"output": refusal}})),
        (Api::Responses, json!({"type": "response.failed", "response": {"error": policy}})),
        (Api::Gemini, json!({"promptFeedback": {"blockReason": "OTHER"}})),
    ] {
        let server = api.serve(move |request| match request.sum() {
            Some(_) => Response::events([&event]),
            None => api.right(request).stream(),
        });
        let scratch = api.project(&server, 1, "m", "");
        scratch.run("run it --reps 1");
        assert_eq!(stored(&scratch)[0]["outcome"], "filtered", "{api:?}");
    }
}

#[test]
fn a_server_that_does_not_stream_is_understood() {
    for api in APIS {
        let server = api.serve(move |request| Response::json(200, api.right(request).whole()));
        assert_eq!(api.project(&server, 2, "m", "").json("run it --reps 1", 0)["passed"], 2);
    }
}

#[test]
fn an_address_works_with_or_without_its_version() {
    for (api, written, served) in [
        (Api::Chat, "", "/v1/chat/"),
        (Api::Chat, "/", "/chat/"),
        (Api::Chat, "/proxy", "/proxy/chat/"),
        (Api::Chat, "/v1/chat/completions", "/v1/chat/"),
        (Api::Responses, "/proxy", "/proxy/v1/responses"),
        (Api::Anthropic, "", "/v1/messages"),
        (Api::Anthropic, "/anthropic/", "/anthropic/v1/messages"),
        (Api::Gemini, "", "/v1/models/m:"),
        (Api::Gemini, "", "/v1beta/models/m:"),
        (Api::Gemini, "/v1beta", "/v1beta/models/m:"),
    ] {
        let server = Server::start(move |request| match request.path.starts_with(served) {
            true => api.right(request).stream(),
            false => absent(),
        });
        let (scratch, backend) = (Scratch::with_sums(2), api.backend());
        let address = format!("base_url = '{}{written}'", server.url);
        scratch.config("it", &format!("backend = '{backend}'\nmodel = 'm'\n{address}"));
        scratch.run("run it --reps 1").exits(0);
        assert_eq!(server.task_calls(), 2, "{api:?} {written}");
    }
}

#[test]
fn an_echoed_level_can_refuse_but_only_the_vendors_can_vouch() {
    let echoing = |echo: fn(&Value) -> Value| {
        Api::Responses.serve(move |request| {
            let mut whole = Answer { reasoning: 9, ..Api::Responses.right(request) }.whole();
            whole["reasoning"] = echo(&request.body["reasoning"]);
            Response::json(200, whole)
        })
    };
    let lowers = echoing(|_| json!({"effort": "medium"}));
    let scratch = Api::Responses.project(&lowers, 1, "m", "thinking = 'high'");
    scratch.run("run it").exits(3).says("made at medium");
    let copies = echoing(Value::clone);
    for (provider, code) in [("", 3), ("provider = 'openai'", 0)] {
        let scratch =
            Api::Responses.project(&copies, 1, "m", &format!("thinking = 'high'\n{provider}"));
        scratch.config(
            "low",
            &Api::Responses.config(&copies, "m", &format!("thinking = 'low'\n{provider}")),
        );
        scratch.run("preflight it low").exits(code);
    }
}

#[test]
fn responses_are_not_kept_by_the_vendor_and_anthropic_gets_a_version_that_reads_its_settings() {
    let server = Api::Responses.honest();
    Api::Responses.project(&server, 1, "m", "").run("preflight it").exits(0);
    assert_eq!(server.requests().pop().unwrap().body["store"], false);
    for (more, version) in [("", "2026-10-21"), ("temperature = 0", "2023-06-01")] {
        let server = Api::Anthropic.honest();
        Api::Anthropic.project(&server, 1, "m", more).run("run it").exits(0);
        let last = server.requests().pop().unwrap();
        assert_eq!(last.headers["anthropic-version"], version);
        assert_eq!(last.body["max_tokens"], 32_000);
    }
}

#[test]
fn the_cap_takes_its_newer_name_where_the_server_demands_it() {
    let said = "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.";
    let server = Api::Chat.serve(move |request| match request.body.get("max_tokens") {
        Some(_) => Api::Chat.error(400, "unsupported_parameter", said),
        None => Api::Chat.behave(request),
    });
    Api::Chat.project(&server, 2, "m", "max_tokens = 99").run("run it --reps 1").exits(0);
    assert_eq!(server.requests().pop().unwrap().body["max_completion_tokens"], 99);
    assert_eq!(server.task_calls(), 2);
}
