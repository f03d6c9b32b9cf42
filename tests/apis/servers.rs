//! Compatible servers that change a request, or hide a fault, without saying so.

use serde_json::{Value, json};

use crate::mock::{Answer, Api, absent, outcomes, stored};
use crate::support::server::{Request, Response, Server};

const CHAT: Api = Api::Chat;

/// A server with these routes of JSON beside its calls.
pub fn described(
    routes: Value,
    script: impl Fn(&Request) -> Response + Send + Sync + 'static,
) -> Server {
    Server::start(move |request| match routes.get(request.path.split('?').next().unwrap()) {
        Some(body) => Response::json(200, body.clone()),
        None if request.method == "POST" => script(request),
        None => absent(),
    })
}

pub fn listing(owner: &str) -> Value {
    json!({"data": [{"id": "m", "owned_by": owner}]})
}

fn last_call(server: &Server) -> Value {
    server.requests().into_iter().rfind(|request| request.sum().is_some()).unwrap().body
}

#[test]
fn ollama_is_recognised_and_its_echo_of_the_model_is_no_evidence() {
    let server = described(json!({"/v1/models": listing("library")}), |r| CHAT.behave(r));
    CHAT.project(&server, 1, "m", "thinking = 'xhigh'").run("run it").exits(3).says("levels");
    Api::Responses.project(&server, 1, "m", "").run("run it").exits(3).says("every reply complete");
    CHAT.project(&server, 1, "other", "").run("run it").exits(3).says("does not list it");
    CHAT.project(&server, 1, "m", "max_tokens = 99").run("run it").exits(0);
    assert_eq!(last_call(&server)["max_tokens"], 99);
}

#[test]
fn a_prompt_that_ollama_cut_is_an_error() {
    let loaded = json!({"models": [{"name": "m:latest", "context_length": 2048}]});
    let routes = json!({"/v1/models": listing("library"), "/api/ps": loaded});
    let server = described(routes, |request| {
        let read = request.sum().map_or(100, |(task, _)| [1900, 2048, 1024][task]);
        Answer { input: read, ..CHAT.right(request) }.stream()
    });
    let scratch = CHAT.project(&server, 3, "m", "");
    let long = scratch.read("suite.jsonl").replace("What", &("word ".repeat(1700) + "What"));
    let report = scratch.write("suite.jsonl", &long).json("run it --reps 1", 4);
    assert_eq!(outcomes(&report), ["answered", "error", "error"]);
    assert!(scratch.store_text().contains("OLLAMA_CONTEXT_LENGTH"));
}

#[test]
fn vllms_levels_differ_only_if_its_template_renders_them_differently() {
    for (reads_level, code) in [(true, 0), (false, 3)] {
        let server =
            described(json!({"/v1/models": listing("vllm")}), move |request| {
                match request.body.get("return_prompt_text") {
                    Some(_) if reads_level => Response::json(
                        200,
                        json!({"prompt_text": request.body["reasoning_effort"]}),
                    ),
                    Some(_) => Response::json(200, json!({"prompt_text": "Hello."})),
                    None => CHAT.behave(request),
                }
            });
        let scratch = CHAT.project(&server, 1, "m", "thinking = 'high'");
        scratch.config("low", &CHAT.config(&server, "m", "thinking = 'low'"));
        scratch.run("preflight it low").exits(code);
    }
}

#[test]
fn llama_cpps_unmarked_cuts_are_truncated() {
    let api = Api::Responses;
    let props = json!({"default_generation_settings": {"n_ctx": 512}});
    let server = described(json!({"/v1/models": listing("llamacpp"), "/props": props}), move |r| {
        let input = if r.sum().is_some_and(|(task, _)| task == 1) { 492 } else { 100 };
        Answer { input, ..api.right(r) }.stream()
    });
    let capped = api.project(&server, 1, "m", "max_tokens = 20").json("run it --reps 1", 4);
    assert_eq!(outcomes(&capped), ["truncated"]);
    let full = api.project(&server, 2, "m", "").json("run it --reps 1", 4);
    assert_eq!(outcomes(&full), ["answered", "truncated"]);
    // Asking for a cap replaces one that the server was started with and does not report.
    assert!(last_call(&server)["max_output_tokens"].as_u64() > Some(512));
    // OpenAI marks its cuts, so there a reply may end exactly at the cap.
    api.project(&server, 1, "m", "max_tokens = 20\nprovider = 'openai'").run("run it").exits(0);
}

#[test]
fn litellm_is_unverified_because_it_hides_failures() {
    let server = CHAT.serve(|request| CHAT.behave(request).header("x-litellm-version", "1.115.1"));
    CHAT.project(&server, 1, "m", "").run("run it").exits(3).says("LiteLLM");
    let trusting = CHAT.project(&server, 1, "m", "allow_unverified = true");
    trusting.run("run it").exits(0).says("UNVERIFIED");
}

fn openrouter(script: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Server {
    let reasoning = json!({"mandatory": true, "supported_efforts": ["high", "low"]});
    let hosts =
        json!([{"tag": "one", "quantization": "fp8"}, {"tag": "two", "quantization": "fp4"}]);
    let routes = json!({
        "/v1/models": {"data": [{"id": "a/listed", "reasoning": reasoning}]},
        "/v1/models/a/open/endpoints": {"data": {"endpoints": hosts}},
    });
    described(routes, script)
}

#[test]
fn openrouter_may_not_round_a_level_drop_a_setting_or_pick_a_precision() {
    let server = openrouter(|request| CHAT.behave(request));
    let run = |model, more| {
        CHAT.project(&server, 1, model, &format!("provider = 'openrouter'\n{more}")).run("run it")
    };
    run("a/listed", "thinking = 'xhigh'").exits(3).says("low, high");
    run("a/listed", "thinking = 'off'").exits(3).says("low, high");
    run("a/unlisted", "thinking = 'high'").exits(3).says("unverified");
    run("a/open", "").exits(3).says("one, two");
    run("a/listed", "thinking = 'high'").exits(0);
    run("a/open", "upstream = 'one'").exits(0);
    let sent = server.requests().pop().unwrap().body;
    let pinned = json!({"require_parameters": true, "only": ["one"], "allow_fallbacks": false});
    assert_eq!(sent["provider"], pinned);
    assert_eq!(sent["plugins"], json!([{"id": "context-compression", "enabled": false}]));
}

#[test]
fn openrouters_own_charge_is_used_and_an_upstream_fault_is_not_graded() {
    let server = openrouter(|request| {
        let mut whole = Answer { model: "a/m".into(), ..CHAT.right(request) }.whole();
        whole["usage"]["cost"] = json!(0.0000123);
        match request.sum().map(|(task, _)| task) {
            Some(1) => {
                whole["usage"]["is_byok"] = true.into();
                whole["usage"]["cost_details"] = json!({"upstream_inference_cost": 0.1});
            }
            Some(2) => whole["choices"][0]["native_finish_reason"] = "MALFORMED_RESPONSE".into(),
            _ => {}
        }
        Response::json(200, whole)
    });
    let scratch = CHAT.project(&server, 3, "a/m:nitro", "provider = 'openrouter'");
    let report = scratch.json("run it --reps 1 --concurrency 1", 4);
    assert_eq!(outcomes(&report), ["answered", "answered", "error"]);
    let replies = stored(&scratch);
    assert_eq!([&replies[0]["cost_usd"], &replies[1]["cost_usd"]], ["0.0000123", "0.1000123"]);
}
