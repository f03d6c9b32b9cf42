//! One suite in every text format, and what each format says when it is malformed.

use pi_eval_core::text::inert;
use pi_eval_suite::{Role, validate};
use serde_json::json;

use crate::util::*;

pub const TOML: &str = r#"
[[tasks]]
id = "007"
prompt = "Total, \"net\"?\nSay it."
grader = "number"
expected = 1.10
tol = 0.001

[[tasks]]
id = "norway"
prompt = "Código de Noruega?"
grader = "exact"
expected = "NO"

[[tasks]]
id = "version"
prompt = "Which version?"
grader = "one_of"
allowed = [3.10, "007"]
"#;
const JSON_LINES: &str = r#"{"id": "007", "prompt": "Total, \"net\"?\nSay it.", "grader": "number", "expected": 1.10, "tol": 1e-3}
{"id": "norway", "prompt": "C\u00f3digo de Noruega?", "grader": "exact", "expected": "NO", "tol": null}
{"id": "version", "prompt": "Which version?", "grader": "one_of", "allowed": [3.10, "007"]}
"#;
const YAML: &str = r#"
tasks:
  - id: 007
    prompt: |-
      Total, "net"?
      Say it.
    grader: number
    expected: 1.10
    tol: 0.001
  - {id: norway, prompt: "Código de Noruega?", grader: exact, expected: NO}
  - id: version
    prompt: Which version?
    grader: one_of
    allowed: [3.10, 007]
"#;
pub const CSV: &str = r#"id,prompt,grader,expected,tol,allowed
007,"Total, ""net""?
Say it.",number,1.10,0.001,
norway,Código de Noruega?,exact,NO,,
version,Which version?,one_of,,,3.10 | 007
"#;

fn samples() -> Vec<(&'static str, String)> {
    let list = format!("[{}]", JSON_LINES.trim().replace("}\n", "},\n"));
    vec![
        ("s.toml", TOML.into()),
        ("s.jsonl", JSON_LINES.into()),
        ("s.json", JSON_LINES.into()),
        ("s.json", format!("{{\"tasks\": {list}}}")),
        ("s.jsonl", list.replace('[', "[\n")),
        ("s.JSON", list),
        ("s.yaml", YAML.into()),
        ("s.csv", CSV.into()),
        ("s.tsv", CSV.replace(',', "\t").replace("Total\t", "Total,")),
    ]
}

#[test]
fn every_format_and_encoding_gives_the_same_tasks_as_typed() {
    let clean = load("s.toml", TOML);
    for (name, text) in samples() {
        let utf16 = |bytes: fn(u16) -> [u8; 2]| {
            format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect()
        };
        let saved: [Vec<u8>; 6] = [
            text.clone().into(),
            format!("\u{feff}{text}").into(),
            text.replace('\n', "\r\n").into(),
            text.trim_end().into(),
            utf16(u16::to_le_bytes),
            utf16(u16::to_be_bytes),
        ];
        for bytes in saved {
            let suite = load(name, bytes);
            assert_eq!(ids(&suite), ["007", "norway", "version"], "{name}");
            assert_eq!(keys(&suite), ["1.10", "NO", ""], "{name}");
            assert_eq!(
                json!(suite.tasks[2].grader.spec())["allowed"],
                json!(["3.10", "007"]),
                "{name}"
            );
            assert_eq!(suite.fingerprint(), clean.fingerprint(), "{name}");
        }
    }
}

#[test]
fn tasks_know_their_lines() {
    let lines =
        |name, text| load(name, text).tasks.iter().map(|task| task.line).collect::<Vec<_>>();
    assert_eq!(lines("s.toml", TOML), [2, 9, 15]);
    assert_eq!(lines("s.jsonl", JSON_LINES), [1, 2, 3]);
    assert_eq!(lines("s.json", JSON_LINES), [1, 2, 3]);
    assert_eq!(lines("s.yaml", YAML), [3, 10, 11]);
    assert_eq!(lines("s.csv", CSV), [2, 4, 5]);
}

#[test]
fn the_fingerprint_follows_what_can_change_a_result_and_nothing_else() {
    let fingerprint = |text: &str| load("s.toml", text).fingerprint();
    let clean = fingerprint(TOML);
    let reordered: String = TOML
        .split("[[tasks]]")
        .skip(1)
        .fold(String::new(), |rest, task| format!("[[tasks]]{task}{rest}"));
    assert_eq!(fingerprint(&reordered), clean);
    assert_eq!(fingerprint(&format!("name = 'x'{TOML}category = 'c'\ngold = '007'")), clean);
    for (old, new) in [
        ("Which", "What"),
        ("\"NO\"", "\"SE\""),
        ("0.001", "0.002"),
        ("\"exact\"", "\"exact_cs\""),
        ("norway", "no"),
    ] {
        assert_ne!(fingerprint(&TOML.replace(old, new)), clean, "{new}");
    }
    for addition in
        ["system = 'Be brief.'", "must_pass = true", "cluster = 'c'", "tools = [{ name = 'f' }]"]
    {
        assert_ne!(fingerprint(&format!("{TOML}{addition}")), clean, "{addition}");
    }
    assert_ne!(fingerprint(&format!("truncated = 'fail'{TOML}")), clean);
}

const CONVERSATION: &str = "
- messages:
    - {role: system, content: Be brief.}
    - {role: user, content: Hi}
    - {role: assistant, content: Hello}
  prompt: Weather in Oslo?
  tools:
    - type: function
      function: {name: weather, parameters: {type: object, maxProperties: 2}}
  grader: tool_call
  tool: weather
  arguments: {city: Oslo, days: 1, code: '007'}
";

#[test]
fn conversations_and_tools_load() {
    let task = &load("s.yaml", CONVERSATION).tasks[0];
    assert_eq!(task.system.as_deref(), Some("Be brief."));
    assert_eq!(
        task.messages.iter().map(|turn| turn.role).collect::<Vec<_>>(),
        [Role::User, Role::Assistant, Role::User]
    );
    assert_eq!(task.prompt(), "Weather in Oslo?");
    assert_eq!(task.tools[0].parameters, json!({"type": "object", "maxProperties": 2}));
    assert_eq!(
        json!(task.grader.spec())["arguments"],
        json!({"city": "Oslo", "days": 1, "code": "007"})
    );
    assert_says(
        &refusal("s.yaml", CONVERSATION.replace("  prompt: Weather in Oslo?\n", "")),
        "does not end with",
    );
    assert_says(
        &refusal("s.yaml", CONVERSATION.replace("assistant", "system")),
        "s.yaml:5: error[messages]",
    );
}

/// Stores and answer files are keyed by these, so a change here orphans what users have paid for.
#[test]
fn the_prompt_digest_and_made_ids_never_change() {
    let task = &load("s.yaml", CONVERSATION).tasks[0];
    insta::assert_snapshot!(format!(
        "{:032x} {}",
        u128::from_be_bytes(task.prompt_digest()),
        task.id
    ));
}

#[test]
fn all_problems_of_a_file_are_reported_at_once() {
    let text = r#"nmae = "typos"
[[tasks]]
id = "a"
prompt = "p"
grader = "number"
expcted = 4
[[tasks]]
id = "b"
question = "p"
grader = "nubmer"
[[tasks]]
id = "c"
grader = "exact"
expected = "x"
must_pass = "maybe"
[[tasks]]
id = "d"
grader = "exact"
expected = "x"
"#;
    let lines: Vec<String> = try_load("s.toml", text, &Default::default())
        .unwrap_err()
        .problems
        .iter()
        .map(|problem| {
            format!(
                "{} {} {:?}",
                problem.line.unwrap(),
                problem.code,
                problem.task.as_deref().unwrap_or_default()
            )
        })
        .collect();
    let expected = [
        "1 unknown-key \"\"",
        "6 unknown-key \"a\"",
        "9 unknown-key \"b\"",
        "10 grader \"b\"",
        "15 type \"c\"",
        "16 prompt \"d\"",
    ];
    assert_eq!(lines, expected);
    let message = refusal("s.toml", text);
    assert_says(
        &message,
        "s.toml:6: error[unknown-key]: task `a`: unknown key `expcted`\n  help: did you mean `expected`?",
    );
    assert_says(&message, "did you mean `prompt`?");
}

#[test]
fn malformed_files_name_the_line_and_the_cause() {
    let cases: &[(&str, &[u8], &str)] = &[
        ("s.json", b"{\"tasks\": [\n{\"id\": 1},\n]}", "s.json:3: error[syntax]: invalid JSON"),
        ("s.jsonl", b"{\"a\": 1}\n\n{oops}\n{\"a\": ", "s.jsonl:4: error[syntax]"),
        ("s.jsonl", b"{\"a\": 1}\n\n{oops}\n{\"a\": ", "s.jsonl:3: error[syntax]"),
        (
            "s.jsonl",
            br#"{"prompt": "p", "gradr": "exact", "expected": "1"}"#,
            "did you mean `grader`?",
        ),
        (
            "s.jsonl",
            br#"{"prompt": "p", "grader": "exact", "expected": "1", "expected": "2"}"#,
            "`expected` is given twice",
        ),
        ("s.toml", b"[[tasks]]\nid = 007", "s.toml:2: error[syntax]: invalid TOML"),
        ("s.toml", b"[[task]]\nprompt = 'p'", "did you mean `tasks`?"),
        ("s.toml", b"[tasks]\nprompt = 'p'", "`[[tasks]]`"),
        ("s.yaml", b"tasks:\n  - prompt: a: b", "s.yaml:2: error[syntax]: invalid YAML"),
        ("s.yaml", b"tasks:\n  - prompt: !include p.txt", "the tag `!include`"),
        ("s.csv", b"prompt,expected\ncaf\xe9,1", "s.csv:2: error[encoding]"),
        ("s.xls", b"", "`.xls` is not a known format"),
        ("s.json", b"{\"tasks\": []}", "the suite has no tasks"),
        ("s.csv", b"prompt,expected\n", "the suite has no tasks"),
        ("s.yaml", b"", "the suite has no tasks"),
        ("s.toml", b"", "the suite has no tasks"),
    ];
    for (name, text, part) in cases {
        assert_says(&refusal(name, text), part);
    }
}

#[test]
fn yaml_anchors_merge_and_a_cut_value_is_pointed_out() {
    let text = "- &base {id: a, prompt: p, grader: exact, expected: x}\n- <<: *base\n  id: b\n  prompt: Who wore #10?\n";
    let suite = load("s.yaml", text);
    assert_eq!((ids(&suite), keys(&suite)), (vec!["a", "b"], vec!["x", "x"]));
    assert_eq!(checks(&validate(&suite)), ["comment"]);
}

#[test]
fn text_from_a_file_cannot_drive_the_terminal() {
    let message = refusal(
        "s.json",
        r#"[{"id": "\u001b[2J\u202e", "prompt": "p", "grader": "exact", "x\nerror": 1}]"#,
    );
    assert_says(&message, r"task `\u{1b}[2J\u{202e}`: unknown key `x\nerror`");
    assert_eq!(inert("naïve 😀"), "naïve 😀");
}
