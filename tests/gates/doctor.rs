//! `gate doctor`, with each fault that it exists to find.

use crate::project::{AGENTS, gated};
use crate::support::Scratch;

/// Every host is installed, and trusts the project.
fn healthy() -> Scratch {
    let scratch = gated();
    scratch.sh(&format!("pi-eval gate install git {}", AGENTS.join(" "))).exits(0);
    let repo = scratch.path("repo").canonicalize().unwrap();
    let trust = |event| {
        format!(
            "[hooks.state.\"{}/.codex/hooks.json:{event}:0:0\"]\ntrusted_hash = 'x'\n",
            repo.display()
        )
    };
    let events = ["session_start", "user_prompt_submit", "pre_tool_use", "stop"];
    scratch.write("home/.codex/config.toml", &events.map(trust).concat());
    scratch.write("home/.gemini/trustedFolders.json", &format!("{{{repo:?}: \"TRUST_FOLDER\"}}"));
    scratch.write("home/.pi/agent/trust.json", &format!("{{{repo:?}: true}}"));
    scratch
}

#[test]
fn healthy_hooks_pass_and_the_check_leaves_nothing_behind() {
    let scratch = healthy();
    scratch.script("repo/.git/hooks/prepare-commit-msg.before-pi-eval", "touch \"$HOME/ran\"");
    let listing = || scratch.sh("find .. | sort").stdout;
    let before = listing();
    let report = scratch.sh("pi-eval gate doctor --format json").exits(0).json();
    assert_eq!(report["hooks"].as_array().unwrap().len(), 5);
    assert_eq!(listing(), before);
}

#[test]
fn each_fault_is_named() {
    let edit = |file: &str, change: &str| format!("sed -i.old '{change}' {file}");
    let put = |file: &str, text: &str| format!("echo '{text}' > {file}");
    let (claude, own_gemini) = (".claude/settings.json", "~/.gemini/settings.json");
    for (host, fault, expected) in [
        ("claude-code", "rm -r .claude".into(), "missing: no hooks are installed"),
        (
            "claude-code",
            edit(claude, "s/PreToolUse/PostToolUse/"),
            "missing: there is no hook for PreToolUse",
        ),
        ("claude-code", edit(claude, "s/3600/60/"), "stale: not as this version writes it: Stop"),
        ("claude-code", edit(claude, "s/\"0\"/\"0\",/"), "broken: "),
        (
            "claude-code",
            put(".claude/settings.local.json", r#"{"disableAllHooks": true}"#),
            "disabled: ",
        ),
        ("codex", "rm ~/.codex/config.toml".into(), "untrusted: Codex trusts 0"),
        ("codex", "echo 'enabled = false' >> ~/.codex/config.toml".into(), "disabled: "),
        ("codex", put(".codex/config.toml", "features.hooks = false"), "disabled: "),
        (
            "codex",
            "pi-eval gate install codex --user".into(),
            "broken: Codex runs the project's hooks and your own",
        ),
        ("gemini-cli", "rm ~/.gemini/trustedFolders.json".into(), "untrusted: "),
        ("gemini-cli", put(own_gemini, r#"{"hooksConfig": {"enabled": false}}"#), "disabled: "),
        (
            "gemini-cli",
            put(own_gemini, r#"{"hooksConfig": {"disabled": ["pi-eval"]}}"#),
            "disabled: ",
        ),
        ("pi", "rm ~/.pi/agent/trust.json".into(), "untrusted: "),
        ("pi", edit(".pi/extensions/*.ts", "s/tool_call/tool_result/"), "stale: "),
        (
            "pi",
            put(".pi/settings.json", r#"{"extensions": ["-extensions/pi-eval-gate.ts"]}"#),
            "disabled: ",
        ),
        ("git", "chmod -x .git/hooks/pre-push".into(), "disabled: "),
        ("git", "rm .git/hooks/pre-push".into(), "missing: there is no hook for pre-push"),
        ("git", "git config core.hooksPath elsewhere".into(), "missing: "),
        ("git", put("pi-eval.toml", "[gates]"), "did you mean `gate`?"),
    ] {
        let scratch = healthy();
        scratch.sh(&fault).exits(0);
        scratch.sh(&format!("pi-eval gate doctor {host}")).exits(1).says(expected);
    }
}

#[test]
fn the_installed_command_is_really_run() {
    let scratch = gated();
    scratch.sh("mkdir ../bin && cp \"$(command -v pi-eval)\" ../bin && ../bin/pi-eval gate install claude-code --user && ../bin/pi-eval gate install git && rm ../bin/*").exits(0);
    scratch.sh("pi-eval gate doctor").exits(1).says("stale: ").says("has gone");
    scratch.script("bin/pi-eval", "#!/bin/sh\necho pi-eval 0.0.1\n");
    scratch.sh("pi-eval gate doctor").exits(1).says("stale: ").says("is not pi-eval");
    let lets_all_pass =
        concat!("#!/bin/sh\n[ $1 = hook ] || echo pi-eval ", env!("CARGO_PKG_VERSION"));
    scratch.script("bin/pi-eval", lets_all_pass);
    for host in ["claude-code", "git"] {
        scratch
            .sh(&format!("pi-eval gate doctor {host}"))
            .exits(1)
            .says("broken: the hook did not stop a commit");
    }
}

#[test]
fn with_nothing_installed_it_fails() {
    gated().sh("pi-eval gate doctor").exits(1).says("run `pi-eval gate install codex`");
}
