//! One test as a task.

use pi_eval_core::{Message, Role};
use serde::Serialize;
use serde_json::{Map, Value};

use super::Omission;
use super::assertion::{Context, built, with_threshold};
use super::cases::Case;
use super::files::{self, Files, SCHEME, dereferenced, is_readable, items};
use super::proof::Proof;
use super::template::Templates;
use crate::json::text_of;

/// How far variables may quote one another, as in promptfoo.
const QUOTING_ROUNDS: usize = 5;

#[derive(Serialize)]
pub(super) struct Task {
    pub id: String,
    #[serde(flatten)]
    asked: Asked,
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
}

pub(super) struct Translator<'a> {
    config: &'a Value,
    files: &'a Files,
    templates: Templates,
    prompt: String,
}

impl<'a> Translator<'a> {
    pub fn new(config: &'a Value, files: &'a Files, prompt: String, cases: &[Case]) -> Self {
        let stored = cases.iter().filter_map(|case| case.test["options"]["storeOutputAs"].as_str());
        let stored = std::collections::BTreeSet::from_iter(stored).into_iter().map(str::to_owned);
        Self { config, files, templates: Templates::new(stored), prompt }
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
        let code = ["transform", "postprocess", "transformVars"].map(|key| (key, &options[key]));
        let code =
            code.into_iter().chain([("assertScoringFunction", &test["assertScoringFunction"])]);
        if let Some((key, _)) = code.into_iter().find(|(_, value)| !value.is_null()) {
            return Err(format!("its `{key}` is code"));
        }
        let vars = self.variables(&case.vars)?;
        let asked = self.asked(options, &vars)?;
        let grader = self.grader(test, &vars, omitted)?;
        let set = ["provider", "providers", "prompts", "providerOutput"].into_iter();
        omitted.extend(set.filter(|key| !test[key].is_null()).map(|key| {
            (format!("a test's own `{key}`"), "every config is asked every task".to_owned())
        }));
        let proof = Proof::of(&built(&grader)?, &grader);
        let mut meta = test["metadata"].as_object().cloned().unwrap_or_default();
        meta.retain(|_, value| !value.is_null());
        Ok(Task { id: id.to_owned(), asked, grader, proof, meta })
    }

    fn grader(
        &self,
        test: &Value,
        vars: &Value,
        omitted: &mut Vec<Omission>,
    ) -> Result<Value, String> {
        let context =
            Context { config: self.config, files: self.files, templates: &self.templates, vars };
        let assertions =
            items(&test["assert"]).iter().map(|it| dereferenced(it, self.config).clone());
        let (assertions, mut specs) = (Vec::from_iter(assertions), Vec::new());
        for assertion in &assertions {
            match context.grader(assertion) {
                Ok(spec) => specs.push(spec),
                Err(why) => {
                    omitted.push((format!("assertion `{}`", text_of(&assertion["type"])), why))
                }
            }
        }
        if assertions.iter().any(|assertion| assertion["metric"].is_string()) {
            omitted.push((
                "`metric` names".to_owned(),
                "a task passes or fails as a whole".to_owned(),
            ));
        }
        let counted = assertions.iter().filter(|it| it["weight"].as_f64() != Some(0.0)).count();
        match specs.len() {
            0 => Err("it has no assertion that can be carried over".to_owned()),
            kept if kept < counted && test["threshold"].is_number() => {
                Err("its `threshold` counts assertions that are left out".to_owned())
            }
            _ => with_threshold(specs, &assertions, &test["threshold"]),
        }
    }

    /// With files read, and with the variables that they quote filled in.
    fn variables(&self, written: &Value) -> Result<Value, String> {
        let mut vars = written.clone();
        for value in vars.as_object_mut().into_iter().flat_map(Map::values_mut) {
            let Some(text) = value.as_str() else { continue };
            let is_yaml = ["yaml", "yml"].contains(&&*files::extension(text.as_ref()));
            let read = match text.starts_with(SCHEME) || text.starts_with("package:") {
                false => Ok(text.strip_suffix('\n').unwrap_or(text).to_owned()),
                true if is_yaml || !is_readable(text) => {
                    self.files.value(text).map(|it| it.to_string())
                }
                true => self.files.text(text).map(|text| text.trim().to_owned()),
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
            None => Ok(Asked { prompt: Some(text), ..Asked::default() }),
        }
    }
}

fn conversation(turns: &Value) -> Result<Asked, String> {
    let mut asked = Asked::default();
    for (index, turn) in items(turns).iter().enumerate() {
        let content = turn["content"].as_str().filter(|content| !content.trim().is_empty());
        let content = content.ok_or("a message is empty, or is more than text")?.to_owned();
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
