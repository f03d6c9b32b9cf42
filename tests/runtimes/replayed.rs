//! Captured output of the real CLIs, replayed by small scripts that stand in for them.

use serde_json::{Value, json};

use crate::support::{Ran, Scratch};
use crate::{evidence, replies};

const ONE_SHOT: &str = r#"
here=$(dirname "$0")
case $1 in
--version) cat "$here/version"; exit ;;
debug) echo '{"models":[{"slug":"listed","supported_reasoning_levels":[{"effort":"low"}]}]}'; exit ;;
esac
cat >/dev/null
env >"$here/environment"
cat "$here/capture"
exit "$(cat "$here/code")"
"#;

const RPC: &str = r#"
here=$(dirname "$0")
echo >>"$here/starts"
while read -r line; do
    case $line in
    *new_session*) echo '{"type":"response","success":true}' ;;
    *'"{}"'*) cat "$here/facts"; echo '{"type":"response","success":true}' ;;
    *) cat "$here/facts" "$here/capture" ;;
    esac
done
"#;

/// A project in which the config `it` replays a capture, whose name holds its exit code.
fn replay(capture: &str, model: &str, more: &str) -> Scratch {
    let (backend, name) = capture.split_once('/').unwrap();
    let file = format!("{}/tests/runtimes/captures/{capture}.jsonl", env!("CARGO_MANIFEST_DIR"));
    let facts = json!({
        "version": "1.11.0", "listed": true, "thinking": "off", "tools": [],
        "model": {"id": model, "contextWindow": 8192},
    });
    let facts = json!({"type": "extension_ui_request", "statusKey": "pi-eval", "statusText": facts.to_string()});
    let scratch = Scratch::with_sums(1);
    let command =
        json!(["sh", "-c", if backend == "pi" { RPC } else { ONE_SHOT }, scratch.path("cli")]);
    scratch
        .write("capture", &std::fs::read_to_string(file).unwrap())
        .write("code", name.split_once(".exit").map_or("0", |(_, code)| code))
        .write("version", "1.0")
        .write("facts", &format!("{facts}\n"))
        .config(
            "it",
            &format!("backend = '{backend}'\nmodel = '{model}'\ncommand = {command}\n{more}"),
        );
    scratch
}

fn run(capture: &str, model: &str, more: &str) -> Ran {
    replay(capture, model, more).run("run it --reps 1")
}

fn reply(capture: &str, model: &str) -> Value {
    let scratch = replay(capture, model, "allow_unverified = true");
    let ran = scratch.run("run it --reps 1");
    replies(&scratch).pop().unwrap_or_else(|| panic!("{capture}: {ran:?}"))
}

const CLAUDE_OK: &str = "claude-code/ok-with-get-settings.exit0";

#[test]
fn a_cut_or_empty_reply_is_never_graded() {
    for (capture, model, outcome, text) in [
        ("claude-code/cut-then-continued.exit0", "sonnet", "truncated", "first half"),
        ("claude-code/cut-every-time.exit1", "sonnet", "truncated", "part"),
        ("claude-code/empty.exit0", "sonnet", "empty", ""),
        ("codex/cut.exit1", "listed", "truncated", "part"),
        ("codex/empty.exit0", "listed", "empty", ""),
        ("gemini-cli/empty.exit0", "gemini-3.8-flash", "empty", ""),
        ("pi/json-length", "smollm2-360m", "truncated", "The capital of"),
        ("pi/json-thinking-only", "smollm2-think", "empty", ""),
    ] {
        let reply = reply(capture, model);
        assert_eq!(
            (&reply["outcome"], &reply["text"]),
            (&json!(outcome), &json!(text)),
            "{capture}"
        );
    }
    // This capture has no telemetry, and without that a cut looks like a success.
    run("gemini-cli/cut.exit0", "gemini-3.8-flash", "").exits(2).says("that the reply is whole");
}

#[test]
fn cached_tokens_are_counted_once_and_cost_is_the_runtimes() {
    let claude = reply(CLAUDE_OK, "claude-sonnet-4-6");
    assert_eq!(claude["usage"], json!({"input": 100, "cache_read": 20, "output": 10}));
    assert_eq!((&claude["text"], &claude["cost_usd"]), (&json!("4"), &json!("0.000456")));
    let codex = reply("codex/ok.exit0", "listed");
    assert_eq!(
        codex["usage"],
        json!({"input": 100, "cache_read": 20, "output": 10, "reasoning": 4})
    );
}

#[test]
fn a_price_that_claude_code_guessed_is_not_used() {
    let scratch = replay(CLAUDE_OK, "claude-sonnet-4-6", "");
    scratch.write("capture", &scratch.read("capture").replace(":\"list\"", ":\"unknown\""));
    scratch.run("run it --reps 1").exits(0);
    assert_ne!(replies(&scratch)[0]["cost_usd"], "0.000456");
}

#[test]
fn an_error_is_never_taken_for_a_reply() {
    for (capture, model, code, said) in [
        ("claude-code/http-401.exit1", "sonnet", 2, "Failed to authenticate"),
        ("claude-code/slash-prompt-swallowed.exit0", "sonnet", 2, "never reached the model"),
        ("codex/http-401.exit1", "listed", 2, "401 Unauthorized"),
        ("codex/http-400.exit1", "listed", 3, "mock error 400"),
        ("gemini-cli/http-400.exit144", "gemini-3.8-flash", 3, "mock error 400"),
        ("pi/json-connection-error", "server-down", 4, "ECONNREFUSED"),
    ] {
        run(capture, model, "").exits(code).says(said);
    }
}

#[test]
fn another_model_level_or_set_of_tools_is_refused() {
    for (capture, model, more, found) in [
        ("claude-code/model-fallback.exit0", "sonnet", "", "Switched to Sonnet 5.5"),
        ("claude-code/other-model-served.exit0", "claude-sonnet-5-6", "", " answered"),
        (CLAUDE_OK, "claude-sonnet-4-6", "thinking = 'xhigh'", "at high"),
        (CLAUDE_OK, "claude-sonnet-4-6", "tools = ['Bogus']", "offers none"),
        ("pi/json-wrong-model-answered", "claims-reasoning", "", "smollm2-360m answered"),
        ("pi/json-ok", "smollm2-360m", "thinking = 'high'", "at off"),
        ("codex/ok.exit0", "listed", "thinking = 'max'", "use one of: low"),
        ("codex/ok.exit0", "listed", "tools = ['bogus']", "no tool bogus"),
    ] {
        run(capture, model, &format!("{more}\nallow_unverified = true")).exits(3).says(found);
    }
}

#[test]
fn a_setting_that_a_runtime_cannot_deliver_is_refused() {
    for (capture, more) in [
        (CLAUDE_OK, "temperature = 0"),
        (CLAUDE_OK, "thinking = 'minimal'"),
        ("codex/ok.exit0", "max_tokens = 100"),
        ("gemini-cli/cut.exit0", "thinking = 'xhigh'"),
    ] {
        run(capture, "m", more).exits(3).says("never reaches the model");
    }
    run("gemini-cli/cut.exit0", "m", "system = '${SubAgents}'").exits(3).says("replaces");
    run(CLAUDE_OK, "m", "thinking = 'banana'").exits(2);
    run(CLAUDE_OK, "m", "extensions = []").exits(2).says("does not use `extensions`");
}

#[test]
fn a_kit_that_is_badly_written_is_placed_and_explained() {
    for (more, says) in [
        ("instructions = 'nowhere.md'", "nowhere.md"),
        ("settings = 'own.json'", "`env.ANTHROPIC_BASE_URL` would overrule the config"),
        ("settings = 'capture'", "write a JSON object"),
        ("mcp.a = {}", "not one program or one address"),
        ("mcp.'a b'.command = 'cat'", "a name that no CLI takes"),
        ("mcp.a = { command = 'cat', cwd = '.' }", "unknown field `cwd`"),
        ("mcp.a = { command = 'cat', env.API_TOKEN = 'x9Kq2mW7pL4vN8rT' }", "has a secret"),
        ("max_turns = 0", "at least one call"),
    ] {
        let scratch = replay(CLAUDE_OK, "sonnet", more);
        scratch.write("own.json", r#"{"env": {"ANTHROPIC_BASE_URL": "http://127.0.0.1:9"}}"#);
        scratch.run("run it").exits(2).says("pi-eval.toml:").says(says);
    }
    let scratch = replay(CLAUDE_OK, "sonnet", "");
    let plain = scratch.read("pi-eval.toml").split_once("[config.it]").unwrap().1.to_owned();
    scratch.config("empty", &format!("{plain}skills = []\nmcp = {{}}"));
    scratch.run("compare empty it").exits(3).says("the same settings");
}

#[test]
fn codex_vouches_only_for_a_listed_model_on_its_vendors_server() {
    let report = replay("codex/ok.exit0", "listed", "").json("preflight it", 0);
    assert_eq!(evidence(&report, "model"), "resolved");
    run("codex/ok.exit0", "unlisted", "").exits(3).says("allow_unverified");
    run("codex/ok.exit0", "listed", "base_url = 'http://127.0.0.1:1'").exits(3).says("unverified");

    let scratch = replay("codex/ok.exit0", "listed", "");
    let item =
        json!({"type": "item.completed", "item": {"type": "error", "message": "model rerouted"}});
    scratch.write("capture", &format!("{item}\n{}", scratch.read("capture")));
    scratch.run("run it").exits(3).says("model rerouted");
}

#[test]
fn another_version_or_server_does_not_inherit_stored_replies() {
    let scratch = replay(CLAUDE_OK, "claude-sonnet-4-6", "");
    let reuses =
        |scratch: &Scratch| scratch.run("run it --reps 1").exits(0).stdout.contains("reused");
    assert_eq!((reuses(&scratch), reuses(&scratch)), (false, true));
    assert!(!reuses(scratch.write("version", "1.1")));
    assert!(!reuses(&scratch.env("ANTHROPIC_BASE_URL", "http://127.0.0.1:1")));
}

#[test]
fn a_server_that_the_config_names_never_gets_the_users_key_or_login() {
    let environment = |more| {
        let scratch =
            replay(CLAUDE_OK, "claude-sonnet-4-6", more).env("ANTHROPIC_API_KEY", "users-key");
        scratch.run("preflight it").exits(0);
        scratch.read("environment")
    };
    let (own, named) = (environment(""), environment("base_url = 'http://127.0.0.1:1'"));
    for login in ["users-key", "CLAUDE_SECURESTORAGE_CONFIG_DIR"] {
        assert!(own.contains(login) && !named.contains(login), "{login}");
    }
    run(CLAUDE_OK, "m", "api_key_env = 'UNSET_KEY'").exits(2).says("UNSET_KEY");
}

#[test]
fn a_login_token_in_an_error_is_redacted() {
    let scratch = replay("codex/http-401.exit1", "listed", "");
    scratch.write("home/.codex/auth.json", r#"{"tokens": {"access_token": "dummy-0123456789"}}"#);
    scratch.write("capture", &scratch.read("capture").replace("mock error", "dummy-0123456789"));
    scratch.run("run it").exits(2).says("Unauthorized: [redacted]");
}

#[test]
fn a_token_that_is_refreshed_reaches_the_users_own_file() {
    let scratch = replay("codex/ok.exit0", "listed", "");
    let refresh = "echo fresh >$CODEX_HOME/auth.json; env >";
    scratch.write("pi-eval.toml", &scratch.read("pi-eval.toml").replace("env >", refresh));
    scratch.write("home/.codex/auth.json", "stale").run("preflight it").exits(0);
    assert_eq!(scratch.read("home/.codex/auth.json"), "fresh\n");
}

#[test]
fn pi_starts_no_more_processes_than_calls_in_flight() {
    let scratch = replay("pi/json-ok", "smollm2-360m", "");
    assert_eq!(scratch.json("run it --reps 30 --concurrency 2", 0)["missing"], 0);
    // One more is started first, to learn what the config resolves to.
    assert!(scratch.read("starts").len() <= 3);
}

#[test]
fn a_missing_program_is_named() {
    let scratch = Scratch::with_sums(1);
    scratch.config("it", "backend = 'codex'\nmodel = 'm'\ncommand = ['./absent']");
    scratch.run("run it").exits(2).says("cannot be started").says("is installed");
}

#[test]
fn a_transcript_of_ten_megabytes_is_stored_and_shown() {
    let scratch = replay(CLAUDE_OK, "sonnet", "allow_unverified = true");
    let step = |number: usize| {
        let id = format!("call-{number}");
        let call =
            json!({"type": "tool_use", "id": id, "name": "Bash", "input": {"command": "make"}});
        let output = format!("{}end of {number}", "compiling a long line of output\n".repeat(1600));
        let result = json!({"type": "tool_result", "tool_use_id": id, "content": output});
        let asked = json!({"type": "assistant", "message": {"id": id, "content": [call]}});
        format!("{asked}\n{}\n", json!({"type": "user", "message": {"content": [result]}}))
    };
    let steps = String::from_iter((0..200).map(step));
    assert!(steps.len() > 10_000_000);
    scratch.write("capture", &(steps + &scratch.read("capture")));
    let page = scratch.run("run it --reps 1 --format html").exits(0).stdout;
    assert!(page.len() < 1_000_000 && page.contains("end of 199"), "{}", page.len());
    assert_eq!(scratch.run("show it t0").stdout.matches("end of ").count(), 200);
    let line = scratch.run("show it t0 --format jsonl").json();
    assert_eq!(line["turns"].as_array().unwrap().len(), 401);
}
