//! The pi package, installed in the real pi. Run this through `scripts/agent-clis.sh`.

use std::fs;
use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use crate::support::{Scratch, chat, sums};

const EXTENSION: &str = r#"export default (pi) => pi.registerTool({
  name: "shout", label: "Shout", description: "Shouts",
  parameters: { type: "object", properties: {} }, execute: async () => ({ content: [] }),
});"#;

/// A pi in RPC mode.
struct Pi {
    child: Child,
    events: Lines<BufReader<ChildStdout>>,
}

impl Pi {
    /// The pinned pi, with a scratch home and no key.
    fn command(scratch: &Scratch) -> Command {
        let folder = std::env::var("PI_EVAL_AGENTS").expect("run through scripts/agent-clis.sh");
        let mut command = Command::new(format!("{folder}/pi"));
        command.current_dir(scratch.path("")).env_clear().env("HOME", scratch.path("home"));
        command.env("PATH", std::env::var_os("PATH").unwrap()).env("PI_OFFLINE", "1");
        command.env("PI_EVAL_BIN", env!("CARGO_BIN_EXE_pi-eval"));
        command
    }

    fn start(scratch: &Scratch, arguments: &str) -> Self {
        let mut command = Self::command(scratch);
        command.args(["--mode", "rpc", "--offline", "--no-session"]).args(arguments.split(' '));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Self { events: BufReader::new(child.stdout.take().unwrap()).lines(), child }
    }

    /// Sends a request, and returns its response and what was shown to the user before it.
    fn ask(&mut self, request: Value) -> (Value, String) {
        writeln!(self.child.stdin.as_mut().unwrap(), "{request}").unwrap();
        let mut shown = String::new();
        loop {
            let event: Value = serde_json::from_str(&self.events.next().unwrap().unwrap()).unwrap();
            if event["method"] == "notify" {
                shown.push_str(event["message"].as_str().unwrap());
            } else if event["type"] == "response" {
                assert_eq!(event["success"], true, "{event}");
                return (event, shown);
            }
        }
    }

    #[track_caller]
    fn shows(&mut self, typed: &str, expected: &str) {
        let (_, shown) = self.ask(json!({"type": "prompt", "message": typed}));
        assert!(shown.contains(expected), "{typed} gave no {expected:?} in\n{shown}");
    }
}

impl Drop for Pi {
    fn drop(&mut self) {
        drop(self.child.stdin.take());
        let _ = self.child.wait();
    }
}

#[test]
#[ignore = "needs the agent CLIs"]
fn the_package_runs_and_compares_the_loaded_settings() {
    let (scratch, server) = (Scratch::new(), chat::models());
    let models = json!([{"id": "honest", "reasoning": true}, {"id": "weak"}]);
    let url = format!("{}/v1", server.url);
    let local =
        json!({"baseUrl": url, "api": "openai-completions", "apiKey": "dummy", "models": models});
    scratch
        .write("home/.pi/agent/models.json", &json!({"providers": {"local": local}}).to_string());
    scratch.write("my suite.jsonl", &sums(5));
    scratch.write("home/.pi/agent/extensions/shout.js", EXTENSION);
    // What the original left behind must not get in the way.
    scratch.write(".pi-eval/runs/2026-07-27T01-23-46-677Z.json", "{}");
    let package = concat!(env!("CARGO_MANIFEST_DIR"), "/packages/pi");
    assert!(Pi::command(&scratch).args(["install", package]).output().unwrap().status.success());

    let mut pi = Pi::start(&scratch, "--model local/weak --tools read,shout");
    let commands = pi.ask(json!({"type": "get_commands"})).0.to_string();
    for name in ["eval", "eval:compare", "skill:grade"] {
        assert!(commands.contains(&format!("\"name\":\"{name}\"")), "{commands}");
    }
    pi.shows("/eval", "there is no suite");
    pi.shows("/eval my suite.jsonl", "3 of 5 passed");
    pi.shows("/eval:compare", "run /eval again");
    pi.shows("/eval @\"my suite.jsonl\"", "6 of 10 passed");
    assert_eq!(server.task_calls(), 10);

    pi.ask(json!({"type": "set_model", "provider": "local", "modelId": "honest"}));
    pi.ask(json!({"type": "set_thinking_level", "level": "high"}));
    pi.shows("/eval my suite.jsonl", "5 of 5 passed");
    pi.shows("/eval:compare", "won 2, lost 0, 3 tied");
    assert_eq!(server.task_calls(), 15);
    let last = server.requests().into_iter().rfind(|request| request.sum().is_some()).unwrap().body;
    assert_eq!((&last["model"], &last["reasoning_effort"]), (&"honest".into(), &"high".into()));
    let tools = last["tools"].as_array().unwrap().iter().map(|tool| &tool["function"]["name"]);
    assert_eq!(Vec::from_iter(tools), ["read", "shout"]);

    fs::remove_file(scratch.path("my suite.jsonl")).unwrap();
    scratch.write("eval-suite.json", &format!("[{}]", sums(1)));
    pi.shows("/eval", "2 of 2 passed");
}
