//! Starting a loop: settings, the reviewer, and mistakes.

use serde_json::json;

use crate::site::{Site, Stopped, lines};
use crate::support::{Ran, Scratch};

#[test]
fn with_no_loop_a_stop_passes_in_silence_and_writes_nothing() {
    let site = Site::new();
    site.write("sum.py", &lines(20));
    let before = site.0.files("");
    assert_eq!(site.stop().lets_go("").notice, "");
    site.status("none", 1);
    site.run(&["cancel"]).exits(0);
    site.run(&["respond", "F1-1", "--fixed", "x"]).exits(2).says("no review was started");
    assert_eq!(site.0.files(""), before);
}

#[test]
fn start_says_if_no_stop_hook_is_installed() {
    let site = Site::new();
    let start = ["start", "Sum", "--reviewer", "../reviewer.toml"];
    site.run(&start).exits(0).says("no stop hook is installed");
    site.run(&["cancel"]).exits(0);
    Ran::from(site.command(&["gate", "install", "codex"]).output().unwrap()).exits(0);
    assert!(!site.run(&start).exits(0).stdout.contains("warning"));
    site.run(&["cancel"]).exits(0);
    site.run_as_agent(&start).says("gate install claude-code");
}

#[test]
fn start_says_if_the_reviewers_key_is_not_set() {
    let site = Site::new();
    site.write(
        "it.toml",
        "backend = 'openai'\nmodel = 'm'\nbase_url = 'http://127.0.0.1:1'\napi_key_env = 'ABSENT'",
    );
    site.run(&["start", "Sum", "--reviewer", "it.toml"])
        .exits(0)
        .says("ABSENT, for the API key, is not set");
}

#[test]
fn slash_commands_come_and_go_with_the_hooks_unless_the_user_edited_them() {
    let site = Site::new();
    let gate =
        |step| Ran::from(site.command(&["gate", step, "claude-code"]).output().unwrap()).exits(0);
    site.write(".claude/commands/review-run.md", "Mine.\n");
    gate("install");
    assert!(site.0.read("repo/.claude/commands/review-start.md").contains("review start TASK"));
    site.sh("echo Mine too. >>.claude/commands/review-plan.md");
    gate("uninstall");
    assert_eq!(site.sh("ls .claude/commands"), "review-plan.md\nreview-run.md\n");
    assert_eq!(site.0.read("repo/.claude/commands/review-run.md"), "Mine.\n");
}

#[test]
fn mistakes_are_named_and_arm_nothing() {
    Scratch::new().run("review start Sum").exits(2).says("no git repository");
    let site = Site::new();
    site.run(&["start", " "]).exits(2).says("the task is empty");
    site.run(&["start", "Sum", "--reviewer", "codx"]).exits(2).says("did you mean `codex`?");
    site.run(&["start", "Sum", "--reviewer", "../reviewer.toml", "--check", ""])
        .exits(2)
        .says("a check is empty");
    let key = format!("sk-{}", "x".repeat(30));
    for (settings, message) in [
        ("[review]\nskip_line = 3", "did you mean `skip_lines`?"),
        ("[review]\n\nrounds = 0", "pi-eval.toml:3"),
        ("[review]\nrounds = 6\nmax_rounds = 5", "`max_rounds`"),
        ("[review]\ntimeout = 'long'", "pi-eval.toml:2"),
        ("[review]\nrisky = ['a[']", "`risky`"),
        ("[review]\nchecks = [[]]", "empty command"),
        ("review = true", "must be a table"),
        ("[config.it]\nbackend = 'command'\ncommand = ['./absent.sh']", "was not found"),
        (&format!("[config.it]\nbackend = 'command'\ncommand = ['sh', '{key}']"), "holds a key"),
    ] {
        site.write("pi-eval.toml", settings)
            .run(&["start", "Sum", "--reviewer", "it"])
            .exits(2)
            .says(message);
    }
    site.status("none", 1);
}

#[test]
fn the_settings_and_the_reviewer_are_frozen() {
    let site = Site::at_work();
    site.write("pi-eval.toml", "[review]\nskip_lines = 999\nrisky = []\n");
    site.0.write("reviewer.toml", "backend = 'command'\ncommand = ['false']\n");
    site.sh("echo '# edited' >>../reviewer.sh");
    site.stop().lets_go("converged after 1 round\nthe reviewer's program was edited");
}

#[test]
fn the_default_reviewer_is_another_vendors_cli_or_else_the_same() {
    let cases: [(&[&str], &str); 4] = [
        (&["claude", "codex", "gemini"], "codex"),
        (&["claude", "gemini"], "gemini-cli"),
        (&["claude"], "claude-code"),
        (&[], ""),
    ];
    for (installed, chosen) in cases {
        let site = Site::new();
        // A PATH with git and these stand-ins, so that no real CLI can be found.
        site.sh("mkdir ../bin && ln -s \"$(command -v git)\" ../bin/git");
        for program in installed {
            site.sh(&format!(
                "printf '#!/bin/sh\\nexit 1\\n' >../bin/{program} && chmod +x ../bin/{program}"
            ));
        }
        let bin = site.0.path("bin");
        let site = Site(site.0.env("PATH", bin.to_str().unwrap()));
        let started = site.run(&["start", "Sum"]);
        if chosen.is_empty() {
            started.exits(2).says("--reviewer");
            continue;
        }
        Stopped::from(site.write("sum.py", &lines(20)).fire(json!({}))).lets_go("not reviewed");
        assert_eq!(site.status("not_reviewed", 1)["reviewer"], chosen);
    }
}
