//! `import`.

use serde_json::{Value, json};

use crate::marks;
use crate::support::{Ran, Scratch};

const CONFIG: &str = r##"
description: Capitals
providers: [echo]
prompts: [file://prompts.txt, file://chat.json]
assertionTemplates:
  polite: {type: not-icontains, value: sorry}
defaultTest:
  vars: {tone: briefly}
  assert: [{$ref: "#/assertionTemplates/polite"}]
tests:
  - description: france
    vars: {q: "Capital of {{country}}?", country: France}
    assert:
      - {type: contains, value: "{{country | upper}}"}
      - {type: llm-rubric, value: Is friendly}
  - vars: {q: [NO, 'say "hi"'], tone: 1.50}
  - description: coded
    vars: {q: file://q.txt}
    options: {disableDefaultAsserts: true}
    assert: [{type: javascript, value: output.length > 1}]
  - description: secret
    vars: {q: "{{env.HOME}}"}
  - file://tests/*
  - file://make.py:tests
scenarios:
  - config: [{vars: {tone: loudly}}]
    tests: [{vars: {q: file://q.txt}, options: {prefix: "Hi. "}}]
"##;

fn project() -> Scratch {
    let scratch = Scratch::new();
    scratch
        .write("promptfooconfig.yaml", CONFIG)
        .write("prompts.txt", "Answer {{tone}}: {{q}}\n---\nOther {{q}}\n")
        .write("chat.json", r#"[{"role": "system", "content": "Be {{tone}}"}, {"role": "user", "content": "{{q}}"}]"#)
        .write("q.txt", " from a file\n")
        .write("tests/a.csv", "\u{feff}q,__expected1,__expected2,__description\r\nrow,Note: 4,\"not-contains-any: x, y\",csv\r\n,,,\r\n")
        .write("tests/b.jsonl", r#"{"vars": {"q": "line"}, "assert": [{"type": "regex", "value": "^\\d+$"}]}"#)
        .write("tests/c.yaml", "- vars: {q: item}\n  assert: [{type: is-json}]\n");
    scratch
}

fn tasks(scratch: &Scratch, file: &str) -> Vec<Value> {
    serde_json::from_str::<Value>(&scratch.read(file)).unwrap()["tasks"].as_array().unwrap().clone()
}

#[test]
fn a_config_becomes_a_suite_that_validates_and_all_else_is_listed() {
    let scratch = project();
    scratch.run("import promptfooconfig.yaml").exits(0).matches("import_config");
    assert_eq!(scratch.json("validate suite.toml", 0)["tasks"], 7);

    scratch.run("import --to suite.json").exits(0);
    let prompts = Vec::from_iter(tasks(&scratch, "suite.json").iter().map(|t| t["prompt"].clone()));
    let expected = [
        "Answer briefly: Capital of France?",
        "Answer 1.5: NO",
        "Answer 1.5: say \"hi\"",
        "Answer briefly: row",
        "Answer briefly: line",
        "Answer briefly: item",
        "Hi. Answer loudly: from a file",
    ];
    assert_eq!(prompts, expected);
    scratch.write("answers.json", r#"{"csv": "Note: 4", "france": "In FRANCE"}"#);
    assert_eq!(marks(&scratch.json("grade suite.toml --answers answers.json", 4)), "1--1---");
}

#[test]
fn a_chat_prompt_keeps_its_system_message() {
    let scratch = project();
    scratch.run("import --prompt 3 --to chat-suite.json").exits(0);
    let task = &tasks(&scratch, "chat-suite.json")[2];
    assert_eq!((&task["system"], &task["prompt"]), (&"Be 1.5".into(), &"say \"hi\"".into()));
    scratch.run("import --prompt 4").exits(2).says("it has 3");
}

#[test]
fn no_file_is_replaced_and_none_is_left_by_an_error() {
    let scratch = project();
    scratch.write("suite.toml", "mine");
    scratch.run("import").exits(2).says("already exists");
    assert_eq!(scratch.read("suite.toml"), "mine");

    let letters = json!(Vec::from_iter(('a'..='z').map(String::from)));
    let lists = format!("tests: [{{vars: {{a: {0}, b: {0}, c: {0}, d: {0}, e: {0}}}}}]", letters);
    let (long, quotes) = ("x".repeat(200_000), "{{prompt}}".repeat(100));
    let growing = format!("tests: [{{vars: {{prompt: '{long}{quotes}'}}}}]");
    for (config, message) in [
        ("prompts: [a]\ntests: [\n  {", "bad.yaml:3"),
        ("tests: file://gone.csv", "no file gone.csv"),
        ("tests: [3]", "3 is not a test"),
        ("name: x", "no promptfoo config"),
        ("targets: [echo]\nredteam: {plugins: [pii]}", "this is a red-team config"),
        ("prompts: [a]\nredteam: {plugins: [pii]}", "this is a red-team config"),
        (
            "redteam: {}\ntests: [{vars: {prompt: a}, assert: [{type: 'promptfoo:redteam:pii'}]}]",
            "a red-team test",
        ),
        ("prompts: [file://make.py]", "is code"),
        ("prompts: [a]\ntests: [{assert: [{type: llm-rubric}]}]", "a model judges it"),
        (&growing, "16777216 bytes"),
        (&lists, "5000000 tests"),
    ] {
        scratch
            .write("bad.yaml", config)
            .run("import bad.yaml --to new.toml")
            .exits(2)
            .says(message);
        assert!(!scratch.path("new.toml").exists());
    }
}

/// Each reply's result is the one that promptfoo's own rules give.
#[test]
fn assertions_pass_and_fail_the_same_replies() {
    let schema =
        json!({"type": "object", "required": ["a"], "properties": {"a": {"type": "number"}}});
    let cases = [
        ("equals", json!("Paris"), "Paris", &["paris", "Paris."][..]),
        ("equals", json!({"a": 1}), "{\"a\": 1.0}", &["{\"a\": 1, \"b\": 2}", "So: {\"a\": 1}"]),
        ("contains", json!("a.b (C)"), "so a.b (C)", &["a.b (c)", "aXb (C)"]),
        ("contains", json!(42), "1420", &["4 2"]),
        ("icontains", json!("ÉCOLE"), "une école", &["ecole"]),
        ("contains-all", json!(["A", "B"]), "B A", &["A b"]),
        ("contains-any", json!("Rome, \"x, y\""), "x, y", &["rome", "x"]),
        ("icontains-all", json!(["A", "B"]), "b a", &["a"]),
        ("icontains-any", json!(["A", "B"]), "b", &["c"]),
        ("starts-with", json!("Par"), "Paris", &["paris", " Paris"]),
        ("regex", json!(r"^\d+$"), "42", &["٤٢", "a\n42"]),
        ("regex", json!("A.*B"), "A, B", &["A\nB", "a b"]),
        ("regex", json!(r#"^{"(?!b)\w"#), "{\"a\"", &["{\"b\""]),
        ("is-json", Value::Null, "[1]", &["So: {}", "```json\n{}\n```", "{\"a\": {},}"]),
        ("is-json", schema.clone(), "{\"a\": 2}", &["{\"a\": \"2\"}"]),
        ("contains-json", schema, "So: {\"a\": 2}.", &["So: {}", "a"]),
        ("word-count", json!({"min": 2, "max": 3}), "a\nb", &["ab", "a b c d"]),
    ];
    let (mut tests, mut answers, mut expected) = (Vec::new(), json!({}), String::new());
    for (kind, value, right, wrong) in cases {
        for (reply, prefix) in wrong.iter().chain([&right]).flat_map(|it| [(it, ""), (it, "not-")])
        {
            let (id, assertion) = (
                format!("t{}", tests.len()),
                json!({"type": format!("{prefix}{kind}"), "value": value}),
            );
            tests.push(json!({"description": id, "vars": {"prompt": id}, "assert": [assertion]}));
            answers[id] = (*reply).into();
            expected.push(if (*reply == right) == prefix.is_empty() { '1' } else { '0' });
        }
    }
    let scratch = Scratch::new();
    scratch
        .write("config.json", &json!({"tests": tests}).to_string())
        .write("answers.json", &answers.to_string());
    assert_eq!(scratch.json("import config.json", 0)["left_out"], json!([]));
    scratch.run("validate suite.toml").exits(0);
    assert_eq!(marks(&scratch.json("grade suite.toml --answers answers.json", 1)), expected);
}

#[test]
fn a_threshold_is_kept_as_all_any_or_a_weighted_share() {
    let test = |threshold: f64| {
        let assertions = ["A", "B", "C"].map(|text| json!({"type": "contains", "value": text}));
        json!({"vars": {"prompt": threshold}, "threshold": threshold, "assert": assertions})
    };
    let scratch = Scratch::new();
    scratch.write("config.json", &json!({"tests": [test(0.3), test(0.5), test(0.7)]}).to_string());
    scratch.run("import config.json --to suite.json").exits(0);
    let graders = Vec::from_iter(tasks(&scratch, "suite.json").iter().map(|t| t["grader"].clone()));
    assert_eq!(graders, ["any", "weighted", "all"]);
    let id = &tasks(&scratch, "suite.json")[1]["id"];
    for (reply, mark) in [("A C", "-1-"), ("B", "-0-")] {
        scratch.write("answers.json", &format!("{{{id}: {reply:?}}}"));
        assert_eq!(
            marks(&scratch.run("grade suite.json --answers answers.json --format json").json()),
            mark
        );
    }
}

#[test]
fn a_sheet_may_have_semicolons_and_blank_rows_but_no_ragged_one() {
    let scratch = Scratch::new();
    scratch.write("promptfooconfig.yaml", "tests: file://tests.csv");
    scratch
        .write("tests.csv", "prompt,__expected\n \nOne, two?,3\n")
        .run("import")
        .exits(2)
        .says("tests.csv:3");
    scratch
        .write("tests.csv", "prompt;__expected\n \nOne, two?;3\n")
        .run("import --to suite.json")
        .exits(0);
    assert_eq!(tasks(&scratch, "suite.json")[0]["prompt"], "One, two?");
}

/// The tasks that a config gives, in a suite that validates, and what the command said.
fn imported(scratch: &Scratch, config: &str) -> (Vec<Value>, Ran) {
    let _ = std::fs::remove_file(scratch.path("suite.json"));
    let ran = scratch.write("promptfooconfig.yaml", config).run("import --to suite.json").exits(0);
    scratch.run("validate suite.json").exits(0);
    (tasks(scratch, "suite.json"), ran)
}

#[test]
fn each_setting_of_a_request_is_kept_or_named() {
    let config = r#"
env: {TOKEN: dummy-value}
commandLineOptions: {promptPrefix: Hello}
providers:
  - {id: 'openai:small', transform: output.trim(), config: {temperature: 0, apiKey: dummy-value, tools: [{name: a}]}}
  - 'anthropic:large': {config: {thinking: {type: enabled}}, prompts: [plain]}
  - file://more.yaml
prompts:
  - raw: When is high tide at {{port}}?
    label: plain
    config: {response_format: {type: json_object}, tools: file://tools.json}
tests:
  - description: brest
    vars: {port: Brest}
    options: {max_tokens: 9, repeat: 2}
    assert: [{type: contains, value: next_tide, weight: 2}]
  - description: judged
    vars: {port: Cork}
    options: {tools: [{type: web_search}]}
    threshold: 0.9
    assert: [{type: assert-set, assert: [{type: icontains, value: noon}, {type: llm-rubric}]}, {type: factuality}]
"#;
    let scratch = Scratch::new();
    scratch.write("more.yaml", "{id: 'https://example.com/?key=dummy-value', config: {body: {}}}");
    scratch.write("tools.json", r#"[{"type": "function", "function": {"name": "next_tide", "strict": true, "parameters": {"type": "object"}}}]"#);
    let (tasks, ran) = imported(&scratch, config);
    ran.matches("import_settings");
    assert_eq!(tasks[0]["tools"], json!([{"name": "next_tide", "parameters": {"type": "object"}}]));
    scratch.write(
        "answers.json",
        r#"{"brest": {"tool_calls": [{"name": "next_tide"}]}, "judged": "At noon."}"#,
    );
    assert_eq!(marks(&scratch.json("grade suite.json --answers answers.json", 0)), "11");
}

#[test]
fn a_transform_that_picks_a_field_is_kept_wherever_it_stands() {
    let (scratch, code) = (Scratch::new(), "transform: JSON.parse(output).place.city");
    for [provider, test, assertion] in [[code, "", ""], ["", code, ""], ["", "", code]] {
        let assertions = format!(
            "[{{type: equals, value: Lima, {assertion}}}, {{type: contains, value: L, {assertion}}}]"
        );
        let config = format!(
            "providers: [{{id: echo, {provider}}}]\nprompts: [Where is it]\ntests: [{{description: t, options: {{{test}}}, assert: {assertions}}}]"
        );
        imported(&scratch, &config).1.says("only `equals` is carried over");
        for (reply, mark) in [
            (r#"{"place": {"city": "Lima"}}"#, "1"),
            (r#"{"place": {"city": "Quito"}}"#, "0"),
            ("Lima", "0"),
        ] {
            scratch.write("answers.json", &json!({"t": reply}).to_string());
            assert_eq!(
                marks(&scratch.run("grade suite.json --answers answers.json --format json").json()),
                mark
            );
        }
    }
}

#[test]
fn objects_keep_their_written_order_in_a_prompt() {
    let scratch = Scratch::new();
    scratch
        .write("vars.yaml", "z: 0\nbasket: {tea: 3, jam: 4}")
        .write("basket.yaml", "{tea: 3, jam: 4}");
    let pairs = "{% for item, price in basket -%} {{item}} costs {{price}}. {% endfor %}";
    for (template, vars, prompt) in [
        (pairs, "{basket: {tea: 3, jam: 4}}", "tea costs 3. jam costs 4. "),
        (pairs, "vars.yaml", "tea costs 3. jam costs 4. "),
        (pairs, "{basket: [[tea, 3]]}", "tea costs 3. "),
        (
            "It is {{basket | dump}}",
            "{basket: {tea: 3, 10: a, 9: b}}",
            r#"It is {"9":"b","10":"a","tea":3}"#,
        ),
        ("It is {{basket}}", "{basket: 'file://basket.yaml'}", r#"It is {"tea":3,"jam":4}"#),
        (
            "{{a.length}} {{b.length + 1}} {{\"a.length\"}} {% raw %}{{a.length}}{% endraw %}",
            "{a: [1, 2], b: abc}",
            "2 4 a.length {{a.length}}",
        ),
    ] {
        let config = format!(
            "prompts: ['{template}']\ntests: [{{vars: {vars}, assert: [{{type: equals, value: x}}]}}]"
        );
        assert_eq!(imported(&scratch, &config).0[0]["prompt"], prompt);
    }
}

#[test]
fn a_picture_in_a_prompt_goes_with_its_task() {
    let scratch = Scratch::new();
    let parts = json!([{"type": "text", "text": "What is this?"}, {"type": "image_url", "image_url": {"url": "{{picture}}"}}]);
    scratch
        .write("a.gif", "GIF89a")
        .write("chat.json", &json!([{"role": "user", "content": parts}]).to_string());
    let config = "prompts: [chat.json]\ntests: [{vars: {picture: [file://a.gif, 'https://example.com/a.gif']}, assert: [{type: equals, value: x}]}]";
    let (tasks, ran) = imported(&scratch, config);
    assert_eq!((tasks.len(), &tasks[0]["images"]), (1, &json!(["data:image/gif;base64,R0lGODlh"])));
    ran.says("a picture is no local PNG");
}

#[test]
fn json_sets_and_empty_lists_mean_what_they_do_in_promptfoo() {
    let has = |text| format!("{{type: contains, value: {text}}}");
    let set = format!(
        "{{type: assert-set, threshold: 0.5, assert: [{}, {}]}}, {}",
        has("a"),
        has("z"),
        has("b")
    );
    let nullable = "{type: is-json, value: {properties: {e: {type: string, nullable: true}}}}";
    for (test, reply, mark) in [
        ("assert: [{type: is-json}]".to_owned(), r#"{"a": 1} or {"a": 2}"#, "0"),
        (format!("assert: [{nullable}]"), r#"{"e": null}"#, "1"),
        (format!("assert: [{nullable}]"), r#"{"e": 1}"#, "0"),
        (format!("threshold: 0.9, assert: [{set}]"), "ab", "0"),
        (format!("threshold: 0.7, assert: [{set}]"), "ab", "1"),
    ] {
        let scratch = Scratch::new();
        let prompt = "'{% if u.docs %}Some{% else %}None{% endif %}'";
        let config = format!(
            "prompts: [{prompt}]\ntests: [{{description: t, vars: {{u: {{docs: []}}}}, {test}}}]"
        );
        assert_eq!(imported(&scratch, &config).0[0]["prompt"], "Some");
        scratch.write("answers.json", &json!({"t": reply}).to_string());
        let graded = scratch.run("grade suite.json --answers answers.json --format json");
        assert_eq!(marks(&graded.json()), mark);
    }
    Scratch::new().write("c.js", "module.exports = {}").run("import c.js").exits(2).says("is code");
}
