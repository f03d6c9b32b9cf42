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

#[test]
#[ignore = "needs bubblewrap and the agent CLIs"]
fn a_kit_loads_in_the_sandbox_and_stays_out_of_the_diff() {
    let server = serve(|request, turn| {
        if request.text.contains("Fix the bug.") && matches!(request.heard(), Heard::Prompt(_)) {
            let open = "find ../.. -path '*/sums/SKILL.md' -exec cat {} +";
            turn.shell(request, &format!("{open}; echo mode $MODE; cat made; {FIX}"));
        }
    });
    for cli in [PI, CLAUDE, CODEX, GEMINI] {
        let scratch =
            project(1, "setup = 'echo ready > made'\nenv.MODE = 'strict'").env("DUMMY", KEY);
        scratch.write("sums/SKILL.md", "---\nname: sums\ndescription: Adds up.\n---\nTHE-BODY\n");
        scratch
            .write("mcp.py", include_str!("../runtimes/real/mcp.py"))
            .write("notes.md", "Be exact.");
        let kit = "skills = ['sums']\ninstructions = 'notes.md'\nmcp.calc.command = ['python3', 'mcp.py', 'a']";
        let result = scratch.config("it", &cli.at(&server, cli.model, kit)).result("it", 0);
        assert_eq!((&result["passed"], &result["extracted"]), (&json!(true), &json!("lib.sh")));
        let sent = server.requests().pop().unwrap().text;
        for part in ["THE-BODY", "Be exact.", "SIGN-a", "mode strict\\nready"] {
            assert!(sent.contains(part), "{}: {part}", cli.program);
        }
    }
}

#[test]
#[ignore = "needs bubblewrap and the agent CLIs"]
fn a_workspace_whose_own_files_would_blur_the_comparison_is_refused() {
    let server = model(FIX.to_owned());
    for (cli, file, key, says) in [
        (GEMINI, "GEMINI.md", "instructions = 'sums.md'", "every side loads the same text"),
        (CODEX, ".agents/skills/sums/SKILL.md", "skills = ['sums.md']", "this side alone would"),
    ] {
        let (scratch, text) = (with_keys(1), "---\nname: sums\ndescription: a\n---\nBe exact.\n");
        scratch.write("sums.md", text).write(&format!("suite/t0/start/{file}"), text);
        scratch.config("it", &cli.at(&server, cli.model, key)).run("run it").exits(3).says(says);
        let suite =
            scratch.read("suite/tasks.toml") + "setup = 'rm -rf GEMINI.md .agents/skills'\n";
        scratch.write("suite/tasks.toml", &suite).run("preflight it").exits(0);
    }
}
