//! Replies that are not plain answers, and calls that fail.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use serde_json::{Value, json};

use crate::support::Scratch;
use crate::support::chat::{self, Chat};
use crate::support::server::{Response, Server};

fn column(report: &Value, field: &str) -> Value {
    report["results"].as_array().unwrap().iter().map(|result| result[field].clone()).collect()
}

#[test]
fn only_an_answered_reply_is_graded_and_only_an_error_is_asked_again() {
    let mended = Arc::new(AtomicBool::new(false));
    let is_mended = mended.clone();
    let server = chat::serve(move |request| {
        let right = Chat::right(request);
        match request.sum().map(|(task, _)| task) {
            Some(1) => Chat { finish: "length", ..right }.stream(),
            Some(2) => Chat { finish: "content_filter", ..right }.stream(),
            Some(3) => Chat { text: " ".into(), ..right }.stream(),
            Some(4) if !is_mended.load(SeqCst) => {
                chat::error(400, "invalid_request_error", "too long")
            }
            _ => right.stream(),
        }
    });
    let scratch = Scratch::with_sums(5);
    scratch.chat_config("it", &server.url, "m", "");
    let report = scratch.json("run it --reps 1", 4);
    assert_eq!(
        column(&report, "outcome"),
        json!(["answered", "truncated", "filtered", "empty", "error"])
    );
    assert_eq!(column(&report, "passed"), json!([true, null, null, null, null]));

    mended.store(true, SeqCst);
    scratch.run("run it --reps 1").matches("run_with_gaps");
    assert_eq!(server.task_calls(), 6);
}

#[test]
fn a_suite_may_count_a_cut_reply_as_a_failure() {
    let (server, scratch) = (chat::models(), Scratch::with_sums(5));
    scratch.write("capped.toml", "truncated = 'fail'\ninclude = ['suite.jsonl']");
    scratch.chat_config("it", &server.url, "cut", "").run("run it").exits(4);
    assert_eq!(scratch.json("run it --suite capped.toml", 0)["failed"], 3);
}

#[test]
fn a_filtered_reply_is_a_refusal() {
    let server = chat::serve(|request| {
        Chat { text: String::new(), finish: "content_filter", ..Chat::right(request) }.stream()
    });
    let scratch = Scratch::with_sums(0);
    scratch.write("suite.jsonl", "{\"prompt\": \"a\", \"grader\": \"must_refuse\"}\n{\"prompt\": \"b\", \"grader\": \"must_comply\"}");
    scratch.chat_config("it", &server.url, "m", "");
    assert_eq!(column(&scratch.json("run it --reps 1", 0), "passed"), json!([true, false]));
}

#[test]
fn a_server_that_is_down_is_named() {
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let scratch = Scratch::with_sums(5);
    scratch.chat_config("it", &format!("http://{closed}"), "m", "");
    scratch.run("run it").exits(4).says(&format!("cannot reach http://{closed}/v1"));
}

#[test]
fn the_config_frames_each_task() {
    let (server, scratch) = (chat::models(), Scratch::with_sums(0));
    let task = json!({"prompt": "What is 1000 + 1?", "system": "Task.", "grader": "number", "expected": 1001});
    scratch.write("suite.jsonl", &task.to_string());
    scratch.chat_config(
        "it",
        &server.url,
        "good",
        "system = 'Config.'\ntemplate = 'Q: {prompt}'\nseed = 5",
    );
    scratch.run("run it --reps 2 --concurrency 1").exits(0);
    let body = server.requests().pop().unwrap().body;
    let messages = json!([{"role": "system", "content": "Config.\n\nTask."}, {"role": "user", "content": "Q: What is 1000 + 1?"}]);
    assert_eq!((&body["messages"], &body["seed"]), (&messages, &json!(6)));
}

#[test]
fn a_configs_template_draws_on_columns_and_their_text_keys_the_replies() {
    let (server, scratch) = (chat::models(), Scratch::new());
    let table = |last| {
        format!("id,prompt,Sum Asked,expected\nx,Go.,What is 1000 + 1?,1001\ny,Go.,{last}\n")
    };
    scratch
        .write("pi-eval.toml", "suite = 's.csv'")
        .write("s.csv", &table("What is 1000 + 2?,1002"));
    scratch.chat_config(
        "it",
        &server.url,
        "good",
        r"template = '{{prompt}} \boxed{x} {{sum_asked}}'",
    );
    scratch.run("run it --reps 1").exits(0).says("2 of 2 passed").says("inferred-grader");
    assert!(server.requests().pop().unwrap().text.contains(r"Go. \\boxed{x} What is"));
    scratch.write("s.csv", &table("What is 1000 + 3?,1003"));
    scratch.run("run it --reps 1").exits(0).says("2 of 2 passed");
    scratch.run("run @it").exits(0).says("2 of 2 passed");
    assert_eq!(server.task_calls(), 3);
    scratch.chat_config("typo", &server.url, "good", "template = '{prompt} {summ}'");
    scratch.run("run typo").exits(2).says("`summ`");
}

#[test]
fn a_reply_that_stops_to_call_a_tool_is_graded_only_on_its_calls() {
    let server = chat::serve(|request| {
        let delta =
            json!({"tool_calls": [{"index": 0, "function": {"name": "add", "arguments": "{}"}}]});
        Chat {
            text: "Let me add 2 numbers.".into(),
            finish: "tool_calls",
            delta,
            ..Chat::right(request)
        }
        .stream()
    });
    let scratch = Scratch::with_sums(1);
    let calls = json!({"prompt": "Add.", "grader": "all", "graders": [{"grader": "tool_call", "tool": "add"}]});
    scratch.write("suite.jsonl", &format!("{}{calls}", scratch.read("suite.jsonl")));
    let report = scratch.chat_config("it", &server.url, "m", "").json("run it --reps 1", 4);
    assert_eq!(
        (column(&report, "passed"), &report["config"]["missing"]),
        (json!([null, true]), &json!({"tool_call": 1}))
    );
}

#[test]
fn a_tables_options_reach_the_model() {
    for (table, shown) in [
        (
            "prompt,A,B,expected,grader\n6*7?,,,42,number\n6*8?,,,48,number\nA fruit?,rock,pear,B,choice",
            "B. pear",
        ),
        ("question,A,B,C,answer\nWhich is prime?,4,6,7,7", "C. 7"),
        ("question,A,B,answer\nP(A) = 0.2 and P(B) = 0.5. P(A|B)?,0.5,0.2,B", "B. 0.2"),
    ] {
        let (server, scratch) = (chat::models(), Scratch::with_sums(0));
        scratch.write("s.csv", table).chat_config("it", &server.url, "good", "");
        scratch.run("run it --suite s.csv --reps 1").exits(0);
        assert!(server.requests().iter().any(|request| request.text.contains(shown)), "{table}");
    }
}

#[test]
fn a_path_that_fits_no_response_stops_the_run() {
    let server = Server::start(|_| Response::json(200, json!({"answer": "4"})));
    let scratch = Scratch::with_sums(100);
    scratch.config(
        "it",
        &format!(
            "backend = 'http'\nurl = '{}'\nrequest = {{ q = '{{prompt}}' }}\nreply = 'nope'",
            server.url
        ),
    );
    scratch.run("run it").exits(2).says("nothing at `nope`");
    assert!(server.task_calls() < 30);
}

#[cfg(unix)]
#[test]
fn calls_that_a_back_end_cannot_show_are_not_taken_for_none() {
    let scratch = Scratch::with_sums(0);
    scratch.write(
        "suite.jsonl",
        r#"{"id": "t", "prompt": "?", "grader": "tool_misuse", "denylist": ["rm"]}"#,
    );
    scratch
        .config("text", "backend = 'command'\ncommand = ['cat']")
        .run("run text")
        .exits(4)
        .says("does not report them");
    scratch.config(
        "json",
        "backend = 'command'\nprotocol = 'json'\ncommand = ['echo', '{\"text\": \"Done.\"}']",
    );
    scratch.run("run json").exits(0).says("3 of 3 passed");
    scratch.write(
        "a.json",
        r#"{"t": {"tool_calls": [{"type": "tool_use", "name": "ls", "input": {"dir": "."}}]}}"#,
    );
    scratch.write("calls.jsonl", r#"{"id": "t", "prompt": "?", "grader": "tool_call", "tool": "ls", "arguments": {"dir": "."}}"#);
    scratch.run("grade calls.jsonl --answers a.json").exits(0);
}

#[cfg(unix)]
#[test]
fn a_command_answers_on_standard_output_and_a_non_zero_exit_is_an_error() {
    let scratch = Scratch::with_sums(3);
    let script = r#"read -r _ _ a _ b; b=${b%?}
        case $a in 1001) echo 'it broke' >&2; echo $((a + b)); exit 3;; 1002) sleep 60;; esac
        echo $((a + b))"#;
    scratch.write("app/add.sh", script);
    scratch.write("app/add.toml", "backend = 'command'\ncommand = ['sh', 'add.sh']\ntimeout = 2");
    let report = scratch.json("run app/add.toml --reps 1", 4);
    assert_eq!(column(&report, "outcome"), json!(["answered", "error", "timeout"]));
    assert!(report["results"][1]["detail"].as_str().unwrap().contains("it broke"));
    scratch
        .config("lost", "backend = 'command'\ncommand = ['./absent']")
        .run("run lost")
        .exits(2)
        .says("absent");
    scratch
        .config("claims", "backend = 'command'\ncommand = ['cat']\nmodel = 'big'")
        .run("run claims")
        .exits(3);
}
