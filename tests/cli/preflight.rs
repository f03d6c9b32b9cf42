//! Each way in which a run can differ from its label.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use serde_json::{Value, json};

use crate::support::chat::{self, Chat};
use crate::support::server::{Response, Server};
use crate::support::{Ran, Scratch};

fn preflight(server: &Server, model: &str, more: &str) -> Ran {
    Scratch::with_sums(4).chat_config("it", &server.url, model, more).run("preflight it")
}

fn evidence(report: &Value, setting: &str) -> Value {
    let checks = report["sides"][0]["checks"].as_array().unwrap();
    checks.iter().find(|check| check["setting"] == setting).unwrap()["evidence"].clone()
}

#[test]
fn an_honest_server_passes_at_both_levels() {
    let (server, scratch) = (chat::models(), Scratch::with_sums(4));
    scratch.chat_config("high", &server.url, "honest", "thinking = 'high'");
    scratch.chat_config("off", &server.url, "honest", "thinking = 'off'\ntemperature = 0.2");
    scratch.run("preflight").matches("preflight_passes");
    assert_eq!(server.task_calls(), 0);
    assert!(scratch.files(".pi-eval").is_empty());
}

#[test]
fn reasoning_that_was_turned_off_is_refused_before_any_task() {
    let (server, scratch) = (chat::models(), Scratch::with_sums(4));
    scratch.chat_config("off", &server.url, "thinks", "thinking = 'off'\nallow_unverified = true");
    scratch.run("run off").matches("refused_thinking_off");
    let refusal = &scratch.json("run off", 3)["refusals"][0];
    assert_eq!((&refusal["side"], &refusal["setting"]), (&json!("off"), &json!("thinking")));
    assert_eq!(server.task_calls(), 0);
}

#[test]
fn an_ignored_level_is_refused_even_on_trust() {
    let more = "thinking = 'high'\nallow_unverified = true";
    preflight(&chat::models(), "good", more).exits(3).says("the server ignores the level");
}

#[test]
fn no_evidence_refuses_unless_allowed_and_then_every_report_says_so() {
    let (server, scratch) = (chat::models(), Scratch::with_sums(4));
    preflight(&server, "mute", "thinking = 'high'").exits(3).says("allow_unverified");
    scratch.chat_config("it", &server.url, "mute", "thinking = 'high'\nallow_unverified = true");
    scratch.run("run it --record saved").exits(0).says("UNVERIFIED");
    scratch.run("run @it").exits(0).says("UNVERIFIED");
    scratch.config("saved", "backend = 'recorded'\nanswers = ['saved/it-r1.json']");
    scratch.run("run saved").exits(0).says("UNVERIFIED");
}

#[test]
fn consent_is_needed_again_for_stored_replies() {
    let (server, scratch) = (chat::models(), Scratch::with_sums(4));
    scratch.chat_config(
        "trusting",
        &server.url,
        "mute",
        "thinking = 'high'\nallow_unverified = true",
    );
    scratch.chat_config("strict", &server.url, "mute", "thinking = 'high'");
    scratch.run("run trusting").exits(0);
    scratch.run("run strict").exits(3);
}

#[cfg(unix)]
#[test]
fn stored_evidence_does_not_vouch_for_other_claims() {
    let (scratch, command) =
        (Scratch::with_sums(1), "backend = 'command'\ncommand = ['cat']\ninputs = []");
    scratch.config("plain", command).config("claims", &format!("{command}\nmodel = 'big'"));
    scratch.config("trusting", &format!("{command}\nmodel = 'big'\nallow_unverified = true"));
    scratch.run("run plain").exits(0);
    scratch.run("run claims").exits(3);
    scratch.run("run trusting").exits(0).says("UNVERIFIED");
    scratch.run("run trusting --fresh").exits(0);
    assert!(!scratch.run("run plain").exits(0).stdout.contains("big"));
}

#[test]
fn a_server_that_rejects_nonsense_is_accepted() {
    let (server, scratch) = (chat::models(), Scratch::with_sums(4));
    scratch.chat_config("it", &server.url, "secretive", "thinking = 'high'");
    assert_eq!(evidence(&scratch.json("preflight it", 0), "thinking"), "accepted");
}

#[test]
fn an_adaptive_model_may_skip_reasoning_on_every_task() {
    let (server, scratch) = (chat::models(), Scratch::with_sums(30));
    scratch.chat_config("it", &server.url, "adaptive", "thinking = 'high'");
    scratch.run("run it").exits(0);
    scratch.run("run it").exits(0).says("90 stored replies reused");
}

#[test]
fn a_level_that_is_parsed_but_never_obeyed_is_refused() {
    let (server, scratch) = (chat::models(), Scratch::with_sums(30));
    preflight(&server, "deaf", "thinking = 'high'").exits(3).says("no reasoning on 5 hard probes");
    scratch.chat_config("it", &server.url, "deaf", "thinking = 'high'\nallow_unverified = true");
    scratch.run("run it").exits(3).says("none of 90 replies has any reasoning");
}

#[test]
fn another_model_is_refused_unless_it_is_declared() {
    let server =
        chat::serve(|request| Chat { model: "big-mini".into(), ..Chat::right(request) }.stream());
    preflight(&server, "big", "").exits(3).says("big-mini answered");
    preflight(&server, "big", "served_as = ['big-mini']").exits(0);
    preflight(&chat::models(), "absent", "").exits(3).says("No such model");
}

#[test]
fn a_model_that_changes_during_the_run_is_refused_and_its_replies_are_never_graded() {
    let calls = AtomicUsize::new(0);
    let server = chat::serve(move |request| match calls.fetch_add(1, SeqCst) {
        10 => Chat { model: "other".into(), text: "7".into(), ..Chat::right(request) }.stream(),
        _ => Chat::right(request).stream(),
    });
    let scratch = Scratch::with_sums(100);
    scratch.chat_config("it", &server.url, "one", "");
    scratch.run("run it --reps 1 --concurrency 2").exits(3).says("other answered");
    assert!(server.task_calls() < 20);
    assert_eq!(scratch.json("run it --reps 1", 0)["passed"], 100);
    assert_eq!(server.task_calls(), 101);
}

#[test]
fn a_new_snapshot_is_not_mixed_with_stored_replies() {
    let moved = Arc::new(AtomicBool::new(false));
    let seen = moved.clone();
    let server = chat::serve(move |request| {
        let model = if seen.load(SeqCst) { "m-2027-01-01" } else { "m-2026-01-01" };
        Chat { model: model.into(), ..Chat::right(request) }.stream()
    });
    let scratch = Scratch::with_sums(4);
    scratch.chat_config("it", &server.url, "m", "").run("run it --reps 1").exits(0);
    moved.store(true, SeqCst);
    scratch.run("run it --reps 2").exits(0).says("m-2026-01-01 answered then");
    assert_eq!(server.task_calls(), 12);
}

#[test]
fn reasoning_in_the_middle_of_a_run_is_refused() {
    let server = chat::serve(|request| match request.sum() {
        Some((7, sum)) => {
            Chat { text: format!("<think>hm</think>{sum}"), ..Chat::right(request) }.stream()
        }
        _ => Chat::right(request).stream(),
    });
    let scratch = Scratch::with_sums(10);
    scratch.chat_config("it", &server.url, "m", "thinking = 'off'");
    scratch.run("run it").exits(3).says("the model reasoned");
}

#[test]
fn one_config_under_two_names_is_refused_with_no_call() {
    let (server, scratch) = (chat::models(), Scratch::with_sums(4));
    scratch.chat_config("a", &server.url, "good", "");
    let respelt = "template = '{{ prompt }}'\nsystem = ''\nprice = { input = 1, output = 2 }";
    scratch.chat_config("b", &server.url.replace("127.0.0.1", "localhost"), "good", respelt);
    scratch.run("compare a b").matches("refused_same_config");
    scratch.run("compare a a").exits(3);
    assert!(server.requests().is_empty());
}

#[test]
fn a_difference_that_never_reaches_the_model_is_refused() {
    let (server, scratch) = (chat::models(), Scratch::with_sums(4));
    scratch.chat_config("low", &server.url, "thinks", "thinking = 'low'");
    scratch.chat_config("high", &server.url, "thinks", "thinking = 'high'");
    scratch.chat_config(
        "polite",
        &server.url,
        "thinks",
        "thinking = 'high'\nsystem = 'Be polite.'",
    );
    scratch.chat_config("off", &server.url, "good", "thinking = 'off'");
    scratch.chat_config("unset", &server.url, "good", "");
    for pair in ["low high", "low polite", "off unset"] {
        scratch.run(&format!("compare {pair}")).exits(3).says("never reaches the model");
    }
    assert_eq!(server.task_calls(), 0);
    scratch.run("compare high polite").exits(0);
    scratch.config("warm", "backend = 'command'\ncommand = ['cat']\ntemperature = 1");
    scratch.run("run warm").exits(3).says("never reaches the model");
}

#[test]
fn tools_that_the_server_drops_are_refused() {
    let tools = "tools = [{ name = 'lookup' }]";
    preflight(&chat::models(), "good", tools).exits(3).says("the server drops them");
    let counting = chat::serve(|request| {
        Chat { input_tokens: request.text.len() as u64, ..Chat::right(request) }.stream()
    });
    preflight(&counting, "good", tools).exits(0).says("input tokens");
}

/// A llama.cpp server whose template has no thinking switch, with weights of a size that can change.
fn llama(size: Arc<AtomicUsize>) -> Server {
    Server::start(move |request| match &*request.path {
        "/v1/models" => {
            let meta = json!({"n_params": 135, "size": size.load(SeqCst)});
            Response::json(
                200,
                json!({"data": [{"id": "small", "owned_by": "llamacpp", "meta": meta}]}),
            )
        }
        "/apply-template" => Response::json(200, json!({"prompt": "<user>Hello."})),
        _ => Chat { reasoning_tokens: None, ..Chat::right(request) }.stream(),
    })
}

#[test]
fn a_local_server_is_recognised_and_held_to_its_template() {
    let server = llama(Arc::default());
    preflight(&server, "small", "thinking = 'high'\nallow_unverified = true").exits(3);
    preflight(&server, "small", "thinking = 'off'").exits(0);
    let last = server.requests().into_iter().rfind(|request| request.path.ends_with("completions"));
    assert_eq!(last.unwrap().body["chat_template_kwargs"]["enable_thinking"], false);
}

#[test]
fn other_weights_under_the_same_name_do_not_inherit_stored_replies() {
    let size = Arc::new(AtomicUsize::new(100));
    let (server, scratch) = (llama(size.clone()), Scratch::with_sums(4));
    scratch.chat_config("it", &server.url, "small", "").run("run it --reps 1").exits(0);
    size.store(50, SeqCst);
    scratch.run("run it --reps 1").exits(0).says("asking afresh");
    assert_eq!(server.task_calls(), 8);
}
