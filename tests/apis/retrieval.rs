//! Applications that return the passages that they used.

use serde_json::{Value, json};

use crate::mock::Api;
use crate::support::Scratch;
use crate::support::server::{Response, Server};

const SUITE: &str = r#"
tasks:
  - {id: all, prompt: A, grader: retrieval, expected_sources: [refunds.md, "7"]}
  - {id: half, prompt: B, grader: retrieval, expected_sources: [refunds.md, funds.md]}
  - {id: late, prompt: C, grader: retrieval, expected_sources: [refunds.md], k: 1}
  - {id: rank, prompt: D, grader: retrieval, expected_sources: [refunds.md], metric: mrr, threshold: 0.5}
  - {id: quote, prompt: E, grader: retrieval, expected_sources: [Refunds take five working days, parcels]}
  - {id: grounded, prompt: F, grader: grounding, gold: Five days., decoys: Never.}
  - {id: made-up, prompt: G, grader: grounding, contexts: Unicorns deliver overnight.}
  - id: both
    prompt: H
    grader: all
    graders: [{grader: grounding}, {grader: contains, needles: five}, {grader: retrieval, expected_sources: "7", k: 1}]
"#;

fn answer(prompt: &str) -> Value {
    let text =
        if prompt == "G" { "Unicorns deliver overnight." } else { "Refunds take five days." };
    let second = json!({"page_content": "Refunds take five working days.", "metadata": {"source": "docs/Refunds.md#2"}});
    json!({"text": text, "passages": [{"id": 7, "text": "Parcels ship on Monday.", "score": 0.9}, second]})
}

fn project() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("suite.yaml", SUITE).write("pi-eval.toml", "suite = 'suite.yaml'\n");
    scratch
}

#[track_caller]
fn assert_scores(report: &Value) {
    let scores =
        report["results"].as_array().unwrap().iter().map(|it| it["score"].as_f64().unwrap());
    assert_eq!(Vec::from_iter(scores), [1.0, 0.5, 0.0, 0.5, 0.5, 1.0, 0.0, 1.0]);
}

#[test]
fn a_services_passages_are_graded_live_stored_and_recorded() {
    let server =
        Server::start(|request| Response::json(200, answer(request.body["q"].as_str().unwrap())));
    let scratch = project();
    scratch.config("it", &format!("backend = 'http'\nurl = '{}'\nrequest = {{ q = '{{prompt}}' }}\nreply = {{ text = 'text', passages = 'passages' }}", server.url));
    scratch.config("kept", "backend = 'recorded'\nanswers = ['kept/it-r1.json']");
    scratch.run("validate").exits(0);
    for line in ["run it --reps 1 --record kept", "run @it", "run kept"] {
        assert_scores(&scratch.json(line, 0));
    }
    scratch.run("grade suite.yaml --answers kept/it-r1.json").matches("retrieval");
}

#[test]
fn a_command_returns_them_too_and_a_reply_without_them_is_missing() {
    let scratch = project();
    let answers = Value::from_iter("ABCDEFGH".chars().map(|it| (it, answer(&it.to_string()))));
    scratch.write("app.py", "import json, sys\nprompt = json.load(sys.stdin)['messages'][0]['content']\nprint(json.dumps(json.load(open('a.json')).get(prompt, {'text': 'Five.'})))");
    scratch.config("it", "backend = 'command'\nprotocol = 'json'\ncommand = ['python3', 'app.py']");
    assert_scores(&scratch.write("a.json", &answers.to_string()).json("run it --reps 1", 0));
    scratch.write("a.json", "{}").run("run it --reps 1").exits(4).says("return them as `passages`");
}

#[test]
fn a_back_end_that_returns_none_is_refused_before_any_call() {
    let server = Api::Chat.honest();
    project()
        .config("it", &Api::Chat.config(&server, "m", ""))
        .run("run it")
        .exits(3)
        .says("returns no passages");
    assert!(server.requests().is_empty());
}
