//! Real models under llama.cpp, as `scripts/local-models.sh` serves them.

use crate::support::Scratch;

const MODELS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/models");

#[test]
#[ignore = "needs llama-server"]
fn a_level_or_a_model_that_the_server_ignores_is_refused() {
    let (scratch, url) = (Scratch::with_sums(1), "http://127.0.0.1:8135");
    scratch.chat_config("high", url, "smollm2-135m", "thinking = 'high'\nallow_unverified = true");
    scratch.chat_config("other", url, "smollm2-360m", "");
    scratch.chat_config("tools", url, "smollm2-135m", "tools = [{ name = 'lookup' }]");
    scratch.run("run high").exits(3).says("the server ignores the level");
    scratch.run("run other").exits(3).says("smollm2-135m answered");
    scratch.run("run tools").exits(3).says("the server drops them");
}

#[test]
#[ignore = "needs llama-server"]
fn two_real_models_are_compared_live_and_then_from_the_store() {
    let scratch = Scratch::new();
    let starter = include_str!("../../tasks/starter.toml").split("[[tasks]]");
    let tasks = starter.filter(|task| task.contains("\"geography\""));
    scratch.write("suite.toml", &tasks.map(|task| format!("[[tasks]]{task}")).collect::<String>());
    let line = format!(
        "compare {MODELS}/smollm2-360m.toml {MODELS}/smollm2-135m.toml --suite suite.toml --reps 2 --concurrency 2 --format json"
    );
    let [live, again] = [(); 2].map(|()| scratch.run(&line).json());
    for side in ["a", "b"] {
        assert!(live[side]["pass_rate"].as_f64() > Some(0.3), "{live}");
        assert_eq!(live[side]["pass_rate"], again[side]["pass_rate"]);
    }
    assert!(live["spend"]["calls"].as_u64() >= Some(48));
    assert_eq!(again["spend"]["calls"], 0);
}
