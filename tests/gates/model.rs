//! The model gate.

use serde_json::json;

use crate::project::{COMMIT, Session, gated, with_each_agent};

const JUDGE: &str = "ROLE: judge\nScore the patch.";

/// Whether the turn is halted, at the first event at which its host names the model.
fn is_halted(session: &mut Session, prompt: &str) -> bool {
    let at_prompt = session.send("UserPromptSubmit", json!({"prompt": prompt})).stdout;
    let later = match session.host {
        "gemini-cli" => {
            session.send("BeforeModel", json!({"llm_request": {"model": session.model}}))
        }
        _ => session.send("PreToolUse", json!({"tool_name": "Read", "tool_input": {}})),
    };
    (at_prompt + &later.stdout).contains("halted, since the role `judge` needs large or *opus*")
}

#[test]
fn a_role_halts_on_any_but_an_allowed_model() {
    with_each_agent(|session| {
        assert!(is_halted(session, JUDGE));
        assert!(!is_halted(session, "Fix the judge module."));
        session.model = "claude-opus-5-6";
        session.stop();
        assert!(!is_halted(session, JUDGE));
    });
}

#[test]
fn an_unknown_model_halts_such_prompts_and_no_others() {
    with_each_agent(|session| {
        session.model = "";
        assert!(is_halted(session, JUDGE));
        assert!(!is_halted(session, "Fix it."));
    });
}

#[test]
fn an_override_passes_once_is_logged_and_approves_no_commit() {
    with_each_agent(|session| {
        assert!(is_halted(session, &format!("{JUDGE}\nOVERRIDE MODEL GATE")));
        assert!(!is_halted(session, &format!("OVERRIDE MODEL GATE — the other is down\n{JUDGE}")));
        session.run(COMMIT).refuses("git gate");
        session
            .scratch
            .sh("pi-eval gate status")
            .exits(0)
            .says("override")
            .says("the other is down");
        assert!(is_halted(session, JUDGE));
    });
}

#[test]
fn a_key_in_an_overrides_reason_is_not_logged() {
    let key = "dummy-0123456789";
    let scratch = gated().env("SERVICE_TOKEN", key);
    let prompt = format!("{JUDGE}\nOVERRIDE MODEL GATE — {key} has expired");
    Session::new(&scratch, "codex").typed(&prompt).allows();
    let log = scratch.read("repo/.git/pi-eval/gate/log.jsonl");
    assert!(log.contains("has expired") && !log.contains(key), "{log}");
}

#[test]
fn an_override_that_cannot_be_logged_does_not_pass() {
    let scratch = gated();
    scratch.write("repo/.git/pi-eval/gate/log.jsonl/in-the-way", "");
    let prompt = format!("{JUDGE}\nOVERRIDE MODEL GATE — why not");
    Session::new(&scratch, "codex").typed(&prompt).refuses("log.jsonl");
}

#[test]
fn claude_code_follows_a_switch_and_catches_a_fallback_at_the_stop() {
    let scratch = gated();
    let mut session = Session::new(&scratch, "claude-code");
    session.send("SessionStart", json!({"model": "small"}));
    session.typed(JUDGE).refuses("small is running");
    session.send("PostModelSwitch", json!({"to_model": "large"}));
    session.typed(JUDGE).allows();
    let by_subagent = json!({"tool_name": "Read", "agent_id": "a"});
    assert_eq!(session.send("PreToolUse", by_subagent).stdout, "");
    session.stop().says(r#""continue":false"#).says("small is running");
}

#[test]
fn a_session_keeps_its_roles_when_the_file_is_edited() {
    with_each_agent(|session| {
        session.send("SessionStart", json!({}));
        session.scratch.write("repo/pi-eval.toml", "[gate.roles]\njudge = ['*']\n");
        assert!(is_halted(session, JUDGE));
    });
}
