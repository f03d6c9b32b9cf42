//! What is sent for a task, once a config has framed it.

use pi_eval_suite::{Message, Role, Task, Tool};
use serde_json::{Value, json};

use crate::Error;
use crate::config::{Config, ToolSetting};

const PLACEHOLDERS: [&str; 3] = ["{{ prompt }}", "{{prompt}}", "{prompt}"];

/// One call's input. The back end adds its own settings, such as the model.
#[derive(Debug, Clone, Default)]
pub struct Request {
    /// The system prompt.
    pub system: Option<String>,
    /// The conversation, ending with the user's turn.
    pub messages: Vec<Message>,
    /// The tools on offer.
    pub tools: Vec<Tool>,
    /// The repetition, from 0.
    pub rep: usize,
    /// For a probe: an output cap to use if it is lower than the config's.
    pub probe_cap: Option<u32>,
    /// For a probe: ask for a thinking level that does not exist, to see if the server objects.
    pub nonsense_level: bool,
}

impl Request {
    /// The word to send for [`nonsense_level`](Self::nonsense_level).
    pub const NONSENSE_LEVEL: &str = "no-such-level";

    /// This repetition's seed, given the first's. One seed for all would hide the noise.
    pub fn seed(&self, first: Option<i64>) -> Option<i64> {
        first.map(|seed| seed.wrapping_add(self.rep as i64))
    }

    /// The last user message.
    pub fn prompt(&self) -> &str {
        self.messages.last().map_or("", |message| &message.content)
    }

    /// The lower of the config's output cap and the probe's.
    pub fn cap(&self, configured: Option<u32>) -> Option<u32> {
        configured.into_iter().chain(self.probe_cap).min()
    }

    /// The size in bytes of all the text sent. No tokenizer makes more tokens than that of it.
    pub(crate) fn bytes(&self) -> u64 {
        let messages: usize = self.messages.iter().map(|message| message.content.len()).sum();
        let tools = serde_json::to_string(&self.tools).map_or(0, |json| json.len());
        (self.system.as_ref().map_or(0, String::len) + messages + tools) as u64
    }
}

/// What a config adds to every task, whichever back end runs it.
#[derive(Debug, Clone, Default)]
pub(crate) struct Framing {
    pub system: Option<String>,
    /// With one spelling of the placeholder, and `None` if it changes nothing.
    pub template: Option<String>,
    pub tools: Vec<Tool>,
}

impl Framing {
    pub(crate) fn of(config: &Config) -> Result<Self, Error> {
        let settings = &config.settings;
        let placeholder = PLACEHOLDERS[2];
        let template = settings.template.clone().map(|written| {
            PLACEHOLDERS.iter().fold(written, |text, spelling| text.replace(spelling, placeholder))
        });
        if template.as_ref().is_some_and(|template| !template.contains(placeholder)) {
            let remedy = "write {prompt} where the task's prompt belongs";
            return Err(config.invalid("template", "the template leaves out the prompt", remedy));
        }
        let tools = settings.tools.iter().flatten().filter_map(|tool| match tool {
            ToolSetting::Definition(tool) => Some(tool.clone()),
            ToolSetting::Name(_) => None,
        });
        Ok(Self {
            system: settings.system.clone().filter(|system| !system.trim().is_empty()),
            template: template.filter(|template| template != placeholder),
            tools: tools.collect(),
        })
    }

    /// The parts that are set, for the config's identity.
    pub(crate) fn resolved(&self) -> impl Iterator<Item = (String, Value)> {
        let tools = (!self.tools.is_empty()).then_some(&self.tools);
        [
            ("system", json!(self.system)),
            ("template", json!(self.template)),
            ("tools", json!(tools)),
        ]
        .into_iter()
        .filter(|(_, value)| !value.is_null())
        .map(|(setting, value)| (setting.to_owned(), value))
    }

    pub(crate) fn request(&self, task: &Task, rep: usize) -> Request {
        let system = match (&self.system, &task.system) {
            (Some(ours), Some(theirs)) => Some(format!("{ours}\n\n{theirs}")),
            (ours, theirs) => ours.clone().or_else(|| theirs.clone()),
        };
        let mut messages = task.messages.clone();
        if let Some(last) = messages.last_mut() {
            last.content = self.wrap(&last.content);
        }
        let overridden = |tool: &&Tool| task.tools.iter().any(|own| own.name == tool.name);
        let tools = self.tools.iter().filter(|tool| !overridden(tool)).chain(&task.tools);
        Request { system, messages, tools: tools.cloned().collect(), rep, ..Request::default() }
    }

    /// A request at the config's real settings that is not one of the suite's tasks.
    pub(crate) fn probe(&self, prompt: &str) -> Request {
        Request {
            system: self.system.clone(),
            messages: vec![Message { role: Role::User, content: self.wrap(prompt) }],
            ..Request::default()
        }
    }

    fn wrap(&self, prompt: &str) -> String {
        match &self.template {
            Some(template) => template.replace(PLACEHOLDERS[2], prompt),
            None => prompt.to_owned(),
        }
    }
}
