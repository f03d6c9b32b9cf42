//! The real llama-server, through its three APIs. Run under `scripts/local-models.sh`.

use serde_json::{Value, json};

use crate::mock::{outcomes, stored};
use crate::support::Scratch;

const BACKENDS: [&str; 3] = ["openai", "openai-responses", "anthropic"];

fn project(backend: &str, more: &str) -> Scratch {
    std::env::var("PI_EVAL_MODELS").expect("scripts/local-models.sh serves the models");
    let turn = |role, content| json!({"role": role, "content": content});
    let messages: Value = json!([
        turn("user", "What is the capital of Italy?"),
        turn("assistant", "The capital of Italy is Rome."),
        turn("user", "What is the capital of France?"),
    ]);
    let task =
        json!({"id": "paris", "messages": messages, "grader": "contains", "needles": ["Paris"]});
    let scratch = Scratch::with_sums(0);
    let address = "base_url = 'http://127.0.0.1:8135'\ntemperature = 0";
    scratch.write("suite.jsonl", &task.to_string());
    scratch.config("it", &format!("backend = '{backend}'\n{address}\n{more}"));
    scratch
}

#[test]
#[ignore = "needs llama-server"]
fn a_conversation_is_answered_and_has_no_price() {
    for backend in BACKENDS {
        let scratch = project(backend, "model = 'smollm2-135m'\nmax_tokens = 16\nthinking = 'off'");
        assert_eq!(scratch.json("run it --reps 1", 0)["passed"], 1, "{backend}");
        let reply = &stored(&scratch)[0];
        assert!(reply["usage"]["output"].as_u64() > Some(1) && reply["cost_usd"].is_null());
    }
}

#[test]
#[ignore = "needs llama-server"]
fn a_cut_reply_is_truncated_even_where_the_server_does_not_say_so() {
    for backend in BACKENDS {
        let scratch = project(backend, "model = 'smollm2-135m'\nmax_tokens = 2");
        assert_eq!(outcomes(&scratch.json("run it --reps 1", 4)), ["truncated"], "{backend}");
    }
}

#[test]
#[ignore = "needs llama-server"]
fn another_model_an_ignored_level_and_dropped_tools_are_refused() {
    for backend in BACKENDS {
        for (more, found) in [
            ("model = 'nope'", "smollm2-135m answered"),
            ("model = 'smollm2-135m'\nthinking = 'high'", "ignores the level"),
            ("model = 'smollm2-135m'\ntools = [{ name = 'lookup' }]", "drops them"),
        ] {
            project(backend, &format!("max_tokens = 2\n{more}")).run("run it").exits(3).says(found);
        }
    }
}

#[test]
#[ignore = "needs llama-server"]
fn a_follow_up_comes_after_the_models_own_turn() {
    let task = json!({
        "prompt": "What is the capital of Italy?", "followups": "What is the capital of France?",
        "grader": "contains", "needles": ["Paris"],
    });
    for backend in BACKENDS {
        let scratch =
            project(backend, "model = 'smollm2-135m'\nsystem = 'Answer in one short sentence.'");
        assert_eq!(
            scratch.write("suite.jsonl", &task.to_string()).json("run it --reps 1", 0)["passed"],
            1,
            "{backend}"
        );
        assert!(stored(&scratch)[0]["turns"][0]["text"].as_str().unwrap().contains("Rome"));
    }
}
