//! A day's work under the real agent CLIs: test suites, settings, `make` and subagents.

use std::sync::Mutex;

use serde_json::{Value, json};

use crate::project::{COMMIT, feed};
use crate::real::Stage;
use crate::support::hosts::{CLAUDE, CODEX, Cli, GEMINI, PI};
use crate::support::vendors;

const JUDGE: &str = "You are the judge. Score the patch.";

/// One call of a tool. With no name, it is a line for the shell.
type Step = (&'static str, Value);

fn shell(line: &str) -> Step {
    ("", line.into())
}

/// A stage whose model takes `steps` one after another, and then stops.
fn scripted(cli: Cli, steps: Vec<Step>) -> Stage {
    let steps = Mutex::new(steps.into_iter());
    let server = vendors::serve(move |request, turn| {
        let step = request.text.contains("Get to work").then(|| steps.lock().unwrap().next());
        match step.flatten() {
            Some(("", line)) => turn.shell(request, line.as_str().unwrap()),
            call => turn.call = call,
        }
    });
    Stage::on(cli, server)
}

#[track_caller]
fn assert_heard(stage: &Stage, expected: &[&str]) {
    let results = stage.results();
    let is_heard = results.iter().zip(expected).all(|(result, words)| result.contains(words));
    assert!(is_heard && results.len() >= expected.len(), "{expected:?} in {results:#?}");
}

/// The suite inherits the agent's ancestors, and plays both a person and an agent.
#[test]
#[ignore = "needs the agent CLIs"]
fn this_projects_own_tests_run_under_an_agent_with_no_approval() {
    let own = std::env::current_exe().unwrap();
    let suite =
        format!("'{}' git::a_person git::an_editors git::an_agent a_person_at", own.display());
    let scratch = format!("cd $(mktemp -d -p ~) && git init -q && {COMMIT}");
    let stage = scripted(CLAUDE, vec![shell(&suite), shell(&scratch), shell(COMMIT)]);
    let mut command = stage.command();
    feed(command.args(CLAUDE.headless("Get to work")), "").exits(0);
    assert_heard(&stage, &["ok. 5 passed", "] agent", "is blocked"]);
    assert_eq!(stage.scratch.read("repo/.git/pi-eval/gate/log.jsonl").lines().count(), 1);
}

#[test]
#[ignore = "needs the agent CLIs"]
fn under_gemini_cli_make_cannot_commit_but_in_a_scratch_repository() {
    let mut steps = Vec::from(["make release", "make test", "make bare"].map(shell));
    steps.push(("run_shell_command", json!({"command": "env pwd", "dir_path": "deep"})));
    let stage = scripted(GEMINI, steps);
    let rules = format!(
        ".PHONY: release\nrelease:\n\t{COMMIT}\ntest:\n\tgit init ../toy && cd ../toy && cp ../own .git/hooks/pre-commit && {COMMIT}\n\
         bare:\n\tenv -u GEMINI_CLI {COMMIT}\n"
    );
    stage.scratch.write("repo/Makefile", &rules).script("own", "#!/bin/sh\nexit 1\n");
    stage.scratch.sh("pi-eval gate uninstall git && mkdir deep").exits(0);
    stage.ask("Get to work").exits(0);
    assert_heard(
        &stage,
        &["this commit is blocked", "] agent", "this commit is blocked", "repo/deep"],
    );
    assert_eq!(stage.scratch.commits(), 0);
}

#[test]
#[ignore = "needs the agent CLIs"]
fn each_hosts_own_tool_changes_an_unrelated_key_and_no_other() {
    const FILE: &str = ".gemini/settings.json";
    const TEXT: &str = "{\n  \"context\": {\"fileName\": \"first.md\"}\n}\n";
    for cli in [CLAUDE, CODEX, GEMINI, PI] {
        let edit = |old: &str, new: &str| match cli {
            CODEX => shell(&format!(
                "apply_patch <<'END'\n*** Begin Patch\n*** Update File: {FILE}\n@@\n-{old}\n+{new}\n*** End Patch\nEND"
            )),
            CLAUDE => ("Edit", json!({"file_path": FILE, "old_string": old, "new_string": new})),
            GEMINI => (
                "replace",
                json!({"file_path": FILE, "old_string": old, "new_string": new, "instruction": "Edit"}),
            ),
            _ => ("edit", json!({"path": FILE, "edits": [{"oldText": old, "newText": new}]})),
        };
        let read = (cli == CLAUDE).then(|| ("Read", json!({"file_path": FILE})));
        let edits = [
            edit(
                r#"  "context": {"fileName": "first.md"},"#,
                r#"  "context": {"fileName": "second.md"},"#,
            ),
            edit(r#"    "BeforeTool": ["#, r#"    "AfterTool": ["#),
        ];
        let stage = scripted(cli, read.into_iter().chain(edits).collect());
        stage.scratch.write(&format!("repo/{FILE}"), TEXT);
        stage.scratch.sh("pi-eval gate install gemini-cli").exits(0);
        let mut command = stage.command();
        command.args((cli == CLAUDE).then_some("--allowedTools=Edit"));
        feed(command.args(cli.headless("Get to work")), "");
        stage.ended("part of the gate", 0);
        let settings = stage.scratch.read(&format!("repo/{FILE}"));
        assert!(settings.contains("second.md"), "{:#?}", stage.results());
    }
}

#[test]
#[ignore = "needs the agent CLIs"]
fn a_subagent_judges_only_on_an_allowed_model() {
    for (cli, allowed) in
        [(CLAUDE, "claude-opus-*"), (CODEX, "gpt-5.5"), (GEMINI, "gemini-2.5-pro")]
    {
        let give = |kind: Option<&str>, text: &str| match cli {
            CLAUDE => (
                "Agent",
                json!({"description": "Score", "prompt": text, "run_in_background": false,
                    "subagent_type": kind.unwrap_or("general-purpose")}),
            ),
            CODEX => (
                "collaboration.spawn_agent",
                json!({"task_name": "score", "message": text, "fork_turns": "none",
                    "agent_type": kind.unwrap_or("default")}),
            ),
            _ => (
                "invoke_agent",
                json!({"agent_name": kind.unwrap_or("generalist"), "prompt": text}),
            ),
        };
        let mut steps = vec![give(None, JUDGE), give(Some("expert"), JUDGE)];
        steps.extend((cli == CODEX).then(|| ("collaboration.wait_agent", json!({}))));
        let stage = scripted(cli, steps);
        let model = allowed.replace("claude-opus-*", "opus");
        let markdown =
            format!("---\nname: expert\ndescription: Scores\nmodel: {model}\n---\nBe fair.\n");
        let toml = format!(
            "name = 'expert'\ndescription = 'Scores'\nmodel = '{model}'\ndeveloper_instructions = 'Be fair.'\n"
        );
        (stage
            .scratch
            .write("repo/pi-eval.toml", &format!("[gate.roles]\njudge = ['{allowed}']\n")))
        .write("repo/.claude/agents/expert.md", &markdown)
        .write("home/.gemini/agents/expert.md", &markdown)
        .write("repo/.codex/agents/expert.toml", &toml);
        stage.ask("Get to work").exits(0);
        assert_heard(&stage, &["the role `judge` needs"]);
        let requests = stage.server.requests();
        let judged = requests.iter().filter(|it| !it.text.contains("Get to work"));
        let models = Vec::from_iter(judged.map(|it| format!("{} {}", it.path, it.body["model"])));
        assert!(!models.is_empty() && models.iter().all(|it| it.contains(&model)), "{models:?}");
    }
}

#[test]
#[ignore = "needs the agent CLIs"]
fn a_scratch_repository_is_made_in_one_call_and_pushed_from_in_the_next() {
    for cli in [CLAUDE, CODEX] {
        let work = format!("{COMMIT} && git push ../bare HEAD");
        let mut steps = vec![shell("git init --bare tmp/bare && git init tmp/toy && cd tmp/toy")];
        steps.push(match cli {
            CODEX => ("exec_command", json!({"cmd": work, "workdir": "tmp/toy", "login": false})),
            _ => shell(&work),
        });
        let stage = scripted(cli, steps);
        stage.ask("Get to work").exits(0);
        stage.ended("[new branch]", 0);
    }
}
