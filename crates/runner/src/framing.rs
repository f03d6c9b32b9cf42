//! What a config adds to every task, whichever back end runs it.

use pi_eval_backends::{Config, Folder, Request};
use pi_eval_config::keys::ToolSetting;
use pi_eval_core::evidence::Resolved;
use pi_eval_core::{Error, Message, Role, Template, Tool};
use pi_eval_suite::Task;
use serde_json::{Map, Value, json};

use crate::placeholders;
use crate::shots::Shots;

const PROMPT: &str = "prompt";
const COLUMNS: &str = "columns";

#[derive(Debug, Clone)]
pub(crate) struct Framing {
    system: Option<String>,
    /// With its usual spelling, and `None` if it changes nothing.
    template: Option<(String, Template)>,
    pub tools: Vec<Tool>,
    shots: Shots,
    /// The columns that an application's `request` names, each with a value for probes.
    columns: Map<String, Value>,
}

impl Framing {
    pub(crate) fn of(config: &Config, tasks: &[Task]) -> Result<Self, Error> {
        let settings = config.settings.prompting();
        let template = settings.template.as_deref().map(|text| template(config, text, tasks));
        let sample = |name: String| {
            let value = tasks.iter().find_map(|task| task.cell(&name)).cloned();
            (name, value.unwrap_or_default())
        };
        Ok(Self {
            columns: placeholders::columns(config, tasks)?.into_iter().map(sample).collect(),
            system: settings.system.clone().filter(|system| !system.trim().is_empty()),
            template: template.transpose()?.filter(|(spelling, _)| spelling != "{prompt}"),
            tools: tools(config),
            shots: Shots::of(config, tasks)?,
        })
    }

    /// The parts that are set, for the config's identity.
    pub(crate) fn resolved(&self) -> impl Iterator<Item = (String, Value)> {
        let template = self.template.as_ref().map(|(spelling, _)| spelling);
        let tools = (!self.tools.is_empty()).then_some(&self.tools);
        let columns = (!self.columns.is_empty()).then(|| Vec::from_iter(self.columns.keys()));
        [
            ("system", json!(self.system)),
            ("template", json!(template)),
            ("tools", json!(tools)),
            (COLUMNS, json!(columns)),
            ("examples", self.shots.resolved(|task| self.wrap(task.prompt(), Some(task)))),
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
            last.content = self.wrap(&last.content, Some(task));
        }
        self.shots.show(task, &mut messages, |task| self.wrap(task.prompt(), Some(task)));
        let overridden = |tool: &&Tool| task.tools.iter().any(|own| own.name == tool.name);
        let tools = self.tools.iter().filter(|tool| !overridden(tool)).chain(&task.tools);
        let folder = task.workspace().map(|workspace| Folder::Fresh(workspace.start.clone()));
        let cell = |name: &String| (name.clone(), task.cell(name).cloned().unwrap_or_default());
        Request {
            system,
            columns: self.columns.keys().map(cell).collect(),
            messages,
            tools: tools.cloned().collect(),
            folder,
            max_turns: task.max_turns,
            rep,
            ..Request::default()
        }
    }

    /// A request at the config's real settings that is not one of the suite's tasks.
    pub(crate) fn probe(&self, prompt: &str) -> Request {
        Request {
            system: self.system.clone(),
            columns: self.columns.clone(),
            messages: vec![Message { role: Role::User, content: self.wrap(prompt, None) }],
            ..Request::default()
        }
    }

    fn wrap(&self, prompt: &str, task: Option<&Task>) -> String {
        let Some((_, template)) = &self.template else { return prompt.to_owned() };
        template.render(|name| match name {
            PROMPT => prompt.into(),
            column => task.and_then(|task| task.column(column)).unwrap_or_default(),
        })
    }
}

/// The tools that a config defines.
pub(crate) fn tools(config: &Config) -> Vec<Tool> {
    let defined = |tool: &ToolSetting| match tool {
        ToolSetting::Definition(tool) => Some(tool.clone()),
        ToolSetting::Name(_) => None,
    };
    config.settings.claims().tools.iter().flatten().filter_map(defined).collect()
}

/// The columns that these settings add to each task.
pub(crate) fn columns(settings: &Resolved) -> Vec<String> {
    let template = Template::parse(settings.get("template").and_then(Value::as_str).unwrap_or(""));
    let in_request = settings.get(COLUMNS).and_then(Value::as_array).into_iter().flatten();
    let in_template = template.names().filter(|name| *name != PROMPT);
    in_template.chain(in_request.filter_map(Value::as_str)).map(str::to_owned).collect()
}

fn template(config: &Config, text: &str, tasks: &[Task]) -> Result<(String, Template), Error> {
    let template = Template::parse(text);
    if !template.names().any(|name| name == PROMPT) {
        let remedy = "write {prompt} where the task's prompt belongs";
        return Err(config.invalid("template", "the template leaves out the prompt", remedy));
    }
    let is_unknown = |name: &&str| {
        *name != PROMPT && !tasks.is_empty() && tasks.iter().all(|task| task.column(name).is_none())
    };
    if let Some(name) = template.names().find(is_unknown) {
        let message =
            format!("the template names `{name}`, which no task has as a column or in `meta`");
        let remedy =
            "correct it; or write {{prompt}} with double braces, and single ones stay as text";
        return Err(config.invalid("template", message, remedy));
    }
    let single = template.render(|name| format!("{{{name}}}").into());
    let means_the_same = Template::parse(&single).names().eq(template.names());
    Ok((if means_the_same { single } else { text.to_owned() }, template))
}
