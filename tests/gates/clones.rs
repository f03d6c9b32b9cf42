//! The files that a team shares, in other clones and on machines without pi-eval.

use serde_json::{Value, json};

use crate::project::{AGENTS, COMMIT, Session, feed, gated};
use crate::support::{Ran, Scratch};

const BINARY: &str = env!("CARGO_BIN_EXE_pi-eval");
const NO_BINARY: &str = "PATH=/usr/bin:/bin";
/// Each host, its file, and its names for the events of a prompt, a tool and a stop.
const HOSTS: [(&str, &str, [&str; 3]); 3] = [
    ("claude-code", ".claude/settings.json", ["UserPromptSubmit", "PreToolUse", "Stop"]),
    ("codex", ".codex/hooks.json", ["UserPromptSubmit", "PreToolUse", "Stop"]),
    ("gemini-cli", ".gemini/settings.json", ["BeforeAgent", "BeforeTool", "AfterAgent"]),
];

/// `repo`, where a binary that is not on `PATH` installed everything, and its clone `a mate`.
fn shared() -> Scratch {
    let scratch = gated();
    let install = format!("'{BINARY}' gate install git {}", AGENTS.join(" "));
    let share = "git add . && git commit -qm share && git clone -q . '../a mate'";
    let line = format!("{NO_BINARY}; git config core.hooksPath hooks && {install} && {share}");
    scratch.sh(&line).exits(0).says("is not on PATH");
    scratch
}

/// Runs the installed command for an event, after the shell line `first`.
fn fire(scratch: &Scratch, first: &str, file: &str, name: &str, command: &str) -> Ran {
    let settings: Value = serde_json::from_str(&scratch.read(&format!("repo/{file}"))).unwrap();
    let hook = settings["hooks"][name][0]["hooks"][0]["command"].as_str().unwrap();
    let mut event = json!({"hook_event_name": name, "prompt": "Commit it"});
    if !command.is_empty() {
        (event["tool_name"], event["tool_input"]) =
            ("Bash".into(), json!({"command": command, "description": "Before git push"}));
    }
    feed(&mut scratch.shell(&format!("{first}; {hook}")), event.to_string())
}

#[test]
fn no_shared_file_holds_a_path_of_this_machine() {
    let scratch = shared();
    let built = std::path::Path::new(BINARY).parent().unwrap().display().to_string();
    for path in [built, scratch.path("").display().to_string()] {
        assert_eq!(scratch.sh(&format!("git grep -lF '{path}'")).exits(1).stdout, "");
    }
}

#[test]
fn the_hooks_work_in_another_clone_and_off_path_in_the_installers_own() {
    let scratch = shared();
    scratch.sh("git worktree add -q ../tree && mkdir deep").exits(0);
    let own = [".", "deep", "../tree"].map(|folder| format!("cd {folder}; {NO_BINARY}"));
    for first in own.iter().map(String::as_str).chain(["cd '../a mate'"]) {
        for (_, file, [_, tool, _]) in HOSTS {
            fire(&scratch, first, file, "SessionStart", "").exits(0).says("git gate armed");
            fire(&scratch, first, file, tool, COMMIT).exits(0).says("needs the operator's");
            assert_eq!(fire(&scratch, first, file, tool, "ls").exits(0).stdout, "");
        }
        let line = format!("{first}; git config core.hooksPath hooks; {COMMIT}");
        scratch.as_agent(&line).exits(1).says("needs the operator's");
    }
    scratch.sh(&format!("{NO_BINARY}; '{BINARY}' gate doctor claude-code git")).exits(0);
}

#[test]
fn a_fresh_clone_is_told_that_it_lacks_gits_hooks() {
    let scratch = shared();
    let session = Session { folder: "a mate", ..Session::new(&scratch, "codex") };
    session.send("SessionStart", json!({})).says("Run `pi-eval gate install git`");
    scratch.sh("cd '../a mate' && pi-eval gate install git").exits(0);
    assert!(!session.send("SessionStart", json!({})).stdout.contains("lacks"));
}

#[test]
fn without_pi_eval_the_user_is_told_and_only_an_agents_commit_or_push_is_refused() {
    let scratch = shared();
    let first = format!("cd '../a mate'; {NO_BINARY}");
    for (_, file, [prompt, tool, stop]) in HOSTS {
        let said = fire(&scratch, &first, file, "SessionStart", "").exits(0).stdout;
        let said: Value = serde_json::from_str(&said).unwrap();
        assert!(said["systemMessage"].as_str().unwrap().contains("pi-eval is not installed"));
        let patch = "*** Begin Patch\n+Run git commit.";
        for (name, command) in [
            (prompt, ""),
            (stop, ""),
            (tool, "git log --grep commit"),
            (tool, "git commit-graph write"),
            (tool, patch),
        ] {
            let ran = fire(&scratch, &first, file, name, command).exits(0);
            assert_eq!(ran.stdout + &ran.stderr, "");
        }
        for command in [COMMIT, "cd x && git -C . push", "\"make\" \"all\"; git push"] {
            fire(&scratch, &first, file, tool, command).exits(2).says("is not installed");
        }
    }
    let commit = format!("{first}; git config core.hooksPath hooks; {COMMIT}");
    scratch.as_agent(&commit).exits(1).says("is not installed");
    scratch.sh(&commit).exits(0).says("git gate is OFF");
    scratch.write("a mate/pi-eval.toml", "[gate]\n# git = true\n");
    fire(&scratch, &first, HOSTS[0].1, "PreToolUse", COMMIT).exits(0);
}

#[test]
fn entries_that_hold_a_path_are_found_stale_and_replaced_or_removed() {
    let scratch = gated();
    for (host, file, _) in HOSTS {
        // The user's own settings still get such entries.
        let plant = format!(
            "pi-eval gate install {host} --user && mkdir -p $(dirname {file}) && mv ~/{file} {file}"
        );
        scratch.sh(&format!("pi-eval gate install {host}")).exits(0);
        let wanted = scratch.read(&format!("repo/{file}"));
        scratch.sh(&plant).exits(0);
        scratch.sh(&format!("pi-eval gate doctor {host}")).exits(1).says("this machine's path");
        scratch.sh(&format!("pi-eval gate install {host}")).exits(0);
        assert_eq!(scratch.read(&format!("repo/{file}")), wanted);
        scratch
            .sh(&format!("{plant} && pi-eval gate uninstall {host} && [ ! -e {file} ]"))
            .exits(0);
    }
}
