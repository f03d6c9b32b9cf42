//! Settings that Claude Code, Codex and Gemini CLI would change or drop with no word.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use super::{CLAUDE, CODEX, Cli, GEMINI, project, vendors};
use crate::replies;
use crate::support::Ran;
use crate::support::server::Server;

fn preflight(cli: &Cli, server: &Server, model: &str, more: &str) -> Ran {
    project(1).config("it", &cli.at(server, model, more)).run("preflight it")
}

#[test]
#[ignore = "needs the agent CLIs"]
fn claude_code_may_not_lower_a_level_or_drop_a_tool() {
    let server = vendors::honest();
    for (model, more, found) in [
        ("claude-sonnet-4-6", "thinking = 'xhigh'", "at high"),
        ("claude-opus-4-5", "thinking = 'max'", "at high"),
        ("claude-haiku-4-5", "thinking = 'low'", "at no level"),
        ("claude-sonnet-5-6", "thinking = 'off'", "the model reasoned"),
        ("claude-sonnet-4-6", "tools = ['Read', 'Bogus']", "the runtime offers Read"),
    ] {
        preflight(&CLAUDE, &server, model, more).exits(3).says(found);
    }
}

#[test]
#[ignore = "needs the agent CLIs"]
fn claude_code_takes_an_alias_and_never_falls_back_from_it() {
    preflight(&CLAUDE, &vendors::honest(), "sonnet", "").exits(0).says("claude-sonnet-5-6");
    let server = Server::start(|_| vendors::error(404, "no such model"));
    preflight(&CLAUDE, &server, "sonnet", "").exits(3);
    assert!(server.requests().iter().all(|request| request.body["model"] == "claude-sonnet-5-6"));
}

#[test]
#[ignore = "needs the agent CLIs"]
fn codex_may_not_send_a_level_that_the_model_lacks_or_the_server_ignores() {
    let server = vendors::serve(|_, turn| turn.reasons = true);
    preflight(&CODEX, &server, "gpt-5.5", "thinking = 'max'").exits(3).says("no such level");
    assert!(server.requests().is_empty());
    let scratch = CODEX.project(&server, 1, "thinking = 'low'");
    scratch.config("high", &CODEX.at(&server, CODEX.model, "thinking = 'high'"));
    scratch.run("compare it high").exits(3).says("never reaches the model");
}

#[test]
#[ignore = "needs the agent CLIs"]
fn codex_gives_an_unknown_model_no_tools_and_does_not_wait_for_a_server_that_is_down() {
    let server = vendors::honest();
    preflight(&CODEX, &server, "my-model", "").exits(0);
    let tools = &server.requests()[0].body["tools"];
    assert!(tools.as_array().is_none_or(Vec::is_empty), "{tools}");

    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let config = format!("{}base_url = 'http://{closed}/v1'", CODEX.pinned(CODEX.model));
    project(1).config("it", &config).run("run it").exits(4).says("check that the server is up");
}

#[test]
#[ignore = "needs the agent CLIs"]
fn gemini_cli_sends_its_settings_and_may_not_drop_a_tool() {
    let server = vendors::serve(|_, _| {});
    let more = "thinking = 'off'\ntools = ['read_file', 'bogus']\ntemperature = 0.25\nseed = 7\nmax_tokens = 99";
    preflight(&GEMINI, &server, GEMINI.model, more).exits(3).says("the runtime offers read_file");
    let sent = &server.requests()[0].body["generationConfig"];
    let sent = format!("{} {} {}", sent["temperature"], sent["seed"], sent["maxOutputTokens"]);
    assert_eq!(sent, "0.25 7 99");
    let thinking = &server.requests().pop().unwrap().body["generationConfig"]["thinkingConfig"];
    assert!(thinking["thinkingBudget"] == 0 && thinking["thinkingLevel"].is_null(), "{thinking}");
}

#[test]
#[ignore = "needs the agent CLIs"]
fn a_second_try_after_an_empty_reply_is_not_graded() {
    for cli in [CLAUDE, GEMINI] {
        let calls = AtomicUsize::new(0);
        let server = vendors::serve(move |request, turn| {
            if request.sum().is_some() && calls.fetch_add(1, SeqCst) == 0 {
                turn.text.clear();
            }
        });
        let scratch = cli.project(&server, 1, "");
        scratch.run("run it --reps 1").exits(4);
        assert_eq!(replies(&scratch)[0]["outcome"], "empty", "{}", cli.program);
    }
}
