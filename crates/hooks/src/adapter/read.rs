//! A host's JSON as an [`Event`].

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::{Delegation, Edit, Event, EventKind, Host, Replacement, Subagent, Tool};

const SHELL_TOOLS: &[&str] =
    &["bash", "powershell", "shell", "shell_command", "exec_command", "run_shell_command"];
const WRITE_TOOLS: &[&str] = &["write", "edit", "multiedit", "write_file", "replace"];
const STOPS: &[&str] = &["Stop", "AfterAgent"];
/// pi has subagents only through an extension, whose tool usually has the last name.
const DELEGATING_TOOLS: &[&str] = &["agent", "task", "invoke_agent", "subagent"];

/// The hosts share most field names, so one type reads them all.
#[derive(Deserialize)]
struct Payload<'a> {
    hook_event_name: String,
    session_id: Option<String>,
    turn_id: Option<String>,
    prompt_id: Option<String>,
    agent_id: Option<String>,
    agent_type: Option<String>,
    cwd: Option<PathBuf>,
    transcript_path: Option<PathBuf>,
    model: Option<String>,
    to_model: Option<String>,
    #[serde(borrow)]
    llm_request: Option<Request<'a>>,
    source: Option<String>,
    prompt: Option<String>,
    typed: Option<bool>,
    tool_name: Option<String>,
    #[serde(borrow)]
    tool_input: Option<&'a RawValue>,
    stop_hook_active: Option<bool>,
}

#[derive(Deserialize)]
struct Request<'a> {
    model: Option<String>,
    #[serde(default, borrow)]
    messages: Vec<&'a RawValue>,
}

#[derive(Deserialize)]
struct WriteInput {
    content: Option<String>,
    edits: Option<Vec<Replacement>>,
}

#[derive(Deserialize)]
struct ShellInput {
    #[serde(alias = "cmd")]
    command: CommandLine,
    #[serde(alias = "dir_path", alias = "repo_path")]
    workdir: Option<PathBuf>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum CommandLine {
    Text(String),
    Words(Vec<String>),
}

#[derive(Deserialize)]
struct PathInput {
    #[serde(alias = "file_path", alias = "repo_path")]
    path: Option<PathBuf>,
}

/// Reads one event, or says what is wrong with it.
pub fn event(host: Host, json: &str) -> Result<Event, String> {
    let payload: Payload = parse(json)?;
    let folder = std::path::absolute(payload.cwd.as_deref().unwrap_or(Path::new(".")))
        .map_err(|error| format!("no working folder: {error}"))?;
    let kind = payload.kind(host, &folder)?;
    let model = payload.llm_request.and_then(|it| it.model).or(payload.to_model).or(payload.model);
    let is_shell = payload.tool_name.as_deref() == Some("run_shell_command");
    let shell_input = payload.tool_input.filter(|_| host == Host::GeminiCli && is_shell);
    let mut model = model.filter(|name| !name.is_empty());
    let subagent = payload.agent_id.map(|id| Subagent {
        id,
        kind: payload.agent_type.unwrap_or_default(),
        model: model.take(),
    });
    Ok(Event {
        host,
        session: payload.session_id.unwrap_or_default(),
        turn: payload.prompt_id.or(payload.turn_id),
        folder,
        model,
        subagent,
        transcript: payload.transcript_path,
        shell_input: shell_input.and_then(|input| parse(input.get()).ok()),
        kind,
    })
}

/// Whether an event is a stop, whatever else is wrong with it.
pub fn is_stop(json: &str) -> bool {
    #[derive(Deserialize)]
    struct Named {
        hook_event_name: String,
    }
    parse::<Named>(json).is_ok_and(|event| STOPS.contains(&event.hook_event_name.as_str()))
}

fn parse<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T, String> {
    // The parser's own message may quote the event, which can hold a key.
    serde_json::from_str(json).map_err(|error| {
        let fault =
            if error.is_data() { "a field is missing or mistyped" } else { "it is not JSON" };
        format!("{fault}, at line {} column {}", error.line(), error.column())
    })
}

impl Payload<'_> {
    fn kind(&self, host: Host, folder: &Path) -> Result<EventKind, String> {
        Ok(match self.hook_event_name.as_str() {
            "PreToolUse" | "BeforeTool" => EventKind::Tool(self.tool(folder)?),
            name if self.tool_name.is_some() && !is_after_call(name) => {
                EventKind::Tool(self.tool(folder)?)
            }
            "SubagentStop" => EventKind::SubagentStop,
            "UserPromptSubmit" if self.agent_id.is_some() => {
                EventKind::SubagentPrompt(self.prompt.clone().unwrap_or_default())
            }
            _ if self.agent_id.is_some() => EventKind::Other,
            "SessionStart" if self.source.as_deref() != Some("compact") => EventKind::Start,
            "UserPromptSubmit" | "BeforeAgent" => EventKind::Prompt {
                text: without_context(self.prompt.as_deref().ok_or("it has no prompt")?).to_owned(),
                typed: host == Host::Pi && self.typed == Some(true),
            },
            "BeforeModel" => EventKind::Request { opening: self.opening().unwrap_or_default() },
            name if STOPS.contains(&name) => {
                EventKind::Stop { continued: self.stop_hook_active.unwrap_or_default() }
            }
            _ => EventKind::Other,
        })
    }

    fn opening(&self) -> Option<String> {
        let first: Value = parse(self.llm_request.as_ref()?.messages.first()?.get()).ok()?;
        first["content"].as_str().map(str::to_owned)
    }

    fn tool(&self, folder: &Path) -> Result<Tool, String> {
        let name = self.tool_name.as_deref().ok_or("it names no tool")?.to_ascii_lowercase();
        let input = self.tool_input.map_or("{}", RawValue::get);
        let path = || parse::<PathInput>(input).map(|it| folder.join(it.path.unwrap_or_default()));
        let shell = || parse::<ShellInput>(input).and_then(|input| input.resolve(folder));
        Ok(match name.as_str() {
            name if SHELL_TOOLS.contains(&name) => shell()?,
            name if WRITE_TOOLS.contains(&name) => Tool::Write(vec![(path()?, edit(input))]),
            "apply_patch" => match shell()? {
                Tool::Shell(patch, folder) => Tool::Write(Edit::of_patch(&patch, &folder)),
                other => other,
            },
            // Codex puts the tool's namespace in front of its name.
            name if DELEGATING_TOOLS.contains(&name) || name.ends_with("spawn_agent") => {
                Tool::Delegate(delegations(&parse(input)?))
            }
            // The tools of MCP servers for git.
            name if name.ends_with("git_commit") => Tool::Shell("git commit".into(), path()?),
            name if name.ends_with("git_push") => Tool::Shell("git push".into(), path()?),
            // Any other tool that takes a command may run it.
            _ if input.contains("\"command\"") => shell().unwrap_or(Tool::Other),
            _ => Tool::Other,
        })
    }
}

impl ShellInput {
    fn resolve(self, folder: &Path) -> Result<Tool, String> {
        let line = match self.command {
            CommandLine::Text(line) => line,
            CommandLine::Words(words) => shlex::try_join(words.iter().map(String::as_str))
                .map_err(|error| error.to_string())?,
        };
        Ok(Tool::Shell(line, self.workdir.map_or_else(|| folder.to_owned(), |to| folder.join(to))))
    }
}

/// An event that names a tool counts as its call, under any name but these.
fn is_after_call(event: &str) -> bool {
    ["Post", "After", "Permission"].iter().any(|start| event.starts_with(start))
}

fn edit(input: &str) -> Edit {
    let Ok(WriteInput { content, edits }) = parse(input) else { return Edit::Unknown };
    match (content, edits, parse(input).ok()) {
        (Some(text), None, None) => Edit::Whole(text),
        (None, Some(parts), None) => Edit::Replace(parts),
        (None, None, Some(part)) => Edit::Replace(vec![part]),
        _ => Edit::Unknown,
    }
}

/// A field of another shape is passed over, so that it hides none of the others.
fn delegations(input: &Value) -> Vec<Delegation> {
    let read = |task: &Value| {
        let text =
            |names: &[&str]| names.iter().find_map(|it| task[it].as_str()).map(str::to_owned);
        Delegation {
            prompt: text(&["prompt", "message", "task"]).unwrap_or_default(),
            task_name: text(&["task_name"]),
            agent: text(&["subagent_type", "agent_type", "agent_name", "agent"]),
            model: text(&["model"]),
        }
    };
    let batches = ["tasks", "chain"].into_iter().filter_map(|name| input[name].as_array());
    batches.flatten().chain([input]).map(read).collect()
}

/// Gemini CLI puts what other hooks said in front of the prompt.
fn without_context(mut prompt: &str) -> &str {
    while prompt.starts_with("<hook_context>")
        && let Some((_, rest)) = prompt.split_once("</hook_context>")
    {
        prompt = rest.trim_start();
    }
    prompt
}
