//! The hooks that each host with JSON settings gets.

use std::path::Path;

use serde_json::{Value, json};

use super::quoted;
use crate::Host;
use crate::adapter::STOP;

const GATE_SECONDS: u32 = 60;
/// A round of review can take this long.
const STOP_SECONDS: u32 = 3600;

/// What a hook is for, which decides what happens when it fails.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Purpose {
    /// It only tells or learns something.
    Notice,
    /// A failure must refuse.
    Gate,
    /// The same, for tool calls.
    Tool,
    /// A failure must let the user go.
    Stop,
}

pub fn events(host: Host) -> &'static [(&'static str, Purpose)] {
    match host {
        Host::ClaudeCode => &[
            ("SessionStart", Purpose::Notice),
            ("PostModelSwitch", Purpose::Notice),
            ("UserPromptSubmit", Purpose::Gate),
            ("PreToolUse", Purpose::Tool),
            ("Stop", Purpose::Stop),
        ],
        Host::GeminiCli => &[
            ("SessionStart", Purpose::Notice),
            ("BeforeAgent", Purpose::Gate),
            ("BeforeModel", Purpose::Gate),
            ("BeforeTool", Purpose::Tool),
            ("AfterAgent", Purpose::Stop),
        ],
        _ => &[
            ("SessionStart", Purpose::Notice),
            ("UserPromptSubmit", Purpose::Gate),
            ("PreToolUse", Purpose::Tool),
            ("Stop", Purpose::Stop),
        ],
    }
}

/// The shell turns a missing binary or a crash into the exit code that each purpose needs.
pub fn command(host: Host, purpose: Purpose, program: &str) -> String {
    let call = format!("{} hook {host}", quoted(program));
    match purpose {
        Purpose::Notice => format!("{call} || true"),
        Purpose::Gate | Purpose::Tool => format!("{call} || exit 2"),
        Purpose::Stop => format!("{call} {STOP} || true"),
    }
}

/// An entry for an event's list. With no matcher, it sees every tool.
pub fn group(host: Host, purpose: Purpose, command: &str) -> Value {
    let seconds = if purpose == Purpose::Stop { STOP_SECONDS } else { GATE_SECONDS };
    let timeout = if host == Host::GeminiCli { seconds * 1000 } else { seconds };
    let mut handler = json!({"type": "command", "command": command, "timeout": timeout});
    if host == Host::GeminiCli {
        handler["name"] = "pi-eval".into();
    } else if matches!(purpose, Purpose::Gate | Purpose::Tool) {
        handler["onFailure"] = "block".into();
    }
    json!({"hooks": [handler]})
}

/// The binary that a command calls, if the command does nothing but call this host's hook.
pub fn program_of(host: Host, command: &str) -> Option<String> {
    let words = shlex::split(command)?;
    let [program, verb, name, rest @ ..] = &words[..] else { return None };
    let is_plain =
        rest.iter().all(|word| [STOP, "||", "exit", "2", "true"].contains(&word.as_str()));
    let is_ours = Path::new(program).ends_with("pi-eval") || rest.iter().any(|word| word == "||");
    (verb == "hook" && name == host.name() && is_plain && is_ours).then(|| program.clone())
}
