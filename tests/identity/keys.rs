//! What each back end's keys come to in the store. A change here makes users buy their replies again.

use std::os::unix::fs::PermissionsExt;

use pi_eval::runner::config::Config;
use pi_eval::runner::{Options, Runner, Source};
use pi_eval::suite::{LoadOptions, Suite};
use serde_json::json;

use crate::support::Scratch;

/// Stands in for every agent CLI, which is only asked about itself.
const CLI: &str = r#"#!/bin/sh
[ "$1" = --mode ] || { echo 1.2.3; exit; }
case "$*" in *--no-tools*) tools= ;; *) tools='\"read\"' ;; esac
facts='\"version\":\"1.2.3\",\"listed\":true,\"thinking\":\"low\",\"tools\":['$tools']'
model='\"model\":{\"id\":\"m\",\"api\":\"openai-completions\",\"contextWindow\":99999}'
read -r _
echo '{"type":"extension_ui_request","statusKey":"pi-eval","statusText":"{'"$facts,$model"'}"}'
echo '{"type":"response","success":true}'
"#;

const ANY: &str = "model = 'm'\nserved_as = ['n']\nthinking = 'low'\nallow_unverified = true
price = { input = '1', output = '2' }\nsystem = 'Be brief.'\ntemplate = 'Q: {{prompt}}'
api_key_env = 'DUMMY'\ntimeout = 5\n";
const SAMPLING: &str = "temperature = 0.5\nseed = 7\nmax_tokens = 9000\n";
const API: &str = "base_url = 'http://localhost:9/v1/'\nidle_timeout = 5\nservice_tier = 'Priority'
headers = { x-team = 'a' }\nextra_body = { user = 'u' }\ntools = [{ name = 'look' }]\n";
const PROGRAM: &str = "inputs = ['notes.md']\nreadable = ['notes.md']\npass_env = ['TEAM']\n";
const AGENT: &str = "command = ['./cli']\nbase_url = 'http://localhost:9/'\n";
const HTTP: &str = "url = 'http://127.0.0.1:9'\ninputs = ['notes.md']\nheaders = { x-team = 'a' }
reply = { text = 'a' }\ntools = [{ name = 'look' }]
request = '[\"{messages} {tools} {model} {thinking} {temperature} {seed} {max_tokens}\"]'\n";

/// Each back end with every key that it takes, and with as few as it can.
fn configs() -> Vec<(&'static str, String)> {
    let local = "model = 'm'\nbase_url = 'http://127.0.0.1:9'\n";
    let blank = "system = ' '\ntemplate = '{prompt}'\ntools = []\n";
    let pi = "tools = ['read']\nskills = ['notes.md']\nextensions = ['notes.md']\n";
    let budget = "supports = { budget = 'only' }\ntemperature = 0.5\n";
    let router = "provider = 'openrouter'\nupstream = 'host'\n";
    let app = "command = ['sh', 'cli']\n";
    let few = "url = 'http://127.0.0.1:9/a'\nreply = 'a'\nrequest = { q = '{prompt}' }\n";
    let all: [(&str, &[&str]); 21] = [
        ("openai", &[ANY, API, SAMPLING, router]),
        ("openai", &[local, blank]),
        ("openai", &[local, "provider = 'openai'"]),
        ("openai-responses", &[ANY, API, "temperature = 0.5\nmax_tokens = 9000"]),
        ("anthropic", &[ANY, API, budget]),
        ("anthropic", &[local, "thinking_budget = 2000"]),
        ("gemini", &[ANY, API, SAMPLING, "thinking_budget = 2000"]),
        ("pi", &[ANY, AGENT, PROGRAM, SAMPLING, pi]),
        ("claude-code", &[ANY, AGENT, PROGRAM, "max_tokens = 9000\ntools = ['Read', 'Edit']"]),
        ("claude-code", &[AGENT, blank, "model = 'm'"]),
        ("codex", &[ANY, AGENT, PROGRAM, "tools = ['shell']"]),
        ("gemini-cli", &[ANY, AGENT, PROGRAM, SAMPLING, "tools = ['glob']"]),
        ("command", &[ANY, app, PROGRAM, SAMPLING, "protocol = 'json'\ntools = [{ name = 'a' }]"]),
        ("command", &[ANY, app, PROGRAM, "protocol = 'text'\ntools = ['a']"]),
        ("command", &["command = ['./cli']"]),
        ("command", &[app, "reviewer = 'one.toml'\nreview = { rounds = 2 }"]),
        ("http", &[ANY, HTTP, SAMPLING]),
        ("http", &[few, "model = 'm'\nthinking = 'low'"]),
        ("debate", &["speakers = ['one.toml', 'two.toml']"]),
        ("debate", &["speakers = ['one.toml', 'two.toml']\nrounds = 2\nsources = ['notes.md']"]),
        (
            "recorded",
            &[
                "answers = ['a.json']\nmodel = 'm'\nthinking = 'low'\ntools = ['a']\nallow_unverified = true",
            ],
        ),
    ];
    all.map(|(backend, keys)| (backend, format!("backend = '{backend}'\n{}", keys.concat()))).into()
}

#[test]
fn every_back_end_and_key_comes_to_the_same_identity() {
    let scratch = Scratch::new();
    scratch.write("cli", CLI).write("notes.md", "Notes.").write("a.json", "{}");
    std::fs::set_permissions(scratch.path("cli"), PermissionsExt::from_mode(0o755)).unwrap();
    for name in ["one", "two"] {
        let config = format!("backend = 'command'\ncommand = ['echo', '{name}']");
        scratch.write(&format!("{name}.toml"), &config);
    }
    pi_eval::sandbox::opt_out();
    let workspaces = Suite::load("bugs".as_ref(), &LoadOptions::default()).unwrap().tasks;
    let mut lines = Vec::new();
    for (backend, text) in configs() {
        let config = Config::load(&scratch.write("it.toml", &text).path("it.toml")).unwrap();
        let through_a_run = |tasks| {
            let options =
                Options { store: scratch.path("s"), read_only: true, ..Options::default() };
            let sides = vec![Source::Config(config.clone())];
            let mut runner = Runner::open(tasks, sides, options, &|_| {}).unwrap();
            runner.verify().unwrap().sides.remove(0).settings
        };
        let exchange = pi_eval::runner::Exchange::new(1, None);
        lines.push(json!(match backend {
            "recorded" => through_a_run(&[]),
            _ => pi_eval::connect(&exchange, &config).unwrap().resolved(),
        }));
        if text.contains("pass_env") {
            lines.push(json!(through_a_run(&workspaces)));
        }
    }
    let lines = String::from_iter(lines.iter().map(|line| format!("{line}\n")));
    // Not a snapshot, which would be accepted along with any others.
    let pinned = include_str!("../released/identities.jsonl");
    for (now, then) in lines.lines().zip(pinned.lines()) {
        // A debate stops by other rules than it did, so its replies must not pass for the earlier ones.
        match now.split_once(r#","style":"#).filter(|_| now.contains(r#""backend":"debate""#)) {
            Some((rest, style)) => assert!(then.starts_with(rest) && style.contains("engine 3")),
            None => assert_eq!(now, then),
        }
    }
    assert_eq!(lines.lines().count(), pinned.lines().count());
}

#[test]
fn the_built_in_suites_keep_their_fingerprints() {
    for (name, fingerprint) in [
        ("starter", "0693a2dbb02591071942673e3d029f5a"),
        ("traps", "96161a11fb1ab33ad023d34290822282"),
        ("bugs", "df72cd509f6beceaf73978040d6d1a53"),
    ] {
        let suite = Suite::load(name.as_ref(), &LoadOptions::default()).unwrap();
        assert_eq!(suite.fingerprint(), fingerprint, "{name}");
    }
}
