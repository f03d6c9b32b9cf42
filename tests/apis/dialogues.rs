//! Tool loops and follow-ups: their limits, their faults, and applications that take part in them.

use serde_json::{Value, json};

use crate::mock::{Answer, Api, outcomes, stored};
use crate::servers::{described, listing};
use crate::support::Scratch;
use crate::support::server::{Request, Response, Server};

const CHAT: Api = Api::Chat;
const ONCE: &str = "run it --reps 1";

pub fn results(request: &Request) -> Vec<&str> {
    let messages = request.body["messages"].as_array().unwrap().iter();
    messages.filter(|it| it["role"] == "tool").map(|it| it["content"].as_str().unwrap()).collect()
}

/// Calls `stock` so many times if it can, and then repeats the last result.
pub fn caller(request: &Request, times: usize) -> Answer {
    let (results, right) = (results(request), CHAT.right(request));
    match request.body["tools"].is_array() && results.len() < times {
        true => Answer {
            text: String::new(),
            stop: "tool_calls",
            call: Some(("stock", json!({"item": "tea"}))),
            ..right
        },
        false => Answer { text: results.last().unwrap_or(&"OK").to_string(), ..right },
    }
}

fn task(more: Value) -> String {
    let mut task = json!({"id": "tea", "prompt": "How much tea?", "grader": "number", "expected": 31, "tools": [{"name": "stock", "result": "31"}]});
    task.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    format!("{task}\n")
}

fn project(server: &Server, config: &str, more: Value) -> Scratch {
    let scratch = CHAT.project(server, 0, "m", config);
    scratch.write("suite.jsonl", &task(more));
    scratch
}

#[test]
fn a_model_that_is_still_calling_after_max_turns_fails_even_from_a_recording() {
    let server = CHAT.serve(|request| caller(request, 10).stream());
    let steps = json!({"grader": "trajectory", "expected": null, "expected_steps": ["stock"]});
    let scratch = project(&server, "", steps);
    let report = scratch.json("run it --reps 1 --record kept", 0);
    assert_eq!((outcomes(&report), &report["passed"]), (vec!["answered"], &json!(0)));
    assert_eq!(stored(&scratch)[0]["tool_calls"].as_array().unwrap().len(), 10);
    scratch
        .run("grade suite.jsonl --answers kept/it-r1.json")
        .says("still calling tools after `max_turns`");
    assert_eq!(project(&server, "", json!({"max_turns": 11})).json(ONCE, 0)["passed"], 1);
}

#[test]
fn max_turns_counts_anew_after_each_follow_up() {
    let server =
        CHAT.serve(|request| caller(request, 1 + request.text.matches("Again").count()).stream());
    let scratch = project(&server, "", json!({"max_turns": 2, "followups": ["Again.", "Again."]}));
    scratch.run("run it --reps 1 --dry-run").says(" 6 ");
    assert_eq!(scratch.json(ONCE, 0)["passed"], 1);
    assert_eq!(stored(&scratch)[0]["turns"].as_array().unwrap().len(), 11);
}

#[test]
fn a_result_or_a_follow_up_that_changes_costs_the_stored_reply() {
    let server = CHAT.serve(|request| caller(request, 1).stream());
    let scratch = project(&server, "", json!({}));
    let other = json!({"tools": [{"name": "stock", "result": "32"}]});
    let reused = [json!({}), json!({}), other, json!({"followups": "Sure?"})].map(|more| {
        scratch.write("suite.jsonl", &task(more)).json(ONCE, 0)["config"]["reused"].clone()
    });
    assert_eq!(reused, [0, 1, 0, 0]);
}

#[test]
fn another_model_in_a_middle_turn_refuses_the_run() {
    let server = CHAT.serve(|request| {
        let model = if results(request).len() == 1 { "cheaper" } else { "m" };
        Answer { model: model.into(), ..caller(request, 2) }.stream()
    });
    let scratch = project(&server, "", json!({}));
    scratch.run(ONCE).exits(3).says("cheaper answered");
    assert_eq!(stored(&scratch)[0]["outcome"], "error");
}

#[test]
fn a_later_turn_that_is_cut_or_fails_is_missing_and_what_came_before_is_kept() {
    for (cut, outcome, output) in [(true, "truncated", 40), (false, "error", 20)] {
        let server = CHAT.serve(move |request| match (results(request).len(), cut) {
            (0, _) => caller(request, 1).stream(),
            (_, true) => Answer { stop: "length", ..caller(request, 1) }.stream(),
            (_, false) => CHAT.error(400, "context_length_exceeded", "Too long"),
        });
        let scratch = project(&server, "", json!({}));
        assert_eq!(outcomes(&scratch.json(ONCE, 4)), [outcome]);
        let reply = &stored(&scratch)[0];
        assert_eq!(
            (&reply["turns"][1]["text"], &reply["usage"]["output"]),
            (&json!("31"), &json!(output))
        );
    }
}

#[test]
fn the_budget_stops_a_loop_between_two_turns() {
    let server = CHAT.serve(|request| caller(request, 9).stream());
    let scratch =
        project(&server, "max_tokens = 20\nprice = { input = '0', output = '5000' }", json!({}));
    scratch.run("run it --reps 1 --budget 0.55").exits(4).says("the budget of $0.55 is reached");
    assert_eq!(server.requests().iter().filter(|it| CHAT.is_call(it)).count(), 5);
    let reply = &stored(&scratch)[0];
    assert_eq!((&reply["outcome"], &reply["cost_usd"]), (&json!("error"), &json!("0.3")));
    assert_eq!(scratch.json(ONCE, 0)["passed"], 1);
}

#[test]
fn a_credential_in_a_middle_turn_is_not_stored() {
    const KEY: &str = "sk-dummy-0123456789abcdefghijklmnop";
    let server = CHAT.serve(|request| match caller(request, 1) {
        calls if calls.call.is_some() => {
            Answer { text: KEY.into(), call: Some(("stock", json!({"key": KEY}))), ..calls }
                .stream()
        }
        answer => answer.stream(),
    });
    let scratch = project(&server, "api_key_env = 'KEY'", json!({})).env("KEY", KEY);
    assert_eq!(scratch.json(ONCE, 0)["passed"], 1);
    assert!(!scratch.store_text().contains(KEY));
}

#[test]
fn a_chat_template_that_leaves_out_results_is_refused() {
    for (shows, code) in [(true, 0), (false, 3)] {
        let server = described(json!({"/v1/models": listing("library")}), move |request| {
            let rendered = if shows { results(request).concat() } else { String::new() };
            match request.body["_debug_render_only"] == true {
                true => {
                    Response::json(200, json!({"_debug_info": {"rendered_template": rendered}}))
                }
                false => caller(request, 1).stream(),
            }
        });
        let ran = project(&server, "", json!({})).run(ONCE).exits(code);
        assert_eq!(ran.stderr.contains("the chat template leaves them out"), !shows);
    }
}

#[test]
fn what_cannot_hold_a_dialogue_refuses_it() {
    let server = CHAT.honest();
    let scratch = project(&server, "tools = [{ name = 'search' }]", json!({}));
    scratch.run(ONCE).exits(3).says("the config's tool `search` returns nothing");
    scratch.config("plain", &CHAT.config(&server, "m", ""));
    scratch.run("run plain --batch").exits(2).says("takes several calls");
    scratch.write("suite.jsonl", &task(json!({"tools": null, "followups": "Sure?"})));
    scratch.config("text", "backend = 'command'\ncommand = ['cat']");
    scratch.run("run text").exits(3).says("this back end takes one prompt");
    let http = format!(
        "backend = 'http'\nurl = '{}'\nrequest = {{ q = '{{prompt}}' }}\nreply = 'a'",
        server.url
    );
    scratch.config("http", &http).run("run http").exits(3).says("`request` has no {messages}");
    let misplaced = project(&server, "tools = [{ name = 'stock', result = '31' }]", json!({}));
    misplaced.run(ONCE).exits(2).says("belongs in a suite's `tools`");
    assert_eq!(server.requests().iter().filter(|it| it.method == "POST").count(), 0);
}

#[test]
fn faults_in_a_dialogue_are_named_before_any_call() {
    let tools = |tools: Value| task(json!({"tools": tools}));
    let tasks = [
        tools(json!([{"name": "a", "result": "1"}, {"name": "b"}])),
        tools(json!([{"name": "a", "result": "1", "command": "date"}])),
        tools(json!([{"name": "a", "timeout": 3}])),
        tools(json!([{"name": "a", "command": "python3 absent.py"}])),
        tools(json!([{"name": "a", "command": "date", "inputs": "absent"}])),
        task(json!({"tools": [{"name": "a"}], "followups": "Sure?"})),
        task(json!({"max_turns": 0})),
    ];
    Scratch::new()
        .write("suite.jsonl", &tasks.concat())
        .run("validate suite.jsonl")
        .exits(2)
        .matches("dialogue-faults");
}

#[test]
fn an_application_is_given_results_only_for_calls_that_it_waits_on() {
    for (waits, posts) in [(true, 2), (false, 1)] {
        let server = Server::start(move |request| {
            let calls = json!([{"id": "x1", "function": {"name": "stock", "arguments": "{\"item\": \"tea\"}"}}]);
            Response::json(
                200,
                match results(request).last() {
                    Some(result) => json!({"said": result}),
                    None => json!({"said": if waits { "" } else { "31" }, "calls": calls}),
                },
            )
        });
        let scratch = project(&server, "", json!({}));
        scratch.config("app", &format!("backend = 'http'\nurl = '{}'\nrequest = {{ messages = '{{messages}}', tools = '{{tools}}' }}\nreply = {{ text = 'said', tool_calls = 'calls' }}", server.url));
        assert_eq!(scratch.json("run app --reps 1", 0)["passed"], 1);
        let requests = server.requests();
        assert_eq!(requests.len(), posts);
        assert_eq!(requests[posts - 1].body["messages"][2]["tool_call_id"] == "x1", waits);
    }
}

#[test]
fn a_command_gets_each_follow_up_after_its_own_replies() {
    let scratch = Scratch::with_sums(0);
    scratch.write(
        "suite.jsonl",
        &task(json!({"tools": null, "followups": ["And now?", "And now?"], "expected": 5})),
    );
    scratch.write(
        "app.py",
        "import json, sys\nprint(json.dumps({'text': str(len(json.load(sys.stdin)['messages']))}))",
    );
    scratch.config("it", "backend = 'command'\nprotocol = 'json'\ncommand = ['python3', 'app.py']");
    assert_eq!(scratch.json(ONCE, 0)["passed"], 1);
}

#[test]
fn library_code_runs_tools_of_its_own() {
    use pi_eval::runner::backend::BoxFuture;
    use pi_eval::runner::config::{Config, Project};
    use pi_eval::runner::{Error, Exchange, Request, ToolUse, Toolbox, system};

    struct Shelf;
    impl Toolbox for Shelf {
        fn run<'a>(
            &'a self,
            call: &'a ToolUse,
        ) -> BoxFuture<'a, Result<Result<String, String>, Error>> {
            Box::pin(async { Ok(Ok(format!("31 of {}", call.arguments["item"]))) })
        }
    }
    let server = CHAT.serve(|request| caller(request, 1).stream());
    let scratch = project(&server, "", json!({}));
    let project = Project::load(&scratch.path("pi-eval.toml")).unwrap();
    let line = Exchange::new(1, None)
        .open(&Config::named("it", Some(&project), ".".as_ref()).unwrap().unwrap())
        .unwrap();
    let tools = serde_json::from_value(json!([{"name": "stock"}])).unwrap();
    let request = Request { tools, ..line.request("How much tea?") };
    let reply = system::runtime().unwrap().block_on(line.converse(&request, &Shelf, &[])).unwrap();
    assert_eq!((&*reply.text, reply.turns.len()), ("31 of \"tea\"", 3));
}
