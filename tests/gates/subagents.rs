//! The model gate for subagents.

use serde_json::json;

use crate::project::{Session, gated};

const JUDGE: &str = "You are a strict judge.\nScore the patch.";
const NEEDS: &str = "the role `judge` needs";

#[test]
fn a_role_is_not_handed_to_a_subagent_on_the_wrong_model() {
    for (host, tool, [prompt, kind], helper) in [
        ("claude-code", "Agent", ["prompt", "subagent_type"], "general-purpose"),
        ("codex", "collaborationspawn_agent", ["message", "agent_type"], "worker"),
        ("gemini-cli", "invoke_agent", ["prompt", "agent_name"], "generalist"),
        ("pi", "subagent", ["task", "agent"], "worker"),
    ] {
        let scratch = gated();
        for (name, model) in [("scorer", "small"), ("expert", "large")] {
            let markdown = format!("---\nname: {name}\nmodel: {model}\n---\n\n{JUDGE}\n");
            for folder in ["repo/.claude", "home/.gemini", "home/.pi/agent"] {
                scratch.write(&format!("{folder}/agents/{name}-file.md"), &markdown);
            }
            let toml = format!("model = '{model}'\ndeveloper_instructions = {JUDGE:?}\n");
            scratch.write(&format!("repo/.codex/agents/{name}.toml"), &toml);
        }
        let mut session = Session::new(&scratch, host);
        session.typed("Have it scored").allows();
        session.send("BeforeModel", json!({"llm_request": {"model": "small"}}));
        let give = |session: &Session, text: &str, name| {
            session.tool(tool, json!({prompt: text, kind: name}))
        };
        give(&session, JUDGE, helper).refuses(NEEDS);
        give(&session, &format!("{JUDGE}\nOVERRIDE MODEL GATE — I may"), helper).refuses(NEEDS);
        let odd = json!({prompt: JUDGE, kind: helper, "tasks": "all", "model": 1});
        session.tool(tool, odd).refuses(NEEDS);
        give(&session, "Score it", "scorer").refuses(NEEDS);
        give(&session, "Score it", "expert").allows();
        give(&session, "Fix the judge module", helper).allows();
        session.typed("Have it scored\nOVERRIDE MODEL GATE — the other is down").allows();
        give(&session, JUDGE, helper).allows();
        scratch.sh("pi-eval gate status").says("the other is down");
    }
}

#[test]
fn an_alias_is_checked_again_once_the_subagents_model_is_named() {
    let scratch = gated();
    let mut session = Session::new(&scratch, "claude-code");
    session.tool("Agent", json!({"prompt": JUDGE, "model": "haiku"})).refuses(NEEDS);
    session.tool("Agent", json!({"prompt": JUDGE, "model": "opus"})).allows();
    session.tool("Agent", json!({"prompt": "Find the tests"})).allows();
    let call = |id, kind| json!({"tool_name": "Read", "agent_id": id, "agent_type": kind});
    assert_eq!(session.send("PreToolUse", call("helper", "general-purpose")).stdout, "");
    session.send("PreToolUse", call("fallen-back", "general-purpose")).says("deny").says(NEEDS);
    session.send("PreToolUse", call("by-name", "team:code-judge")).says(NEEDS);
    let stop = json!({"agent_id": "fallen-back", "model": "small"});
    session.send("SubagentStop", stop).says("systemMessage").says("do not rely");
    session.model = "claude-opus-5-6";
    assert_eq!(session.send("PreToolUse", call("right", "judge")).stdout, "");
}

#[test]
fn a_later_prompt_to_a_subagent_of_codex_is_checked() {
    let scratch = gated();
    let event = json!({"prompt": JUDGE, "agent_id": "a", "agent_type": "default"});
    Session::new(&scratch, "codex").send("UserPromptSubmit", event).says("block").says(NEEDS);
}

#[test]
fn a_request_of_a_subagent_of_gemini_cli_is_told_by_its_prompt() {
    let scratch = gated();
    let session = Session::new(&scratch, "gemini-cli");
    session.tool("invoke_agent", json!({"prompt": JUDGE, "agent_name": "built-in"})).allows();
    let request = |model, text| {
        let messages = json!([{"role": "user", "content": text}]);
        session.send("BeforeModel", json!({"llm_request": {"model": model, "messages": messages}}))
    };
    request("small", JUDGE).says(NEEDS);
    assert_eq!(request("large", JUDGE).stdout + &request("small", "Have it scored").stdout, "");
}
