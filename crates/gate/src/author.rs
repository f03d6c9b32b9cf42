//! Whether a person typed a prompt. The events do not say, but each host keeps a record that does.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::Path;

use jiff::Timestamp;
use pi_eval_hooks::{Host, variable};
use serde_json::Value;

/// How far a record's time may be from that of the prompt's event.
const NEAR_SECONDS: u64 = 120;

/// A prompt to look for.
pub struct PromptQuery<'a> {
    pub host: Host,
    pub session: &'a str,
    pub turn: Option<&'a str>,
    pub transcript: Option<&'a Path>,
    /// When its event came, in seconds since 1970.
    pub at: i64,
    /// Whether a text is the prompt.
    pub is_text: &'a dyn Fn(&str) -> bool,
    /// Records that already stand for earlier prompts.
    pub used: &'a [String],
}

/// Who wrote a prompt.
#[derive(Debug, PartialEq)]
pub enum Author {
    /// A person, as shown by the record with this id.
    Person(String),
    /// Nobody can tell, but the host has a dialog in which to ask.
    Ask,
    /// Nothing shows that it was a person.
    Unproven,
}

impl PromptQuery<'_> {
    pub fn author(&self) -> Author {
        let record = match self.host {
            Host::ClaudeCode => return self.in_claude_transcript(),
            Host::Codex => self.in_codex_history(),
            Host::GeminiCli => self.in_gemini_log(),
            Host::Pi | Host::Git => None,
        };
        record.map_or(Author::Unproven, Author::Person)
    }

    fn in_claude_transcript(&self) -> Author {
        let turn = self.turn.unwrap_or_default();
        let opens_turn = |entry: &Value| {
            entry["type"] == "user" && entry["promptId"] == turn && entry["turnOrigin"].is_string()
        };
        let entry = self.transcript.and_then(|path| lines_with(path, turn).find(opens_turn));
        let entry = entry.unwrap_or_default();
        let content = &entry["message"]["content"];
        let parts = content.as_array().into_iter().flatten().map(|part| &part["text"]);
        let mut texts = parts.chain([content]).filter_map(Value::as_str);
        let is_headless = variable("CLAUDE_CODE_ENTRYPOINT").is_some_and(|name| name == "sdk-cli");
        match entry["turnOrigin"].as_str() {
            Some("human") if self.is_unused(turn) && texts.any(self.is_text) => {
                Author::Person(turn.to_owned())
            }
            // Editors drive Claude Code through its SDK, and do show its dialog.
            Some("human" | "sdk") | None if !is_headless => Author::Ask,
            _ => Author::Unproven,
        }
    }

    /// The TUI's input history. `codex exec` and `codex queue` add nothing to it.
    fn in_codex_history(&self) -> Option<String> {
        let history = Host::Codex.user_folder()?.join("history.jsonl");
        let own = lines_with(&history, self.session).filter(|it| it["session_id"] == self.session);
        self.first_match(own.map(|entry| (entry["ts"].as_i64(), entry["text"].clone())))
    }

    /// The TUI's input history. A headless run and a hook's reason add nothing to it.
    fn in_gemini_log(&self) -> Option<String> {
        let log = self.transcript?.parent()?.parent()?.join("logs.json");
        let entries: Vec<Value> = serde_json::from_slice(&fs::read(log).ok()?).ok()?;
        let own =
            entries.iter().filter(|it| it["sessionId"] == self.session && it["type"] == "user");
        self.first_match(own.map(|entry| {
            let time = entry["timestamp"].as_str().and_then(|time| time.parse::<Timestamp>().ok());
            (time.map(Timestamp::as_second), entry["message"].clone())
        }))
    }

    fn first_match(&self, inputs: impl Iterator<Item = (Option<i64>, Value)>) -> Option<String> {
        inputs.enumerate().find_map(|(index, (time, text))| {
            let id = format!("{index}@{}", time?);
            let is_near = time?.abs_diff(self.at) <= NEAR_SECONDS;
            (is_near && self.is_unused(&id) && (self.is_text)(text.as_str()?)).then_some(id)
        })
    }

    fn is_unused(&self, id: &str) -> bool {
        !id.is_empty() && !self.used.iter().any(|used| used == id)
    }
}

/// The entries of a JSON Lines file whose text has `needle` in it.
fn lines_with<'a>(path: &Path, needle: &'a str) -> impl Iterator<Item = Value> + use<'a> {
    let file = path.is_file().then(|| File::open(path).ok()).flatten();
    let lines =
        file.into_iter().flat_map(|file| BufReader::new(file).lines().map_while(Result::ok));
    lines.filter(move |line| line.contains(needle)).filter_map(|it| serde_json::from_str(&it).ok())
}
