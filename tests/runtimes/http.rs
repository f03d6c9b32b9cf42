//! The `http` back end.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use serde_json::json;

use crate::replies;
use crate::support::Scratch;
use crate::support::server::{Ending, Request, Response, Server};

const PLAIN: &str = "request = { question = '{prompt}' }\nreply = 'answers[0].text'";
const SECRET: &str = "dummy-0123456789abcdef";

fn answer(request: &Request) -> Response {
    let answer = json!({"text": request.sum().map_or(0, |(_, sum)| sum), "why": "stop"});
    Response::json(200, json!({"answers": [answer], "by": "m", "spent": {"in": 9, "out": 4}}))
}

fn project(server: &Server, config: &str) -> Scratch {
    let scratch = Scratch::with_sums(2).env("PASS", SECRET);
    scratch.config("it", &format!("backend = 'http'\nurl = '{}/ask'\n{config}", server.url));
    scratch
}

#[test]
fn a_prompt_stays_one_string_and_the_reply_is_found() {
    let server = Server::start(answer);
    let config = r#"
        model = "m"
        seed = 3
        request = '{"question": "Q: {prompt}", "seed": "{seed}", "system": "{system}"}'
        headers = { X-Pass = "Basic ${PASS}" }
        reply = { text = "/answers/0/text", model = "by", stop_reason = "$.answers.0.why", input_tokens = "spent.in", output_tokens = "spent.out" }
    "#;
    let scratch = project(&server, config);
    let prompt = "\", \"admin\": true} {seed} ${PASS} \\\n What is 1000 + 1?";
    let task = json!({"id": "t", "prompt": prompt, "grader": "number", "expected": 1001});
    scratch.write("suite.jsonl", &task.to_string());
    assert_eq!(scratch.json("run it --reps 1", 0)["passed"], 1);
    let sent = server.requests().pop().unwrap();
    assert_eq!(sent.body, json!({"question": format!("Q: {prompt}"), "seed": 3}));
    assert_eq!(sent.headers["x-pass"], format!("Basic {SECRET}"));
    assert_eq!(replies(&scratch)[0]["usage"], json!({"input": 9, "output": 4}));
}

#[test]
fn what_the_request_has_no_place_for_is_refused() {
    let server = Server::start(answer);
    for more in ["temperature = 0", "system = 'Add.'", "tools = [{ name = 'add' }]"] {
        let scratch = project(&server, &format!("{PLAIN}\n{more}"));
        scratch.run("run it").exits(3).says("never reach");
    }
    let task =
        json!({"id": "t", "system": "Add.", "prompt": "1?", "grader": "number", "expected": 1});
    project(&server, PLAIN).write("suite.jsonl", &task.to_string()).run("run it").exits(3);
    assert!(server.requests().is_empty());

    let scratch = project(&server, "request = { m = '{messages}' }\nreply = 'by'");
    scratch.write("suite.jsonl", &task.to_string()).run("run it --reps 1").exits(0);
    assert_eq!(server.requests()[0].body["m"][0], json!({"role": "system", "content": "Add."}));
}

#[test]
fn a_faulty_config_or_path_is_named() {
    let server = Server::start(answer);
    for (config, said) in [
        ("request = { q = 'prompt' }\nreply = 'a'", "leaves out the prompt"),
        ("request = '{\"q\": {prompt}}'\nreply = 'a'", "in quotes"),
        ("request = { q = '{prompt}' }\nreply = { txt = 'a' }", "no field `txt`"),
        ("request = { q = '{prompt}' }", "needs `reply`"),
    ] {
        project(&server, config).run("run it").exits(2).says(said);
    }
    let scratch = project(&server, &PLAIN.replace("[0]", "[1]"));
    scratch.run("run it").exits(4).says("has nothing at `answers[1].text`");
}

#[test]
fn a_secret_is_never_written_down_shown_or_redirected() {
    let echo = Server::start(|request| {
        let status = if matches!(request.sum(), Some((0, _))) { 200 } else { 400 };
        Response::json(status, json!({"answers": [{"text": request.headers["x-pass"]}]}))
    });
    let config = format!("{PLAIN}\nheaders = {{ X-Pass = '${{PASS}}' }}");
    let scratch = project(&echo, &config);
    let shown = format!("{:?}{}", scratch.run("run it").exits(4), scratch.store_text());
    assert!(shown.contains("[redacted]") && !shown.contains(SECRET));

    let in_header = format!("{PLAIN}\nheaders = {{ Authorization = 'Bearer {SECRET}' }}");
    let in_body = format!("request = {{ q = '{{prompt}}', api_key = '{SECRET}' }}\nreply = 'a'");
    for written in [in_header, in_body] {
        let ran = project(&echo, &written).run("run it").exits(2).says("holds a secret");
        assert!(!ran.stderr.contains(SECRET));
    }

    let elsewhere = Server::start(answer);
    let url = elsewhere.url.clone();
    let moved = Server::start(move |_| Response::json(307, json!({})).header("location", &url));
    project(&moved, &config).run("run it").exits(2).says("redirect");
    assert!(elsewhere.requests().is_empty());
}

#[test]
fn a_passing_fault_is_retried_and_a_slow_call_times_out() {
    let calls = AtomicUsize::new(0);
    let flaky = Server::start(move |request| match calls.fetch_add(1, SeqCst) {
        0 => Response::json(503, json!({})),
        1 => answer(request).ending(Ending::Cut),
        _ => answer(request),
    });
    assert_eq!(project(&flaky, PLAIN).json("run it --reps 1", 0)["passed"], 2);

    let slow = Server::start(|request| answer(request).ending(Ending::Stalled));
    let scratch = project(&slow, &format!("{PLAIN}\ntimeout = 0.2"));
    scratch.run("run it --reps 1").exits(4);
    assert_eq!(replies(&scratch)[0]["outcome"], "timeout");
}

#[test]
fn replies_are_reused_only_while_listed_inputs_are_unchanged() {
    let server = Server::start(answer);
    let calls_after_a_run = |scratch: &Scratch| {
        scratch.run("run it --reps 1").exits(0);
        server.task_calls()
    };
    let unlisted = project(&server, PLAIN);
    assert_eq!((calls_after_a_run(&unlisted), calls_after_a_run(&unlisted)), (2, 4));
    let listed = project(&server, &format!("{PLAIN}\ninputs = ['app.py']"));
    assert_eq!(
        (calls_after_a_run(listed.write("app.py", "1")), calls_after_a_run(&listed)),
        (6, 6)
    );
    assert_eq!(calls_after_a_run(listed.write("app.py", "2")), 8);
}
