//! Real models under llama.cpp, as `scripts/local-models.sh` serves them.

use std::process::{Child, Stdio};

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

#[test]
#[ignore = "needs llama-server"]
fn a_restart_costs_no_replies_and_a_file_that_is_overwritten_costs_all() {
    let (models, scratch) = (std::env::var("PI_EVAL_MODELS").unwrap(), Scratch::with_sums(2));
    let port = free_port();
    let url = format!("http://127.0.0.1:{port}");
    scratch.chat_config("it", &url, "m", "max_tokens = 4");
    let mut weights = std::fs::read(format!("{models}/smollm2-135m.gguf")).unwrap();
    let reused = [0, 0, 1].map(|change| {
        let middle = weights.len() / 2;
        weights[middle] ^= change;
        std::fs::write(scratch.path("m.gguf"), &weights).unwrap();
        let mut server = serve(&scratch, port, "-m m.gguf");
        let ran = scratch.run("run it --reps 1 --format json");
        server.kill().and_then(|()| server.wait()).unwrap();
        ran.json()["config"]["reused"].clone()
    });
    assert_eq!(reused, [0, 2, 0]);
    assert!(scratch.store_text().contains("predictions"));
}

#[test]
#[ignore = "needs llama-server"]
fn a_vision_model_sees_the_picture_through_each_api_and_a_text_model_is_refused() {
    let (models, scratch, port) =
        (std::env::var("PI_EVAL_MODELS").unwrap(), Scratch::with_sums(0), free_port());
    std::fs::write(scratch.path("circle.png"), include_bytes!("circle.png")).unwrap();
    let task = r#"{"prompt": "What color is the circle?", "images": "circle.png", "grader": "exact", "expected": "green"}"#;
    scratch.write("suite.jsonl", task).chat_config(
        "blind",
        "http://127.0.0.1:8135",
        "smollm2-135m",
        "",
    );
    scratch.run("run blind").exits(3).says("image input is not supported");
    let mut server = serve(
        &scratch,
        port,
        &format!("-m {models}/smolvlm.gguf --mmproj {models}/smolvlm-vision.gguf"),
    );
    let runs = ["openai", "openai-responses", "anthropic"].map(|backend| {
        let address = format!("base_url = 'http://127.0.0.1:{port}'\nmodel = 'm'\nmax_tokens = 24");
        scratch.config(backend, &format!("backend = '{backend}'\n{address}\ntemperature = 0"));
        scratch.run(&format!("run {backend} --reps 1 --format json"))
    });
    server.kill().and_then(|()| server.wait()).unwrap();
    assert_eq!(runs.map(|ran| ran.exits(0).json()["passed"].clone()), [1, 1, 1]);
}

fn free_port() -> u16 {
    std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// Starts a server of the test's own, whose model is called `m`.
fn serve(scratch: &Scratch, port: u16, files: &str) -> Child {
    let program = format!("{}/llama/bin/llama-server", std::env::var("PI_EVAL_MODELS").unwrap());
    let arguments =
        format!("{files} --alias m --host 127.0.0.1 --port {port} -c 512 -np 1 -t 1 --offline");
    let mut server = scratch.program(&program, &Vec::from_iter(arguments.split(' ')));
    let server = server.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let health = format!(
        "-fs --noproxy * --retry 60 --retry-delay 1 --retry-all-errors http://127.0.0.1:{port}/health"
    );
    scratch.program("curl", &Vec::from_iter(health.split(' '))).output().unwrap();
    server
}
