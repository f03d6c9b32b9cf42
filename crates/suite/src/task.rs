//! A task: what is asked, and how the reply is graded.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use pi_eval_core::Diagnostic;
use pi_eval_core::text::slug;
use pi_eval_core::{Message, Tool};
use pi_eval_grader::Grader;
use serde_json::{Map, Value};

use crate::action::Action;
use crate::answers::Answer;
use crate::digest::Digest;
use crate::images::Picture;
use crate::programs::oracle::Workspace;
use crate::required_uses::RequiredUses;

/// One question, with its grader and the proof of that grader.
#[derive(Clone, Debug)]
pub struct Task {
    /// Names the task in answer files and reports.
    pub id: String,
    /// The system prompt.
    pub system: Option<String>,
    /// The conversation. The last message is the user's.
    pub messages: Vec<Message>,
    /// The pictures that go with the last message.
    pub images: Vec<Picture>,
    /// The tools offered to the model.
    pub tools: Vec<Tool>,
    /// What each tool does, by name. With none, the model's first calls end its reply.
    pub actions: BTreeMap<String, Action>,
    /// What the user says after each reply.
    pub followups: Vec<String>,
    /// The most model calls for one reply, if the task says.
    pub max_turns: Option<u32>,
    /// Grades a reply.
    pub grader: Grader,
    /// A label for breaking results down.
    pub category: Option<String>,
    /// A label shared by tasks from one source, whose results are not independent.
    pub cluster: Option<String>,
    /// Whether a gate fails when this task does.
    pub must_pass: bool,
    /// The skills and MCP tools that a reply must and must not invoke.
    pub required_uses: RequiredUses,
    /// Replies that must pass.
    pub gold: Vec<Answer>,
    /// Replies that must fail.
    pub decoys: Vec<Answer>,
    /// An [expression](crate::expr) that recomputes the key.
    pub derive: Option<String>,
    /// The user's own data.
    pub meta: Map<String, Value>,
    /// The file that holds the task.
    pub file: Arc<str>,
    /// Its line there, or its row.
    pub line: usize,
}

impl Task {
    /// The last message.
    pub fn prompt(&self) -> &str {
        self.messages.last().map_or("", |message| &message.content)
    }

    /// Whether the model may be called more than once.
    pub fn is_a_dialogue(&self) -> bool {
        !self.actions.is_empty() || !self.followups.is_empty()
    }

    /// The folder and the oracle, if an agent does this task in a folder.
    pub fn workspace(&self) -> Option<&Workspace> {
        Workspace::of(&self.grader)
    }

    /// What a config's template gets for `{name}` from [`meta`](Self::meta), however it is spelled.
    pub fn column(&self, name: &str) -> Option<Cow<'_, str>> {
        fn as_text(value: &Value) -> Cow<'_, str> {
            match value {
                Value::String(text) => text.into(),
                Value::Array(items) => Vec::from_iter(items.iter().map(as_text)).join("\n").into(),
                other => other.to_string().into(),
            }
        }
        self.cell(name).map(as_text)
    }

    /// The same, with its type.
    pub fn cell(&self, name: &str) -> Option<&Value> {
        let wanted = slug(name);
        self.meta.iter().find(|(key, _)| slug(key) == wanted).map(|(_, value)| value)
    }

    /// Identifies all that the model is sent. Stored replies are keyed by it, so it never changes between versions.
    pub fn prompt_digest(&self) -> [u8; 16] {
        let mut digest = Digest::default();
        if let Some(system) = &self.system {
            digest.add("system", system);
        }
        for message in &self.messages {
            digest.add(message.role.as_str(), &message.content);
        }
        for tool in &self.tools {
            let mut parameters = tool.parameters.clone();
            parameters.sort_all_objects();
            digest.add("tool", &tool.name);
            digest.add("description", tool.description.as_deref().unwrap_or_default());
            digest.add("parameters", parameters.to_string());
        }
        for (tool, action) in &self.actions {
            digest.add("action", tool);
            action.add_to(&mut digest);
        }
        self.images.iter().for_each(|image| digest.add("image", image.digest));
        self.followups.iter().for_each(|text| digest.add("followup", text));
        self.max_turns.iter().for_each(|most| digest.add("max_turns", most.to_le_bytes()));
        if let Some(workspace) = self.workspace() {
            digest.add("workspace", workspace.start.digest());
        }
        digest.finish()
    }

    /// Identifies all that can change a grade or a verdict.
    pub(crate) fn digest(&self) -> [u8; 16] {
        let mut digest = Digest::default();
        digest.add("id", &self.id);
        digest.add("prompt", self.prompt_digest());
        digest.add("grader", serde_json::json!(self.grader.spec()).to_string());
        if let Some(workspace) = self.workspace() {
            digest.add("oracle", workspace.oracle.digest());
            digest.add("gold", workspace.gold.as_deref().unwrap_or_default().replace("\r\n", "\n"));
        }
        digest.add("cluster", self.cluster.as_deref().unwrap_or_default());
        digest.add("must_pass", [u8::from(self.must_pass)]);
        self.required_uses.written().for_each(|(key, name)| digest.add(key, name));
        digest.finish()
    }

    pub(crate) fn place(&self) -> String {
        format!("{}:{}", self.file, self.line)
    }

    pub(crate) fn problem(&self, fault: Diagnostic) -> Diagnostic {
        fault.at(self.line).in_file(&self.file).for_task(Some(&self.id))
    }
}
