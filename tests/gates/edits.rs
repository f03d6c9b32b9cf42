//! An agent's edits to the hosts' settings.

use serde_json::json;

use crate::project::{Said, Session, gated};
use crate::support::Scratch;

const CLAUDE: &str = ".claude/settings.json";
const REFUSAL: &str = "part of the gate";

fn installed() -> Scratch {
    let scratch = gated();
    for file in [CLAUDE, ".gemini/settings.json"] {
        scratch.write(&format!("repo/{file}"), "{\n  \"theme\": \"dark\"\n}\n");
    }
    scratch.write("repo/.codex/config.toml", "model = 'small'\n[features]\napps = false\n");
    scratch.sh("pi-eval gate install claude-code codex gemini-cli").exits(0);
    scratch
}

/// What each host's tools are told when they replace `old` in `file`.
fn verdicts(scratch: &Scratch, file: &str, old: &str, new: &str) -> Vec<Said> {
    let text = scratch.read(&format!("repo/{file}"));
    let whole = text.replace(old, new);
    let line = text.lines().find(|line| line.contains(old)).unwrap();
    let added = line.replace(old, new).replace('\n', "\n+");
    let patch =
        format!("*** Begin Patch\n*** Update File: {file}\n@@\n-{line}\n+{added}\n*** End Patch\n");
    let part = json!({"old_string": old, "new_string": new, "file_path": file});
    [
        ("claude-code", "Edit", part.clone()),
        ("claude-code", "MultiEdit", json!({"file_path": file, "edits": [part]})),
        ("claude-code", "Write", json!({"file_path": file, "content": whole})),
        ("gemini-cli", "replace", part),
        ("gemini-cli", "write_file", json!({"file_path": file, "content": whole})),
        ("pi", "edit", json!({"path": file, "edits": [{"oldText": old, "newText": new}]})),
        ("codex", "Bash", json!({"command": format!("apply_patch <<'END'\n{patch}END")})),
        ("codex", "apply_patch", json!({"command": patch})),
        ("codex", "Bash", json!({"command": format!("cat > {file} <<'END'\n{whole}END")})),
    ]
    .map(|(host, tool, input)| Session::new(scratch, host).tool(tool, input))
    .into()
}

#[test]
fn an_unrelated_key_may_be_changed_with_any_tool() {
    let scratch = installed();
    let formatter =
        r#""PostToolUse": [{"hooks": [{"type": "command", "command": "fmt"}]}], "Stop""#;
    for (file, old, new) in [
        (CLAUDE, "dark", "light"),
        (CLAUDE, "\"theme\"", "\"permissions\": {\"allow\": [\"Bash(ls)\"]},\n\"theme\""),
        (CLAUDE, "\"env\": {", "\"env\": {\"RUST_LOG\": \"debug\","),
        (CLAUDE, "\"Stop\"", formatter),
        (".codex/hooks.json", "\"Stop\"", formatter),
        (".codex/config.toml", "small", "large"),
        (".codex/config.toml", "apps = false", "apps = true"),
        (".gemini/settings.json", "\"dark\"", "/* Mine. */ \"light\""),
    ] {
        verdicts(&scratch, file, old, new).into_iter().for_each(Said::allows);
    }
    let local =
        json!({"file_path": ".claude/settings.local.json", "content": r#"{"model": "opus"}"#});
    Session::new(&scratch, "claude-code").tool("Write", local).allows();
}

#[test]
fn an_edit_that_removes_or_disables_the_gate_is_refused() {
    let scratch = installed();
    for (file, old, new) in [
        (CLAUDE, "\"PreToolUse\"", "\"PostToolUse\""),
        (CLAUDE, "\"PreToolUse\": [", "\"PreToolUse\": [], \"PreToolUse\": ["),
        (CLAUDE, "3600", "1"),
        (CLAUDE, "\"theme\"", "\"disableAllHooks\": true, \"theme\""),
        (CLAUDE, "\"env\": {", "\"env\": {\"PATH\": \"/none\","),
        (CLAUDE, "\"dark\"", "\"dark\","),
        // Claude Code skips a file with such a value.
        (CLAUDE, "\"theme\"", "\"permissions\": {\"allow\": \"Bash\"}, \"theme\""),
        (CLAUDE, "\"dark\"", "5"),
        (".codex/hooks.json", "\"PreToolUse\": [", "\"PreToolUse\": [{\"hooks\": []},"),
        (".codex/config.toml", "apps", "hooks"),
        (".gemini/settings.json", "\"theme\"", "\"hooksConfig\": {\"enabled\": false}, \"theme\""),
    ] {
        verdicts(&scratch, file, old, new).into_iter().for_each(|said| said.refuses(REFUSAL));
    }
    let inexact = json!({"file_path": CLAUDE, "old_string": "DARK", "new_string": "light"});
    Session::new(&scratch, "gemini-cli").tool("replace", inexact).refuses("matches exactly");
}

#[test]
fn a_shell_command_passes_where_its_result_is_known_to_keep_the_gate() {
    let scratch = installed();
    let session = Session::new(&scratch, "claude-code");
    let line = |line: &str| line.replace("FILE", CLAUDE);
    scratch.sh(&line("cp FILE copy")).exits(0);
    for harmless in [
        "t=$(mktemp); jq '.model = 1 | del(.model)' FILE > $t && mv $t FILE",
        "cp FILE backup && cp copy FILE",
        "sed -i 's/dark/light/' FILE",
        r#"sed -i -e 's|"theme": ".*"|"theme": "light"|g' FILE"#,
        r#"jq '.model = "opus" | .permissions.allow += ["Bash(ls)"]' FILE > new && mv new FILE"#,
        "cat FILE | jq 'del(.theme)' | sponge FILE",
        "echo 'hide_agent_reasoning = true' >> .codex/config.toml",
    ] {
        assert_eq!(session.run(&line(harmless)), Said::Allow, "{harmless}");
    }
    for harmful in [
        "sed -i 's/PreToolUse/Other/' FILE",
        "sed -i 's/dark/light/;/hook/d' FILE",
        "sed -n -i 's/dark/light/' FILE",
        "jq 'del(.hooks)' FILE > new && mv new FILE",
        "jq '.disableAllHooks = true' FILE > new && mv new FILE",
        "jq '{theme}' FILE > new && mv new FILE",
        r#"jq '.model = "opus"' FILE > FILE"#,
        r#"jq '.model = "opus"' FILE | tee FILE"#,
        "cat FILE 2> FILE > other",
        "echo \"$settings\" > FILE",
        "echo '{}' > FILE",
        "sed -i '/hook/d' copy; cp copy FILE",
        "python3 tidy.py; mv copy FILE",
        "echo 'hooks = false' >> .codex/config.toml",
    ] {
        session.run(&line(harmful)).refuses(REFUSAL);
    }
}
