//! Settings that a model or a server would round, ignore or change.

use serde_json::json;

use crate::mock::{APIS, Answer, Api};
use crate::support::server::{Response, Server};

#[test]
fn what_a_model_is_known_to_round_or_ignore_is_refused_with_no_call() {
    let (levels, unread) = ("only these levels", "never reaches the model");
    for (api, model, more, found) in [
        (Api::Chat, "gpt-5", "thinking = 'off'", "minimal, low, medium, high"),
        (Api::Responses, "gpt-5.2-2025-12-11", "thinking = 'max'", levels),
        (Api::Chat, "gpt-4.1", "thinking = 'low'", "cannot think"),
        (Api::Anthropic, "claude-opus-5-5", "thinking = 'off'", levels),
        (Api::Anthropic, "claude-opus-4-6", "thinking = 'xhigh'", levels),
        (Api::Anthropic, "claude-opus-5", "thinking_budget = 2000", "takes no budget"),
        (Api::Anthropic, "claude-opus-5", "temperature = 0", unread),
        (Api::Anthropic, "m", "seed = 1", unread),
        (Api::Responses, "m", "seed = 1", unread),
        (Api::Chat, "m", "thinking_budget = 2000", unread),
        (Api::Gemini, "gemini-2.5-pro", "thinking = 'off'", levels),
        (Api::Gemini, "gemini-3.8-flash", "temperature = 0", unread),
        (Api::Gemini, "gemini-4-neon", "extra_body.generationConfig.topP = 0.5", unread),
        (Api::Chat, "gemini/gemini-3.9-flash", "thinking = 'off'", levels),
        (Api::Chat, "m", "provider = 'ollama'\nthinking = 'minimal'", levels),
        (Api::Chat, "m", "provider = 'ollama'\nthinking = 'xhigh'", levels),
        (Api::Chat, "gpt-oss:20b", "provider = 'ollama'\nthinking = 'off'", levels),
        (Api::Responses, "m", "provider = 'ollama'", "calls every reply complete"),
        (Api::Chat, "deepseek-v4-pro", "thinking = 'medium'", "off, low, high, max"),
        (Api::Chat, "m", "provider = 'deepseek'\nthinking = 'xhigh'", levels),
        (Api::Chat, "m", "provider = 'deepseek'\ntemperature = 0", "while thinking"),
        (Api::Chat, "deepseek-v4-flash", "provider = 'deepseek'", "deepseek-flash answers"),
    ] {
        let server = api.honest();
        let scratch = api.project(&server, 1, model, &format!("allow_unverified = true\n{more}"));
        scratch.run("run it").exits(3).says(found).says("remedy");
        assert!(server.requests().is_empty(), "{model} {more}");
    }
}

#[test]
fn the_config_can_override_the_table() {
    for (api, model, more) in [
        (Api::Chat, "gpt-5", "thinking = 'off'\nsupports.thinking = ['off', 'high']"),
        (Api::Gemini, "gemini-3.8-flash", "temperature = 0\nsupports.temperature = 'always'"),
        (Api::Chat, "m", "provider = 'deepseek'\nthinking = 'off'\ntemperature = 0"),
    ] {
        api.project(&api.honest(), 1, model, more).run("run it").exits(0);
    }
}

#[test]
fn a_budget_is_verified_and_two_names_for_one_budget_are_one_config() {
    for (api, model) in [(Api::Anthropic, "claude-haiku-4-5"), (Api::Gemini, "gemini-2.5-flash")] {
        let server = api.honest();
        let scratch = api.project(&server, 1, model, "thinking = 'low'");
        scratch.config("same", &api.config(&server, model, "thinking_budget = 2048"));
        scratch.config("more", &api.config(&server, model, "thinking = 'high'"));
        scratch.run("preflight it more").exits(0).says("a budget of 16384 tokens");
        scratch.run("preflight it same").exits(3).says("never reaches the model");
        let deaf = api.serve(move |request| api.right(request).stream());
        api.project(&deaf, 1, "m", "thinking_budget = 2048").run("run it").exits(3);
    }
}

#[test]
fn anthropics_cap_must_leave_room_above_the_budget() {
    let (api, server) = (Api::Anthropic, Api::Anthropic.honest());
    let tight = api.project(&server, 1, "claude-haiku-4-5", "thinking = 'high'\nmax_tokens = 4000");
    tight.run("run it").exits(2).says("raise `max_tokens`");
    api.project(&server, 1, "claude-haiku-4-5", "thinking = 'high'").run("run it").exits(0);
    let calls = server.requests().into_iter().filter(|request| api.is_call(request));
    assert!(calls.map(|call| call.body["max_tokens"].as_u64()).all(|cap| cap > Some(16_384)));
}

#[test]
fn anthropics_own_list_of_efforts_is_believed() {
    let server = Server::start(|request| match &*request.path {
        "/v1/models/new" => {
            let effort = json!({"high": {"supported": true}, "max": {"supported": false}});
            Response::json(200, json!({"capabilities": {"effort": effort}}))
        }
        _ => Api::Anthropic.behave(request),
    });
    for (level, code) in [("high", 0), ("max", 3)] {
        let scratch = Api::Anthropic.project(&server, 1, "new", &format!("thinking = '{level}'"));
        scratch.run("preflight it").exits(code);
    }
}

#[test]
fn a_vendors_default_level_is_the_same_as_naming_it() {
    let server = Api::Chat.honest();
    let scratch = Api::Chat.project(&server, 1, "gpt-5.2", "provider = 'openai'");
    scratch.config(
        "off",
        &Api::Chat.config(&server, "gpt-5.2", "provider = 'openai'\nthinking = 'off'"),
    );
    scratch.run("compare it off").exits(3).says("both sides: off");
}

#[test]
fn every_reply_is_held_to_the_tier() {
    for api in APIS {
        let server = api.serve(move |request| {
            let late = request.sum().is_some_and(|(task, _)| task == 3);
            Answer { tier: Some(if late { "priority" } else { "standard" }), ..api.right(request) }
                .stream()
        });
        let vendor = format!("provider = '{}'", api.vendor());
        let run = |more: &str| api.project(&server, 5, "m", more).run("run it --reps 1");
        run(&vendor).exits(3).says("served in the priority tier");
        run("service_tier = 'priority'").exits(3).says("served in the standard tier");
        run(&format!("{vendor}\nservice_tier = 'auto'")).exits(0);
    }
}
