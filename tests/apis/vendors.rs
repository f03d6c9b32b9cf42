//! The habits of hosted services and gateways.

use serde_json::{Value, json};

use crate::mock::{Answer, Api, outcomes, stored};
use crate::servers::{described, listing};
use crate::support::server::{Request, Response, Server};
use crate::support::shared;

const CHAT: Api = Api::Chat;
const ONCE: &str = "run it --reps 1";

fn chunk(request: &Request, delta: Value, finish: Value) -> String {
    json!({"model": request.body["model"], "choices": [{"delta": delta, "finish_reason": finish}]})
        .to_string()
}

fn cap(request: &Request) -> Option<u64> {
    request.body["max_tokens"].as_u64().or(request.body["max_completion_tokens"].as_u64())
}

fn pair(server: &Server, model: &str, [a, b]: [&str; 2]) -> i32 {
    let scratch = CHAT.project(server, 20, model, a);
    scratch.config("other", &CHAT.config(server, model, b)).run("compare --reps 1").code
}

#[test]
fn levels_that_ollama_renders_alike_are_one_level() {
    let server = described(json!({"/v1/models": listing("library")}), |request| {
        let level = request.body["reasoning_effort"].as_str().unwrap_or("high");
        let rendered = if level == "none" { "/no_think" } else { "/think" };
        match request.body["_debug_render_only"] == true {
            true => Response::json(200, json!({"_debug_info": {"rendered_template": rendered}})),
            false => {
                Answer { reasoning: 9 * u64::from(level != "none"), ..CHAT.right(request) }.stream()
            }
        }
    });
    assert_eq!(pair(&server, "m", ["thinking = 'low'", "thinking = 'high'"]), 3);
    assert_eq!(pair(&server, "m", ["", "thinking = 'high'"]), 3);
    assert_eq!(server.task_calls(), 0);
    assert_eq!(pair(&server, "m", ["thinking = 'off'", "thinking = 'high'"]), 0);
}

#[test]
fn a_models_default_level_is_no_other_than_none_at_all() {
    let server = CHAT.honest();
    for (model, level, code) in [
        ("gpt-5", "medium", 3),
        ("gpt-5.4-mini", "off", 3),
        ("gpt-4o", "off", 3),
        ("unlisted", "off", 3),
        ("gpt-5", "high", 0),
    ] {
        assert_eq!(pair(&server, model, ["", &format!("thinking = '{level}'")]), code, "{model}");
    }
}

#[test]
fn a_gemini_name_that_is_routed_elsewhere_is_refused_but_not_on_vertex() {
    let (api, vertex) = (Api::Gemini, "/v1/projects/p/locations/global/publishers/google");
    let server = api.honest();
    let scratch = api.project(&server, 1, "gemini-2.5-pro", "provider = 'gemini'");
    scratch.run(ONCE).exits(3).says("gemini-3.8-flash");
    scratch
        .write("pi-eval.toml", &scratch.read("pi-eval.toml").replace("/v1", vertex))
        .run(ONCE)
        .exits(0);
    assert!(server.requests()[0].path.starts_with(&format!("{vertex}/models/gemini-2.5-pro:")));
}

#[test]
fn thinking_is_seen_in_every_form_and_is_priced() {
    let counts =
        |total| json!({"prompt_tokens": 10, "completion_tokens": 10, "total_tokens": total});
    for (delta, total) in [
        (json!({"content": "Hm.\n</think>\n2000"}), 20),
        (
            json!({"content": "2000", "reasoning_details": [{"type": "reasoning.encrypted", "data": "x"}]}),
            20,
        ),
        (json!({"content": "2000"}), 80),
    ] {
        let server = CHAT.serve(move |request| {
            let usage = json!({"usage": counts(total)}).to_string();
            Response::events([chunk(request, delta.clone(), "stop".into()), usage])
        });
        CHAT.project(&server, 1, "m", "thinking = 'off'")
            .run(ONCE)
            .exits(3)
            .says("the model reasoned");
        let scratch = CHAT.project(&server, 1, "m", "thinking = 'high'");
        assert_eq!(scratch.json(ONCE, 0)["config"]["output_tokens"], total - 10);
    }
}

#[test]
fn a_thought_that_the_probes_cap_cuts_before_its_closing_tag_is_still_seen() {
    let server = described(json!({"/v1/models": listing("vllm")}), |request| {
        let (text, stop) = if cap(request) == Some(32) {
            ("Let me", "length")
        } else {
            ("Hm</think>2000", "stop")
        };
        Answer { text: text.into(), stop, ..CHAT.right(request) }.stream()
    });
    CHAT.project(&server, 1, "m", "thinking = 'off'").run("preflight it").exits(3);
    CHAT.project(&server, 1, "m", "thinking = 'high'").run(ONCE).exits(0);
}

#[test]
fn a_probes_cap_refuses_no_config_and_a_tasks_cap_is_a_cut() {
    let reached = |_: &Request| {
        CHAT.error(400, "invalid_request_error", "The model output limit was reached.")
    };
    let after_length = |request: &Request| {
        let error = json!({"error": {"code": 400, "message": "Token limit reached"}});
        Response::events([
            chunk(request, json!({"reasoning": "Hm"}), "length".into()),
            error.to_string(),
        ])
    };
    for cut in [reached as fn(&Request) -> Response, after_length] {
        let server = CHAT.serve(move |request| match (request.sum(), cap(request)) {
            (Some((1, _)), _) | (None, Some(..=1024)) if !request.text.contains("no-such") => {
                cut(request)
            }
            _ => CHAT.behave(request),
        });
        let report = CHAT.project(&server, 2, "m", "thinking = 'high'").json(ONCE, 4);
        assert_eq!((outcomes(&report), server.task_calls()), (vec!["answered", "truncated"], 2));
    }
    let server = CHAT.serve(|request| match cap(request) {
        Some(..=1024) => {
            CHAT.error(400, "invalid_request_error", "max_tokens must exceed the budget")
        }
        _ => CHAT.behave(request),
    });
    CHAT.project(&server, 1, "m", "thinking = 'high'").run(ONCE).exits(0);
}

#[test]
fn openrouter_may_answer_under_its_canonical_name_and_is_sent_no_level_that_it_would_reject() {
    let model = json!({"id": "a/plain", "canonical_slug": "a/renamed-2026", "supported_parameters": ["seed"]});
    let server = described(json!({"/v1/models": {"data": [model]}}), |request| {
        match request.body.get("reasoning") {
            Some(_) => {
                CHAT.error(404, "not_found", "No endpoints found that can handle the parameters")
            }
            None => Answer { model: "a/renamed-2026".into(), ..CHAT.right(request) }.stream(),
        }
    });
    let run = |more: &str| {
        CHAT.project(&server, 1, "a/plain", &format!("provider = 'openrouter'\n{more}")).run(ONCE)
    };
    run("").exits(0);
    run("thinking = 'off'").exits(0);
    run("thinking = 'low'").exits(3).says("cannot think");
}

#[test]
fn tools_with_reasoning_go_to_the_responses_api_when_chat_rejects_them() {
    let server = Server::start(|request| {
        let api = if CHAT.is_call(request) { CHAT } else { Api::Responses };
        match request.body.get("tools") {
            Some(_) if api == CHAT => CHAT.error(
                400,
                "invalid_request_error",
                "Function tools with reasoning_effort are not supported",
            ),
            Some(_) => Answer {
                model: "gpt-5.6-sol".into(),
                input: 150,
                reasoning: 9,
                ..api.right(request)
            }
            .stream(),
            None if request.text.contains("no-such") => api.behave(request),
            None => {
                Answer { model: "gpt-5.6-sol".into(), reasoning: 9, ..api.right(request) }.stream()
            }
        }
    });
    let config = "provider = 'openai'\nthinking = 'high'\ntools = [{ name = 'look' }]";
    CHAT.project(&server, 3, "gpt-5.6", config).run(ONCE).exits(0).says("3 of 3 passed");
    assert_eq!(server.task_calls(), 3);
    // The seed would be lost there.
    CHAT.project(&server, 3, "gpt-5.6", &format!("{config}\nseed = 1")).run(ONCE).exits(3);
}

#[test]
fn odd_but_whole_streams_are_read_and_bought_once() {
    let server = CHAT.serve(|request| {
        if request.body.get("stream_options").is_some() {
            return Response::json(
                422,
                json!({"message": {"detail": [{"loc": ["stream_options"]}]}}),
            );
        }
        let task = request.sum().map_or(0, |(task, _)| task);
        let said = chunk(
            request,
            json!({"content": CHAT.right(request).text}),
            json!((task == 1).then_some("eos")),
        );
        let usage =
            json!({"usage": {"prompt_tokens": 9.0, "completion_tokens": ([4.4, 4.0, 50.0][task])}});
        let events = [
            ": keepalive".to_owned(),
            said,
            "ping".to_owned(),
            usage.to_string(),
            "[DONE]".to_owned(),
        ];
        Response::events(events)
    });
    let report = CHAT.project(&server, 3, "m", "max_tokens = 50").json(ONCE, 4);
    assert_eq!(
        (outcomes(&report), server.task_calls()),
        (vec!["answered", "answered", "truncated"], 3)
    );
}

#[test]
fn calls_that_share_an_index_stay_apart() {
    for ids in [["a", "b"], ["", ""]] {
        let server = CHAT.serve(move |request| {
            let piece = |id, name, arguments| {
                let call = json!({"index": 0, "id": id, "function": {"name": name, "arguments": arguments}});
                chunk(request, json!({"tool_calls": [call]}), Value::Null)
            };
            let end = chunk(request, json!({}), "tool_calls".into());
            let pieces = [piece(ids[0], "add", "{\"n\":"), piece("", "", "1}"), piece(ids[1], "add", "{\"n\":2}")];
            Response::events(pieces.into_iter().chain([end, "[DONE]".to_owned()]))
        });
        let scratch = CHAT.project(&server, 1, "m", "");
        scratch.run(ONCE).exits(4);
        let call = |n| json!({"name": "add", "arguments": {"n": n}});
        assert_eq!(stored(&scratch)[0]["tool_calls"], json!([call(1), call(2)]));
    }
}

#[test]
fn errors_that_hide_under_another_status_get_their_own_exit_code() {
    let in_flight = json!({"code": 402, "message": "Wait", "metadata": {"limit_source": "openrouter_in_flight_budget"}});
    for (status, error, code) in [
        (400, json!("Incorrect API key provided"), 2),
        (400, json!({"message": "You have reached your specified API usage limits."}), 4),
        (429, json!({"message": "Rate limit exceeded: free-models-per-day"}), 4),
        (402, in_flight, 0),
    ] {
        let failed = std::sync::atomic::AtomicBool::new(false);
        let server = CHAT.serve(move |request| {
            match failed.swap(true, std::sync::atomic::Ordering::SeqCst) {
                false => Response::json(status, json!({"error": error})),
                true => CHAT.behave(request),
            }
        });
        CHAT.project(&server, 1, "m", "").run(ONCE).exits(code);
    }
}

#[test]
fn headers_come_from_the_environment_and_go_with_every_api() {
    for api in crate::mock::APIS {
        let server = api.honest();
        let scratch = api.project(&server, 1, "m", "headers = { api-key = '${AZURE_KEY}' }");
        scratch.run(ONCE).exits(2).says("AZURE_KEY");
        scratch.env("AZURE_KEY", "dummy").run(ONCE).exits(0);
        assert!(server.requests().iter().all(|request| request.headers["api-key"] == "dummy"));
    }
}

#[test]
fn a_task_that_switches_thinking_off_is_not_run_as_high() {
    let server = CHAT.honest();
    let task = json!({"id": "quiet", "system": "Be brief. /no_think", "prompt": "?", "grader": "number", "expected": 1});
    for (model, level, code) in
        [("smollm3", "high", 3), ("smollm3", "off", 0), ("gpt-5.2", "high", 0)]
    {
        let scratch = CHAT.project(&server, 0, model, &format!("thinking = '{level}'"));
        scratch.write("suite.jsonl", &task.to_string()).run(ONCE).exits(code);
    }
}

#[test]
#[ignore = "needs the outside data"]
fn what_real_services_sent_is_read() {
    for (file, model, outcome, output) in [
        ("snowflake-no-finish-reason.sse", "claude-sonnet-4-6", "answered", 73),
        ("openrouter-token-limit.sse", "minimax/minimax-m2:free", "truncated", 10),
        ("gemini-chat-thinking-in-total.json", "gemini-2.5-pro-preview-05-06", "answered", 34),
        ("chat-oddities.sse", "example", "answered", 41),
    ] {
        let body = std::fs::read_to_string(shared(&format!("data/wire/hosted/{file}"))).unwrap();
        let kind = if file.ends_with("sse") { "text/event-stream" } else { "application/json" };
        let server = CHAT.serve(move |_| Response::new(200, kind, body.clone()));
        let scratch = CHAT.project(&server, 1, model, "");
        let ran = scratch.run(ONCE);
        let reply = stored(&scratch).pop().unwrap_or_else(|| panic!("{ran:?}"));
        let found = json!([reply["outcome"], reply["usage"]["output"], reply["reasoned"]]);
        assert_eq!(found, json!([outcome, output, true]), "{file}");
    }
}
