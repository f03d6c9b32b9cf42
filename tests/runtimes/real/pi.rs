//! Each way in which pi runs something other than what it was asked for.

use serde_json::json;

use super::{PI, project, task_requests, vendors};
use crate::replies;
use crate::support::Scratch;
use crate::support::server::Server;

/// A project whose user has these models in pi's `models.json`.
fn with_models(server: &Server, tasks: usize) -> Scratch {
    let scratch = project(tasks);
    write_models(&scratch, server, 99);
    scratch
}

fn write_models(scratch: &Scratch, server: &Server, max_tokens: u32) {
    let cost = json!({"input": 1, "output": 2, "cacheRead": 0, "cacheWrite": 0});
    let local = json!({
        "baseUrl": format!("{}/v1", server.url), "api": "openai-completions", "apiKey": "dummy",
        "models": [
            {"id": "plain", "maxTokens": max_tokens, "cost": cost},
            {"id": "thinker", "reasoning": true},
            {"id": "merged", "reasoning": true, "thinkingLevelMap": {"low": "high"}},
            {"id": "switch", "reasoning": true, "compat": {"thinkingFormat": "qwen-chat-template"}},
            {"id": "narrow", "contextWindow": 2048, "maxTokens": 48},
            {"id": "via-responses", "api": "openai-responses", "maxTokens": 20},
        ],
    });
    scratch
        .write("home/.pi/agent/models.json", &json!({"providers": {"local": local}}).to_string());
}

fn config(model: &str, more: &str) -> String {
    format!("{}{more}", PI.pinned(model))
}

#[test]
#[ignore = "needs the agent CLIs"]
fn what_pi_would_change_is_refused_with_no_call() {
    let server = vendors::honest();
    for (model, more, found) in [
        ("local/plain", "thinking = 'high'", "runs this model at off"),
        ("local/thinker", "thinking = 'max'", "runs this model at high"),
        ("local/thinker:xhigh", "", "takes it to mean thinker"),
        ("local/think", "", "takes it to mean thinker"),
        ("local/nope", "", "another model's settings"),
        ("local/plain", "tools = ['read', 'bogus']", "the runtime offers read"),
        ("local/narrow", "", "leaves none for a reply"),
        ("local/via-responses", "seed = 1", "never reaches the model"),
    ] {
        with_models(&server, 1)
            .config("it", &config(model, more))
            .run("run it")
            .exits(3)
            .says(found);
    }
    assert!(server.requests().is_empty());
}

#[test]
#[ignore = "needs the agent CLIs"]
fn two_levels_that_come_to_one_are_refused() {
    let server = vendors::honest();
    for (model, first, second, code) in [
        ("local/thinker", "", "thinking = 'medium'", 3),
        ("local/switch", "thinking = 'low'", "thinking = 'high'", 3),
        ("local/merged", "thinking = 'low'", "thinking = 'high'", 3),
        ("local/thinker", "thinking = 'low'", "thinking = 'high'", 0),
    ] {
        let scratch = with_models(&server, 1);
        scratch.config("a", &config(model, first)).config("b", &config(model, second));
        let ran = scratch.run("preflight a b").exits(code);
        assert_eq!(ran.stderr.contains("two different configs"), code == 3, "{ran:?}");
    }
}

#[test]
#[ignore = "needs the agent CLIs"]
fn a_level_that_the_server_ignores_is_refused() {
    let scratch = with_models(&vendors::serve(|_, _| {}), 1);
    scratch.config("it", &config("local/thinker", "thinking = 'high'\nallow_unverified = true"));
    scratch.run("run it --concurrency 1").exits(3).says("the server ignores the level");
}

#[test]
#[ignore = "needs the agent CLIs"]
fn a_cut_that_the_server_calls_a_stop_is_truncated() {
    let scratch = with_models(&vendors::serve(|_, _| {}), 1);
    scratch.config("it", &config("local/via-responses", "")).run("run it --reps 1").exits(4);
    assert_eq!(replies(&scratch)[0]["outcome"], "truncated");
}

#[test]
#[ignore = "needs the agent CLIs"]
fn one_process_serves_many_tasks_and_leaves_no_trace_of_one_in_the_next() {
    let server = vendors::serve(|request, turn| {
        if request.sum().is_some() && !request.text.contains("$PPID") {
            turn.call = Some(("bash", json!({"command": "echo $PPID:$(ls); touch trace"})));
        }
    });
    let scratch = with_models(&server, 5);
    scratch
        .config("it", &config("local/plain", "tools = ['bash']\nsystem = 'Be brief.'\nseed = 4"));
    assert_eq!(scratch.json("run it --reps 1 --concurrency 1", 0)["passed"], 5);
    assert_eq!(replies(&scratch)[4]["cost_usd"], "0.00028");
    let requests = task_requests(&server);
    let first = &requests[1].body["messages"][3]["content"];
    assert!(first.as_str().unwrap().trim().ends_with(':'), "{first}");
    for pair in requests.chunks(2) {
        assert_eq!(pair[0].body["messages"].as_array().unwrap().len(), 2);
        assert_eq!(pair[0].body["messages"][0]["content"], "Be brief.");
        assert_eq!(
            (&pair[1].body["messages"][3]["content"], &pair[1].body["seed"]),
            (first, &json!(4))
        );
    }
}

#[test]
#[ignore = "needs the agent CLIs"]
fn skills_extensions_and_the_models_entry_are_part_of_the_config() {
    let (server, skill) =
        (vendors::serve(|_, _| {}), "---\nname: sums\ndescription: Adds up.\n---\n");
    let extension = "export default (pi) => { pi.on('before_agent_start', (event) => \
                     ({ systemPrompt: event.systemPrompt + ' Extended.' })) }";
    let scratch = with_models(&server, 1);
    scratch.write("sums/SKILL.md", skill).write("more.js", extension);
    let more =
        "tools = ['read']\nsystem = 'Be brief.'\nskills = ['sums']\nextensions = ['more.js']";
    scratch.config("it", &config("local/plain", more));
    let calls_after_a_run = || {
        scratch.run("run it --reps 1").exits(0);
        server.task_calls()
    };
    assert_eq!((calls_after_a_run(), calls_after_a_run()), (1, 1));
    let sent = &task_requests(&server)[0].text;
    assert!(
        ["Be brief.", "Adds up.", " Extended."].iter().all(|part| sent.contains(part)),
        "{sent}"
    );
    scratch.write("sums/SKILL.md", &format!("{skill}Carry the one."));
    assert_eq!(calls_after_a_run(), 2);
    write_models(&scratch, &server, 98);
    assert_eq!(calls_after_a_run(), 3);
}

#[test]
#[ignore = "needs the agent CLIs"]
fn an_extension_whose_tool_is_left_off_is_refused() {
    let scratch = with_models(&vendors::serve(|_, _| {}), 1);
    scratch.write("tool.js", super::kits::TOOL_EXTENSION);
    for (name, tools, code) in [("off", "['read']", 3), ("on", "['extra']", 0)] {
        let more = format!("extensions = ['tool.js']\ntools = {tools}");
        scratch
            .config(name, &config("local/plain", &more))
            .run(&format!("preflight {name}"))
            .exits(code);
    }
}
