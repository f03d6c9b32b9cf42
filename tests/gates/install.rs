//! `gate install` and `gate uninstall`.

use serde_json::{Value, json};

use crate::project::{AGENTS, gated};

const CLAUDE: &str = "repo/.claude/settings.json";
const FILES: [(&str, &str); 3] = [
    ("claude-code", CLAUDE),
    ("codex", "repo/.codex/hooks.json"),
    ("gemini-cli", "repo/.gemini/settings.json"),
];
const SETTINGS: &str = r#"{
    "zebra": 1.50,
    "hooks": {
        "SessionStart": [
            {
                "matcher": "startup",
                "hooks": [{ "type": "command", "command": "echo pi-eval hook \u00e9" }]
            }
        ],
        "Stop": []
    },
    "env": {},
    "apple": [12345678901234567890123]
}
"#;

#[test]
fn settings_keep_all_that_they_had_and_come_back_byte_for_byte() {
    let windows = format!("\u{feff}{}", SETTINGS.replace('\n', "\r\n"));
    for ((host, file), text) in
        FILES.iter().flat_map(|it| [SETTINGS, &windows].map(|text| (it, text)))
    {
        let scratch = gated();
        scratch.write(file, text).chmod(file, 0o640);
        scratch.sh(&format!("pi-eval gate install {host}")).exits(0);
        let installed = scratch.read(file);
        let places = [
            "zebra\": 1.50",
            "echo pi-eval hook \\u00e9",
            " stop || true",
            "12345678901234567890123",
        ];
        assert!(places.map(|text| installed.find(text).unwrap()).is_sorted(), "{installed}");
        scratch.sh(&format!("pi-eval gate install {host}")).exits(0).says("already installed");
        assert_eq!((scratch.read(file), scratch.mode(file)), (installed, 0o640));
        scratch.sh(&format!("pi-eval gate uninstall {host}")).exits(0);
        assert_eq!(scratch.read(file), text);
    }
}

#[test]
fn comments_stay_where_the_host_allows_them() {
    let (scratch, file) = (gated(), FILES[2].1);
    let text = "// Mine.\n{\n  /* Dark. */\n  \"theme\": \"dark\" // Really.\n}\n";
    scratch
        .write(file, text)
        .sh("pi-eval gate install gemini-cli && cat .gemini/*.json")
        .exits(0)
        .says("// Really.");
    scratch.sh("pi-eval gate uninstall gemini-cli").exits(0);
    assert_eq!(scratch.read(file), text);
}

#[test]
fn what_install_made_uninstall_removes_in_either_scope() {
    let scratch = gated();
    let listing = || scratch.sh("find .. ! -type d | sort").stdout;
    let before = listing();
    for scope in ["", "--user"] {
        scratch
            .sh(&format!(
                "mkdir -p deep && cd deep && pi-eval gate install {} {scope}",
                AGENTS.join(" ")
            ))
            .exits(0);
        let top = if scope.is_empty() { "repo" } else { "home" };
        assert!(scratch.path(&format!("{top}/.codex/hooks.json")).exists());
        scratch.sh(&format!("pi-eval gate uninstall {} {scope}", AGENTS.join(" "))).exits(0);
        assert_eq!(listing(), before);
    }
    scratch.sh("pi-eval gate uninstall pi").exits(0).says("nothing to remove");
    scratch.sh("pi-eval gate install git --user").exits(2).says("leave out --user");
}

#[test]
fn a_file_in_any_layout_comes_back_byte_for_byte() {
    let scratch = gated();
    let texts = [
        "",
        " \n",
        "\u{feff}",
        "{}",
        "{ }\n",
        "{\r\n}\r\n",
        r#"{"model":"large"}"#,
        r#"{ "env": { "A": "é" }, "hooks": { "SessionStart": [ { "hooks": [] } ], "Stop": [ ] } }"#,
        "{\n\t\"hooks\": {\n\t},\n\t\"env\": {\"A\": \"1\"}}",
    ];
    let commented = ["// Nothing yet.", "{\n  // Nothing yet.\n}\n"].map(|text| (FILES[2], text));
    let plain = FILES.into_iter().flat_map(|file| texts.map(|text| (file, text)));
    for ((host, file), text) in plain.chain(commented) {
        scratch.write(file, text).sh(&format!("pi-eval gate install {host}")).exits(0);
        scratch.sh(&format!("pi-eval gate install {host}")).exits(0).says("already installed");
        scratch.sh(&format!("pi-eval gate uninstall {host}")).exits(0);
        assert_eq!(scratch.read(file), text);
    }
}

#[test]
fn what_the_user_adds_meanwhile_outlives_uninstall() {
    let scratch = gated();
    scratch.sh("pi-eval gate install claude-code").exits(0);
    let mut settings: Value = serde_json::from_str(&scratch.read(CLAUDE)).unwrap();
    let own = json!({"type": "command", "command": "true"});
    settings["hooks"]["Stop"][0]["hooks"].as_array_mut().unwrap().push(own.clone());
    settings["model"] = "large".into();
    scratch.write(CLAUDE, &settings.to_string()).sh("pi-eval gate uninstall claude-code").exits(0);
    let left = json!({"hooks": {"Stop": [{"hooks": [own]}]}, "model": "large"});
    assert_eq!(scratch.read(CLAUDE), left.to_string());
}

#[test]
fn a_link_stays_a_link() {
    let scratch = gated();
    scratch.write("dotfiles/claude.json", "{}\n");
    scratch.sh("mkdir .claude && ln -s ../../dotfiles/claude.json .claude/settings.json && pi-eval gate install claude-code").exits(0);
    assert!(
        scratch.path(CLAUDE).is_symlink()
            && scratch.read("dotfiles/claude.json").contains("PreToolUse")
    );
    scratch.sh("pi-eval gate uninstall claude-code").exits(0);
    assert_eq!(scratch.read(CLAUDE), "{}\n");
}

#[test]
fn a_file_that_cannot_be_understood_is_left_as_it_is() {
    let scratch = gated();
    for text in [
        "{\"a\": 1,}",
        "// no\n{}",
        "[]",
        "{\"hooks\": []}",
        "{\"hooks\": {\"Stop\": 1}}",
        "{\"env\": 1}",
        "{\"hooks\": {}, \"hooks\": {}}",
    ] {
        scratch
            .write(CLAUDE, text)
            .sh("pi-eval gate install claude-code")
            .exits(2)
            .says("settings.json")
            .says("unchanged");
        assert_eq!(scratch.read(CLAUDE), text);
    }
    scratch
        .write("repo/.pi/extensions/pi-eval-gate.ts", "// Mine.")
        .sh("pi-eval gate install pi")
        .exits(2);
}

#[test]
fn the_stop_hook_gets_an_hour_and_no_cap_unless_the_user_has_one() {
    const CAP: &str = "CLAUDE_CODE_STOP_HOOK_BLOCK_CAP";
    let scratch = gated();
    let settings = |file| serde_json::from_str::<Value>(&scratch.read(file)).unwrap();
    scratch.sh("pi-eval gate install claude-code gemini-cli").exits(0);
    assert_eq!(settings(CLAUDE)["env"][CAP], "0");
    assert_eq!(settings(CLAUDE)["hooks"]["Stop"][0]["hooks"][0]["timeout"], 3600);
    assert_eq!(settings(FILES[2].1)["hooks"]["AfterAgent"][0]["hooks"][0]["timeout"], 3_600_000);
    for cap in ["0", "5"] {
        scratch.write(CLAUDE, &format!(r#"{{"env": {{"{CAP}": "{cap}"}}}}"#));
        let ran = scratch
            .sh("pi-eval gate install claude-code && pi-eval gate uninstall claude-code")
            .exits(0);
        assert_eq!(ran.stdout.contains("can cut a review short"), cap == "5");
        assert_eq!(settings(CLAUDE)["env"][CAP], cap);
    }
}

#[test]
fn in_the_users_own_settings_a_moved_binary_is_replaced_and_a_missing_one_refuses() {
    let scratch = gated();
    scratch.sh("pi-eval gate install claude-code --user && cp \"$(command -v pi-eval)\" 'a copy' && './a copy' gate install claude-code --user").exits(0);
    scratch.sh("pi-eval gate doctor && rm 'a copy'").exits(0);
    let hooks = &serde_json::from_str::<Value>(&scratch.read("home/.claude/settings.json"))
        .unwrap()["hooks"];
    for (event, code) in [("PreToolUse", 2), ("UserPromptSubmit", 2), ("Stop", 0)] {
        assert_eq!(hooks[event].as_array().unwrap().len(), 1);
        scratch.sh(hooks[event][0]["hooks"][0]["command"].as_str().unwrap()).exits(code);
    }
}
