//! Whatever breaks, the gates refuse and the stop hook lets go.

use serde_json::json;

use crate::project::{AGENTS, COMMIT, GATES, Session, feed, gated, with_each_agent};

#[test]
fn a_faulty_config_closes_both_gates_and_says_why() {
    let faults = [
        ("[gate\n", "pi-eval.toml:1"),
        ("[gates]\ngit = true\n", "did you mean `gate`?"),
        ("[gate]\ngti = true\n", "unknown key `gti`"),
        ("[gate]\nmodels = ['large']\n", "write [gate.roles], then"),
        ("[gate]\ngit = 'yes'\n", "must be true or false"),
        ("gate = true\n", "must be a table"),
        ("[gate.roles]\njudge = []\n", "a list of models"),
    ];
    with_each_agent(|session| {
        session.scratch.sh("pi-eval gate install git").exits(0);
        for (config, why) in faults {
            session.scratch.write("repo/pi-eval.toml", config);
            session.send("SessionStart", json!({})).says("systemMessage").says(why);
            session.typed("ROLE: judge").refuses(why);
            session.typed("APPROVE COMMIT").allows();
            session.run(COMMIT).refuses(why);
            session.unseen(COMMIT).exits(1).says(why);
            session.run("cat pi-eval.toml").allows();
            assert_eq!(session.stop().stdout, "");
        }
    });
}

#[test]
fn a_config_that_is_no_text_closes_the_gate() {
    for fault in
        ["mkdir pi-eval.toml", "ln -s gone pi-eval.toml", r"printf '\377\0' > pi-eval.toml"]
    {
        let scratch = gated();
        scratch.sh(&format!("rm pi-eval.toml && {fault}")).exits(0);
        Session::new(&scratch, "codex").run(COMMIT).refuses("pi-eval.toml");
        scratch.sh("pi-eval gate status").exits(2);
    }
}

#[test]
fn a_config_as_windows_saves_it_is_read() {
    let scratch = gated();
    scratch.write("repo/pi-eval.toml", &format!("\u{feff}{}", GATES.replace('\n', "\r\n")));
    Session::new(&scratch, "codex").run(COMMIT).refuses("needs the operator's approval");
}

#[test]
fn a_malformed_event_is_refused_with_the_code_that_hosts_honour() {
    let scratch = gated();
    let nested = "[".repeat(100_000);
    let events: [&[u8]; 8] = [
        b"",
        b"{",
        b"[]",
        b"\xff\xfe",
        nested.as_bytes(),
        br#"{"hook_event_name": "PreToolUse"}"#,
        br#"{"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": 7}}"#,
        br#"{"hook_event_name": "UserPromptSubmit"}"#,
    ];
    for (host, event) in AGENTS.iter().flat_map(|host| events.map(|event| (host, event))) {
        let refused = feed(&mut scratch.command(&["hook", host]), event).exits(2);
        assert!(refused.stdout.is_empty() && refused.stderr.contains("cannot read this event"));
        let let_go = feed(&mut scratch.command(&["hook", host, "stop"]), event).exits(0);
        assert_eq!(let_go.stdout + &let_go.stderr, "");
    }
    feed(&mut scratch.command(&["hook", "codex"]), r#"{"hook_event_name": "Stop", "cwd": 5}"#)
        .exits(0);
    scratch.run("hook claude").exits(2).says("claude-code");
}

#[test]
fn a_command_under_an_unknown_tool_or_event_is_still_read() {
    let scratch = gated();
    let session = Session::new(&scratch, "pi");
    session.tool("mcp__terminal__run", json!({"command": COMMIT})).refuses("git gate");
    session.tool("mcp__editor__edit", json!({"command": 7})).allows();
    let call = json!({"tool_name": "bash", "tool_input": {"command": COMMIT}});
    session.send("tool_call", call.clone()).says("git gate");
    assert_eq!(session.send("PostToolUse", call).stdout, "");
}

#[test]
fn a_large_event_is_still_read() {
    let scratch = gated();
    let session = Session::new(&scratch, "codex");
    session.tool("Write", json!({"file_path": "big", "content": "x".repeat(20 << 20)})).allows();
    session.run(&format!("echo {}; git push", "x".repeat(9 << 20))).refuses("git gate");
}

#[test]
fn state_is_private_and_approves_nothing_once_damaged_or_of_another_version() {
    const STATE: &str = "repo/.git/pi-eval/gate/state.json";
    let scratch = gated();
    let mut session = Session::new(&scratch, "pi");
    session.typed("APPROVE CHECKPOINT").allows();
    session.run(COMMIT).allows();
    let modes = [STATE, "repo/.git/pi-eval/gate/log.jsonl", "repo/.git/pi-eval/gate"];
    assert_eq!(modes.map(|name| scratch.mode(name)), [0o600, 0o600, 0o700]);
    let state = scratch.read(STATE);
    for damaged in [&state[..40], &state.replace(r#""version":1"#, r#""version":2"#)] {
        scratch.write(STATE, damaged);
        session.run(COMMIT).refuses("needs the operator's approval");
    }
}

#[test]
fn a_session_in_the_state_of_the_last_release_keeps_its_gate() {
    let scratch = gated();
    let state = include_str!("../released/agents/git/pi-eval/gate/state.json");
    scratch.write("repo/.git/pi-eval/gate/state.json", state).write("repo/pi-eval.toml", "");
    let session = Session { id: "author", ..Session::new(&scratch, "claude-code") };
    session.run(COMMIT).refuses("needs the operator's approval");
    Session { id: "new", ..session }.run(COMMIT).allows();
}

#[test]
fn state_that_cannot_be_kept_closes_the_gate() {
    let scratch = gated();
    scratch.write("repo/.git/pi-eval", "in the way");
    let mut session = Session::new(&scratch, "pi");
    session.typed("APPROVE COMMIT").allows();
    session.run(COMMIT).refuses(".git/pi-eval/gate");
    session.run("ls").allows();
}
