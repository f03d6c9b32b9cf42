//! One test as a task.

use pi_eval_core::{Image, Message, Role};
use serde::Serialize;
use serde_json::{Map, Value};

use super::Omission;
use super::assertion::{Context, built};
use super::cases::Case;
use super::files::{self, Files, SCHEME};
use super::proof::Proof;
use super::settings::Shared;
use super::template::Templates;
use super::transform;
use crate::json::{items, text_of};

/// How far variables may quote one another, as in promptfoo.
const QUOTING_ROUNDS: usize = 5;

#[derive(Serialize)]
pub(super) struct Task {
    pub id: String,
    #[serde(flatten)]
    asked: Asked,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Value>,
    #[serde(flatten)]
    grader: Value,
    #[serde(flatten)]
    pub proof: Proof,
    #[serde(skip_serializing_if = "Map::is_empty")]
    meta: Map<String, Value>,
}

#[derive(Default, Serialize)]
struct Asked {
    #[serde(skip_serializing_if = "Option::is_none")]
    system: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    prompt: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    messages: Vec<Message>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    images: Vec<String>,
}

pub(super) struct Translator<'a> {
    config: &'a Value,
    files: &'a Files,
    templates: Templates,
    prompt: String,
    shared: Shared,
}

impl<'a> Translator<'a> {
    pub fn new(
        config: &'a Value,
        files: &'a Files,
        (prompt, shared): (String, Shared),
        cases: &[Case],
    ) -> Self {
        let stored = cases.iter().filter_map(|case| case.test["options"]["storeOutputAs"].as_str());
        let stored = std::collections::BTreeSet::from_iter(stored).into_iter().map(str::to_owned);
        Self { config, files, templates: Templates::new(stored), prompt, shared }
    }

    /// The task, if there can be one, and what it lacks.
    pub fn task(&self, case: &Case, id: &str) -> (Option<Task>, Vec<Omission>) {
        let mut omitted = Vec::new();
        let task = self.translate(case, id, &mut omitted);
        omitted.extend(task.as_ref().err().map(|why| ("the whole test".to_owned(), why.clone())));
        (task.ok(), omitted)
    }

    fn translate(
        &self,
        case: &Case,
        id: &str,
        omitted: &mut Vec<Omission>,
    ) -> Result<Task, String> {
        let (test, options) = (&*case.test, &case.test["options"]);
        let own = transform::field(&options["transform"]).filter(|_| self.shared.field.is_none());
        let code = ["transform", "postprocess", "transformVars"].map(|key| (key, &options[key]));
        let code = code
            .into_iter()
            .skip(usize::from(own.is_some()))
            .chain([("assertScoringFunction", &test["assertScoringFunction"])]);
        if let Some((key, _)) = code.into_iter().find(|(_, value)| !value.is_null()) {
            return Err(format!("its `{key}` is code"));
        }
        let vars = self.variables(&case.vars)?;
        let asked = self.asked(options, &vars)?;
        let tools = self.shared.tools(options, self.files, omitted);
        let Self { config, files, templates, shared, .. } = self;
        let field = own.as_deref().or(shared.field.as_deref());
        let grader = Context { config, files, templates, vars: &vars, tools: &tools, field }
            .grader(test, 0, omitted)?;
        if !tools.is_empty() {
            let why =
                "graders read a reply's words; grade its calls with `tool_call` or `trajectory`";
            omitted.push(("tool calls as text for assertions".to_owned(), why.to_owned()));
        }
        let set = ["provider", "providers", "prompts", "providerOutput"].into_iter();
        omitted.extend(set.filter(|key| !test[key].is_null()).map(|key| {
            (format!("a test's own `{key}`"), "every config is asked every task".to_owned())
        }));
        let proof = Proof::of(&built(&grader)?, &grader);
        let mut meta = test["metadata"].as_object().cloned().unwrap_or_default();
        meta.retain(|_, value| !value.is_null());
        Ok(Task { id: id.to_owned(), asked, tools, grader, proof, meta })
    }

    /// With files read, and with the variables that they quote filled in.
    fn variables(&self, written: &Value) -> Result<Value, String> {
        let mut vars = written.clone();
        for value in vars.as_object_mut().into_iter().flat_map(Map::values_mut) {
            let Some(text) = value.as_str() else { continue };
            let read = match text.starts_with(SCHEME) || text.starts_with("package:") {
                false => Ok(text.strip_suffix('\n').unwrap_or(text).to_owned()),
                true => self.files.variable(text),
            };
            *value = read.map_err(|fault| fault.message)?.into();
        }
        for _ in 0..QUOTING_ROUNDS {
            let before = vars.clone();
            for value in vars.as_object_mut().into_iter().flat_map(Map::values_mut) {
                if let Some(text) = value.as_str().filter(|text| text.contains('{')) {
                    *value = self.templates.render_variable(text, &before)?.into();
                }
            }
            if vars == before {
                break;
            }
        }
        Ok(vars)
    }

    fn asked(&self, options: &Value, vars: &Value) -> Result<Asked, String> {
        let source = [&text_of(&options["prefix"]), &self.prompt, &text_of(&options["suffix"])];
        let source = String::from_iter(source.map(String::as_str));
        // In JSON each string is rendered alone, so that a variable needs no escaping.
        if let Ok(mut turns @ Value::Array(_)) = serde_json::from_str(&source) {
            self.templates.render_within(&mut turns, vars)?;
            return conversation(&turns);
        }
        let text = self.templates.render(&source, vars)?;
        let turns = match text.trim_start().starts_with("- role:") {
            true => Some(files::yaml(&text).map_err(|fault| fault.message)?),
            false => serde_json::from_str(&text).ok(),
        };
        match turns.filter(|turns: &Value| turns[0].get("role").is_some()) {
            Some(turns) => conversation(&turns),
            None if text.trim().is_empty() => Err("its prompt is empty".to_owned()),
            None => Ok(Asked { prompt: Some(only_words(text)?), ..Asked::default() }),
        }
    }
}

/// A message's text. Its pictures are added to `images`.
fn content(written: &Value, images: &mut Vec<String>) -> Result<String, String> {
    let mut texts = Vec::new();
    for part in items(written) {
        let places = [&part["image_url"]["url"], &part["image_url"], &part["source"]["data"]];
        match (part.as_str().or(part["text"].as_str()), places.into_iter().find_map(Value::as_str))
        {
            (Some(text), _) => texts.push(text),
            (_, Some(picture)) => {
                // A template may put its own `data:` before a variable that has one.
                let data = picture.rsplit(";base64,").next().unwrap_or_default();
                let image = Image::from_data_url(&format!(";base64,{data}"));
                images.push(
                    image.map_err(|_| "a picture is no local PNG, JPEG, GIF or WebP")?.data_url(),
                );
            }
            _ => return Err("a message is more than text and pictures".to_owned()),
        }
    }
    only_words(
        Some(texts.join("\n")).filter(|it| !it.trim().is_empty()).ok_or("a message has no text")?,
    )
}

fn only_words(text: String) -> Result<String, String> {
    match text.contains("data:image/") && text.contains(";base64,") {
        true => Err("a picture stands in the text of its prompt".to_owned()),
        false => Ok(text),
    }
}

fn conversation(turns: &Value) -> Result<Asked, String> {
    let mut asked = Asked::default();
    for (index, turn) in items(turns).iter().enumerate() {
        if !asked.images.is_empty() {
            return Err("a picture comes before its last message".to_owned());
        }
        if let Some(key) = turn
            .as_object()
            .and_then(|it| it.keys().find(|key| !["role", "content"].contains(&&***key)))
        {
            return Err(format!("a message has `{key}`"));
        }
        let content = content(&turn["content"], &mut asked.images)?;
        match turn["role"].as_str() {
            _ if content.starts_with(SCHEME) => {
                return Err("a message is in a file of its own".to_owned());
            }
            Some("system" | "developer") if index == 0 => asked.system = Some(content),
            Some("user") => asked.messages.push(Message { role: Role::User, content }),
            Some("assistant") => asked.messages.push(Message { role: Role::Assistant, content }),
            _ => {
                return Err(format!(
                    "a task cannot have a message of the role {} there",
                    turn["role"]
                ));
            }
        }
    }
    if asked.messages.last().is_none_or(|last| last.role != Role::User) {
        return Err("its last message is not the user's".to_owned());
    }
    if asked.messages.len() == 1 {
        asked.prompt = asked.messages.pop().map(|message| message.content);
    }
    Ok(asked)
}
