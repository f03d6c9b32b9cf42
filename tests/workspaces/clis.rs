//! The real agent CLIs at work in the sandbox, driven by a scripted model.

use serde_json::{Value, json};

use crate::support::Scratch;
use crate::support::hosts::{CLAUDE, CODEX, Cli, GEMINI, KEY, PI};
use crate::support::server::Server;
use crate::support::vendors::{Heard, serve};
use crate::{FIX, project};

/// A model that runs `script` on hearing any prompt, a probe's too, and then stops.
fn model(script: String) -> Server {
    serve(move |request, turn| match request.heard() {
        Heard::Prompt(_) => turn.shell(request, &script),
        Heard::ToolResult(_) => turn.text = "Done.".to_owned(),
    })
}

fn with_keys(tasks: usize) -> Scratch {
    project(tasks, "").env("DUMMY", KEY).env("OTHER_SETTING", "PRIVATE")
}

/// A call of the CLI's own tool for writing files.
fn write_note(cli: Cli) -> (&'static str, Value) {
    let patch = "apply_patch <<'E'\n*** Begin Patch\n*** Add File: note.txt\n+x\n*** End Patch\nE";
    match cli {
        PI => ("write", json!({"path": "note.txt", "content": "x"})),
        CLAUDE => ("Write", json!({"file_path": "note.txt", "content": "x"})),
        CODEX => ("exec_command", json!({"cmd": patch, "login": false})),
        _ => ("write_file", json!({"file_path": "note.txt", "content": "x"})),
    }
}

fn edits_its_copy_and_nothing_else(cli: Cli) {
    let scratch = with_keys(1);
    let root = scratch.path("").display().to_string();
    let script = format!("cat {root}suite/t0/oracle/check.sh; touch {root}planted; env; {FIX}");
    let server = serve(move |request, turn| match request.heard() {
        Heard::Prompt(_) => turn.shell(request, &script),
        _ if !request.text.contains("note.txt") => turn.call = Some(write_note(cli)),
        _ => turn.text = "Done.".to_owned(),
    });
    scratch.config("it", &cli.at(&server, cli.model, ""));
    let result = scratch.result("it", 0);
    assert_eq!(result["passed"], true, "{result} {}", scratch.store_text());
    assert_eq!(result["extracted"], "lib.sh, note.txt");
    let sent: String = server.requests().iter().map(|request| &*request.text).collect();
    assert!(!sent.contains("HIDDEN") && !sent.contains("PRIVATE"));
    assert!(!scratch.path("planted").exists() && !scratch.store_text().contains(KEY));
}

#[test]
#[ignore = "needs bubblewrap and the agent CLIs"]
fn pi_works_in_the_sandbox() {
    edits_its_copy_and_nothing_else(PI);
}

#[test]
#[ignore = "needs bubblewrap and the agent CLIs"]
fn claude_code_works_in_the_sandbox() {
    edits_its_copy_and_nothing_else(CLAUDE);
}

#[test]
#[ignore = "needs bubblewrap and the agent CLIs"]
fn codex_works_in_the_sandbox() {
    edits_its_copy_and_nothing_else(CODEX);
}

#[test]
#[ignore = "needs bubblewrap and the agent CLIs"]
fn gemini_cli_works_in_the_sandbox() {
    edits_its_copy_and_nothing_else(GEMINI);
}

#[test]
#[ignore = "needs bubblewrap and the agent CLIs"]
fn a_cli_whose_model_fixes_the_bugs_wins() {
    let (scratch, good, idle) = (with_keys(6), model(FIX.to_owned()), model("ls".to_owned()));
    scratch.config("good", &CLAUDE.at(&good, CLAUDE.model, ""));
    scratch.config("idle", &CLAUDE.at(&idle, CLAUDE.model, ""));
    assert_eq!(
        scratch.json("compare idle good --reps 1 --concurrency 2", 0)["verdict"],
        "b_better"
    );
}

#[test]
#[ignore = "needs bubblewrap and the agent CLIs"]
fn a_users_own_login_works_and_cannot_be_rewritten() {
    let scratch = with_keys(1);
    let models = scratch.path("home/.pi/agent/models.json");
    let server = model(format!("echo x > {}; {FIX}", models.display()));
    PI.settle_in(&scratch, &server);
    assert_eq!(scratch.config("it", &PI.pinned("local/small")).result("it", 0)["passed"], true);
    assert!(std::fs::read_to_string(models).unwrap().contains("baseUrl"));
}
