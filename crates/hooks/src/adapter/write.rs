//! An [`Answer`] as the JSON that a host honours.

use pi_eval_core::text::inert;
use serde_json::{Value, json};

use crate::{Answer, Decision, Event, EventKind, Host};

/// What to print. Nothing at all allows, in every host.
pub fn answer(event: &Event, answer: Answer) -> String {
    let reply = match (answer.decision, event.shell_input.clone().zip(answer.command)) {
        (Decision::Allow, Some((mut input, command))) => {
            input.insert("command".to_owned(), command.into());
            json!({"hookSpecificOutput": {"hookEventName": "BeforeTool", "tool_input": input}})
        }
        (other, _) => decision(event, other),
    };
    line(reply, answer.notice)
}

/// What to print to allow any event, with a line for the operator.
pub fn notice(notice: Option<String>) -> String {
    line(Value::Null, notice)
}

fn line(mut reply: Value, notice: Option<String>) -> String {
    if let Some(notice) = notice {
        reply["systemMessage"] = Vec::from_iter(notice.lines().map(inert)).join("\n").into();
    }
    if reply.is_null() { String::new() } else { format!("{reply}\n") }
}

/// Codex runs the tool if the reply has a key or a value that it does not know, so only Claude
/// Code is ever asked to show a dialog or to end a turn.
fn decision(event: &Event, decision: Decision) -> Value {
    let is_tool = matches!(event.kind, EventKind::Tool(_));
    let is_stop = matches!(event.kind, EventKind::Stop { .. });
    match (event.host, decision) {
        (_, Decision::Allow) => Value::Null,
        // A refusal would only keep it working.
        (_, Decision::Halt(reason)) if event.kind == EventKind::SubagentStop => {
            json!({"systemMessage": reason})
        }
        (Host::ClaudeCode, Decision::Ask(question)) if is_tool => permission("ask", &question),
        (Host::ClaudeCode, Decision::Halt(reason)) if is_tool || is_stop => {
            let mut reply = if is_tool { permission("deny", &reason) } else { Value::Null };
            reply["continue"] = false.into();
            reply["stopReason"] = reason.into();
            reply
        }
        (_, Decision::Halt(reason)) if is_stop => json!({"systemMessage": reason}),
        (host, Decision::Block(reason) | Decision::Ask(reason) | Decision::Halt(reason)) => {
            match host {
                Host::ClaudeCode | Host::Codex if is_tool => permission("deny", &reason),
                Host::GeminiCli if is_tool => json!({"decision": "deny", "reason": reason}),
                _ => json!({"decision": "block", "reason": reason}),
            }
        }
    }
}

fn permission(decision: &str, reason: &str) -> Value {
    json!({"hookSpecificOutput": {
        "hookEventName": "PreToolUse",
        "permissionDecision": decision,
        "permissionDecisionReason": reason,
    }})
}
