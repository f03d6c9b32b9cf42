//! The hooks that each host with JSON settings gets.

use std::path::Path;

use serde_json::{Value, json};

use super::program::{FIND_LINK, NAME, Program};
use super::quoted;
use crate::Host;
use crate::adapter::STOP;

const GATE_SECONDS: u32 = 60;
/// A round of review can take this long.
const STOP_SECONDS: u32 = 3600;
const LOOK_UP: &str = "command -v pi-eval >/dev/null || exec sh -c ";
pub const MISSING: &str = "pi-eval is not installed, or not on PATH, so the gates and the review loop of this \
    project are OFF. With the git gate set, only a plain git commit or git push is refused. Install pi-eval.";
pub const REFUSED: &str = "pi-eval git gate: blocked, since pi-eval is not installed or not on PATH, and \
    nothing can approve it. Ask the operator to install pi-eval, or to run the command.";
/// Finds a plain commit or push in an event's command, and not in its description. The `*` leaves out
/// a patch, which is a command to Codex.
const COMMITS: &str = r#"\"(command|cmd)\": ?\"(([^*\"]|\\\\\")([^\"]|\\\\\")*)?git( -[^ ]+( [^ ]+)?)* (commit|push)[^-a-z]"#;
const IS_ARMED: &str = r#"grep -Eqs "^[^#]*git *= *true" pi-eval.toml "./$(git rev-parse --show-cdup 2>/dev/null)pi-eval.toml""#;

/// What a hook is for, which decides what happens when it fails.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Purpose {
    /// It tells the user which gates are on, or that pi-eval is missing.
    Start,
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
            ("SessionStart", Purpose::Start),
            ("PostModelSwitch", Purpose::Notice),
            ("SubagentStop", Purpose::Notice),
            ("UserPromptSubmit", Purpose::Gate),
            ("PreToolUse", Purpose::Tool),
            ("Stop", Purpose::Stop),
        ],
        Host::GeminiCli => &[
            ("SessionStart", Purpose::Start),
            ("BeforeAgent", Purpose::Gate),
            ("BeforeModel", Purpose::Gate),
            ("BeforeTool", Purpose::Tool),
            ("AfterAgent", Purpose::Stop),
        ],
        _ => &[
            ("SessionStart", Purpose::Start),
            ("UserPromptSubmit", Purpose::Gate),
            ("PreToolUse", Purpose::Tool),
            ("Stop", Purpose::Stop),
        ],
    }
}

/// The shell turns a crash into the exit code that each purpose needs.
pub fn command(host: Host, purpose: Purpose, program: &Program) -> String {
    let call = |program: &str| match purpose {
        Purpose::Start | Purpose::Notice => format!("{program} hook {host} || true"),
        Purpose::Gate | Purpose::Tool => format!("{program} hook {host} || exit 2"),
        Purpose::Stop => format!("{program} hook {host} {STOP} || true"),
    };
    if let Program::At(path) = program {
        return call(&quoted(path));
    }
    // Claude Code's hooks follow its shell from folder to folder.
    let to_project =
        if host == Host::ClaudeCode { r#"cd "${CLAUDE_PROJECT_DIR:-.}"; "# } else { "" };
    let missing = match purpose {
        Purpose::Start => format!(r#"; else echo "{{\"systemMessage\": \"{MISSING}\"}}""#),
        Purpose::Tool => format!(
            r#"; elif grep -Eq "{COMMITS}" && {IS_ARMED}; then echo "{REFUSED}" >&2; exit 2"#
        ),
        _ => String::new(),
    };
    let (linked, plain) = (call(r#""$pi_eval""#), call(NAME));
    // The host may run this in the user's own shell, so all but the usual case is left to `sh`.
    format!(
        r#"{LOOK_UP}'{to_project}{FIND_LINK}; if [ -x "$pi_eval" ]; then {linked}{missing}; fi'; {plain}"#
    )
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
pub fn program_of(host: Host, command: &str) -> Option<Program> {
    let call = match command.starts_with(LOOK_UP) {
        true => command.rsplit_once("'; ")?.1,
        false => command,
    };
    let words = shlex::split(call)?;
    let [program, verb, name, rest @ ..] = &words[..] else { return None };
    let is_plain =
        rest.iter().all(|word| [STOP, "||", "exit", "2", "true"].contains(&word.as_str()));
    let is_ours = Path::new(program).ends_with("pi-eval") || rest.iter().any(|word| word == "||");
    (verb == "hook" && name == host.name() && is_plain && is_ours)
        .then(|| Program::named(program.clone()))
}
