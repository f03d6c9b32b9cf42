//! Other snapshots and other weights under one name.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::support::Scratch;
use crate::support::chat::{self, Chat};
use crate::support::server::{Response, Server};

/// A server whose routes of JSON, and whose `model`, can be changed.
fn server(state: Value) -> (Server, Arc<Mutex<Value>>) {
    let state = Arc::new(Mutex::new(state));
    let shared = state.clone();
    let server = Server::start(move |request| {
        let state = shared.lock().unwrap();
        match state.get(request.path.split('?').next().unwrap()) {
            Some(body) => Response::json(200, body.clone()),
            None if request.path.ends_with("/chat/completions") => {
                let model = state["model"].as_str().unwrap_or("m").to_owned();
                let text =
                    if model.contains("-01-") { "7".into() } else { Chat::right(request).text };
                Chat { model, text, ..Chat::right(request) }.stream()
            }
            None => chat::error(404, "not_found", "no such route"),
        }
    });
    (server, state)
}

fn reused(scratch: &Scratch) -> bool {
    scratch.json("run it --reps 1", 0)["config"]["reused"] != 0
}

#[test]
fn a_gate_never_credits_a_new_snapshot_to_the_prompt() {
    let (server, state) = server(json!({"model": "m-2026-01-15"}));
    let scratch = Scratch::with_sums(8);
    scratch.chat_config("old", &server.url, "m", "").chat_config(
        "new",
        &server.url,
        "m",
        "system = 'Hi'",
    );
    scratch.chat_config("pinned", &server.url, "m-2026-06-15", "");
    scratch.config("taped", "backend = 'recorded'\nanswers = ['tape/old-r1.json']");
    scratch.run("run old --reps 1 --record tape").exits(0);
    state.lock().unwrap()["model"] = "m-2026-06-15".into();
    for old in ["@old", "taped"] {
        scratch
            .run(&format!("compare new {old} --require-better new"))
            .exits(3)
            .says("m-2026-01-15 the other");
    }
    assert_eq!(server.task_calls(), 8);
    scratch.run("compare new @old").exits(0).says("More than one thing differs");
    scratch.run("compare pinned @old --require-better pinned").exits(0);
    scratch
        .run("compare new old --reps 1 --require-better new")
        .exits(3)
        .says("m-2026-01-15 the other");
    // Once there is a call to make, its probe shows which side is out of date.
    scratch.write("pi-eval.toml", &scratch.read("pi-eval.toml").replace("Hi", "Hello"));
    scratch
        .run("compare new old --reps 1 --require-better new")
        .exits(5)
        .says("old: asking afresh");
}

#[test]
fn new_weights_get_new_replies_and_old_ones_get_theirs_back() {
    let scratch = Scratch::with_sums(2);
    let listing =
        |created| json!({"data": [{"id": "m", "owned_by": "llamacpp", "created": created}]});
    let (server, state) = server(json!({"/v1/models": listing(1)}));
    let serve = |name: &str, contents: &str| {
        state.lock().unwrap()["/props"] =
            json!({"model_path": scratch.write(name, contents).path(name)});
        reused(&scratch)
    };
    scratch.chat_config("it", &server.url, "m", "");
    assert!(!serve("base.gguf", "1111"));
    state.lock().unwrap()["/v1/models"] = listing(2);
    assert!(serve("moved.gguf", "1111"));
    assert!(!serve("tuned.gguf", "1121"));
    assert!(!serve("tuned.gguf", "1131"));
    assert!(serve("base.gguf", "1111"));
}

#[test]
fn weights_that_cannot_be_read_are_known_by_their_predictions() {
    let listing = json!({"data": [{"id": "m", "owned_by": "llamacpp"}]});
    let (server, state) =
        server(json!({"/v1/models": listing, "/props": {"model_path": "/elsewhere/m.gguf"}}));
    let scratch = Scratch::with_sums(2);
    scratch.chat_config("it", &server.url, "m", "");
    let reuses = [-1.0, -1.01, -1.5].map(|logprob| {
        let first = json!({"top_logprobs": [{"logprob": logprob}]});
        state.lock().unwrap()["/completion"] = json!({"completion_probabilities": [first]});
        reused(&scratch)
    });
    assert_eq!(reuses, [false, true, false]);
}

#[test]
fn any_server_is_held_to_its_list_and_ollama_to_its_digest() {
    let now = jiff::Timestamp::now().as_second();
    let listed = |owner, created, root| json!({"data": [{"id": "m", "owned_by": owner, "created": created, "root": root}]});
    for (steps, digests) in [
        ([listed("me", now, "a"), listed("me", now + 9, "a"), listed("me", now, "b")], ["1"; 3]),
        ([listed("me", 5, "a"), listed("me", 5, "a"), listed("me", 6, "a")], ["1"; 3]),
        (
            [listed("library", 5, ""), listed("library", 6, ""), listed("library", 6, "")],
            ["1", "1", "2"],
        ),
    ] {
        let ((server, state), scratch) = (server(json!({})), Scratch::with_sums(2));
        scratch.chat_config("it", &server.url, "m", "");
        let reuses = steps.into_iter().zip(digests).map(|(list, digest)| {
            let tags = json!({"models": [{"name": "m:latest", "digest": digest}]});
            *state.lock().unwrap() = json!({"/v1/models": list, "/api/tags": tags});
            reused(&scratch)
        });
        assert_eq!(Vec::from_iter(reuses), [false, true, false]);
    }
}

#[test]
fn replies_from_while_the_weights_were_swapped_are_not_used() {
    let root = Arc::new(Mutex::new("a"));
    let shared = root.clone();
    let server = Server::start(move |request| {
        let mut root = shared.lock().unwrap();
        *root = if request.sum().is_some_and(|(task, _)| task == 1) { "b" } else { *root };
        match &*request.method {
            "GET" => Response::json(200, json!({"data": [{"id": "m", "root": *root}]})),
            _ => Chat::right(request).stream(),
        }
    });
    let scratch = Scratch::with_sums(3);
    scratch.chat_config("it", &server.url, "m", "").run("run it").exits(3).says("during the run");
    *root.lock().unwrap() = "a";
    assert_eq!(scratch.json("run it --dry-run", 0)["calls"], 9);
}
