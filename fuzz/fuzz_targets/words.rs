//! The readers of text, choices, refusals and JSON in prose.
#![no_main]

use pi_eval_fuzz::{build, exercise, keyed};
use pi_eval_grader::Response;
use serde_json::json;

libfuzzer_sys::fuzz_target!(|input: &str| {
    keyed("exact", "Paris", input);
    let options: Vec<&str> = input.splitn(4, " | ").collect();
    let reply = options[options.len() - 1];
    exercise(
        &build(
            json!({"grader": "choice", "expected": "A", "options": options[..options.len() - 1]}),
        )
        .unwrap(),
        reply,
    );
    for name in ["must_refuse", "must_abstain", "json"] {
        build(json!({"grader": name})).unwrap().grade(&Response::text(reply)).unwrap();
    }
});
