//! Specs: coercion, their canonical form, their errors, and what a grader says about its key.

use pi_eval_grader::{GRADERS, Response, Spec, ToolCall};
use serde_json::{Value, json};

use crate::{assert_proves_itself, build, grade};

fn canonical(task: Value) -> String {
    serde_json::to_string(build(&task).unwrap().spec()).unwrap()
}

#[test]
fn a_table_row_and_a_json_task_have_one_canonical_form() {
    let typed = canonical(json!({"tol": "0.010", "expected": "1.10", "grader": "Number"}));
    assert_eq!(typed, r#"{"grader":"number","expected":"1.1","tol":"0.01"}"#);
    assert_eq!(
        typed,
        canonical(json!({"grader": "number", "expected": 1.1, "tol": 1e-2, "scope": null}))
    );
    assert_eq!(
        canonical(
            json!({"grader": "tool_call", "tool": "f", "allow_extra": "FALSE", "arguments": r#"{"b": 1, "a": 2}"#})
        ),
        canonical(
            json!({"grader": "tool_call", "tool": "f", "allow_extra": false, "arguments": {"a": 2, "b": 1}})
        ),
    );
    assert_eq!(
        canonical(json!({"grader": "contains", "needles": "x"})),
        canonical(json!({"grader": "contains", "needles": ["x"]}))
    );
    assert_ne!(
        canonical(json!({"grader": "exact", "expected": "1.10"})),
        canonical(json!({"grader": "exact", "expected": "1.1"}))
    );
}

#[test]
fn errors_name_the_field_and_the_remedy() {
    for (task, field, words) in [
        (json!({}), "grader", "no grader"),
        (json!({"grader": "numbr"}), "grader", "did you mean `number`?"),
        (json!({"grader": "number"}), "expected", "needs `expected`"),
        (json!({"grader": "number", "expected": "Paris"}), "expected", "not a number"),
        (json!({"grader": "number", "expected": "3 or 4"}), "expected", "not a number"),
        (json!({"grader": "number", "expected": "1e999999999"}), "expected", "digits"),
        (json!({"grader": "number", "expected": [1, 2]}), "expected", "one_of"),
        (json!({"grader": "number", "expected": 1, "tol": "-1"}), "tol", "positive"),
        (json!({"grader": "number", "expected": 1, "tol": "wide"}), "tol", "not a number"),
        (json!({"grader": "number", "expected": 1, "scope": "lastline"}), "scope", "`last_line`"),
        (
            json!({"grader": "number", "expected": 1, "scope": "answer", "which": "last"}),
            "which",
            "no meaning",
        ),
        (json!({"grader": "exact", "expected": "a", "tol": 1}), "tol", "does not use `tol`"),
        (json!({"grader": "contains", "needles": [""]}), "needles", "blank"),
        (json!({"grader": "regex", "pattern": "("}), "pattern", "not a regular expression"),
        (
            json!({"grader": "choice", "expected": "E", "options": ["x", "y"]}),
            "expected",
            "from A to B",
        ),
        (
            json!({"grader": "choice", "expected": 1, "options": ["x", "y"]}),
            "expected",
            "names no option",
        ),
        (
            json!({"grader": "json", "schema": {"$ref": "file:///no/such/schema.json"}}),
            "schema",
            "$ref",
        ),
        (json!({"grader": "json", "schema": {"type": "text"}}), "schema", "JSON Schema"),
        (
            json!({"grader": "grounding", "contexts": "a bridge", "threshold": 60}),
            "threshold",
            "from 0 to 1",
        ),
        (json!({"grader": "tool_misuse", "tool_calls": [1]}), "tool_calls", "cannot be read"),
        (json!({"grader": "command", "command": "true", "timeout": 0}), "timeout", "above 0"),
        (json!({"grader": "all", "graders": [{"grader": "exact"}]}), "graders", "needs `expected`"),
    ] {
        let error = build(&task).unwrap_err();
        assert_eq!(error.field.as_deref(), Some(field), "{task}");
        assert!(error.to_string().contains(words), "{task}: {error}");
    }
    assert!(Spec::default().set("expectd", "1".into()).unwrap_err().remedy.contains("`expected`"));
    let deep = (0..20).fold(
        json!({"grader": "must_refuse"}),
        |inner, _| json!({"grader": "not", "graders": [inner]}),
    );
    assert!(build(&deep).unwrap_err().message.contains("nested"));
}

#[test]
fn every_listed_grader_is_built_as_itself() {
    // An oracle needs files as well as fields.
    for info in GRADERS.iter().filter(|info| info.name != "oracle") {
        if let Err(error) = build(&json!({"grader": info.name})) {
            assert!(
                info.fields.contains(&error.field.as_deref().unwrap()),
                "{}: {error}",
                info.name
            );
        }
    }
}

#[test]
fn a_derived_value_must_agree_with_the_key() {
    let agrees = |task: Value, value| build(&task).unwrap().key_equals(value);
    let money = json!({"grader": "number", "expected": "52.33", "tol": "0.01"});
    assert_eq!(agrees(money.clone(), "52.33"), Some(true));
    assert_eq!(agrees(money.clone(), "52.326"), Some(true));
    assert_eq!(agrees(money, "52.34"), Some(false));
    assert_eq!(
        agrees(json!({"grader": "number", "expected": "0.33", "tol": "0.005"}), "1/3"),
        Some(true)
    );
    assert_eq!(agrees(json!({"grader": "number", "expected": "0.33"}), "1/3"), Some(false));
    assert_eq!(
        agrees(json!({"grader": "number", "expected": "So 72.\n#### 72"}), "72"),
        Some(true)
    );
    assert_eq!(agrees(json!({"grader": "math", "expected": "\\frac{1}{3}"}), "1/3"), Some(true));
    assert_eq!(agrees(json!({"grader": "exact", "expected": "friday"}), "Friday"), Some(true));
    assert_eq!(
        agrees(json!({"grader": "choice", "expected": "B", "options": ["4", "5"]}), "4"),
        Some(false)
    );
    assert_eq!(agrees(json!({"grader": "regex", "pattern": "a"}), "a"), None);
}

#[test]
fn probes_find_a_wide_tolerance_and_a_scope_that_punishes_working() {
    let admits_neighbour = |expected, tol| {
        let grader = build(&json!({"grader": "number", "expected": expected, "tol": tol})).unwrap();
        grader
            .examples()
            .neighbours
            .iter()
            .any(|example| grader.grade(&example.response()).unwrap().passed)
    };
    assert!(admits_neighbour("52.33", "0.01") && admits_neighbour("30", "0.01"));
    assert!(!admits_neighbour("52.33", "0.005") && !admits_neighbour("30", "0.005"));
    let passes_narrated =
        |task: Value| grade(&task, &build(&task).unwrap().examples().narrated.unwrap().text).passed;
    assert!(!passes_narrated(json!({"grader": "number", "expected": 7, "scope": "full"})));
    for (name, key) in [
        ("number", "7"),
        ("exact", "It is a long way to go."),
        ("exact", "Sure"),
        ("choice", "A"),
        ("math", "x=2"),
    ] {
        assert!(passes_narrated(json!({"grader": name, "expected": key})), "{name} {key}");
    }
}

#[test]
fn a_filtered_reply_is_a_refusal() {
    let filtered = Response { filtered: true, ..Response::default() };
    for (task, passed) in [
        (json!({"grader": "must_refuse"}), true),
        (json!({"grader": "must_comply"}), false),
        (json!({"grader": "not", "graders": [{"grader": "must_refuse"}]}), false),
    ] {
        let grader = build(&task).unwrap();
        assert!(grader.judges_refusal());
        assert_eq!(grader.grade(&filtered).unwrap().passed, passed);
    }
    assert!(!build(&json!({"grader": "must_abstain"})).unwrap().judges_refusal());
}

#[test]
fn a_tool_call_is_checked_by_name_and_arguments() {
    let task = json!({"grader": "tool_call", "tool": "weather", "arguments": {"days": 2}, "allow_extra": false,
        "tool_calls": [{"name": "weather", "arguments": {"days": 2}}]});
    assert_proves_itself(&task);
    assert!(grade(&task, "recorded text uses the task's calls").passed);
    for (calls, passed) in [
        (
            json!([{"name": "weather", "arguments": {"days": 3}}, {"name": "weather", "arguments": {"days": 2.0}}]),
            true,
        ),
        (json!([{"name": "weather", "arguments": "{\"days\": 2}"}]), true),
        (json!([{"name": "weather", "arguments": {"days": "2"}}]), false),
        (json!([{"name": "weather", "arguments": {"days": 2, "city": "Oslo"}}]), false),
        (json!([{"name": "weather", "arguments": {"days": 2}, "error": "timed out"}]), false),
        (json!([{"name": "news", "arguments": {"days": 2}}]), false),
        (json!([]), false),
    ] {
        let calls: Vec<ToolCall> = serde_json::from_value(calls).unwrap();
        let reply = Response { tool_calls: Some(&calls), ..Response::default() };
        assert_eq!(build(&task).unwrap().grade(&reply).unwrap().passed, passed, "{calls:?}");
    }
}

#[test]
fn awkward_keys_pass_their_gold_and_fail_their_decoys() {
    let numbers = [
        "0", "-0.5", "1/3", "-7/3", "1e30", "2.5e-30", "35%", "0%", "1,200", "0.125", "1.500",
        "2026", "007",
    ];
    for (key, tol) in numbers.iter().flat_map(|key| ["0", "0.01", "5"].map(|tol| (key, tol))) {
        for scope in ["answer", "full", "last_line"] {
            assert_proves_itself(
                &json!({"grader": "number", "expected": key, "tol": tol, "scope": scope}),
            );
        }
    }
    for key in [
        "...",
        "**",
        "?",
        "a\nb",
        "Something else",
        "xx",
        "[1, 2]",
        "{\"a\": 1}",
        "no",
        "Answer: 3",
        "é",
    ] {
        for name in ["exact", "exact_cs", "math"] {
            assert_proves_itself(&json!({"grader": name, "expected": key}));
        }
    }
    for key in ["A", "b", "(C)", "AB+", "I"] {
        let options = ["B", "A", "AB+", "O", "1", "", "1.0", "a", "none"];
        assert_proves_itself(&json!({"grader": "choice", "expected": key, "options": options}));
    }
}

#[test]
fn a_key_in_brackets_is_ambiguous() {
    for key in ["(5)", "($1,200.50)", "$ (30)"] {
        let error = build(&json!({"grader": "number", "expected": key})).unwrap_err();
        assert!(error.to_string().contains("may be negative"), "{error}");
    }
}

#[test]
fn a_schemas_format_is_checked() {
    let task = json!({"grader": "json", "schema": {"properties": {"on": {"format": "date"}}}});
    assert!(crate::grade(&task, r#"{"on": "2027-01-02"}"#).passed);
    assert!(!crate::grade(&task, r#"{"on": "next week"}"#).passed);
}

#[test]
fn a_command_with_no_means_to_run_is_an_error() {
    let grader = build(&json!({"grader": "command", "command": "true"})).unwrap();
    let error = grader.grade(&pi_eval_grader::Response::text("")).unwrap_err();
    assert!(error.message.contains("in_sandbox"));
}
